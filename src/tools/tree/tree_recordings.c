#include "tools/tree/tree_recordings.h"

#include "base/clock.h"
#include "base/text.h"
#include "base/time/libc_zone.h"
#include "base/units.h"
#include "control/dump_range.h"
#include "protocol/run.h"
#include "protocol/run_patterns.h"
#include "repository/recording.h"
#include "tools/merge/jvm_join.h"
#include "tools/tree/tree_ask.h"
#include "tools/tree/tree_dump.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>

/* A process that has not answered is told again after each sweep, until it is this old. */
#define JOINING_NS (5 * NS_PER_S)

enum { PATIENCE_MS = 2000, JOINING_PATIENCE_MS = 200 };

static struct tree_recording *find(const struct process_tree *tree, const char *name)
{
    struct tree_recording *each = tree->run->ledger->recordings;
    while (each && !text_equal(each->name, name))
        each = each->next;
    return each;
}

static bool is_runs_own(const struct process_tree *tree, const char *name)
{
    return !tree->run->idle && text_equal(name, RUN_RECORDING_NAME);
}

uint64_t tree_recordings_id(const struct process_tree *tree, const char *name)
{
    const struct tree_recording *recording = find(tree, name);
    return recording ? recording->id : is_runs_own(tree, name);
}

const char *tree_recordings_name(const struct process_tree *tree, const char *given)
{
    const char *end = given;
    uint64_t id;
    if (!given || !text_read_number(&end, &id) || *end)
        return given;
    for (const struct tree_recording *each = tree->run->ledger->recordings; each; each = each->next)
        if (each->id == id)
            return each->name;
    return id == 1 && !tree->run->idle ? RUN_RECORDING_NAME : given;
}

static void forget(struct process_tree *tree, struct tree_recording *recording)
{
    struct tree_recording **link = &tree->run->ledger->recordings;
    while (*link && *link != recording)
        link = &(*link)->next;
    if (*link)
        *link = recording->next;
}

static struct tree_recording *find_free_slot(struct ledger *ledger)
{
    for (struct tree_recording *slot = ledger->slots; slot < ledger->slots + MAX_TREE_RECORDINGS;
         slot++) {
        const struct tree_recording *each = ledger->recordings;
        while (each && each != slot)
            each = each->next;
        if (!each)
            return memset(slot, 0, sizeof *slot);
    }
    return NULL;
}

static bool start_in(struct round *round, const struct census_process *process,
                     struct tree_recording *recording, struct buffer *warnings)
{
    struct buffer command = { 0 };
    uint64_t now_ns = clock_wall_ns();
    buffer_printf(&command, "JFR.start %s", recording->words);
    client_add_word(&command, "name=", recording->name);
    if (recording->start_ns > now_ns)
        buffer_printf(&command, " delay=%" PRIu64 "ns",
                      MAX(recording->start_ns - now_ns, NS_PER_S));
    uint64_t from_ns = MAX(now_ns, recording->start_ns);
    uint64_t left_ms = (recording->end_ns - MIN(from_ns, recording->end_ns)) / NS_PER_MS;
    if (recording->end_ns)
        buffer_printf(&command, " duration=%" PRIu64 "s", MAX((left_ms + 900) / 1000, 1));
    struct reply reply;
    bool is_started = round_ask(
        round, process,
        (struct request){ OPERATION_RUN, buffer_text(&command), .folder = recording->folder },
        &reply);
    char *rest = is_started && warnings && round->answered == 1 && reply.text.size
                     ? (char *)buffer_text(&reply.text)
                     : NULL;
    for (const char *line; (line = strsep(&rest, "\n"));) {
        if (text_starts_with(line, "Warning!")) {
            text_add_printable(warnings, line, strlen(line));
            buffer_add_byte(warnings, '\n');
        }
    }
    reply_free(&reply);
    buffer_free(&command);
    return is_started;
}

static bool tell_named(struct round *round, const struct census_process *process, const char *start,
                       const char *name)
{
    struct buffer command = { 0 };
    buffer_add_text(&command, start);
    client_add_word(&command, "name=", name);
    bool is_done = round_tell(round, process, buffer_text(&command), "/");
    buffer_free(&command);
    return is_done;
}

