/* Finds the threads of a process that are running now, without reading the files of all of them
 * each time. */
#pragma once

#include "base/buffer.h"

/* Set `pid`, and zero the rest. */
struct running_threads {
    int pid;
    struct buffer all;
    size_t next;
    uint64_t task_count, used_ns;
    uint64_t now_ns, next_survey_ns;
    bool is_survey; /* This round looks at those too that have not run lately. */
};

/* Begins a round. */
void running_threads_begin(struct running_threads *threads);

struct running_thread {
    int tid;
    uint64_t weight_ns; /* Its CPU time since it was last given. */
    uint64_t slices;    /* How often it has got a processor; 0 if it has hardly slept of late. */
};

/* Gives a running thread that is due. False at the end. */
bool running_threads_next(struct running_threads *threads, uint64_t period_ns,
                          struct running_thread *next);

/* For one that has stopped since: whether it may just have been waking, and not running. */
bool running_thread_was_waking(int pid, const struct running_thread *thread);

/* For a sample that has come to nothing: its weight goes to the thread's next. */
void running_threads_give_back(struct running_threads *threads, int tid, uint64_t weight_ns);

/* Whether that thread is running still. */
bool running_threads_has(const struct running_threads *threads, int tid);

void running_threads_free(struct running_threads *threads);
