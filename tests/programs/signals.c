/* signals CASE: uses signals in some way, and prints all that it can observe of them. */
#include "burn.h"

#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <setjmp.h>
#include <signal.h>
#include <spawn.h>
#include <stdint.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/select.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

#define SHOW(value) printf("%s = %ld\n", #value, (long)(value))

static volatile sig_atomic_t calls, last_code, blocked_inside, done;
static char **arguments;

FRAME static void *work(void *unused)
{
    burn(100);
    return unused;
}

static int is_blocked(int number)
{
    sigset_t set;
    pthread_sigmask(SIG_BLOCK, NULL, &set);
    return sigismember(&set, number);
}

static int is_pending(int number)
{
    sigset_t set;
    sigpending(&set);
    return sigismember(&set, number);
}

/* All signals for 0. */
static sigset_t change_mask(int how, int number)
{
    sigset_t set = { 0 };
    REQUIRE((number ? sigaddset(&set, number) : sigfillset(&set)) == 0);
    REQUIRE(sigprocmask(how, &set, NULL) == 0);
    return set;
}

static void count(int number)
{
    calls++;
    blocked_inside = is_blocked(number) + 2 * is_blocked(SIGUSR1) + 4 * is_blocked(SIGUSR2);
}

static void count_with_code(int number, siginfo_t *info, void *context)
{
    (void)context;
    last_code = info->si_code;
    count(number);
}

static void show_action(int number)
{
    struct sigaction action;
    REQUIRE(sigaction(number, NULL, &action) == 0);
    printf("%d: default %d, ignored %d, flags %x, mask %lx; %d calls, code %d, blocked %d\n",
           number, action.sa_handler == SIG_DFL, action.sa_handler == SIG_IGN,
           (unsigned)action.sa_flags, action.sa_mask.__val[0], calls, last_code, blocked_inside);
}

static void try_action(void)
{
    show_action(SIGURG);
    raise(SIGURG);
    show_action(SIGURG);
}

static void *end_at_once(void *unused)
{
    return unused;
}

static void handlers(void)
{
    enum { UNSUPPORTED = 0x400 }; /* Programs probe the kernel with it. */
    show_action(SIGSEGV);
    sigaction(
        SIGBUS,
        &(struct sigaction){ .sa_handler = count, .sa_flags = (int)SA_RESETHAND | UNSUPPORTED },
        NULL);
    show_action(SIGBUS);
    try_action();
    const int flags[] = { 0, SA_NODEFER, (int)SA_RESETHAND, SA_RESTART | SA_ONSTACK };
    for (size_t i = 0; i < sizeof flags / sizeof *flags; i++) {
        struct sigaction action = { .sa_sigaction = count_with_code,
                                    .sa_flags = SA_SIGINFO | flags[i] };
        sigaddset(&action.sa_mask, SIGUSR1);
        REQUIRE(sigaction(SIGURG, &action, NULL) == 0);
        try_action();
    }
    SHOW(sysv_signal(SIGURG, count) == SIG_DFL);
    try_action();
    SHOW(sigignore(SIGURG));
    try_action();
    SHOW(sigset(SIGURG, count) == SIG_IGN);
    try_action();
    SHOW(signal(SIGURG, count) == count);
    SHOW(siginterrupt(SIGURG, 1));
    work(NULL);
    try_action();

    /* With a second thread, other handlers are wrapped too. */
    pthread_join(start_thread(end_at_once, NULL), NULL);
    sysv_signal(SIGUSR2, count);
    raise(SIGUSR2);
    show_action(SIGUSR2);
}

static void reset(void)
{
    for (int number = 1; number < NSIG; number++)
        signal(number, SIG_DFL);
    work(NULL);
}

static void reset_in_vfork(void)
{
    signal(SIGURG, count);
    change_mask(SIG_BLOCK, 0);
    if (vfork() == 0) {          // NOLINT
        signal(SIGURG, SIG_DFL); // NOLINT: as Python's subprocess does
        change_mask(SIG_UNBLOCK, SIGURG);
        _exit(0);
    }
    wait(NULL);
    SHOW(is_blocked(SIGURG));
    change_mask(SIG_UNBLOCK, 0);
    work(NULL);
    try_action();
}

static void *work_blocked(void *unused)
{
    work(NULL);
    SHOW(is_blocked(SIGURG));
    SHOW(is_pending(SIGURG));
    return unused;
}

