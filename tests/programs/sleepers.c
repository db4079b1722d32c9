/* Threads that do not run, for wall-clock samples. The argument after the scenario is its length in
 * milliseconds. Any signal that reaches a sleeping thread ends the program with status 98. */
#include "scenario.h"

#include <alloca.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <netinet/in.h>
#include <poll.h>
#include <sched.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <sys/epoll.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <ucontext.h>

enum { MOST_THREADS = 16 };

static double end_ms;
static atomic_int begun, tids[MOST_THREADS];

INLINED void nap(double ms)
{
    long long ns = (long long)(ms * 1e6);
    struct timespec time = { ns / 1000000000, ns % 1000000000 };
    while (nanosleep(&time, &time) != 0)
        continue;
}

static bool goes_on(void)
{
    return clock_ms(CLOCK_MONOTONIC) < end_ms;
}

static void begin_clock(void)
{
    end_ms = clock_ms(CLOCK_MONOTONIC) + strtod(arguments[0], NULL);
}

FRAME static void await_end(void)
{
    while (goes_on())
        nap(end_ms - clock_ms(CLOCK_MONOTONIC));
    KEEP_FRAME();
}

struct role {
    const char *name;
    void (*play)(void);
};

static void *play(void *argument)
{
    const struct role *role = argument;
    double began_ms = clock_ms(CLOCK_MONOTONIC);
    pthread_setname_np(pthread_self(), role->name);
    tids[begun++] = gettid();
    role->play();
    printf("%s_ms %.1f\n", role->name, clock_ms(CLOCK_MONOTONIC) - began_ms);
    printf("%s_cpu_ms %.1f\n", role->name, thread_ms());
    return NULL;
}

/* clang-format off */
#define ROLE(function) { #function, function }
/* clang-format on */
#define CAST(...)    \
    (struct role[])  \
    {                \
        __VA_ARGS__, \
        {            \
            0        \
        }            \
    }

static void start_all(struct role *roles, pthread_t *threads)
{
    begin_clock();
    for (int i = 0; roles[i].name; i++)
        threads[i] = start_thread(play, &roles[i]);
}

/* The process lives on a little, as the threads' last looks need. */
static void play_all(struct role *roles)
{
    pthread_t threads[MOST_THREADS];
    start_all(roles, threads);
    for (int i = 0; roles[i].name; i++)
        pthread_join(threads[i], NULL);
    nap(50);
}

FRAME static void steady(void)
{
    await_end();
    KEEP_FRAME();
}

FRAME static void fitful(void)
{
    while (goes_on()) {
        burn(0.3);
        nap(1.5);
    }
}

FRAME static void busy(void)
{
    while (goes_on())
        work_a_little();
}

static void mixed(void)
{
    play_all(CAST(ROLE(steady), ROLE(fitful), ROLE(busy)));
}

static void queued(void)
{
    cpu_set_t one = { 0 };
    CPU_SET(sched_getcpu(), &one);
    REQUIRE(sched_setaffinity(0, sizeof one, &one) == 0);
    play_all(CAST({ "first", busy }, { "second", busy }, { "third", busy }));
}

FRAME static void sleep_briefly(void)
{
    nap(0.01);
    KEEP_FRAME();
}

FRAME static void poll_briefly(void)
{
    ppoll(NULL, 0, &(struct timespec){ .tv_nsec = 10000 }, NULL);
    KEEP_FRAME();
}

FRAME static void restless(void)
{
    while (goes_on()) {
        sleep_briefly();
        poll_briefly();
    }
}

static void waking(void)
{
    play_all(CAST(ROLE(restless)));
}

FRAME static void in_fifo(void)
{
    char byte;
    REQUIRE(mkfifo("a fifo", 0600) == 0);
    _exit(98 + !read(open("a fifo", O_RDWR), &byte, 1));
}

