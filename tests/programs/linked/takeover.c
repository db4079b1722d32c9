/* A linked program that takes or blocks signals where no interposer sees it. */
#include "steps.h"

#include <signal.h>

static volatile sig_atomic_t calls;

static void count(int number)
{
    (void)number;
    calls++;
}

static void take(void)
{
    REQUIRE(sigaction(SIGURG, &(struct sigaction){ .sa_handler = count }, NULL) == 0);
}

/* As a probe of the processor does. Our handler then lacks SA_SIGINFO. */
static void borrow(void)
{
    signal(SIGURG, signal(SIGURG, SIG_IGN));
}

/* Until sample signals have stopped coming to the handler. */
static void await_quiet(void)
{
    double end = clock_ms(CLOCK_MONOTONIC) + 60e3;
    do {
        REQUIRE(clock_ms(CLOCK_MONOTONIC) < end);
        calls = 0;
        burn(30);
        sleep_ms(100);
    } while (calls);
}

FRAME static void work(void)
{
    burn(100);
    printf("calls %d\n", calls);
}

static void *work_blocked(void *unused)
{
    burn(400);
    return unused;
}

static void block(void)
{
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, NULL);
    pthread_join(start_thread(work_blocked, NULL), NULL);
}

static void guard(void)
{
    REQUIRE(sigaction(SIGSEGV, &(struct sigaction){ .sa_handler = count }, NULL) == 0);
}

static void inspect(void)
{
    struct sigaction segv;
    struct sigaction bus;
    REQUIRE(sigaction(SIGSEGV, NULL, &segv) == 0 && sigaction(SIGBUS, NULL, &bus) == 0);
    printf("kept %d\nwatched %d\n", segv.sa_handler == count, bus.sa_handler != SIG_DFL);
}

MAIN(STEP(take), STEP(borrow), STEP(await_quiet), STEP(work), STEP(block), STEP(guard),
     STEP(inspect))
