/* The fall-back for code without call-frame information, which includes the PLT and the vDSO: the
 * signal trampoline, the instructions ahead, the link register, and the frame pointer. */
#include "arch/aarch64/unwind/code.h"

enum { ENTRY_CODE_BYTES = 96, MAX_LEAF_BYTES = 4096 };

#define LOAD_SIGRETURN UINT32_C(0xd2801168)  /* mov x8, 139 */
#define PUSH_FOR_BINDER UINT32_C(0xa9bf7bf0) /* stp x16, x30, [sp, -16]! */
#define LOAD_EXIT UINT32_C(0xd2800ba8)       /* mov x8, 93 */

static uint32_t instruction_at(const struct walker *walker, uintptr_t address, bool is_in_module)
{
    uint32_t word;
    return walker_read_code(walker, &word, 1, address, is_in_module) ? word : 0;
}

static bool follows_call(struct walker *walker, uintptr_t address, bool is_in_module)
{
    /* One step often asks about the address that the next one starts from. */
    if (!address || address != walker->seen_address) {
        uint32_t word = instruction_at(walker, address - INSTRUCTION_BYTES, is_in_module);
        walker->seen_address = decode_instruction(word).effect == EFFECT_CALL ? address : 0;
    }
    return walker->seen_address;
}

static bool is_sigreturn(const struct walker *walker, uintptr_t address)
{
    uint32_t code[2];
    return walker_read_code(walker, code, 2, address, false) == 2 && code[0] == LOAD_SIGRETURN &&
           code[1] == SYSTEM_CALL;
}

bool walker_can_return_to(struct walker *walker, uintptr_t address, bool is_in_module)
{
    return follows_call(walker, address, is_in_module) || is_sigreturn(walker, address);
}

static bool is_caller(struct walker *walker, uintptr_t saved)
{
    uintptr_t address = cpu_return_address(saved);
    return address == walker->space->context_root || walker_can_return_to(walker, address, false);
}

/* Whether the return address that the rule leads to is one. */
static bool leads_to_caller(struct walker *walker, const struct cfi_rule *rule)
{
    bool is_at_cfa = rule->pc.how == CFI_AT_CFA;
    uintptr_t value;
    if (!walker_register(walker, is_at_cfa ? rule->cfa.base : rule->pc.base, &value))
        return false;
    value += (uintptr_t)rule->pc.offset + (uintptr_t)(is_at_cfa ? rule->cfa.offset : 0);
    return (rule->pc.how == CFI_IN_REGISTER || walker_read(walker, value, &value)) &&
           is_caller(walker, value);
}

static bool read_record(struct walker *walker, uintptr_t *return_address)
{
    uintptr_t fp;
    return walker_register(walker, CFI_FP, &fp) && fp % CFI_WORD == 0 &&
           fp - walker->sp <= MAX_FRAME_BYTES && walker_read(walker, fp + CFI_WORD, return_address);
}

/* V8's interpreter calls the first bytecode handler through a table, and the handlers jump to each
 * other. They run in the interpreted function's frame, which starts with a tagged pointer. */
static bool returns_to_v8_dispatch(struct walker *walker, uintptr_t link)
{
    uintptr_t fp;
    uintptr_t first;
    uint32_t before[2];
    return walker_read_bytes(walker, before, link - sizeof before, sizeof before) &&
           (before[0] & 0xffe0ffe0) == 0xf8606aa0 && /* ldr r, [x21, r] */
           walker_register(walker, CFI_FP, &fp) && fp > walker->sp &&
           walker_read(walker, fp - CFI_WORD, &first) && first & 1;
}

static bool is_leaf_around_pc(const struct walker *walker, uintptr_t start, uintptr_t link)
{
    uint32_t code[16];
    return walker->pc - start < MAX_LEAF_BYTES && link - start > walker->pc - start &&
           !prologue_measure(code, walker_read_code(walker, code, COUNT_OF(code), start, false))
                .link_saved;
}

/* A function that has made a frame has copied the link register there, and one that has called
 * since has a link into itself. */
bool walker_is_frameless(struct walker *walker, uintptr_t start)
{
    uintptr_t link;
    uintptr_t recorded;
    if (!walker->interrupted || !walker_register(walker, CFI_LINK, &link))
        return false;
    link = cpu_return_address(link);
    if (!follows_call(walker, link, false) ||
        (read_record(walker, &recorded) && cpu_return_address(recorded) == link))
        return false;
    uintptr_t callee = walker_direct_callee(walker, link);
    if (!callee)
        return returns_to_v8_dispatch(walker, link);
    return start ? callee == start : is_leaf_around_pc(walker, callee, link);
}

