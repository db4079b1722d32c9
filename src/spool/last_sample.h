/* The stack that a thread was last sampled in, for whoever cannot walk it because it runs. */
#pragma once

#include "base/buffer.h"
#include "jfr/trace_context.h"
#include "spool/spool.h"

/* Fills `stack` with a struct stack_record, and gives the sample's ticks; or 0 if the spool has
 * none. `tid` is as the host sees it. `context`, unless it is NULL, then gets its ids. */
SIGNAL_UNSAFE uint64_t spool_last_sample(const struct spool *spool, int tid, struct buffer *stack,
                                         struct trace_context *context);
