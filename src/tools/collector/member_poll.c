/* What the collector does for a member time after time. */
#include "tools/collector/member.h"

#include "repository/rotation.h"
#include "spool/keeper_writes.h"
#include "subject/periodic.h"
#include "subject/unwind_tables.h"
#include "subject/wall_clock.h"
#include "tools/cli/spool_guard.h"
#include "tools/remote/remote_code.h"

#include <sys/stat.h>

#define BUSY_POLL_NS (100 * NS_PER_MS)
#define PLAIN_POLL_NS (500 * NS_PER_MS)

/* An idle process has little to tell, and a run may have thousands. */
#define IDLE_EVENTS_NS (30 * NS_PER_S)

/* So much CPU time without a sample suggests a thread that blocks its signal unseen. */
#define SUSPICIOUS_NS (100 * NS_PER_MS)

/* Of CPU time without a sample. A wake-up reads a file for each thread, and a host that is sampled
 * answers without one. */
#define NUDGE_AFTER_NS (40 * NS_PER_MS)

/* Threads that libc or a raw clone has made pass no interposer. */
static bool has_unknown_threads(struct member *member)
{
    uint32_t known = member_control(member)->thread_count;
    /* While threads are starting, the kernel's count is always ahead. */
    bool is_growing = member->thread_count && known > member->thread_count;
    member->thread_count = known;
    char path[PROC_PATH_SIZE];
    struct stat tasks;
    return !is_growing &&
           stat(process_path(path, sizeof path, member->subject.pid, "task"), &tasks) == 0 &&
           tasks.st_nlink != 2 + (nlink_t)known;
}

/* The host does the work, on a thread that gets a sample signal. */
static void watch_threads(struct member *member, uint64_t spent_ns)
{
    struct spool_control *control = member_control(member);
    uint64_t sampled_ns = control->sampled_ns;
    member->unsampled_ns += spent_ns;
    member->unsampled_ns -=
        MIN(member->unsampled_ns, sampled_ns - MIN(member->sampled_ns, sampled_ns));
    bool is_behind = member->unsampled_ns > SUSPICIOUS_NS + 2 * member->subject.sample_period_ns;
    bool was_unanswered = control->wants_scan || control->applied != member->generation;
    if (member->subject.sample_period_ns && (is_behind || has_unknown_threads(member)))
        control->wants_scan = true;
    if (is_behind && was_unanswered && member->subject.sample_period_ns &&
        has_unknown_threads(member))
        spool_count_lost_samples(&member->spool, &(struct thread_label){ 0 },
                                 member->unsampled_ns / member->subject.sample_period_ns);
    if (is_behind || !member->subject.sample_period_ns)
        member->unsampled_ns = 0;
    member->silent_ns = sampled_ns > member->sampled_ns ? 0 : member->silent_ns + spent_ns;
    if (!was_unanswered) {
        wake_up_forget(&member->wake_up);
    } else if (member->silent_ns >= NUDGE_AFTER_NS) {
        wake_up_try(&member->wake_up, member->subject.pid, control);
        member->silent_ns = 0;
    }
}

/* On a grid, so that all members share the collector's wake-ups. */
static uint64_t next_on_grid(uint64_t now_ns, uint64_t interval_ns)
{
    return now_ns - now_ns % interval_ns + interval_ns;
}

/* A look costs 0.2 ms with cold caches, and one steadily sampled thread has little to be seen. */
static uint64_t busy_interval_ns(const struct member *member, uint64_t now_ns)
{
    bool is_plain = member->thread_count == 1 && !member->silent_ns && !member->has_code &&
                    !member_control(member)->wants_scan;
    return is_plain && now_ns - member->adopted_ns > NS_PER_S ? PLAIN_POLL_NS : BUSY_POLL_NS;
}

/* Returns when its periodic events are due next. */
static uint64_t record(struct member *member, bool is_busy, bool flush_is_due, uint64_t now_ns)
{
    struct subject *subject = &member->subject;
    if (is_busy) {
        subject_follow_processors(subject);
        remote_code_poll(member->code);
    }
    unwind_tables_prepare(subject);
    rotation_announce_begin(&subject->recordings);
    bool is_watched = member->is_command || member->has_saved;
    uint64_t next_ns = UINT64_MAX;
    if (is_watched || member->was_busy || now_ns >= member->next_idle_events_ns) {
        next_ns = subject_emit_due(subject, BUSY_POLL_NS);
        member->next_idle_events_ns = now_ns + IDLE_EVENTS_NS;
    }
    if (flush_is_due &&
        (is_watched || spool_has_news(&member->spool) || rotation_is_due(&subject->recordings)))
        rotation_flush(&subject->recordings);
    return next_ns;
}

