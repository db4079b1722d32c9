/* Signal handlers as language runtimes have them: they leave their stacks, and change masks. */
#include "scenario.h"

#include <errno.h>
#include <poll.h>
#include <sched.h>
#include <setjmp.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <ucontext.h>

#define AUTODISARM ((int)(1U << 31))

int __ppoll_chk(struct pollfd *, nfds_t, const struct timespec *, const sigset_t *,
                size_t); // NOLINT

BURNER(work)

static char alternate[64 << 10], other[256 << 10];
static ucontext_t in_handler, elsewhere;
static char *volatile page;

static int is_on_alternate(const void *address)
{
    return (size_t)((const char *)address - alternate) < sizeof alternate;
}

static void show_stack(const char *when)
{
    stack_t now;
    REQUIRE(sigaltstack(NULL, &now) == 0);
    printf("%s: %zu bytes, flags %x\n", when, now.ss_size, (unsigned)now.ss_flags);
}

static void handle_on_stack(int number, void (*handler)(int, siginfo_t *, void *), int flags)
{
    REQUIRE(sigaltstack(&(stack_t){ alternate, flags, sizeof alternate }, NULL) == 0);
    sigaction(number,
              &(struct sigaction){ .sa_sigaction = handler, .sa_flags = SA_SIGINFO | SA_ONSTACK },
              NULL);
}

/* Meanwhile the kernel takes the alternate stack for free. .NET does this for a null reference. */
static void work_elsewhere(int number, siginfo_t *info, void *context)
{
    static char before[sizeof alternate];
    REQUIRE(number == SIGSEGV && is_on_alternate(__builtin_frame_address(0)) &&
            is_on_alternate(info) && is_on_alternate(context));
    printf("uc_stack: %zu bytes\n", ((ucontext_t *)context)->uc_stack.ss_size);
    show_stack("in the handler");
    getcontext(&elsewhere);
    elsewhere.uc_stack = (stack_t){ other, 0, sizeof other };
    elsewhere.uc_link = &in_handler;
    makecontext(&elsewhere, work, 0);
    size_t from = (size_t)((char *)context - alternate);
    memcpy(before, alternate + from, sizeof alternate - from);
    swapcontext(&in_handler, &elsewhere);
    REQUIRE(memcmp(before, alternate + from, sizeof alternate - from) == 0);
    mprotect(page, 4096, PROT_READ | PROT_WRITE);
}

static void fault_and_leave(int flags)
{
    handle_on_stack(SIGSEGV, work_elsewhere, flags);
    if (arguments[0])
        burn(strtod(arguments[0], NULL));
    page = mmap(NULL, 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    *page = 1;
    show_stack("afterwards");
}

static void leaves(void)
{
    fault_and_leave(0);
}

static void disarms(void)
{
    fault_and_leave(AUTODISARM);
}

static sigjmp_buf escape;

static void on_overflow(int number, siginfo_t *info, void *context)
{
    REQUIRE(is_on_alternate(info) && is_on_alternate(context));
    siglongjmp(escape, number);
}

FRAME static int descend(int depth)
{
    volatile char room[256];
    room[0] = (char)depth;
    return depth < 0 ? 0 : descend(depth + 1) + room[0];
}

static void *overflow_often(void *unused)
{
    handle_on_stack(SIGSEGV, on_overflow, 0);
    REPEAT_FOR_MS (50) {
        if (!sigsetjmp(escape, 1))
            descend(0);
    }
    show_stack("afterwards");
    work();
    return unused;
}

static void overflows(void)
{
    pthread_join(start_thread(overflow_often, NULL), NULL);
}

static sigset_t set_of(int first, int second)
{
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, first);
    sigaddset(&set, second);
    return set;
}

static void show_mask(int number)
{
    sigset_t mask;
    pthread_sigmask(SIG_BLOCK, NULL, &mask);
    printf("%d: blocked are", number);
    for (int other_number = 1; other_number < 32; other_number++)
        if (sigismember(&mask, other_number))
            printf(" %d", other_number);
    puts("");
}

static void block_both(int number)
{
    sigset_t set = set_of(SIGURG, SIGWINCH);
    pthread_sigmask(SIG_BLOCK, &set, NULL);
    show_mask(number);
}

/* SBCL dies if the mask after a handler is not the one before. */
static void blocks(void)
{
    signal(SIGUSR1, block_both);
    raise(SIGUSR1);
    show_mask(0);
    work();
}

