#include "tools/launcher/collector_main.h"

#include "base/clock.h"
#include "base/text.h"
#include "protocol/run.h"
#include "tools/collector/members.h"
#include "tools/tree/budget.h"
#include "tools/tree/liveness.h"
#include "tools/tree/stale_files.h"
#include "tools/tree/surviving_jvms.h"
#include "tools/tree/tree_commands.h"
#include "tools/tree/tree_watch.h"

#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

/* Sweeps get rarer while no process comes or goes. */
#define SHORTEST_REST_NS (100 * NS_PER_MS)
#define LONGEST_REST_NS NS_PER_S

#define RELAX_AFTER_NS (30 * NS_PER_S)

struct collector {
    struct run *run;
    int launcher;              /* Negative once it has gone. */
    struct process_id command; /* Watched only from then on. */
    struct process_tree tree;
    struct budget budget;
    struct tree_commands commands;
    struct tree_watch watch;
};

/* The collector closes the launcher's descriptors, so it reaches them through /proc. */
static void redirect_output(struct run *run)
{
    static const char *const aliases[][2] = {
        { "/dev/fd/", "" }, { "/proc/self/fd/", "" }, { "/dev/stdout", "1" }, { "/dev/stderr", "2" }
    };
    char rest[32];
    for (size_t i = 0; i < COUNT_OF(aliases); i++)
        if (text_starts_with(run->pattern, aliases[i][0]) &&
            text_copy(rest, sizeof rest, run->pattern + strlen(aliases[i][0])))
            snprintf(run->pattern, PATH_MAX, "/proc/%" PRIu64 "/fd/%s%s", run->launcher.pid,
                     aliases[i][1], rest);
}

static void close_between(int first, int last)
{
    if (first > last || sys_call(SYS_close_range, first, last, 0) == 0)
        return;
    for (long fd = first, end = MIN(sysconf(_SC_OPEN_MAX), (long)MIB); fd <= last && fd < end; fd++)
        close((int)fd);
}

/* Whoever reads the command's output waits until all have closed it. */
static void drop_descriptors(int kept, int also_kept)
{
    int low = MIN(kept, also_kept);
    int high = MAX(kept, also_kept);
    close_between(0, low - 1);
    close_between(low + 1, high - 1);
    close_between(high + 1, INT_MAX);
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        if (open("/dev/null", O_RDWR) < 0)
            open("/", O_PATH);
}

/* What ends the command must not end the collector, which has its recording to finish. */
static void detach(struct run *run, int launcher)
{
    static const int faults[] = { SIGSEGV, SIGBUS, SIGILL, SIGFPE };
    sigset_t all;
    sigfillset(&all);
    for (size_t i = 0; i < COUNT_OF(faults); i++)
        sigdelset(&all, faults[i]);
    sigprocmask(SIG_SETMASK, &all, NULL);
    setpgid(0, 0);
    prctl(PR_SET_NAME, RUN_COLLECTOR_NAME);
    drop_descriptors(launcher, run->lock);
    redirect_output(run);
    sys_call(SYS_chdir, "/");
    /* It holds a few descriptors for each living process. */
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){ limit.rlim_max, limit.rlim_max });
}

static void hear_launcher(struct collector *collector)
{
    char byte;
    ssize_t got = recv(collector->launcher, &byte, 1, MSG_DONTWAIT);
    if (got > 0 || (got < 0 && errno == EAGAIN))
        return;
    close(collector->launcher);
    collector->launcher = -1;
    collector->command =
        liveness_identify(collector->run->ledger->command_pid, &collector->run->launcher);
    tree_commands_take_own_pid(&collector->commands);
}

static bool command_has_ended(const struct collector *collector)
{
    uint64_t end_ns = collector->run->ledger->end_ns;
    if (collector->run->target.pid &&
        (collector->launcher < 0 || (end_ns && clock_monotonic_ns() >= end_ns)))
        collector->run->ledger->command_has_ended = true;
    return collector->run->ledger->command_has_ended ||
           (collector->launcher < 0 &&
            !liveness_find(&collector->command, &collector->run->launcher));
}

/* Waits until then at most, and answers whoever asks meanwhile. */
static void serve(struct collector *collector, uint64_t until_ns)
{
    struct attach_server *server = &collector->commands.server;
    struct pollfd waits[1 + ATTACH_MAX_WAITS] = { { collector->launcher, POLLIN, 0 } };
    size_t count = 1 + attach_server_waits(server, waits + 1);
    until_ns = MIN(until_ns, watcher_due_ns(&collector->watch.watcher));
    struct timespec timeout = timespec_from_ns(until_ns - MIN(clock_monotonic_ns(), until_ns));
    int ready = ppoll(waits, count, &timeout, NULL);
    if (ready < 0)
        nanosleep(&timeout, NULL);
    if (ready < 0 || waits[0].revents)
        hear_launcher(collector);
    if (ready > 0 || server->connections)
        attach_server_serve(server);
}

static void follow_command(struct collector *collector)
{
    uint64_t rest_ns = SHORTEST_REST_NS;
    uint64_t relax_ns = UINT64_MAX;
    for (uint64_t sweep_ns = clock_monotonic_ns() + rest_ns; !command_has_ended(collector);) {
        tree_watch_tend(&collector->watch);
        if (clock_monotonic_ns() < sweep_ns) {
            serve(collector, sweep_ns);
            continue;
        }
        bool is_busy = process_tree_sweep(&collector->tree, false);
        budget_keep(&collector->budget, &collector->tree);
        tree_commands_tend(&collector->commands);
        rest_ns = is_busy ? SHORTEST_REST_NS : MIN(2 * rest_ns, LONGEST_REST_NS);
        sweep_ns = clock_monotonic_ns() + rest_ns;
        /* Together with the members' thread, which costs less than two wake-ups apart. */
        sweep_ns -= rest_ns == LONGEST_REST_NS ? sweep_ns % LONGEST_REST_NS : 0;
        if (is_busy) {
            relax_ns = sweep_ns + RELAX_AFTER_NS;
        } else if (sweep_ns > relax_ns) {
            process_tree_relax(&collector->tree);
            relax_ns = UINT64_MAX;
        }
        /* Even when sweeps take all the time, clients and the launcher are heard. */
        serve(collector, sweep_ns);
    }
}

void collector_main(struct run *run, int launcher)
{
    static struct collector collector;
    detach(run, launcher);
    collector.run = run;
    collector.launcher = launcher;
    run_relock(run);
    process_tree_open(&collector.tree, run);
    tree_watch_open(&collector.watch, &collector.tree, launcher);
    tree_commands_open(&collector.commands, &collector.tree);

    struct members *members = members_start(run);
    follow_command(&collector);
    tree_commands_close(&collector.commands);
    members_settle(members);
    tree_watch_read_rest(&collector.watch);
    process_tree_finish(&collector.tree);
    tree_watch_close(&collector.watch);
    run->ledger->is_finished = true;
    send(collector.launcher, "", 1, MSG_NOSIGNAL);

    members_release(members);
    if (run->has_jvm_events)
        surviving_jvms_collect(&collector.tree);
    members_finish(members);
    stale_files_remove_folders(run);
    file_close(collector.launcher);
    _exit(0);
}
