/* Times condition and semaphore waits, joins and sleeps. */
#include "libc/versions.h"
#include "preload/timed_call.h"

#include <pthread.h>
#include <semaphore.h>
#include <threads.h>
#include <unistd.h>

MOVED_SINCE(pthread_cond_clockwait, "GLIBC_2.30");
MOVED_SINCE(sem_clockwait, "GLIBC_2.30");
MOVED_SINCE(pthread_clockjoin_np, "GLIBC_2.31");

/* Programs bound to an older version have another pthread_cond_t, and never come here. */
DEFAULT_VERSIONED(pthread_cond_wait, FLYREC_GLIBC_OF_CONDITIONS);
DEFAULT_VERSIONED(pthread_cond_timedwait, FLYREC_GLIBC_OF_CONDITIONS);
DECLARE_NEXT_VERSION(pthread_cond_wait, FLYREC_GLIBC_OF_CONDITIONS);
DECLARE_NEXT_VERSION(pthread_cond_timedwait, FLYREC_GLIBC_OF_CONDITIONS);
DECLARE_NEXT_VERSION(pthread_cond_init, FLYREC_GLIBC_OF_CONDITIONS);
DECLARE_NEXT(pthread_condattr_setclock);
DECLARE_NEXT(pthread_cond_clockwait);
DECLARE_NEXT(cnd_wait);
DECLARE_NEXT(cnd_timedwait);
DECLARE_NEXT(pthread_join);
DECLARE_NEXT(pthread_timedjoin_np);
DECLARE_NEXT(pthread_clockjoin_np);
DECLARE_NEXT(thrd_join);
DECLARE_NEXT(sem_wait);
DECLARE_NEXT(sem_timedwait);
DECLARE_NEXT(sem_clockwait);
DECLARE_NEXT(nanosleep);
DECLARE_NEXT(clock_nanosleep);
DECLARE_NEXT(thrd_sleep);
DECLARE_NEXT(usleep);
DECLARE_NEXT(sleep);

#define CONDITION .object_type = "pthread_cond_t", .object = condition
#define THREAD .object_type = "pthread_t", .object = (void *)thread
#define SEMAPHORE .object_type = "sem_t", .object = semaphore
#define UNTIL(clock_) .time = until, .time_is_absolute = true, .clock = (clock_)

enum { USES_MONOTONIC = 2, CONDITION_WORDS = sizeof(pthread_cond_t) / sizeof(unsigned) };

/* glibc 2.41 has moved the word with the flags, and so have patches of older releases. */
static NOINLINE unsigned find_flags(void)
{
    union {
        pthread_cond_t condition;
        unsigned words[CONDITION_WORDS];
    } probe = { 0 };
    pthread_condattr_t attributes = { 0 };
    int host_errno = errno;
    NEXT(pthread_condattr_setclock)(&attributes, CLOCK_MONOTONIC);
    NEXT(pthread_cond_init)(&probe.condition, &attributes);
    errno = host_errno;
    unsigned at = CONDITION_WORDS - 1;
    while (at && probe.words[at] != USES_MONOTONIC)
        at--;
    return at;
}

/* To be read before the wait: afterwards the condition may have been destroyed. */
static clockid_t clock_of(const pthread_cond_t *condition)
{
    static _Atomic unsigned known_at;
    unsigned at = known_at;
    if (unlikely(!at))
        known_at = at = find_flags();
    return at && __atomic_load_n((const unsigned *)condition + at, __ATOMIC_RELAXED) &
                       USES_MONOTONIC
               ? CLOCK_MONOTONIC
               : CLOCK_REALTIME;
}

EXPORTED int pthread_cond_wait(pthread_cond_t *condition, pthread_mutex_t *mutex)
{
    RETURN_TIMED(WAIT_CONDITION, NEXT(pthread_cond_wait)(condition, mutex), CONDITION);
}

EXPORTED int pthread_cond_timedwait(pthread_cond_t *condition, pthread_mutex_t *mutex,
                                    const struct timespec *until)
{
    clockid_t clock = clock_of(condition);
    RETURN_TIMED(WAIT_CONDITION, NEXT(pthread_cond_timedwait)(condition, mutex, until), result,
                 CONDITION, UNTIL(clock));
}

