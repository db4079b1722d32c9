#include "sampler/sampler.h"

#include "base/assert.h"
#include "base/lock.h"
#include "base/text.h"
#include "capture/fd_thread.h"
#include "capture/notice.h"
#include "capture/thread.h"
#include "proc/threads.h"
#include "protocol/spool_control.h"
#include "sampler/kernel_stacks.h"
#include "sampler/perf_engine.h"
#include "sampler/sample_signal.h"
#include "sampler/sampled_threads.h"
#include "sampler/signal_choice.h"
#include "sampler/timer_budget.h"
#include "sampler/timer_engine.h"

#include <errno.h>

enum { LEAVERS = 64, MAX_LISTED = 1 << 17 };

static struct {
    struct lock lock;
    uint64_t period_ns;
    bool stands_by;
    uint32_t scan;
    int scanner;          /* The host's thread that is scanning. */
    int leavers[LEAVERS]; /* Threads that have announced their end, and may still be listed. */
    unsigned leaver_count;
} sampler;

void sampler_init(bool has_interposers)
{
    sampler_shared.engines[0] = &timer_engine;
    sampler_shared.engines[1] = &perf_engine;
    sampler_shared.engines[2] = &kernel_stacks_engine;
    sampler_shared.has_interposers = has_interposers;
}

static void arm(struct sampled_thread *sampled, bool is_new)
{
    ASSERT(lock_is_held(&sampler.lock));
    if (!sampler.period_ns && sampler.stands_by)
        timer_engine_stand_by(sampled);
    if (!sampler.period_ns)
        return;
    FOR_EACH_ENGINE (engine, arm)
        engine->arm(sampled, sampler.period_ns, is_new);
}

static void disarm(struct sampled_thread *sampled)
{
    ASSERT(lock_is_held(&sampler.lock));
    FOR_EACH_ENGINE (engine, disarm)
        engine->disarm(sampled);
}

static void settle(struct sampled_thread *sampled)
{
    timer_engine_settle(sampled);
    disarm(sampled);
}

static void change_period(uint64_t period_ns)
{
    uint64_t former_ns = sampler.period_ns;
    sampler.period_ns = period_ns;
    FOR_EACH_SAMPLED (sampled) {
        if (!period_ns)
            settle(sampled);
        arm(sampled, false);
    }
    timer_engine_write_off_balance(former_ns);
}

void sampler_configure(const struct sampler_settings *settings)
{
    uint64_t period_ns = settings->period_ns ? MAX(settings->period_ns, SHORTEST_PERIOD_NS) : 0;
    ASSERT(lock_is_held(&sampler.lock));
    bool stood_by = sampler.stands_by;
    sampler.stands_by = settings->stands_by;
    kernel_stacks_want(period_ns && settings->kernel_frames);
    sampler_shared.cpu_time = period_ns ? settings->cpu_time : NULL;
    sampler_shared.execution = period_ns ? settings->execution : NULL;
    threads_want_scans = sampler_shared.cpu_time || sampler_shared.execution;
    if (period_ns && !sampler.period_ns)
        sample_signals_shield(true);
    if (period_ns != sampler.period_ns || (!period_ns && stood_by != sampler.stands_by))
        change_period(period_ns);
}

static void rearm(struct sampled_thread *sampled)
{
    timer_engine_count_as_lost(sampled);
    disarm(sampled);
    arm(sampled, false);
}

static void move_threads(void)
{
    FOR_EACH_SAMPLED (sampled) {
        if (!sampled->is_moving)
            continue;
        rearm(sampled);
        sampled->is_moving = false;
        futex_wake_all(&sampled->is_moving);
    }
}

void sampler_move_threads(void)
{
    if (!atomic_exchange(&sampler_shared.has_moving_threads, false))
        return;
    lock_acquire(&sampler.lock);
    move_threads();
    lock_release(&sampler.lock);
}

bool sampler_try_move_threads(void)
{
    if (!lock_try(&sampler.lock))
        return false;
    move_threads();
    lock_release(&sampler.lock);
    return true;
}

