#include "wall/wall_sampler.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/hash.h"
#include "base/heap.h"
#include "proc/threads.h"
#include "protocol/spool_control.h"
#include "thread_dump/deadlock.h"
#include "thread_dump/thread_stack.h"

#include <linux/futex.h>

/* Of CPU time, for all the rounds of a keeper in one period. */
#define BUDGET_NS (400 * NS_PER_US)
#define QUIET_ROUND_NS (2 * NS_PER_US)

/* First looks are dear but come once. They get a 1,000th of the time, and 400 ms at once. */
enum { FIRST_LOOK_PRICE = 1000 };
#define FIRST_LOOK_CREDIT_NS (FIRST_LOOK_PRICE * (400 * NS_PER_MS))

/* After that, what was learnt of the process's code is dropped, so that it cannot pile up. */
#define MEMORY_NS (10 * NS_PER_S)

enum { FIRST_LOOKS = 512, BUSY_LOOKS = 64, STILL_LOOKS = 24, OWN_STILL_LOOKS = 256 };

enum { MOST_FIRST_LOOKS = 10 }; /* For one thread. */

enum habit { UNSEEN, BUSY, STILL };

#define THREADS(sampler) BUFFER_ITEMS(&(sampler)->threads, struct wall_thread *)
#define THREAD_COUNT(sampler) BUFFER_COUNT(&(sampler)->threads, struct wall_thread *)

static void add_thread(struct wall_sampler *sampler, int tid)
{
    struct wall_process *process = &sampler->process;
    struct wall_thread *thread = heap_alloc(sizeof *thread);
    int inner_id = process->has_own_ids ? thread_inner_id(process->pid, tid) : tid;
    if (!thread || !buffer_reserve(&sampler->threads, sizeof(void *))) {
        heap_free(thread);
        return;
    }
    thread->files = (struct thread_files){ .pid = process->pid, .tid = tid };
    thread->label.tid = (uint32_t)inner_id;
    thread->is_listed = true;
    thread->listed_ns = sampler->round_began_ns;
    sampler->has_unseen = true;
    sampler->stirred_ns = sampler->churned_ns = sampler->round_began_ns;
    buffer_add(&sampler->threads, (const void *)&thread, sizeof(void *));
}

static void end_thread(struct wall_sampler *sampler, struct wall_thread *thread, uint64_t alive_ns,
                       uint64_t doubt_ns)
{
    wall_thread_end(thread, &sampler->process, alive_ns, doubt_ns);
    thread->is_asleep = false;
    thread->has_ended = true;
    sampler->churned_ns = sampler->round_began_ns;
}

/* When the program left by an exit or an exec, if it has said so since the last round, or else 0.
 * Its keeper may have been held up since. */
static uint64_t exited_ns(const struct wall_sampler *sampler)
{
    const struct spool *spool = sampler->process.spool;
    uint64_t ticks = spool->header->ending.ticks;
    uint64_t now_ns = clock_monotonic_ns();
    uint64_t exit_ns = ticks ? now_ns - MIN(ticks_to_ns(ticks_now() - ticks), now_ns)
                             : MIN(spool_control(spool)->exec_ns, now_ns);
    return exit_ns > sampler->last_round_ns ? exit_ns : 0;
}

static void end_since_last_round(struct wall_sampler *sampler, struct wall_thread *thread)
{
    uint64_t exit_ns = exited_ns(sampler);
    if (exit_ns)
        end_thread(sampler, thread, exit_ns, 0);
    else
        end_thread(sampler, thread, sampler->last_round_ns,
                   sampler->round_began_ns - sampler->last_round_ns);
}

static void drop_unlisted(struct wall_sampler *sampler)
{
    struct wall_process *process = &sampler->process;
    size_t kept = 0;
    for (size_t i = 0; i < THREAD_COUNT(sampler); i++)
        if (!THREADS(sampler)[i]->is_listed && !THREADS(sampler)[i]->has_ended)
            end_since_last_round(sampler, THREADS(sampler)[i]);
    map_free(&process->by_inner_id);
    for (size_t i = 0; i < THREAD_COUNT(sampler); i++) {
        struct wall_thread *thread = THREADS(sampler)[i];
        if (!thread->is_listed) {
            wall_thread_free(thread);
            continue;
        }
        THREADS(sampler)[kept++] = thread;
        map_put(&process->by_inner_id, thread->label.tid, (uintptr_t)thread);
    }
    sampler->threads.size = kept * sizeof(void *);
}

