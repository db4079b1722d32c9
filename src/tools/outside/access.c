#include "tools/outside/access.h"

#include "base/file.h"
#include "elf/program.h"
#include "proc/kernel_text.h"
#include "proc/threads.h"
#include "tools/remote/identity.h"
#include "tools/remote/remote_memory.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <unistd.h>

#define OR_PTRACE ", or use --engine ptrace, whose brief stops can cut a system call short"

enum { KERNEL_THREAD = 0x200000 };

/* A main thread that has ended shows neither its program nor its namespaces. */
static int stat_link(int pid, const char *name, struct stat *status)
{
    char path[PROC_PATH_SIZE];
    if (stat(process_path(path, sizeof path, pid, name), status) &&
        (errno != ENOENT ||
         stat(process_path(path, sizeof path, remote_newest_thread(pid), name), status)))
        return -errno;
    return 0;
}

bool access_identify(int pid, struct process_id *process)
{
    char text[STAT_TEXT_SIZE];
    struct stat namespace;
    if (!process_read_stat(pid, text) || stat_link(pid, "ns/pid", &namespace))
        return false;
    *process = (struct process_id){ (uint64_t)thread_own_id(pid, pid),
                                    process_stat_number(text, STAT_START), namespace.st_ino };
    return process->pid;
}

bool access_is_running(int pid, const struct process_id *process)
{
    return process_is_running(&(struct process_id){ (uint64_t)pid, .start = process->start });
}

int access_wait_status(int pid, const struct process_id *process, int pidfd)
{
    enum { STAT_EXIT_CODE = 52, INFO_EXIT = 1 << 3 };
    char text[STAT_TEXT_SIZE];
    const char *state = process_read_stat(pid, text) ? process_stat_field(text, STAT_STATE) : NULL;
    if (state && *state == 'Z' && process_stat_number(text, STAT_START) == process->start &&
        process_stat_field(text, STAT_EXIT_CODE))
        return (int)process_stat_number(text, STAT_EXIT_CODE);
    struct {
        uint64_t mask, group;
        uint32_t ids[11];
        int32_t exit_code;
    } info = { .mask = INFO_EXIT };
    return ioctl(pidfd, _IOWR(0xff, 11, info), &info) == 0 && info.mask & INFO_EXIT ? info.exit_code
                                                                                    : -1;
}

static int64_t read_setting(const char *path)
{
    char text[24];
    const char *at = text;
    return file_read_text(AT_FDCWD, path, text, sizeof text) > 0 ? kernel_text_number(&at) : -1;
}

/* The kernel gives the files of a process that is not dumpable to root. */
static int explain_refusal(int pid, struct error *error)
{
    struct identity identity = { 0 };
    struct stat memory = { 0 };
    identity_read(pid, &identity);
    stat_link(pid, "mem", &memory);
    if (!geteuid())
        return error_set(error, EACCES,
                         "process %d may not be inspected without CAP_SYS_PTRACE; "
                         "in a container, add that capability",
                         pid);
    if (identity.user != geteuid())
        return error_set(error, EACCES,
                         "process %d belongs to user %u; run flyrec as that user or as root", pid,
                         identity.user);
    if (memory.st_uid != identity.user)
        return error_set(
            error, EACCES,
            "process %d is not dumpable: it has changed its user, runs a set-id program, "
            "or has asked for that; run flyrec as root",
            pid);
    return error_set(error, EACCES,
                     "process %d has another group than you, or capabilities that you lack, or a "
                     "security module protects it; run flyrec as root",
                     pid);
}

int access_check(int pid, struct process_id *process, struct error *error)
{
    char text[STAT_TEXT_SIZE];
    struct stat program;
    if (!process_read_stat(pid, text))
        return error_set(error, ESRCH, "there is no process %d", pid);
    if (process_stat_number(text, STAT_FLAGS) & KERNEL_THREAD)
        return error_set(error, ENOTSUP,
                         "process %d is a kernel thread, which runs no program; use perf", pid);
    if (stat_link(pid, "exe", &program) == -EACCES)
        return explain_refusal(pid, error);
    if (!access_identify(pid, process) || !access_is_running(pid, process))
        return error_set(error, ESRCH, "process %d has ended", pid);
    char path[PROC_PATH_SIZE];
    struct program kind = { 0 };
    program_examine(AT_FDCWD, process_path(path, sizeof path, pid, "exe"), &kind);
    return kind.obstacle == PROGRAM_32_BIT ? error_set(error, ENOTSUP, "process %d %s", pid,
                                                       program_obstacle_text(kind.obstacle))
                                           : 0;
}

int access_check_memory(int pid, struct error *error)
{
    int failure = remote_check(pid);
    int64_t scope = read_setting("/proc/sys/kernel/yama/ptrace_scope");
    if (failure == -EPERM && scope > 0)
        return error_set(error, EPERM,
                         "kernel.yama.ptrace_scope=%" PRId64
                         " keeps flyrec from reading process %d; "
                         "set it to 0, or run flyrec with CAP_SYS_PTRACE",
                         scope, pid);
    if (failure && failure != -ESRCH && prctl(PR_GET_SECCOMP) > 0)
        return error_set(error, -failure,
                         "a seccomp filter keeps flyrec from reading process %d; allow "
                         "process_vm_readv, as a container's CAP_SYS_PTRACE does",
                         pid);
    return failure ? error_system(error, -failure, "cannot read the memory of process %d", pid) : 0;
}

int access_explain_perf(int failure, struct error *error)
{
    int64_t level = read_setting("/proc/sys/kernel/perf_event_paranoid");
    if (failure == -EACCES && level > 2)
        return error_set(error, EACCES,
                         "kernel.perf_event_paranoid=%" PRId64
                         " refuses perf events; set it to 2 or "
                         "run flyrec as root" OR_PTRACE,
                         level);
    if ((failure == -EPERM || failure == -ENOSYS) && prctl(PR_GET_SECCOMP) > 0)
        return error_set(error, -failure,
                         "a seccomp filter refuses perf events; allow perf_event_open, as a "
                         "container's CAP_PERFMON does" OR_PTRACE);
    if (failure == -ENOBUFS)
        return error_set(error, ENOBUFS,
                         "kernel.perf_event_mlock_kb and `ulimit -l` leave no memory for perf "
                         "events; raise either" OR_PTRACE);
    if (failure == -EMFILE)
        return error_set(
            error, EMFILE,
            "perf events need a file for each thread and processor, which is more than "
            "`ulimit -Hn` allows; raise it" OR_PTRACE);
    return error_set(error, -failure,
                     "the kernel refuses perf events (%s); run flyrec as root" OR_PTRACE,
                     error_describe(-failure));
}
