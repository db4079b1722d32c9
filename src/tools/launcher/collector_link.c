#include "tools/launcher/collector_link.h"

#include "base/clock.h"
#include "base/text.h"
#include "protocol/run.h"
#include "tools/cli/message.h"
#include "tools/launcher/collector_main.h"
#include "tools/tree/process_tree.h"

#include <errno.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

/* After this many collectors in a row have lived less than a second, each next one waits as long.
 * At the end, the launcher stops replacing them. */
enum { HASTY_STARTS = 20, REST_MS = 1000, EXIT_PATIENCE_MS = 200 };

/* Otherwise a search for the command by its arguments would find the collector too. */
static void retitle(char *const *argv)
{
    while (argv[1])
        argv++;
    size_t size = (size_t)(*argv + strlen(*argv) - program_invocation_name);
    memset(program_invocation_name, 0, size);
    text_copy(program_invocation_name, size, RUN_COLLECTOR_NAME);
}

/* Through a second fork, so that the command stays the launcher's only child. */
static _Noreturn void spawn(const struct collector_link *link, int socket)
{
    struct run *run = link->run;
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, NULL);
    retitle(link->argv);
    pid_t pid = fork();
    if (pid == 0) {
        run->ledger->collector_pid = getpid();
        collector_main(run, socket);
    }
    if (pid > 0)
        run_name_collector(run->folder, pid);
    _exit(0);
}

void collector_link_start(struct collector_link *link)
{
    uint64_t now_ns = clock_monotonic_ns();
    link->short_lives = now_ns - link->started_ns < NS_PER_S ? link->short_lives + 1 : 0;
    link->started_ns = now_ns;
    link->socket = -1;
    link->run->ledger->collector_pid = 0;
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends))
        return;
    pid_t pid = fork();
    if (pid == 0) {
        close(ends[0]);
        spawn(link, ends[1]);
    }
    close(ends[1]);
    link->socket = ends[0];
    if (pid > 0 && run_needs_ptracer())
        waitpid(pid, NULL, 0);
}

static void let_go(struct collector_link *link)
{
    struct ledger *ledger = link->run->ledger;
    ledger->dead_collectors += ledger->collector_pid && link->socket >= 0 && !ledger->is_finished;
    file_close(link->socket);
    link->socket = -1;
}

/* Passes its messages on, unless stderr would keep us from our signals. True if it has finished,
 * which it says by a NUL, or died. */
static bool hear(struct collector_link *link)
{
    for (char text[sizeof((struct error *)NULL)->text];;) {
        ssize_t size = recv(link->socket, text, sizeof text, MSG_DONTWAIT);
        if (size <= 0 || !*text)
            return size >= 0 || (errno != EAGAIN && errno != EINTR);
        struct pollfd messages = { STDERR_FILENO, POLLOUT, 0 };
        if (poll(&messages, 1, 0) > 0 && messages.revents == POLLOUT)
            say("%.*s", (int)size, text);
    }
}

void collector_link_tend(struct collector_link *link, bool is_readable)
{
    if (is_readable && hear(link))
        let_go(link);
    bool has_rested = clock_monotonic_ns() - link->started_ns >= NS_PER_S;
    if (link->socket < 0 && (link->short_lives < HASTY_STARTS || has_rested))
        collector_link_start(link);
}

void collector_link_supervise(struct collector_link *link, struct child *child)
{
    while (!child->ended) {
        bool is_readable = child_wait(child, link->socket, link->socket < 0 ? REST_MS : -1);
        if (!child->ended)
            collector_link_tend(link, is_readable);
    }
}

/* Until it has finished or died. One that someone has stopped is continued. */
static void await_collector(struct collector_link *link)
{
    const struct ledger *ledger = link->run->ledger;
    struct pollfd wait = { link->socket, POLLIN, 0 };
    send(link->socket, "", 1, MSG_NOSIGNAL);
    for (int ready; (ready = poll(&wait, 1, REST_MS)) == 0 || (ready > 0 && !hear(link));)
        if (!ready && ledger->collector_pid)
            kill(ledger->collector_pid, SIGCONT);
}

void collector_link_finish(struct collector_link *link, const struct child *child)
{
    struct run *run = link->run;
    struct ledger *ledger = run->ledger;
    ledger->command_status = child->status;
    ledger->command_reaping = child->reaping;
    ledger->command_has_ended = true;
    for (unsigned starts = 0; !ledger->is_finished && starts < HASTY_STARTS; starts++) {
        if (link->socket < 0)
            collector_link_start(link);
        if (link->socket >= 0)
            await_collector(link);
        if (!ledger->is_finished)
            let_go(link);
    }
    /* No collector can run, as when the user may have no more processes. */
    if (!ledger->is_finished) {
        struct process_tree tree;
        process_tree_open(&tree, run);
        process_tree_finish(&tree);
        process_tree_free(&tree);
    }
    run_load_lists(run);
    /* It stays only for the processes that outlive the command. */
    if (link->socket >= 0 && !run->lists[RUN_SURVIVORS].count)
        poll(&(struct pollfd){ link->socket, POLLRDHUP, 0 }, 1, EXIT_PATIENCE_MS);
    let_go(link);
}
