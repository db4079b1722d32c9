#include "base/output.h"
#include "base/text.h"
#include "tools/analysis/export/export.h"
#include "tools/analysis/profile/processes.h"
#include "tools/cli/message.h"
#include "tools/cli/output_name.h"
#include "tools/cli/reading.h"
#include "tools/cli/selection_options.h"
#include "tools/fleet/labels.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

#define FORMAT_NAMES "collapsed, pprof, speedscope, otlp, trace, ndjson or csv"

struct format {
    const char *name;
    int (*write)(struct export_job *export);
    const char *extensions[3];
    bool is_profile;
};

/* The first extension that fits is taken. */
static const struct format formats[] = {
    { "collapsed", export_collapsed, { ".collapsed", ".folded" }, true },
    { "pprof", export_pprof, { ".pprof", ".pb.gz", ".pprof.gz" }, true },
    { "speedscope", export_speedscope, { ".speedscope.json", ".speedscope" }, true },
    { "otlp", export_otlp, { ".otlp", ".otlp.pb" }, false },
    { "trace", export_trace, { ".trace.json", ".trace" }, false },
    { "ndjson", export_ndjson, { ".ndjson", ".jsonl" }, false },
    { "csv", export_csv, { ".csv" }, false },
};

static const char *format_name(size_t index)
{
    return index < COUNT_OF(formats) ? formats[index].name : NULL;
}

static const char *measure_name(size_t index)
{
    return index < MEASURES ? measure_names[index] : NULL;
}

enum {
    OPTION_TO = SELECTION_OPTION_COUNT,
    OPTION_WEIGHT,
    OPTION_OUTPUT,
    OPTION_NO_LINES,
    OPTION_RAW_STACKS
};

static const struct option_spec options[] = {
    SELECTION_OPTIONS,
    { "to", 0, "FORMAT", FORMAT_NAMES, COMPLETE_TABLE(format_name) },
    { "weight", 0, "WHAT", "count, time or bytes, for profiles; by default what suits the events",
      COMPLETE_TABLE(measure_name) },
    { "output", 'o', "FILE", "Write here, not to stdout; its extension can stand for --to",
      &complete_files },
    NO_LINES_OPTION,
    RAW_STACKS_OPTION,
};

struct conversion {
    const struct format *format;
    enum measure measure; /* MEASURES for the one that suits the events. */
    const char *path;     /* NULL for stdout. */
    const char *title;
    struct selection selection;
};

static const struct format *find_format(const char *name, const char *path)
{
    for (const struct format *format = formats; format < formats + COUNT_OF(formats); format++) {
        if (name && text_equal(name, format->name))
            return format;
        for (size_t i = 0; !name && path && i < COUNT_OF(format->extensions); i++)
            if (format->extensions[i] && text_ends_with(path, format->extensions[i]))
                return format;
    }
    return NULL;
}

static int read_weight(struct conversion *conversion, const char *name)
{
    if (!conversion->format->is_profile)
        return command_refuse(&convert_command, "--weight is for collapsed, pprof and speedscope");
    for (conversion->measure = 0; conversion->measure < MEASURES; conversion->measure++)
        if (text_equal(name, measure_names[conversion->measure]))
            return STATUS_OK;
    return command_refuse(&convert_command, "there is no weight '%s'; use count, time or bytes",
                          name);
}

static int read_conversion(struct conversion *conversion, const struct arguments *arguments)
{
    const char *name = arguments->values[OPTION_TO];
    const char *path = arguments->values[OPTION_OUTPUT];
    const char *weight = arguments->values[OPTION_WEIGHT];
    *conversion = (struct conversion){ .format = find_format(name, path),
                                       .measure = MEASURES,
                                       .path = path && !text_equal(path, "-") ? path : NULL };
    if (!conversion->format && name)
        return command_refuse(&convert_command, "there is no format '%s'; use " FORMAT_NAMES, name);
    if (!conversion->format)
        return command_refuse(&convert_command, "--to must name a format: " FORMAT_NAMES);
    if (!arguments->operand_count)
        return command_refuse(&convert_command, "name a recording to convert");
    conversion->title = output_title_of(arguments->operands[0]);
    int status = weight ? read_weight(conversion, weight) : STATUS_OK;
    return status ? status
                  : selection_from_options(&conversion->selection, &convert_command, arguments);
}

static void comment_on_profile(const struct conversion *conversion, const struct export_job *export)
{
    const struct stack_table *table = export->table;
    const char *events = conversion->selection.events;
    if (!table->natural_measures && events)
        say("warning: the selection holds no '%s' events that have stacks", events);
    else if (!table->natural_measures)
        say("warning: the selection holds no CPU samples; --events chooses other events");
    else if (!table->total.of[export->measure])
        say("warning: the selected events have no %s", measure_names[export->measure]);
    if (table->gaps.lost_samples && !table->has_other_than_cpu)
        say("warning: the recording lost %" PRIu64 " samples, which the profile lacks",
            table->gaps.lost_samples);
    if (table->gaps.lost_bytes)
        say("warning: the recording lost %" PRIu64 " bytes of events", table->gaps.lost_bytes);
}

