#include "tools/outside/sampled_process.h"

#include "base/text.h"
#include "proc/threads.h"
#include "thread_dump/thread_stack.h"

#include <stdlib.h>

enum { SURVEY_REST = 500, KEPT_BALANCES = 4 };

struct account {
    int tid;
    struct keeper_extent extent;
    struct walked_stack last;
    uint64_t last_ns; /* When that was sampled; 0 before the first. */

    uint64_t base_ns, used_ns; /* Its clock at the opening, and what it has used since. */
    uint64_t explained_ns;     /* By samples, by system time, or by a loss. */
    uint64_t missed_ns;        /* Before its first sample. */
    uint64_t pending_ns;       /* Sampled, but not written yet. */
    int64_t owed_ns;           /* To its next samples. */
    uint64_t balanced_ns;      /* When its clock was read for that. */
    uint64_t system_ns;        /* The kernel's count, as far as it is written. */

    /* What the events say at its end. That is all of its time only if it was born with them. */
    bool is_counted, has_ended;
    uint64_t counted_ns, counted_ticks, ticks;
    unsigned idle_balances;
};

#define FOR_EACH_ACCOUNT(account, process)                                               \
    for (size_t slot_ = 0; slot_ < (process)->threads.capacity; slot_++)                 \
        for (struct account * (account) = (void *)(process)->threads.slots[slot_].value; \
             (account); (account) = NULL)

static void set_name(struct account *account, const char *name)
{
    struct thread_label *label = &account->extent.thread;
    if (strncmp(label->name, name, sizeof label->name - 1) == 0)
        return;
    keeper_extent_seal(&account->extent);
    memset(label->name, 0, sizeof label->name);
    text_copy(label->name, sizeof label->name, name);
}

/* False if it has ended. */
static bool read_stat(const struct sampled_process *process, struct account *account,
                      uint64_t *system_ns)
{
    char stat[STAT_TEXT_SIZE];
    char *end = thread_read_file(process->pid, account->tid, "stat", stat, sizeof stat)
                    ? strrchr(stat, ')')
                    : NULL;
    const char *name = end ? strchr(stat, '(') : NULL;
    if (!name)
        return false;
    *system_ns = process_stat_number(stat, STAT_SYSTEM) * STAT_STEP_NS;
    *end = '\0';
    set_name(account, name + 1);
    return true;
}

static struct account *find(const struct sampled_process *process, int tid)
{
    return process ? (struct account *)map_get(&process->threads, (uint64_t)tid) : NULL;
}

static struct account *open_account(struct sampled_process *process, int tid)
{
    struct account *account = calloc(1, sizeof *account);
    if (!account || !map_put(&process->threads, (uint64_t)tid, (uintptr_t)account)) {
        free(account);
        return NULL;
    }
    account->tid = tid;
    int inner_id = process->has_own_ids ? thread_inner_id(process->pid, tid) : tid;
    account->extent.thread.tid = (uint32_t)(inner_id ? inner_id : tid);
    return account;
}

static struct account *account_of(struct sampled_process *process, int tid)
{
    struct account *account = find(process, tid);
    if (!account && (account = open_account(process, tid)))
        read_stat(process, account, &(uint64_t){ 0 });
    return account;
}

static void open_listed(struct sampled_process *process, bool from_now)
{
    struct buffer tids = { 0 };
    threads_list(process->pid, NULL, &tids);
    for (size_t i = 0; i < BUFFER_COUNT(&tids, int); i++) {
        int tid = BUFFER_ITEMS(&tids, int)[i];
        struct account *account = find(process, tid) ? NULL : account_of(process, tid);
        if (account && from_now) {
            account->base_ns = thread_cpu_ns(process->pid, tid);
            read_stat(process, account, &account->system_ns);
        }
    }
    buffer_free(&tids);
}

void sampled_process_begin(struct sampled_process *process, bool is_new)
{
    process->clock_ns = clock_cpu_ns(clock_of_process(process->pid));
    process->counted_from_ns = process->clock_ns;
    process->base_ns = is_new ? 0 : process->clock_ns;
    process->known_ns = process->clock_ns - process->base_ns;
    open_listed(process, true);
}

static void raise_used(struct sampled_process *process, struct account *account, uint64_t used_ns)
{
    process->known_ns += used_ns - MIN(account->used_ns, used_ns);
    account->used_ns = MAX(account->used_ns, used_ns);
}

static uint64_t wanted_period_ns(const struct sampled_process *process)
{
    return process->spool ? spool_control(process->spool)->settings.sample_period_ns : 0;
}

/* A sample from before the last balance was still unread then, so its period was never owed. */
static int64_t take_extra_ns(struct account *account, const struct observation *seen)
{
    int64_t period_ns = (int64_t)seen->amount;
    if (seen->time_ns < account->balanced_ns && account->owed_ns > 0) {
        account->owed_ns -= MIN(account->owed_ns, period_ns);
        return 0;
    }
    int64_t extra_ns = MIN(MAX(account->owed_ns, -period_ns / 4), period_ns / 2);
    account->owed_ns -= extra_ns;
    return extra_ns;
}

