#include "runtimes/hotspot/instructions.h"

#include "arch/aarch64/decode.h"
#include "elf/stub_code.h"
#include "runtimes/hotspot/layout.h"

enum { MAX_EDGE_INSTRUCTIONS = 32, LONGEST_EXIT = 8, EXPRESSION_STACK_REGISTER = 20 };

const struct interpreter_habits interpreter_habits = {
    .return_address_register = CFI_LINK,
    .method_register = 12,
    .bytecode_register = 22,
    .method_slot = -1,
    .locals_slot = -6,
    .bytecode_slot = -7,
};

const struct frame_slots usual_frame_slots = { .sender_sp = -1, .last_sp = -2, .call_wrapper = -8 };

int interpreter_sender_sp_register(void)
{
    return hotspot.version < 20 ? 13 : 19;
}

/* Outside the range it gives a trap. */
static struct instruction instruction_at(uintptr_t start, uintptr_t end, uintptr_t at)
{
    bool is_inside = at >= start && at + INSTRUCTION_BYTES <= end && at % INSTRUCTION_BYTES == 0;
    return decode_instruction(is_inside ? *(const volatile uint32_t *)at : 0);
}

static struct instruction instruction_in(const struct vm_blob *blob, uintptr_t at)
{
    return instruction_at(blob->code, blob->code_end, at);
}

/* A method may call the barrier of its entry before it has all of its frame. */
bool edge_in_prologue(const struct vm_blob *blob, uintptr_t entry, uintptr_t pc,
                      struct frame_edge *edge)
{
    *edge = (struct frame_edge){ 0 };
    if (pc - entry > (uintptr_t)MAX_EDGE_INSTRUCTIONS * INSTRUCTION_BYTES)
        return false;
    for (uintptr_t at = entry; at < pc; at += INSTRUCTION_BYTES) {
        struct instruction step = instruction_in(blob, at);
        edge->depth += (size_t)instruction_growth(step);
        edge->has_saved_fp |= instruction_moves(step, EFFECT_STORE, CFI_LINK);
        if (edge->has_saved_fp && edge->depth >= blob->frame_size)
            return false;
    }
    return true;
}

/* Whether the straight line up to the pc has restored the link register. */
static bool has_left(uintptr_t start, uintptr_t end, uintptr_t pc)
{
    for (uintptr_t back = 1; back <= LONGEST_EXIT; back++) {
        struct instruction step = instruction_at(start, end, pc - back * INSTRUCTION_BYTES);
        if (step.effect > EFFECT_BRANCH)
            return false;
        if (instruction_moves(step, EFFECT_LOAD, CFI_LINK))
            return step.first == CFI_FP;
    }
    return false;
}

/* A large frame is given up before the link register is restored, and a small one after. */
bool edge_in_epilogue(const struct vm_blob *blob, uintptr_t pc, struct frame_edge *edge)
{
    struct instruction step = instruction_in(blob, pc);
    int32_t growth = instruction_growth(step);
    *edge = (struct frame_edge){ growth < 0 ? (size_t)-growth : 0,
                                 step.first == CFI_FP &&
                                     instruction_moves(step, EFFECT_LOAD, CFI_LINK) };
    return edge->has_saved_fp
               ? growth < 0
               : step.effect == EFFECT_RETURN || has_left(blob->code, blob->code_end, pc);
}

bool edge_at_stub_entry(const struct vm_blob *blob, uintptr_t pc, struct frame_edge *edge)
{
    struct instruction step = instruction_in(blob, pc);
    bool has_pushed = instruction_moves(step, EFFECT_ADD, CFI_FP) && step.base == CFI_SP;
    *edge = (struct frame_edge){ has_pushed ? (size_t)step.offset + 2 * sizeof pc : 0, has_pushed };
    return has_pushed || (step.first == CFI_FP && instruction_moves(step, EFFECT_STORE, CFI_LINK));
}

/* In a large code cache a far call is `adrp r, page; add r, r, offset; blr r`. */
static uintptr_t callee_of(const struct vm_blob *caller, uintptr_t at)
{
    struct instruction call = instruction_in(caller, at);
    if (call.effect != EFFECT_CALL || call.base == NO_REGISTER)
        return call.effect == EFFECT_CALL ? at + (uintptr_t)call.offset : 0;
    uintptr_t first = at - 2 * (uintptr_t)INSTRUCTION_BYTES;
    struct instruction add = instruction_in(caller, at - INSTRUCTION_BYTES);
    uint32_t word = first >= caller->code ? *(const volatile uint32_t *)first : 0;
    uintptr_t page = elf_page_of_adrp(word, call.base, first);
    return page && instruction_moves(add, EFFECT_ADD, call.base) ? page + (uintptr_t)add.offset : 0;
}

bool returns_from(uintptr_t return_address, const struct vm_blob *blob)
{
    struct vm_blob caller;
    if (!code_cache_contains(return_address) || !code_cache_find(return_address - 1, &caller))
        return false;
    uintptr_t callee = callee_of(&caller, return_address - INSTRUCTION_BYTES);
    return callee >= blob->code && callee < blob->code_end;
}

/* A method's entry keeps the return address in its register while it makes room for locals, and
 * stores the caller's stack pointer soon after it has set the frame pointer. An exit puts that
 * stack pointer into the register of the expression stack. The entries of intrinsics make no frame.
 */
enum interpreter_phase interpreter_phase_at(const struct codelet *codelet, uintptr_t pc,
                                            struct interpreter_edge *edge)
{
    int sender_sp = interpreter_sender_sp_register();
    *edge = (struct interpreter_edge){ CFI_LINK, EXPRESSION_STACK_REGISTER };
    if (has_left(codelet->start, codelet->end, pc))
        return FRAME_IS_GONE;
    edge->sp = CFI_SP;
    if (!vm_text_contains(codelet->name, "method entry point"))
        return FRAME_IS_LINKED;
    enum interpreter_phase phase = FRAME_IS_TO_COME;
    for (uintptr_t at = codelet->start; at < pc; at += INSTRUCTION_BYTES) {
        struct instruction step = instruction_at(codelet->start, codelet->end, at);
        if (instruction_moves(step, EFFECT_ADD, CFI_FP))
            phase = FRAME_IS_LINKED;
        if (phase == FRAME_IS_LINKED && instruction_moves(step, EFFECT_STORE, (unsigned)sender_sp))
            return phase;
    }
    edge->sp = sender_sp;
    return phase;
}
