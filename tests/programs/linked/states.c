/* Threads in every state for Thread.print, and changes of affinity for the rate. */
#include "steps.h"

#include <alloca.h>
#include <dlfcn.h>
#include <poll.h>
#include <sched.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <unistd.h>

static atomic_int started;
static sem_t never;

static void announce(const char *name)
{
    pthread_setname_np(pthread_self(), name);
    started++;
}

/* No handler restarts these two calls, so any signal would end the program. */
FRAME static void *sleep_here(void *name)
{
    announce(name);
    nanosleep(&(struct timespec){ .tv_sec = 1000 }, NULL);
    _exit(98);
}

FRAME static void *poll_here(void *name)
{
    announce(name);
    poll(NULL, 0, -1);
    _exit(98);
}

FRAME static void *park_here(void *name)
{
    announce(name);
    while (sem_wait(&never) != 0)
        continue;
    return NULL;
}

FRAME static void *spin_here(void *name)
{
    announce(name);
    while (started)
        work_a_little();
    return NULL;
}

static void *spin_deaf(void *name)
{
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, NULL);
    return spin_here(name);
}

FRAME static void *need_frame_pointer(void *name)
{
    void *room = alloca(strlen(name));
    __asm__ volatile("" : : "r"(room) : "memory");
    announce(name);
    raw_call(SYS_ppoll, 0, 0, 0, 0); /* With no callee that would save the frame pointer. */
    _exit(98);
}

static void start(void *(*routine)(void *), void *argument)
{
    int before = started;
    start_thread(routine, argument);
    WAIT_UNTIL(started > before);
}

static void blocked(void)
{
    sem_init(&never, 0, 0);
    printf("semaphore 0x%016lx\n", (unsigned long)&never);
    start(sleep_here, "sleeper");
    start(poll_here, "poller");
    start(park_here, "parker");
    start(need_frame_pointer, "cut");
    start(park_here, "a\"\nb\033[m\xff");
}

static void in_library(void)
{
    static void (*announcer)(const char *) = announce;
    void *library = dlopen("libsleeper.so", RTLD_NOW);
    REQUIRE(library);
    void *(*routine)(void *);
    *(void **)&routine = dlsym(library, "sleep_in_library");
    start(routine, &announcer);
}

static void crowd(void)
{
    for (int i = 0; i < 150; i++)
        start(sleep_here, "crowd");
}

static void *doze_here(void *name)
{
    announce(name);
    while (started)
        sleep_ms(5);
    return NULL;
}

static void dozers(void)
{
    for (int i = 0; i < 32; i++)
        start(doze_here, "dozer");
}

static void running(void)
{
    start(spin_here, "spinner");
}

static void deaf(void)
{
    start(spin_deaf, "deaf");
}

static void *spin_without_urgent(void *name)
{
    sigset_t urgent;
    sigemptyset(&urgent);
    sigaddset(&urgent, SIGURG);
    pthread_sigmask(SIG_BLOCK, &urgent, NULL);
    return spin_here(name);
}

static void half_deaf(void)
{
    start(spin_without_urgent, "half");
}

static void *end_at_once(void *nothing)
{
    return nothing;
}

static void *churn_here(void *name)
{
    announce(name);
    while (started)
        pthread_join(start_thread(end_at_once, NULL), NULL);
    return NULL;
}

static void churn(void)
{
    start(churn_here, "churn");
    for (int i = 0; i < 30; i++)
        command("Thread.print");
}

/* Keeps the calling thread to the first `count` of the processors that the process began with. */
static void use_processors(int count)
{
    static cpu_set_t all;
    if (!CPU_COUNT(&all))
        REQUIRE(sched_getaffinity(0, sizeof all, &all) == 0);
    cpu_set_t some = { 0 };
    for (int cpu = 0; cpu < CPU_SETSIZE && CPU_COUNT(&some) < count; cpu++)
        if (CPU_ISSET(cpu, &all))
            CPU_SET(cpu, &some);
    REQUIRE(sched_setaffinity(0, sizeof some, &some) == 0);
}

/* Each step first gives the recorder time to notice. */
FRAME static void on_two(void)
{
    use_processors(2);
    sleep_ms(600);
    burn(240);
}

FRAME static void on_one(void)
{
    use_processors(1);
    sleep_ms(600);
    burn(240);
}

MAIN(STEP(blocked), STEP(in_library), STEP(crowd), STEP(dozers), STEP(running), STEP(deaf),
     STEP(half_deaf), STEP(churn), STEP(on_two), STEP(on_one))