/* The run's own recording has a filename in each process, which would write its own part. */
static bool stop_in(struct round *round, const struct census_process *process, const char *name)
{
    return tell_named(
        round, process,
        text_equal(name, RUN_RECORDING_NAME) ? "JFR.stop filename=/dev/null" : "JFR.stop", name);
}

static int read_options(struct process_tree *tree, struct call *call,
                        struct tree_recording *recording)
{
    static const char *const own[] = {
        "name", "delay", "duration", "filename", "dumponexit", NULL
    };
    const char *name = call_value(call, "name");
    uint64_t delay_ns = 0;
    uint64_t duration_ns = 0;
    recording->id = tree->run->ledger->recordings_started + 1 + !tree->run->idle;
    recording->dumps_on_exit = call_value(call, "filename");
    if (call_timespan(call, "delay", &delay_ns) || call_timespan(call, "duration", &duration_ns) ||
        call_timespan(call, "maxage", &recording->max_age_ns) ||
        call_size(call, "maxsize", &recording->max_bytes) ||
        call_flag(call, "dumponexit", &recording->dumps_on_exit))
        return -EINVAL;
    if ((delay_ns && delay_ns < NS_PER_S) || (duration_ns && duration_ns < NS_PER_S))
        return call_fail(
            call, EINVAL,
            "Could not start recording, delay and duration must be at least 1 second.");
    if (!name || !*name)
        snprintf(recording->name, sizeof recording->name, "tree-%" PRIu64, recording->id);
    else if (!text_copy(recording->name, sizeof recording->name, name))
        return call_fail(call, EINVAL, "Could not start recording, its name is too long.");
    if (tree_recordings_id(tree, recording->name))
        return call_fail(call, EEXIST, "Could not start recording, the tree has one named \"%s\".",
                         recording->name);
    if (!duration_ns && !call_value(call, "maxage") && !call_value(call, "maxsize"))
        recording->max_bytes = RECORDING_DEFAULT_MAX_BYTES;
    recording->start_ns = clock_wall_ns() + delay_ns;
    recording->end_ns = duration_ns ? recording->start_ns + duration_ns : 0;
    text_copy(recording->folder, PATH_MAX, call->folder);
    struct buffer words = { 0 };
    tree_copy_words(&words, call, own);
    bool fits = text_copy(recording->words, sizeof recording->words, buffer_text(&words));
    buffer_free(&words);
    if (!fits)
        return call_fail(call, E2BIG,
                         "Could not start recording, put its settings in a .jfc file.");
    return recording->dumps_on_exit || call_value(call, "filename")
               ? tree_dump_read_path(call, tree->run->launcher.pid, recording->path)
               : 0;
}

/* For a recording that a process has missed. A forked child may have inherited it. */
static void bring_in(struct process_tree *tree, struct census_process *process)
{
    struct round round = { .patience_ms = JOINING_PATIENCE_MS };
    uint64_t newest = process->told;
    for (struct tree_recording *each = tree->run->ledger->recordings; each && !round.silent;
         each = each->next) {
        bool is_over = each->end_ns && each->end_ns <= clock_wall_ns();
        if (each->id > process->told && !is_over &&
            !tell_named(&round, process, "JFR.check", each->name) && !round.silent)
            start_in(&round, process, each, NULL);
        newest = MAX(newest, each->id);
    }
    if (tree->run->ledger->stopped_at && !process->is_stopped && !round.silent)
        stop_in(&round, process, RUN_RECORDING_NAME);
    uint64_t now_ns = clock_monotonic_ns();
    process->silent_since_ns = !round.silent              ? 0
                               : process->silent_since_ns ? process->silent_since_ns
                                                          : now_ns;
    if (!round.silent || now_ns - process->silent_since_ns > JOINING_NS) {
        process->told = newest;
        process->is_stopped = tree->run->ledger->stopped_at;
    }
    round_free(&round);
}

