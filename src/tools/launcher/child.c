#include "tools/launcher/child.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"
#include "protocol/next_program.h"

#include <errno.h>
#include <inttypes.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static int check_runnable(const char *path)
{
    struct stat status;
    if (stat(path, &status))
        return errno == ENOTDIR ? ENOENT : errno;
    if (S_ISDIR(status.st_mode))
        return EISDIR;
    return access(path, X_OK) ? errno : 0;
}

static int search_path(const char *name, char path[PATH_MAX])
{
    const char *folders = getenv("PATH");
    if (!folders)
        folders = "/bin:/usr/bin";
    int cause = ENOENT;
    for (;; folders++) {
        size_t length = strcspn(folders, ":");
        text_copy(path, length ? MIN(length + 1, PATH_MAX) : PATH_MAX, length ? folders : ".");
        int result = path_append(path, name) ? check_runnable(path) : ENOENT;
        if (!result)
            return 0;
        if (result == EACCES && access(path, F_OK) == 0)
            cause = EACCES;
        folders += length;
        if (!*folders)
            return cause;
    }
}

int child_find(const char *name, char path[PATH_MAX], struct error *error)
{
    int cause = ENOENT;
    if (strchr(name, '/'))
        cause = text_copy(path, PATH_MAX, name) ? check_runnable(path) : ENAMETOOLONG;
    else if (*name)
        cause = search_path(name, path);
    if (cause == ENOENT && !strchr(name, '/'))
        return error_set(error, ENOENT,
                         "cannot run %s: it is not found in PATH; give its path, such as ./%s",
                         name, name);
    return cause ? error_system(error, cause, "cannot run %s", name) : 0;
}

/* Leaves out the job-control signals, which should stop and continue the launcher along with the
 * child, and the signals of the launcher's own faults. */
static void choose_signals(sigset_t *handled)
{
    static const int left_alone[] = { SIGTSTP, SIGTTIN, SIGTTOU, SIGSEGV, SIGBUS, SIGILL, SIGFPE };
    sigfillset(handled);
    for (size_t i = 0; i < COUNT_OF(left_alone); i++)
        sigdelset(handled, left_alone[i]);
}

static void hand_over(const char *variable, uint64_t launchers, uint64_t own)
{
    char text[24];
    const char *value = getenv(variable);
    snprintf(text, sizeof text, "%" PRIu64, launchers);
    if (!value || !text_equal(value, text))
        return;
    snprintf(text, sizeof text, "%" PRIu64, own);
    setenv(variable, text, true);
}

/* The inode of a pidfd, which since Linux 6.9 no other process has had. */
static uint64_t unique_id(pid_t pid)
{
    struct stat status = { 0 };
    int fd = (int)sys_call(SYS_pidfd_open, pid, 0);
    fstat(fd, &status);
    file_close(fd);
    return status.st_ino;
}

/* systemd addresses its sockets and its watchdog to the pid that it started. The command would
 * ignore them unless they name its own pid. */
static void take_over_from_launcher(pid_t launcher)
{
    static const char *const variables[] = { "LISTEN_PID", "WATCHDOG_PID", "SYSTEMD_EXEC_PID" };
    for (size_t i = 0; i < COUNT_OF(variables); i++)
        hand_over(variables[i], (uint64_t)launcher, (uint64_t)getpid());
    if (getenv("LISTEN_PIDFDID"))
        hand_over("LISTEN_PIDFDID", unique_id(launcher), unique_id(getpid()));
}

static void execute(const char *path, char *const *argv)
{
    struct next_program next = { .folder = AT_FDCWD, .path = path, .environment = environ };
    size_t room_bytes = next_program_examine(&next);
    char line[RUN_NOTE_BYTES];
    if (next.lacks_recorder)
        next_program_hand_over(&next, 0, argv, line);
    execvpe(path, argv, room_bytes ? next_program_environment(&next, alloca(room_bytes)) : environ);
}

int child_start(struct child *child, const char *path, char *const *argv, struct error *error)
{
    int report[2];
    if (pipe2(report, O_CLOEXEC))
        return error_system(error, errno, "cannot run %s", argv[0]);
    sigset_t inherited_mask;
    choose_signals(&child->handled);
    sigprocmask(SIG_BLOCK, &child->handled, &inherited_mask);
    /* While SIGCHLD is ignored, there is no status to wait for. */
    sighandler_t inherited_action = signal(SIGCHLD, SIG_DFL);

    pid_t launcher = getpid();
    child->pid = fork();
    int cause = errno;
    if (child->pid == 0) {
        if (child->announced_pid)
            *child->announced_pid = getpid();
        signal(SIGCHLD, inherited_action);
        sigprocmask(SIG_SETMASK, &inherited_mask, NULL);
        take_over_from_launcher(launcher);
        execute(path, argv);
        file_write(report[1], &errno, sizeof errno);
        _exit(1);
    }
    close(report[1]);
    bool failed = child->pid < 0 || read(report[0], &cause, sizeof cause) == sizeof cause;
    close(report[0]);
    child->signals = signalfd(-1, &child->handled, SFD_CLOEXEC);
    if (failed && child->pid > 0)
        waitpid(child->pid, NULL, 0);
    return failed ? error_system(error, cause, "cannot run %s", argv[0]) : 0;
}

/* As pid 1 of a container, the launcher inherits every orphan. */
static void check_on(struct child *child)
{
    int status;
    struct rusage usage;
    for (pid_t ended; !child->ended && (ended = wait4(-1, &status, WNOHANG, &usage)) > 0;) {
        if (ended != child->pid)
            continue;
        child->status = status;
        child->cpu_ns = timeval_to_ns(usage.ru_utime) + timeval_to_ns(usage.ru_stime);
        child->reaping = (struct reaping){ clock_monotonic_ns(), status, usage };
        child->ended = true;
    }
}

/* What the terminal sends goes to the whole process group, except a hang-up, which goes to the
 * leader of the session. */
static bool is_for_child(const struct child *child, const siginfo_t *info)
{
    if (info->si_code == SI_KERNEL)
        return info->si_signo == SIGALRM || (info->si_signo == SIGHUP && getsid(0) == getpid());
    return info->si_code <= SI_USER && info->si_pid != child->pid && info->si_pid != getpid();
}

bool child_wait(struct child *child, int fd, int timeout_ms)
{
    enum { BLIND_REST_MS = 20 };
    /* Also for a process that ended before SIGCHLD was blocked. */
    check_on(child);
    if (child->ended)
        return false;
    struct pollfd waits[] = { { fd, POLLIN, 0 }, { child->signals, POLLIN, 0 } };
    if (poll(waits, COUNT_OF(waits), child->signals < 0 ? BLIND_REST_MS : timeout_ms) < 0)
        poll(NULL, 0, BLIND_REST_MS);
    siginfo_t info;
    if (sigtimedwait(&child->handled, &info, &(struct timespec){ 0 }) > 0 &&
        is_for_child(child, &info))
        kill(child->pid, info.si_signo);
    return waits[0].revents;
}

int child_pass_on_status(const struct child *child)
{
    if (!WIFSIGNALED(child->status))
        return WEXITSTATUS(child->status);
    int number = WTERMSIG(child->status);
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, number);
    /* A core of the launcher would replace the command's. */
    prctl(PR_SET_DUMPABLE, 0);
    signal(number, SIG_DFL);
    sigprocmask(SIG_UNBLOCK, &only, NULL);
    raise(number);
    return 128 + number;
}
