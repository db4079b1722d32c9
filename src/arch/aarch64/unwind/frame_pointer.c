/* The kernel gives only the stack pointer and the pc of a sleeping thread. What the frame pointer
 * and the link register would have said is found from the nearest return address on the stack,
 * which is told from stale ones by the call that it follows. */
#include "arch/aarch64/unwind/code.h"

enum { MAX_SEARCHED_BYTES = 64 << 10, MAX_CANDIDATES = 16, MAX_SCANNED_BYTES = 64 << 10 };

struct candidate {
    uintptr_t slot, return_address;
    uintptr_t callers_fp; /* The word below, if that can be one; or else 0. */
};

static bool next_candidate(struct walker *walker, struct candidate *found)
{
    struct module_site site;
    uintptr_t word;
    while ((found->slot += CFI_WORD) - walker->sp < MAX_SEARCHED_BYTES &&
           walker_read(walker, found->slot, &word)) {
        found->return_address = cpu_return_address(word);
        if (word % INSTRUCTION_BYTES ||
            !walker->space->find_module(walker->space, found->return_address, &site, NULL) ||
            !walker_can_return_to(walker, found->return_address, false))
            continue;
        bool is_record = found->slot > walker->sp &&
                         walker_read(walker, found->slot - CFI_WORD, &word) &&
                         word - found->slot < MAX_FRAME_BYTES &&
                         !walker->space->find_module(walker->space, word, &site, NULL);
        found->callers_fp = is_record ? word : 0;
        return true;
    }
    return false;
}

/* Reads a function's instructions one after the other. Set the first two. */
struct reading {
    uintptr_t next, end;
    size_t at, count;
    uint32_t code[128];
};

static bool next_instruction(struct walker *walker, struct reading *in, struct instruction *step)
{
    if (in->at == in->count) {
        size_t left = (in->end - in->next) / INSTRUCTION_BYTES;
        in->count =
            walker_read_code(walker, in->code, MIN(left, COUNT_OF(in->code)), in->next, false);
        in->at = 0;
    }
    if (!in->count)
        return false;
    *step = decode_instruction(in->code[in->at++]);
    in->next += INSTRUCTION_BYTES;
    return true;
}

static bool uses_alloca(struct walker *walker, uintptr_t function, uintptr_t length)
{
    struct reading in = { function, .end = function + MIN(length, MAX_SCANNED_BYTES) };
    for (struct instruction step; next_instruction(walker, &in, &step);)
        if (instruction_moves(step, EFFECT_SET, CFI_SP))
            return true;
    return length > MAX_SCANNED_BYTES;
}

/* The room of an alloca may hold stale frames of the same function, below the true one. Their chain
 * passes that by, or takes it for a frame of another function. The chain of a true frame knows an
 * outer call for what it is, unless the functions between keep no frame pointers. */
static bool is_stale(struct walker *walker, uintptr_t record, uintptr_t higher,
                     struct function_extent function)
{
    uintptr_t last = record;
    uintptr_t next = 0;
    while (walker_read(walker, last, &next) && next > last && next < higher)
        last = next;
    uintptr_t owner;
    return next != higher || (last != record && walker_read(walker, last + CFI_WORD, &owner) &&
                              cpu_return_address(owner) - function.start >= function.length);
}

void walker_recover_fp(struct walker *walker, uintptr_t function, uintptr_t length)
{
    struct candidate candidate = { .slot = walker->sp };
    bool is_unbounded = uses_alloca(walker, function, length);
    uintptr_t fp = 0;
    bool is_called = false;
    for (int i = 0;
         (is_unbounded || (!is_called && i < MAX_CANDIDATES)) && next_candidate(walker, &candidate);
         i++) {
        uintptr_t callee = walker_direct_callee(walker, candidate.return_address);
        uintptr_t record = candidate.slot - CFI_WORD;
        if (callee == function && is_called &&
            !is_stale(walker, fp, record, (struct function_extent){ function, length }))
            break;
        if (callee == function || (!is_unbounded && !callee && candidate.callers_fp && !fp))
            fp = record;
        is_called |= callee == function;
    }
    walker->end = WALK_NO_RULE;
    if (!fp)
        return;
    walker->fp = (struct lazy_register){ REGISTER_LOADED, fp };
    walker_doubt(walker);
}

/* Where a call of `callee` in this function returns to; or else any of its calls, since the one
 * that it is in may have ended in a jump; or else 0. */
static uintptr_t find_call(struct walker *walker, struct function_extent caller, uintptr_t callee,
                           bool *is_exact)
{
    struct reading in = { caller.start,
                          .end = caller.start + MIN(caller.length, MAX_SCANNED_BYTES) };
    uintptr_t any = 0;
    for (struct instruction call; next_instruction(walker, &in, &call);) {
        uintptr_t target = in.next - INSTRUCTION_BYTES + (uintptr_t)call.offset;
        if (call.effect != EFFECT_CALL)
            continue;
        any = any ? any : in.next;
        *is_exact = call.base == NO_REGISTER &&
                    (target == callee || walker_past_stub(walker, target) == callee);
        if (*is_exact)
            return in.next;
    }
    return any;
}

/* Moves to the function that has saved the candidate, if that can have called `leaf` with this
 * stack pointer. */
static bool step_to_owner(struct walker *walker, const struct candidate *candidate, uintptr_t leaf,
                          uintptr_t sp)
{
    uintptr_t owner = walker_direct_callee(walker, candidate->return_address);
    struct function_extent caller;
    struct cfi_rule rule;
    bool is_exact = false;
    uintptr_t link = owner && walker_look_up(walker, owner, &caller, &rule)
                         ? find_call(walker, caller, leaf, &is_exact)
                         : 0;
    if (!link || !walker_look_up(walker, link - 1, &caller, &rule))
        return false;
    bool is_by_fp = rule.cfa.base == CFI_FP;
    if (is_by_fp ? !is_exact
                 : sp + (uintptr_t)rule.cfa.offset + (uintptr_t)rule.pc.offset != candidate->slot)
        return false;
    walker_move(walker, link, sp,
                (struct lazy_register){ is_by_fp ? REGISTER_LOADED : REGISTER_LOST,
                                        candidate->slot - CFI_WORD },
                NULL);
    return true;
}

/* A caller that was itself called through a pointer cannot be named. The walk then goes on above
 * it, and says that a frame is lost. */
bool walker_step_without_link(struct walker *walker, uintptr_t cfa)
{
    struct function_extent leaf = { 0 };
    struct cfi_rule rule;
    struct candidate candidate = { .slot = cfa - CFI_WORD };
    struct candidate record = { 0 };
    bool is_found = false;
    walker_look_up(walker, walker->pc, &leaf, &rule);
    /* A record at the very bottom is the caller's own, as gcc lays a frame out. */
    for (int i = 0; i < MAX_CANDIDATES && !is_found && record.slot != cfa + CFI_WORD &&
                    next_candidate(walker, &candidate);
         i++) {
        record = record.callers_fp || !candidate.callers_fp ? record : candidate;
        is_found = step_to_owner(walker, &candidate, leaf.start, cfa);
    }
    walker->end = WALK_NO_RULE;
    walker_doubt(walker);
    if (!is_found && record.callers_fp) {
        walker_move(walker, record.return_address, record.slot + CFI_WORD,
                    (struct lazy_register){ REGISTER_LOADED, record.callers_fp }, NULL);
        walker->has_vague_sp = walker->has_lost_frames = true;
    }
    return is_found || record.callers_fp;
}