static void check_signals(void)
{
    uint64_t taken_by_host = sample_signals_taken();
    sample_signals_shield(false);
    FOR_EACH_SAMPLED (sampled)
        if (sampled->timer >= 0 && sampled->period_ns &&
            signal_choice_revise(sampled, taken_by_host))
            rearm(sampled);
}

void sampler_check_signals(void)
{
    lock_acquire(&sampler.lock);
    check_signals();
    lock_release(&sampler.lock);
}

/* The collector compares it with what the kernel counts. */
static void publish_thread_count(void)
{
    struct spool *spool = process_spool_if_made();
    if (spool)
        spool_control(spool)->thread_count = sampled_threads_count();
}

bool sampler_give_up_timers(void)
{
    if (lock_is_any_held())
        return false;
    lock_acquire(&sampler.lock);
    unsigned seen = 0;
    FOR_EACH_SAMPLED (sampled)
        if (sampled->timer >= 0 && seen++ % 2 == 0)
            timer_engine.disarm(sampled);
    timer_budget_close();
    lock_release(&sampler.lock);
    if (seen)
        notice(NOTICE_NO_TIMER, FEW_TIMERS_TEXT, 0);
    return seen;
}

bool sampler_add_self(bool is_new)
{
    int tid = sys_tid();
    lock_acquire(&sampler.lock);
    struct sampled_thread *known = sampled_threads_find(tid);
    struct sampled_thread *sampled = known ? NULL : sampled_threads_add(tid);
    this_sampled = known ? known : sampled;
    thread_is_announced = this_sampled;
    if (sampled)
        arm(sampled, is_new);
    /* A scan has given up on its inherited mask, before it could unblock a signal for us. */
    if (known && is_new && !known->signal) {
        known->signal = sample_signal_number();
        rearm(known);
    }
    publish_thread_count();
    lock_release(&sampler.lock);
    return sampled != NULL;
}

void sampler_remove_self(void)
{
    int tid = sys_tid();
    this_sampled = NULL;
    thread_is_announced = false;
    lock_acquire(&sampler.lock);
    struct sampled_thread *sampled = sampled_threads_find(tid);
    if (sampled) {
        settle(sampled);
        sampled_threads_remove(sampled);
    }
    publish_thread_count();
    sampler.leavers[sampler.leaver_count++ % LEAVERS] = tid;
    lock_release(&sampler.lock);
}

void sampler_exclude_self(void)
{
    int tid = sys_tid();
    lock_acquire(&sampler.lock);
    struct sampled_thread *sampled = sampled_threads_find(tid);
    if (sampled || (sampled = sampled_threads_add(tid))) {
        disarm(sampled);
        sampled->timer = EXCLUDED;
        sampled->period_ns = 0;
    }
    lock_release(&sampler.lock);
}

static bool has_ended(int tid)
{
    return sys_call(SYS_tgkill, sys_pid(), tid, 0) == -ESRCH;
}

static struct sampled_thread *discover(int tid, thread_listener *listener)
{
    for (size_t i = 0; i < LEAVERS; i++)
        if (sampler.leavers[i] == tid)
            return NULL;
    struct sampled_thread *sampled = has_ended(tid) ? NULL : sampled_threads_add(tid);
    if (!sampled)
        return NULL;
    sampled->label = thread_label_of(tid);
    if (listener)
        listener(&sampled->label, true);
    return sampled;
}

static void tend(struct sampled_thread *sampled)
{
    sampled->seen_in_scan = sampler.scan;
    if (!sampler.period_ns || sampled->timer == EXCLUDED)
        return;
    FOR_EACH_ENGINE (engine, tend)
        engine->tend(sampled, sampler.period_ns);
}

