#include "tools/collector/outsiders.h"

#include "base/text.h"
#include "tools/outside/access.h"
#include "tools/remote/remote_code.h"
#include "tools/tree/liveness.h"

#include <errno.h>
#include <sys/epoll.h>
#include <unistd.h>

#define TENDING_NS (100 * NS_PER_MS)
#define IDLE_TENDING_NS NS_PER_S
#define EXEC_TENDING_NS (2 * NS_PER_MS)
#define ADOPTION_NS (50 * NS_PER_MS)
#define BALANCE_NS (500 * NS_PER_MS)
#define YOUTH_NS (2 * NS_PER_S)
#define LEAST_REREAD_PATIENCE_NS (100 * NS_PER_MS)
#define MOST_REREAD_PATIENCE_NS (30 * NS_PER_S)

/* After that, the events that only processes with a recorder have inherited are closed. */
#define UNNEEDED_NS NS_PER_S

enum { IS_EXITING = 4 };

bool outsiders_take(struct outsiders *outsiders, int pid, enum outside_occasion occasion,
                    bool is_new, const char *command_line)
{
    struct error error;
    if (occasion == OUTSIDE_IF_SAMPLED && outsiders->run->engine != ENGINE_PTRACE &&
        perf_events_probe(pid))
        return false;
    outsiders_read_news(outsiders);
    struct outsider *outsider = outsiders_find(outsiders, pid);
    if (outsider && outsider->state == OUTSIDER_RECORDED)
        return true;
    if (!outsider && !(outsider = outsiders_add_running(outsiders, pid, &error))) {
        char program[RUN_NOTE_BYTES];
        text_copy(program, strcspn(command_line, " ") + 1, command_line);
        error_format(&error, 0, false, "cannot load flyrec, and %s",
                     error.code == ESRCH ? "had ended before the collector came" : error.text);
        run_tell_unrecorded(program, error.text);
        return true;
    }
    text_copy(outsider->command_line, sizeof outsider->command_line, command_line);
    outsiders->needed_ns = clock_monotonic_ns();
    outsiders->next_tending_ns = 0;
    /* An earlier exec has failed. */
    if (outsider->awaits_exec && occasion == OUTSIDE_AT_EXEC)
        outsider_let_go(outsider, outsiders_keeper(outsiders, outsider));
    outsider_look(outsider, is_new);
    const struct mappings *mappings = &outsider->sampled.remote.mappings;
    outsider->awaits_exec =
        occasion == OUTSIDE_AT_EXEC ||
        (occasion == OUTSIDE_AFTER_EXEC && mappings_have_file(mappings, "libflyrec"));
    if (!outsider->awaits_exec)
        outsider_record(outsider, outsiders_keeper(outsiders, outsider));
    return true;
}

void outsiders_resume(struct outsiders *outsiders, int folder, const struct process_id *process)
{
    const struct run *run = outsiders->run;
    struct stat status;
    int pid = run->ledger->dead_collectors && !run->ledger->command_has_ended
                  ? liveness_find(process, &run->launcher)
                  : 0;
    if (!pid || outsiders_find(outsiders, pid) || fstat(folder, &status) ||
        status.st_uid != geteuid() || liveness_is_exiting(folder))
        return;
    outsiders_take(outsiders, pid, OUTSIDE_NOW, false, "");
    outsiders_add_children(outsiders, pid);
}

bool outsiders_have(struct outsiders *outsiders, int pid)
{
    if (outsiders_find(outsiders, pid))
        outsiders_read_news(outsiders);
    const struct outsider *outsider = outsiders_find(outsiders, pid);
    return outsider && outsider->state == OUTSIDER_RECORDED;
}

void outsiders_hand_back(const struct outsiders *outsiders, struct member *member)
{
    const struct outsider *outsider = outsiders_find(outsiders, member->subject.pid);
    struct spool_header *header = member->spool.header;
    if (!outsider)
        return;
    if (outsider->reported_ns > header->cpu_reported_ns)
        header->cpu_reported_ns = outsider->reported_ns;
    member->handed_back_ns = outsider->let_go_ns;
}

/* The kernel ends a process's events when that runs a set-id program, just as if it had ended. */
static bool has_shed_events(const struct outsider *outsider, uint64_t now_ns)
{
    char stat[STAT_TEXT_SIZE];
    return outsider->leader_ended_ns && now_ns - outsider->leader_ended_ns > ADOPTION_NS &&
           process_read_stat(outsider->pid, stat) &&
           !(process_stat_number(stat, STAT_FLAGS) & IS_EXITING);
}

static bool has_other_program(const struct outsider *outsider)
{
    char path[PROC_PATH_SIZE];
    struct stat program;
    return stat(process_path(path, sizeof path, outsider->pid, "exe"), &program) == 0 &&
           !file_is_same(&program, &outsider->program);
}

