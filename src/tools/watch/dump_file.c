#include "tools/watch/dump_file.h"

#include "base/text.h"
#include "tools/analysis/profile/processes.h"
#include "tools/analysis/rewrite/excerpt.h"

#include <errno.h>
#include <stdio.h>

#define TOO_LATE "the trigger's own time had been dropped, so raise --maxage or --maxsize"

enum { MAX_TRIES = 8, NUMBERS = 3, TEXTS = 5 };

static const char *const fields[NUMBERS + TEXTS] = { "processId",   "count", "passedOver",
                                                     "trigger",     "cause", TRACE_ID_FIELD,
                                                     SPAN_ID_FIELD, "remark" };
static const struct jfr_note_type note_type = { DUMP_TRIGGER_EVENT, fields, COUNT_OF(fields),
                                                NUMBERS, true };

struct note_values {
    uint64_t numbers[NUMBERS];
    const char *texts[TEXTS];
    char trace_id[ID_TEXT_SIZE], span_id[ID_TEXT_SIZE];
};

static const char *unless_empty(const char *text)
{
    return *text ? text : NULL;
}

static struct jfr_note note_of(const struct dump_file *file, const struct window_slot *slot,
                               struct note_values *values)
{
    const struct firing *firing = &slot->first;
    *values = (struct note_values){ { firing->pid, slot->count, file->passed_over },
                                    .texts = { slot->trigger, firing->cause } };
    values->texts[2] =
        unless_empty(trace_id_format(firing->context.trace_id, TRACE_ID_BYTES, values->trace_id));
    values->texts[3] =
        unless_empty(trace_id_format(firing->context.span_id, SPAN_ID_BYTES, values->span_id));
    values->texts[4] = unless_empty(file->remark);
    return (struct jfr_note){ values->texts, values->numbers, firing->start_ns,
                              firing->end_ns - firing->start_ns };
}

/* EFBIG, with `bytes` set, if it is too large. */
static int try_write(const struct dump_file *file, struct input *input, struct selection *selection,
                     uint64_t *bytes, struct error *error)
{
    struct jfr_note notes[TRIGGER_SLOTS];
    struct note_values values[TRIGGER_SLOTS];
    struct excerpt excerpt = { selection, &note_type, .notes = notes };
    for (size_t slot = 0; slot < TRIGGER_SLOTS; slot++)
        if (file->window->slots[slot].count)
            notes[excerpt.note_count++] = note_of(file, &file->window->slots[slot], &values[slot]);
    selection_set_range(selection, (int64_t)file->begin_ns, (int64_t)file->end_ns + 1);

    struct output output;
    struct stat status = { 0 };
    int failure = output_open(&output, file->path, error);
    if (failure)
        return failure;
    failure = rewrite_excerpt_to_output(&excerpt, input, &output, error);
    *bytes = failure || fstat(output.fd, &status) ? 0 : (uint64_t)status.st_size;
    if (!failure && *bytes <= file->max_bytes)
        return output_commit(&output, error);
    output_discard(&output);
    return failure
               ? failure
               : error_set(error, EFBIG, "even the shortest window is larger than --dump-maxsize");
}

void dump_file_remark(struct dump_file *file, const char *text)
{
    if (strstr(file->remark, text))
        return;
    text_append(file->remark, sizeof file->remark, file->remark[0] ? "; " : "");
    text_append(file->remark, sizeof file->remark, text);
}

static void shorten(struct dump_file *file, double share)
{
    uint64_t anchor_ns = MIN(MAX(file->window->anchor_ns, file->begin_ns), file->end_ns);
    file->begin_ns = anchor_ns - (uint64_t)((double)(anchor_ns - file->begin_ns) * share);
    file->end_ns = anchor_ns + (uint64_t)((double)(file->end_ns - anchor_ns) * share);
    dump_file_remark(file, "the window was shortened to fit --dump-maxsize");
}

/* Events may crowd around the trigger, so each try cuts harder. */
int dump_file_write(struct dump_file *file, int recording, struct error *error)
{
    char path[32];
    struct input input = { 0 };
    struct selection selection = { .keeps_ongoing = true };
    snprintf(path, sizeof path, "/proc/self/fd/%d", recording);
    int failure = input_add(&input, path, error);
    if (!failure)
        failure = selection_prepare(&selection, &input, error);
    if (!failure)
        file->begin_ns =
            MIN(MAX(file->begin_ns, (uint64_t)selection.first_ns), file->window->first_ns);
    if (!failure && (uint64_t)selection.first_ns > file->end_ns)
        failure = error_set(error, ENODATA, TOO_LATE);
    if (!failure && (uint64_t)selection.first_ns > file->window->anchor_ns)
        dump_file_remark(file, TOO_LATE);
    uint64_t bytes = 0;
    for (int tries = 0;
         !failure && (failure = try_write(file, &input, &selection, &bytes, error)) &&
         bytes > file->max_bytes && ++tries < MAX_TRIES;
         failure = 0)
        shorten(file,
                tries + 1 < MAX_TRIES ? 0.9 * (double)file->max_bytes / (double)bytes / tries : 0);
    selection_free(&selection);
    input_free(&input);
    return failure;
}
