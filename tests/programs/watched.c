/* A program that is already running when it is recorded. Each way says "ready", and does its work
 * when a line comes. */
#include "scenario.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>

enum { WORK_MS = 200 };

#define WORKER(name)             \
    FRAME static void name(void) \
    {                            \
        burn(WORK_MS);           \
    }

WORKER(in_main)
WORKER(in_old_thread)
WORKER(in_new_thread)
WORKER(in_old_child)
WORKER(in_new_child)

static void tell(const char *word)
{
    puts(word);
    fflush(stdout);
}

FRAME static void await_line(void)
{
    char byte;
    REQUIRE(read(STDIN_FILENO, &byte, 1) >= 0);
}

static void be_ready(void)
{
    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
    tell("ready");
    await_line();
}

static pthread_barrier_t barrier;

static void *old_thread(void *unused)
{
    pthread_barrier_wait(&barrier);
    in_old_thread();
    return unused;
}

static void *new_thread(void *unused)
{
    in_new_thread();
    return unused;
}

FRAME static void in_kernel(void)
{
    static char zeros[1 << 20];
    int file = open("/dev/zero", O_RDONLY);
    REPEAT_FOR_MS (WORK_MS) {
        REQUIRE(read(file, zeros, sizeof zeros) > 0);
    }
    close(file);
}

static void work(void)
{
    pthread_barrier_init(&barrier, NULL, 2);
    pthread_t first = start_thread(old_thread, NULL);
    be_ready();
    pthread_barrier_wait(&barrier);
    pthread_join(first, NULL);
    pthread_join(start_thread(new_thread, NULL), NULL);
    in_main();
    in_kernel();
    tell("done");
    await_line();
}

static void replaced(void)
{
    be_ready();
    in_main();
    execv(arguments[0], arguments);
}

/* Each library gets the name and the inode of the one before, and most likely its address. */
static void plugins(void)
{
    be_ready();
    for (char **path = arguments; *path; path++) {
        char command[256];
        snprintf(command, sizeof command, "cat %s >plugin.so", *path);
        REQUIRE(system(command) == 0); // NOLINT(cert-env33-c)
        void *library = dlopen("./plugin.so", RTLD_NOW);
        REQUIRE(library);
        ((void (*)(double))dlsym(library, "plugin_run"))(WORK_MS);
        dlclose(library);
        tell(*path);
        await_line();
    }
}

static void kept_plugin(void)
{
    void *library = dlopen(arguments[0], RTLD_NOW);
    REQUIRE(library);
    be_ready();
    ((void (*)(double))dlsym(library, "plugin_run"))(WORK_MS);
    tell("done");
    await_line();
}

FRAME static void descend(int depth) // NOLINT(misc-no-recursion)
{
    volatile char room[1024];
    room[0] = 0;
    if (depth)
        descend(depth - 1);
    else
        burn(WORK_MS);
    (void)room[0];
}

static void deep(void)
{
    be_ready();
    descend(100);
}

/* No page in the middle of the array is ever touched. */
FRAME static void below_a_hole(void)
{
    volatile char room[40 << 10];
    room[0] = 0;
    in_main();
    (void)room[0];
}

static void *sparse_thread(void *unused)
{
    below_a_hole();
    return unused;
}

static void sparse(void)
{
    be_ready();
    for (int i = 0; i < 3; i++)
        pthread_join(start_thread(sparse_thread, NULL), NULL);
}

static void generated(void)
{
    char path[64];
    be_ready();
    void *code =
        mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANON, -1, 0);
    snprintf(path, sizeof path, "/tmp/perf-%d.map", getpid());
    FILE *map = fopen(path, "w");
    REQUIRE(code != MAP_FAILED && map);
    place_code(code, COUNT_DOWN_CODE, sizeof COUNT_DOWN_CODE);
    fprintf(map, "%lx %zx count_down\n", (unsigned long)code, sizeof COUNT_DOWN_CODE);
    fclose(map);
    REPEAT_FOR_MS (WORK_MS) {
        ((void (*)(long))code)(1000000);
    }
    tell("done");
    await_line();
    unlink(path);
}

static void family(void)
{
    int gate[2];
    char byte;
    REQUIRE(pipe(gate) == 0);
    pid_t older = fork();
    if (!older) {
        prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
        close(gate[1]);
        REQUIRE(read(gate[0], &byte, 1) == 0);
        in_old_child();
        exit(0);
    }
    be_ready();
    close(gate[1]);
    await_child(older);
    run_in_child(in_new_child);
    in_main();
}

