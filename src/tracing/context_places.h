/* Where a thread of a process keeps the ids of the span that it works in: in flyrec's own
 * thread-local record, or in the one that OpenTelemetry's otel_thread_ctx_v1 points to. */
#pragma once

#include "jfr/trace_context.h"
#include "unwind/address_space.h"

/* The start of OpenTelemetry's record, and all of ours. Only its thread writes it. */
struct thread_context {
    struct trace_context ids;
    uint8_t valid; /* Only 1 counts. */
};

/* A thread-local variable. Zeroed, there is none. */
struct tls_place {
    _Atomic int64_t offset;  /* From the thread pointer, or else within the module's block. */
    _Atomic uint64_t module; /* 0 if all threads have it at one distance from their pointer. */
};

/* Relaxed. A mix of old and new values only leads to a read that is checked anyway. */
struct context_places {
    _Atomic bool is_used;
    _Atomic int64_t own; /* From the thread pointer; 0 before the first flyrec_context_set. */
    struct tls_place exported;
    _Atomic int64_t robust_list; /* From the thread pointer; 0 if unknown. */
};

/* Both leave zeros if there is no valid record. The first is for the calling thread, and may
 * read its static block at `proven_offset` unchecked. For the second, the thread must not be
 * running. */
SIGNAL_SAFE void context_read_own_exported(const struct context_places *places,
                                           int64_t proven_offset, struct trace_context *context);
SIGNAL_SAFE void context_read(const struct context_places *places, struct address_space *space,
                              uintptr_t thread_pointer, struct trace_context *context);

/* Of any thread that libc has made, in any process that we may read; or 0. */
SIGNAL_SAFE uintptr_t context_thread_pointer(const struct context_places *places, int tid);
