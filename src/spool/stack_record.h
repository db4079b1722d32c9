/* Makes a stack's record outside the spool, for a keeper that has walked the stack itself. */
#pragma once

#include "base/buffer.h"
#include "frames/frame_note.h"

/* How the scribe is to trim it. */
struct stack_trimming {
    bool is_untrimmed;
    uint16_t skip, depth;
    const char *filter;
};

/* Fills `record` with a struct stack_record, or leaves it empty when out of memory. */
SIGNAL_UNSAFE void stack_record_make(struct buffer *record, const struct stack_trimming *trimming,
                                     const raw_frame *frames, uint32_t count, bool is_truncated,
                                     const struct frame_notes *notes);