/* Ticks may come more often than this process wants samples. */
static void take_sample(struct sampled_process *process, struct account *account,
                        const struct observation *seen)
{
    uint64_t weight_ns = seen->amount + (uint64_t)take_extra_ns(account, seen);
    account->explained_ns += weight_ns;
    account->pending_ns += weight_ns;
    account->ticks++;
    account->idle_balances = 0;
    process->sampling->sampled_ns += weight_ns;
    if (!wanted_period_ns(process)) {
        account->pending_ns = 0;
        return;
    }
    if (process->sampling->period_ns && account->last_ns &&
        account->pending_ns + seen->amount / 2 < wanted_period_ns(process))
        return;
    process->has_strayed |=
        !walked_stack_make(&account->last, &process->remote, process->spool, &seen->sample);
    account->last_ns = seen->time_ns;
    sample_write(process->spool, &account->extent, &account->last, seen->time_ns,
                 account->pending_ns);
    account->pending_ns = 0;
}

static void write_system_time(struct sampled_process *process, struct account *account,
                              uint64_t time_ns, uint64_t weight_ns)
{
    account->explained_ns += weight_ns;
    account->system_ns += weight_ns;
    process->sampling->sampled_ns += weight_ns;
    if (process->spool)
        sample_write(process->spool, &account->extent, NULL, time_ns, weight_ns);
}

static int64_t gap_of(const struct account *account)
{
    return (int64_t)(account->used_ns - account->explained_ns);
}

static void count_as_missed(struct sampled_process *process, struct account *account)
{
    uint64_t gap_ns = (uint64_t)MAX(gap_of(account), (int64_t)account->missed_ns);
    process->sampling->missed_ns += process->has_lost ? 0 : gap_ns - account->missed_ns;
    account->missed_ns = gap_ns;
}

/* Its last sample takes the time since, up to a period or two. */
static void settle(struct sampled_process *process, struct account *account)
{
    uint64_t period_ns = process->sampling->period_ns;
    raise_used(process, account, account->is_counted ? account->counted_ns : 0);
    if (process->sampling->lacks_kernel && account->is_counted && !process->has_lost) {
        uint64_t dropped_ns =
            (account->counted_ticks - MIN(account->ticks, account->counted_ticks)) * period_ns;
        write_system_time(process, account, clock_monotonic_ns(),
                          MIN(dropped_ns - MIN(account->system_ns, dropped_ns),
                              (uint64_t)MAX(gap_of(account), 0)));
    }
    uint64_t rest_ns = account->last_ns && !process->has_lost
                           ? MIN((uint64_t)MAX(gap_of(account), 0), 2 * period_ns)
                           : 0;
    account->explained_ns += rest_ns;
    raise_used(process, account, account->explained_ns);
    if (account->last_ns)
        sample_write(process->spool, &account->extent, &account->last, account->last_ns,
                     account->pending_ns + rest_ns);
    else
        count_as_missed(process, account);
    keeper_extent_seal(&account->extent);
    walked_stack_free(&account->last);
    free(account);
}

static void see_birth(struct sampled_process *process, int tid, const struct account *parent)
{
    struct account *account = find(process, tid);
    if (account && !account->has_ended)
        return;
    struct account *earlier = account;
    if (!(account = open_account(process, tid)))
        return;
    account->is_counted = true;
    if (parent)
        set_name(account, parent->extent.thread.name);
    if (earlier)
        settle(process, earlier);
}

void sampled_process_see(struct sampled_process *process, const struct observation *seen,
                         const struct sampled_process *parent)
{
    if (seen->kind == SAW_BIRTH) {
        see_birth(process, seen->tid, find(parent, seen->parent.tid));
        return;
    }
    bool is_ending = seen->kind == SAW_DEATH || seen->kind == SAW_CPU_TIME;
    struct account *account = is_ending ? find(process, seen->tid) : account_of(process, seen->tid);
    uint64_t period_ns = process->sampling->period_ns;
    if (!account)
        return;
    account->has_ended = is_ending;
    account->idle_balances = 0;
    if (seen->kind == SAW_SAMPLE) {
        take_sample(process, account, seen);
    } else if (seen->kind == SAW_CPU_TIME) {
        account->counted_ns += seen->amount;
        account->counted_ticks += period_ns ? seen->amount / period_ns : 0;
    } else if (seen->kind == SAW_NAME || seen->kind == SAW_EXEC) {
        set_name(account, seen->name);
    }
}