FRAME static void in_socket(void)
{
    struct sockaddr_in address = { AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK) };
    socklen_t size = sizeof address;
    int server = socket(AF_INET, SOCK_STREAM, 0), client = socket(AF_INET, SOCK_STREAM, 0);
    REQUIRE(bind(server, (void *)&address, size) == 0 && listen(server, 1) == 0);
    REQUIRE(getsockname(server, (void *)&address, &size) == 0);
    REQUIRE(connect(client, (void *)&address, size) == 0);
    /* With a timeout, no handler restarts the call. */
    setsockopt(client, SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){ 1000, 0 },
               sizeof(struct timeval));
    printf("port %d\n", ntohs(address.sin_port));
    char byte;
    _exit(98 + !recv(client, &byte, 1, 0));
}

FRAME static void in_local(void)
{
    struct sockaddr_un address = { AF_UNIX, "a socket" };
    int server = socket(AF_UNIX, SOCK_STREAM, 0), client = socket(AF_UNIX, SOCK_STREAM, 0);
    REQUIRE(bind(server, (void *)&address, sizeof address) == 0 && listen(server, 1) == 0);
    REQUIRE(connect(client, (void *)&address, sizeof address) == 0 &&
            accept(server, NULL, NULL) >= 0);
    char byte;
    _exit(98 + !read(client, &byte, 1));
}

FRAME static void in_flock(void)
{
    REQUIRE(flock(open("locked", O_RDWR | O_CREAT, 0600), LOCK_EX) == 0);
    _exit(98 + !flock(open("locked", O_RDWR), LOCK_EX));
}

FRAME static void in_epoll(void)
{
    struct epoll_event event;
    _exit(98 + !epoll_wait(epoll_create1(0), &event, 1, -1));
}

FRAME static void in_futex(void)
{
    static sem_t never;
    sem_init(&never, 0, 0);
    printf("semaphore %lu\n", (unsigned long)&never);
    _exit(98 + !sem_wait(&never));
}

/* Its frame is found only through the frame pointer, which no callee saves. */
FRAME static void wait_below(size_t bytes, bool waits)
{
    char *room = memset(alloca(bytes), 0, 1);
    __asm__ volatile("" : : "r"(room) : "memory");
    raw_call(waits ? SYS_ppoll : SYS_getpid, 0, 0, 0, 0);
    if (waits)
        _exit(98);
}

/* It leaves old frames, also one of wait_below, in the room which that then takes. */
FRAME static void litter(int depth) // NOLINT(misc-no-recursion)
{
    if (depth)
        litter(depth - 1);
    else
        wait_below(16, false);
    KEEP_FRAME();
}

FRAME static void in_alloca(void)
{
    litter(40);
    wait_below(3000, true);
    KEEP_FRAME();
}

FRAME static void visit(int depth);

FRAME static void jump_to_visit(int depth) // NOLINT(misc-no-recursion)
{
    visit(depth);
}

FRAME static void visit(int depth) // NOLINT(misc-no-recursion)
{
    if (depth)
        jump_to_visit(depth - 1);
    else
        poll(NULL, 0, -1);
    KEEP_FRAME();
}

FRAME static void in_recursion(void)
{
    visit(1);
    _exit(98);
}

/* The thread sleeps uninterruptibly until its child has ended. */
static int outlast(void *nothing)
{
    (void)nothing;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    return pause();
}

FRAME static void in_vfork(void)
{
    static char stack[1 << 16];
    _exit(98 + !clone(outlast, stack + sizeof stack, CLONE_VM | CLONE_VFORK, NULL));
}

static long switches_of_threads(void)
{
    long sum = 0;
    for (int i = 0; i < begun; i++) {
        char path[64];
        snprintf(path, sizeof path, "/proc/self/task/%d/status", tids[i]);
        sum += figure(path, "voluntary_ctxt_switches:", 10) +
               figure(path, "nonvoluntary_ctxt_switches:", 10);
    }
    return sum;
}

static bool all_sleep(int count)
{
    for (int i = 0; i < count; i++) {
        char path[64];
        int tid = tids[i];
        snprintf(path, sizeof path, "/proc/self/task/%d/syscall", tid);
        if (!tid || figure(path, "running", 10) != -1)
            return false;
    }
    return true;
}

