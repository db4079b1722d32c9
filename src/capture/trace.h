/* Writes a stack record, with the rule that the scribe is to trim it by. */
#pragma once

#include "capture/filters.h"
#include "capture/thread.h"

struct trace_request {
    const struct registers *start;
    bool interrupted;
    const _Atomic uint64_t *rule; /* A union trim_word that may change at any time. */
    struct walk_memo *memo;       /* May be NULL. */
    const raw_frame *callees;     /* The kernel's frames, which go first. */
    uint32_t callee_count;
    union trim_word used; /* Set by trace_write. */
};

/* Walks the stack into the writer's room without publishing it. Returns where the next record
 * goes, or NULL if it does not fit. *place is 0 if not one frame could be had. */
SIGNAL_SAFE uint8_t *trace_write(struct thread *thread, struct writer *writer,
                                 struct trace_request *request, uint16_t *place);

/* Writes a name record likewise. `at` may be NULL. */
SIGNAL_SAFE uint8_t *trace_write_name(const struct writer *writer, uint8_t *at, enum name_role role,
                                      const struct java_label *label);
