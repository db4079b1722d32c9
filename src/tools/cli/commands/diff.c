/* flyrec diff */
#include "base/text.h"
#include "frames/frame.h"
#include "tools/analysis/diff/measure.h"
#include "tools/analysis/diff/show.h"
#include "tools/analysis/input/event_filter.h"
#include "tools/analysis/text/sink.h"
#include "tools/cli/message.h"
#include "tools/cli/reading.h"
#include "tools/cli/selection_options.h"

#include <stdlib.h>
#include <unistd.h>

enum { OPTION_FAIL_ABOVE = SELECTION_OPTION_COUNT, OPTION_JSON, OPTION_RAW_STACKS };

#define MOST_PERCENT 1e6

static const struct option_spec options[] = {
    SELECTION_OPTIONS,
    { "fail-above", 0, "N%", "Exit with 3 if a time grew by more than this", NULL },
    { "json", 0, NULL, "Write all rows as JSON", NULL },
    RAW_STACKS_OPTION,
};

/* The sign is required, since 0.1 could mean a tenth as well as a thousandth. */
static int read_limit(const char *text, double *limit)
{
    char *end;
    double percent = strtod(text, &end);
    if (end == text || end != text + strspn(text, "0123456789.") || !text_equal(end, "%") ||
        percent > MOST_PERCENT)
        return command_refuse(&diff_command,
                              "--fail-above takes a percentage such as 10%%, not '%s'", text);
    *limit = percent / 100;
    return STATUS_OK;
}

/* No lines are added: the old binary is often gone, and its stacks would be named otherwise. */
static int measure(struct comparison *comparison, enum side side, const struct arguments *arguments,
                   struct selection_hits *hits)
{
    struct selection selection;
    struct input input = { 0 };
    struct error error;
    int status = selection_from_options(&selection, &diff_command, arguments);
    if (!status)
        status = reading_open_stacks(&input, &arguments->operands[side], 1,
                                     arguments->values[OPTION_RAW_STACKS]);
    if (!status)
        status = selection_apply(&selection, &input);
    /* What matches in either recording is no mistake. */
    if (!status)
        *selection.hits = *hits;
    if (!status && comparison_measure(comparison, side, &input, &selection, &error))
        status = fail_with(STATUS_FAILED, "%s", error.text);
    if (!status)
        *hits = *selection.hits;
    if (!status && side == SIDE_NEW)
        selection_warn(&selection, arguments);
    selection_free(&selection);
    input_free(&input);
    return status;
}

/* A gate would otherwise pass over a mistyped name without a word. */
static void warn_of_unmatched(const struct section *section, const char *patterns)
{
    struct buffer pattern = { 0 };
    for (const char *at = patterns; *at; at += *at == ',') {
        size_t size = strcspn(at, ","), i = 0;
        buffer_clear(&pattern);
        buffer_add(&pattern, at, size);
        while (i < CHANGE_COUNT(section) &&
               !patterns_match_type(buffer_text(&pattern), CHANGES(section)[i].name))
            i++;
        if (size && i == CHANGE_COUNT(section))
            say("warning: no event with a duration matches '%s'", buffer_text(&pattern));
        at += size;
    }
    buffer_free(&pattern);
}

static bool has_system_time(const struct comparison *comparison, enum side side)
{
    const struct section *section = &comparison->sections[SECTION_SELF];
    for (size_t i = 0; i < CHANGE_COUNT(section); i++)
        if (CHANGES(section)[i].of[side].sum && text_equal(CHANGES(section)[i].name, SYSTEM_TIME))
            return true;
    return false;
}

static void warn_of_gaps(const struct comparison *comparison, const struct arguments *arguments)
{
    const char *events = arguments->values[SELECT_EVENTS];
    if (events && CHANGE_COUNT(&comparison->sections[SECTION_EVENTS]))
        warn_of_unmatched(&comparison->sections[SECTION_EVENTS], events);
    for (enum side side = 0; side < SIDES; side++) {
        const char *path = arguments->operands[side];
        if (!comparison->sections[SECTION_SELF].all.of[side].sum)
            say("warning: %s: the selection holds no CPU samples", path);
        if (events && !comparison->sections[SECTION_EVENTS].all.of[side].sum)
            say("warning: %s: the selection holds no '%s' events that have durations", path,
                events);
        if (!comparison->has_allocations[side] && comparison->has_allocations[!side])
            say("warning: %s: it has no allocation samples, so memory is not compared", path);
        if (has_system_time(comparison, side) && !has_system_time(comparison, !side))
            say("warning: %s: only here is time in the kernel " SYSTEM_TIME
                ", without its callers; record both in the same way",
                path);
        if (comparison->has_losses[side])
            say("warning: %s: it lost samples or events, so its times may be too low", path);
        if (!comparison->has_wall_samples[side] && comparison->has_wall_samples[!side] &&
            !change_is_within(&comparison->sections[SECTION_WAITS].all, USUAL_NOISE))
            say("warning: %s: it has no wall-clock samples: nothing waited, or they were off",
                path);
    }
}

static int conclude(struct comparison *comparison, struct gate *gate, bool as_json)
{
    struct error error;
    if (gate && gate_judge(gate, comparison, &error))
        return fail_with(STATUS_FAILED, "%s", error.text);
    struct sink sink = sink_open(STDOUT_FILENO, NULL, &error);
    (as_json ? comparison_add_json : comparison_add_text)(&sink.out, comparison, gate);
    if (sink_close(&sink))
        return fail_with(STATUS_FAILED, "%s", error.text);
    return gate && gate->has_failed ? STATUS_ABOVE_LIMIT : STATUS_OK;
}

static int run(const struct arguments *arguments)
{
    if (arguments->operand_count != SIDES)
        return command_refuse(&diff_command, "diff needs two recordings: the old and the new");
    if (text_equal(arguments->operands[SIDE_OLD], "-") &&
        text_equal(arguments->operands[SIDE_NEW], "-"))
        return command_refuse(&diff_command, "only one recording can come from standard input");
    const char *limit = arguments->values[OPTION_FAIL_ABOVE];
    struct gate gate = { .judges_events = arguments->values[SELECT_EVENTS] };
    struct comparison comparison = { 0 };
    int status = limit ? read_limit(limit, &gate.limit) : STATUS_OK;
    struct selection_hits hits = { 0 };
    for (enum side side = 0; !status && side < SIDES; side++)
        status = measure(&comparison, side, arguments, &hits);
    if (!status && !comparison_finish(&comparison))
        status = fail_with(STATUS_FAILED, "out of memory");
    if (!status) {
        warn_of_gaps(&comparison, arguments);
        status = conclude(&comparison, limit ? &gate : NULL, arguments->values[OPTION_JSON]);
    }
    comparison_free(&comparison);
    return status;
}

const struct command diff_command = {
    .name = "diff",
    .operands = "OLD NEW",
    .summary = "Compare the CPU time, waits, memory and events of two recordings",
    .details = "A function grew or shrank by its own time, not by its share. A change that "
               "sampling can explain is marked as noise.\n"
               "--fail-above judges the CPU time, in all and by function. --events chooses the "
               "types whose durations are compared, and has those judged too.",
    .example = "flyrec diff --fail-above 10% main.jfr branch.jfr",
    .operand_completions = { &complete_files, &complete_files },
    COMMAND_OPTIONS(options),
    .run = run,
};
