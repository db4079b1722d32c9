#include "tools/analysis/report/report.h"

#include "base/output.h"
#include "base/text.h"
#include "tools/cli/message.h"
#include "tools/cli/output_name.h"
#include "tools/cli/reading.h"
#include "tools/cli/selection_options.h"

#include <unistd.h>

enum {
    OPTION_BASELINE = SELECTION_OPTION_COUNT,
    OPTION_OUTPUT,
    OPTION_NO_LINES,
    OPTION_RAW_STACKS,
    OPTION_SOURCE
};

static const struct option_spec options[] = {
    SELECTION_OPTIONS,
    { "baseline", 0, "OLD", "A recording to compare with; the selection applies to it too",
      &complete_files },
    { "output", 'o', "FILE", "The page to write, or - for stdout (NAME.html, for NAME.jfr)",
      &complete_files },
    NO_LINES_OPTION,
    RAW_STACKS_OPTION,
    { "source", 0, NULL, "Put the text of the hottest source lines into the page", NULL },
};

struct side {
    struct selection selection;
    struct input input;
};

static int open_side(struct side *side, const struct arguments *arguments, const char *path,
                     bool is_baseline)
{
    char *baseline = (char *)arguments->values[OPTION_BASELINE];
    bool raw = arguments->values[OPTION_RAW_STACKS];
    int status = selection_from_options(&side->selection, &report_command, arguments);
    if (!status && is_baseline)
        status = reading_open_stacks(&side->input, &baseline, 1, raw);
    else if (!status)
        status =
            reading_open_stacks(&side->input, arguments->operands, arguments->operand_count, raw);
    if (!status && reading_is_input(path, &side->input))
        status = fail_with(STATUS_WRONG_CALL, "%s is an input; choose another output", path);
    return status ? status : selection_apply(&side->selection, &side->input);
}

static int read_sides(struct report *report, struct side *sides, size_t count, struct lines *lines)
{
    struct error error;
    for (size_t i = 0; i < count; i++) {
        sides[i].input.lines = lines;
        if (report_read(report, &sides[i].input, &sides[i].selection, i > 0, &error))
            return fail_with(STATUS_FAILED, "%s", error.text);
    }
    return STATUS_OK;
}

static int read_report(struct report *report, const struct arguments *arguments, const char *path)
{
    const struct report blank = *report;
    struct side sides[2] = { 0 };
    size_t count = arguments->values[OPTION_BASELINE] ? 2 : 1;
    struct lines lines = { 0 };
    int status = STATUS_OK;
    for (size_t i = 0; i < count && !status; i++)
        status = open_side(&sides[i], arguments, path, i > 0);
    if (!status)
        status =
            read_sides(report, sides, count, arguments->values[OPTION_NO_LINES] ? NULL : &lines);
    reading_say_remarks(&lines);
    /* Time would seem to have moved between functions and those that were inlined into them. */
    if (!status && count > 1 && lines_are_uneven(&lines)) {
        say("only one build of a module has lines, so both are compared without inlined frames");
        report_free(report);
        *report = blank;
        lines.names_only = true;
        status = read_sides(report, sides, count, &lines);
    }
    if (!status)
        selection_warn(&sides[0].selection, arguments);
    lines_free(&lines);
    for (size_t i = 0; i < count; i++) {
        selection_free(&sides[i].selection);
        input_free(&sides[i].input);
    }
    return status;
}

static int write_page(struct report *report, const char *path, struct error *error)
{
    if (text_equal(path, "-"))
        return report_write(report, STDOUT_FILENO, error);
    struct output output;
    int failure = output_open(&output, path, error);
    if (failure)
        return failure;
    return output_end(&output, report_write(report, output.fd, error), error);
}

static int run(const struct arguments *arguments)
{
    const char *path = arguments->values[OPTION_OUTPUT];
    const char *baseline = arguments->values[OPTION_BASELINE];
    if (!arguments->operand_count)
        return command_refuse(&report_command, "name a recording to report on");
    if (command_refuse_repeats(&report_command, arguments, OPTION_BASELINE + 1))
        return STATUS_WRONG_CALL;
    char chosen[PATH_MAX];
    if (!path && !output_name_after(arguments->operands[0], ".html", chosen))
        return command_refuse(&report_command, "-o must name the page to write");
    path = path ? path : chosen;

    struct buffer selection = { 0 };
    for (size_t i = 0; i < SELECTION_OPTION_COUNT; i++)
        if (arguments->values[i])
            buffer_printf(&selection, "%s--%s %s", selection.size ? " " : "", options[i].name,
                          arguments->values[i]);
    struct report report = { .title = output_title_of(arguments->operands[0]),
                             .baseline_title = baseline ? output_title_of(baseline) : NULL,
                             .selection_text = buffer_text(&selection),
                             .has_source_text = arguments->values[OPTION_SOURCE] };
    int status = read_report(&report, arguments, path);
    struct error error;
    if (!status && write_page(&report, path, &error))
        status = fail_with(STATUS_FAILED, "%s", error.text);
    if (!status && path == chosen)
        say("wrote %s", path);
    report_free(&report);
    buffer_free(&selection);
    return status;
}

const struct command report_command = {
    .name = "report",
    .operands = "IN...",
    .summary = "Write one HTML page with a timeline and flame graphs",
    .details = "The page needs no network. It holds the command line, the names of functions and "
               "threads, and the fields of some events; leave out what should not travel with "
               "--events or 'flyrec scrub'.",
    .example = "flyrec report -o report.html flyrec.jfr",
    .operand_completions = { &complete_files, &complete_files },
    COMMAND_OPTIONS(options),
    .run = run,
};
