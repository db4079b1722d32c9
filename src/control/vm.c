/* VM.version, VM.uptime and VM.command_line. */
#include "base/clock.h"
#include "base/file.h"
#include "base/time/calendar.h"
#include "base/time/zone.h"
#include "control/commands.h"
#include "proc/command_line.h"
#include "proc/process.h"
#include "subject/subject.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/utsname.h>

static int version(struct call *call)
{
    struct utsname system = { 0 };
    sys_call(SYS_uname, &system);
    call_line(call, "flyrec version " FLYREC_VERSION);
    call_line(call, "%s %s %s", system.sysname, system.release, system.machine);
    return 0;
}

static void add_date(struct buffer *out)
{
    uint64_t now_ns = clock_wall_ns();
    time_t now = (time_t)(now_ns / NS_PER_S);
    int offset = zone_offset(now);
    struct calendar_time time = calendar_from_seconds(now + offset);
    long minutes = labs(offset) / 60;
    buffer_printf(out, "%04d-%02d-%02dT%02d:%02d:%02d.%03" PRIu64 "%c%02ld%02ld: ", time.year,
                  time.month, time.day, time.hour, time.minute, time.second,
                  now_ns / NS_PER_MS % 1000, offset < 0 ? '-' : '+', minutes / 60, minutes % 60);
}

static int uptime(struct call *call)
{
    bool with_date = false;
    if (call_flag(call, "-date", &with_date))
        return -EINVAL;
    uint64_t start_ms =
        process_read_stat_number(call->subject->pid, STAT_START) * STAT_STEP_NS / NS_PER_MS;
    if (!start_ms)
        return call_fail(call, ENOENT, "Could not read the process's start from /proc.");
    uint64_t up_ms = clock_read_ns(CLOCK_BOOTTIME) / NS_PER_MS - start_ms;
    if (with_date)
        add_date(&call->reply);
    call_line(call, "%" PRIu64 ".%03" PRIu64 " s", up_ms / 1000, up_ms % 1000);
    return 0;
}

/* The labels are the JDK's, because scripts look for them. */
static int command_line(struct call *call)
{
    struct buffer arguments = { 0 };
    char path[PROC_PATH_SIZE];
    command_line_read(&arguments, call->subject->pid,
                      subject_proc_path(call->subject, "cmdline", path));
    int failure = arguments.size ? 0 : -ENOENT;
    if (failure) {
        call_line(call, "Could not read the command line from /proc.");
    } else {
        call_line(call, "VM Arguments:");
        call_line(call, "java_command: %s", buffer_text(&arguments));
        call_line(call, "java_class_path (initial): <not set>");
        call_line(call, "Launcher Type: generic");
    }
    buffer_free(&arguments);
    return failure;
}

static const struct parameter uptime_parameters[] = {
    { "-date", "BOOLEAN", "false", "Put the date and time in front" },
};

const struct control_command vm_command_line_command = {
    "VM.command_line",
    "Prints the command line of the process",
    .run = command_line,
};

const struct control_command vm_uptime_command = {
    "VM.uptime",
    "Prints how long the process has been running",
    CONTROL_PARAMETERS(uptime_parameters),
    .run = uptime,
};

const struct control_command vm_version_command = {
    "VM.version",
    "Prints the versions of flyrec and of the kernel",
    .run = version,
};
