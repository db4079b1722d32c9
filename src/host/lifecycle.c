/* The recorder's states in a process:
 *
 *     LOADED ---> PREPARED ---> RUNNING <---> THREADLESS
 *                    \            ^               ^
 *                     COLLECTED --+---------------+
 *     any of them ---> WITHDRAWN
 *
 * LOADED      The constructor has run. Events can be registered; there is no thread and no file.
 * PREPARED    The first command or flyrec_listen has set up all parts.
 * COLLECTED   Under `flyrec record`: the host only captures, and the collector does the rest.
 *             A host that needs more takes over, and runs the recorder's thread.
 * RUNNING     The recorder's thread is there, and serves commands until exit retires it.
 * THREADLESS  That thread could not start again after a fork or a pause. Capture goes on into the
 *             spool, and each new thread of the host tries to start all of flyrec's threads again.
 * WITHDRAWN   flyrec makes no more system calls of its own accord, here or in any child.
 *
 * A child of fork goes through the parts' `forked` and has its own spool before fork returns. A
 * child of _Fork or clone runs no handlers. It has its parent's state, but does not own it until
 * its first command. host/parts.c has the order of the parts at each of these turns.
 *
 * Locks are taken in this order: life.starting, the turn for a job of the recorder, those of the
 * parts, and last that of signals/actions.c. */
#include "host/lifecycle.h"

#include "alloc/alloc_sampler.h"
#include "base/assert.h"
#include "capture/notice.h"
#include "capture/thread.h"
#include "events/builtin_settings.h"
#include "events/own_cpu_usage.h"
#include "host/collected.h"
#include "host/environment.h"
#include "host/exit_messages.h"
#include "host/last_error.h"
#include "host/parts.h"
#include "libc/libc.h"
#include "recorder/listener.h"
#include "recorder/own_thread.h"
#include "recorder/periodic.h"
#include "recorder/recorder.h"
#include "runtimes/runtime.h"
#include "sampler/handler.h"
#include "sampler/sampler.h"
#include "sampler/signal_masks.h"
#include "sampler/thread_events.h"
#include "signals/actions.h"
#include "signals/stacks.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

enum life_state { LOADED, PREPARED, COLLECTED, RUNNING, THREADLESS, WITHDRAWN };

static struct {
    _Atomic enum life_state state;
    struct lock starting; /* Not held across fork: the child starts with a new one. */
    _Atomic int pid; /* Of the process that the recorder's state belongs to; 0 before the start. */
    pthread_key_t thread_key;
    _Atomic(const char *) why_no_children;
} life;

/* From before a fork until after it. */
static THREAD_LOCAL struct {
    unsigned unguarded; /* Forks in progress that could not take the locks. */
    bool child_is_unsound;
    bool has_blocked;
    uint64_t host_mask;
} forking;

static int start_threads(bool wait);

/* Another thread may withdraw at any moment, and that is final. */
static void move_to(enum life_state next)
{
    static const unsigned may_follow[] = {
        [LOADED] = 1 << PREPARED,
        [PREPARED] = 1 << RUNNING | 1 << COLLECTED,
        [COLLECTED] = 1 << RUNNING | 1 << THREADLESS,
        [RUNNING] = 1 << RUNNING | 1 << THREADLESS,
        [THREADLESS] = 1 << RUNNING | 1 << THREADLESS,
    };
    enum life_state state = life.state;
    ASSERT(state == WITHDRAWN || may_follow[state] >> next & 1);
    while (state != WITHDRAWN && !atomic_compare_exchange_weak(&life.state, &state, next)) {
    }
}

static bool owns_recorder(void)
{
    return process_page->has_recorder && life.pid == sys_pid();
}

bool lifecycle_is_active(void)
{
    return life.state != WITHDRAWN && owns_recorder();
}

/* Whether the locks can be used. In a child of _Fork or clone, a thread of the parent may have held
 * a part's lock, or have been starting the recorder. */
static bool is_sound(void)
{
    /* The usual case, which needs no system call: a fork clears that page. */
    if (process_page->has_recorder && !lock_is_taken(&life.starting) && parts_locks_are_free())
        return true;
    return owns_recorder() || process_page->sound_pid == sys_pid() ||
           (!lock_is_taken(&life.starting) && parts_locks_are_sound());
}

bool lifecycle_may_lock(void)
{
    return libc_is_fit() && life.state != WITHDRAWN && !lock_is_any_held() && is_sound();
}