static void blocked(void)
{
    sigset_t all = change_mask(SIG_BLOCK, 0);
    pthread_join(start_thread(work_blocked, NULL), NULL);
    SHOW(sigtimedwait(&all, NULL, &(struct timespec){ 0 }));
}

static void linger(int number)
{
    (void)number;
    while (!done)
        poll(NULL, 0, 1);
}

/* A pending signal holds the new thread up in libc, so that the sampler's scan finds it first. */
static void slow_start(void)
{
    signal(SIGUSR1, linger);
    sigset_t mask = change_mask(SIG_BLOCK, 0);
    kill(getpid(), SIGUSR1);
    sigdelset(&mask, SIGUSR1);
    pthread_attr_t attributes;
    pthread_t thread;
    REQUIRE(pthread_attr_init(&attributes) == 0);
    REQUIRE(pthread_attr_setsigmask_np(&attributes, &mask) == 0);
    REQUIRE(pthread_create(&thread, &attributes, work_blocked, NULL) == 0);
    burn(500);
    done = 1;
    pthread_join(thread, NULL);
}

static void pending(void)
{
    signal(SIGURG, count);
    change_mask(SIG_BLOCK, 0);
    kill(getpid(), SIGURG);
    work(NULL);
    SHOW(calls);
    SHOW(is_pending(SIGURG));
    change_mask(SIG_UNBLOCK, 0);
    SHOW(calls);
}

static void none_left(void)
{
    sigset_t all = change_mask(SIG_BLOCK, 0);
    raise(SIGURG);
    raise(SIGWINCH);
    work(NULL);
    for (int i = 0; i < 3; i++)
        SHOW(sigtimedwait(&all, NULL, &(struct timespec){ 0 }));
}

static void *await_urgent(void *all)
{
    siginfo_t info;
    SHOW(sigwaitinfo(all, &info));
    SHOW(info.si_code);
    SHOW(info.si_pid == getpid());
    return NULL;
}

static void waiter(void)
{
    sigset_t all = change_mask(SIG_BLOCK, 0);
    pthread_t thread = start_thread(await_urgent, &all);
    work(NULL);
    kill(getpid(), SIGURG);
    pthread_join(thread, NULL);
}

/* As PostgreSQL's latches do. */
static void latch(void)
{
    sigset_t urgent = change_mask(SIG_BLOCK, SIGURG);
    int fd = signalfd(-1, &urgent, SFD_NONBLOCK);
    struct signalfd_siginfo info[4];
    work(NULL);
    SHOW(read(fd, info, sizeof info));
    kill(getpid(), SIGURG);
    SHOW(read(fd, info, sizeof info));
    SHOW(info->ssi_code);
}

static void block_all(int number)
{
    (void)number;
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, NULL);
}

static void jumps(void)
{
    static sigjmp_buf place;
    if (!sigsetjmp(place, 1)) {
        change_mask(SIG_BLOCK, 0);
        siglongjmp(place, 1);
    }
    SHOW(is_blocked(SIGURG));
    signal(SIGUSR1, block_all);
    raise(SIGUSR1);
    SHOW(is_blocked(SIGURG));

    static ucontext_t context;
    change_mask(SIG_BLOCK, 0);
    getcontext(&context);
    if (!done++) {
        change_mask(SIG_UNBLOCK, 0);
        setcontext(&context);
    }
    SHOW(is_blocked(SIGURG));
    work(NULL);
}

static void *keep_sending(void *receiver)
{
    while (!done) {
        usleep(20000);
        pthread_kill(*(pthread_t *)receiver, SIGURG);
    }
    return NULL;
}

static void suspends(void)
{
    signal(SIGURG, count);
    change_mask(SIG_BLOCK, 0);
    work(NULL);
    pthread_t self = pthread_self();
    pthread_t sender = start_thread(keep_sending, &self);
    SHOW(sigsuspend(&(sigset_t){ 0 }));
    SHOW(calls > 0);
    calls = 0;
    SHOW(ppoll(NULL, 0, NULL, &(sigset_t){ 0 }));
    SHOW(calls > 0);
    SHOW(is_blocked(SIGURG));
    done = 1;
    pthread_join(sender, NULL);
}

static void *sleep_often(void *unused)
{
    int epoll = epoll_create1(0);
    int failures = 0;
    while (!done) {
        work_a_little();
        failures += poll(NULL, 0, 1) != 0;
        failures += epoll_wait(epoll, &(struct epoll_event){ 0 }, 1, 1) != 0;
        failures += select(0, NULL, NULL, NULL, &(struct timeval){ .tv_usec = 100 }) != 0;
        failures += usleep(100) != 0;
    }
    SHOW(failures);
    return unused;
}

