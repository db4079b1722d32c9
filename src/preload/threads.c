/* Announces new threads, so that even the shortest is sampled. */
#include "preload/hooks.h"
#include "preload/next.h"

#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/syscall.h>
#include <threads.h>
#include <unistd.h>

DECLARE_NEXT(syscall);
DECLARE_NEXT(pthread_create);
DECLARE_NEXT(thrd_create);

/* Carries a start routine to its thread. With malloc, that thread's first free would give it an
 * arena that it may never have needed. */
struct start {
    _Atomic bool taken;
    int parent_tid;
    union {
        void *(*posix)(void *);
        thrd_start_t c11;
    } routine;
    void *argument;
};

enum { STARTS = 4096 };

static struct start starts[STARTS];

/* NULL if the thread is not wanted, or very many are starting: the recorder then finds it later. */
static struct start *take_start(const void *routine, void *argument)
{
    if (!HOOK(wants_thread, routine))
        return NULL;
    for (struct start *start = starts; start < starts + STARTS; start++) {
        if (!start->taken && !atomic_exchange(&start->taken, true)) {
            start->argument = argument;
            start->parent_tid = (int)NEXT(syscall)(SYS_gettid);
            return start;
        }
    }
    return NULL;
}

static struct start begin(struct start *start)
{
    struct start copy = { .routine = start->routine, .argument = start->argument };
    int parent_tid = start->parent_tid;
    start->taken = false;
    int host_errno = errno;
    HOOK(thread_started, parent_tid);
    errno = host_errno;
    return copy;
}

static void *run_posix_thread(void *carrier)
{
    struct start start = begin(carrier);
    return start.routine.posix(start.argument);
}

static int run_c11_thread(void *carrier)
{
    struct start start = begin(carrier);
    return start.routine.c11(start.argument);
}

static void conceal_mask(const uint64_t *revealed)
{
    HOOK(conceal_mask, *revealed);
}

/* Until the end of the block, for the new thread to inherit. */
#define WITH_HOSTS_MASK() \
    __attribute__((cleanup(conceal_mask), unused)) uint64_t revealed = HOOK(reveal_mask, UINT64_MAX)

EXPORTED int pthread_create(pthread_t *thread, const pthread_attr_t *attributes,
                            void *(*routine)(void *), void *argument)
{
    struct start *start = take_start((const void *)routine, argument);
    WITH_HOSTS_MASK();
    if (!start)
        return NEXT(pthread_create)(thread, attributes, routine, argument);
    start->routine.posix = routine;
    int failure = NEXT(pthread_create)(thread, attributes, run_posix_thread, start);
    if (failure)
        start->taken = false;
    return failure;
}

EXPORTED int thrd_create(thrd_t *thread, thrd_start_t routine, void *argument)
{
    struct start *start = take_start((const void *)routine, argument);
    WITH_HOSTS_MASK();
    if (!start)
        return NEXT(thrd_create)(thread, routine, argument);
    start->routine.c11 = routine;
    int result = NEXT(thrd_create)(thread, run_c11_thread, start);
    if (result != thrd_success)
        start->taken = false;
    return result;
}
