/* The trace context that a thread's records carry. */
#pragma once

#include "capture/writer.h"
#include "spool/spool.h"
#include "tracing/context_places.h"

extern struct context_places context_places __attribute__((visibility("hidden")));

SIGNAL_UNSAFE void context_init(void);

/* Tells the keeper of a new spool. */
SIGNAL_SAFE void context_publish(struct spool *spool);

/* Now and then, looks for otel_thread_ctx_v1 in the libraries that were loaded since. */
SIGNAL_SAFE void context_follow_libraries(uint64_t ticks);

SIGNAL_SAFE uint8_t *context_write_if_set(const struct writer *writer, uint8_t *at);

/* Writes the thread's context record, if it has one, without publishing it. Returns where the next
 * record goes, or NULL if it does not fit. `at` may be NULL. */
SIGNAL_SAFE static ALWAYS_INLINE uint8_t *context_write(const struct writer *writer, uint8_t *at)
{
    return likely(!atomic_load_explicit(&context_places.is_used, memory_order_relaxed))
               ? at
               : context_write_if_set(writer, at);
}