/* A listing of threads can miss one while others end, so ask the kernel before dropping it. */
static void drop_ended_threads(thread_listener *listener)
{
    FOR_EACH_SAMPLED (sampled) {
        if (sampled->seen_in_scan == sampler.scan || !has_ended(sampled->tid))
            continue;
        if (sampled->label.tid != (uint32_t)sampled->tid)
            sampled->label = (struct thread_label){ .tid = (uint32_t)sampled->tid };
        if (listener && sampled->timer != EXCLUDED)
            listener(&sampled->label, false);
        disarm(sampled);
        sampled_threads_remove(sampled);
    }
    publish_thread_count();
}

static void visit(int tid, thread_listener *listener)
{
    struct sampled_thread *sampled = sampled_threads_find(tid);
    if (sampled || (sampled = discover(tid, listener)))
        tend(sampled);
}

void sampler_try_tend_self(void)
{
    if (!this_sampled ||
        !(perf_engine_is_missing(this_sampled) || kernel_stacks_need_tending(this_sampled)) ||
        !lock_try(&sampler.lock))
        return;
    tend(this_sampled);
    lock_release(&sampler.lock);
}

SIGNAL_SAFE static void list_threads(void *tids)
{
    static struct listing listing; /* Too large for a handler's stack. */
    listing = (struct listing){ .fd = file_open_folder(AT_FDCWD, "/proc/self/task") };
    int *next = tids;
    int helper = sys_tid() == sampler.scanner ? 0 : sys_tid();
    uint64_t tid;
    for (const char *name; listing.fd >= 0 && (name = listing_next(&listing));)
        if (text_read_number(&name, &tid) && (int)tid != helper &&
            next < (int *)tids + MAX_LISTED - 1)
            *next++ = (int)tid;
    file_close(listing.fd);
}

bool sampler_try_scan(thread_listener *listener)
{
    if (lock_is_any_held() || !lock_try(&sampler.lock))
        return false;
    int *tids = sys_map_sparse(MAX_LISTED * sizeof *tids);
    sampler.scanner = sys_tid();
    if (tids && fd_thread_run(list_threads, tids)) {
        sampler.scan++;
        for (const int *tid = tids; *tid; tid++)
            visit(*tid, listener);
        drop_ended_threads(listener);
        check_signals();
    }
    if (tids)
        sys_unmap(tids, MAX_LISTED * sizeof *tids);
    lock_release(&sampler.lock);
    return true;
}

void sampler_scan(int tasks, thread_listener *listener)
{
    struct buffer tids = { 0 };
    if (threads_list_in(tasks, NULL, &tids) == 0) {
        lock_acquire(&sampler.lock);
        sampler.scan++;
        for (size_t i = 0; i < BUFFER_COUNT(&tids, int); i++)
            visit(BUFFER_ITEMS(&tids, int)[i], listener);
        drop_ended_threads(listener);
        lock_release(&sampler.lock);
    }
    buffer_free(&tids);
}

struct sampler_status sampler_status(void)
{
    lock_acquire(&sampler.lock);
    bool uses_perf = perf_engine_is_in_use();
    struct sampler_status status = {
        .period_ns = sampler.period_ns,
        .real_period_ns = sampler.period_ns,
        .engine = uses_perf ? "perf" : "timer",
        .perf_failure = perf_engine_failure(),
    };
    lock_release(&sampler.lock);
    if (status.period_ns && !uses_perf)
        status.real_period_ns = MAX(status.period_ns, jiffy_ns());
    return status;
}

size_t sampler_thread_count(void)
{
    lock_acquire(&sampler.lock);
    size_t count = sampled_threads_count();
    lock_release(&sampler.lock);
    return count;
}

struct lock *sampler_lock(void)
{
    return &sampler.lock;
}

void sampler_forget_threads(void)
{
    FOR_EACH_SAMPLED (sampled)
        sampled_threads_remove(sampled);
    FOR_EACH_ENGINE (engine, forked)
        engine->forked();
    sampler_shared.balance_ns = 0;
}

void sampler_try_stop(void)
{
    if (lock_is_any_held() || !lock_try(&sampler.lock))
        return;
    sampler_configure(&(struct sampler_settings){ 0 });
    lock_release(&sampler.lock);
}
