#include "../../../programs/machine.h"
#include "child.h"

#include "spool/log.h"
#include "spool/pool.h"
#include "spool/records.h"
#include "tools/remote/remote_code.h"
#include "tools/remote/remote_threads.h"

#include <dlfcn.h>
#include <errno.h>
#include <linux/filter.h>
#include <linux/perf_event.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/epoll.h>
#include <sys/fsuid.h>

static struct call call;
static struct buffer block;

FRAME static void poll_here(int timeout_ms)
{
    static THREAD_LOCAL int poller;
    poller = poller ? poller : epoll_create1(0);
    board->woken += epoll_pwait(poller, &(struct epoll_event){ 0 }, 1, timeout_ms, NULL) < 0;
    KEEP_FRAME();
}

FRAME static void spin_here(void)
{
    while (board->ready >= 0)
        continue;
}

FRAME static void *poller(void *unused)
{
    prctl(PR_SET_NAME, "poller");
    board->ready++;
    while (!board->woken)
        poll_here(-1);
    return unused;
}

FRAME static void *spinner(void *unused)
{
    prctl(PR_SET_NAME, "spinner");
    sys_block_signals();
    board->ready++;
    spin_here();
    KEEP_FRAME();
    return unused;
}

/* Always about to enter a call that any stop would end. */
static void *restless(void *unused)
{
    board->ready++;
    while (!board->woken) {
        for (uint64_t end = clock_monotonic_ns() + NS_PER_MS; clock_monotonic_ns() < end;)
            continue;
        poll_here(1);
    }
    return unused;
}

static void start_thread(void *(*run)(void *))
{
    pthread_t thread;
    pthread_create(&thread, NULL, run, NULL);
}

static void only_poll(void)
{
    poller(NULL);
}

static void poll_and_spin(void)
{
    start_thread(spinner);
    poller(NULL);
}

static void be_restless(void)
{
    for (int i = 0; i < 9; i++)
        start_thread(restless);
    poller(NULL);
}

static void lose_main_thread(void)
{
    start_thread(poller);
    sys_call(SYS_exit, 0);
}

FRAME static void sleep_in_leaf(void)
{
    syscall(SYS_ppoll, NULL, 0, NULL, NULL, 0);
    KEEP_FRAME();
}

FRAME static void *unsigned_sleeper(void *unused)
{
    enum { SET_ENABLED_KEYS = 60, RETURN_ADDRESS_KEY = 1 };
    sys_call(SYS_prctl, SET_ENABLED_KEYS, RETURN_ADDRESS_KEY, 0, 0, 0);
    prctl(PR_SET_NAME, "sleeper");
    board->ready++;
    sleep_in_leaf();
    KEEP_FRAME();
    return unused;
}

/* A process's first thread usually has its stack so, below the last library. */
static void sleep_just_below_code(void)
{
    Dl_info program;
    dladdr((void *)sleep_in_leaf, &program);
    const size_t size = 256 * KIB;
    char *stack = (char *)program.dli_fbase - size;
    if (mmap(stack, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) != stack)
        return;
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstack(&attributes, stack, size);
    pthread_t thread;
    pthread_create(&thread, &attributes, unsigned_sleeper, NULL);
    pthread_join(thread, NULL);
}

static void drop_privileges(void)
{
    if (setuid(NOBODY) == 0 && prctl(PR_SET_PDEATHSIG, SIGKILL) == 0)
        poller(NULL);
}

/* The lines of the thread with that name, in a new dump. */
static const char *print(const char *name, struct code_index *code)
{
    call_free(&call);
    call = (struct call){ .line = "" };
    assert_int_equal(remote_thread_print(&call, &(struct remote_process){ child, .code = code }),
                     0);
    const char *start = strstr(buffer_text(&call.reply), name);
    assert_non_null(start);
    buffer_clear(&block);
    buffer_add(&block, start, (size_t)(strstr(start, "\n\n") - start));
    return buffer_text(&block);
}

static void assert_whole(const char *inner, const char *outer)
{
    const char *at = strstr(buffer_text(&block), inner);
    if (!at || !strstr(at, outer) || strstr(at, "is cut"))
        fail_msg("no whole stack with %s under %s in:\n%s", inner, outer, buffer_text(&block));
}

