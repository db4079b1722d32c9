/* What the unwinder reads out of instructions. */
#pragma once

#include "unwind/walker.h"

struct prologue {
    uintptr_t bytes;    /* Of the frame, below the return address. */
    uintptr_t below_fp; /* The part that is below the frame pointer. */
    bool has_fp, has_ended;
};

/* How much a function's first instructions take of the stack, up to the current pc at most. */
SIGNAL_SAFE struct prologue walker_measure_prologue(const struct walker *walker,
                                                    uintptr_t function);

/* The most of the stack that a function's instructions can take; UINTPTR_MAX if that is not known.
 */
SIGNAL_SAFE uintptr_t walker_stack_taken(const struct walker *walker, uintptr_t function,
                                         uintptr_t length);

/* Whether these instructions only take the frame down, and then return. */
SIGNAL_SAFE bool walker_rule_in_epilogue(const uint8_t *bytes, size_t size, struct cfi_rule *rule);

/* Follows the instructions up to the function's return, and moves to the caller if that is a call
 * site. Otherwise it changes nothing. */
SIGNAL_SAFE bool walker_step_by_emulation(struct walker *walker);
