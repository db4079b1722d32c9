#include "tools/analysis/profile/selection.h"

#include "base/clock.h"
#include "base/heap.h"
#include "base/text.h"
#include "base/time/instant.h"
#include "base/time/libc_zone.h"
#include "base/units.h"
#include "frames/filter.h"
#include "tools/analysis/input/event_filter.h"
#include "tools/analysis/profile/functions.h"
#include "tools/analysis/profile/processes.h"
#include "tools/analysis/profile/selection_fields.h"
#include "tools/analysis/profile/selection_spans.h"

#include <errno.h>
#include <fnmatch.h>

static int64_t clamped(uint64_t ns)
{
    return (int64_t)MIN(ns, (uint64_t)INT64_MAX);
}

/* "Now" is the end of the recording, so that a time of day lies on the recording's own date. */
static int read_moment(const struct selection *selection, const char *text, int64_t *ns,
                       struct error *error)
{
    if (!text)
        return 0;
    uint64_t moment = 0;
    text = text_skip_blanks(text);
    int failure = *text == '+' ? timespan_parse(text + 1, &moment, error)
                               : instant_parse(text, (uint64_t)selection->last_ns, libc_zone_offset,
                                               &moment, error);
    if (*text == '+')
        add_saturating(&moment, (uint64_t)selection->first_ns);
    *ns = clamped(moment);
    return failure;
}

/* Of a traceparent, VERSION-TRACE-SPAN-FLAGS, it takes the trace. */
static int read_trace(const char *text, struct trace_context *ids, struct error *error)
{
    if (!text)
        return 0;
    const char *id = strcspn(text, "-") == 2 && text[2] ? text + 3 : text;
    size_t length = id == text ? strlen(id) : strcspn(id, "-");
    bool is_id = trace_id_parse(id, length, ids->trace_id, TRACE_ID_BYTES) ||
                 trace_id_parse(id, length, ids->span_id, SPAN_ID_BYTES);
    return is_id && trace_context_is_set(ids)
               ? 0
               : error_set(error, EINVAL,
                           "'%s' is no trace's id: that has 32 hexadecimal digits, a span's has "
                           "16, and not all are 0",
                           text);
}

int selection_check(const struct selection *selection, struct error *error)
{
    const struct selection now = { .last_ns = clamped(clock_wall_ns()) };
    int64_t ns;
    int failure = filter_check(selection->filter, error);
    if (!failure)
        failure = read_moment(&now, selection->begin, &ns, error);
    if (!failure)
        failure = read_moment(&now, selection->end, &ns, error);
    if (!failure && selection->during)
        failure =
            event_test_parse(spans_types(selection->during), &(struct event_test){ 0 }, error);
    return failure ? failure : read_trace(selection->trace, &(struct trace_context){ 0 }, error);
}

/* What cannot be read is left to the pass over the events, which warns of it. */
static void cover_part(struct selection *selection, const struct input_part *part)
{
    struct jfr_file file;
    if (input_map(part, &file, NULL))
        return;
    for (struct jfr_span span = { 0 }; jfr_next_span(&file, &span);) {
        const uint8_t *bytes = file.bytes + span.offset;
        struct jfr_header header;
        if (span.size >= JFR_HEADER_SIZE && jfr_header_decode(&header, bytes)) {
            selection->first_ns = MIN(selection->first_ns, clamped(header.start_ns));
            add_saturating(&header.start_ns, header.duration_ns);
            selection->last_ns = MAX(selection->last_ns, clamped(header.start_ns));
        }
        jfr_release_span(&file, span);
    }
    jfr_file_close(&file);
}

static void add_without_host(struct buffer *out, const struct filter_pattern *pattern)
{
    const char *text = pattern->text;
    const char *host = memmem(text, pattern->size, " in ", strlen(" in "));
    if (host && out->size + pattern->size < MAX_FILTER_BYTES)
        buffer_printf(out, ";%s%.*s", pattern->top_only ? "^" : "", (int)(host - text), text);
}

