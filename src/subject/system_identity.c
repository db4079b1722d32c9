/* What was recorded, and where. */
#include "base/file.h"
#include "base/text.h"
#include "proc/affinity.h"
#include "proc/kernel_text.h"
#include "proc/process.h"
#include "subject/cpu_model.h"
#include "subject/system_events.h"

#include "event_types/system.h"
#include "proc/command_line.h"
#include <sys/utsname.h>

static void add_distribution(struct buffer *out)
{
    char text[KIB];
    if (file_read_text(AT_FDCWD, "/etc/os-release", text, sizeof text) < 0)
        file_read_text(AT_FDCWD, "/usr/lib/os-release", text, sizeof text);
    const char *name = kernel_text_after(text, "PRETTY_NAME=");
    if (!name)
        return;
    const char *ends = *name == '"' ? "\"\n" : *name == '\'' ? "'\n" : "\n";
    name += *name == *ends && *name != '\n';
    buffer_add(out, name, strcspn(name, ends));
    buffer_add_byte(out, '\n');
}

void system_emit_os_information(struct subject *subject)
{
    struct utsname system = { 0 };
    sys_call(SYS_uname, &system);
    struct buffer text = { 0 };
    add_distribution(&text);
    buffer_printf(&text, "uname: %s %s %s %s", system.sysname, system.release, system.version,
                  system.machine);
    subject_emit(subject, BUILTIN_OS_INFORMATION, &(struct os_information){ buffer_text(&text) });
    buffer_free(&text);
}

#define TOPOLOGY "/sys/devices/system/cpu/cpu0/topology/"

/* Assumes that all groups are as large as the first, which saves reading files for each. */
static int32_t count_groups(unsigned threads, const char *first_group)
{
    unsigned size = kernel_text_count_list(first_group);
    return size ? (int32_t)((threads + size - 1) / size) : 0;
}

void system_emit_cpu_information(struct subject *subject)
{
    static char model[CPU_MODEL_SIZE];
    if (!model[0])
        cpu_model(model);
    struct utsname system = { 0 };
    sys_call(SYS_uname, &system);
    unsigned threads = affinity_online();
    struct cpu_information information = {
        .cpu = system.machine,
        .description = text_skip_blanks(model),
        .sockets = count_groups(threads, TOPOLOGY "core_siblings_list"),
        .cores = count_groups(threads, TOPOLOGY "thread_siblings_list"),
        .hwThreads = (int32_t)threads,
    };
    subject_emit(subject, BUILTIN_CPU_INFORMATION, &information);
}

void system_emit_process(struct subject *subject)
{
    char path[PROC_PATH_SIZE];
    char executable[PATH_MAX] = "";
    sys_call(SYS_readlinkat, AT_FDCWD, subject_proc_path(subject, "exe", path), executable,
             sizeof executable - 1);
    /* Before the command line, which shows that the process was still there. */
    int64_t parent = subject->pid ? (int64_t)process_read_stat_number(subject->pid, STAT_PARENT)
                                  : sys_call(SYS_getppid);
    const struct spool *spool = subject->owner->spool(subject);
    struct buffer text = { 0 };
    if (!command_line_read(&text, subject->pid, subject_proc_path(subject, "cmdline", path)))
        buffer_clear(&text);
    struct process_information process = {
        .pid = subject->own_pid,
        .parentPid = parent,
        .executable = executable,
        .commandLine = { buffer_text(&text), text.size },
        .processStartTime = spool ? spool_process_start_ms(spool) : 0,
        .flyrecVersion = FLYREC_VERSION,
    };
    /* A process that is ending shows none any more. Recovery then gives what it logged itself. */
    if (process.commandLine.length || !subject->pid)
        subject_emit(subject, BUILTIN_PROCESS, &process);
    buffer_free(&text);
}
