/* A perf sample of CPU time, with all that a stack is made from. */
#pragma once

#include "tools/remote/stack_copy.h"

#include <linux/perf_event.h>

/* A record's size has 16 bits. */
#define PERF_RECORD_LIMIT (64 * KIB)

struct perf_sample {
    int pid, tid;
    uint64_t time_ns, event_id;
    const uint64_t *kernel; /* Innermost first. */
    size_t kernel_count;
    bool has_user_stack; /* A thread that is ending has none, nor a 32-bit one. */
    struct stack_copy copy;
};

struct perf_event_attr perf_sample_attributes(uint64_t period_ns, bool with_kernel);

/* The sample points into the record, which is aligned to 8. False if that is cut short. */
bool perf_sample_parse(const struct perf_event_header *record, struct perf_sample *sample);

/* Leaves out the stack's unused room, which is most of the record. `out` has PERF_RECORD_LIMIT
 * bytes, and may be the record itself. Any other record is copied as it is. */
void perf_record_compact(const struct perf_event_header *record, struct perf_event_header *out);