void selection_widen_filter(struct buffer *out, const char *filter)
{
    const char *end = filter + strlen(filter);
    buffer_add_text(out, filter);
    for (struct filter_pattern pattern; filter_next_pattern(&filter, end, &pattern);)
        add_without_host(out, &pattern);
}

static int find_processes(struct selection *selection, struct input *input, struct error *error)
{
    struct process_list list = { 0 };
    int failure = process_list_read(&list, input, error);
    for (size_t i = 0; !failure && i < PROCESS_COUNT(&list); i++) {
        const struct recorded_process *process = &PROCESSES(&list)[i];
        if (process_matches(process, selection->process))
            buffer_add(&selection->processes, process, sizeof *process);
        if (selection->processes.failed)
            failure = error_set(error, ENOMEM, "out of memory");
    }
    process_list_free(&list);
    return failure;
}

int selection_prepare(struct selection *selection, struct input *input, struct error *error)
{
    selection->first_ns = selection->end_ns = INT64_MAX;
    selection->begin_ns = INT64_MIN;
    for (size_t i = 0; i < INPUT_PART_COUNT(input); i++)
        cover_part(selection, &INPUT_PARTS(input)[i]);
    selection->first_ns = MIN(selection->first_ns, selection->last_ns);

    int failure = read_moment(selection, selection->begin, &selection->begin_ns, error);
    if (!failure)
        failure = read_moment(selection, selection->end, &selection->end_ns, error);
    if (!failure && selection->begin_ns > selection->end_ns)
        failure = error_set(error, EINVAL, "the begin, %s, is after the end, %s", selection->begin,
                            selection->end);
    if (!failure)
        failure = read_trace(selection->trace, &selection->ids, error);
    if (!failure && selection->during)
        failure = spans_collect(selection, input, error);
    if (!failure && selection->process)
        failure = find_processes(selection, input, error);
    if (selection->filter) {
        selection_widen_filter(&selection->wide_filter, selection->filter);
        selection->filter = buffer_text(&selection->wide_filter);
    }
    if (!failure &&
        (selection->wide_filter.failed || !(selection->hits = heap_alloc(sizeof *selection->hits))))
        failure = error_set(error, ENOMEM, "out of memory");
    return failure;
}

bool selection_set_process(struct selection *selection, const struct recorded_process *process)
{
    selection->process = "";
    buffer_clear(&selection->processes);
    buffer_add(&selection->processes, process, sizeof *process);
    return !selection->processes.failed;
}

void selection_set_range(struct selection *selection, int64_t begin_ns, int64_t end_ns)
{
    selection->begin = selection->end = "";
    selection->begin_ns = begin_ns;
    selection->end_ns = end_ns;
}

void selection_free(struct selection *selection)
{
    buffer_free(&selection->spans);
    buffer_free(&selection->wide_filter);
    buffer_free(&selection->processes);
    heap_free(selection->hits);
    selection->hits = NULL;
}

/* Other recordings may have the same pid, as containers do. False when out of memory. */
static bool find_pids(struct selector *selector, const struct chunk_job *job)
{
    const struct buffer *processes = &selector->selection->processes;
    int64_t first_ns = clamped(job->chunk.header.start_ns);
    int64_t last_ns = time_after(first_ns, job->chunk.header.duration_ns);
    for (size_t i = 0; i < BUFFER_COUNT(processes, struct recorded_process); i++) {
        const struct recorded_process *each = &BUFFER_ITEMS(processes, struct recorded_process)[i];
        if (job->part >= each->first_part && job->part <= each->last_part &&
            (each->first_ns == INT64_MAX || each->first_ns <= time_after(last_ns, NS_PER_S)) &&
            (each->last_ns == INT64_MIN || time_after(each->last_ns, NS_PER_S) >= first_ns) &&
            !map_put(&selector->pids, (uint64_t)each->pid, true))
            return false;
    }
    return true;
}

