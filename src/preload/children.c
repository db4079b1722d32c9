/* Only its parent learns how a child ended that was killed, or that could not be recorded. */
#include "base/clock.h"
#include "preload/cancellable_wait.h"
#include "preload/hooks.h"
#include "preload/next.h"
#include "preload/popen_child.h"

#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

DECLARE_NEXT(wait4);
DECLARE_NEXT(waitid);
DECLARE_NEXT(syscall);
DECLARE_NEXT(pclose);

/* The CPU time of all the children that were reported. */
static _Atomic uint64_t told_user_ns, told_system_ns;

static void tell(pid_t child, int status, const struct rusage *usage)
{
    if (!WIFEXITED(status) && !WIFSIGNALED(status))
        return;
    told_user_ns += timeval_to_ns(usage->ru_utime);
    told_system_ns += timeval_to_ns(usage->ru_stime);
    HOOK(child_reaped, child, status, usage);
}

/* The caller's own pointers go to the kernel, which alone can tell a bad one. */
static pid_t reap(__typeof__(wait4) *call, pid_t which, int *status, int options,
                  struct rusage *usage)
{
    int own_status;
    struct rusage own_usage;
    status = status ? status : &own_status;
    usage = usage ? usage : &own_usage;
    pid_t pid = call(which, status, options, usage);
    if (pid > 0 && HOOK(wants_endings))
        tell(pid, *status, usage);
    return pid;
}

EXPORTED pid_t wait(int *status)
{
    return reap(cancellable_wait4, -1, status, 0, NULL);
}

EXPORTED pid_t waitpid(pid_t which, int *status, int options)
{
    return reap(cancellable_wait4, which, status, options, NULL);
}

EXPORTED pid_t wait3(int *status, int options, struct rusage *usage)
{
    return reap(NEXT(wait4), -1, status, options, usage);
}

EXPORTED pid_t wait4(pid_t which, int *status, int options, struct rusage *usage)
{
    return reap(NEXT(wait4), which, status, options, usage);
}

static void tell_of(const siginfo_t *info, const struct rusage *usage)
{
    if (info->si_code == CLD_EXITED)
        tell(info->si_pid, W_EXITCODE(info->si_status, 0), usage);
    else if (info->si_code == CLD_KILLED || info->si_code == CLD_DUMPED)
        tell(info->si_pid, W_EXITCODE(0, info->si_status), usage);
}

/* libc's waitid is a cancellation point, but only the system call gives the usage. So the first
 * waits and the second reaps. If another thread reaps in between, the wait goes on. */
EXPORTED int waitid(idtype_t kind, id_t id, siginfo_t *info, int options)
{
    if (options & WNOWAIT || !HOOK(wants_endings))
        return NEXT(waitid)(kind, id, info, options);
    siginfo_t seen;
    struct rusage usage;
    info = info ? info : &seen;
    do {
        if (NEXT(waitid)(kind, id, &seen, options | WNOWAIT) < 0 ||
            NEXT(syscall)(SYS_waitid, kind, id, info, options | WNOHANG, &usage) < 0)
            return -1;
    } while (!info->si_pid && !(options & WNOHANG));
    if (info->si_pid)
        tell_of(info, &usage);
    return 0;
}

/* What the kernel counts for all reaped children, less what was reported. */
struct untold {
    int64_t user_ns, system_ns;
    long peak_kib;
};

static struct untold read_untold(void)
{
    struct rusage all = { 0 };
    getrusage(RUSAGE_CHILDREN, &all);
    return (struct untold){ (int64_t)(timeval_to_ns(all.ru_utime) - told_user_ns),
                            (int64_t)(timeval_to_ns(all.ru_stime) - told_system_ns),
                            all.ru_maxrss };
}

static struct timeval growth(int64_t before_ns, int64_t after_ns)
{
    struct timespec span = timespec_from_ns((uint64_t)MAX(after_ns - before_ns, 0));
    return (struct timeval){ span.tv_sec, span.tv_nsec / 1000 };
}

/* libc reaps this child itself, so its usage is what the kernel's sums have grown by. Its peak is
 * known only if it is the highest so far. */
EXPORTED int pclose(FILE *stream)
{
    pid_t child = HOOK(wants_endings) ? popen_child(stream) : 0;
    if (child <= 0)
        return NEXT(pclose)(stream);
    struct untold before = read_untold();
    int status = NEXT(pclose)(stream);
    struct untold after = read_untold();
    if (status != -1)
        tell(child, status,
             &(struct rusage){
                 growth(before.user_ns, after.user_ns), growth(before.system_ns, after.system_ns),
                 .ru_maxrss = after.peak_kib > before.peak_kib ? after.peak_kib : 0 });
    return status;
}
