/* Requests with trace ids, and the other occasions for a dump. The ids of request N are all bytes
 * of 0xNN, and of 0xN0. */
#include "steps.h"

#include <signal.h>
#include <sys/time.h>
#include <sys/wait.h>

static void enter(int request)
{
    unsigned char trace[16], span[8];
    memset(trace, request * 0x11, sizeof trace);
    memset(span, request * 0x10, sizeof span);
    flyrec_context_set(trace, span);
}

static flyrec_event *request_event(void)
{
    static flyrec_event *event;
    return event ? event : (event = NUMBERED("test.Request"));
}

static void *volatile kept;

FRAME static void serve_first(void)
{
    burn(100);
    EMIT(request_event(), 1);
}

FRAME static void serve_second(void)
{
    burn(100);
    kept = malloc(8 << 20);
    sleep_ms(200);
    EMIT(request_event(), 2);
}

FRAME static void do_chores(void)
{
    burn(100);
    EMIT(request_event(), 0);
}

FRAME static void *help_first(void *unused)
{
    enter(1);
    burn(100);
    return unused;
}

static void requests(void)
{
    enter(1);
    serve_first();
    enter(2);
    serve_second();
    flyrec_context_clear();
    do_chores();
}

static void helpers(void)
{
    pthread_join(start_thread(help_first, NULL), NULL);
    if (fork() == 0)
        exit(help_first(NULL) != NULL);
    wait(NULL);
}

static void interrupt(int signal)
{
    (void)signal;
    enter(3);
}

/* Ticks, and a handler's own calls, come in the middle of these. */
static void churn(void)
{
    struct itimerval often = { { 0, 200 }, { 0, 200 } }, never = { { 0, 0 }, { 0, 0 } };
    unsigned char ids[2][24];
    for (int i = 0; i < 2; i++) {
        memset(ids[i], (i + 1) * 0x11, 16);
        memset(ids[i] + 16, (i + 1) * 0x10, 8);
    }
    signal(SIGALRM, interrupt);
    setitimer(ITIMER_REAL, &often, NULL);
    REPEAT_FOR_MS (400) {
        for (int i = 0; i < 1000; i++)
            flyrec_context_set(ids[i & 1], ids[i & 1] + 16);
    }
    setitimer(ITIMER_REAL, &never, NULL);
}

FRAME static void dawdle(void)
{
    burn(150);
    KEEP_FRAME();
}

static void slow(void)
{
    enter(4);
    flyrec_ticks start = flyrec_now();
    dawdle();
    flyrec_commit(request_event(), start, &(struct numbered){ 4 });
    flyrec_context_clear();
}

static void quick(void)
{
    EMIT(request_event(), 5);
}

static void storm(void)
{
    for (int i = 0; i < 1000; i++)
        EMIT(request_event(), i);
}

static void flood(void)
{
    for (int i = 0; i < 60000; i++) {
        EMIT(request_event(), (int64_t)i << 32);
        if (i % 300 == 0)
            sleep_ms(1);
    }
}

/* Each has a sample of its own. */
static void spans(void)
{
    for (uint64_t span = 1; span <= 20000; span++) {
        flyrec_context_set(NULL, &span);
        free(kept = malloc(1 << 16));
    }
}

static void ask(void)
{
    flyrec_trigger("the queue is \033[31mfull");
}

static void grow(void)
{
    memset(kept = malloc(64 << 20), 1, 64 << 20);
}

static void rest(void)
{
    sleep_ms(400);
}

/* Waits for the file `go`, and takes it away. */
static void wait_for_go(void)
{
    puts("waiting");
    fflush(stdout);
    WAIT_UNTIL(unlink("go") == 0);
}

static void spin_until_go(void)
{
    while (unlink("go") != 0)
        burn(20);
}

static void take_commands(void)
{
    REQUIRE(flyrec_listen() == 0);
}

static void die(void)
{
    raise(SIGKILL);
}

MAIN(STEP(requests), STEP(helpers), STEP(churn), STEP(slow), STEP(quick), STEP(storm), STEP(flood),
     STEP(spans), STEP(ask), STEP(grow), STEP(rest), STEP(wait_for_go), STEP(spin_until_go),
     STEP(take_commands), STEP(die))