bool selector_open_chunk(struct selector *selector, const struct selection *selection,
                         struct jfr_chunk *chunk)
{
    const struct jfr_types *types = &chunk->types;
    *selector = (struct selector){ .selection = selection, .chunk = chunk };
    selector->types = arena_alloc(&selector->arena, (types->count + 1) * sizeof *selector->types);
    if (!selector->types)
        return false;
    for (uint32_t i = 0; i < types->count; i++) {
        const struct jfr_type *type = &types->all[i];
        selector->types[i] = (struct selected_type){
            .start = jfr_field_named(type, "startTime"),
            .thread = thread_field_of(type),
            .process = jfr_field_named(type, "processId"),
            .is_selected = type->is_event && (!selection->events ||
                                              patterns_match_type(selection->events, type->name)),
        };
        if (selector->types[i].is_selected)
            SELECTION_HIT(selection, types);
    }
    return true;
}

int selector_open(struct selector *selector, const struct selection *selection,
                  struct chunk_job *job)
{
    return selector_open_chunk(selector, selection, &job->chunk) && find_pids(selector, job)
               ? 0
               : error_set(&job->error, ENOMEM, "out of memory");
}

void selector_close(struct selector *selector)
{
    map_free(&selector->threads);
    map_free(&selector->pids);
    buffer_free(&selector->met);
    arena_free(&selector->arena);
    buffer_free(&selector->scratch);
}

static bool is_id(const char *text, int64_t id)
{
    uint64_t number;
    return text_read_number(&text, &number) && !*text && number == (uint64_t)id;
}

static bool is_in_trace(const struct selection *selection, const struct trace_context *context)
{
    const struct trace_context *wanted = &selection->ids;
    if (!trace_context_is_set(context))
        return false;
    SELECTION_HIT(selection, any_trace);
    struct trace_context as_trace = { 0 }, as_span = { 0 };
    memcpy(as_trace.trace_id, context->trace_id, TRACE_ID_BYTES);
    memcpy(as_span.span_id, context->span_id, SPAN_ID_BYTES);
    bool is_in =
        !memcmp(wanted, &as_trace, sizeof *wanted) || !memcmp(wanted, &as_span, sizeof *wanted);
    if (is_in)
        SELECTION_HIT(selection, trace);
    return is_in;
}

static void describe_thread(struct selector *selector, const struct jfr_field *field,
                            struct jfr_value value, struct chunk_thread *thread)
{
    struct jfr_thread_fields fields = jfr_thread_fields_of(field);
    struct jfr_thread stored = jfr_thread_of(&fields, value);
    const char *os_name = keep_name(&selector->arena, stored.os_name, &selector->scratch);
    const char *java_name = keep_name(&selector->arena, stored.java_name, &selector->scratch);
    const char *glob = selector->selection->thread;
    thread->identity.process = jfr_integer(jfr_get(value, jfr_field_within(field, "processId")));
    /* A JVM's main thread goes on as another Java thread, which must not take its name. */
    bool has_own_id = stored.os_id > 0 && !text_equal(java_name, "DestroyJavaVM");
    thread->identity.id = has_own_id || stored.java_id <= 0
                              ? stored.os_id
                              : (int64_t)((uint64_t)stored.java_id + VIRTUAL_THREAD_IDS);
    thread->name = *java_name ? java_name : os_name;
    thread->number = (uint32_t)selector->threads.count;
    thread->is_selected = !glob || !fnmatch(glob, thread->name, 0) || !fnmatch(glob, os_name, 0) ||
                          is_id(glob, thread->identity.id) || is_id(glob, stored.os_id);
    if (thread->is_selected)
        SELECTION_HIT(selector->selection, thread);
    thread->context = jfr_thread_context(&fields, value);
    if (selector->selection->trace)
        thread->is_selected &= is_in_trace(selector->selection, &thread->context);
}

const struct chunk_thread *selector_thread(struct selector *selector, struct jfr_value event)
{
    return selector_thread_in(selector, event, selector->types[event.type->index].thread);
}