static atomic_int arrived, is_over;

static void note_arrival(int number)
{
    arrived = number;
}

static void *spin(void *unused)
{
    while (!is_over)
        work_a_little();
    return unused;
}

/* As Go preempts: no second signal is sent before the first has arrived. */
static void preempts(void)
{
    signal(SIGURG, note_arrival);
    pthread_t thread = start_thread(spin, NULL);
    for (double end_ms = clock_ms(CLOCK_MONOTONIC) + 1500; clock_ms(CLOCK_MONOTONIC) < end_ms;) {
        arrived = 0;
        pthread_kill(thread, SIGURG);
        while (!arrived)
            REQUIRE(clock_ms(CLOCK_MONOTONIC) < end_ms + 20e3);
    }
    is_over = 1;
    pthread_join(thread, NULL);
    work();
}

static void send_soon(int number)
{
    timer_t timer;
    REQUIRE(timer_create(CLOCK_MONOTONIC,
                         &(struct sigevent){ .sigev_notify = SIGEV_SIGNAL, .sigev_signo = number },
                         &timer) == 0);
    timer_settime(timer, 0, &(struct itimerspec){ .it_value.tv_nsec = 30000000 }, NULL);
}

/* The signal is blocked but for the wait, which it must end. */
static void waits(void)
{
    sigset_t all, during = set_of(SIGUSR2, SIGUSR2);
    const struct timespec patience = { .tv_sec = 5 };
    struct epoll_event event;
    int epoll = epoll_create1(0);
    sigfillset(&all);
    const int numbers[] = { SIGURG, SIGWINCH, SIGUSR1 };
    for (size_t i = 0; i < 3; i++)
        sigaction(numbers[i],
                  &(struct sigaction){ .sa_handler = show_mask, .sa_flags = SA_ONSTACK }, NULL);
    sigprocmask(SIG_SETMASK, &all, NULL);
    for (size_t i = 0; i < 3; i++) {
        send_soon(numbers[i]);
        REQUIRE(__ppoll_chk(NULL, 0, &patience, &during, 0) < 0 && errno == EINTR);
        send_soon(numbers[i]);
        REQUIRE(epoll_pwait2(epoll, &event, 1, &patience, &during) < 0 && errno == EINTR);
    }
}

/* No signal is sent, so no wait may fail. Most of its time goes to entering them. */
static void waits_often(void)
{
    sigset_t all, none;
    sigfillset(&all);
    sigemptyset(&none);
    signal(SIGURG, show_mask);
    signal(SIGWINCH, show_mask);
    sigprocmask(SIG_SETMASK, &all, NULL);
    REPEAT_FOR_MS (100) {
        errno = EDOM;
        REQUIRE(ppoll(NULL, 0, &(struct timespec){ 0 }, &none) == 0 && errno == EDOM);
    }
}

static void *keep_setting(void *unused)
{
    while (!is_over)
        signal(SIGSEGV, SIG_DFL);
    return unused;
}

/* Both threads share a processor. The limit ends a real-time thread that spins. */
static void real_time(void)
{
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    REQUIRE(sched_setaffinity(0, sizeof one, &one) == 0);
    REQUIRE(setrlimit(RLIMIT_RTTIME, &(struct rlimit){ 200000, 200000 }) == 0);
    pthread_t thread = start_thread(keep_setting, NULL);
    REQUIRE(sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){ 1 }) == 0);
    for (int i = 0; i < 200; i++) {
        usleep(1000);
        signal(SIGSEGV, SIG_DFL);
    }
    is_over = 1;
    pthread_join(thread, NULL);
}

_Noreturn void __longjmp_chk(sigjmp_buf place, int value); // NOLINT

static void jump_checked(int number)
{
    __longjmp_chk(escape, number);
}

FRAME static void raise_and_come_back(void)
{
    if (!sigsetjmp(escape, 1))
        raise(SIGUSR1);
    puts("back");
}

/* The alternate stack lies above the frame that the jump goes to. */
static void fortified(void)
{
    char above[64 << 10];
    REQUIRE(sigaltstack(&(stack_t){ above, 0, sizeof above }, NULL) == 0);
    sigaction(SIGUSR1, &(struct sigaction){ .sa_handler = jump_checked, .sa_flags = SA_ONSTACK },
              NULL);
    raise_and_come_back();
    sigaltstack(&(stack_t){ .ss_flags = SS_DISABLE }, NULL);
}