static void places(void)
{
    static struct role roles[] = { ROLE(in_fifo),  ROLE(in_socket), ROLE(in_flock),
                                   ROLE(in_epoll), ROLE(in_futex),  ROLE(in_alloca),
                                   ROLE(in_vfork), ROLE(in_local),  ROLE(in_recursion),
                                   { 0 } };
    pthread_t threads[MOST_THREADS];
    start_all(roles, threads);
    long before = -1;
    while (!all_sleep(sizeof roles / sizeof *roles - 1) || before != switches_of_threads()) {
        before = switches_of_threads();
        nap(50);
    }
    begin_clock();
    await_end();
    printf("switches %ld\n", switches_of_threads() - before);
}

static pthread_mutex_t left_lock = PTHREAD_MUTEX_INITIALIZER,
                       right_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_barrier_t both_hold;

FRAME static void take_both(pthread_mutex_t *first, pthread_mutex_t *second)
{
    pthread_mutex_lock(first);
    pthread_barrier_wait(&both_hold);
    pthread_mutex_lock(second);
    _exit(98);
}

static void left(void)
{
    take_both(&left_lock, &right_lock);
}

static void right(void)
{
    take_both(&right_lock, &left_lock);
}

FRAME static void bystander(void)
{
    pthread_barrier_wait(&both_hold);
    pthread_mutex_lock(&left_lock);
    _exit(98);
}

static void deadlock(void)
{
    static struct role roles[] = { ROLE(left), ROLE(right), ROLE(bystander), { 0 } };
    pthread_t threads[MOST_THREADS];
    pthread_barrier_init(&both_hold, NULL, 3);
    start_all(roles, threads);
    await_end();
}

/* The first holder of left_lock comes to wait for one who waits for it, but has long let go. */
static void early_holder(void)
{
    pthread_mutex_lock(&left_lock);
    pthread_barrier_wait(&both_hold);
    nap(300);
    pthread_mutex_unlock(&left_lock);
    nap(50);
    pthread_mutex_lock(&right_lock);
    pthread_mutex_unlock(&right_lock);
}

static void heir(void)
{
    pthread_barrier_wait(&both_hold);
    pthread_mutex_lock(&left_lock);
    await_end();
    pthread_mutex_unlock(&left_lock);
}

static void latecomer(void)
{
    pthread_mutex_lock(&right_lock);
    pthread_barrier_wait(&both_hold);
    nap(100);
    pthread_mutex_lock(&left_lock);
    pthread_mutex_unlock(&left_lock);
    pthread_mutex_unlock(&right_lock);
}

static void handover(void)
{
    pthread_barrier_init(&both_hold, NULL, 3);
    play_all(CAST(ROLE(early_holder), ROLE(heir), ROLE(latecomer)));
}

static void closing(void)
{
    int pair[2], late = 0;
    char byte;
    for (begin_clock(); goes_on(); close(pair[1])) {
        REQUIRE(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, pair) == 0);
        ppoll(&(struct pollfd){ pair[0], POLLIN, 0 }, 1, &(struct timespec){ 0, 1000 }, NULL);
        close(pair[0]);
        late += read(pair[1], &byte, 1) != 0;
    }
    printf("late %d\n", late);
}