/* The count does not show a thread that has taken another's place. So while threads come and go,
 * each round lists them. */
static void list_threads(struct wall_sampler *sampler)
{
    char path[PROC_PATH_SIZE];
    struct stat tasks = { 0 };
    sys_call(SYS_newfstatat, AT_FDCWD,
             process_path(path, sizeof path, sampler->process.pid, "task"), &tasks, 0);
    struct buffer tids = { 0 };
    struct map known = { 0 };
    bool is_due = sampler->must_list || tasks.st_nlink != sampler->task_count ||
                  sampler->churned_ns >= sampler->last_round_ns;
    bool is_whole = is_due && threads_list(sampler->process.pid, sampler->leaves_out, &tids) == 0;
    if (sampler->process.pid && spool_control(sampler->process.spool)->is_taking_over)
        is_whole = false;
    for (size_t i = 0; is_whole && i < THREAD_COUNT(sampler); i++)
        is_whole = map_put(&known, (uint64_t)THREADS(sampler)[i]->files.tid,
                           (uintptr_t)THREADS(sampler)[i]);
    for (size_t i = 0; is_whole && i < THREAD_COUNT(sampler); i++)
        THREADS(sampler)[i]->is_listed = false;
    for (size_t i = 0; is_whole && i < BUFFER_COUNT(&tids, int); i++) {
        int tid = BUFFER_ITEMS(&tids, int)[i];
        struct wall_thread *thread = (struct wall_thread *)map_get(&known, (uint64_t)tid);
        if (thread)
            thread->is_listed = true;
        else
            add_thread(sampler, tid);
    }
    if (is_whole) {
        drop_unlisted(sampler);
        sampler->task_count = tasks.st_nlink;
        sampler->must_list = false;
    }
    map_free(&known);
    buffer_free(&tids);
}

static bool is_known_asleep(const struct wall_sampler *sampler, const struct wall_thread *thread)
{
    return thread->is_asleep && thread->wait.unnamed_fd < 0 &&
           thread->time.at_ns >= sampler->quiet_from_ns;
}

static void credit_quiet(struct wall_sampler *sampler, struct wall_thread *thread)
{
    if (is_known_asleep(sampler, thread) && thread->time.at_ns < sampler->quiet_until_ns) {
        wall_thread_sleep_on(thread, &sampler->process, sampler->quiet_until_ns);
        thread->still_looks += thread->still_looks < UINT8_MAX;
    }
}

/* Many new threads queue up for a processor or a lock on their way to where they will stay. So none
 * is taken for a still one until a whole round has passed in which none of them has moved. */
static void get_to_know(struct wall_sampler *sampler, struct wall_thread *thread, bool has_moved)
{
    if (has_moved)
        sampler->stirred_ns = sampler->round_began_ns;
    thread->is_known = ++thread->first_looks >= MOST_FIRST_LOOKS ||
                       (thread->is_asleep && sampler->stirred_ns < sampler->last_round_ns);
    sampler->has_unseen |= !thread->is_known;
}

static void look_at(struct wall_sampler *sampler, struct wall_thread *thread)
{
    struct sched_counters before = thread->time.counters;
    if (!wall_thread_look(thread, &sampler->process)) {
        end_since_last_round(sampler, thread);
        sampler->must_list = true;
    }
    if (!thread->is_known)
        get_to_know(sampler, thread, !sched_counters_equal(&before, &thread->time.counters));
    /* Few threads can keep their files open, so those that run do. */
    if (thread->still_looks >= STILL_AFTER && THREAD_COUNT(sampler) > STILL_LOOKS)
        thread_files_close(&thread->files);
    else if (thread->time.at_ns)
        thread->files.spare = &sampler->process.host->shared->spare_descriptors;
}

static enum habit habit_of(const struct wall_thread *thread)
{
    return !thread->is_known ? UNSEEN : thread->still_looks >= STILL_AFTER ? STILL : BUSY;
}

/* False if there were no more than it has looked at. */
static bool look_at_some(struct wall_sampler *sampler, enum habit habit, size_t *next, size_t most)
{
    size_t count = THREAD_COUNT(sampler);
    for (size_t seen = 0; seen < count && most; seen++) {
        struct wall_thread *thread = THREADS(sampler)[(*next)++ % count];
        if (thread->has_ended || habit_of(thread) != habit ||
            thread->time.at_ns >= sampler->round_began_ns)
            continue;
        look_at(sampler, thread);
        most--;
    }
    return !most;
}

