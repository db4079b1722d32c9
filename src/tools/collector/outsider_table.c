/* How processes come to be watched, and cease to be. */
#include "attach/children.h"
#include "base/text.h"
#include "protocol/run.h"
#include "tools/collector/outsiders.h"
#include "tools/outside/access.h"

#include <errno.h>
#include <sys/epoll.h>
#include <unistd.h>

struct outsider *outsiders_find(const struct outsiders *outsiders, int pid)
{
    return (struct outsider *)map_get(&outsiders->by_pid, (uint64_t)pid);
}

struct outsider_keeper outsiders_keeper(const struct outsiders *outsiders,
                                        const struct outsider *outsider)
{
    return (struct outsider_keeper){ outsiders->roster, outsiders->run,
                                     outsiders_find(outsiders, outsider->parent_pid) };
}

static void open_engines(struct outsiders *outsiders)
{
    static struct capture_settings settings;
    const struct run *run = outsiders->run;
    const char *text = getenv(RUN_CAPTURE_VARIABLE);
    outsiders->engines =
        (struct engines){ run->engine,
                          .perf.follows_children = !run->target.pid || run->target.with_children };
    engines_open(&outsiders->engines,
                 text && capture_settings_parse(text, &settings) ? settings.sample_period_ns : 0);
    epoll_ctl(outsiders->roster->run.epoll, EPOLL_CTL_ADD, outsiders->engines.epoll,
              &(struct epoll_event){ EPOLLIN, { .u64 = outsiders->tag } });
    outsiders->is_open = outsiders->is_listening = true;
}

static struct outsider *add(struct outsiders *outsiders, int pid, const struct process_id *id,
                            const struct outsider *parent)
{
    struct outsider *outsider = calloc(1, sizeof *outsider);
    if (!outsider || !map_put(&outsiders->by_pid, (uint64_t)pid, (uintptr_t)outsider)) {
        free(outsider);
        return NULL;
    }
    outsider->next = outsiders->first;
    outsiders->first = outsider;
    outsider->pid = pid;
    outsider->id = *id;
    outsider->pidfd = (int)sys_call(SYS_pidfd_open, pid, 0);
    outsider->sampled = (struct sampled_process){ pid, &outsiders->engines.sampling,
                                                  .has_own_ids = id->pid != (uint64_t)pid };
    struct remote_space *remote = &outsider->sampled.remote;
    remote_space_open(remote, pid, NULL);
    remote_space_follow(remote, parent ? &parent->sampled.remote : NULL);
    remote->shared = &outsiders->roster->run.tables;
    if (parent)
        remote->relative_pid =
            parent->sampled.remote.relative_pid ? parent->sampled.remote.relative_pid : parent->pid;
    outsiders->needed_ns = clock_monotonic_ns();
    if (!outsiders->has_settled && !outsiders->run->ledger->outside_seen_ns)
        outsiders->run->ledger->outside_seen_ns = outsiders->needed_ns;
    return outsider;
}

/* If it has ended already, its pid may be another's by now. */
struct outsider *outsiders_add_born(struct outsiders *outsiders, const struct observation *birth)
{
    uint64_t age_ns = clock_monotonic_ns() - MIN(birth->time_ns, clock_monotonic_ns());
    uint64_t start = (clock_read_ns(CLOCK_BOOTTIME) - age_ns) / STAT_STEP_NS;
    struct process_id id;
    if (!access_identify(birth->pid, &id) || id.start > start + 1)
        id = (struct process_id){ (uint64_t)birth->pid, start, outsiders->run->launcher.namespace };
    struct outsider *parent = outsiders_find(outsiders, birth->parent.pid);
    if (parent)
        parent->has_forked = true;
    struct outsider *outsider = add(outsiders, birth->pid, &id, parent);
    if (!outsider)
        return NULL;
    outsider->parent_pid = birth->parent.pid;
    outsider->since_ns = birth->time_ns;
    outsider->is_forked = true;
    if (parent && parent->state == OUTSIDER_RECORDED) {
        outsider->state = OUTSIDER_RECORDED;
        outsider->has_account = true;
        text_copy(outsider->command_line, sizeof outsider->command_line, parent->command_line);
    }
    return outsider;
}