int tree_recordings_start(struct process_tree *tree, struct call *call)
{
    struct tree_recording *recording = find_free_slot(tree->run->ledger);
    if (!recording)
        return call_fail(call, ENOSPC, "Could not start recording, the tree has %d already.",
                         MAX_TREE_RECORDINGS);
    struct round round = { .patience_ms = PATIENCE_MS };
    int failure = read_options(tree, call, recording);
    for (struct census_process *each = tree->census.first; each && !failure; each = each->next)
        start_in(&round, each, recording, &call->reply);
    if (!failure && !round.answered)
        failure = round_fail(&round, call);
    if (failure) {
        round_free(&round);
        return failure;
    }
    recording->next = tree->run->ledger->recordings;
    tree->run->ledger->recordings_started++;
    /* Its partner is the next collector, which follows the list if this one is killed here. */
    atomic_signal_fence(memory_order_release);
    tree->run->ledger->recordings = recording;
    round_tell_of_silent(&round, call, "");
    if (round.refused)
        call_line(call, "Warning! %zu processes could not start it: %.*s", round.refused,
                  (int)strcspn(buffer_text(&round.refusal), "\n"), buffer_text(&round.refusal));
    call_line(call, "Started recording %" PRIu64 " in %zu process%s; new ones will join it.",
              recording->id, round.answered, round.answered == 1 ? "" : "es");
    call_blank_line(call);
    if (recording->end_ns && recording->path[0])
        call_line(call, "The result will be written to %s", recording->path);
    else
        call_line(
            call,
            "Use jcmd %" PRIu64 " JFR.dump name=%" PRIu64 " %sto copy recording data to file.",
            tree->run->launcher.pid, recording->id, recording->path[0] ? "" : "filename=FILEPATH ");
    round_free(&round);
    return 0;
}

static int write_recording(struct process_tree *tree, struct tree_dump *dump, const char *verb,
                           struct call *call)
{
    struct run *run = tree->run;
    const struct tree_recording *recording = dump->name ? find(tree, dump->name) : NULL;
    if (recording) {
        dump->since_ns = recording->start_ns;
        tree_dump_limit(dump, recording->max_age_ns, recording->max_bytes);
    } else if (dump->name || !tree->run->ledger->recordings) {
        tree_dump_limit(dump, run->max_age_ns, run->max_bytes);
    }
    uint64_t changed_ns = run_output_changed_ns(run);
    int failure = tree_dump_write(dump, tree, call);
    if (failure)
        return failure;
    if (run_output_changed_ns(run) != changed_ns)
        run->ledger->output_changed_ns = run_output_changed_ns(run);
    char size[UNITS_TEXT_SIZE];
    size_format(dump->bytes, " ", size);
    if (dump->name)
        call_line(call, "%s recording \"%s\", %s written to:", verb, dump->name, size);
    else
        call_line(call, "%s recording, %s written to:", verb, size);
    call_blank_line(call);
    call_line(call, "%s", dump->path);
    return 0;
}

/* The file that a recording was started with. */
static bool own_path(const struct process_tree *tree, const char *name, char path[PATH_MAX])
{
    const struct run *run = tree->run;
    const struct tree_recording *recording = name ? find(tree, name) : NULL;
    if (recording)
        return text_copy(path, PATH_MAX, recording->path) && *path;
    return name && is_runs_own(tree, name) &&
           run_output_path(path, run->pattern, run->launcher.pid, false) &&
           !output_is_special(path);
}

/* A recording that the collector does not know may have been started in single processes. */
static int require_recording(const struct process_tree *tree, struct call *call, const char *name)
{
    struct round round = { .patience_ms = PATIENCE_MS };
    bool exists =
        is_runs_own(tree, name) ? !tree->run->ledger->stopped_at : find(tree, name) != NULL;
    for (struct census_process *each = tree->census.first; each && !exists; each = each->next)
        exists = tell_named(&round, each, "JFR.check", name);
    round_free(&round);
    return exists ? 0
                  : call_fail(call, ENOENT,
                              "Could not find %s. Use JFR.check to see the recordings.", name);
}

int tree_recordings_dump(struct process_tree *tree, struct call *call)
{
    struct tree_dump dump = { .name = tree_recordings_name(tree, call_value(call, "name")) };
    int failure = dump.name ? require_recording(tree, call, dump.name) : 0;
    if (!failure)
        failure = dump_range_read(call, libc_zone_offset, &dump.range);
    if (!failure && (call_value(call, "filename") || !own_path(tree, dump.name, dump.path)))
        failure = tree_dump_read_path(call, tree->run->launcher.pid, dump.path);
    return failure ? failure : write_recording(tree, &dump, "Dumped", call);
}