/* Finds by looking what no event has told. */
static void poll_process(struct outsiders *outsiders, struct outsider *outsider)
{
    struct remote_space *remote = &outsider->sampled.remote;
    if (outsider->state == OUTSIDER_PASSED && !outsider->awaits_exec)
        return;
    const char *program = remote->program;
    char before[PATH_MAX];
    text_copy(before, sizeof before, program ? program : "");
    if (outsider->has_lost_records || outsider->state == OUTSIDER_UNDECIDED ||
        remote_space_has_lost_library(remote))
        remote_space_reread(remote);
    if (outsider->events_failure ? has_other_program(outsider)
                                 : remote->program && !text_starts_with(remote->program, before))
        outsiders_look_again(outsiders, outsider);
    outsider_decide(outsider, outsiders_keeper(outsiders, outsider));
    uint64_t used_ns = clock_cpu_ns(clock_of_process(outsider->pid));
    if (outsiders->engines.perf.follows_children && outsider->state == OUTSIDER_RECORDED &&
        used_ns != outsider->polled_ns)
        outsiders_add_children(outsiders, outsider->pid);
    outsider->polled_ns = used_ns;
}

/* No event tells of code that mremap has moved. */
static void follow_strays(struct outsider *outsider, uint64_t now_ns)
{
    if (!outsider->sampled.has_strayed || now_ns < outsider->next_reread_ns)
        return;
    remote_space_reread(&outsider->sampled.remote);
    outsider->sampled.has_strayed = false;
    outsider->reread_patience_ns =
        MIN(2 * outsider->reread_patience_ns + LEAST_REREAD_PATIENCE_NS, MOST_REREAD_PATIENCE_NS);
    outsider->next_reread_ns =
        now_ns + (outsider->events_failure ? 0 : outsider->reread_patience_ns);
}

static bool has_ended(const struct outsider *outsider, bool asks)
{
    if (outsider->member && outsider->member->has_ended)
        return true;
    return (asks || outsider->leader_ended_ns || outsider->events_failure ||
            outsider->has_lost_records) &&
           !access_is_running(outsider->pid, &outsider->id);
}

static void tend_living(struct outsiders *outsiders, struct outsider *outsider, uint64_t now_ns)
{
    if (has_shed_events(outsider, now_ns)) {
        outsider->events_failure = engines_add(&outsiders->engines, outsider->pid);
        sampled_process_recount(&outsider->sampled);
        outsiders_look_again(outsiders, outsider);
    }
    if (outsider->events_failure || outsider->has_lost_records)
        poll_process(outsiders, outsider);
    outsider->has_lost_records = false;
    if (outsider->state != OUTSIDER_RECORDED)
        return;
    if (now_ns - outsider->since_ns >= ADOPTION_NS || !outsider->is_forked)
        outsider_adopt(outsider, outsiders_keeper(outsiders, outsider));
    follow_strays(outsider, now_ns);
    if (outsider->member && now_ns >= outsider->next_balance_ns) {
        struct identity identity;
        if (!geteuid() && outsider->sampled.remote.space.has_unnamed_code &&
            identity_read(outsider->pid, &identity))
            remote_code_set_user(outsider->member->code, identity.user);
        sampled_process_balance(&outsider->sampled);
        outsider->next_balance_ns =
            now_ns + (now_ns - outsider->since_ns < YOUTH_NS ? ADOPTION_NS : BALANCE_NS);
    }
}

/* An ended process's last records may have come since the rings were read. */
static void remove_ended(struct outsiders *outsiders, bool asks_all)
{
    struct buffer ended = { 0 };
    for (struct outsider *each = outsiders->first; each; each = each->next)
        if (has_ended(each, asks_all))
            buffer_add(&ended, &each->pid, sizeof each->pid);
    if (ended.size)
        outsiders_read_news(outsiders);
    for (size_t i = 0; i < BUFFER_COUNT(&ended, int); i++) {
        struct outsider *each = outsiders_find(outsiders, BUFFER_ITEMS(&ended, int)[i]);
        if (each && has_ended(each, true))
            outsiders_remove(outsiders, each);
    }
    buffer_free(&ended);
}

static bool is_needed(const struct outsider *outsider)
{
    return outsider->state != OUTSIDER_PASSED || outsider->awaits_exec;
}

/* The new events are opened first, so that no thread or mapping comes unseen. */
static void open_events_anew(struct outsiders *outsiders, uint64_t old_period_ns)
{
    struct perf_events *perf = &outsiders->engines.perf;
    struct buffer old = perf_events_take(perf);
    uint64_t period_ns = perf->period_ns;
    perf->period_ns = old_period_ns;
    outsiders_read_news(outsiders);
    perf->period_ns = period_ns;
    for (struct outsider *each = outsiders->first, *next; each; each = next) {
        next = each->next;
        if (!is_needed(each) && !outsiders->run->target.pid) {
            outsiders_remove(outsiders, each);
            continue;
        }
        each->events_failure = engines_add(&outsiders->engines, each->pid);
        sampled_process_recount(&each->sampled);
    }
    perf_events_close_taken(perf, &old);
}

