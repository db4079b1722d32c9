/* Built by the tests for an old glibc. Each scenario meets something in which releases differ. */
#include "../scenario.h"

#include <dlfcn.h>
#include <errno.h>
#include <gnu/libc-version.h>
#include <signal.h>
#include <spawn.h>

FRAME static void compute(void)
{
    burn(300);
}

static void *run_compute(void *unused)
{
    compute();
    return unused;
}

static void family(void)
{
    pthread_join(start_thread(run_compute, NULL), NULL);
    run_in_child(compute);
}

static void killed(void)
{
    compute();
    raise(SIGKILL);
}

/* The last thread ends the process, and flushes stdout. */
static void orphan(void)
{
    fputs("unflushed\n", stdout);
    start_thread(run_compute, NULL);
    pthread_exit(NULL);
}

FRAME static void wait_on(clockid_t clock)
{
    pthread_condattr_t attributes;
    pthread_cond_t condition;
    pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    struct timespec until;
    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, clock);
    pthread_cond_init(&condition, &attributes);
    pthread_mutex_lock(&mutex);
    clock_gettime(clock, &until);
    until.tv_sec++;
    REQUIRE(pthread_cond_timedwait(&condition, &mutex, &until) == ETIMEDOUT);
}

static void conditions(void)
{
    wait_on(CLOCK_MONOTONIC);
    wait_on(CLOCK_REALTIME);
}

/* The oldest posix_spawn would have a shell run a file without "#!". A program that looks for a
 * function must not find one that its libc lacks. */
static void versions(void)
{
    pid_t child;
    int failure = posix_spawn(&child, arguments[0], NULL, NULL, arguments, NULL);
    REQUIRE(failure == ENOEXEC);
    int minor = (int)strtol(gnu_get_libc_version() + strlen("2."), NULL, 10);
    REQUIRE(!dlsym(RTLD_DEFAULT, "pthread_cond_clockwait") == (minor < 30));
    REQUIRE(!dlsym(RTLD_DEFAULT, "execveat") == (minor < 34));
}

static void *wait_for_child(void *by_shell)
{
    if (by_shell)
        REQUIRE(system("exec sleep 60") == 0); // NOLINT(cert-env33-c)
    else
        wait(NULL);
    return NULL;
}

static void cancelled(void)
{
    pid_t child = fork();
    alarm(30);
    if (!child)
        pause();
    for (int i = 0; i < 2; i++) {
        void *result = NULL;
        pthread_t thread = start_thread(wait_for_child, i ? &child : NULL);
        REQUIRE(pthread_cancel(thread) == 0 && pthread_join(thread, &result) == 0);
        REQUIRE(result == PTHREAD_CANCELED);
    }
    kill(child, SIGKILL);
}

SCENARIOS(SCENARIO(family), SCENARIO(killed), SCENARIO(orphan), SCENARIO(conditions),
          SCENARIO(versions), SCENARIO(cancelled))
