/* Writes one thread's CPU samples into a spool, as the thread itself would have. */
#pragma once

#include "protocol/spool_control.h"
#include "spool/keeper_writes.h"
#include "tools/remote/perf_sample.h"
#include "tools/remote/remote_space.h"

/* The frames of a sample, with the ids of a spool's modules. */
struct walked_stack {
    struct buffer frames, notes;
    bool is_truncated;
};

/* False if it has met code that is in no mapping. */
bool walked_stack_make(struct walked_stack *stack, struct remote_space *remote, struct spool *spool,
                       const struct perf_sample *sample);

void walked_stack_free(struct walked_stack *stack);

/* By the settings in the spool. A `stack` of NULL stands for time in the kernel. */
void sample_write(struct spool *spool, struct keeper_extent *extent,
                  const struct walked_stack *stack, uint64_t time_ns, uint64_t weight_ns);