static ucontext_t fiber, first_thread, second_thread;
static atomic_bool is_parked;

/* By a raw call, which sees flyrec's stack. */
static void *kernels_stack(void)
{
    stack_t stack = { 0 };
    raw_call(SYS_sigaltstack, 0, (long)&stack, 0, 0);
    return stack.ss_sp;
}

static void preempt(int number)
{
    (void)number;
    swapcontext(&fiber, &first_thread);
}

static void run_fiber(void)
{
    raise(SIGUSR1);
    setcontext(&second_thread);
}

static void *resume_fiber(void *unused)
{
    while (!is_parked)
        sched_yield();
    void *before = kernels_stack();
    swapcontext(&second_thread, &fiber);
    REQUIRE(kernels_stack() == before);
    return unused;
}

/* A scheduler preempts a fiber by a signal, and another thread goes on with it. */
static void migrates(void)
{
    signal(SIGUSR1, preempt);
    pthread_t thread = start_thread(resume_fiber, NULL);
    getcontext(&fiber);
    fiber.uc_stack = (stack_t){ other, 0, sizeof other };
    makecontext(&fiber, run_fiber, 0);
    swapcontext(&first_thread, &fiber);
    is_parked = 1;
    pthread_join(thread, NULL);
    REQUIRE(signal(SIGUSR1, SIG_DFL) == preempt);
}

static void leave_on_libcs_thread(union sigval unused)
{
    (void)unused;
    sigset_t none;
    sigemptyset(&none);
    pthread_sigmask(SIG_SETMASK, &none, NULL);
    burn(1500); /* Until the recorder has found it. */
    leaves();
    exit(0);
}

/* libc starts this thread without pthread_create. */
static void unannounced(void)
{
    timer_t timer;
    struct sigevent event = { .sigev_notify = SIGEV_THREAD,
                              .sigev_notify_function = leave_on_libcs_thread };
    REQUIRE(timer_create(CLOCK_MONOTONIC, &event, &timer) == 0);
    timer_settime(timer, 0, &(struct itimerspec){ .it_value.tv_nsec = 1 }, NULL);
    for (;;)
        pause();
}

static void check_stack(int number, siginfo_t *info, void *context)
{
    REQUIRE(number == SIGUSR1 && is_on_alternate(info) && is_on_alternate(context));
}

/* One handler for all signals, with a full mask, is what Go has too. */
static void catches_all(void)
{
    struct sigaction action = { .sa_sigaction = check_stack, .sa_flags = SA_SIGINFO | SA_ONSTACK };
    sigfillset(&action.sa_mask);
    REQUIRE(sigaltstack(&(stack_t){ alternate, 0, sizeof alternate }, NULL) == 0);
    for (int number = 1; number < NSIG; number++)
        sigaction(number, &action, NULL);
    raise(SIGUSR1);
    work();
}

/* As Redis's crash handler does, and some garbage collectors. */
static void scans(void)
{
    work();
    FILE *maps = fopen("/proc/self/maps", "r");
    for (char line[1024]; fgets(line, sizeof line, maps);) {
        char *rest;
        uintptr_t at = strtoul(line, &rest, 16);
        uintptr_t end = strtoul(rest + 1, &rest, 16);
        if (strncmp(rest, " rw-p 00000000 00:00 ", 21) != 0)
            continue;
        /* Unlike a load, this does not fault if another thread has unmapped it since. */
        for (char byte; at < end; at += (uintptr_t)getpagesize())
            REQUIRE(process_vm_readv(getpid(), &(struct iovec){ &byte, 1 }, 1,
                                     &(struct iovec){ (void *)at, 1 }, 1, 0) == 1 ||
                    msync((void *)at, 1, MS_ASYNC) != 0);
    }
    fclose(maps);
}

SCENARIOS(SCENARIO(fortified), SCENARIO(migrates), SCENARIO(unannounced), SCENARIO(catches_all),
          SCENARIO(leaves), SCENARIO(disarms), SCENARIO(overflows), SCENARIO(blocks),
          SCENARIO(preempts), SCENARIO(waits), SCENARIO(waits_often), SCENARIO(real_time),
          SCENARIO(scans))
