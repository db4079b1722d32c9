#include "sampler/timer_budget.h"

#include "base/clock.h"
#include "base/text.h"
#include "capture/fd_thread.h"
#include "proc/kernel_text.h"

#include <sys/resource.h>

/* Reading the user's count costs as much as starting a thread, so a process may use this fraction
 * of the limit without reading it. */
enum { UNCHECKED_PART = 1024 };

/* Other processes may be making timers too, so one reading grants only this part of what is free.
 */
enum { GRANTED_PART = 8 };

#define REFUSAL_LIFE_NS (500 * NS_PER_MS)

static struct budget {
    uint64_t held;
    uint64_t granted; /* This many timers may exist without another reading. */
    uint64_t refused_until_ns;
} budget;

SIGNAL_SAFE static void read_pending(void *count)
{
    char value[48];
    uint64_t *pending = count;
    if (kernel_text_find("/proc/self/status", "SigQ:\t", value, sizeof value))
        text_read_number(&(const char *){ value }, pending);
}

/* Without /proc, only our own are known. */
static uint64_t count_pending(void)
{
    uint64_t count = budget.held;
    fd_thread_run(read_pending, &count);
    return count;
}

bool timer_budget_admits(void)
{
    if (budget.held < budget.granted)
        return true;
    if (budget.refused_until_ns && clock_monotonic_ns() < budget.refused_until_ns)
        return false;
    uint64_t limit = sys_limit(RLIMIT_SIGPENDING);
    budget.granted = budget.refused_until_ns ? 0 : limit / UNCHECKED_PART;
    if (budget.held < budget.granted)
        return true;
    uint64_t free = limit / 2 - MIN(count_pending(), limit / 2);
    budget.granted = budget.held + (free + GRANTED_PART - 1) / GRANTED_PART;
    if (!free)
        timer_budget_close();
    return free;
}

void timer_budget_count(int change)
{
    budget.held += (uint64_t)change;
}

void timer_budget_close(void)
{
    budget.granted = 0;
    budget.refused_until_ns = clock_monotonic_ns() + REFUSAL_LIFE_NS;
}

void timer_budget_forget(void)
{
    budget = (struct budget){ 0 };
}
