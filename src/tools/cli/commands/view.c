/* flyrec view */
#include "tools/cli/commands/view.h"

#include "base/spelling.h"
#include "base/text.h"
#include "base/units.h"
#include "event_types/builtin.h"
#include "tools/analysis/profile/selection_fields.h"
#include "tools/analysis/text/escape.h"
#include "tools/analysis/text/sink.h"
#include "tools/analysis/view/page.h"
#include "tools/analysis/view/query_number.h"
#include "tools/analysis/view/view_show.h"
#include "tools/analysis/view/view_types.h"
#include "tools/cli/command.h"
#include "tools/cli/message.h"
#include "tools/cli/reading.h"
#include "tools/cli/selection_options.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    OPTION_WIDTH = SELECTION_OPTION_COUNT,
    OPTION_TRUNCATE,
    OPTION_CELL_HEIGHT,
    OPTION_VERBOSE,
    OPTION_NO_LINES,
    OPTION_RAW_STACKS,
    OPTION_LIMIT,
    OPTION_SORT,
    OPTION_JSON,
    OPTION_ALL_FRAMES,
};

static const struct option_spec options[] = {
    SELECTION_OPTIONS,
    [OPTION_WIDTH] = { "width", 0, "N", "Columns to fill; by default 40 to 120, as needed", NULL },
    [OPTION_TRUNCATE] = { "truncate", 0, "beginning|end", "Where to cut a text that is too long",
                          COMPLETE_WORDS("beginning end") },
    [OPTION_CELL_HEIGHT] = { "cell-height", 0, "N", "Lines that a text or a stack may take", NULL },
    [OPTION_VERBOSE] = { "verbose", 0, NULL, "Show where each column comes from", NULL },
    [OPTION_NO_LINES] = NO_LINES_OPTION,
    [OPTION_RAW_STACKS] = RAW_STACKS_OPTION,
    [OPTION_LIMIT] = { "limit", 0, "N", "Rows to show of each table", NULL },
    [OPTION_SORT] = { "sort", 0, "FIELD",
                      "Order a table of events: the largest first, or by the alphabet", NULL },
    [OPTION_JSON] = { "json", 0, NULL, "Write each row as a line of JSON", NULL },
    [OPTION_ALL_FRAMES] = { "all-frames", 0, NULL,
                            "Show native frames beside those of Java, Python and JavaScript",
                            NULL },
};

/* What may stand in the place of a view. */
static const struct {
    const char *name, *title;
} listings[] = {
    { "all-views", "Each of the JDK's views" },
    { "types", "The event types of the file" },
    { "all-events", "A table for each type that has events" },
};

static const char *view_name(size_t index)
{
    if (index < own_view_count)
        return own_views[index].name;
    index -= own_view_count;
    if (index < view_count)
        return views[index].name;
    return index - view_count < COUNT_OF(listings) ? listings[index - view_count].name : NULL;
}

static const struct completion complete_views = { COMPLETE_EVENTS, .table = view_name };

struct request {
    char name[FIELD_TESTS_BYTES];
    const struct own_view *own; /* NULL for any other. */
    int pid;                    /* Of the process whose dump is shown, or zero. */
    struct page page;
    struct buffer files;
    struct table_style style;
    struct selection selection;
    struct input input;
    struct error error;
};

static int read_count(const struct arguments *arguments, size_t option, uint64_t most,
                      uint64_t *count)
{
    struct error error;
    *count = 0;
    if (arguments->values[option] && count_parse(arguments->values[option], 1, most, count, &error))
        return command_refuse(&view_command, "--%s: %s", options[option].name, error.text);
    return STATUS_OK;
}

static int read_style(const struct arguments *arguments, struct table_style *style)
{
    uint64_t width, height, limit;
    if (read_count(arguments, OPTION_WIDTH, MAX_TABLE_WIDTH, &width) ||
        read_count(arguments, OPTION_CELL_HEIGHT, MAX_TABLE_WIDTH, &height) ||
        read_count(arguments, OPTION_LIMIT, INT32_MAX, &limit))
        return STATUS_WRONG_CALL;
    *style = (struct table_style){ width,
                                   (unsigned)height,
                                   .verbose = arguments->values[OPTION_VERBOSE],
                                   .is_json = arguments->values[OPTION_JSON],
                                   .limit = limit,
                                   .sort = arguments->values[OPTION_SORT] };
    const char *cut = arguments->values[OPTION_TRUNCATE];
    if (cut && !text_is_word(cut, "beginning") && !text_is_word(cut, "end"))
        return command_refuse(&view_command, "--truncate takes beginning or end, not '%s'", cut);
    if (cut)
        style->keep = text_is_word(cut, "end") ? KEEP_START : KEEP_END;
    return STATUS_OK;
}

