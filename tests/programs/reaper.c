/* Waits for children in each way that libc has, and prints what the calls gave. */
#include "scenario.h"

#include <errno.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/syscall.h>

static pid_t child_that_exits(int status)
{
    pid_t child = fork();
    if (child == 0)
        _exit(status);
    return child;
}

static pid_t child_that_waits(void)
{
    pid_t child = fork();
    if (child == 0)
        for (;;)
            pause();
    return child;
}

static void each_call(void)
{
    int status;
    struct rusage usage = { 0 };
    siginfo_t info;
    errno = EDOM;
    pid_t child = child_that_exits(11);
    REQUIRE(wait(NULL) == child);
    child = child_that_exits(12);
    REQUIRE(waitpid(child, &status, 0) == child && WEXITSTATUS(status) == 12);
    child = child_that_exits(13);
    REQUIRE(wait3(&status, 0, &usage) == child && usage.ru_maxrss > 0);
    child = child_that_exits(14);
    REQUIRE(wait4(child, NULL, 0, NULL) == child);
    child = child_that_exits(15);
    REQUIRE(waitid(P_PID, (id_t)child, &info, WEXITED | WNOWAIT) == 0 && info.si_status == 15);
    REQUIRE(waitid(P_ALL, 0, &info, WEXITED) == 0 && info.si_pid == child && info.si_status == 15);

    child = child_that_waits();
    REQUIRE(waitid(P_ALL, 0, &info, WEXITED | WNOHANG) == 0 && info.si_pid == 0);
    REQUIRE(waitpid(child, &status, WNOHANG) == 0 && kill(child, SIGSTOP) == 0);
    REQUIRE(waitpid(child, &status, WUNTRACED) == child && WIFSTOPPED(status));
    REQUIRE(kill(child, SIGCONT) == 0);
    REQUIRE(waitid(P_ALL, 0, &info, WCONTINUED) == 0 && info.si_code == CLD_CONTINUED);
    REQUIRE(kill(child, SIGKILL) == 0 && waitid(P_ALL, 0, NULL, WEXITED) == 0);
    REQUIRE(errno == EDOM);

    REQUIRE(wait(&status) == -1 && errno == ECHILD);
    REQUIRE(waitid(P_ALL, 0, &info, 0) == -1 && errno == EINVAL);
    int *volatile nowhere = (int *)8;
    REQUIRE(waitpid(child_that_exits(16), nowhere, 0) == -1 && errno == EFAULT);
}

static void *wait_for_good(void *by_waitid)
{
    siginfo_t info;
    if (by_waitid)
        waitid(P_ALL, 0, &info, WEXITED);
    else
        wait(NULL);
    return NULL;
}

static void leave_by_call(void)
{
    syscall(SYS_exit_group, 9);
}

static void cancelled(void)
{
    pid_t child = child_that_waits();
    alarm(60);
    for (int i = 0; i < 2; i++) {
        pthread_t thread;
        void *result = NULL;
        REQUIRE(pthread_create(&thread, NULL, wait_for_good, i ? &child : NULL) == 0);
        REQUIRE(pthread_cancel(thread) == 0 && pthread_join(thread, &result) == 0);
        REQUIRE(result == PTHREAD_CANCELED);
    }
    REQUIRE(kill(child, SIGKILL) == 0 && wait(NULL) == child);
}

// NOLINTBEGIN(cert-env33-c)
static void close_pipe_to(const char *command, int status)
{
    FILE *stream = popen(command, "r");
    REQUIRE(stream && pclose(stream) == status);
}

/* Its argument is a command that uses CPU time. */
static void shells(void)
{
    REQUIRE(system(NULL) && system("exit 21") == W_EXITCODE(21, 0));
    REQUIRE(system("kill -KILL $$") == SIGKILL && system(arguments[0]) == 0);
    close_pipe_to("exit 22", W_EXITCODE(22, 0));
    close_pipe_to("kill -TERM $$", SIGTERM);
    close_pipe_to(arguments[0], 0);
}

static void *run_for_good(void *unused)
{
    REQUIRE(system("exec sleep 600") == 0);
    return unused;
}

static sigjmp_buf timeout;

static void time_out(int number)
{
    siglongjmp(timeout, number);
}

static void shell_signals(void)
{
    alarm(60);
    signal(SIGINT, SIG_DFL);
    signal(SIGQUIT, SIG_IGN);
    REQUIRE(system("kill -INT $PPID; kill -QUIT $$; kill -INT $$") == SIGINT);
    pthread_t thread = start_thread(run_for_good, NULL);
    void *result = NULL;
    REQUIRE(pthread_cancel(thread) == 0 && pthread_join(thread, &result) == 0);
    REQUIRE(result == PTHREAD_CANCELED && wait(NULL) == -1);
    signal(SIGUSR1, time_out);
    if (!sigsetjmp(timeout, 1))
        REQUIRE(system("until grep -q '^State:.S' /proc/$PPID/status; do :; done; kill -USR1 "
                       "$PPID; exec sleep 600") == 0);
    REQUIRE(wait(NULL) == -1);
    sigset_t mask;
    REQUIRE(sigprocmask(SIG_BLOCK, NULL, &mask) == 0 && !sigismember(&mask, SIGCHLD));
    REQUIRE(signal(SIGINT, SIG_DFL) == SIG_DFL && signal(SIGQUIT, SIG_DFL) == SIG_IGN);
}
// NOLINTEND(cert-env33-c)

static void leave(void)
{
    printf("%d\n", getpid());
    exit(7);
}

SCENARIOS(SCENARIO(each_call), SCENARIO(cancelled), SCENARIO(leave_by_call), SCENARIO(shells),
          SCENARIO(shell_signals), SCENARIO(leave))