static void fiber(void)
{
    enum { STACK = 64 << 10 };
    static ucontext_t back, context;
    char *stack =
        mmap(NULL, (size_t)2 * STACK, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    madvise(stack, (size_t)2 * STACK, MADV_NOHUGEPAGE);
    getcontext(&context);
    context.uc_stack = (stack_t){ .ss_sp = stack, .ss_size = STACK };
    context.uc_link = &back;
    makecontext(&context, steady, 0);
    begin_clock();
    swapcontext(&back, &context);
    unsigned char is_touched;
    REQUIRE(mincore(stack + STACK, 1, &is_touched) == 0);
    printf("touched %d\n", is_touched & 1);
}

static void nap_a_third(void)
{
    nap(strtod(arguments[0], NULL) / 3);
}

static void libraries(void)
{
    static const char *const names[][2] = { { "libsleeper.so", "nap_in_library" },
                                            { "libplugin.so", "nap_in_plugin" } };
    nap_a_third();
    for (int i = 0; i < 2; i++) {
        void *library = dlopen(names[i][0], RTLD_NOW);
        void (*call)(void (*)(void)) = NULL;
        REQUIRE(library && (*(void **)&call = dlsym(library, names[i][1])));
        call(nap_a_third);
        dlclose(library);
    }
}

static double requests_ms;

FRAME static void *request(void *nothing)
{
    requests_ms -= clock_ms(CLOCK_MONOTONIC);
    nap(2);
    requests_ms += clock_ms(CLOCK_MONOTONIC);
    return nothing;
}

static void requests(void)
{
    for (begin_clock(); goes_on();)
        pthread_join(start_thread(request, NULL), NULL);
    printf("requests_ms %.1f\n", requests_ms);
}

static void *join_crowd(void *nothing)
{
    pthread_setname_np(pthread_self(), "crowd");
    pause();
    return nothing;
}

static void crowd(void)
{
    pthread_attr_t small;
    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, 128 << 10);
    long count = strtol(arguments[1], NULL, 10);
    double sum_ms = 0;
    for (long i = 0; i < count; i++) {
        REQUIRE(pthread_create(&(pthread_t){ 0 }, &small, join_crowd, NULL) == 0);
        sum_ms -= clock_ms(CLOCK_MONOTONIC);
    }
    begin_clock();
    fitful();
    printf("crowd_ms %.1f\n", sum_ms + (double)count * clock_ms(CLOCK_MONOTONIC));
}

/* After SIGUSR1 it lives on for a while, and leaves with a thread asleep: by an exit, or by an exec
 * of any further arguments. */
static void outliving(void)
{
    static struct role role = ROLE(in_epoll);
    sigset_t go;
    sigemptyset(&go);
    sigaddset(&go, SIGUSR1);
    sigprocmask(SIG_BLOCK, &go, NULL);
    double began_ms = clock_ms(CLOCK_MONOTONIC);
    start_thread(play, &role);
    printf("pid %d\n", getpid());
    fflush(stdout);
    sigwait(&go, &(int){ 0 });
    begin_clock();
    await_end();
    printf("life_ms %.1f\n", clock_ms(CLOCK_MONOTONIC) - began_ms);
    fflush(stdout);
    REQUIRE(!arguments[1] || execvp(arguments[1], arguments + 1) == 0);
}

static void *work_briefly(void *barrier)
{
    pthread_barrier_wait(barrier);
    burn(7);
    return NULL;
}

/* All have begun before the first ends, so no later thread's sample can stand for them. */
static void brief(void)
{
    pthread_t threads[60];
    pthread_barrier_t barrier;
    pthread_barrier_init(&barrier, NULL, sizeof threads / sizeof *threads);
    for (size_t i = 0; i < sizeof threads / sizeof *threads; i++)
        threads[i] = start_thread(work_briefly, &barrier);
    for (size_t i = 0; i < sizeof threads / sizeof *threads; i++)
        pthread_join(threads[i], NULL);
}

FRAME static void in_child(void)
{
    begin_clock();
    await_end();
    KEEP_FRAME();
}

static void forked(void)
{
    run_in_child(in_child);
}

static void stopped(void)
{
    pid_t child = fork();
    if (child == 0)
        _exit(raise(SIGSTOP));
    begin_clock();
    await_end();
    kill(child, SIGCONT);
    await_child(child);
}

static void killed(void)
{
    burn(strtod(arguments[0], NULL));
    raise(SIGKILL);
}

static void undumpable(void)
{
    REQUIRE(prctl(PR_SET_DUMPABLE, 0) == 0);
    play_all(CAST(ROLE(steady)));
}

SCENARIOS(SCENARIO(mixed), SCENARIO(queued), SCENARIO(waking), SCENARIO(places), SCENARIO(deadlock),
          SCENARIO(crowd), SCENARIO(forked), SCENARIO(stopped), SCENARIO(undumpable),
          SCENARIO(killed), SCENARIO(handover), SCENARIO(closing), SCENARIO(fiber),
          SCENARIO(libraries), SCENARIO(requests), SCENARIO(brief), SCENARIO(outliving))
