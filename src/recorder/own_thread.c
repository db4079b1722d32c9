#include "recorder/own_thread.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/lock.h"
#include "base/text.h"
#include "capture/thread.h"
#include "libc/libc.h"
#include "sampler/sampler.h"

#include <errno.h>
#include <sched.h>
#include <sys/prctl.h>

/* The demangler recurses deeply. */
#define STACK_BYTES MIB

static THREAD_LOCAL bool creating;
static _Atomic(struct own_thread *) all;
static _Atomic uint64_t ended_cpu_ns;
static _Atomic bool forbidden;

/* A copy that stayed open would keep the host's pipes from ever ending. */
static int isolate(void)
{
    long result = sys_call(SYS_close_range, 0, UINT_MAX, CLOSE_RANGE_UNSHARE);
    if (result < 0 && (result = sys_call(SYS_unshare, CLONE_FILES)) == 0)
        result = file_close_from(0);
    if (result < 0)
        return (int)result;
    /* Occupy descriptors 0 to 2, so that what libc prints on this thread cannot land in a chunk. */
    for (int fd = 0; fd <= 2; fd++)
        file_open(AT_FDCWD, "/", O_PATH, 0);
    if (sys_call(SYS_unshare, CLONE_FS) == 0)
        sys_call(SYS_chdir, "/");
    return 0;
}

static void *run_thread(void *argument)
{
    struct own_thread *thread = argument;
    thread->tid = sys_tid();
    sampler_exclude_self();
    sys_call(SYS_prctl, PR_SET_NAME, thread->name);
    int failure = thread->isolated ? isolate() : 0;
    if (failure)
        thread->cannot_run(failure);
    thread->failure = failure;
    thread->started = true;
    futex_wake_all(&thread->started);
    if (!failure)
        thread->run();

    thread_detach();
    ended_cpu_ns += clock_cpu_ns(CLOCK_THREAD_CPUTIME_ID);
    thread->started = false;
    /* Nobody joins one that has failed. */
    if (failure)
        thread->exists = false;
    libc_count_threads(1);
    return NULL;
}

static int create(struct own_thread *thread)
{
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_BYTES + libc_least_stack());
    int host_errno = errno;
    uint64_t host_mask = libc_block_signals();
    thread->tid = 0;
    thread->exists = true;
    creating = true;
    int failure = pthread_create(&thread->handle, &attributes, run_thread, thread);
    creating = false;
    /* /proc lists it before it has run, and it must not be taken for the host's. */
    clockid_t clock;
    if (failure)
        thread->exists = false;
    else if (pthread_getcpuclockid(thread->handle, &clock) == 0)
        thread->tid = clock_thread_id(clock);
    sys_restore_signals(host_mask);
    pthread_attr_destroy(&attributes);
    errno = host_errno;
    if (!failure)
        libc_count_threads(-1);
    return -failure;
}

int own_thread_start(struct own_thread *thread, bool wait)
{
    if (forbidden && !own_thread_has_id(sys_tid()))
        return -EPERM;
    if (!thread->listed) {
        thread->listed = true;
        thread->next = all;
        while (!atomic_compare_exchange_weak(&all, &thread->next, thread)) {
        }
    }
    thread->failure = 0;
    int failure = create(thread);
    while (!failure && wait && !thread->started && !thread->failure)
        futex_wait(&thread->started, false, NS_PER_MS);
    return failure || !wait ? failure : thread->failure;
}

void own_thread_join(struct own_thread *thread)
{
    /* The host's call is no cancellation point, and we hold locks. */
    int host_state;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &host_state);
    pthread_join(thread->handle, NULL);
    pthread_setcancelstate(host_state, NULL);
    while (sys_call(SYS_tgkill, sys_pid(), thread->tid, 0) == 0)
        sys_call(SYS_nanosleep, &(struct timespec){ .tv_nsec = 100 * NS_PER_US }, NULL);
    thread->exists = false;
}

static void do_nothing(void)
{
}

void own_thread_leave_spare_stack(void)
{
    static struct own_thread passing = { .name = "flyrec", .run = do_nothing };
    static _Atomic bool has_passed;
    if (!atomic_exchange(&has_passed, true) && own_thread_start(&passing, false) == 0)
        own_thread_join(&passing);
}

void own_threads_forbid(void)
{
    forbidden = true;
}

bool own_threads_are_forbidden(void)
{
    return forbidden;
}

bool own_thread_is_being_created(void)
{
    return creating;
}

bool own_thread_has_id(int tid)
{
    const struct own_thread *thread = all;
    while (thread && !(thread->exists && thread->tid == tid))
        thread = thread->next;
    return thread != NULL;
}

uint64_t own_threads_cpu_ns(void)
{
    uint64_t total = ended_cpu_ns;
    for (const struct own_thread *thread = all; thread; thread = thread->next)
        if (thread->started)
            total += clock_cpu_ns(clock_of_thread(thread->tid));
    return total;
}

void own_threads_forget(void)
{
    ended_cpu_ns = 0;
    for (struct own_thread *thread = all; thread; thread = thread->next) {
        thread->started = false;
        thread->exists = false;
    }
}
