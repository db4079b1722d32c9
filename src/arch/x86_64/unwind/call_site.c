/* What the call before a return address says about the code that it led to. */
#include "arch/x86_64/unwind/code.h"

#include "arch/x86_64/unwind/decode.h"

enum { RSP = 4, RBP = 5, PROLOGUE_BYTES = 192 };

uintptr_t walker_direct_callee(const struct walker *walker, uintptr_t return_address)
{
    enum { CALL_DIRECT = 0xe8, JUMP = 4 };
    uint8_t code[2 * DECODE_BYTES] = { 0 };
    int32_t distance;
    struct instruction step;
    if (!walker_read_bytes(walker, code, return_address - 5, 5) || code[0] != CALL_DIRECT)
        return 0;
    memcpy(&distance, code + 1, sizeof distance);
    uintptr_t callee = return_address + (uintptr_t)distance;
    if (!walker_read_bytes(walker, code, callee, 16) || !decode_instruction(code, &step))
        return 0;
    bool is_endbr = step.map == 1 && step.opcode == 0x1e;
    bool is_plt_stub = (!is_endbr || decode_instruction(code + step.length, &step)) && !step.map &&
                       step.opcode == 0xff && step.reg % 8 == JUMP && step.is_pc_relative;
    uintptr_t slot = callee + (is_endbr ? 4 : 0) + step.length + (uintptr_t)step.displacement;
    return is_plt_stub && !walker_read_bytes(walker, &callee, slot, sizeof callee) ? 0 : callee;
}

static bool sets_fp(const struct instruction *step)
{
    return !step->map && step->is_wide && !step->is_memory &&
           ((step->opcode == 0x89 && step->reg == RSP && step->rm == RBP) ||
            (step->opcode == 0x8b && step->reg == RBP && step->rm == RSP));
}

static int64_t growth_of(const struct instruction *step)
{
    enum { ADD = 0, SUB = 5, PUSH = 6 };
    if (step->map)
        return 0;
    if ((step->opcode >= 0x50 && step->opcode <= 0x57) || step->opcode == 0x68 ||
        step->opcode == 0x6a || (step->opcode == 0xff && step->reg % 8 == PUSH))
        return 8;
    if ((step->opcode != 0x81 && step->opcode != 0x83) || step->is_memory || step->rm != RSP)
        return 0;
    return step->reg % 8 == SUB ? step->immediate : step->reg % 8 == ADD ? -step->immediate : 0;
}

static bool leaves_straight_line(const struct instruction *step)
{
    uint8_t opcode = step->opcode;
    if (step->map)
        return step->map == 1 && opcode >> 4 == 8;
    return opcode >> 4 == 7 || opcode == 0xe8 || opcode == 0xe9 || opcode == 0xeb ||
           opcode == 0xc3 || (opcode == 0xff && step->reg % 8 > 1);
}

struct prologue walker_measure_prologue(const struct walker *walker, uintptr_t function)
{
    uint8_t code[PROLOGUE_BYTES + DECODE_BYTES] = { 0 };
    size_t length = MIN(walker->pc - function, PROLOGUE_BYTES);
    struct prologue prologue = { 0 };
    struct instruction step;
    if (!walker_read_bytes(walker, code, function, length))
        return prologue;
    for (size_t at = 0; at < length && decode_instruction(code + at, &step); at += step.length) {
        bool is_over = leaves_straight_line(&step) || growth_of(&step) < 0;
        if (at + step.length > length || (is_over && prologue.has_fp))
            break;
        /* A function may test its arguments before it makes a frame. */
        prologue.has_ended |= is_over && (prologue.bytes || step.opcode == 0xc3);
        prologue.bytes += prologue.has_ended ? 0 : (uintptr_t)growth_of(&step);
        prologue.below_fp += prologue.has_fp ? (uintptr_t)growth_of(&step) : 0;
        prologue.has_fp |= sets_fp(&step);
    }
    return prologue;
}

/* As alloca does, or a loop that probes each page of a large frame. */
static bool takes_any_amount(const struct instruction *step)
{
    if (step->map || step->is_memory || !step->is_wide)
        return false;
    return ((step->opcode == 0x29 || step->opcode == 0x89) && step->rm == RSP &&
            !(step->opcode == 0x89 && step->reg == RBP)) ||
           (step->opcode == 0x2b && step->reg == RSP) || growth_of(step) == MIN_PAGE_BYTES;
}

static int64_t alignment_of(const struct instruction *step)
{
    enum { AND = 4 };
    bool aligns = !step->map && (step->opcode == 0x81 || step->opcode == 0x83) &&
                  !step->is_memory && step->rm == RSP && step->reg % 8 == AND;
    return aligns ? -step->immediate : 0;
}

uintptr_t walker_stack_taken(const struct walker *walker, uintptr_t function, uintptr_t length)
{
    enum { WINDOW = 1024, LONGEST_FUNCTION = 128 << 10 };
    uint8_t code[WINDOW + DECODE_BYTES] = { 0 };
    uintptr_t taken = 0;
    for (size_t done = 0; done < length;) {
        size_t size = MIN(length - done, WINDOW);
        size_t end = done + size == length ? size : size - DECODE_BYTES;
        size_t at = 0;
        if (length > LONGEST_FUNCTION || !walker_read_bytes(walker, code, function + done, size))
            return UINTPTR_MAX;
        for (struct instruction step; at < end; at += step.length) {
            if (!decode_instruction(code + at, &step) || takes_any_amount(&step))
                return UINTPTR_MAX;
            int64_t growth = growth_of(&step) + alignment_of(&step);
            taken += growth > 0 ? (uintptr_t)growth : 0;
        }
        done += at;
    }
    return taken;
}
