/* What an instruction does to the flow of control, the stack pointer, the frame pointer and the
 * link register. Registers have DWARF's numbers. */
#pragma once

#include "arch/cpu.h"

enum { INSTRUCTION_BYTES = 4, NO_REGISTER = 0xff };

#define SYSTEM_CALL UINT32_C(0xd4000001) /* svc 0 */

enum effect {
    EFFECT_NONE,
    EFFECT_ADD,   /* first = base + offset. */
    EFFECT_SET,   /* first gets any other value. */
    EFFECT_LOAD,  /* first, and second above it, come from base + offset. */
    EFFECT_STORE, /* They go there. */
    /* From here on they leave the straight line, for pc + offset or for the address in base. */
    EFFECT_BRANCH, /* On a condition. */
    EFFECT_JUMP,
    EFFECT_CALL,
    EFFECT_RETURN,
    EFFECT_TRAP,
};

struct instruction {
    enum effect effect;
    uint8_t first, second, base; /* Each may be NO_REGISTER. */
    int32_t offset;
    int32_t base_change; /* Of a load or a store. */
};

SIGNAL_SAFE struct instruction decode_instruction(uint32_t word);

SIGNAL_SAFE static inline bool instruction_moves(struct instruction step, enum effect way,
                                                 unsigned number)
{
    return step.effect == way && (step.first == number || step.second == number);
}

/* How much more of the stack is in use afterwards, if it moves the stack pointer by a number. */
SIGNAL_SAFE static inline int32_t instruction_growth(struct instruction step)
{
    if (step.base != CFI_SP)
        return 0;
    return instruction_moves(step, EFFECT_ADD, CFI_SP) ? -step.offset : -step.base_change;
}

/* A function's frame, as far as its first instructions build it. Places count down from the stack
 * pointer at the entry, and 0 is none. */
struct prologue {
    int32_t bytes;
    int32_t link_saved, fp_saved;
    int32_t fp_points; /* Where the new frame pointer points. */
    size_t length;     /* In instructions, up to the last that had a part in this. */
};

/* It ends at a jump or a call, or where the frame shrinks. */
SIGNAL_SAFE struct prologue prologue_measure(const uint32_t *code, size_t count);