const struct chunk_thread *selector_thread_in(struct selector *selector, struct jfr_value event,
                                              const struct jfr_field *field)
{
    struct jfr_value value = jfr_get(event, field);
    size_t index;
    if (!jfr_constant_index(value, &index))
        return NULL;
    uint64_t key = (uint64_t)field->type->index << 32 | index;
    uint64_t number = map_get(&selector->threads, key);
    if (number)
        return BUFFER_ITEMS(&selector->met, struct chunk_thread *)[number - 1];

    struct chunk_thread *thread = arena_alloc(&selector->arena, sizeof *thread);
    if (!thread || !buffer_reserve(&selector->met, sizeof(void *)) ||
        !map_put(&selector->threads, key, selector->threads.count + 1)) {
        selector->chunk->out_of_memory = true;
        return NULL;
    }
    buffer_add(&selector->met, &thread, sizeof(void *));
    describe_thread(selector, field, value, thread);
    return thread;
}

int64_t selector_start(const struct selector *selector, struct jfr_value event)
{
    return jfr_nanoseconds(jfr_get(event, selector->types[event.type->index].start));
}

static bool lasts_until(struct jfr_value event, int64_t start_ns, int64_t ns)
{
    return amount_named(event, "duration") >= (uint64_t)ns - (uint64_t)start_ns;
}

bool selector_has_process(struct selector *selector, struct jfr_value event)
{
    if (!selector->selection->process)
        return true;
    const struct chunk_thread *thread = selector_thread(selector, event);
    int64_t pid = thread ? thread->identity.process
                         : jfr_integer(jfr_get(event, selector->types[event.type->index].process));
    return pid ? map_get(&selector->pids, (uint64_t)pid) != 0 : selector->pids.count != 0;
}

bool selector_covers(struct selector *selector, struct jfr_value event)
{
    const struct selection *selection = selector->selection;
    if (selection->begin || selection->end) {
        int64_t start = selector_start(selector, event);
        if (start >= selection->end_ns)
            return false;
        if (start < selection->begin_ns &&
            !(selection->keeps_ongoing && lasts_until(event, start, selection->begin_ns)))
            return false;
        SELECTION_HIT(selection, time);
    }
    if (!selector_has_process(selector, event))
        return false;
    if (!selection->thread && !selection->during && !selection->trace)
        return true;
    const struct chunk_thread *thread = selector_thread(selector, event);
    return thread && thread->is_selected &&
           (!selection->during ||
            spans_hold(selection, thread->identity, selector_start(selector, event)));
}

double selector_share(struct selector *selector, struct jfr_value event, int64_t first_ns,
                      uint64_t span_ns)
{
    const struct selection *selection = selector->selection;
    if (!span_ns)
        return selector_covers(selector, event);
    const struct chunk_thread *thread = selector_thread(selector, event);
    if ((selection->thread || selection->during || selection->trace) &&
        !(thread && thread->is_selected))
        return 0;
    if (!selector_has_process(selector, event))
        return 0;
    int64_t last_ns = time_after(first_ns, span_ns);
    if (selection->begin)
        first_ns = MAX(first_ns, selection->begin_ns);
    if (selection->end)
        last_ns = MIN(last_ns, selection->end_ns);
    if (first_ns >= last_ns)
        return 0;
    SELECTION_HIT(selection, time);
    uint64_t kept = selection->during
                        ? spans_overlap(selection, thread->identity, first_ns, last_ns)
                        : (uint64_t)last_ns - (uint64_t)first_ns;
    return (double)kept / (double)span_ns;
}

bool selector_repeats(const struct selector *selector, const struct sampling *sampling,
                      const struct scale *scale)
{
    const struct jfr_type *better = better_type(sampling, scale);
    return better && selector->types[better->index].is_selected;
}

bool selector_keeps(struct selector *selector, struct jfr_value event)
{
    return selector->types[event.type->index].is_selected && selector_covers(selector, event) &&
           field_tests_pass(selector->selection->fields, event, &selector->scratch);
}
