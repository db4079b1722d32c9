/* Times the waits for mutexes and read-write locks. A lock that is free is taken by a try, untimed.
 */
#include "libc/versions.h"
#include "preload/timed_call.h"

#include <pthread.h>
#include <threads.h>

MOVED_SINCE(pthread_mutex_clocklock, "GLIBC_2.30");
MOVED_SINCE(pthread_rwlock_clockrdlock, "GLIBC_2.30");
MOVED_SINCE(pthread_rwlock_clockwrlock, "GLIBC_2.30");

DECLARE_NEXT(pthread_mutex_trylock);
DECLARE_NEXT(pthread_mutex_lock);
DECLARE_NEXT(pthread_mutex_timedlock);
DECLARE_NEXT(pthread_mutex_clocklock);
DECLARE_NEXT(pthread_rwlock_tryrdlock);
DECLARE_NEXT(pthread_rwlock_trywrlock);
DECLARE_NEXT(pthread_rwlock_rdlock);
DECLARE_NEXT(pthread_rwlock_wrlock);
DECLARE_NEXT(pthread_rwlock_timedrdlock);
DECLARE_NEXT(pthread_rwlock_timedwrlock);
DECLARE_NEXT(pthread_rwlock_clockrdlock);
DECLARE_NEXT(pthread_rwlock_clockwrlock);
DECLARE_NEXT(mtx_trylock);
DECLARE_NEXT(mtx_lock);
DECLARE_NEXT(mtx_timedlock);

/* Robust mutexes, and those with a priority protocol. A try on one that fails can have effects. */
enum { UNUSUAL_KINDS = 0x70 };

#define MUTEX .object_type = "pthread_mutex_t", .object = mutex, .owner_tid = owner
#define RWLOCK .object_type = "pthread_rwlock_t", .object = lock, .owner_tid = owner

static int owner_of(const pthread_mutex_t *mutex)
{
    return __atomic_load_n(&mutex->__data.__owner, __ATOMIC_RELAXED);
}

static int writer_of(const pthread_rwlock_t *lock)
{
    return __atomic_load_n(&lock->__data.__cur_writer, __ATOMIC_RELAXED);
}

/* Not inlined, so that locking a free mutex does not pay for this function's stack frame. */
static NOINLINE int wait_for_mutex(pthread_mutex_t *mutex)
{
    int owner = owner_of(mutex);
    RETURN_TIMED(WAIT_LOCK, NEXT(pthread_mutex_lock)(mutex), MUTEX);
}

EXPORTED int pthread_mutex_lock(pthread_mutex_t *mutex)
{
    if (!wait_gate(WAIT_LOCK))
        return NEXT(pthread_mutex_lock)(mutex);
    if (likely(!(mutex->__data.__kind & UNUSUAL_KINDS) && NEXT(pthread_mutex_trylock)(mutex) == 0))
        return 0;
    return wait_for_mutex(mutex);
}

EXPORTED int pthread_mutex_timedlock(pthread_mutex_t *mutex, const struct timespec *until)
{
    int owner = owner_of(mutex);
    RETURN_TIMED(WAIT_LOCK, NEXT(pthread_mutex_timedlock)(mutex, until), MUTEX);
}

EXPORTED int pthread_mutex_clocklock(pthread_mutex_t *mutex, clockid_t clock,
                                     const struct timespec *until)
{
    int owner = owner_of(mutex);
    RETURN_TIMED(WAIT_LOCK, NEXT(pthread_mutex_clocklock)(mutex, clock, until), MUTEX);
}

/* A mtx_t is a pthread_mutex_t. */
EXPORTED int mtx_lock(mtx_t *mutex)
{
    if (wait_gate(WAIT_LOCK) && NEXT(mtx_trylock)(mutex) == thrd_success)
        return thrd_success;
    int owner = owner_of((pthread_mutex_t *)mutex);
    RETURN_TIMED(WAIT_LOCK, NEXT(mtx_lock)(mutex), MUTEX);
}

EXPORTED int mtx_timedlock(mtx_t *mutex, const struct timespec *until)
{
    int owner = owner_of((pthread_mutex_t *)mutex);
    RETURN_TIMED(WAIT_LOCK, NEXT(mtx_timedlock)(mutex, until), MUTEX);
}

#define DEFINE_RWLOCK_CALLS(mode)                                                             \
    EXPORTED int pthread_rwlock_##mode##lock(pthread_rwlock_t *lock)                          \
    {                                                                                         \
        if (wait_gate(WAIT_LOCK) && NEXT(pthread_rwlock_try##mode##lock)(lock) == 0)          \
            return 0;                                                                         \
        int owner = writer_of(lock);                                                          \
        RETURN_TIMED(WAIT_LOCK, NEXT(pthread_rwlock_##mode##lock)(lock), RWLOCK);             \
    }                                                                                         \
                                                                                              \
    EXPORTED int pthread_rwlock_timed##mode##lock(pthread_rwlock_t *lock,                     \
                                                  const struct timespec *until)               \
    {                                                                                         \
        int owner = writer_of(lock);                                                          \
        RETURN_TIMED(WAIT_LOCK, NEXT(pthread_rwlock_timed##mode##lock)(lock, until), RWLOCK); \
    }                                                                                         \
                                                                                              \
    EXPORTED int pthread_rwlock_clock##mode##lock(pthread_rwlock_t *lock, clockid_t clock,    \
                                                  const struct timespec *until)               \
    {                                                                                         \
        int owner = writer_of(lock);                                                          \
        RETURN_TIMED(WAIT_LOCK, NEXT(pthread_rwlock_clock##mode##lock)(lock, clock, until),   \
                     RWLOCK);                                                                 \
    }

DEFINE_RWLOCK_CALLS(rd)
DEFINE_RWLOCK_CALLS(wr)