static void balance(struct sampled_process *process, struct account *account)
{
    int64_t period_ns = (int64_t)process->sampling->period_ns;
    uint64_t cpu_ns = thread_cpu_ns(process->pid, account->tid);
    account->balanced_ns = clock_monotonic_ns();
    if (cpu_ns <= account->base_ns + account->used_ns && !account->owed_ns) {
        account->has_ended |= !cpu_ns && !read_stat(process, account, &(uint64_t){ 0 });
        return;
    }
    raise_used(process, account, cpu_ns - MIN(account->base_ns, cpu_ns));
    uint64_t system_ns;
    if ((process->sampling->lacks_kernel || !period_ns) &&
        read_stat(process, account, &system_ns) && period_ns && system_ns > account->system_ns &&
        gap_of(account) > period_ns / 2) {
        write_system_time(process, account, clock_monotonic_ns(),
                          MIN(system_ns - account->system_ns, (uint64_t)gap_of(account)));
        account->idle_balances = 0;
    }
    int64_t gap_ns = gap_of(account);
    if (!period_ns)
        return;
    /* A tick is half a period away on average, so a small gap is no error. */
    account->owed_ns = gap_ns > period_ns ? gap_ns - period_ns : MIN(gap_ns + period_ns / 2, 0);
    if (process->has_lost || !wanted_period_ns(process)) {
        account->explained_ns += (uint64_t)MAX(gap_ns, 0);
        account->owed_ns = 0;
    } else if (!account->ticks) {
        count_as_missed(process, account);
    }
}

/* Whether threads that have had no sample lately seem to have used something. */
static bool wants_survey(const struct sampled_process *process, uint64_t now_ns)
{
    uint64_t used_ns = process->clock_ns - process->base_ns;
    return now_ns >= process->next_survey_ns &&
           used_ns > process->known_ns + process->sampling->period_ns;
}

static void survey(struct sampled_process *process)
{
    uint64_t cpu_ns = clock_cpu_ns(CLOCK_THREAD_CPUTIME_ID);
    open_listed(process, false);
    FOR_EACH_ACCOUNT(account, process)
    balance(process, account);
    cpu_ns = clock_cpu_ns(CLOCK_THREAD_CPUTIME_ID) - cpu_ns;
    process->next_survey_ns = clock_monotonic_ns() + SURVEY_REST * cpu_ns;
}

void sampled_process_balance(struct sampled_process *process)
{
    uint64_t clock_ns = clock_cpu_ns(clock_of_process(process->pid));
    bool has_run = clock_ns > process->clock_ns;
    process->clock_ns = MAX(process->clock_ns, clock_ns);
    uint64_t coarse_ns =
        has_run ? clock_cpu_ns(clock_of_process_by_jiffies(process->pid, false)) : 0;
    uint64_t user_ns =
        coarse_ns ? clock_cpu_ns(clock_of_process_by_jiffies(process->pid, true)) : 0;
    if (coarse_ns > user_ns)
        process->system_share = 1 - (double)user_ns / (double)coarse_ns;
    bool has_ended_ones = false;
    FOR_EACH_ACCOUNT(account, process)
    {
        if (has_run && !account->has_ended && account->idle_balances < KEPT_BALANCES)
            balance(process, account);
        if (++account->idle_balances == KEPT_BALANCES)
            keeper_extent_seal(&account->extent);
        has_ended_ones |= account->has_ended;
    }
    if (has_run && (process->has_lost || wants_survey(process, clock_monotonic_ns())))
        survey(process);
    if (has_ended_ones) {
        /* A thread's counts follow its end, so its account stays open for one more round. */
        struct map kept = { 0 };
        FOR_EACH_ACCOUNT(account, process)
        if ((account->has_ended && account->idle_balances > 1) ||
            !map_put(&kept, (uint64_t)account->tid, (uintptr_t)account))
            settle(process, account);
        map_free(&process->threads);
        process->threads = kept;
    }
    process->has_lost = false;
}

void sampled_process_recount(struct sampled_process *process)
{
    process->counted_from_ns = clock_cpu_ns(clock_of_process(process->pid));
    FOR_EACH_ACCOUNT(account, process)
    account->is_counted &= account->has_ended;
}

uint64_t sampled_process_end(struct sampled_process *process)
{
    uint64_t clock_ns = clock_cpu_ns(clock_of_process(process->pid));
    if (clock_ns > process->clock_ns && process->spool)
        survey(process);
    /* Of a lone thread that is gone, only the events know. */
    uint64_t counted_ns = process->counted_ns ? process->counted_from_ns + process->counted_ns : 0;
    struct account *lone =
        process->threads.count == 1 && !clock_ns ? find(process, process->pid) : NULL;
    if (lone && counted_ns > process->base_ns + process->known_ns)
        raise_used(process, lone,
                   lone->used_ns + counted_ns - process->base_ns - process->known_ns);
    FOR_EACH_ACCOUNT(account, process)
    settle(process, account);
    map_free(&process->threads);
    process->spool = NULL;
    process->clock_ns = MAX(process->clock_ns, clock_ns ? clock_ns : counted_ns);
    return MAX(process->clock_ns, process->base_ns + process->known_ns);
}