static void check_up(struct member *member, uint64_t now_ns)
{
    if (member->was_busy)
        member_follow_user(member);
    if (member->was_busy || member->is_command || member->has_saved ||
        now_ns >= member->next_idle_events_ns)
        attach_server_tend(&member->server);
    member->next_check_ns = next_on_grid(now_ns, NS_PER_S);
}

/* After a change of user, an exec makes a folder elsewhere. While that is searched for, the CPU
 * time may be the next program's. */
static bool may_have_moved(struct member *member, uint64_t now_ns)
{
    if (member_control(member)->signal || !member->identity.may_inspect)
        member->exec_seen_ns = 0;
    else if (!member->exec_seen_ns)
        member->exec_seen_ns = now_ns;
    return member->exec_seen_ns && now_ns - member->exec_seen_ns < NS_PER_S;
}

bool member_poll(struct member *member)
{
    bool has_rung = member->has_rung;
    member->has_rung = false;
    struct subject *subject = &member->subject;
    uint64_t now_ns = clock_monotonic_ns();
    uint64_t used_ns = clock_cpu_ns(clock_of_process(subject->pid));
    uint64_t spent_ns = used_ns - MIN(member->used_ns, used_ns);
    bool is_busy = spent_ns >= NS_PER_MS;
    member->used_ns = used_ns;
    member->was_busy |= spent_ns != 0;
    if (!member->is_outside && (spool_guard_has_tripped(&member->spool) ||
                                member_control(member)->keeper != KEEPER_COLLECTOR ||
                                ((has_rung || spent_ns) && member_has_next_spool(member))))
        return false;
    if (member_control(member)->exit_dump && member->spool.header->exiting) {
        member->has_ended = true;
        return false;
    }
    member->is_sought = may_have_moved(member, now_ns);
    if (member->is_sought) {
        member->next_poll_ns = now_ns + BUSY_POLL_NS;
        return true;
    }
    if (now_ns >= member->next_check_ns)
        check_up(member, now_ns);
    if (is_busy && !member->is_outside)
        watch_threads(member, spent_ns);

    uint64_t interval_ns = subject_flush_interval_ns(subject);
    bool flush_is_due = now_ns >= member->next_flush_ns;
    identity_assume(&member->identity);
    if (now_ns >= attach_server_deadline(&member->server))
        attach_server_serve(&member->server);
    uint64_t next_ns = recordings_keep_time(&subject->recordings);
    if (recordings_any_running(&subject->recordings)) {
        identity_inspect(&member->identity, true);
        /* Samples are named in a flush, which must come before other code is in their place. */
        bool must_flush = flush_is_due || has_rung || (is_busy && member->reuses_code);
        uint64_t events_ns = record(member, is_busy, must_flush, now_ns);
        identity_inspect(&member->identity, false);
        next_ns = MIN(next_ns, events_ns);
    }
    member_save_changes(member);
    if (now_ns >= member->next_relax_ns ||
        (flush_is_due && !member->is_at_rest && !member->was_busy)) {
        repository_relax(&subject->repository);
        if (!member->was_busy && !member->is_command && !member->has_saved)
            processors_close(&subject->processors);
        member->next_relax_ns = now_ns + IDLE_EVENTS_NS;
    }
    identity_resume_own();

    member->sampled_ns = member_control(member)->sampled_ns;
    if (flush_is_due) {
        member->next_flush_ns = next_on_grid(now_ns, interval_ns);
        member->is_at_rest = !member->was_busy;
        member->was_busy = false;
    }
    next_ns = MIN(next_ns, is_busy ? next_on_grid(now_ns, busy_interval_ns(member, now_ns))
                                   : member->next_flush_ns);
    member->next_poll_ns =
        MIN(MIN(next_ns, member->next_flush_ns), attach_server_deadline(&member->server));
    return true;
}

/* The kernel shows the registers of a process that was root's only to root. Its modules are still
 * read as its user, and a program that it goes on to, which may be set-id, only with its rights. */
uint64_t member_sample(struct member *member)
{
    if (member->is_sought)
        return UINT64_MAX;
    /* A store at each round would keep dirtying a page of the spool's file. */
    if (!member_control(member)->was_polled)
        member_control(member)->was_polled = true;
    /* A host that is taking over has a thread of ours, which waits for the lock. */
    if (wall_clock_has_work(&member->subject) &&
        member_control(member)->keeper == KEEPER_COLLECTOR) {
        member->wall.remote.file_user = member->identity.user;
        bool is_raised = member->identity.may_inspect && member->identity.user &&
                         member_wall_has_same_program(&member->wall);
        if (!is_raised)
            identity_assume(&member->identity);
        wall_clock_sample(&member->subject);
        identity_resume_own();
        if (is_raised && !member_wall_has_same_program(&member->wall))
            wall_clock_close(&member->subject);
    }
    return member_control(member)->keeper == KEEPER_COLLECTOR ? wall_clock_due_ns(&member->subject)
                                                              : UINT64_MAX;
}