static int refuse_with_list(void)
{
    command_refuse(&view_command,
                   "view needs a file, and before it perhaps the name of a view or an event type");
    say_more("%s", "");
    for (size_t i = 0; i < own_view_count; i++)
        say_more("  %-30s %s", own_views[i].name, own_views[i].title);
    for (size_t i = 0; i < view_count; i++)
        say_more("  %-30s %s", views[i].name, views[i].title);
    for (size_t i = 0; i < COUNT_OF(listings); i++)
        say_more("  %-30s %s", listings[i].name, listings[i].title);
    return STATUS_WRONG_CALL;
}

static int show(struct request *request, const struct view *view)
{
    if (request->style.sort && view->shape != SHAPE_EVENTS)
        return error_set(&request->error, EINVAL, "--sort is for tables of events, and %s is none",
                         view->name);
    return view_show(view, &request->input, &request->selection, &request->style, STDOUT_FILENO,
                     &request->error);
}

static void explain_absence(const struct view_source *source, int size)
{
    char name[FIELD_TESTS_BYTES];
    snprintf(name, sizeof name, "%s%.*s", source->is_exact ? "" : "jdk.", size, source->types);
    say("the recording has no %s; if its recorder has that event, the setting "
        "'%s#enabled=true' turns it on, and a threshold may leave short ones out",
        name, name);
    if (text_equal(name, ALLOCATION_EVENT) || text_equal(name, LIVE_BLOCK_EVENT))
        say("flyrec has that event with --alloc, and from a JVM with --jvm-events");
    else if (!source->is_exact && !known_event_named(builtin_types_as_known(), name))
        say("flyrec has that event only from a JVM, with --jvm-events");
}

/* On stderr, since the JDK's views keep their output. */
static void explain_emptiness(const struct request *request, const struct view *view)
{
    const struct view_source *source = view->sources;
    int size = (int)strcspn(source->types, " ");
    if (selection_narrows(&request->selection) || request->selection.fields)
        say("the selection holds none of the events that %s shows", view->name);
    else if (source->types[0] == '<')
        say("the recording has no such samples; 'flyrec record --cpu 1ms' takes them even of a "
            "short program");
    else if (view->needs)
        say("the recording has no jdk.%.*s; a JVM writes it with %s", size, source->types,
            view->needs);
    else if (source->where && !source[1].types)
        say("the recording has no jdk.%.*s whose %s is %s", size, source->types, source->where,
            source->equals);
    else if (source->types[0] != '*')
        explain_absence(source, size);
}

static int show_alone(struct request *request, const struct view *view, bool may_have_events)
{
    bool was_empty = false;
    int result;
    request->style.was_empty = &was_empty;
    if (may_have_events) {
        result = show(request, view);
    } else {
        struct sink sink = sink_open(STDOUT_FILENO, NULL, &request->error);
        table_add_nothing(view->title, &request->style, &sink.out);
        result = sink_close(&sink);
    }
    request->style.was_empty = NULL;
    if (!result && was_empty)
        explain_emptiness(request, view);
    return result;
}

static int list_types(struct request *request, const struct type_view *types, size_t count)
{
    struct sink sink = sink_open(STDOUT_FILENO, NULL, &request->error);
    buffer_add_text(&sink.out,
                    request->style.is_json ? "" : "\nEvent Types (number of events):\n\n");
    for (size_t i = 0; i < count; i++) {
        if (request->style.is_json) {
            buffer_add_text(&sink.out, "{\"table\":\"Event Types\",\"Type\":");
            add_json_string(&sink.out, types[i].view.name, strlen(types[i].view.name));
            buffer_printf(&sink.out, ",\"Count\":%llu}\n",
                          (unsigned long long)types[i].event_count);
            continue;
        }
        text_add_printable(&sink.out, types[i].view.name, strlen(types[i].view.name));
        if (types[i].event_count)
            buffer_printf(&sink.out, " (%llu)", (unsigned long long)types[i].event_count);
        buffer_add_byte(&sink.out, '\n');
    }
    return sink_close(&sink);
}

static int refuse_name(struct request *request, const struct type_view *types, size_t count)
{
    struct spelling spelling = { .word = request->name };
    for (size_t i = 0; view_name(i); i++)
        spelling_consider(&spelling, view_name(i));
    for (size_t i = 0; i < count; i++)
        spelling_consider(&spelling, types[i].view.name);
    if (spelling.nearest)
        return error_set(&request->error, ENOENT,
                         "there is no view or event type '%s'; did you mean '%s'?", request->name,
                         spelling.nearest);
    return error_set(&request->error, ENOENT,
                     "there is no view or event type '%s'; 'flyrec view' lists the views, and "
                     "'flyrec view types FILE' the types",
                     request->name);
}

