/* Sleep goes to the places where the thread is found asleep. What passed between two looks is
 * shared by those of the two that found it so, and otherwise waits for the next one that does. */
#include "wall/wall_thread.h"

#include "base/clock.h"
#include "base/heap.h"
#include "base/text.h"
#include "proc/kernel_text.h"
#include "protocol/spool_control.h"
#include "spool/last_sample.h"
#include "thread_dump/thread_stack.h"
#include "wall/wait_object.h"
#include "wall/wall_record.h"

#include <errno.h>

/* A long sleep is written in pieces of a second, two seconds and so on. A kill of the keeper loses
 * the last. */
#define FIRST_HORIZON_NS NS_PER_S
#define LAST_HORIZON_NS (16 * NS_PER_S)

/* A thread whose turns are shorter waits for a processor mostly as it wakes. */
#define SHORT_RUN_NS NS_PER_MS

/* Sleep that no look has found for so many intervals is written without a stack, or it would all go
 * to some other wait. */
enum { UNSEEN_INTERVALS = 6 };

#define CHURN_NS (60 * NS_PER_S)

enum { ATTEMPTS = 2, FEW_SLICES = 8 };

/* What one look has found. The stack is in the process's scratch. */
struct finding {
    uint64_t at_ns;
    struct sched_counters counters;
    struct thread_status status;
    bool is_asleep;
    struct wait_object object;
    struct trace_context context;
    int owner;
    bool has_timeout;
};

void wall_thread_flush(struct wall_thread *thread, struct wall_process *process)
{
    struct wall_wait *wait = &thread->wait;
    if (wait->weight_ns)
        wall_record_write(thread, process, wait);
    wait->first_ns = wait->last_ns;
    wait->weight_ns = 0;
}

void wall_thread_sleep_on(struct wall_thread *thread, struct wall_process *process,
                          uint64_t until_ns)
{
    struct wall_wait *wait = &thread->wait;
    if (until_ns <= thread->time.at_ns)
        return;
    thread_time_advance(&thread->time, until_ns, &thread->time.counters, false);
    wait->weight_ns += thread_time_take(&thread->time.asleep_ns, 100);
    wait->last_ns = until_ns;
    if (until_ns - wait->first_ns < wait->horizon_ns)
        return;
    wall_thread_flush(thread, process);
    wait->horizon_ns = MIN(2 * wait->horizon_ns, LAST_HORIZON_NS);
}

static bool sleeps_on(struct wall_thread *thread, struct wall_process *process,
                      struct sched_counters *counters, int *failure)
{
    *counters = thread->time.counters;
    /* Its clock is far cheaper to read than a file, but only from its own process. */
    bool is_still = thread->is_asleep && !process->pid &&
                    clock_cpu_ns(clock_of_thread(thread->files.tid)) == counters->cpu_ns;
    *failure = is_still ? 0 : thread_files_counters(&thread->files, counters);
    if (*failure || !thread->is_asleep || !sched_counters_equal(counters, &thread->time.counters))
        return false;
    wall_thread_sleep_on(thread, process, clock_monotonic_ns());
    return true;
}

bool wall_thread_confirm(struct wall_thread *thread, struct wall_process *process)
{
    return thread->is_asleep &&
           sleeps_on(thread, process, &(struct sched_counters){ 0 }, &(int){ 0 });
}

void wall_thread_set_owner(struct wall_thread *thread, struct wall_process *process, int owner)
{
    struct wall_wait *wait = &thread->wait;
    if (owner != wait->owner) {
        wall_thread_flush(thread, process);
        wait->owner = owner;
        wait->owner_label = (struct thread_label){ 0 };
        wait->is_deadlocked = false;
    }
    const struct wall_thread *known =
        (struct wall_thread *)map_get(&process->by_inner_id, (uint64_t)owner);
    if (known)
        wait->owner_label = known->label;
}

static bool has_not_run(struct wall_thread *thread, struct finding *found)
{
    struct sched_counters before = found->counters;
    return thread_files_counters(&thread->files, &found->counters) == 0 &&
           sched_counters_equal(&before, &found->counters);
}

/* A thread that closes what it waits on is left alone for a while, lest we delay a close. Returns
 * whether it has asked the kernel. */
