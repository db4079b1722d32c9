#include "tools/outside/running_threads.h"

#include "base/clock.h"
#include "base/map.h"
#include "proc/threads.h"
#include "wall/thread_files.h"

#define LATELY_NS (500 * NS_PER_MS)

/* Between two surveys, for each thread. A look takes a few microseconds. */
#define SURVEY_REST_NS NS_PER_MS

/* The most that one sample weighs. The rest goes to the next ones. */
enum { MOST_PERIODS = 32 };

/* In one round. A thread that gets a processor more often is one that sleeps in between. */
enum { FEW_SLICES = 4 };

struct known_thread {
    int tid;
    uint64_t cpu_ns, given_ns, ran_ns, queued_ns, slices;
};

#define ALL(buffer) BUFFER_ITEMS(buffer, struct known_thread)
#define COUNT(buffer) BUFFER_COUNT(buffer, struct known_thread)

/* Only what those of the first list use from now on is ours to sample. */
static void list(struct running_threads *threads)
{
    struct buffer tids = { 0 };
    struct buffer now = { 0 };
    struct map places = { 0 };
    threads_list(threads->pid, NULL, &tids);
    for (size_t i = 0; i < COUNT(&threads->all); i++)
        map_put(&places, (uint64_t)ALL(&threads->all)[i].tid, i + 1);
    for (size_t i = 0; i < BUFFER_COUNT(&tids, int); i++) {
        struct known_thread each = { BUFFER_ITEMS(&tids, int)[i], .ran_ns = threads->now_ns };
        uint64_t place = map_get(&places, (uint64_t)each.tid);
        if (place)
            each = ALL(&threads->all)[place - 1];
        else if (!threads->task_count)
            each.cpu_ns = each.given_ns = thread_cpu_ns(threads->pid, each.tid);
        buffer_add(&now, &each, sizeof each);
    }
    map_free(&places);
    buffer_free(&tids);
    buffer_free(&threads->all);
    threads->all = now;
}

void running_threads_begin(struct running_threads *threads)
{
    uint64_t used_ns = clock_cpu_ns(clock_of_process(threads->pid));
    threads->now_ns = clock_monotonic_ns();
    threads->next = used_ns == threads->used_ns ? SIZE_MAX : 0;
    threads->used_ns = used_ns;
    if (threads->next)
        return;
    char path[PROC_PATH_SIZE];
    struct stat tasks = { 0 };
    stat(process_path(path, sizeof path, threads->pid, "task"), &tasks);
    threads->is_survey = threads->now_ns >= threads->next_survey_ns;
    if (threads->is_survey || tasks.st_nlink != threads->task_count)
        list(threads);
    threads->task_count = tasks.st_nlink;
    if (threads->is_survey)
        threads->next_survey_ns = threads->now_ns + COUNT(&threads->all) * SURVEY_REST_NS;
}

bool running_threads_has(const struct running_threads *threads, int tid)
{
    struct thread_status status;
    return thread_files_status(&(struct thread_files){ threads->pid, .tid = tid }, &status) == 0 &&
           !status.is_dead && status.state == SAMPLE_RUNNABLE;
}

static struct sched_counters counters_of(int pid, int tid)
{
    struct sched_counters counters = { 0 };
    thread_files_counters(&(struct thread_files){ pid, .tid = tid }, &counters);
    return counters;
}

bool running_threads_next(struct running_threads *threads, uint64_t period_ns,
                          struct running_thread *next)
{
    while (threads->next < COUNT(&threads->all)) {
        struct known_thread *each = &ALL(&threads->all)[threads->next++];
        if (!threads->is_survey && threads->now_ns - each->ran_ns > LATELY_NS)
            continue;
        struct sched_counters now = counters_of(threads->pid, each->tid);
        if (now.cpu_ns <= each->cpu_ns)
            continue;
        uint64_t ready_ns = now.cpu_ns + now.queued_ns - each->cpu_ns - each->queued_ns;
        bool sleeps = now.slices - each->slices > FEW_SLICES ||
                      ready_ns < (threads->now_ns - each->ran_ns) / 2;
        *each = (struct known_thread){ each->tid,       now.cpu_ns,    each->given_ns,
                                       threads->now_ns, now.queued_ns, now.slices };
        if (now.cpu_ns - each->given_ns < period_ns / 2 || !running_threads_has(threads, each->tid))
            continue;
        *next = (struct running_thread){ each->tid,
                                         MIN(now.cpu_ns - each->given_ns, MOST_PERIODS * period_ns),
                                         sleeps ? counters_of(threads->pid, each->tid).slices : 0 };
        each->given_ns += next->weight_ns;
        return true;
    }
    return false;
}

bool running_thread_was_waking(int pid, const struct running_thread *thread)
{
    return thread->slices && counters_of(pid, thread->tid).slices != thread->slices;
}

void running_threads_give_back(struct running_threads *threads, int tid, uint64_t weight_ns)
{
    for (size_t i = 0; i < COUNT(&threads->all); i++)
        if (ALL(&threads->all)[i].tid == tid)
            ALL(&threads->all)[i].given_ns -= MIN(weight_ns, ALL(&threads->all)[i].given_ns);
}

void running_threads_free(struct running_threads *threads)
{
    buffer_free(&threads->all);
}
