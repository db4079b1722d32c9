/* Namespaces, roots, capabilities, seccomp, forbidden instructions and locked memory. Libraries
 * often ask for these through syscall. */
#include "base/linux.h"
#include "preload/hooks.h"
#include "preload/next.h"

#include <errno.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <signal.h>
#include <stdarg.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

/* libc exports it, but declares it in no header. */
int capset(void *header, const void *data);

DECLARE_NEXT(capset);
DECLARE_NEXT(chroot);
DECLARE_NEXT(mlockall);
DECLARE_NEXT(prctl);
DECLARE_NEXT(setns);
DECLARE_NEXT(syscall);
DECLARE_NEXT(unshare);

#define KEEPING_ERRNO(statement) \
    do {                         \
        int host_errno = errno;  \
        statement;               \
        errno = host_errno;      \
    } while (0)

static long pass_on(long number, const long *with)
{
    return NEXT(syscall)(number, with[0], with[1], with[2], with[3], with[4], with[5]);
}

static long control_process(const long *with, bool is_raw)
{
    int option = (int)with[0];
    if (option == PR_SET_SYSCALL_USER_DISPATCH && HAS_HOOKS)
        return HOOK(set_dispatch, NEXT(syscall), with);
    if (option == PR_SET_SECCOMP && with[1] == SECCOMP_MODE_STRICT)
        KEEPING_ERRNO(HOOK(before_seccomp_strict));
    else if (option == PR_SET_SECCOMP && with[1] == SECCOMP_MODE_FILTER)
        KEEPING_ERRNO(HOOK(before_seccomp_filter, (const void *)with[2], false));
    else if (option == PR_SET_TSC && (int)with[1] == PR_TSC_SIGSEGV)
        KEEPING_ERRNO(HOOK(avoid_counter));
    long result =
        is_raw ? pass_on(SYS_prctl, with) : NEXT(prctl)(option, with[1], with[2], with[3], with[4]);
    if (option == PR_SET_NAME)
        HOOK(thread_renamed);
    return result;
}

EXPORTED int prctl(int option, ...)
{
    long with[6] = { option };
    va_list list;
    va_start(list, option);
    for (size_t i = 1; i < 5; i++)
        with[i] = va_arg(list, long);
    va_end(list);
    return (int)control_process(with, false);
}

/* libseccomp probes the kernel with calls that must fail: strict mode with a flag, or no filter. */
static void before_seccomp(unsigned operation, unsigned flags, const void *program)
{
    if (operation == SECCOMP_SET_MODE_STRICT && !flags && !program)
        KEEPING_ERRNO(HOOK(before_seccomp_strict));
    else if (operation == SECCOMP_SET_MODE_FILTER)
        KEEPING_ERRNO(HOOK(before_seccomp_filter, program, flags & SECCOMP_FILTER_FLAG_TSYNC));
}

/* The errors that the kernel gives while the process has other threads. It has then changed
 * nothing. */
static bool may_blame_threads(int result)
{
    return result < 0 && (errno == EINVAL || errno == EUSERS);
}

EXPORTED int unshare(int flags)
{
    enum thread_pause paused = PAUSED_NONE;
    if (flags & (CLONE_NEWUSER | CLONE_THREAD | CLONE_SIGHAND | CLONE_VM))
        KEEPING_ERRNO(paused = HOOK(stop_threads));
    int result = NEXT(unshare)(flags);
    KEEPING_ERRNO(HOOK(start_threads, paused));
    return result;
}

/* The descriptor may name any kind of namespace, so the kernel is asked first. */
EXPORTED int setns(int fd, int kinds)
{
    int errno_before = errno;
    HOOK(before_new_root);
    int result = NEXT(setns)(fd, kinds);
    if (may_blame_threads(result)) {
        enum thread_pause paused = HOOK(stop_threads);
        result = NEXT(setns)(fd, kinds);
        KEEPING_ERRNO(HOOK(start_threads, paused));
    }
    if (result == 0) {
        HOOK(after_new_root);
        errno = errno_before;
    }
    return result;
}

EXPORTED int chroot(const char *path)
{
    KEEPING_ERRNO(HOOK(before_new_root));
    int result = NEXT(chroot)(path);
    KEEPING_ERRNO(HOOK(after_new_root));
    return result;
}

EXPORTED int capset(void *header, const void *data)
{
    int result = NEXT(capset)(header, data);
    if (result == 0)
        KEEPING_ERRNO(HOOK(after_capset));
    return result;
}

EXPORTED int mlockall(int flags)
{
    return HOOK(lock_memory, flags) ? 0 : NEXT(mlockall)(flags);
}

EXPORTED long syscall(long number, ...)
{
    long with[6];
    va_list list;
    va_start(list, number);
    for (size_t i = 0; i < COUNT_OF(with); i++)
        with[i] = va_arg(list, long);
    va_end(list);

    switch (number) {
    case SYS_unshare:
        return unshare((int)with[0]);
    case SYS_setns:
        return setns((int)with[0], (int)with[1]);
    case SYS_capset:
        return capset((void *)with[0], (const void *)with[1]);
    case SYS_prctl:
        return control_process(with, true);
    case SYS_exit_group:
        HOOK(exiting);
        HOOK(ended, &(int){ (int)with[0] });
        break;
    case SYS_sigaltstack:
        return sigaltstack((const stack_t *)with[0], (stack_t *)with[1]);
    case SYS_execve:
        return execve((const char *)with[0], (char *const *)with[1], (char *const *)with[2]);
    case SYS_seccomp:
        before_seccomp((unsigned)with[0], (unsigned)with[1], (const void *)with[2]);
        break;
    default:
        break;
    }
    return pass_on(number, with);
}
