/* System calls without libc. They return a negative errno and leave the thread's errno alone, are
 * no cancellation points, and reach nobody's interposer. */
#pragma once

#include "arch/cpu.h"
#include "base/linux.h"

#include <signal.h>

/* sys_call(SYS_close, fd): up to six arguments, integers or pointers. Signal-safe. */
#define sys_call(...) SYS_CALL_PADDED(__VA_ARGS__, 0, 0, 0, 0, 0, 0, 0)
#define SYS_CALL_PADDED(number, a, b, c, d, e, f, ...) \
    sys_call6(number, (long)(a), (long)(b), (long)(c), (long)(d), (long)(e), (long)(f))

SIGNAL_SAFE long sys_call6(long number, long a, long b, long c, long d, long e, long f);

/* The type of libc's `syscall`. */
typedef long sys_call_function(long number, ...);

/* Describes a host's PR_SET_SYSCALL_USER_DISPATCH, which turns a thread's system calls into SIGSYS.
 * Our calls avoid that by setting its selector, or go through libc if it has none. Zeroed, it is
 * off. */
struct sys_dispatch {
    sys_call_function *exempt_call;
    volatile char *selector;
};

/* For the calling thread. */
SIGNAL_SAFE void sys_set_dispatch(struct sys_dispatch now);
SIGNAL_SAFE bool sys_has_dispatch(void);

/* As _Fork, which glibc has only from 2.34 on: no handlers run. The child may only prepare an exec.
 */
SIGNAL_SAFE static inline int sys_fork(void)
{
    return (int)sys_call(SYS_clone, SIGCHLD);
}

SIGNAL_SAFE size_t sys_page_bytes(void);

/* The soft limit on a resource; UINT64_MAX for none. */
SIGNAL_SAFE uint64_t sys_limit(int resource);

/* For calls that return an address. */
SIGNAL_SAFE static inline bool sys_failed(long result)
{
    return (unsigned long)result > -4096UL;
}

/* As mmap, but far from where the host's own mappings go, because the host may expect addresses
 * that it has just unmapped to stay free. */
SIGNAL_SAFE long sys_map_apart(size_t size, int protection, int flags, int fd);

/* Zeroed private memory, or NULL. */
SIGNAL_SAFE void *sys_map(size_t size);

/* The same, but only the pages that are touched get memory, whatever the host has asked for. */
SIGNAL_SAFE void *sys_map_sparse(size_t size);

SIGNAL_SAFE static inline void sys_unmap(void *address, size_t size)
{
#ifdef __SANITIZE_THREAD__
    munmap(address, size);
#else
    sys_call(SYS_munmap, address, size);
#endif
}

SIGNAL_SAFE static inline int sys_pid(void)
{
    return (int)sys_call(SYS_getpid);
}

SIGNAL_SAFE static inline int sys_tid(void)
{
    return (int)sys_call(SYS_gettid);
}

/* Returns the mask for sys_restore_signals. */
SIGNAL_SAFE static inline uint64_t sys_block_signals(void)
{
    const uint64_t all = UINT64_MAX;
    uint64_t before = 0;
    sys_call(SYS_rt_sigprocmask, SIG_BLOCK, &all, &before, sizeof before);
    return before;
}

SIGNAL_SAFE static inline void sys_restore_signals(uint64_t mask)
{
    sys_call(SYS_rt_sigprocmask, SIG_SETMASK, &mask, NULL, sizeof mask);
}