static void a_blocked_thread_shows_its_whole_stack_and_sleeps_on(UNUSED void **state)
{
    start_child(only_poll, 1);
    AWAIT(strstr(print("\"poller\" #", NULL), "WAITING (in the kernel)\n\tat ") &&
          strstr(buffer_text(&block), "\tat epoll_pwait(libc.so"));
    assert_whole("\tat poll_here(tools_remote_remote_threads_test+0x", "\tat main(");
    assert_null(strstr(buffer_text(&block), "cpu=0.00ms"));
    assert_int_equal(board->woken, 0);
}

static bool may_use_perf(void)
{
    struct perf_event_attr attributes = { PERF_TYPE_SOFTWARE, sizeof attributes,
                                          PERF_COUNT_SW_TASK_CLOCK, .exclude_kernel = 1 };
    int fd = (int)sys_call(SYS_perf_event_open, &attributes, 0, -1, -1, 0);
    return fd >= 0 && close(fd) == 0;
}

static void a_running_thread_shows_its_stack_or_the_remedy(UNUSED void **state)
{
    start_child(poll_and_spin, 2);
    if (!may_use_perf()) {
        assert_non_null(strstr(print("\"spinner\"", NULL), "record CPU samples"));
        return;
    }
    AWAIT(strstr(print("\"spinner\"", NULL), "RUNNABLE\n\tat spin_here"));
    assert_whole("\tat spinner(", "(libc.so");
}

static void no_call_is_ever_interrupted(UNUSED void **state)
{
    start_child(be_restless, 10);
    for (int i = 0; i < 20; i++)
        print("\"poller\"", NULL);
    assert_int_equal(board->woken, 0);
}

static void the_main_thread_may_have_ended(UNUSED void **state)
{
    start_child(lose_main_thread, 1);
    AWAIT(strstr(print("\"poller\"", NULL), "at epoll_pwait(") &&
          strstr(buffer_text(&call.reply), "TERMINATED"));
    assert_whole("\tat poll_here(", "\tat poller(");
}

static void a_return_address_may_lie_near_the_stack(UNUSED void **state)
{
    start_child(sleep_just_below_code, 1);
    AWAIT(strstr(print("\"sleeper\"", NULL), "(in the kernel)\n\tat syscall("));
    assert_whole("\tat sleep_in_leaf(", "\tat unsigned_sleeper(");
}

static void root_walks_a_worker_with_the_workers_file_rights(UNUSED void **state)
{
    if (geteuid())
        skip();
    start_child(drop_privileges, 1);
    setfsuid(NOBODY);
    AWAIT(strstr(print("\"poller\"", NULL), "at epoll_pwait("));
    assert_int_equal(setfsuid(0), NOBODY);
    assert_whole("\tat epoll_pwait(", "\tat __libc_start_main(");
}

FRAME static void poll_in_generated_code(void)
{
    char path[32];
    void *code =
        mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    snprintf(path, sizeof path, "/tmp/perf-%d.map", getpid());
    FILE *map = fopen(path, "w");
    fprintf(map, "%p %zx py::work:/a.py\n",
            place_code(code, FIXED_FRAME_CODE, sizeof FIXED_FRAME_CODE), sizeof FIXED_FRAME_CODE);
    fclose(map);
    ((void (*)(void (*)(void)))(uintptr_t)code)(only_poll);
    KEEP_FRAME();
}

static void generated_code_is_named_and_walked_through(UNUSED void **state)
{
    start_child(poll_in_generated_code, 1);
    struct remote_code *code = remote_code_new(
        &(struct remote_code_spec){ child, child, geteuid(), .python_map_is_ours = true });
    AWAIT(strstr(print("\"poller\"", remote_code_index(code)), "at epoll_pwait("));
    remote_code_free(code);
    assert_whole("\tat work (/a.py)([jit])\n\tat poll_in_generated_code(", "\tat main(");
}

static void be_private(void)
{
    prctl(PR_SET_DUMPABLE, 0);
    poller(NULL);
}