static void sleepers(void)
{
    pthread_t thread = start_thread(sleep_often, NULL);
    errno = EDOM;
    work(NULL);
    SHOW(errno);
    done = 1;
    pthread_join(thread, NULL);
}

static void *work_near_the_end(void *unused)
{
    pthread_attr_t attributes;
    void *low;
    size_t size;
    REQUIRE(pthread_getattr_np(pthread_self(), &attributes) == 0);
    REQUIRE(pthread_attr_getstack(&attributes, &low, &size) == 0);
    thread_ms(); /* Binding it takes more stack than will be left. */
    volatile char *filler = __builtin_alloca((size_t)((char *)&size - (char *)low) - 768);
    *filler = 0;
    work(NULL);
    KEEP_FRAME();
    return unused;
}

static void full_stack(void)
{
    pthread_attr_t attributes;
    pthread_t thread;
    pthread_attr_init(&attributes);
    REQUIRE(pthread_attr_setstacksize(&attributes, PTHREAD_STACK_MIN) == 0);
    REQUIRE(pthread_create(&thread, &attributes, work_near_the_end, NULL) == 0);
    pthread_join(thread, NULL);
}

static void show_stack(void)
{
    stack_t stack;
    REQUIRE(sigaltstack(NULL, &stack) == 0);
    printf("alternate stack: %zu bytes, flags %d\n", stack.ss_size, stack.ss_flags);
}

static void tiny_stack(void)
{
    show_stack();
    size_t page = (size_t)getpagesize();
    char *room = (char *)mmap(NULL, 3 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) + page;
    REQUIRE(mprotect(room, 2 * page, PROT_READ | PROT_WRITE) == 0);
    SHOW(sigaltstack(&(stack_t){ room, 0, 100 }, NULL));
    /* The least that the kernel takes. */
    size_t size = 2048;
    while (sigaltstack(&(stack_t){ room, 0, size }, NULL))
        REQUIRE((size += 1024) <= 2 * page);
    show_stack();
    work(NULL);
    SHOW(sigaltstack(&(stack_t){ .ss_flags = SS_DISABLE }, NULL));
    show_stack();
}

FRAME static void work_with_much_stack(int number)
{
    volatile char room[2 << 20];
    for (size_t i = sizeof room; i; i -= 1024)
        room[i - 1] = (char)number;
    work(NULL);
    show_stack();
}

static void roomy_handler(void)
{
    sigaction(SIGUSR1,
              &(struct sigaction){ .sa_handler = work_with_much_stack, .sa_flags = SA_ONSTACK },
              NULL);
    raise(SIGUSR1);
    KEEP_FRAME();
}

/* Runs the remaining arguments in each way. */
static void inheritance(void)
{
    signal(SIGURG, SIG_IGN);
    change_mask(SIG_BLOCK, 0);
    pid_t child;
    REQUIRE(posix_spawn(&child, arguments[0], NULL, NULL, arguments, environ) == 0);
    wait(NULL);
    if (vfork() == 0) // NOLINT
        _exit(execvp(arguments[0], arguments));
    wait(NULL);
    SHOW(execl("/nowhere", "nowhere", NULL));
    SHOW(errno);
    work(NULL);
    execle(arguments[0], arguments[0], arguments[1], NULL, environ);
}

static void report(void)
{
    SHOW(is_blocked(SIGURG));
    SHOW(is_blocked(SIGWINCH));
    burn(20);
    SHOW(is_pending(SIGURG));
    show_action(SIGURG);
}

#define CASE(name)  \
    {               \
#name, name \
    }

static const struct {
    const char *name;
    void (*run)(void);
} cases[] = { CASE(handlers),   CASE(reset),      CASE(reset_in_vfork), CASE(blocked),
              CASE(slow_start), CASE(pending),    CASE(none_left),      CASE(waiter),
              CASE(latch),      CASE(jumps),      CASE(suspends),       CASE(sleepers),
              CASE(full_stack), CASE(tiny_stack), CASE(roomy_handler),  CASE(inheritance),
              CASE(report) };

int main(int argc, char **argv)
{
    REQUIRE(argc >= 2);
    setlinebuf(stdout);
    arguments = argv + 2;
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        if (strcmp(argv[1], cases[i].name) == 0) {
            cases[i].run();
            return 0;
        }
    }
    return 2;
}
