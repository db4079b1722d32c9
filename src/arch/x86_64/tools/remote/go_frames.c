#include "tools/remote/go_frames.h"

struct cfi_rule go_rule(int32_t depth)
{
    struct cfi_rule rule = cfi_rule_at_depth(depth);
    if (depth)
        rule.fp = (struct cfi_place){ .how = CFI_AT_CFA, .offset = -2 * CFI_WORD };
    return rule;
}

uintptr_t go_callers_sp(uintptr_t slot, UNUSED int32_t depth)
{
    return slot + CFI_WORD;
}

/* The handler has only pushed the pc, as a call does. */
bool go_leave_injected_call(UNUSED struct walker *walker, UNUSED struct register_set *room)
{
    return true;
}

bool go_code_ends_in_jump(const struct walker *walker, uintptr_t end)
{
    enum { JUMP = 0xe9, SHORT_JUMP = 0xeb };
    uint8_t code[5];
    return walker_read_bytes(walker, code, end - sizeof code, sizeof code) &&
           (code[0] == JUMP || code[3] == SHORT_JUMP);
}