static void a_refusal_names_the_cause_and_the_remedy(UNUSED void **state)
{
    start_child(be_private, 1);
    int asker = fork();
    if (!asker) {
        struct call refused = { .line = "" };
        bool is_right =
            (geteuid() || setuid(NOBODY) == 0) &&
            remote_thread_print(&refused, &(struct remote_process){ .pid = child }) == -EPERM &&
            strstr(buffer_text(&refused.reply), "not permitted") &&
            strstr(buffer_text(&refused.reply), "CAP_SYS_PTRACE");
        _exit(!is_right);
    }
    int status;
    waitpid(asker, &status, 0);
    assert_int_equal(status, 0);
}

static void only_spin(void)
{
    spinner(NULL);
}

/* For the calling process, which is the test's own child. */
static bool refuse_perf(void)
{
    struct sock_filter filter[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_perf_event_open, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EACCES),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
           prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER,
                 &(struct sock_fprog){ COUNT_OF(filter), filter }) == 0;
}

static void add_sample(struct extent *extent, uint64_t address)
{
    uint32_t at = extent->written;
    struct stack_record stack = { { sizeof stack + sizeof(raw_frame), .kind = RECORD_STACK },
                                  .frame_count = 1 };
    struct sample_record sample = { { sizeof sample, RECORD_SAMPLE, .stack = (uint16_t)(at / 8) },
                                    .ticks = at };
    char *end = mempcpy((char *)extent + at, &stack, sizeof stack);
    end = mempcpy(end, &(raw_frame){ frame_make(1, address) }, sizeof(raw_frame));
    extent->written = (uint32_t)((char *)mempcpy(end, &sample, sizeof sample) - (char *)extent);
}

static bool reply_without_perf_holds(int spool_fd, struct extent *sampled, const char *words)
{
    int asker = fork();
    if (!asker) {
        static struct spool spool;
        struct call asked = { .line = "" };
        _exit(!refuse_perf() || spool_open(&spool, spool_fd, true, NULL) ||
              remote_thread_print(&asked, &(struct remote_process){ child, .spool = &spool }) ||
              !strstr(buffer_text(&asked.reply), words));
    }
    int status;
    uint64_t due_ns = 0;
    while (!waitpid(asker, &status, WNOHANG)) {
        if (sampled && clock_monotonic_ns() >= due_ns && sampled->written < MAX_EXTENT_BYTES / 2) {
            add_sample(sampled, 0x20);
            due_ns = clock_monotonic_ns() + 10 * NS_PER_MS;
        }
    }
    return status == 0;
}

static void without_perf_a_running_thread_shows_its_next_sample(UNUSED void **state)
{
    static struct spool spool;
    static union {
        struct module_info info;
        char room[sizeof(struct module_info) + 16];
    } module = { .info = { sizeof module, .id = 1 } };
    start_child(only_spin, 1);
    int fd = memfd_create("spool", 0);
    assert_int_equal(spool_create(&spool, fd, 2 * MIB), 0);
    memcpy(module.room + offsetof(struct module_info, path), "/gone.so", sizeof "/gone.so");
    assert_true(log_append(&spool, LOG_MODULE, &module, sizeof module));
    struct extent *extent = pool_open_extent(&spool, UNITS_PER_WORD / 2, 0,
                                             &(struct thread_label){ .tid = (uint32_t)child });
    add_sample(extent, 0x10);
    assert_true(reply_without_perf_holds(
        fd, NULL, "RUNNABLE\n\t(no stack: it is running, gave no CPU sample, and perf"));
    AWAIT(reply_without_perf_holds(fd, extent, "RUNNABLE\n\tat gone.so+0x20(gone.so+0x20)\n\n"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(a_blocked_thread_shows_its_whole_stack_and_sleeps_on, end_child),
        cmocka_unit_test_teardown(a_running_thread_shows_its_stack_or_the_remedy, end_child),
        cmocka_unit_test_teardown(without_perf_a_running_thread_shows_its_next_sample, end_child),
        cmocka_unit_test_teardown(no_call_is_ever_interrupted, end_child),
        cmocka_unit_test_teardown(the_main_thread_may_have_ended, end_child),
        cmocka_unit_test_teardown(a_return_address_may_lie_near_the_stack, end_child),
        cmocka_unit_test_teardown(root_walks_a_worker_with_the_workers_file_rights, end_child),
        cmocka_unit_test_teardown(generated_code_is_named_and_walked_through, end_child),
        cmocka_unit_test_teardown(a_refusal_names_the_cause_and_the_remedy, end_child),
    };
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    KEEP_FRAME();
    return failures;
}
