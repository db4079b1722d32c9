/* What each observation means for the table of outsiders. */
#include "tools/collector/outsiders.h"
#include "tools/outside/access.h"

#include <errno.h>

/* While processes come and go, or C is called from Go, each record is read at once. */
#define EAGER_NS NS_PER_S

#define REREAD_REST_NS (20 * NS_PER_MS)

/* Samples may come faster than they are walked. Those from before the pass are all read. */
#define LONGEST_PASS_NS (50 * NS_PER_MS)

static void be_eager(struct outsiders *outsiders)
{
    outsiders->eager_until_ns = clock_monotonic_ns() + EAGER_NS;
}

static void begin_program(struct outsider *outsider)
{
    outsider->state = OUTSIDER_UNDECIDED;
    outsider->leader_ended_ns = 0;
    if (!outsider->awaits_exec)
        outsider->command_line[0] = '\0';
    outsider->awaits_exec = false;
    remote_space_forget(&outsider->sampled.remote);
}

void outsiders_look_again(struct outsiders *outsiders, struct outsider *outsider)
{
    begin_program(outsider);
    outsider_look(outsider, false);
    outsider_decide(outsider, outsiders_keeper(outsiders, outsider));
}

static struct outsider *see_new_process(struct outsiders *outsiders,
                                        const struct observation *birth)
{
    struct outsider *known = outsiders_find(outsiders, birth->pid);
    be_eager(outsiders);
    if (known && !known->leader_ended_ns && access_is_running(known->pid, &known->id))
        return known;
    if (known && known->since_ns >= birth->time_ns)
        return known;
    if (known)
        outsiders_remove(outsiders, known);
    return outsiders->engines.perf.follows_children ? outsiders_add_born(outsiders, birth) : NULL;
}

static void see_sample(struct outsiders *outsiders, struct outsider *outsider,
                       const struct observation *seen)
{
    struct remote_space *remote = &outsider->sampled.remote;
    outsider_adopt(outsider, outsiders_keeper(outsiders, outsider));
    if (!outsider->member || outsider->state != OUTSIDER_RECORDED)
        return;
    if (outsider->events_failure && seen->time_ns > outsider->next_reread_ns &&
        !mappings_find(&remote->mappings, seen->sample.copy.registers.values[CFI_PC],
                       &(struct module_gap){ 0 })) {
        remote_space_reread(remote);
        outsider->next_reread_ns = seen->time_ns + REREAD_REST_NS;
    }
    size_t logged = outsider->member->spool.log_hint;
    sampled_process_see(&outsider->sampled, seen, NULL);
    /* The scribe opens a new module at its next flush, and the file may soon be deleted. */
    outsider->member->has_rung |= outsider->member->spool.log_hint != logged;
    if (remote->has_crossed_cgo)
        be_eager(outsiders);
    remote->has_crossed_cgo = false;
}

/* The kernel does not say whose records it has dropped. They are counted for the process that was
 * last sampled on that processor. */
static void see_loss(struct outsiders *outsiders, const struct observation *seen)
{
    struct outsider *loser = outsiders_find(outsiders, seen->pid);
    bool is_of_perf = !outsiders->engines.ptrace;
    for (struct outsider *each = outsiders->first; each; each = each->next) {
        each->has_lost_records |= is_of_perf;
        each->sampled.has_lost |= is_of_perf;
        loser = loser && loser->member ? loser : each;
    }
    if (!loser || !loser->member)
        return;
    struct subject *subject = &loser->member->subject;
    spool_count_lost_samples(&loser->member->spool, &(struct thread_label){ 0 }, seen->amount);
    if (is_of_perf)
        subject_notice(
            subject, NOTICE_PERF_LOSS,
            "perf records were lost, because the collector fell behind; sample less often, "
            "or raise `ulimit -l` for larger rings",
            0);
    else if (seen->tid == -EINTR)
        subject_notice(
            subject, NOTICE_PERF_LOSS,
            "a stop by ptrace may have cut a system call short, so that thread is sampled no more; "
            "perf events stop nothing",
            0);
    else if (seen->tid)
        subject_notice(
            subject, NOTICE_NO_OUTSIDE_SAMPLES,
            "samples are lost, because ptrace is refused; a debugger may be attached, or "
            "kernel.yama.ptrace_scope or a seccomp filter forbids it",
            -seen->tid);
}

static void see(struct outsiders *outsiders, const struct observation *seen)
{
    bool is_leader = seen->pid == seen->tid;
    struct outsider *outsider = seen->kind == SAW_BIRTH && is_leader
                                    ? see_new_process(outsiders, seen)
                                    : outsiders_find(outsiders, seen->pid);
    if (seen->kind == SAW_LOSS) {
        see_loss(outsiders, seen);
    } else if (!outsider) {
        return;
    } else if (seen->kind == SAW_SAMPLE) {
        see_sample(outsiders, outsider, seen);
    } else if (seen->kind == SAW_MAPPING && outsider->state != OUTSIDER_PASSED) {
        remote_space_map(&outsider->sampled.remote, &seen->mapping);
        outsider_decide(outsider, outsiders_keeper(outsiders, outsider));
    } else if (seen->kind != SAW_MAPPING) {
        if (seen->kind == SAW_EXEC)
            begin_program(outsider);
        if (seen->kind == SAW_DEATH && is_leader) {
            outsider->leader_ended_ns = seen->time_ns;
            outsiders->next_tending_ns = 0;
        }
        const struct outsider *parent =
            seen->kind == SAW_BIRTH ? outsiders_find(outsiders, seen->parent.pid) : NULL;
        if (outsider->has_account)
            sampled_process_see(&outsider->sampled, seen, parent ? &parent->sampled : NULL);
    }
}

void outsiders_read_news(struct outsiders *outsiders)
{
    if (!outsiders->is_open || !engines_begin(&outsiders->engines))
        return;
    outsiders->news_ns = clock_monotonic_ns();
    for (struct observation seen; engines_next(&outsiders->engines, &seen);) {
        see(outsiders, &seen);
        if (seen.time_ns > outsiders->news_ns &&
            clock_monotonic_ns() > outsiders->news_ns + LONGEST_PASS_NS)
            break;
    }
}
