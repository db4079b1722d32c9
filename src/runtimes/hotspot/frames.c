#include "runtimes/hotspot/frames.h"

#include "runtimes/hotspot/symbols.h"

enum { WORD = sizeof(uintptr_t), FRAMES_CHECKED = 3 };

static uintptr_t chunk_word(const struct java_walk *walk, uintptr_t address)
{
    struct stack_chunk *chunk = walk->chunk;
    if (address - chunk->copied_from >= sizeof chunk->words) {
        uintptr_t from = address & -sizeof chunk->words;
        if (!memory_read(chunk->words, from, sizeof chunk->words))
            return 0;
        chunk->copied_from = from;
    }
    return chunk->words[(address - chunk->copied_from) / WORD];
}

uintptr_t java_stack_word(const struct java_walk *walk, uintptr_t address)
{
    bool is_on_stack = address >= walk->stack_low && address <= walk->stack_high - WORD;
    uintptr_t word;
    if (!is_on_stack || address % WORD)
        return 0;
    if (unlikely(walk->chunk))
        return chunk_word(walk, address);
    if (likely(!walk->walker || walk->walker->thread))
        return memory_word(address);
    return walker_read(walk->walker, address, &word) ? word : 0;
}

static bool open_interpreted(const struct java_walk *walk, struct java_frame *frame)
{
    uintptr_t fp = frame->at.fp;
    struct vm_method *method = &frame->method;
    if (frame_slot(fp, BYTECODE_SLOT) < frame->at.sp ||
        !vm_method_open(walk->trust, java_stack_word(walk, frame_slot(fp, METHOD_SLOT)), method))
        return false;
    uintptr_t index = java_stack_word(walk, frame_slot(fp, BYTECODE_SLOT)) - method->bytecodes;
    frame->bytecode_index = method->is_native ? NO_BYTECODE : (int32_t)index;
    return method->is_native || index < method->bytecode_count;
}

static bool open_compiled(const struct java_walk *walk, struct java_frame *frame)
{
    uintptr_t pc = frame->at.pc;
    size_t offset;
    if (!frame->blob.frame_size || !vm_nmethod_open(walk->trust, &frame->blob, &frame->nmethod))
        return false;
    frame->awaits_deoptimization = vm_nmethod_is_deopt_handler(&frame->blob, pc, &offset);
    if (frame->awaits_deoptimization)
        pc = java_stack_word(walk, frame->at.sp + offset);
    frame->scope =
        vm_nmethod_find_scope(&frame->blob, &frame->nmethod, pc, &frame->is_at_call_site);

    /* A native method's wrapper describes none of its calls. */
    frame->is_at_call_site |= frame->nmethod.pcs == frame->nmethod.pcs_end;
    return pc > frame->blob.code && pc <= frame->blob.code_end;
}

bool java_frame_open(const struct java_walk *walk, struct frame_place at, struct java_frame *frame)
{
    frame->at = at;
    if (!code_cache_contains(at.pc) || at.sp < walk->stack_low || at.sp >= walk->stack_high)
        return false;
    if (interpreter_contains(at.pc)) {
        frame->kind = IN_INTERPRETER;
        return open_interpreted(walk, frame);
    }
    if (!code_cache_find(at.pc - 1, &frame->blob))
        return false;
    frame->kind = frame->blob.is_nmethod                   ? IN_NMETHOD
                  : at.pc == code_cache_call_stub_return() ? IN_CALL_STUB
                                                           : IN_STUB;
    return frame->kind != IN_NMETHOD || open_compiled(walk, frame);
}

bool java_frame_open_anchor(const struct java_walk *walk, uintptr_t anchor,
                            struct java_frame *frame)
{
    struct frame_place at;
    if (!vm_read(walk->trust, anchor, hotspot.anchor.sp, &at.sp) ||
        !vm_read(walk->trust, anchor, hotspot.anchor.fp, &at.fp) ||
        !vm_read(walk->trust, anchor, hotspot.anchor.pc, &at.pc))
        return false;
    if (!at.pc)
        at.pc = cpu_return_address(java_stack_word(walk, at.sp - WORD));
    return java_frame_open(walk, at, frame);
}

