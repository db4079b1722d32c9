#include "subject/wall_clock.h"

#include "base/heap.h"
#include "event_types/scribe.h"
#include "proc/cgroup_figures.h"
#include "wall/wall_sampler.h"

#define SHORTEST_WALL_PERIOD_NS NS_PER_MS

struct wall_clock {
    struct wall_sampler sampler;
    int64_t throttled_ns; /* The control group's at the last round, plus 1. */
    struct buffer filter;
};

static struct event_settings settings_of(const struct subject *subject, enum scribe_event event,
                                         char filter_room[MAX_FILTER_BYTES + 1])
{
    struct known_event known = builtin_type_as_known(&scribe_types[event]);
    return known_event_settings(&known, subject->wanted, filter_room);
}

void wall_clock_configure(struct subject *subject)
{
    char filter[MAX_FILTER_BYTES + 1];
    struct event_settings wall = settings_of(subject, SCRIBE_WALL_CLOCK_SAMPLE, filter);
    bool is_on =
        subject->wanted && wall.enabled && wall.period_ns && wall.period_ns != TIMESPAN_FOREVER;
    /* Nothing is left of the time that no recording wanted. */
    subject->wall_has_paused |= !is_on;
    if (!subject->wall_period_ns)
        subject->wall_since_ns = clock_monotonic_ns();
    subject->wall_period_ns = is_on ? MAX(wall.period_ns, SHORTEST_WALL_PERIOD_NS) : 0;
    subject->wall_is_stale = true;
}

void wall_clock_backdate(struct subject *subject, uint64_t since_ns)
{
    for (const struct recording *each = subject->recordings.first; each; each = each->next)
        if (each->state == RECORDING_RUNNING)
            subject->wall_since_ns = MIN(subject->wall_since_ns, MAX(since_ns, each->start_ns));
}

static void take_up_settings(struct subject *subject)
{
    struct wall_clock *wall = subject->wall;
    char filter[MAX_FILTER_BYTES + 1];
    bool has_details = settings_of(subject, SCRIBE_WAIT_SAMPLE, filter).enabled;
    struct event_settings settings = settings_of(subject, SCRIBE_WALL_CLOCK_SAMPLE, filter);
    buffer_clear(&wall->filter);
    buffer_add_text(&wall->filter, settings.filter ? settings.filter : "");
    wall->sampler.process.settings = (struct wall_settings){
        .period_ns = subject->wall_period_ns,
        .forms = WALL_AS_CLOCK_SAMPLE | (has_details ? WALL_AS_WAIT_SAMPLE : 0),
        .has_stacks = settings.stack_trace,
        .trimming = { subject->config.raw_stacks, (uint16_t)settings.skip,
                      (uint16_t)subject->config.stack_depth, buffer_text(&wall->filter) },
    };
    wall_sampler_forget(&wall->sampler);
}

static bool has_counters(int pid)
{
    struct thread_files files = { .pid = pid, .tid = pid ? pid : sys_tid() };
    struct sched_counters counters;
    return thread_files_counters(&files, &counters) == 0 && counters.slices;
}

static void open_sampler(struct subject *subject)
{
    struct spool *spool = subject->owner->spool(subject);
    if (!spool || !(subject->wall = heap_alloc(sizeof *subject->wall)))
        return;
    subject->wall->sampler = (struct wall_sampler){
        .process = { subject->pid, spool, subject->wall_host, .began_ns = subject->wall_since_ns,
                     .has_own_ids = subject->pid && subject->pid != subject->own_pid },
        .leaves_out = subject->is_flyrecs,
    };
    subject->wall_is_stale = true;
}

uint64_t wall_clock_due_ns(struct subject *subject)
{
    if (!subject->wall)
        return subject->wall_period_ns && subject->owner->spool(subject) ? 0 : UINT64_MAX;
    return subject->wall_is_stale ? 0 : subject->wall->sampler.next_round_ns;
}

bool wall_clock_has_work(struct subject *subject)
{
    if (clock_monotonic_ns() < wall_clock_due_ns(subject))
        return false;
    if (subject->wall_has_paused)
        wall_clock_close(subject);
    subject->wall_has_paused = false;
    if (subject->wall_period_ns && !subject->wall && !has_counters(subject->pid)) {
        if (!has_counters(0))
            subject_notice(
                subject, NOTICE_NO_WALL_STACKS,
                "waiting threads are not sampled, because there is no /proc/self/schedstat; "
                "mount /proc, or use a kernel with CONFIG_SCHED_INFO",
                0);
        subject->wall_period_ns = 0;
    }
    if (subject->wall_period_ns && !subject->wall)
        open_sampler(subject);
    if (!subject->wall_period_ns || !subject->wall) {
        subject->wall_period_ns = 0;
        return false;
    }
    if (subject->wall_is_stale)
        take_up_settings(subject);
    subject->wall_is_stale = false;
    return wall_sampler_has_work(&subject->wall->sampler);
}

/* The kernel adds up the throttled time of all processors, so that bounds any one thread's. */
static void follow_throttling(struct subject *subject)
{
    if (subject->processors.latest.quota.quota_us <= 0)
        return;
    int64_t throttled_ns =
        cgroup_throttling(processors_look(&subject->processors)->groups).cpuThrottledTime;
    struct wall_clock *wall = subject->wall;
    if (wall->throttled_ns && throttled_ns + 1 >= wall->throttled_ns)
        wall->sampler.process.throttled_ns += (uint64_t)(throttled_ns + 1 - wall->throttled_ns);
    wall->throttled_ns = throttled_ns + 1;
}

void wall_clock_sample(struct subject *subject)
{
    struct wall_sampler *sampler = &subject->wall->sampler;
    follow_throttling(subject);
    wall_sampler_round(sampler);
    if (sampler->process.refusal)
        subject_notice(
            subject, NOTICE_NO_WALL_STACKS,
            "waiting threads have no stacks, because their process may not be traced; run "
            "flyrec record as root or with CAP_SYS_PTRACE, or keep the process dumpable and "
            "kernel.yama.ptrace_scope below 2",
            0);
    sampler->process.refusal = 0;
}

void wall_clock_flush(struct subject *subject, bool has_ended)
{
    if (subject->wall && !subject->wall_has_paused)
        wall_sampler_flush(&subject->wall->sampler, has_ended);
}

void wall_clock_forget(struct subject *subject)
{
    if (subject->wall)
        wall_sampler_forget(&subject->wall->sampler);
}

void wall_clock_close(struct subject *subject)
{
    if (!subject->wall)
        return;
    wall_sampler_free(&subject->wall->sampler);
    buffer_free(&subject->wall->filter);
    heap_free(subject->wall);
    subject->wall = NULL;
    if (!subject->wall_has_paused)
        subject->wall_since_ns = clock_monotonic_ns();
}