/* The pid may go to another process at any time, so it is checked again afterwards. */
struct outsider *outsiders_add_running(struct outsiders *outsiders, int pid, struct error *error)
{
    struct process_id id;
    if (access_check(pid, &id, error))
        return NULL;
    if (!outsiders->is_open)
        open_engines(outsiders);
    int failure = engines_add(&outsiders->engines, pid);
    char stat[STAT_TEXT_SIZE];
    process_read_stat(pid, stat);
    if (process_stat_number(stat, STAT_START) != id.start) {
        perf_events_release(&outsiders->engines.perf, pid);
        error_format(error, ESRCH, false, "process %d has ended", pid);
        return NULL;
    }
    struct outsider *outsider = add(outsiders, pid, &id, NULL);
    if (!outsider) {
        error_format(error, ENOMEM, false, "out of memory");
        return NULL;
    }
    outsider->parent_pid = outsider->sampled.remote.relative_pid =
        (int)process_stat_number(stat, STAT_PARENT);
    outsider->events_failure = failure;
    return outsider;
}

static bool is_left_alone(const struct run *run, int pid)
{
    const struct buffer *insiders = &run->target.insiders;
    for (size_t i = 0; i < BUFFER_COUNT(insiders, int); i++)
        if (BUFFER_ITEMS(insiders, int)[i] == pid)
            return true;
    return false;
}

static void add_found(struct outsiders *outsiders, int pid, int parent_pid)
{
    struct error error;
    const struct run *run = outsiders->run;
    const struct outsider *parent = outsiders_find(outsiders, parent_pid);
    struct outsider *outsider = outsiders_add_running(outsiders, pid, &error);
    if (!outsider) {
        if (error.code != ESRCH)
            run_tell(error.text);
        return;
    }
    if (is_left_alone(run, pid))
        return;
    outsider_look(outsider, run->ledger->has_attached);
    outsider->state = OUTSIDER_UNDECIDED;
    if (parent && parent->state == OUTSIDER_RECORDED &&
        file_is_same(&parent->program, &outsider->program))
        outsider_record(outsider, outsiders_keeper(outsiders, outsider));
    else
        outsider_decide(outsider, outsiders_keeper(outsiders, outsider));
}

/* A process gets its events before its children are listed, so no child comes in between. */
void outsiders_add_children(struct outsiders *outsiders, int pid)
{
    struct buffer children = { 0 };
    children_list(pid, &children);
    for (size_t i = 0; i < BUFFER_COUNT(&children, int); i++) {
        int child = BUFFER_ITEMS(&children, int)[i];
        if (outsiders_find(outsiders, child) || child == getpid() ||
            (uint64_t)child == outsiders->run->launcher.pid)
            continue;
        add_found(outsiders, child, pid);
        const struct outsider *added = outsiders_find(outsiders, child);
        if (outsiders->run->target.pid || (added && added->state != OUTSIDER_PASSED))
            outsiders_add_children(outsiders, child);
    }
    buffer_free(&children);
}

void outsiders_attach(struct outsiders *outsiders)
{
    const struct run *run = outsiders->run;
    const struct run_target *target = &run->target;
    if (target->pid && access_is_running(target->pid, &target->id) &&
        !run->ledger->command_has_ended) {
        add_found(outsiders, target->pid, 0);
        if (target->with_children)
            outsiders_add_children(outsiders, target->pid);
    }
    struct outsider *first = outsiders_find(outsiders, target->pid);
    if (first && first->id.start != target->id.start) {
        for (struct outsider *each = outsiders->first; each; each = each->next)
            each->state = OUTSIDER_PASSED;
        outsiders_close(outsiders);
    }
    for (struct outsider *each = outsiders->first; each; each = each->next)
        outsider_adopt(each, outsiders_keeper(outsiders, each));
    run->ledger->has_no_targets = !outsiders->first;
    run->ledger->has_missed_target = !outsiders->first && !run->ledger->has_attached;
    run->ledger->has_attached = true;
}

void outsiders_remove(struct outsiders *outsiders, struct outsider *outsider)
{
    uint64_t counted_ns = perf_events_release(&outsiders->engines.perf, outsider->pid);
    outsider->sampled.counted_ns = outsider->has_forked ? 0 : counted_ns;
    outsider_let_go(outsider, outsiders_keeper(outsiders, outsider));
    file_close(outsider->pidfd);
    struct outsider **link = &outsiders->first;
    while (*link != outsider)
        link = &(*link)->next;
    *link = outsider->next;
    map_remove(&outsiders->by_pid, (uint64_t)outsider->pid);
    remote_space_forget(&outsider->sampled.remote);
    free(outsider);
}

void outsiders_close(struct outsiders *outsiders)
{
    while (outsiders->first)
        outsiders_remove(outsiders, outsiders->first);
    map_free(&outsiders->by_pid);
    if (outsiders->is_open)
        engines_close(&outsiders->engines);
    outsiders->is_open = false;
}
