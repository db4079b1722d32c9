#include "tools/remote/remote_threads.h"

#include "base/clock.h"
#include "base/heap.h"
#include "proc/threads.h"
#include "thread_dump/print.h"
#include "tools/remote/remote_space.h"
#include "tools/remote/spool_stacks.h"
#include "tools/remote/stack_probe.h"
#include "tools/remote/thread_stop.h"

#include <errno.h>
#include <pthread.h>
#include <sys/fsuid.h>
#include <unistd.h>

/* A running thread is sampled only once it has a processor. */
#define PATIENCE_NS (500 * NS_PER_MS)

/* Their rings fit in what any user may lock. */
enum { THREADS_AT_ONCE = 7 };

struct inquiry {
    struct thread_stack stack;
    struct stack_probe probe;
    uint64_t sampled_at; /* The newest sample in the spool when the probe was refused. */
    struct stack_room room;
};

struct remote_threads {
    struct thread_source source;
    struct remote_space remote;
    struct spool_stacks spooled;
    struct stop_room *stop_room; /* NULL unless threads may be stopped. */
};

/* /proc gives the `syscall` file of a process that has changed its user to root. */
static bool walk_blocked(struct inquiry *inquiry, struct remote_space *remote)
{
    uid_t user = (uid_t)setfsuid(geteuid());
    bool is_walked =
        thread_stack_walk_blocked(&inquiry->stack, &inquiry->room, remote->pid, &remote->space);
    setfsuid(user);
    return is_walked;
}

static const char *excuse_for(int failure, bool has_recorder)
{
    if (failure == -EACCES || failure == -EPERM)
        return has_recorder
                   ? "it is running, gave no CPU sample, and perf events are not allowed; record "
                     "CPU "
                     "samples, or set kernel.perf_event_paranoid to 2"
                   : "it is running, and perf events are not allowed; set "
                     "kernel.perf_event_paranoid to 2, or use 'flyrec cmd --engine ptrace'";
    return failure ? "it is running, gave no CPU sample, and no perf event can be opened; record "
                     "CPU samples"
                   : NULL;
}

/* Only a sample that comes after the question counts. */
static void ask_running(struct inquiry *inquiry, struct remote_threads *threads)
{
    struct thread_stack *stack = &inquiry->stack;
    bool is_first = !stack->excuse;
    if (is_first)
        stack->excuse =
            excuse_for(stack_probe_open(&inquiry->probe, stack->tid), threads->spooled.spool);
    if (!stack->excuse || !threads->spooled.spool)
        return;
    uint64_t ticks =
        spool_stacks_find(&threads->spooled, thread_inner_id(threads->remote.pid, stack->tid));
    if (is_first) {
        inquiry->sampled_at = ticks;
    } else if (ticks > inquiry->sampled_at) {
        stack->finding = THREAD_RUNNING;
        spool_stacks_take(&threads->spooled, stack, &inquiry->room);
    }
}

static void walk_running(struct inquiry *inquiry, struct remote_space *remote,
                         const struct stack_copy *copy)
{
    struct thread_stack *stack = &inquiry->stack;
    stack->finding = THREAD_RUNNING;
    stack->frames = inquiry->room.frames;
    stack->notes = frame_notes_in(inquiry->room.note_bytes, sizeof inquiry->room.note_bytes);
    stack->walk =
        remote_space_walk_copy(remote, copy, inquiry->room.frames, MAX_STACK_DEPTH, &stack->notes);
}

struct stop_job {
    int tid;
    struct remote_threads *threads;
    struct stack_copy copy;
    const char *excuse; /* NULL if there is a copy. */
};

/* When this thread ends, the kernel lets go of one that has not stopped in time. */
static void *copy_by_stop(void *argument)
{
    struct stop_job *job = argument;
    struct thread_stop stop;
    if (thread_stop_begin(job->tid)) {
        job->excuse = "it is running, and ptrace is refused; a debugger may be attached";
    } else if (thread_stop_wait(&stop, PATIENCE_NS)) {
        if (thread_stop_copy(&stop, job->threads->remote.has_met_go, job->threads->stop_room,
                             &job->copy))
            job->excuse = NULL;
        thread_stop_end(&stop);
    }
    return NULL;
}

static void stop_running(struct inquiry *inquiry, struct remote_threads *threads)
{
    struct stop_job job = { inquiry->stack.tid, threads,
                            .excuse = "it is running in the kernel, and did not stop in time" };
    pthread_t tracer;
    if (inquiry->stack.excuse || pthread_create(&tracer, NULL, copy_by_stop, &job))
        return;
    pthread_join(tracer, NULL);
    if (!(inquiry->stack.excuse = job.excuse))
        walk_running(inquiry, &threads->remote, &job.copy);
}

