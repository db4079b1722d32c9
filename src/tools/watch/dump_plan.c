#include "tools/watch/dump_plan.h"

#include "base/clock.h"
#include "base/output.h"
#include "base/text.h"
#include "base/units.h"
#include "tools/watch/trigger.h"

#include <errno.h>

#define LONGEST_NS (UINT64_C(24) * 3600 * NS_PER_S)

void dump_plan_init(struct dump_plan *plan, const char *folder)
{
    *plan = (struct dump_plan){
        .triggers = { [SLOT_OF_PROGRAM] = "flyrec_trigger", [SLOT_OF_COMMAND] = "JFR.trigger" },
        .before_ns = 30 * NS_PER_S,
        .after_ns = 5 * NS_PER_S,
        .max_bytes = 50 * MIB,
        .max_files = 20
    };
    text_copy(plan->folder, PATH_MAX, folder);
}

static char *find_slot(struct dump_plan *plan, const char *text)
{
    for (size_t slot = FIRST_FREE_SLOT; slot < TRIGGER_SLOTS; slot++)
        if (text_equal(plan->triggers[slot], text))
            return plan->triggers[slot];
    return NULL;
}

static int add_trigger(struct dump_plan *plan, const char *text, struct error *error)
{
    if (strlen(text) >= TRIGGER_TEXT_SIZE)
        return error_set(error, EINVAL, "a trigger may have %d bytes", TRIGGER_TEXT_SIZE - 1);
    int failure = trigger_parse(&(struct trigger){ 0 }, text, error);
    if (failure || find_slot(plan, text))
        return failure;
    char *slot = find_slot(plan, "");
    if (!slot)
        return error_set(error, EINVAL, "there may be %d triggers",
                         TRIGGER_SLOTS - FIRST_FREE_SLOT);
    text_copy(slot, TRIGGER_TEXT_SIZE, text);
    return 0;
}

static int read_time(const char *text, uint64_t least_ns, uint64_t *ns, struct error *error)
{
    int failure = timespan_parse(text, ns, error);
    return failure || (*ns >= least_ns && *ns <= LONGEST_NS)
               ? failure
               : error_set(error, EINVAL, "'%s' is not from %ds to 24h", text,
                           (int)(least_ns / NS_PER_S));
}

int dump_plan_set(struct dump_plan *plan, enum dump_setting setting, const char *value,
                  const char *folder, struct error *error)
{
    switch (setting) {
    case DUMP_ON:
        return add_trigger(plan, value, error);
    case DUMP_DIR:
        return *value && path_resolve(plan->folder, folder, value)
                   ? 0
                   : error_set(error, EINVAL, "the name is empty or too long");
    case DUMP_BEFORE:
        return read_time(value, 0, &plan->before_ns, error);
    case DUMP_AFTER:
        return read_time(value, 0, &plan->after_ns, error);
    case DUMP_GAP:
        return read_time(value, NS_PER_S, &plan->gap_ns, error);
    case DUMP_MAXSIZE:
        if (size_parse(value, &plan->max_bytes, error))
            return -EINVAL;
        return plan->max_bytes >= 256 * KIB
                   ? 0
                   : error_set(error, EINVAL, "'%s' is less than 256k", value);
    case DUMP_MAXFILES:
        return count_parse(value, 1, MAX_DUMP_FILES, &plan->max_files, error);
    default:
        text_copy(plan->command_folder, PATH_MAX, folder);
        return text_copy(plan->command, PATH_MAX, value)
                   ? 0
                   : error_set(error, EINVAL, "it is too long; put it in a script");
    }
}

bool dump_plan_remove(struct dump_plan *plan, const char *text)
{
    if (text_equal(text, "all")) {
        memset(plan->triggers + FIRST_FREE_SLOT, 0,
               (size_t)(TRIGGER_SLOTS - FIRST_FREE_SLOT) * TRIGGER_TEXT_SIZE);
        plan->is_armed = false;
        return true;
    }
    char *slot = *text ? find_slot(plan, text) : NULL;
    if (slot)
        *slot = '\0';
    return slot;
}

int dump_plan_make_folder(const struct dump_plan *plan, struct error *error)
{
    char path[PATH_MAX];
    text_copy(path, sizeof path, plan->folder);
    int failure = file_make_folders(path, 0777);
    if (!failure)
        failure = path_append(path, "flyrec-dump-of-any-time-and-any-process.jfr")
                      ? output_check(path, NULL)
                      : -ENAMETOOLONG;
    return failure ? error_system(error, -failure, "cannot write dumps to %s", plan->folder) : 0;
}

uint64_t dump_plan_gap_ns(const struct dump_plan *plan)
{
    return plan->gap_ns ? plan->gap_ns : MAX(plan->before_ns + plan->after_ns, NS_PER_S);
}
