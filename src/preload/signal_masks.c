/* Blocking signals, and waiting for them. */
#undef _FORTIFY_SOURCE

#include "libc/versions.h"
#include "preload/hooks.h"
#include "preload/next.h"

#include <errno.h>
#include <poll.h>
#include <sys/epoll.h>
#include <sys/select.h>
#include <sys/signalfd.h>

DECLARE_NEXT(pthread_sigmask);
DECLARE_NEXT(signalfd);
DECLARE_NEXT(sigtimedwait);
DECLARE_NEXT(sigsuspend);
DECLARE_NEXT(ppoll);
DECLARE_NEXT(pselect);
DECLARE_NEXT(epoll_pwait);
DECLARE_NEXT(epoll_pwait2);

static int change_mask(int how, const sigset_t *set, sigset_t *old)
{
    return HAS_HOOKS ? HOOK(change_mask, NEXT(pthread_sigmask), how, set, old)
                     : NEXT(pthread_sigmask)(how, set, old);
}

EXPORTED int pthread_sigmask(int how, const sigset_t *set, sigset_t *old)
{
    return change_mask(how, set, old);
}

EXPORTED int sigprocmask(int how, const sigset_t *set, sigset_t *old)
{
    int failure = change_mask(how, set, old);
    if (failure)
        errno = failure;
    return failure ? -1 : 0;
}

EXPORTED int signalfd(int fd, const sigset_t *set, int flags)
{
    int result = NEXT(signalfd)(fd, set, flags);
    if (result >= 0)
        HOOK(awaited, signal_bits(set));
    return result;
}

/* Retries after a sample signal. That can only have been pending at the start, so the timeout need
 * not shrink. */
EXPORTED int sigtimedwait(const sigset_t *set, siginfo_t *info, const struct timespec *timeout)
{
    HOOK(awaited, signal_bits(set));
    siginfo_t received;
    int number;
    do
        number = NEXT(sigtimedwait)(set, &received, timeout);
    while (number > 0 && HOOK(is_sample_signal, &received));
    if (number > 0 && info)
        *info = received;
    return number;
}

EXPORTED int sigwaitinfo(const sigset_t *set, siginfo_t *info)
{
    return sigtimedwait(set, info, NULL);
}

EXPORTED int sigwait(const sigset_t *set, int *number)
{
    int result;
    do
        result = sigtimedwait(set, NULL, NULL);
    while (result < 0 && errno == EINTR);
    if (result < 0)
        return errno;
    *number = result;
    return 0;
}

/* Lets the handler tell a signal that a call's own mask admits from one that is blocked. */
static uint64_t begin_wait(const void *caller, const sigset_t *mask)
{
    if (!mask)
        return 0;
    HOOK(note_waiting, caller, signal_bits(mask));
    uint64_t handled = HOOK(handled_by_host);
    return handled ? HOOK(reveal_mask, handled & ~signal_bits(mask)) : 0;
}

/* A sample signal can come just after it was revealed, and then ends the wait before it has begun.
 */
static bool end_wait(uint64_t revealed, int result, int host_errno)
{
    bool was_cut = HOOK(note_waiting, NULL, 0) && result < 0 && errno == EINTR;
    HOOK(conceal_mask, revealed);
    if (was_cut)
        errno = host_errno;
    return !was_cut;
}

#define RETURN_AFTER_WAIT(mask, call)                                     \
    for (int host_errno = errno;;) {                                      \
        uint64_t revealed = begin_wait(__builtin_frame_address(0), mask); \
        int result = call;                                                \
        if (end_wait(revealed, result, host_errno))                       \
            return result;                                                \
    }

EXPORTED int sigsuspend(const sigset_t *mask)
{
    RETURN_AFTER_WAIT(mask, NEXT(sigsuspend)(mask));
}

EXPORTED int ppoll(struct pollfd *fds, nfds_t count, const struct timespec *timeout,
                   const sigset_t *mask)
{
    RETURN_AFTER_WAIT(mask, NEXT(ppoll)(fds, count, timeout, mask));
}

EXPORTED int pselect(int count, fd_set *readable, fd_set *writable, fd_set *exceptional,
                     const struct timespec *timeout, const sigset_t *mask)
{
    RETURN_AFTER_WAIT(mask, NEXT(pselect)(count, readable, writable, exceptional, timeout, mask));
}

EXPORTED int epoll_pwait(int fd, struct epoll_event *events, int capacity, int timeout_ms,
                         const sigset_t *mask)
{
    RETURN_AFTER_WAIT(mask, NEXT(epoll_pwait)(fd, events, capacity, timeout_ms, mask));
}

EXPORTED __typeof__(epoll_pwait2) flyrec_epoll_pwait2;
EXPORT_VERSIONS_OF_epoll_pwait2;

int flyrec_epoll_pwait2(int fd, struct epoll_event *events, int capacity,
                        const struct timespec *timeout, const sigset_t *mask)
{
    RETURN_AFTER_WAIT(mask, NEXT(epoll_pwait2)(fd, events, capacity, timeout, mask));
}
