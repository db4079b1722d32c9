/* A function's prologue says how far its frame pointer lies above the stack pointer. If it may have
 * made more room since, the frame is searched for, and told from stale ones by the call that made
 * it. */
#include "arch/x86_64/unwind/code.h"

enum { MAX_SEARCHED_BYTES = 64 << 10 };

enum call { NO_CALL, CALLS_OTHER, MAY_CALL_IT, CALLS_IT };

static enum call call_before(struct walker *walker, uintptr_t address, uintptr_t function)
{
    if (address < MIN_PAGE_BYTES || !walker_can_return_to(walker, address, false))
        return NO_CALL;
    uintptr_t callee = walker_direct_callee(walker, address);
    return callee == function ? CALLS_IT : callee ? CALLS_OTHER : MAY_CALL_IT;
}

/* The ABI's alignment puts a frame pointer on a multiple of 16. Where the frame has grown by little
 * or nothing, a call through a pointer will do, and so will one that led to a tail call. */
void walker_recover_fp(struct walker *walker, uintptr_t function, uintptr_t length)
{
    struct prologue prologue = walker_measure_prologue(walker, function);
    uintptr_t taken = walker_stack_taken(walker, function, length);
    bool is_bounded = prologue.has_fp && taken != UINTPTR_MAX && taken >= prologue.bytes;
    uintptr_t least = ALIGN_UP(walker->sp + prologue.below_fp, 16);
    uintptr_t most =
        least + (is_bounded ? MIN(taken - prologue.bytes, MAX_SEARCHED_BYTES) : MAX_SEARCHED_BYTES);
    uintptr_t found = 0;
    for (uintptr_t fp = least, caller; fp <= most; fp += 16) {
        struct module_site site;
        if (!walker_read(walker, fp + 8, &caller))
            break;
        if (fp != least && !walker->space->find_module(walker->space, caller, &site, NULL))
            continue;
        enum call call = call_before(walker, caller, function);
        bool is_likely = call == MAY_CALL_IT || (call == CALLS_OTHER && fp == least);
        if (call == CALLS_IT || (is_bounded && is_likely && !found))
            found = fp;
        if (call == CALLS_IT)
            break;
    }
    walker->end = WALK_NO_RULE;
    if (!found)
        return;
    walker->fp = (struct lazy_register){ REGISTER_LOADED, found };
    walker_doubt(walker);
    if (!is_bounded)
        walker->searched = (struct searched_frame){ function, length, walker->count, true };
}

void walker_check_searched_frame(struct walker *walker)
{
    struct searched_frame *searched = &walker->searched;
    if (!searched->is_callee && walker_direct_callee(walker, walker->pc) == searched->function) {
        walker->count = searched->count;
        walker->fp = (struct lazy_register){ .slot = walker->sp - 16 };
    }
    searched->is_callee = walker->pc - 1 - searched->function < searched->length;
}
