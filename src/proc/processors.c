#include "proc/processors.h"

#include "base/clock.h"

/* The figures are read at every second poll of the recorder, so a change shows within 200 ms. */
#define FRESH_NS (120 * NS_PER_MS)

/* A group can come into sight without the process moving: when its file system is mounted. */
#define SEARCH_INTERVAL_NS (60 * NS_PER_S)

unsigned processors_estimate(const struct processors_watch *watch)
{
    return watch->latest.count
               ? watch->latest.count
               : affinity_of_thread(watch->affinity.pid ? watch->affinity.pid : sys_pid());
}

/* Checks for a move to another control group only if the process is busy. The check is most of the
 * cost, and an idle process has no samples that it could affect. */
static void follow_move_if_busy(struct processors_watch *watch)
{
    uint64_t used_ns = clock_cpu_ns(clock_of_process(watch->affinity.pid));
    if (used_ns - watch->used_at_follow_ns < NS_PER_MS)
        return;
    watch->used_at_follow_ns = used_ns;
    quota_watch_follow_move(&watch->quota);
}

const struct processors *processors_look(struct processors_watch *watch)
{
    uint64_t now_ns = clock_monotonic_ns();
    if (now_ns < watch->stale_at_ns)
        return &watch->latest;
    watch->stale_at_ns = now_ns + FRESH_NS;
    if (now_ns >= watch->search_at_ns) {
        watch->search_at_ns = now_ns + SEARCH_INTERVAL_NS;
        quota_watch_reset(&watch->quota);
        watch->quota.root = "";
        watch->quota.pid = watch->affinity.pid;
    }
    follow_move_if_busy(watch);
    struct cpu_quota quota = quota_watch_look(&watch->quota);
    unsigned allowed = affinity_watch_look(&watch->affinity, now_ns);
    watch->latest =
        (struct processors){ MIN(allowed, quota_processors(quota)), quota, watch->quota.groups };
    return &watch->latest;
}

void processors_close(struct processors_watch *watch)
{
    quota_watch_reset(&watch->quota);
    buffer_free(&watch->affinity.witnesses);
    watch->affinity.next_survey_ns = watch->stale_at_ns = 0;
    watch->latest.groups = NULL;
}

/* The recorder's thread may have been changing the watches, so their memory is left as it is. */
void processors_forget(struct processors_watch *watch)
{
    watch->quota.opened = false;
    watch->quota.levels = (struct buffer){ 0 };
    watch->affinity = (struct affinity_watch){ .leaves_out = watch->affinity.leaves_out };
    watch->latest.count = 0;
    watch->stale_at_ns = 0;
}