int lifecycle_refusal(void)
{
    if (!libc_is_fit())
        return last_error_set_constant(ENOTSUP,
                                       "flyrec was built for a newer glibc than this program has");
    if (life.state == WITHDRAWN || is_sound())
        return 0;
    return last_error_set_constant(
        EDEADLK, "this process was made by _Fork or clone while another thread was inside flyrec");
}

static bool may_wait_for_recorder(void)
{
    return lifecycle_is_active() && !lock_is_any_held() && recorder_is_running();
}

bool lifecycle_hold(void)
{
    if (!lifecycle_is_active() || lock_is_any_held() || own_thread_has_id(sys_tid()))
        return false;
    lock_acquire(&life.starting);
    if (recorder_is_running())
        return true;
    lock_release(&life.starting);
    return false;
}

void lifecycle_release(void)
{
    move_to(recorder_is_running() ? RUNNING : THREADLESS);
    lock_release(&life.starting);
}

void lifecycle_exclude_children(const char *why)
{
    life.why_no_children = why;
}

void lifecycle_withdraw(void)
{
    life.state = WITHDRAWN;
    alloc_sampler_withdraw();
    process_spool_forbid();
}

static const char *why_no_children(void)
{
    return own_threads_are_forbidden()
               ? "children are not recorded, because a seccomp filter forbids "
                 "system calls which flyrec needs to start"
               : life.why_no_children;
}

static void retry_threads(void)
{
    if (life.state != THREADLESS || why_no_children() || !lock_try(&life.starting))
        return;
    if (start_threads(true) == 0)
        listener_resume();
    lifecycle_release();
}

static void on_thread_end(void *unused)
{
    (void)unused;
    if (!lifecycle_is_active())
        return;
    ticks_check_counter();
    listener_before_thread_ends();
    thread_events_ending();
    sampler_remove_self();
    thread_is_ending = true;
    thread_detach();
    signal_stack_detach();
}

/* Without a timer, a thread would never get to try for one again. */
static void take_over_if_timer_is_missing(void)
{
    if (this_sampled && this_sampled->period_ns && this_sampled->timer == NO_TIMER)
        lifecycle_take_over();
}

void lifecycle_thread_started(int parent_tid)
{
    pthread_setspecific(life.thread_key, &life);
    builtin_settings_follow();
    if (sampler_add_self(true))
        thread_events_started(parent_tid);
    take_over_if_timer_is_missing();
    retry_threads();
}

static void end_collected(void)
{
    uint64_t host_mask = sys_block_signals();
    ticks_check_counter();
    collected_exit();
    sys_restore_signals(host_mask);
}

__attribute__((destructor)) void lifecycle_exit(void)
{
    if (life.state == COLLECTED && owns_recorder()) {
        end_collected();
        return;
    }
    if (!may_wait_for_recorder())
        return;
    uint64_t host_mask = libc_block_signals();
    ticks_check_counter();
    recorder_call(parts_exit, NULL, RECORDER_PATIENCE_NS);
    exit_messages_print();
    sys_restore_signals(host_mask);
}

/* Blocks signals, so that no sample signal makes the kernel start a long fork over again. */
static void before_fork(void)
{
    forking.child_is_unsound = life.state == WITHDRAWN || lock_is_any_held() || !is_sound();
    if (forking.child_is_unsound) {
        forking.unguarded++;
        return;
    }
    forking.has_blocked = lifecycle_is_active();
    if (forking.has_blocked)
        forking.host_mask = libc_block_signals();
    if (forking.has_blocked && why_no_children())
        notice(NOTICE_NO_CHILDREN, why_no_children(), 0);
    else if (forking.has_blocked && life.state == COLLECTED)
        collected_before_fork();
    else if (forking.has_blocked)
        RUNTIMES_CALL(before_fork);
    if (forking.has_blocked && !why_no_children())
        alloc_sampler_before_fork();
    parts_lock();
}

static void after_fork(void)
{
    if (forking.unguarded) {
        forking.unguarded--;
        return;
    }
    parts_unlock();
    if (forking.has_blocked)
        sys_restore_signals(forking.host_mask);
}

static void after_fork_in_parent(void)
{
    live_blocks_drop_copy();
    after_fork();
}

static void after_fork_in_child(void)
{
    sys_set_dispatch((struct sys_dispatch){ 0 }); /* The kernel turns dispatch off in a child. */
    if (!forking.child_is_unsound)
        life.starting = (struct lock){ 0 };
    after_fork();
}

