/* The engine that samples other processes through perf events. It stops and signals nobody.
 *
 * Each thread that exists gets an event on each processor, and new threads inherit those. */
#pragma once

#include "base/map.h"
#include "tools/outside/observation.h"
#include "tools/outside/perf_queue.h"

/* Set the first two, and zero the rest. */
struct perf_events {
    uint64_t period_ns; /* With 0 they tell only of threads and mappings. */
    bool follows_children;

    struct perf_queue queue;
    bool lacks_kernel;  /* A tick in the kernel gives no sample. */
    struct buffer fds;  /* struct owned_event */
    struct map sources; /* The one event that counts, for a thread on a processor. */
    bool has_released;
};

/* For all threads of a process. Returns 0 or a negative errno. */
int perf_events_add(struct perf_events *events, int pid);

/* Takes the events out, to be closed once those for another period are open. */
struct buffer perf_events_take(struct perf_events *events);
void perf_events_close_taken(struct perf_events *events, struct buffer *fds);

/* After perf_queue_begin. False at the end. */
bool perf_events_next(struct perf_events *events, struct observation *seen);

/* For a process that is no longer watched: the CPU time that its events have counted, also in all
 * that have inherited them. */
uint64_t perf_events_release(struct perf_events *events, int pid);

/* Closes those that were released, once their heirs have ended too. */
void perf_events_tidy(struct perf_events *events);

void perf_events_close(struct perf_events *events);

/* 0 if the kernel would let us sample that thread, or else a negative errno. */
int perf_events_probe(int tid);
