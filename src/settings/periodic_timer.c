#include "settings/periodic_timer.h"

#include "base/clock.h"

void periodic_timer_set(struct periodic_timer *timer, const struct event_settings *settings)
{
    bool keeps_time = settings->enabled && settings->period_ns == timer->period_ns;
    *timer = (struct periodic_timer){ settings->enabled, settings->triggers, settings->period_ns,
                                      keeps_time ? timer->due_ns : 0 };
}

static uint64_t later_by(uint64_t time_ns, uint64_t span_ns)
{
    return span_ns > UINT64_MAX - time_ns ? UINT64_MAX : time_ns + span_ns;
}

/* The collector wakes on whole seconds anyway, and a further wake-up costs more than its events. */
static uint64_t nearer_to_whole_second(uint64_t ns, uint64_t most_ns)
{
    uint64_t past_ns = ns % NS_PER_S;
    return past_ns < NS_PER_S / 2 ? ns - MIN(past_ns, most_ns)
                                  : later_by(ns, MIN(NS_PER_S - past_ns, most_ns));
}

bool periodic_timer_is_due(struct periodic_timer *timer, unsigned triggers, uint64_t slack_ns,
                           uint64_t *next_ns)
{
    if (!timer->enabled)
        return false;
    if (!timer->period_ns)
        return timer->triggers & triggers;

    uint64_t now_ns = clock_monotonic_ns();
    uint64_t *due_ns = &timer->due_ns;
    bool due = *due_ns && *due_ns <= now_ns + MIN(slack_ns, timer->period_ns / 8);
    if (due)
        *due_ns = nearer_to_whole_second(later_by(*due_ns, timer->period_ns),
                                         timer->period_ns % NS_PER_S ? 0 : slack_ns);
    if (*due_ns <= now_ns)
        *due_ns = later_by(now_ns, timer->period_ns);
    *next_ns = MIN(*next_ns, *due_ns);
    return due;
}
