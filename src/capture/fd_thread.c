#include "capture/fd_thread.h"

#include "base/clock.h"
#include "base/file.h"
#include "capture/process_spool.h"

#include <errno.h>
#include <linux/futex.h>
#include <sched.h>

#define STACK_BYTES (64 * KIB)
#define EXIT_PATIENCE_NS (10 * NS_PER_MS)

/* Those of any thread. Valgrind and qemu take no others. */
enum {
    THREAD_FLAGS = CLONE_VM | CLONE_FS | CLONE_FILES | CLONE_SIGHAND | CLONE_THREAD |
                   CLONE_SYSVSEM | CLONE_CHILD_CLEARTID
};

struct fd_work {
    void (*work)(void *context);
    void *context;
    bool is_done;
};

SIGNAL_SAFE static void perform(void *argument)
{
    struct fd_work *helper = argument;
    helper->is_done = sys_call(SYS_close_range, 0, ~0U, CLOSE_RANGE_UNSHARE) == 0 ||
                      sys_call(SYS_unshare, CLONE_FILES) == 0;
    if (helper->is_done)
        helper->work(helper->context);
}

/* /proc lists a thread for a moment after it has cleared its word. */
static void join(int tid, _Atomic uint32_t *is_running)
{
    while (*is_running)
        sys_call(SYS_futex, is_running, FUTEX_WAIT, true, NULL);
    uint64_t deadline_ns = clock_monotonic_ns() + EXIT_PATIENCE_NS;
    while (sys_call(SYS_tgkill, sys_pid(), tid, 0) == 0 && clock_monotonic_ns() < deadline_ns)
        sys_call(SYS_sched_yield);
}

static bool run_on_thread(struct fd_work *helper)
{
    char *stack = process_spool_is_forbidden() || sys_has_dispatch() ? NULL : sys_map(STACK_BYTES);
    if (!stack)
        return false;
    _Atomic uint32_t is_running = true;
    long tid = cpu_clone(SYS_clone, SYS_exit, THREAD_FLAGS, stack + STACK_BYTES, &is_running,
                         perform, helper);
    if (tid > 0)
        join((int)tid, &is_running);
    sys_unmap(stack, STACK_BYTES);
    return helper->is_done;
}

static bool has_one_thread(void)
{
    struct stat tasks = { 0 };
    sys_call(SYS_newfstatat, AT_FDCWD, "/proc/self/task", &tasks, 0);
    return tasks.st_nlink == 2 + 1;
}

bool fd_thread_run(void (*work)(void *context), void *context)
{
    uint64_t host_mask = sys_block_signals();
    bool is_done = !process_page->is_collected || has_one_thread();
    if (is_done)
        work(context);
    else
        is_done = run_on_thread(&(struct fd_work){ work, context, false });
    sys_restore_signals(host_mask);
    return is_done;
}

struct reading {
    const char *path;
    char *text;
    size_t size;
    ssize_t result;
};

SIGNAL_SAFE static void read_text(void *context)
{
    struct reading *reading = context;
    reading->result = file_read_text(AT_FDCWD, reading->path, reading->text, reading->size);
}

ssize_t fd_thread_read_text(const char *path, char *text, size_t size)
{
    struct reading reading = { path, text, size, -EAGAIN };
    *text = '\0';
    fd_thread_run(read_text, &reading);
    return reading.result;
}