static void advance(struct inquiry *inquiry, struct remote_threads *threads)
{
    struct remote_space *remote = &threads->remote;
    struct thread_stack *stack = &inquiry->stack;
    struct stack_copy copy;
    char stat[STAT_TEXT_SIZE];
    if (stack_probe_read(&inquiry->probe, &copy)) {
        walk_running(inquiry, remote, &copy);
    } else if (!thread_read_file(remote->pid, stack->tid, "stat", stat, sizeof stat)) {
        stack->finding = THREAD_GONE;
    } else if (!walk_blocked(inquiry, remote) && !inquiry->probe.ring) {
        (threads->stop_room ? stop_running : ask_running)(inquiry, threads);
    }
}

static void inquire(struct inquiry *inquiries, size_t count, struct remote_threads *threads)
{
    uint64_t start_ns = clock_monotonic_ns();
    for (bool is_waiting = true; is_waiting;) {
        uint64_t waited_ns = clock_monotonic_ns() - start_ns;
        is_waiting = false;
        for (struct inquiry *inquiry = inquiries; inquiry < inquiries + count; inquiry++) {
            if (inquiry->stack.finding == THREAD_SILENT)
                advance(inquiry, threads);
            is_waiting |= inquiry->stack.finding == THREAD_SILENT && waited_ns < PATIENCE_NS;
        }
        if (is_waiting)
            nanosleep(&(struct timespec){ .tv_nsec = NS_PER_MS }, NULL);
    }
}

static int visit_threads(struct thread_source *source, thread_stack_visitor *visit, void *context)
{
    struct remote_space *remote = &((struct remote_threads *)source)->remote;
    struct buffer tids = { 0 };
    struct inquiry *inquiries = heap_alloc(THREADS_AT_ONCE * sizeof *inquiries);
    int failure = inquiries ? threads_list(remote->pid, NULL, &tids) : -ENOMEM;
    size_t total = inquiries && !failure ? BUFFER_COUNT(&tids, int) : 0;
    for (size_t first = 0; first < total; first += THREADS_AT_ONCE) {
        size_t count = MIN(total - first, THREADS_AT_ONCE);
        for (size_t i = 0; i < count; i++)
            inquiries[i].stack = (struct thread_stack){ BUFFER_ITEMS(&tids, int)[first + i],
                                                        THREAD_SILENT, .system_call = -1 };
        inquire(inquiries, count, (struct remote_threads *)source);
        for (size_t i = 0; i < count; i++) {
            stack_probe_close(&inquiries[i].probe);
            if (inquiries[i].stack.finding != THREAD_GONE)
                visit(&inquiries[i].stack, context);
        }
    }
    heap_free(inquiries);
    buffer_free(&tids);
    return failure;
}

static const struct module_info *module_of(struct thread_source *source, unsigned id)
{
    const struct remote_threads *threads = (struct remote_threads *)source;
    return id >= SPOOLED_MODULES ? catalog_module(&threads->spooled.catalog, id - SPOOLED_MODULES)
                                 : remote_space_module(&threads->remote, id);
}

static int explain_refusal(struct call *call, int pid, int failure)
{
    if (failure == -ESRCH)
        return call_fail(call, ESRCH, "The process %d has ended.", pid);
    call_line(call, "Could not read the memory of process %d: %s.", pid, error_describe(-failure));
    return call_fail(
        call, -failure,
        "That takes the right to trace it. Run flyrec record as root or with CAP_SYS_PTRACE; or "
        "else the process must be dumpable, kernel.yama.ptrace_scope must allow it, and no "
        "seccomp filter may forbid process_vm_readv.");
}

int remote_thread_print(struct call *call, const struct remote_process *process)
{
    int pid = process->pid;
    struct code_index *code = process->code;
    struct live_modules modules = remote_modules(pid);
    struct remote_threads threads = { .source = { &modules, process->cache, visit_threads,
                                                  module_of },
                                      .spooled = { process->spool, .code = code } };
    remote_space_open(&threads.remote, pid, code);
    int failure = remote_check(pid);
    if (failure)
        return explain_refusal(call, pid, failure);
    if (code && code->before_naming)
        code->before_naming(code);
    threads.stop_room = process->may_stop ? heap_alloc(sizeof *threads.stop_room) : NULL;
    failure = thread_dump_print(call, &threads.source);
    heap_free(threads.stop_room);
    remote_space_forget(&threads.remote);
    spool_stacks_free(&threads.spooled);
    return failure;
}