/* Returns how much of its cost the credit has covered. */
static uint64_t look_at_unseen(struct wall_sampler *sampler)
{
    struct wall_shared *shared = sampler->process.host->shared;
    uint64_t now_ns = sampler->round_began_ns;
    bool has_credit = shared->paid_ns < now_ns + FIRST_LOOK_CREDIT_NS;
    uint64_t cpu_ns = clock_cpu_ns(CLOCK_THREAD_CPUTIME_ID);
    sampler->has_unseen = false;
    if (look_at_some(sampler, UNSEEN, &sampler->next_unseen, has_credit ? FIRST_LOOKS : BUSY_LOOKS))
        sampler->has_unseen = true;
    cpu_ns = clock_cpu_ns(CLOCK_THREAD_CPUTIME_ID) - cpu_ns;
    if (has_credit)
        shared->paid_ns = MAX(shared->paid_ns, now_ns) + FIRST_LOOK_PRICE * cpu_ns;
    return has_credit ? cpu_ns : 0;
}

static void follow_owners(struct wall_sampler *sampler, struct buffer *waits)
{
    struct wall_host *host = sampler->process.host;
    struct blocked_call call = { SYS_futex, .arguments = { 0, FUTEX_LOCK_PI } };
    int owner = 0;
    for (size_t i = 0; i < THREAD_COUNT(sampler); i++) {
        struct wall_thread *thread = THREADS(sampler)[i];
        if (!thread->is_asleep || !thread->wait.is_for_mutex)
            continue;
        if (thread->wait.futex != call.arguments[0]) {
            call.arguments[0] = thread->wait.futex;
            owner = blocked_call_mutex_owner(&call, host->space(host));
        }
        bool is_new = thread->wait.first_ns >= sampler->round_began_ns;
        wall_thread_set_owner(thread, &sampler->process,
                              owner && !is_new ? owner : thread->wait.owner);
        if (owner && !thread->wait.has_timeout)
            buffer_add(waits,
                       &(struct lock_wait){ (int)thread->label.tid, owner, .context = thread },
                       sizeof(struct lock_wait));
    }
}

/* A cycle counts if none of its threads has run from before the owners were read until after. The
 * mark stays with the wait, for an exit takes the cycle apart one thread at a time. */
static void mark_deadlocks(struct wall_sampler *sampler)
{
    struct buffer list = { 0 };
    follow_owners(sampler, &list);
    struct lock_wait *waits = BUFFER_ITEMS(&list, struct lock_wait);
    size_t count = BUFFER_COUNT(&list, struct lock_wait);
    deadlocks_find(waits, count);
    for (size_t i = 0; i < count; i++) {
        if (waits[i].is_in_cycle && !wall_thread_confirm(waits[i].context, &sampler->process))
            waits[i].owner = 0;
        waits[i].mark = waits[i].is_in_cycle = false;
    }
    deadlocks_find(waits, count);
    for (size_t i = 0; i < count; i++)
        ((struct wall_thread *)waits[i].context)->wait.is_deadlocked |= waits[i].is_in_cycle;
    buffer_free(&list);
}

/* All samplers draw the same times, and so share their keeper's wake-ups. Those are irregular, or a
 * program with a period of its own would always be found at one place. */
static void plan_next_round(struct wall_sampler *sampler, uint64_t now_ns, uint64_t cost_ns)
{
    struct wall_shared *shared = sampler->process.host->shared;
    uint64_t period_ns = sampler->process.settings.period_ns;
    uint64_t smoothed_ns =
        (3 * sampler->round_ns + MIN(cost_ns, 4 * sampler->round_ns + BUDGET_NS)) / 4;
    shared->round_ns += smoothed_ns - sampler->round_ns;
    sampler->round_ns = smoothed_ns;
    uint64_t stretch = shared->round_ns / BUDGET_NS + 1;
    uint64_t slot = (now_ns / period_ns / stretch + 1) * stretch;
    sampler->next_round_ns = slot * period_ns + hash_word(slot) % (period_ns / 2 + 1);
}

static void credit_all(struct wall_sampler *sampler)
{
    for (size_t i = 0; i < THREAD_COUNT(sampler); i++)
        credit_quiet(sampler, THREADS(sampler)[i]);
}