static bool name_object(struct wall_thread *thread, struct wall_process *process,
                        struct finding *found)
{
    struct wait_object *object = &found->object;
    struct named_descriptor *last = &thread->named[(unsigned)object->fd % COUNT_OF(thread->named)];
    if (found->at_ns < thread->churns_until_ns && found->status.state == SAMPLE_SLEEPING) {
        if (last->fd == object->fd && last->is_socket)
            text_copy(object->name, sizeof object->name, "socket");
        return false;
    }
    uint64_t inode = wait_object_name(object->name, &process->host->shared->sockets, process->pid,
                                      thread->files.tid, object->fd);
    if (last->inode && last->fd == object->fd && last->inode != inode)
        thread->churns_until_ns = found->at_ns + CHURN_NS;
    *last =
        (struct named_descriptor){ object->fd, text_starts_with(object->name, "socket"), inode };
    object->fd = -1;
    return true;
}

/* Returns 0, -EAGAIN if it is worth another try, or why the thread cannot be read. */
static int read_sleeper(struct wall_thread *thread, struct wall_process *process,
                        struct finding *found)
{
    struct wall_host *host = process->host;
    struct blocked_call call;
    int failure = thread_files_call(&thread->files, &call);
    if (!failure)
        failure = sleeper_copy(&thread->sleeper, host, &call);
    if (failure && failure != -EFAULT)
        return failure;
    wait_object_find(&found->object, &call, host->space(host));
    found->owner = blocked_call_mutex_owner(&call, host->space(host));
    found->has_timeout = blocked_call_has_timeout(&call);
    if (!has_not_run(thread, found))
        return -EAGAIN;
    if (found->object.fd >= 0 && name_object(thread, process, found) && !has_not_run(thread, found))
        return -EAGAIN;
    if (failure || !process->settings.has_stacks)
        return failure;
    bool is_from_copy = sleeper_walk(&thread->sleeper, host, &process->settings, &call,
                                     thread->files.tid, &process->stack);
    if (!is_from_copy && !has_not_run(thread, found))
        return -EAGAIN;
    return 0;
}

/* One that runs may be changing its record, so two readings must agree. */
static void read_context(struct wall_thread *thread, struct wall_process *process,
                         struct finding *found)
{
    const struct context_places *places = &spool_control(process->spool)->contexts;
    struct address_space *space = places->is_used ? process->host->space(process->host) : NULL;
    if (space && !thread->thread_pointer)
        thread->thread_pointer = context_thread_pointer(places, thread->files.tid);
    if (!space || !thread->thread_pointer)
        return;
    context_read(places, space, thread->thread_pointer, &found->context);
    struct trace_context again = found->context;
    if (found->status.state == SAMPLE_RUNNABLE)
        context_read(places, space, thread->thread_pointer, &again);
    if (memcmp(&again, &found->context, sizeof again) != 0)
        found->context = (struct trace_context){ 0 };
}

/* `found->counters` were read just before. False if the thread has ended. */
static bool examine(struct wall_thread *thread, struct wall_process *process, struct finding *found)
{
    int failure = -EAGAIN;
    for (int attempt = 0; attempt < ATTEMPTS && failure == -EAGAIN; attempt++) {
        *found = (struct finding){ clock_monotonic_ns(), found->counters, .object.fd = -1 };
        buffer_clear(&process->stack);
        if (thread_files_status(&thread->files, &found->status) || found->status.is_dead)
            return false;
        read_context(thread, process, found);
        if (found->status.state == SAMPLE_RUNNABLE)
            break;
        failure = read_sleeper(thread, process, found);
    }
    found->is_asleep = failure != -EAGAIN;
    if (failure == -EACCES || failure == -EPERM)
        process->refusal = failure;
    return true;
}

static void *copy_of(const void *bytes, size_t size)
{
    void *copy = size ? heap_alloc(size) : NULL;
    return copy ? memcpy(copy, bytes, size) : NULL;
}

static void free_wait(struct wall_wait *wait)
{
    heap_free(wait->java);
    heap_free(wait->texts);
    heap_free(wait->stack);
}

static char *join_texts(struct wall_process *process, const char *call, const char *name)
{
    struct buffer *texts = &process->record;
    buffer_clear(texts);
    buffer_add(texts, call, strlen(call) + 1);
    buffer_add(texts, name, strlen(name) + 1);
    return texts->failed ? NULL : copy_of(texts->data, texts->size);
}

/* A wait that has lasted a whole period will hardly end just now. */
static void name_lasting_wait(struct wall_thread *thread, struct wall_process *process)
{
    struct wall_wait *wait = &thread->wait;
    char name[PEER_NAME_BYTES];
    wait_object_name(name, &process->host->shared->sockets, process->pid, thread->files.tid,
                     wait->unnamed_fd);
    wait->unnamed_fd = -1;
    if (!wait->texts || !wall_thread_confirm(thread, process))
        return;
    char *texts = join_texts(process, wait->texts, name);
    heap_free(wait->texts);
    wait->texts = texts;
}

