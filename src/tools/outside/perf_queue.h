/* The records of the rings, in the order of their time. Their reader may be held up for longer than
 * a ring lasts, as by a dump or a large symbol table. A thread then moves them to the heap, where a
 * sample takes only the room that it needs. */
#pragma once

#include "tools/outside/perf_rings.h"

#include <pthread.h>

/* Zeroed, it is closed. */
struct perf_queue {
    pthread_mutex_t lock; /* For the next group. */
    struct perf_rings rings;
    struct moved_record *first, **end;
    size_t moved_bytes;
    uint64_t
        ring_ns; /* How much time a ring holds; 0 without samples. The reader may just read it. */
    bool is_closing;

    pthread_cond_t changed;
    pthread_t thread;
    bool has_thread;
    struct perf_event_header *record; /* The reader's last. */
};

/* Returns 0 or a negative errno. */
int perf_queue_open(struct perf_queue *queue);

/* Tells it the period of the samples, or 0. */
void perf_queue_pace(struct perf_queue *queue, uint64_t period_ns);

/* Call the first, and if it returns true, the second until it gives NULL. A record is valid until
 * the next call. */
bool perf_queue_begin(struct perf_queue *queue);
const struct perf_event_header *perf_queue_next(struct perf_queue *queue, struct perf_ring **from);

void perf_queue_close(struct perf_queue *queue);
