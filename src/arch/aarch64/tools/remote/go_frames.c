/* A frame has its return address at its bottom, and the caller's frame pointer just below that. */
#include "tools/remote/go_frames.h"

#include "arch/aarch64/decode.h"

/* Only a frame that switches stacks needs the frame pointer, and its callee has kept that. */
struct cfi_rule go_rule(int32_t depth)
{
    struct cfi_rule rule = cfi_rule_at_entry();
    rule.cfa.offset = depth;
    if (depth) {
        rule.pc = (struct cfi_place){ .how = CFI_AT_CFA, .offset = -depth };
        rule.fp = (struct cfi_place){ .how = CFI_AT_CFA, .offset = -depth - CFI_WORD };
    }
    return rule;
}

uintptr_t go_callers_sp(uintptr_t slot, int32_t depth)
{
    return slot + (uintptr_t)depth;
}

/* The handler has pushed the link register, to put the pc in its place. */
bool go_leave_injected_call(struct walker *walker, struct register_set *room)
{
    if (!walker_read(walker, walker->sp, &room->values[CFI_LINK]))
        return false;
    room->known = UINT64_C(1) << CFI_LINK;
    walker->given = room;
    walker->sp += 2 * sizeof(uintptr_t);
    return true;
}

bool go_code_ends_in_jump(const struct walker *walker, uintptr_t end)
{
    uint32_t last;
    return walker_read_bytes(walker, &last, end - sizeof last, sizeof last) &&
           decode_instruction(last).effect == EFFECT_JUMP;
}