static int write_table(const struct conversion *conversion, struct export_job export,
                       const struct stack_table *table)
{
    bool is_chosen = conversion->measure != MEASURES;
    export.table = table;
    export.measure = is_chosen ? conversion->measure : stack_table_measure(table);
    export.in_samples =
        !is_chosen && export.measure == MEASURE_TIME && !table->has_other_than_samples;
    int failure = conversion->format->write(&export);
    if (!failure)
        comment_on_profile(conversion, &export);
    return failure;
}

/* A plain sum would count a live block once for each chunk. */
static int write_profile(const struct conversion *conversion, struct export_job export)
{
    struct stack_table table = { .keeps_places = conversion->format->write == export_pprof,
                                 .marks_gaps = true,
                                 .keeps_spans = conversion->format->write == export_pprof };
    struct heap_profile heap = { .table = table };
    int failure = heap_is_named(export.selection->events, &export.amount)
                      ? heap_profile_read(&heap, export.input, export.selection, export.error)
                      : 0;
    export.heap = heap.sets.listed_count ? &heap : NULL;
    if (!failure && !export.heap)
        failure = stack_table_read(&table, export.input, export.selection, export.error);
    else if (!failure && !heap_profile_weigh(&heap, export.amount))
        failure = error_set(export.error, ENOMEM, "out of memory");
    if (!failure)
        failure = write_table(conversion, export, export.heap ? &heap.table : &table);
    stack_table_free(&table);
    heap_profile_free(&heap);
    return failure;
}

static int find_labels(struct dict *labels, const struct export_job *export)
{
    struct process_list list = { 0 };
    int failure = labels_add_variables(labels, false, export->error);
    if (!failure)
        failure = process_list_read(&list, export->input, export->error);
    if (!failure)
        failure = labels_finish(labels, process_list_name(&list, export->selection->process), false,
                                export->error);
    process_list_free(&list);
    return failure;
}

static int write_to(int fd, const struct conversion *conversion, struct input *input,
                    struct error *error)
{
    bool is_otlp = conversion->format->write == export_otlp;
    if ((is_otlp || conversion->format->write == export_pprof) && isatty(fd))
        return error_set(error, EINVAL, "%s is binary; give -o FILE, or pipe it elsewhere",
                         conversion->format->name);
    struct dict labels = { 0 };
    struct export_job export = { input, &conversion->selection, conversion->title,
                                 fd,    .error = error,         .labels = &labels };
    if (conversion->format->is_profile)
        return write_profile(conversion, export);
    if (!conversion->path)
        reading_writes_as_it_goes(input);
    int failure = is_otlp ? find_labels(&labels, &export) : 0;
    if (!failure)
        failure = conversion->format->write(&export);
    if (!failure && !export.events_written)
        say("warning: the selection holds no %s", is_otlp ? "samples" : "events");
    dict_free(&labels);
    return failure;
}

static int write_file(const struct conversion *conversion, struct input *input, struct error *error)
{
    struct output output;
    int failure = output_open(&output, conversion->path, error);
    if (failure)
        return failure;
    return output_end(&output, write_to(output.fd, conversion, input, error), error);
}

static int convert(struct conversion *conversion, struct input *input)
{
    if (conversion->path && reading_is_input(conversion->path, input))
        return fail_with(STATUS_WRONG_CALL, "%s is an input; choose another output",
                         conversion->path);
    int status = selection_apply(&conversion->selection, input);
    if (status)
        return status;
    struct error error;
    int failure = conversion->path ? write_file(conversion, input, &error)
                                   : write_to(STDOUT_FILENO, conversion, input, &error);
    return failure ? fail_with(STATUS_FAILED, "%s", error.text) : STATUS_OK;
}

static int run(const struct arguments *arguments)
{
    struct conversion conversion;
    int status = read_conversion(&conversion, arguments);
    if (status)
        return status;
    struct input input;
    status = reading_open_stacks(&input, arguments->operands, arguments->operand_count,
                                 arguments->values[OPTION_RAW_STACKS]);
    struct lines lines = { 0 };
    input.lines = arguments->values[OPTION_NO_LINES] ? NULL : &lines;
    if (!status)
        status = convert(&conversion, &input);
    if (!status)
        selection_warn(&conversion.selection, arguments);
    reading_say_remarks(&lines);
    lines_free(&lines);
    selection_free(&conversion.selection);
    input_free(&input);
    return status;
}

const struct command convert_command = {
    .name = "convert",
    .operands = "IN...",
    .summary = "Write recordings as stacks, pprof, OTLP, a trace, JSON or CSV",
    .details =
        "collapsed, pprof and speedscope are profiles: they sum events by stack, by default "
        "the CPU samples. With --events ObjectAllocationSample or OldObjectSample, a recording of "
        "--alloc gives the bytes that were allocated, or that are alive at its end. trace, ndjson "
        "and csv keep each event. otlp is one request with the profiles that 'flyrec push' sends.\n"
        "IN is a recording from any producer, a directory of chunks, or - for standard input. "
        "Several are added up.",
    .example = "flyrec convert --to pprof --during 'shop.Request>50ms' -o slow.pb.gz flyrec.jfr",
    .operand_completions = { &complete_files, &complete_files },
    COMMAND_OPTIONS(options),
    .run = run,
};