static void aim_engine(struct outsiders *outsiders, uint64_t now_ns)
{
    struct engines *engines = &outsiders->engines;
    struct buffer targets = { 0 };
    uint64_t wanted_ns = UINT64_MAX;
    bool has_members = false;
    for (struct outsider *each = outsiders->first; each; each = each->next) {
        uint64_t period_ns = each->member ? each->member->subject.sample_period_ns : 0;
        has_members |= each->member != NULL;
        outsiders->needed_ns = is_needed(each) ? now_ns : outsiders->needed_ns;
        if (!period_ns)
            continue;
        outsider_tell_of_failure(each);
        wanted_ns = MIN(wanted_ns, period_ns);
        buffer_add(&targets,
                   &(struct ptrace_target){ each->pid, period_ns, each->sampled.remote.has_met_go },
                   sizeof(struct ptrace_target));
    }
    if (engines->ptrace)
        ptrace_engine_aim(engines->ptrace, BUFFER_ITEMS(&targets, struct ptrace_target),
                          BUFFER_COUNT(&targets, struct ptrace_target));
    buffer_free(&targets);
    uint64_t old_period_ns = engines->perf.period_ns;
    wanted_ns = !has_members ? engines->wanted_ns : wanted_ns == UINT64_MAX ? 0 : wanted_ns;
    if (engines_adjust(engines, wanted_ns) ||
        (engines->perf.fds.size && now_ns - outsiders->needed_ns > UNNEEDED_NS &&
         !outsiders->run->target.pid))
        open_events_anew(outsiders, old_period_ns);
}

static uint64_t rest_ns(const struct outsiders *outsiders, uint64_t now_ns)
{
    uint64_t rest = now_ns - outsiders->news_ns < IDLE_TENDING_NS ? TENDING_NS : IDLE_TENDING_NS;
    for (const struct outsider *each = outsiders->first; each; each = each->next) {
        bool is_young = now_ns - each->since_ns < NS_PER_S;
        if (each->events_failure && is_young &&
            (each->awaits_exec || each->state == OUTSIDER_UNDECIDED))
            return EXEC_TENDING_NS;
        if (each->events_failure || is_young)
            rest = TENDING_NS;
    }
    return rest;
}

static void tend(struct outsiders *outsiders, bool asks_all)
{
    uint64_t began_ns = clock_monotonic_ns();
    outsiders_read_news(outsiders);
    remove_ended(outsiders, asks_all);
    uint64_t now_ns = clock_monotonic_ns();
    for (struct outsider *each = outsiders->first; each; each = each->next)
        tend_living(outsiders, each, now_ns);
    aim_engine(outsiders, now_ns);
    struct ledger *ledger = outsiders->run->ledger;
    ledger->has_no_targets = !outsiders->first;
    ledger->outside_seen_ns = outsiders->first && !outsiders->has_settled ? began_ns : 0;
    outsiders->next_tending_ns = now_ns + rest_ns(outsiders, now_ns);
}

/* Waking for each sample would cost more than the sample. So the rings wake us only while they have
 * been empty, or while it matters. */
static uint64_t plan_reading(struct outsiders *outsiders)
{
    uint64_t now_ns = clock_monotonic_ns();
    uint64_t patience_ns = engines_patience_ns(&outsiders->engines);
    bool listens = now_ns < outsiders->eager_until_ns || now_ns - outsiders->news_ns >= patience_ns;
    if (listens != outsiders->is_listening)
        epoll_ctl(outsiders->roster->run.epoll, EPOLL_CTL_MOD, outsiders->engines.epoll,
                  &(struct epoll_event){ listens ? EPOLLIN : 0, { .u64 = outsiders->tag } });
    outsiders->is_listening = listens;
    return listens ? UINT64_MAX : outsiders->news_ns + patience_ns;
}

uint64_t outsiders_work(struct outsiders *outsiders)
{
    if (!outsiders->is_open)
        return UINT64_MAX;
    outsiders_read_news(outsiders);
    for (struct outsider *each = outsiders->first; each; each = each->next) {
        if (!each->member)
            continue;
        if (each->member->has_ended || each->member->subject.sample_period_ns != each->period_ns)
            outsiders->next_tending_ns = 0;
        each->period_ns = each->member->subject.sample_period_ns;
    }
    if (clock_monotonic_ns() >= outsiders->next_tending_ns)
        tend(outsiders, false);
    return MIN(plan_reading(outsiders), outsiders->next_tending_ns);
}

void outsiders_settle(struct outsiders *outsiders)
{
    outsiders->has_settled = true;
    if (outsiders->is_open)
        tend(outsiders, true);
    for (struct outsider *each = outsiders->first; each; each = each->next)
        outsider_adopt(each, outsiders_keeper(outsiders, each));
    if (outsiders->run->target.pid)
        outsiders_close(outsiders);
    outsiders->run->ledger->outside_seen_ns = 0;
}

bool outsiders_are_recorded(const struct outsiders *outsiders)
{
    const struct outsider *each = outsiders->first;
    while (each && each->state != OUTSIDER_RECORDED)
        each = each->next;
    return each != NULL;
}
