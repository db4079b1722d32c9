/* A ring for each processor, which all of a collector's perf events write to. The kernel maps no
 * ring for an inherited event on all processors. */
#pragma once

#include "base/buffer.h"

#include <linux/perf_event.h>

struct perf_ring {
    int processor, fd; /* The event belongs to the calling thread, and only holds the ring. */
    struct perf_event_mmap_page *page;
    uint64_t head, tail;
    int sampled_pid; /* The caller's. */
    bool was_full;
};

/* Zeroed, it is closed. */
struct perf_rings {
    struct buffer all;
    size_t bytes; /* Of each. */
    uint64_t until_ns;
};

#define PERF_RINGS(rings) BUFFER_ITEMS(&(rings)->all, struct perf_ring)
#define PERF_RING_COUNT(rings) BUFFER_COUNT(&(rings)->all, struct perf_ring)

/* They are as large as the user may lock, within reason. Returns 0 or a negative errno. */
int perf_rings_open(struct perf_rings *rings);

/* Neither makes a system call. */
bool perf_rings_have_news(const struct perf_rings *rings);
bool perf_rings_are_filling(const struct perf_rings *rings);

/* Call the first, and then the second until it gives NULL. That takes out the records up to now in
 * the order of their time, and gives their ring. `record` has PERF_RECORD_LIMIT bytes. */
void perf_rings_begin(struct perf_rings *rings);
struct perf_ring *perf_rings_take(struct perf_rings *rings, struct perf_event_header *record);

/* On the thread that opened them, after it has emptied them: has the kernel report its losses. */
void perf_rings_ask_for_losses(struct perf_rings *rings);

uint64_t perf_record_time_ns(const struct perf_event_header *record);

void perf_rings_close(struct perf_rings *rings);
