#include "tools/outside/running_threads.h"

#include "base/clock.h"
#include "base/map.h"
#include "proc/threads.h"
#include "wall/thread_files.h"

#define LATELY_NS (500 * NS_PER_MS)

/* Between two surveys, for each thread. A look takes a few microseconds. */
#define SURVEY_REST_NS NS_PER_MS

/* The most that one sample weighs. The rest goes to the next ones. */
enum { MOST_PERIODS = 8 };

struct known_thread {
    int tid;
    uint64_t cpu_ns, given_ns, ran_ns;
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

bool running_threads_next(struct running_threads *threads, uint64_t period_ns, int *tid,
                          uint64_t *weight_ns)
{
    while (threads->next < COUNT(&threads->all)) {
        struct known_thread *each = &ALL(&threads->all)[threads->next++];
        if (!threads->is_survey && threads->now_ns - each->ran_ns > LATELY_NS)
            continue;
        uint64_t cpu_ns = thread_cpu_ns(threads->pid, each->tid);
        if (cpu_ns <= each->cpu_ns)
            continue;
        each->cpu_ns = cpu_ns;
        each->ran_ns = threads->now_ns;
        if (cpu_ns - each->given_ns < period_ns / 2 || !running_threads_has(threads, each->tid))
            continue;
        *tid = each->tid;
        *weight_ns = MIN(cpu_ns - each->given_ns, MOST_PERIODS * period_ns);
        each->given_ns += *weight_ns;
        return true;
    }
    return false;
}

void running_threads_free(struct running_threads *threads)
{
    buffer_free(&threads->all);
}
