/* From a stack and a system call to the kind of a wait, and the program's function behind it. */
#pragma once

#include "tools/analysis/profile/stacks.h"
#include "tools/analysis/profile/wait_events.h"

extern const char *const wait_kind_names[WAIT_KINDS];

#define NO_FUNCTION UINT32_MAX

struct wait_cause {
    uint32_t kind;
    uint32_t function; /* The program's own, or the nearest to that. NO_FUNCTION without a stack. */
    uint32_t waited_in; /* What that called in order to wait, or NO_FUNCTION. */
};

struct wait_signs {
    enum wait_kind kind; /* What the state or the event's type says; else WAIT_OTHER. */
    bool is_uninterruptible;
    const char *call, *target; /* Empty if unknown. */
};

/* `roles` starts empty, and remembers the table's functions. It fails when out of memory. */
struct wait_cause wait_cause_of(const struct stack_table *table, const struct named_stack *stack,
                                const struct wait_signs *signs, struct buffer *roles);
