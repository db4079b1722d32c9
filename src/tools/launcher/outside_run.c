#include "tools/launcher/outside_run.h"

#include "base/clock.h"
#include "base/file.h"
#include "protocol/capture_settings.h"
#include "tools/cli/message.h"
#include "tools/outside/access.h"
#include "tools/outside/perf_events.h"
#include "tools/remote/remote_memory.h"

#include <errno.h>
#include <poll.h>
#include <unistd.h>

#define START_PATIENCE_NS (10 * NS_PER_S)
#define LOOK_AGAIN_NS (50 * NS_PER_MS)

/* One of the two kinds of sample is enough to go on. */
static int check_engine(struct outside_run *outside, bool wants_samples, struct error *error)
{
    const struct run *run = &outside->run;
    int pid = run->target.pid;
    int memory_failure = access_check_memory(pid, error);
    if (run->engine == ENGINE_PTRACE)
        return memory_failure;
    int failure = perf_events_probe(remote_newest_thread(pid));
    if (!failure || failure == -ESRCH)
        return 0;
    struct error *warning = &outside->warning;
    access_explain_perf(failure, warning);
    if (run->engine == ENGINE_PERF)
        return error_set(error, -failure, "%s", warning->text);
    error_format(warning, 0, false, NO_CPU_SAMPLES "%s", warning->text);
    if (wants_samples || memory_failure)
        say("%s", warning->text);
    return memory_failure;
}

static bool wants_samples(struct child_env *child_env)
{
    static struct capture_settings settings;
    return !capture_settings_parse(buffer_text(&child_env->capture), &settings) ||
           settings.sample_period_ns;
}

int outside_run_start(struct outside_run *outside, struct child_env *child_env,
                      char *const *operands)
{
    struct run *run = &outside->run;
    struct error error;
    outside->pidfd = (int)sys_call(SYS_pidfd_open, run->target.pid, 0);
    if (access_check(run->target.pid, &run->target.id, &error) ||
        check_engine(outside, wants_samples(child_env), &error) || run_open(run, &error))
        return fail_with(STATUS_FAILED, "%s", error.text);
    run->ledger->command_pid = run->target.pid;
    outside->link = (struct collector_link){ .run = run, .argv = operands, .socket = -1 };
    int failure = child_env_export(child_env, run->folder, &error);
    if (!failure)
        collector_link_start(&outside->link);
    uint64_t deadline_ns = clock_monotonic_ns() + START_PATIENCE_NS;
    while (!failure && !run->ledger->has_attached && outside->link.socket >= 0 &&
           clock_monotonic_ns() < deadline_ns &&
           poll(&(struct pollfd){ outside->link.socket, POLLRDHUP, 0 }, 1, 1) <= 0)
        continue;
    if (!failure && !run->ledger->has_attached)
        failure = error_set(&error, EIO, "the collector did not start");
    if (!failure && run->ledger->has_missed_target)
        failure =
            error_set(&error, ESRCH, "process %d has ended meanwhile, and its pid may be another's",
                      run->target.pid);
    if (!failure)
        return STATUS_OK;
    outside_run_finish(outside);
    return fail_with(STATUS_FAILED, "%s", error.text);
}

bool outside_run_wait(struct outside_run *outside, uint64_t until_ns, const sigset_t *mask)
{
    const struct run *run = &outside->run;
    struct collector_link *link = &outside->link;
    bool may_have_ended = outside->pidfd < 0;
    while (!run->ledger->has_no_targets) {
        uint64_t now_ns = clock_monotonic_ns();
        if ((until_ns && now_ns >= until_ns) || run->ledger->is_finished)
            return false;
        uint64_t rest_ns = may_have_ended || link->socket < 0 ? LOOK_AGAIN_NS : 3600 * NS_PER_S;
        struct timespec timeout =
            timespec_from_ns(until_ns ? MIN(rest_ns, until_ns - now_ns) : rest_ns);
        struct pollfd waits[] = { { link->socket, POLLIN, 0 },
                                  { may_have_ended ? -1 : outside->pidfd, POLLIN, 0 } };
        if (ppoll(waits, COUNT_OF(waits), &timeout, mask) < 0)
            return false;
        may_have_ended |= waits[1].revents != 0;
        if (may_have_ended && !run->target.with_children &&
            !access_is_running(run->target.pid, &run->target.id))
            return true;
        if (!run->ledger->is_finished)
            collector_link_tend(link, waits[0].revents);
    }
    return true;
}

void outside_run_finish(struct outside_run *outside)
{
    const struct run_target *target = &outside->run.target;
    outside->wait_status = access_wait_status(target->pid, &target->id, outside->pidfd);
    file_close(outside->pidfd);
    collector_link_finish(&outside->link, &(struct child){ 0 });
}
