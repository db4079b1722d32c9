/* See libc/versions.h. preload/preload.map beside this file declares the same versions. */
#pragma once

#include "base/compiler.h"

#include <pthread.h>
#include <semaphore.h>
#include <sys/epoll.h>

#define VERSIONED(name, version) __asm__(".symver flyrec_" #name "," #name "@" version)

/* For an interposer that has libc's own name. The linker then hides that without a version. */
#define ONLY_VERSIONED(name, version) __asm__(".symver " #name "," #name "@" version)

/* The same as the default version. */
#define DEFAULT_VERSIONED(name, version) __asm__(".symver " #name "," #name "@@@" version)

/* Before binutils 2.35, a symbol can have only one version. */
#define ALSO_VERSIONED(function, name, version)                                             \
    __asm__(".globl also_" #name "\n.set also_" #name "," #function "\n.symver also_" #name \
            "," #name "@" version)

/* glibc 2.34 gave a second version to each function that it moved out of libpthread. */
#define MOVED_SINCE(name, version) \
    ONLY_VERSIONED(name, version); \
    ALSO_VERSIONED(name, name, "GLIBC_2.34")

/* NOLINTBEGIN(readability-identifier-naming) */
#define EXPORT_VERSIONS_OF_epoll_pwait2 VERSIONED(epoll_pwait2, "GLIBC_2.35")
#define EXPORT_VERSIONS_OF_execveat ONLY_VERSIONED(execveat, "GLIBC_2.34")
#define EXPORT_VERSIONS_OF_pidfd_spawn VERSIONED(pidfd_spawn, "GLIBC_2.39")
#define EXPORT_VERSIONS_OF_pidfd_spawnp VERSIONED(pidfd_spawnp, "GLIBC_2.39")

/* An older version may have another timer_t. */
#define EXPORT_VERSIONS_OF_timer_create              \
    VERSIONED(timer_create, FLYREC_GLIBC_OF_TIMERS); \
    ALSO_VERSIONED(flyrec_timer_create, timer_create, "GLIBC_2.34")
/* NOLINTEND(readability-identifier-naming) */

/* What older headers lack. */
#if !__GLIBC_PREREQ(2, 30)
SIGNAL_UNSAFE int pthread_cond_clockwait(pthread_cond_t *, pthread_mutex_t *, clockid_t,
                                         const struct timespec *);
SIGNAL_UNSAFE int pthread_mutex_clocklock(pthread_mutex_t *, clockid_t, const struct timespec *);
SIGNAL_UNSAFE int pthread_rwlock_clockrdlock(pthread_rwlock_t *, clockid_t,
                                             const struct timespec *);
SIGNAL_UNSAFE int pthread_rwlock_clockwrlock(pthread_rwlock_t *, clockid_t,
                                             const struct timespec *);
SIGNAL_UNSAFE int sem_clockwait(sem_t *, clockid_t, const struct timespec *);
#endif
#if !__GLIBC_PREREQ(2, 31)
SIGNAL_UNSAFE int pthread_clockjoin_np(pthread_t, void **, clockid_t, const struct timespec *);
#endif
#if !__GLIBC_PREREQ(2, 34)
SIGNAL_SAFE int execveat(int, const char *, char *const[], char *const[], int);
#endif
#if !__GLIBC_PREREQ(2, 35)
SIGNAL_UNSAFE int epoll_pwait2(int, struct epoll_event *, int, const struct timespec *,
                               const sigset_t *);
#endif
