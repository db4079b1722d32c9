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

/* Gives a running thread that is due, and the CPU time since it last was. False at the end. */
bool running_threads_next(struct running_threads *threads, uint64_t period_ns, int *tid,
                          uint64_t *weight_ns);

/* Whether that thread is running still. */
bool running_threads_has(const struct running_threads *threads, int tid);

void running_threads_free(struct running_threads *threads);