static void begin_wait(struct wall_thread *thread, struct wall_process *process,
                       const struct finding *found)
{
    free_wait(&thread->wait);
    thread->wait = (struct wall_wait){
        .state = found->status.state,
        .context = found->context,
        .futex = found->object.futex,
        .owner = found->owner,
        .is_for_mutex = found->owner,
        .has_timeout = found->has_timeout,
        .unnamed_fd = found->object.fd,
        .java = wall_java_identity(thread, process),
        .texts = join_texts(process, found->object.call, found->object.name),
        .stack = copy_of(process->stack.data, process->stack.size),
        .first_ns = found->at_ns,
        .last_ns = found->at_ns,
        .weight_ns = thread_time_take(&thread->time.asleep_ns, 100),
        .horizon_ns = FIRST_HORIZON_NS,
    };
    /* A carrier that has run since its stack was read may have mounted another thread. */
    if (thread->wait.java && thread->wait.java->is_virtual &&
        !wall_thread_confirm(thread, process)) {
        heap_free(thread->wait.java);
        thread->wait.java = NULL;
    }
}

static void write_instant(struct wall_thread *thread, struct wall_process *process,
                          enum sample_state state, uint64_t weight_ns, void *stack,
                          struct trace_context context)
{
    uint64_t now_ns = thread->time.at_ns;
    if (weight_ns)
        wall_record_write(thread, process,
                          &(struct wall_wait){ state, context, .stack = stack, .first_ns = now_ns,
                                               .last_ns = now_ns, .weight_ns = weight_ns });
}

/* The kernel does not show where a thread is that could run. It is where it has woken, or else
 * close to where it was last sampled. The trace's ids go with that place. */
static void write_queued(struct wall_thread *thread, struct wall_process *process)
{
    uint64_t queued_ns = thread_time_take(&thread->time.queued_ns, 100);
    uint64_t throttled_ns = MIN(queued_ns, process->throttled_ns - thread->throttled_ns);
    thread->throttled_ns = process->throttled_ns;
    void *stack = thread->wait.stack;
    struct trace_context context = stack ? thread->wait.context : thread->context;
    if ((!stack || thread->run_ns > SHORT_RUN_NS) &&
        spool_last_sample(process->spool, (int)thread->label.tid, &process->stack, &context))
        stack = process->stack.data;
    write_instant(thread, process, SAMPLE_THROTTLED, throttled_ns, stack, context);
    write_instant(thread, process, SAMPLE_RUNNABLE, queued_ns - throttled_ns, stack, context);
}

/* A hypervisor takes time from a running thread that the kernel counts as nothing. */
static void write_unseen(struct wall_thread *thread, struct wall_process *process)
{
    int64_t count =
        thread_status_number(process->pid, thread->files.tid, "voluntary_ctxt_switches:");
    uint64_t sleeps = count >= 0 ? (uint64_t)count : thread->sleeps + 1;
    if (sleeps == thread->sleeps)
        thread->time.queued_ns += (int64_t)thread_time_take(&thread->time.asleep_ns, 100);
    thread->sleeps = sleeps;
    write_instant(thread, process, SAMPLE_SLEEPING, thread_time_take(&thread->time.asleep_ns, 100),
                  NULL, thread->context);
}

static void open_account(struct wall_thread *thread, struct wall_process *process,
                         const struct finding *found)
{
    uint64_t age_ns = clock_read_ns(CLOCK_BOOTTIME) - found->status.start_ns;
    uint64_t born_ns = found->at_ns - MIN(age_ns - MIN(STAT_STEP_NS / 2, age_ns), found->at_ns);
    thread->time.at_ns = MIN(MAX(born_ns, process->began_ns), found->at_ns);
    /* Of an older thread it is not known what it did since we began, unless it has hardly ever run.
     */
    if (born_ns + 2 * STAT_STEP_NS < process->began_ns) {
        thread->time.counters = found->counters;
        thread->time.at_ns = MIN(thread->time.at_ns + found->counters.cpu_ns, found->at_ns);
    }
    thread->lead_ns = found->at_ns - born_ns;
    thread->throttled_ns = process->throttled_ns;
}