bool wall_sampler_has_work(struct wall_sampler *sampler)
{
    /* This process's own clock never stands still, for it counts the sampler too. */
    int pid = sampler->process.pid;
    uint64_t now_ns = clock_monotonic_ns();
    uint64_t used_ns = pid ? clock_cpu_ns(clock_of_process(pid)) : now_ns;
    if (used_ns != sampler->used_ns) {
        if (sampler->quiet_until_ns > sampler->quiet_from_ns)
            credit_all(sampler);
        sampler->used_ns = used_ns;
        sampler->quiet_from_ns = clock_monotonic_ns();
        sampler->is_settled = false;
        return true;
    }
    sampler->quiet_until_ns = now_ns;
    if (!sampler->is_settled)
        return true;
    if (now_ns >= sampler->next_settling_ns) {
        credit_all(sampler);
        sampler->next_settling_ns = now_ns + NS_PER_S;
        if (sampler->forgot_ns < sampler->quiet_from_ns + NS_PER_S &&
            now_ns > sampler->quiet_from_ns + NS_PER_S)
            wall_sampler_forget(sampler);
    }
    plan_next_round(sampler, now_ns, QUIET_ROUND_NS + THREAD_COUNT(sampler) * 40);
    return false;
}

void wall_sampler_round(struct wall_sampler *sampler)
{
    struct wall_process *process = &sampler->process;
    uint64_t cpu_ns = clock_cpu_ns(CLOCK_THREAD_CPUTIME_ID);
    sampler->last_round_ns = MAX(sampler->round_began_ns, sampler->quiet_until_ns);
    uint64_t now_ns = sampler->round_began_ns = clock_monotonic_ns();
    if (!sampler->last_round_ns)
        sampler->last_round_ns = now_ns;
    if (now_ns - sampler->forgot_ns > MEMORY_NS || process->host->has_lost_library(process->host))
        wall_sampler_forget(sampler);
    list_threads(sampler);
    look_at_some(sampler, BUSY, &sampler->next_busy, BUSY_LOOKS);
    look_at_some(sampler, STILL, &sampler->next_still,
                 process->pid ? STILL_LOOKS : OWN_STILL_LOOKS);
    if (sampler->must_list)
        list_threads(sampler);
    if (sampler->has_unseen)
        cpu_ns += look_at_unseen(sampler);
    mark_deadlocks(sampler);
    sampler->is_settled = THREAD_COUNT(sampler);
    for (size_t i = 0; i < THREAD_COUNT(sampler) && sampler->is_settled; i++)
        sampler->is_settled =
            THREADS(sampler)[i]->has_ended || is_known_asleep(sampler, THREADS(sampler)[i]);
    plan_next_round(sampler, now_ns, clock_cpu_ns(CLOCK_THREAD_CPUTIME_ID) - cpu_ns);
}

void wall_sampler_flush(struct wall_sampler *sampler, bool has_ended)
{
    uint64_t exit_ns = exited_ns(sampler);
    uint64_t end_ns = exit_ns ? exit_ns : MIN(clock_monotonic_ns(), sampler->next_round_ns);
    credit_all(sampler);
    for (size_t i = 0; i < THREAD_COUNT(sampler); i++) {
        struct wall_thread *thread = THREADS(sampler)[i];
        if (has_ended && !thread->has_ended)
            end_thread(sampler, thread, end_ns, 0);
        else if (!thread->has_ended)
            wall_thread_settle(thread, &sampler->process);
        /* A dump may need the descriptors. */
        thread_files_close(&thread->files);
        wall_thread_flush(thread, &sampler->process);
    }
}

void wall_sampler_forget(struct wall_sampler *sampler)
{
    for (size_t i = 0; i < THREAD_COUNT(sampler); i++) {
        sleeper_forget(&THREADS(sampler)[i]->sleeper);
        thread_files_close(&THREADS(sampler)[i]->files);
    }
    sampler->process.host->forget(sampler->process.host);
    sampler->forgot_ns = clock_monotonic_ns();
}

void wall_sampler_free(struct wall_sampler *sampler)
{
    struct wall_process *process = &sampler->process;
    for (size_t i = 0; i < THREAD_COUNT(sampler); i++)
        wall_thread_free(THREADS(sampler)[i]);
    process->host->forget(process->host);
    process->host->shared->round_ns -= sampler->round_ns;
    buffer_free(&sampler->threads);
    buffer_free(&process->stack);
    buffer_free(&process->record);
    map_free(&process->by_inner_id);
}