/* A test on a field that the type lacks would only seem to match nothing. */
static int check_fields(struct request *request, const struct view *view)
{
    for (const char *at = request->selection.fields; at && view->column_count;
         at = strchr(at, ',')) {
        at = text_skip_blanks(at + (*at == ','));
        size_t size = strcspn(at, "=");
        size_t i = 0;
        while (i < view->column_count &&
               (strncmp(view->columns[i].path, at, size) != 0 || view->columns[i].path[size]))
            i++;
        if (i == view->column_count)
            return error_set(&request->error, EINVAL,
                             "%s has no field '%.*s'; --verbose shows its fields", view->name,
                             (int)size, at);
    }
    return 0;
}

static int show_from_types(struct request *request, const struct type_views *types)
{
    const struct type_view *all = BUFFER_ITEMS(&types->all, struct type_view);
    size_t count = BUFFER_COUNT(&types->all, struct type_view);
    if (text_is_word(request->name, "types"))
        return list_types(request, all, count);
    if (!text_is_word(request->name, "all-events")) {
        const struct type_view *type = type_view_named(types, request->name);
        if (!type)
            return refuse_name(request, all, count);
        int failure = check_fields(request, &type->view);
        return failure ? failure : show_alone(request, &type->view, type->event_count);
    }
    int result = 0;
    for (size_t i = 0; i < count && !result; i++)
        result = all[i].event_count ? show(request, &all[i].view) : 0;
    return result;
}

static int show_named(struct request *request)
{
    int result = 0;
    if (text_is_word(request->name, "all-views")) {
        for (size_t i = 0; i < view_count && !result; i++)
            result = show(request, &views[i]);
        return result;
    }
    for (size_t i = 0; i < view_count; i++)
        if (text_is_word(request->name, views[i].name))
            return show_alone(request, &views[i], true);

    struct type_views types = { 0 };
    reading_writes_as_it_goes(&request->input);
    result = type_views_read(&types, &request->input, &request->error);
    if (!result)
        result = show_from_types(request, &types);
    type_views_free(&types);
    return result;
}

static int show_timespan(struct request *request)
{
    const struct selection *selection = &request->selection;
    struct sink sink = sink_open(STDOUT_FILENO, NULL, &request->error);
    buffer_add_text(&sink.out, "\nTimespan: ");
    number_add_text(&sink.out, MAX(selection->first_ns, selection->begin_ns), UNIT_TIMESTAMP);
    buffer_add_text(&sink.out, " - ");
    number_add_text(&sink.out, selection->last_ns, UNIT_TIMESTAMP);
    buffer_add_byte(&sink.out, '\n');
    return sink_close(&sink);
}

static int show_request(struct request *request)
{
    int status = selection_apply(&request->selection, &request->input);
    if (status)
        return status;
    /* A maxage that leaves nothing out is not to be blamed for an empty view. */
    if (request->pid && request->selection.begin_ns <= request->selection.first_ns)
        request->selection.begin = NULL;
    struct page *page = &request->page;
    page->pid = request->pid;
    page->input = &request->input;
    page->selection = &request->selection;
    page->style = request->style;
    page->files = buffer_text(&request->files);
    page->error = &request->error;
    int failure =
        request->own ? own_view_show(request->own, page, STDOUT_FILENO) : show_named(request);
    if (!failure && request->pid)
        failure = show_timespan(request);
    return failure ? fail_with(STATUS_FAILED, "%s", request->error.text) : STATUS_OK;
}