static void stop_everywhere(struct process_tree *tree, const char *name)
{
    struct round round = { .patience_ms = PATIENCE_MS };
    for (struct census_process *each = tree->census.first; each; each = each->next)
        stop_in(&round, each, name);
    round_free(&round);
    struct tree_recording *recording = find(tree, name);
    if (is_runs_own(tree, name))
        tree->run->ledger->stopped_at = clock_read_ns(CLOCK_BOOTTIME) / STAT_STEP_NS;
    if (recording)
        forget(tree, recording);
}

int tree_recordings_stop(struct process_tree *tree, struct call *call)
{
    struct tree_dump dump = { .name = tree_recordings_name(tree, call_value(call, "name")) };
    if (!dump.name)
        return call_fail(call, EINVAL,
                         "The argument 'name' is mandatory. Use JFR.check to see the recordings.");
    const struct tree_recording *recording = find(tree, dump.name);
    bool is_named = call_value(call, "filename");
    bool has_file = (is_named || own_path(tree, dump.name, dump.path)) &&
                    (!recording || recording->start_ns <= clock_wall_ns());
    int failure = require_recording(tree, call, dump.name);
    if (!failure && is_named)
        failure = tree_dump_read_path(call, tree->run->launcher.pid, dump.path);
    if (!failure && tree->run->has_jvm_events && is_runs_own(tree, dump.name))
        call_line(call,
                  "A JVM records on until it exits, or gets 'jcmd PID JFR.stop name=flyrec'.");
    if (!failure && has_file)
        failure = write_recording(tree, &dump, "Stopped", call);
    else if (!failure)
        call_line(call, "Stopped recording \"%s\".", dump.name);
    if (!failure)
        stop_everywhere(tree, dump.name);
    return failure;
}

/* Nobody waits for the reply, so a failure goes to the run's summary. */
static void write_unasked(struct process_tree *tree, const struct tree_recording *recording)
{
    struct tree_dump dump = { .name = recording->name, .range.end_ns = recording->end_ns };
    struct call call = { 0 };
    text_copy(dump.path, PATH_MAX, recording->path);
    if (write_recording(tree, &dump, "Stopped", &call)) {
        call.reply.size = strcspn(buffer_text(&call.reply), "\n");
        run_add(tree->run, RUN_MESSAGES, buffer_text(&call.reply));
    }
    call_free(&call);
}

/* A command whose recording has stopped writes the output itself, and without its JVM's events. It
 * is written again once the JVM has had time to flush those. */
static void complete_output(struct process_tree *tree)
{
    struct run *run = tree->run;
    uint64_t changed_ns = run_output_changed_ns(run);
    struct tree_dump dump = { .name = RUN_RECORDING_NAME, .range.end_ns = changed_ns };
    if (!changed_ns || changed_ns == run->ledger->output_changed_ns ||
        changed_ns + JVM_FLUSH_PATIENCE_NS > clock_wall_ns() ||
        !own_path(tree, dump.name, dump.path))
        return;
    struct call call = { 0 };
    write_recording(tree, &dump, "Dumped", &call);
    run->ledger->output_changed_ns = run_output_changed_ns(run);
    call_free(&call);
}

void tree_recordings_tend(struct process_tree *tree)
{
    if (tree->run->has_jvm_events && tree->run->is_partial)
        complete_output(tree);
    for (struct tree_recording *each = tree->run->ledger->recordings, *next; each; each = next) {
        next = each->next;
        if (each->path[0] && each->end_ns && each->end_ns <= clock_wall_ns()) {
            write_unasked(tree, each);
            stop_everywhere(tree, each->name);
        }
    }
    if (tree->run->ledger->recordings && tree->run->idle)
        census_add_listeners(&tree->census);
    uint64_t newest = tree->run->ledger->recordings ? tree->run->ledger->recordings->id : 0;
    bool is_stopped = tree->run->ledger->stopped_at;
    for (struct census_process *each = tree->census.first; each; each = each->next)
        if (each->visible_pid && (each->told < newest || each->is_stopped != is_stopped))
            bring_in(tree, each);
}

void tree_recordings_close(struct process_tree *tree)
{
    if (tree->run->ledger->recordings)
        process_tree_sweep(tree, true);
    while (tree->run->ledger->recordings) {
        if (tree->run->ledger->recordings->dumps_on_exit &&
            tree->run->ledger->recordings->start_ns <= clock_wall_ns())
            write_unasked(tree, tree->run->ledger->recordings);
        forget(tree, tree->run->ledger->recordings);
    }
}