struct frame_place java_caller_above(const struct java_walk *walk, uintptr_t slot)
{
    return (struct frame_place){ cpu_return_address(java_stack_word(walk, slot)), slot + WORD,
                                 java_stack_word(walk, slot - WORD) };
}

struct frame_place java_with_sender_sp(struct frame_place caller, uintptr_t sender_sp)
{
    /* On AArch64 the callee may lie in the room that an interpreted caller keeps for operands. */
    if (!CPU_HAS_LINK_REGISTER || !interpreter_contains(caller.pc))
        caller.sp = sender_sp;
    return caller;
}

struct frame_place java_frame_caller(const struct java_walk *walk, const struct java_frame *frame)
{
    if (frame->kind == IN_NMETHOD)
        return java_caller_above(walk, frame->at.sp + frame->blob.frame_size - WORD);
    struct frame_place caller = java_caller_above(walk, frame->at.fp + WORD);
    if (frame->kind != IN_INTERPRETER)
        return caller;
    return java_with_sender_sp(
        caller, java_stack_word(walk, frame_slot(frame->at.fp, hotspot.frame.sender_sp)));
}

/* In a chunk, the links of an interpreter frame count words from where they are based. */
static uintptr_t linked_place(const struct java_walk *walk, uintptr_t base, int32_t slot)
{
    return base + java_stack_word(walk, frame_slot(base, slot)) * WORD;
}

struct frame_place java_frozen_frame_at(const struct java_walk *walk, uintptr_t sp)
{
    struct frame_place at = { cpu_return_address(java_stack_word(walk, sp - WORD)), sp, 0 };
    if (interpreter_contains(at.pc))
        at.fp = linked_place(walk, sp - 2 * sizeof sp, 0);
    return at;
}

struct frame_place java_frozen_caller(const struct java_walk *walk, const struct java_frame *frame)
{
    uintptr_t bottom = walk->chunk->bottom;
    uintptr_t fp = frame->at.fp;
    struct frame_place caller = { 0 };
    if (frame->kind != IN_INTERPRETER) {
        uintptr_t sp = frame->at.sp + frame->blob.frame_size;
        return sp + 2 * sizeof sp < bottom ? java_frozen_frame_at(walk, sp) : caller;
    }
    if (linked_place(walk, fp, LOCALS_SLOT) + WORD < bottom) {
        caller = java_frozen_frame_at(walk, fp + 2 * sizeof fp);
        caller.sp = linked_place(walk, fp, hotspot.frame.sender_sp);
    }
    return caller;
}

bool java_frame_is_return_barrier(const struct java_walk *walk, const struct java_frame *frame)
{
    if (frame->kind != IN_STUB)
        return false;
    uintptr_t barrier = vm_variable(vm_symbols()->return_barrier, sizeof barrier);
    return barrier ? barrier >= frame->blob.code && barrier < frame->blob.code_end
                   : vm_text_contains(vm_blob_name(walk->trust, &frame->blob), "ontinuation");
}

static bool calls_java(const struct java_walk *walk, const struct java_frame *frame)
{
    return frame->kind == IN_CALL_STUB || java_frame_is_return_barrier(walk, frame) ||
           vm_text_contains(vm_blob_name(walk->trust, &frame->blob), "pcall");
}

bool java_frames_lead_on(const struct java_walk *trusting, struct frame_place at)
{
    struct java_walk walk = *trusting;
    walk.trust = VM_TRUST_NOTHING;
    for (unsigned i = 0; i < FRAMES_CHECKED; i++) {
        struct java_frame frame;
        if (!java_frame_open(&walk, at, &frame))
            return false;
        if (frame.kind == IN_CALL_STUB || frame.kind == IN_STUB)
            return calls_java(&walk, &frame);
        if (frame.kind == IN_NMETHOD && !frame.is_at_call_site)
            return false;
        at = java_frame_caller(&walk, &frame);
        if (at.sp <= frame.at.sp)
            return false;
    }
    return true;
}
