/* JFR.dump and JFR.stop. */
#include "attach/children.h"
#include "base/clock.h"
#include "base/time/zone.h"
#include "control/commands.h"
#include "control/dump_range.h"
#include "control/filename.h"
#include "protocol/run.h"
#include "protocol/run_patterns.h"
#include "repository/jvm_folder.h"
#include "subject/subject.h"

#include <errno.h>
#include <inttypes.h>

/* clang-format off */
static const struct parameter dump_parameters[] = {
    { "name", "STRING", NULL, "The recording's name or id; all recordings by default" },
    { "filename", "FILE", NULL, "Where to write; %p is the pid, and %t the time" },
    { "begin", "STRING", NULL, "Only from this time: 13:20:15, 2026-03-17T09:00:00, the same with Z, or -15m" },
    { "end", "STRING", NULL, "Only up to this time, written as begin is" },
    { "maxage", "NANOTIME", "0", "Only this much of the latest time" },
    { "maxsize", "MEMORY SIZE", "0", "Only this much of the latest data" },
    { "path-to-gc-roots", "BOOLEAN", "false", "Accepted for the JDK's sake; there is no heap to search" },
};

static const struct parameter stop_parameters[] = {
    { "name", "STRING", NULL, "The recording's name or id" },
    { "filename", "FILE", NULL, "Where to write, in place of the filename that it was started with" },
};
/* clang-format on */

static int choose_path(struct call *call, const struct recording *recording,
                       const char *failure_text, char path[PATH_MAX])
{
    if (!call_value(call, "filename") && recording &&
        subject_destination(call->subject, recording, path))
        return 0;
    char pattern[PATH_MAX];
    int failure = filename_pattern(call, recording ? recording->id : 0, failure_text, pattern);
    if (!failure)
        run_output_path(path, pattern, (uint64_t)call->subject->own_pid, false);
    return failure;
}

static void report_written(struct call *call, const char *verb, const struct recording *recording,
                           uint64_t bytes, const char *path)
{
    char size[UNITS_TEXT_SIZE];
    size_format(bytes, " ", size);
    if (recording)
        call_line(call, "%s recording \"%s\", %s written to:", verb, recording->options.name, size);
    else
        call_line(call, "%s recording, %s written to:", verb, size);
    call_blank_line(call);
    call_line(call, "%s", path);
}

static bool any_is_open(const struct call *call)
{
    const struct recording *recording = call->subject->recordings.first;
    while (recording && recording->closed)
        recording = recording->next;
    return recording != NULL;
}

/* Only the flyrec command can join the two. */
static void tell_of_jvm_events(struct call *call)
{
    if (!jvm_folder_exists(repository_folder(&call->subject->repository)))
        return;
    struct process_id launcher = run_launcher(call->subject->config.run_folder);
    if (process_is_running(&launcher))
        call_line(call,
                  "The JVM's own events are left out; 'flyrec cmd %" PRIu64 " JFR.dump' has them.",
                  launcher.pid);
    else
        call_line(call, "The JVM's own events are left out; the file at its exit will have them.");
}

static int dump(struct call *call)
{
    const char *name = call_value(call, "name");
    const struct recording *recording =
        name ? recording_find(&call->subject->recordings, name) : NULL;
    if (name && !recording)
        return commands_no_such_recording(call, name);
    if (!any_is_open(call))
        return call_fail(call, ENOENT,
                         "No recordings to dump from. Use JFR.start to start a recording.");

    struct chunk_range range = { 0 };
    char path[PATH_MAX];
    int failure = dump_range_read(call, zone_offset, &range);
    if (failure || (failure = choose_path(call, recording, "Dump failed", path)))
        return failure;
    uint64_t bytes;
    struct error error;
    if (recording_dump(&call->subject->recordings, recording, range, path, &bytes, &error))
        return call_fail(call, error.code, "Dump failed, %s.", error.text);
    children_tell(call, call->subject->pid, call->subject->config.run_folder);
    tell_of_jvm_events(call);
    report_written(call, "Dumped", recording, bytes, path);
    return 0;
}

static int stop(struct call *call)
{
    const char *name = call_value(call, "name");
    if (!name)
        return call_fail(call, EINVAL,
                         "The argument 'name' is mandatory. Use JFR.check to see the recordings.");
    struct recording *recording = recording_find(&call->subject->recordings, name);
    if (!recording)
        return call_fail(call, ENOENT,
                         "Could not stop recording \"%s\". There is none of that name; use "
                         "JFR.check to see them.",
                         name);

    char path[PATH_MAX];
    bool has_file = (call_value(call, "filename") || recording->options.filename[0]) &&
                    recording->state != RECORDING_DELAYED;
    int failure = has_file ? choose_path(call, recording, "Could not stop recording", path) : 0;
    if (failure)
        return failure;
    recording_stop(&call->subject->recordings, recording);

    uint64_t bytes;
    struct error error;
    if (has_file && recording_dump(&call->subject->recordings, recording, (struct chunk_range){ 0 },
                                   path, &bytes, &error))
        return call_fail(
            call, error.code,
            "Stopped recording \"%s\", but %s. Its data is kept for another JFR.stop or JFR.dump.",
            recording->options.name, error.text);
    if (has_file)
        report_written(call, "Stopped", recording, bytes, path);
    else
        call_line(call, "Stopped recording \"%s\".", recording->options.name);
    recording_close(&call->subject->recordings, recording);
    return 0;
}

const struct control_command jfr_dump_command = {
    "JFR.dump",
    "Copies recorded data to a file; the recording goes on",
    CONTROL_PARAMETERS(dump_parameters),
    .run = dump,
};

const struct control_command jfr_stop_command = {
    "JFR.stop",
    "Stops a recording, and writes it if it has a filename",
    CONTROL_PARAMETERS(stop_parameters),
    .run = stop,
};