EXPORTED int pthread_cond_clockwait(pthread_cond_t *condition, pthread_mutex_t *mutex,
                                    clockid_t clock, const struct timespec *until)
{
    RETURN_TIMED(WAIT_CONDITION, NEXT(pthread_cond_clockwait)(condition, mutex, clock, until),
                 result, CONDITION, UNTIL(clock));
}

EXPORTED int cnd_wait(cnd_t *condition, mtx_t *mutex)
{
    RETURN_TIMED(WAIT_CONDITION, NEXT(cnd_wait)(condition, mutex), CONDITION);
}

EXPORTED int cnd_timedwait(cnd_t *condition, mtx_t *mutex, const struct timespec *until)
{
    RETURN_TIMED(WAIT_CONDITION, NEXT(cnd_timedwait)(condition, mutex, until),
                 result == thrd_timedout ? ETIMEDOUT : 0, CONDITION, UNTIL(CLOCK_REALTIME));
}

EXPORTED int pthread_join(pthread_t thread, void **value)
{
    RETURN_TIMED(WAIT_CONDITION, NEXT(pthread_join)(thread, value), THREAD);
}

EXPORTED int pthread_timedjoin_np(pthread_t thread, void **value, const struct timespec *until)
{
    RETURN_TIMED(WAIT_CONDITION, NEXT(pthread_timedjoin_np)(thread, value, until), result, THREAD,
                 UNTIL(CLOCK_REALTIME));
}

EXPORTED int pthread_clockjoin_np(pthread_t thread, void **value, clockid_t clock,
                                  const struct timespec *until)
{
    RETURN_TIMED(WAIT_CONDITION, NEXT(pthread_clockjoin_np)(thread, value, clock, until), result,
                 THREAD, UNTIL(clock));
}

EXPORTED int thrd_join(thrd_t thread, int *value)
{
    RETURN_TIMED(WAIT_CONDITION, NEXT(thrd_join)(thread, value), THREAD);
}

EXPORTED int sem_wait(sem_t *semaphore)
{
    RETURN_TIMED(WAIT_SEMAPHORE, NEXT(sem_wait)(semaphore), SEMAPHORE);
}

EXPORTED int sem_timedwait(sem_t *semaphore, const struct timespec *until)
{
    RETURN_TIMED(WAIT_SEMAPHORE, NEXT(sem_timedwait)(semaphore, until), SEMAPHORE,
                 UNTIL(CLOCK_REALTIME));
}

EXPORTED int sem_clockwait(sem_t *semaphore, clockid_t clock, const struct timespec *until)
{
    RETURN_TIMED(WAIT_SEMAPHORE, NEXT(sem_clockwait)(semaphore, clock, until), SEMAPHORE,
                 UNTIL(clock));
}

/* An interrupted sleep may have overwritten the requested time with the remaining time. */
#define ASKED(interrupted) .time = (interrupted) && left == time ? NULL : time

EXPORTED int nanosleep(const struct timespec *time, struct timespec *left)
{
    RETURN_TIMED(WAIT_SLEEP, NEXT(nanosleep)(time, left), ASKED(result));
}

EXPORTED int clock_nanosleep(clockid_t clock, int flags, const struct timespec *time,
                             struct timespec *left)
{
    RETURN_TIMED(WAIT_SLEEP, NEXT(clock_nanosleep)(clock, flags, time, left), ASKED(result),
                 .time_is_absolute = flags & TIMER_ABSTIME, .clock = clock);
}

EXPORTED int thrd_sleep(const struct timespec *time, struct timespec *left)
{
    RETURN_TIMED(WAIT_SLEEP, NEXT(thrd_sleep)(time, left), ASKED(result));
}

EXPORTED int usleep(useconds_t us)
{
    RETURN_TIMED(WAIT_SLEEP, NEXT(usleep)(us),
                 .time = &(struct timespec){ us / 1000000, us % 1000000 * 1000L });
}

EXPORTED unsigned sleep(unsigned seconds)
{
    RETURN_TIMED(WAIT_SLEEP, NEXT(sleep)(seconds), .time = &(struct timespec){ seconds, 0 });
}
