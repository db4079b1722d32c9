/* Work that is measured by the thread's own CPU clock, so that a loaded machine changes nothing. */
#pragma once

#include "machine.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

/* A function that keeps its name and is neither inlined, cloned nor merged. */
#ifdef __clang__
#define FRAME __attribute__((noinline))
#else
#define FRAME __attribute__((noipa))
#endif

/* After a last call, so that it does not become a jump. */
#define KEEP_FRAME() __asm__ volatile("" ::: "memory")

INLINED double clock_ms(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

INLINED double thread_ms(void)
{
    return clock_ms(CLOCK_THREAD_CPUTIME_ID);
}

/* Some tens of microseconds. */
INLINED void work_a_little(void)
{
    for (int i = 0; i < 50000; i++)
        __asm__ volatile("");
}

struct stint {
    double end_ms;
    unsigned long long next_look; /* By read_counter. */
};

/* Reading a CPU clock lets the scheduler end the time slice there and then. A thread that does so
 * all the time can leave a shared processor before each of the scheduler ticks, and get no sample.
 */
INLINED int stint_goes_on(struct stint *stint)
{
    unsigned long long now = read_counter();
    if (now < stint->next_look)
        return 1;
    double left_ms = stint->end_ms - thread_ms();
    if (left_ms > 0)
        stint->next_look = now + (unsigned long long)(left_ms * 1e6);
    return left_ms > 0;
}

#define REPEAT_FOR_MS(ms) \
    for (struct stint stint_ = { thread_ms() + (ms), 0 }; stint_goes_on(&stint_);)

INLINED void burn(double ms)
{
    REPEAT_FOR_MS (ms) {
        work_a_little();
    }
}

/* Unlike assert, no build type turns it off. */
#define REQUIRE(condition) require(!!(condition), #condition)

INLINED void require(int holds, const char *condition)
{
    if (!holds) {
        fprintf(stderr, "test program: not true: %s\n", condition);
        exit(99);
    }
}

INLINED double number_argument(int argc, char **argv, int at)
{
    REQUIRE(at < argc);
    return strtod(argv[at], NULL);
}

INLINED pthread_t start_thread(void *(*routine)(void *), void *argument)
{
    pthread_t thread;
    REQUIRE(pthread_create(&thread, NULL, routine, argument) == 0);
    return thread;
}