bool wall_thread_look(struct wall_thread *thread, struct wall_process *process)
{
    struct thread_time *time = &thread->time;
    struct finding found;
    int failure;
    if (sleeps_on(thread, process, &found.counters, &failure)) {
        thread->still_looks += thread->still_looks < UINT8_MAX;
        if (thread->wait.unnamed_fd >= 0)
            name_lasting_wait(thread, process);
        return true;
    }
    if (failure || !examine(thread, process, &found))
        return failure && failure != -ENOENT && failure != -ESRCH;

    bool was_ready = time->at_ns && !thread->is_asleep;
    if (!time->at_ns)
        open_account(thread, process, &found);
    uint64_t interval_ns = MAX(found.at_ns - time->at_ns, process->settings.period_ns);
    thread->run_ns = (found.counters.cpu_ns - time->counters.cpu_ns) /
                     MAX(found.counters.slices - time->counters.slices, 1);
    thread_time_advance(time, found.at_ns, &found.counters, was_ready && !found.is_asleep);
    memcpy(thread->label.name, found.status.name, sizeof thread->label.name);
    if (thread->is_asleep) {
        thread->wait.weight_ns += thread_time_take(&time->asleep_ns, found.is_asleep ? 50 : 100);
        wall_thread_flush(thread, process);
    }
    thread->is_asleep = found.is_asleep;
    thread->context = found.context;
    /* One that has hardly ever run must not take the looks of those that do. */
    bool is_dormant = !thread->is_known && found.is_asleep && found.counters.slices < FEW_SLICES;
    thread->still_looks = is_dormant ? STILL_AFTER : 0;
    thread->is_known |= found.counters.cpu_ns > SHORT_RUN_NS || found.counters.slices >= FEW_SLICES;
    if (found.is_asleep)
        begin_wait(thread, process, &found);
    else if (time->asleep_ns > (int64_t)(UNSEEN_INTERVALS * interval_ns))
        write_unseen(thread, process);
    if (time->queued_ns >= (int64_t)process->settings.period_ns)
        write_queued(thread, process);
    return true;
}

void wall_thread_settle(struct wall_thread *thread, struct wall_process *process)
{
    struct thread_time *time = &thread->time;
    struct finding found = { .at_ns = clock_monotonic_ns() };
    int failure;
    if (sleeps_on(thread, process, &found.counters, &failure) || failure ||
        found.at_ns - time->at_ns < 2 * process->settings.period_ns ||
        thread_files_status(&thread->files, &found.status) || found.status.is_dead)
        return;
    if (!time->at_ns)
        open_account(thread, process, &found);
    thread_time_advance(time, found.at_ns, &found.counters, false);
    memcpy(thread->label.name, found.status.name, sizeof thread->label.name);
    uint64_t asleep_ns = thread_time_take(&time->asleep_ns, 100);
    if (thread->is_asleep)
        thread->wait.weight_ns += asleep_ns;
    else
        write_instant(thread, process, SAMPLE_SLEEPING, asleep_ns, NULL, thread->context);
    write_queued(thread, process);
    thread->is_asleep = false;
    thread->still_looks = 0;
}

/* Each look stands for one interval, so the last gets what the first has left of it. A thread that
 * was seen once thus weighs more than it lived, and makes up for those that were never seen. */
void wall_thread_end(struct wall_thread *thread, struct wall_process *process, uint64_t alive_ns,
                     uint64_t doubt_ns)
{
    struct thread_time *time = &thread->time;
    if (!time->at_ns && alive_ns > thread->listed_ns + process->settings.period_ns) {
        time->at_ns = alive_ns;
        time->asleep_ns = (int64_t)(alive_ns - thread->listed_ns);
    } else if (thread->is_asleep) {
        uint64_t rest_ns = thread->lead_ns < doubt_ns       ? doubt_ns - thread->lead_ns
                           : thread->lead_ns > 2 * doubt_ns ? doubt_ns / 2
                                                            : 0;
        thread->wait.last_ns = MAX(thread->wait.last_ns, alive_ns);
        thread->wait.weight_ns += alive_ns - MIN(time->at_ns, alive_ns) + rest_ns;
    }
    wall_thread_flush(thread, process);
    int64_t least_ns = (int64_t)process->settings.period_ns / 4;
    if (thread->time.asleep_ns > least_ns)
        write_instant(thread, process, SAMPLE_SLEEPING,
                      thread_time_take(&thread->time.asleep_ns, 100), NULL, thread->context);
    if (thread->time.queued_ns > least_ns)
        write_queued(thread, process);
}

void wall_thread_free(struct wall_thread *thread)
{
    thread_files_close(&thread->files);
    sleeper_forget(&thread->sleeper);
    free_wait(&thread->wait);
    heap_free(thread);
}
