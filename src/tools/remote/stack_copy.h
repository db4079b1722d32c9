/* The top of a thread's stack, as it was at one instant. */
#pragma once

#include "arch/registers.h"

struct stack_copy {
    struct register_set registers;
    uintptr_t start;
    const uint8_t *bytes;
    size_t size;
    /* Where the chain of frame pointers led at that instant, also beyond the copy. May be empty. */
    const uint64_t *returns;
    size_t return_count;
};

static inline bool stack_copy_holds(const struct stack_copy *copy, uintptr_t address, size_t size)
{
    return address - copy->start <= copy->size && size <= copy->size - (address - copy->start);
}