/* As a shell takes it back. */
static void add_quoted(struct buffer *out, const char *word)
{
    bool is_plain =
        !word[strspn(word, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+./")];
    buffer_add_text(out, out->size ? " " : "");
    buffer_add_text(out, is_plain ? "" : "'");
    for (size_t size; *word; word += size) {
        size = strcspn(word, "'");
        text_add_printable(out, word, size);
        buffer_add_text(out, word[size] ? "'\\''" : "");
        size += word[size] != '\0';
    }
    buffer_add_text(out, is_plain ? "" : "'");
}

static bool names_view(const char *word)
{
    for (size_t i = 0; view_name(i); i++)
        if (text_is_word(word, view_name(i)))
            return true;
    return false;
}

/* An event type may have the name of a plain file here. */
static bool is_input(const char *first, size_t operand_count)
{
    struct stat status;
    bool exists = stat(first, &status) == 0;
    if (text_equal(first, "-") || text_ends_with(first, ".jfr"))
        return true;
    return exists && (operand_count == 1 || S_ISDIR(status.st_mode) || strchr(first, '/') ||
                      strstr(first, ".jfr."));
}

/* Files without a view give the overview. *used is how many operands come before the files. */
static int read_view(const struct arguments *arguments, struct request *request, size_t *used)
{
    const char *first = arguments->operand_count ? arguments->operands[0] : "overview";
    bool is_file = !request->pid && !names_view(first) && is_input(first, arguments->operand_count);
    text_copy(request->name, sizeof request->name, is_file ? "overview" : first);
    if (field_tests_split(request->name, &request->selection.fields, &request->error))
        return command_refuse(&view_command, "%s", request->error.text);
    const struct own_view *own = request->own = own_view_named(request->name);
    *used = !is_file + (own && own->argument);
    if (own && own->argument && arguments->operand_count <= *used)
        return command_refuse(&view_command, "view %s needs a %s and a file", own->name,
                              own->argument);
    if (arguments->operand_count <= *used)
        return refuse_with_list();
    if (own && (request->style.sort || request->selection.fields))
        return command_refuse(&view_command,
                              "--sort and {FIELD=VALUE} are for tables of events, and %s is none",
                              own->name);
    const struct selection *selection = &request->selection;
    if (own && own->add == add_processes_view &&
        (selection->events || selection->thread || selection->filter || selection->during ||
         selection->trace))
        return command_refuse(&view_command,
                              "view processes selects only by --process, --begin and --end");
    if (own && (own->add == add_allocations_view || own->add == add_leaks_view) &&
        selection->events)
        return command_refuse(&view_command, "view %s chooses its own events", own->name);
    if (own && own->add == add_leaks_view && selection->trace)
        return command_refuse(
            &view_command,
            "live blocks have no trace ids; 'view allocations' shows what a trace has allocated");
    request->page.argument = own && own->argument ? arguments->operands[1] : NULL;
    request->page.has_all_frames = arguments->values[OPTION_ALL_FRAMES];
    return STATUS_OK;
}

static int run_view(const struct arguments *arguments, int pid)
{
    struct request request = { .pid = pid };
    size_t used = 0;
    int status = read_style(arguments, &request.style);
    if (!status)
        status = selection_from_options(&request.selection, &view_command, arguments);
    if (!status)
        status = read_view(arguments, &request, &used);
    if (status)
        return status;
    for (size_t i = 0; i < SELECTION_OPTION_COUNT; i++) {
        if (arguments->values[i]) {
            buffer_printf(&request.files, "%s--%s", request.files.size ? " " : "", options[i].name);
            add_quoted(&request.files, arguments->values[i]);
        }
    }
    if (arguments->values[OPTION_RAW_STACKS])
        add_quoted(&request.files, "--raw-stacks");
    for (size_t i = used; i < arguments->operand_count; i++)
        add_quoted(&request.files, arguments->operands[i]);
    status =
        reading_open_stacks(&request.input, arguments->operands + used,
                            arguments->operand_count - used, arguments->values[OPTION_RAW_STACKS]);
    struct lines lines = { 0 };
    request.input.lines = arguments->values[OPTION_NO_LINES] ? NULL : &lines;
    if (!status)
        status = show_request(&request);
    if (!status && !pid && !text_equal(request.name, "processes"))
        selection_warn(&request.selection, arguments);
    selection_free(&request.selection);
    buffer_free(&request.files);
    reading_say_remarks(&lines);
    lines_free(&lines);
    input_free(&request.input);
    return status;
}

static int view(const struct arguments *arguments)
{
    return run_view(arguments, 0);
}

int view_process(const struct view_wish *wish, int pid, int dump)
{
    char begin[32], path[32];
    snprintf(begin, sizeof begin, "-%" PRIu64 "ns", wish->max_age_ns);
    snprintf(path, sizeof path, "/proc/self/fd/%d", dump);
    const char *operands[] = { wish->view, wish->function ? wish->function : path,
                               wish->function ? path : NULL, NULL };
    struct arguments arguments = {
        .values = { [SELECT_BEGIN] = wish->max_age_ns ? begin : NULL,
                    [OPTION_WIDTH] = wish->width,
                    [OPTION_TRUNCATE] = wish->truncate,
                    [OPTION_CELL_HEIGHT] = wish->cell_height,
                    [OPTION_VERBOSE] = wish->verbose ? "" : NULL },
        .operands = (char **)operands,
        .operand_count = wish->function ? 3 : 2,
    };
    return run_view(&arguments, pid);
}

const struct command view_command = {
    .name = "view",
    .operands = "[VIEW|TYPE] FILE...",
    .summary = "Show a recording as a table; 'flyrec view' lists the views",
    .details = "A lone file gives the overview. functions, callers FUNCTION and lines show where "
               "the CPU time went, waits and wall where threads did not run, allocations and leaks "
               "where memory went, and processes what ran. The JDK's views, such as hot-methods, "
               "are there too.\n"
               "An event type, by its whole name or its last part, gives a row for each event; "
               "TYPE{FIELD=GLOB} gives some of them.",
    .example = "flyrec view functions flyrec.jfr",
    .operand_completions = { &complete_views, &complete_files },
    COMMAND_OPTIONS(options),
    .run = view,
};
