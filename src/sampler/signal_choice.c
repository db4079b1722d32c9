#include "sampler/signal_choice.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"
#include "capture/fd_thread.h"
#include "capture/notice.h"
#include "proc/threads.h"
#include "sampler/sample_signal.h"

/* Far more than a sample signal is ever late by. */
#define OVERDUE_NS (50 * NS_PER_MS)

struct mask_reading {
    int tid;
    uint64_t mask;
};

SIGNAL_SAFE static void read_mask(void *context)
{
    struct mask_reading *reading = context;
    reading->mask = thread_status_signals(0, reading->tid, "SigBlk:");
}

static uint64_t blocked_signals(int tid)
{
    struct mask_reading reading = { .tid = tid };
    fd_thread_run(read_mask, &reading);
    /* Only libc and flyrec block libc's signals, for a moment, as when a thread starts. */
    return reading.mask & signal_bit(32) ? 0 : reading.mask;
}

static bool is_behind(const struct sampled_thread *sampled, uint64_t slack_ns)
{
    return clock_cpu_ns(clock_of_thread(sampled->tid)) >=
           sampled->accounted_ns + sampled->period_ns + slack_ns;
}

void signal_choice_make(struct sampled_thread *sampled)
{
    bool has_missed_samples = sampled->period_ns && is_behind(sampled, 0);
    if (sampled->period_ns && !has_missed_samples)
        return;
    sampled->signal = sample_signal_choose(blocked_signals(sampled->tid));
    if (!sampled->signal && has_missed_samples)
        notice(NOTICE_NO_SIGNAL, NO_SIGNAL_TEXT, 0);
}

bool signal_choice_revise(struct sampled_thread *sampled, uint64_t taken_by_host)
{
    uint64_t own = signal_bit(sampled->signal);
    bool could_do_better = sample_signals_shunned() & own && sample_signal_choose(own);
    if (!(taken_by_host & own) && !could_do_better && !is_behind(sampled, OVERDUE_NS))
        return false;
    uint64_t blocked = blocked_signals(sampled->tid);
    if (!((taken_by_host | blocked) & own) &&
        !(could_do_better && sample_signal_choose(blocked | own)))
        return false;
    sampled->signal = sample_signal_choose(blocked);
    return true;
}