static bool guess_from_frame_pointer(struct walker *walker, bool is_in_module,
                                     struct cfi_rule *rule)
{
    uintptr_t caller;
    if (!read_record(walker, &caller) || !is_caller(walker, caller))
        return false;
    caller = cpu_return_address(caller);
    /* Code that keeps no frame pointer has its caller's. */
    uintptr_t callee = is_in_module ? walker_direct_callee(walker, caller) : 0;
    if (callee && walker_is_other_function(walker, callee))
        return false;
    *rule = rule_by_record(0);
    rule->is_vague = true;
    return true;
}

/* The loader's _start, under which constructors run, has no entry. Nor has musl's clone. */
static bool returns_to_root(struct walker *walker, const struct module_site *site)
{
    if (site->entry &&
        walker->pc - placement_bias(site->placement) - site->entry < ENTRY_CODE_BYTES)
        return true;
    return site->placement && instruction_at(walker, walker->pc, false) == LOAD_EXIT;
}

/* The PLT's first stub pushes two words for the lazy binder, which takes them off again. */
static bool guess_in_first_stub(struct walker *walker, struct cfi_rule *rule)
{
    enum { INSTRUCTIONS = 5 };
    uint32_t code[INSTRUCTIONS];
    if (!walker->space->read_code(walker->space, code, walker->pc + INSTRUCTION_BYTES - sizeof code,
                                  sizeof code))
        return false;
    *rule = cfi_rule_at_entry();
    rule->cfa.offset = code[INSTRUCTIONS - 1] == PUSH_FOR_BINDER ? 0 : RECORD_BYTES;
    for (size_t i = 0; i < INSTRUCTIONS; i++)
        if (code[i] == PUSH_FOR_BINDER)
            return true;
    return false;
}

/* A call that never returns may have led it into another function. */
static bool guess_by_return(struct walker *walker, struct cfi_rule *rule)
{
    if (!walker_rule_by_emulation(walker, UP_TO_THE_RETURN, rule) || !leads_to_caller(walker, rule))
        return false;
    walker_doubt(walker);
    return true;
}

static bool guess(struct walker *walker, bool is_in_module, struct cfi_rule *rule)
{
    if (walker->interrupted && is_in_module && guess_in_first_stub(walker, rule))
        return true;
    if (walker->interrupted && walker_rule_by_emulation(walker, UP_TO_A_CALL, rule) &&
        leads_to_caller(walker, rule))
        return true;
    /* The frame pointer is cheaper, but an interrupted function may not have set it yet. */
    if (walker->interrupted && guess_by_return(walker, rule))
        return true;
    if (walker_is_frameless(walker, 0)) {
        *rule = cfi_rule_at_entry();
        rule->is_vague = true;
        return true;
    }
    return guess_from_frame_pointer(walker, is_in_module, rule) ||
           (!walker->interrupted && guess_by_return(walker, rule));
}

/* A handler returns to the kernel's frame, whose size no record tells. So a function that would
 * leave it vague is followed to its return. */
static void sharpen_for_signal_frame(struct walker *walker, struct cfi_rule *rule)
{
    uintptr_t caller;
    struct cfi_rule exact;
    if (rule->is_vague && read_record(walker, &caller) &&
        !follows_call(walker, cpu_return_address(caller), false) &&
        walker_rule_by_emulation(walker, UP_TO_THE_RETURN, &exact))
        *rule = exact;
}

bool walker_step_by_guess(struct walker *walker, const struct module_site *site)
{
    struct cfi_rule rule = { .is_signal_frame = true };
    bool may_be_sigreturn = walker->interrupted || walker->pc != walker->seen_address;
    if (may_be_sigreturn &&
        (is_sigreturn(walker, walker->pc) ||
         (walker->interrupted && is_sigreturn(walker, walker->pc - INSTRUCTION_BYTES)))) {
        /* No call comes before the trampoline, so its frame is to have the trampoline's name. */
        walker->out[walker->count - 1] += !walker->interrupted;
        return walker_step(walker, &rule);
    }
    if (!walker->interrupted && returns_to_root(walker, site)) {
        walker->end = WALK_ROOT;
        return false;
    }
    if (!site->placement)
        atomic_store_explicit(&walker->space->has_unnamed_code, true, memory_order_relaxed);
    bool is_guessed = guess(walker, site->placement != 0, &rule);
    if (is_guessed)
        sharpen_for_signal_frame(walker, &rule);
    walker->end = WALK_NO_RULE; /* A failed guess says nothing about the stack. */
    if (!is_guessed && walker->given && walker_locate(walker, CFI_FP).slot == REGISTER_LOST)
        return walker_step_without_link(walker, walker->sp);
    return is_guessed && walker_step(walker, &rule);
}