static pthread_mutex_t held = PTHREAD_MUTEX_INITIALIZER;

FRAME static void *stuck_on_lock(void *unused)
{
    pthread_mutex_lock(&held);
    KEEP_FRAME();
    return unused;
}

static void hung(void)
{
    pthread_mutex_lock(&held);
    start_thread(stuck_on_lock, NULL);
    be_ready();
}

static void crowded(void)
{
    pthread_mutex_lock(&held);
    for (int i = 0; i < 300; i++)
        start_thread(stuck_on_lock, NULL);
    be_ready();
}

static void *drain(void *pipe_end)
{
    static char bytes[1 << 16];
    while (read(*(int *)pipe_end, bytes, sizeof bytes) > 0)
        continue;
    return NULL;
}

/* It goes on for a while after the first write that was cut short. */
static void writing(void)
{
    static char bytes[8 << 20];
    int ends[2];
    int short_writes = 0;
    REQUIRE(pipe(ends) == 0);
    start_thread(drain, ends);
    be_ready();
    while (write(ends[1], bytes, sizeof bytes) == sizeof bytes)
        continue;
    REPEAT_FOR_MS (WORK_MS) {
        short_writes += write(ends[1], bytes, sizeof bytes) != sizeof bytes;
    }
    printf("short %d\n", short_writes);
}

static void undumpable(void)
{
    REQUIRE(prctl(PR_SET_DUMPABLE, 0) == 0);
    be_ready();
}

static void with_zombie(void)
{
    pid_t child = fork();
    if (!child)
        _exit(0);
    REQUIRE(waitid(P_PID, (id_t)child, &(siginfo_t){ 0 }, WEXITED | WNOWAIT) == 0);
    printf("zombie %d\n", child);
    be_ready();
}

static atomic_int signal_count;
static atomic_int is_over;

static void on_signal(int signal)
{
    signal_count += signal == SIGRTMIN;
}

/* The kernel lets epoll_wait fail after any stop, also one by a tracer. */
static void *poll_briefly(void *unused)
{
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, NULL);
    int poller = epoll_create1(0);
    while (!is_over) {
        burn(0.02);
        REQUIRE(epoll_wait(poller, &(struct epoll_event){ 0 }, 1, 1) == 0);
    }
    return unused;
}

/* Queued signals are never merged, so each must arrive. */
static void signalled(void)
{
    signal(SIGRTMIN, on_signal);
    be_ready();
    pthread_t poller = start_thread(poll_briefly, NULL);
    int sent = 0;
    REPEAT_FOR_MS (3 * WORK_MS) {
        work_a_little();
        sent += sigqueue(getpid(), SIGRTMIN, (union sigval){ 0 }) == 0;
    }
    is_over = 1;
    pthread_join(poller, NULL);
    REQUIRE(sent > 0 && signal_count == sent);
    tell("done");
}

static volatile _Alignas(64 << 10) char block[64 << 20];

/* Nearly all its time goes to one store. */
FRAME static void fill(void)
{
    for (size_t at = 0; at < sizeof block; at += 4096)
        block[at] = 1;
}

FRAME static void fill_cold(void)
{
    fill();
    KEEP_FRAME();
}

FRAME static void fill_warm(void)
{
    fill();
    KEEP_FRAME();
}

static void refilling(void)
{
    for (int round = 0; round < 8; round++) {
        REQUIRE(madvise((void *)block, sizeof block, MADV_DONTNEED) == 0);
        fill_cold();
        REPEAT_FOR_MS (WORK_MS / 2.0) {
            fill_warm();
        }
    }
}

static void endless(void)
{
    be_ready();
    for (;;)
        in_main();
}

static void crashing(void)
{
    setrlimit(RLIMIT_CORE, &(struct rlimit){ 0 });
    be_ready();
    in_main();
    raise(SIGSEGV);
}

SCENARIOS(SCENARIO(work), SCENARIO(replaced), SCENARIO(plugins), SCENARIO(kept_plugin),
          SCENARIO(deep), SCENARIO(sparse), SCENARIO(generated), SCENARIO(family), SCENARIO(hung),
          SCENARIO(crowded), SCENARIO(writing), SCENARIO(undumpable), SCENARIO(with_zombie),
          SCENARIO(signalled), SCENARIO(refilling), SCENARIO(endless), SCENARIO(crashing))
