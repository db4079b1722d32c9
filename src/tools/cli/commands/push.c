/* flyrec push */
#include "base/clock.h"
#include "base/heap.h"
#include "tools/analysis/export/series.h"
#include "tools/analysis/profile/processes.h"
#include "tools/cli/command.h"
#include "tools/cli/message.h"
#include "tools/cli/reading.h"
#include "tools/cli/selection_options.h"
#include "tools/fleet/upload_queue.h"

#include <signal.h>

#define PATIENCE_NS (30 * NS_PER_S)
#define PYROSCOPES_OLDEST_NS (3600 * NS_PER_S)

/* After so many in a row, the rest would hardly fare better. */
enum { MAX_REFUSALS = 1000 };

enum {
    OPTION_SERVER = SELECTION_OPTION_COUNT,
    OPTION_NOW = OPTION_SERVER + SERVER_OPTION_COUNT,
    OPTION_NO_LINES,
    OPTION_RAW_STACKS
};

static const struct option_spec options[] = {
    SELECTION_OPTIONS,
    SERVER_OPTIONS,
    { "now", 0, NULL, "Move the profiles in time, so that the last ends now", NULL },
    NO_LINES_OPTION,
    RAW_STACKS_OPTION,
};

struct push {
    struct uploader uploader;
    struct push_tally tally;
    unsigned refusals;
    bool has_given_up;
};

static void send_patiently(struct push *push, const struct upload *upload)
{
    struct uploader *uploader = &push->uploader;
    enum upload_outcome outcome = UPLOAD_LATER;
    uint64_t deadline_ns = clock_monotonic_ns() + PATIENCE_NS;
    while (upload && outcome == UPLOAD_LATER && !push->has_given_up) {
        struct error remark;
        struct timespec due = timespec_from_ns(uploader->due_ns);
        clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &due, NULL);
        outcome = uploader_send(uploader, upload, &remark);
        if (outcome == UPLOAD_LATER && !push->tally.remark[0])
            say("sending to %s: %s; trying again for up to 30 s", uploader->server->shown,
                remark.text);
        push_tally_note(&push->tally, upload, outcome, &remark);
        push->refusals = outcome == UPLOAD_REFUSED ? push->refusals + 1 : 0;
        push->has_given_up = (outcome == UPLOAD_LATER && uploader->due_ns > deadline_ns) ||
                             push->refusals >= MAX_REFUSALS;
    }
    push->tally.dropped += outcome == UPLOAD_LATER;
}

static int send_series(const struct server *server, const struct series *series)
{
    struct push push = { .uploader.server = server };
    signal(SIGPIPE, SIG_IGN);
    for (struct profile profile = { 0 }; series_next(series, &profile);) {
        for (struct profile rest = profile; rest.count;) {
            struct upload *upload = upload_take(server, &rest);
            send_patiently(&push, upload);
            heap_free(upload);
        }
    }
    uploader_close(&push.uploader);
    struct buffer text = { 0 };
    push_tally_describe(&text, &push.tally, server);
    say("%s", buffer_text(&text));
    buffer_free(&text);
    if (push.tally.refused &&
        time_after(series->begin_ns, PYROSCOPES_OLDEST_NS) < (int64_t)clock_wall_ns())
        say("by default Pyroscope refuses what is over an hour old; --now moves profiles to the "
            "present");
    return push.tally.refused || push.tally.dropped ? STATUS_FAILED : STATUS_OK;
}

static int push_input(struct server *server, struct input *input, const struct selection *selection,
                      bool moves)
{
    struct series series = { .slice_ns = server->interval_ns, .max_depth = UPLOAD_MAX_DEPTH };
    struct process_list processes = { 0 };
    struct error error;
    int status =
        process_list_read(&processes, input, &error) ||
                series_read(&series, input, selection, &error)
            ? fail_with(STATUS_FAILED, "%s", error.text)
            : server_name_program(server, process_list_name(&processes, selection->process));
    if (moves) {
        int64_t length_ns = series.end_ns - series.begin_ns;
        series.end_ns = (int64_t)clock_wall_ns();
        series.begin_ns = series.end_ns - length_ns;
    }
    if (!status && !series.rows.size)
        status = fail_with(
            STATUS_FAILED,
            "the selection has no CPU samples, wall-clock samples or allocations to send");
    if (!status)
        status = send_series(server, &series);
    series_free(&series);
    process_list_free(&processes);
    return status;
}

static int push_files(struct server *server, const struct arguments *arguments)
{
    struct selection selection;
    struct input input = { 0 };
    struct lines lines = { 0 };
    int status = selection_from_options(&selection, &push_command, arguments);
    if (!status)
        status = reading_open_stacks(&input, arguments->operands, arguments->operand_count,
                                     arguments->values[OPTION_RAW_STACKS]);
    input.lines = arguments->values[OPTION_NO_LINES] ? NULL : &lines;
    if (!status && !(status = selection_apply(&selection, &input))) {
        status = push_input(server, &input, &selection, arguments->values[OPTION_NOW]);
        selection_warn(&selection, arguments);
    }
    reading_say_remarks(&lines);
    lines_free(&lines);
    selection_free(&selection);
    input_free(&input);
    return status;
}

static int run(const struct arguments *arguments)
{
    struct server server;
    int status = server_from_options(&server, arguments, OPTION_SERVER);
    if (!status && !server.kind)
        status = command_refuse(&push_command, "name the server, with --pyroscope or --otlp");
    if (!status && !arguments->operand_count)
        status = command_refuse(&push_command, "name the recordings to send");
    if (!status)
        status = push_files(&server, arguments);
    server_free(&server);
    return status;
}

const struct command push_command = {
    .name = "push",
    .operands = "IN...",
    .summary = "Send recordings to Pyroscope or an OTLP receiver",
    .details = "It sends profiles of CPU time, wall-clock time and memory, one for each interval, "
               "and fails unless the server takes them all. There is no default address.\n"
               "IN is a recording from any producer, a directory of chunks, or - for standard "
               "input. Several are added up.",
    .example = "flyrec push --pyroscope http://localhost:4040 --service shop flyrec.jfr",
    .operand_completions = { &complete_files, &complete_files },
    COMMAND_OPTIONS(options),
    .run = run,
};