static void claim_recorder(void)
{
    signals_own();
    life.pid = sys_pid();
    process_page->has_recorder = true;
}

static void forget_parent(void)
{
    parts_forked();
    claim_recorder();
}

static int start_threads(bool wait)
{
    sampler_add_self(false);
    int failure = recorder_start(wait);
    if (!failure)
        periodic_start_thread();
    return failure;
}

static void restart_in_child(void)
{
    if (forking.child_is_unsound || why_no_children()) {
        lifecycle_withdraw();
        return;
    }
    int host_errno = errno;
    uint64_t began_ns = clock_cpu_ns(CLOCK_THREAD_CPUTIME_ID);
    forget_parent();
    bool was_collected = life.state == COLLECTED;
    int failure = 0;
    if (!was_collected || !collected_begin(NULL)) {
        failure = start_threads(false);
        move_to(failure ? THREADLESS : RUNNING);
        if (was_collected && !failure)
            environment_resume_launcher();
    }
    pthread_setspecific(life.thread_key, &life);
    alloc_sampler_forked();
    live_blocks_drop_copy();
    signal_mask_inherit();
    if (failure)
        recorder_tell_of_absence(failure);
    own_cpu_usage_charge_setup(began_ns);
    errno = host_errno;
}

void lifecycle_load(void)
{
    parts_load();
    pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child);
    at_quick_exit(lifecycle_exit);
}

static int prepare(struct error *error)
{
    /* The recorder's threads would keep it from ending with its last thread. */
    if (parts_are_linked_statically() && !libc_is_shared())
        return error_set(error, ENOTSUP, "cannot record a program whose libc is linked statically");
    int failure = parts_prepare(error);
    if (failure)
        return failure;
    failure = pthread_key_create(&life.thread_key, on_thread_end);
    if (failure)
        return error_system(error, failure, "cannot start the recorder");
    move_to(PREPARED);
    return 0;
}

/* The host's malloc registers its fork handlers as it starts, and they must run before ours. */
static void watch_forks(void)
{
    static char *volatile first_block;
    first_block = first_block ? first_block : strdup("");
    pthread_atfork(NULL, NULL, restart_in_child);
}

static int start_locked(struct error *error)
{
    int failure = life.state == LOADED ? prepare(error) : 0;
    if (failure)
        return failure;
    failure = start_threads(true);
    if (failure && process_plan.run[0] && life.state != COLLECTED)
        recorder_tell_of_absence(failure);
    if (failure)
        return error_system(error, -failure, "cannot start the recorder's thread");
    pthread_setspecific(life.thread_key, &life);
    if (!life.pid) {
        move_to(RUNNING);
        watch_forks();
    }
    claim_recorder();
    return 0;
}

bool lifecycle_start_collected(const struct capture_settings *settings)
{
    if (life.state != LOADED || prepare(NULL))
        return false;
    environment_configure_here();
    signals_own();
    if (!collected_begin(settings))
        return false;
    pthread_setspecific(life.thread_key, &life);
    move_to(COLLECTED);
    claim_recorder();
    watch_forks();
    take_over_if_timer_is_missing();
    return true;
}

/* If the host could not record itself, the collector goes on. */
static int take_over_locked(struct error *error)
{
    int failure = (int)sys_call(SYS_faccessat, AT_FDCWD, process_dir.folder, R_OK | W_OK | X_OK);
    if (failure)
        return error_system(error, -failure, "cannot use %s since a change of user or root",
                            process_dir.folder);
    collected_announce_threads(true);
    failure = start_locked(error);
    if (failure) {
        collected_announce_threads(false);
        return failure;
    }
    collected_hand_back();
    environment_resume_launcher();
    move_to(RUNNING);
    return 0;
}

void lifecycle_take_over(void)
{
    if (unlikely(life.state == COLLECTED))
        lifecycle_start(NULL);
}

int lifecycle_start(struct error *error)
{
    if (life.state == WITHDRAWN)
        return error_set(error, EPERM, "has stood back from this process");
    /* _Fork and a raw clone run no handlers. */
    if (life.pid && !owns_recorder())
        forget_parent();
    lock_acquire(&life.starting);
    int failure = 0;
    if (life.state == COLLECTED)
        failure = take_over_locked(error);
    else if (!recorder_is_running())
        failure = start_locked(error);
    lock_release(&life.starting);
    return failure;
}
