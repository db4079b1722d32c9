/* Finds the caller of a frame whose shape the JVM does not describe. The instructions suggest
 * where the return address is, and the frames that it would lead to confirm that. */
#include "runtimes/hotspot/frames.h"

/* Enough for a stub that saves all registers, vectors too. */
enum { WORD = sizeof(uintptr_t), SEARCHED_WORDS = 384 };

/* How far an adapter or a method's entry moves the stack pointer for arguments. */
enum { MAX_ARGUMENT_BYTES = 4096 };

static uintptr_t register_value(const struct java_walk *walk, int number)
{
    uintptr_t value;
    return walker_register(walk->walker, (unsigned)number, &value) ? value : 0;
}

static struct frame_place caller_in_slot(const struct java_walk *walk, struct frame_place at,
                                         uintptr_t slot)
{
    struct frame_place caller = java_caller_above(walk, slot);
    caller.fp = at.fp;
    return caller;
}

static struct frame_place caller_at_edge(const struct java_walk *walk, struct frame_place at,
                                         struct frame_edge edge)
{
    uintptr_t entry_sp = at.sp + edge.depth;
#if CPU_HAS_LINK_REGISTER
    uintptr_t link = walk->walker->interrupted ? register_value(walk, CFI_LINK) : 0;
    return edge.has_saved_fp ? java_caller_above(walk, entry_sp - WORD)
                             : (struct frame_place){ cpu_return_address(link), entry_sp, at.fp };
#else
    return edge.has_saved_fp ? java_caller_above(walk, entry_sp)
                             : caller_in_slot(walk, at, entry_sp);
#endif
}

static uintptr_t return_at_entry(const struct java_walk *walk, struct frame_place at)
{
    return caller_at_edge(walk, at, (struct frame_edge){ 0 }).pc;
}

static bool accept(const struct java_walk *walk, struct frame_place proposed,
                   struct frame_place *caller)
{
    *caller = proposed;
    return java_frames_lead_on(walk, proposed);
}

static bool accept_frameless(const struct java_walk *walk, struct frame_place at,
                             struct frame_place *caller)
{
    return accept(walk, caller_at_edge(walk, at, (struct frame_edge){ 0 }), caller);
}

/* A return address found by searching may be left over from an earlier call. So the frames above it
 * are kept only if they lead to the root. */
static bool note_search(const struct java_walk *walk)
{
    *walk->has_searched = true;
    return true;
}

/* Slow paths push registers below a whole frame. */
static bool find_above_pushes(const struct java_walk *walk, const struct java_frame *frame,
                              struct frame_place *caller)
{
    uintptr_t slot = frame->at.sp + frame->blob.frame_size - WORD;
    for (size_t words = 1; words < SEARCHED_WORDS; words++)
        if (accept(walk, java_caller_above(walk, slot + words * WORD), caller))
            return note_search(walk);
    return false;
}

static bool open_compiled(const struct java_walk *walk, struct java_frame *frame,
                          struct frame_place *caller)
{
    const struct vm_blob *blob = &frame->blob;
    const struct vm_nmethod *nmethod = &frame->nmethod;
    struct frame_place at = frame->at;
    struct frame_edge edge;
    frame->scope = 0;
    if (!blob->frame_size || (!nmethod->is_osr && at.pc <= nmethod->verified_entry))
        return accept_frameless(walk, at, caller);
    if (edge_in_prologue(blob, nmethod->verified_entry, at.pc, &edge) ||
        edge_in_epilogue(blob, at.pc, &edge))
        if (accept(walk, caller_at_edge(walk, at, edge), caller))
            return true;

    /* A call's stub, on the way to the interpreter: the frame is that of the call. */
    if (at.pc >= nmethod->stubs && returns_from(return_at_entry(walk, at), blob)) {
        frame->kind = IN_NO_CODE;
        return accept_frameless(walk, at, caller);
    }
    if (at.pc >= blob->frame_complete)
        frame->scope = vm_nmethod_find_scope(blob, nmethod, at.pc + 1, &frame->is_at_call_site);
    return accept(walk, java_frame_caller(walk, frame), caller) ||
           (accept_frameless(walk, at, caller) && note_search(walk)) ||
           find_above_pushes(walk, frame, caller);
}

/* Until the method is in the frame, it is in a register. */
static void open_method(const struct java_walk *walk, struct java_frame *frame, bool is_linked)
{
    struct frame_place at = frame->at;
    struct vm_method *method = &frame->method;
    uintptr_t slot = frame_slot(at.fp, METHOD_SLOT);
    uintptr_t address = is_linked && slot >= at.sp
                            ? java_stack_word(walk, slot)
                            : register_value(walk, interpreter_habits.method_register);
    if (!vm_method_open(VM_TRUST_NOTHING, address, method)) {
        method->constant = 0;
        return;
    }

    /* The frame has the bytecode pointer only as of the last call, when the register is reused. */
    slot = frame_slot(at.fp, BYTECODE_SLOT);
    uintptr_t index =
        register_value(walk, interpreter_habits.bytecode_register) - method->bytecodes;
    if (index >= method->bytecode_count)
        index = is_linked && slot >= at.sp ? java_stack_word(walk, slot) - method->bytecodes : 0;
    frame->bytecode_index = index < method->bytecode_count ? (int32_t)index : NO_BYTECODE;
}

static bool open_interpreted(const struct java_walk *walk, struct java_frame *frame,
                             struct frame_place *caller)
{
    struct frame_place at = frame->at;
    struct codelet codelet;
    struct interpreter_edge edge;
    frame->method.constant = 0;
    if (!interpreter_find_codelet(walk->trust, at.pc, &codelet))
        return false;
    enum interpreter_phase phase = interpreter_phase_at(&codelet, at.pc, &edge);
    if (phase != FRAME_IS_GONE)
        open_method(walk, frame, phase == FRAME_IS_LINKED);
    if (phase != FRAME_IS_LINKED) {
        at.pc = edge.pc == ON_STACK ? java_stack_word(walk, at.sp)
                                    : cpu_return_address(register_value(walk, edge.pc));
        return accept(walk, java_with_sender_sp(at, register_value(walk, edge.sp)), caller);
    }
    struct frame_place proposed = java_frame_caller(walk, frame);
    /* The frame gets the caller's stack pointer just after it is linked. */
    uintptr_t noted_sp = register_value(walk, interpreter_sender_sp_register());
    if (at.sp == at.fp)
        proposed.sp = noted_sp;
    else if (CPU_HAS_LINK_REGISTER && edge.sp != CFI_SP)
        proposed = java_with_sender_sp(proposed, noted_sp);
    return at.fp >= at.sp && accept(walk, proposed, caller);
}

/* An adapter moves the return address, by way of a register, to make room for arguments. On the way
 * to the interpreter it first notes the caller's stack pointer. */
static bool find_adapters_caller(const struct java_walk *walk, struct frame_place at,
                                 struct frame_place *caller)
{
    uintptr_t on_stack = return_at_entry(walk, at);
    uintptr_t in_register = register_value(walk, interpreter_habits.return_address_register);
    uintptr_t noted_sp = register_value(walk, interpreter_sender_sp_register());
    bool is_noted = noted_sp - at.sp < MAX_ARGUMENT_BYTES;
    return (is_noted && accept(walk, (struct frame_place){ on_stack, noted_sp, at.fp }, caller)) ||
           accept_frameless(walk, at, caller) ||
           (is_noted &&
            accept(walk, (struct frame_place){ in_register, noted_sp, at.fp }, caller)) ||
           accept(walk, (struct frame_place){ in_register, at.sp, at.fp }, caller);
}

/* The JVM does not describe calls that cannot block, so check the call instruction instead. */
static bool accept_call_of(const struct vm_blob *stub, struct frame_place proposed,
                           struct frame_place *caller)
{
    *caller = proposed;
    return returns_from(proposed.pc, stub);
}

static bool is_continuation_run(const struct java_walk *walk, struct frame_place at)
{
    struct java_frame frame;
    return java_frames_lead_on(walk, at) && java_frame_open(walk, at, &frame) &&
           java_frame_runs(walk, &frame, CONTINUATION_CLASS, "run");
}

/* Above a virtual thread's thawed frames, or the room for them, lies the frame by which its carrier
 * entered it. The JVM does not export its pointer to that. */
static bool find_carrier(const struct java_walk *walk, struct frame_place at,
                         struct frame_place *caller)
{
    enum { THAWED_WORDS = 4096 };
    for (size_t words = 0; words < THAWED_WORDS; words++) {
        *caller = java_caller_above(walk, at.sp + words * WORD);
        if (is_continuation_run(walk, *caller))
            return true;
    }
    return false;
}

static bool search_for_call(const struct java_walk *walk, const struct java_frame *frame,
                            struct frame_place *caller)
{
    for (size_t depth = 0; depth < SEARCHED_WORDS * WORD; depth += WORD)
        if (accept_call_of(&frame->blob, caller_in_slot(walk, frame->at, frame->at.sp + depth),
                           caller))
            return note_search(walk);
    return false;
}

/* A stub without a frame may move the stack pointer by a word, to align it for a call. */
static bool accept_realigned(const struct java_walk *walk, struct frame_place at,
                             struct frame_place *caller)
{
    at.sp += WORD;
    return accept_frameless(walk, at, caller);
}

/* Native code calls the call stub, upcall stubs and a few routines, all with a frame pointer. */
static bool accept_native(const struct java_walk *walk, struct frame_place proposed,
                          struct frame_place *caller)
{
    *caller = proposed;
    return proposed.pc && !code_cache_contains(proposed.pc) && note_search(walk);
}

static bool find_stubs_caller(const struct java_walk *walk, const struct java_frame *frame,
                              bool is_interrupted, struct frame_place *caller)
{
    const struct vm_blob *blob = &frame->blob;
    struct frame_place at = frame->at;
    struct frame_place by_size = java_caller_above(walk, at.sp + blob->frame_size - WORD);
    struct frame_place by_fp = java_caller_above(walk, at.fp + WORD);
    bool has_size = blob->frame_size && at.pc >= blob->frame_complete;
    bool has_fp = at.fp >= at.sp;
    /* A frame that was made by this very call has the link register's value. */
    bool is_framed =
        !is_interrupted || (CPU_HAS_LINK_REGISTER && by_fp.pc == return_at_entry(walk, at));
    if (java_frame_is_return_barrier(walk, frame))
        return find_carrier(walk, at, caller);
    return (has_size && (accept_call_of(blob, by_size, caller) || accept(walk, by_size, caller))) ||
           (has_fp && accept_call_of(blob, by_fp, caller)) ||
           (has_fp && is_framed && accept(walk, by_fp, caller)) ||
           accept_frameless(walk, at, caller) ||
           (!is_interrupted && accept_realigned(walk, at, caller)) ||
           search_for_call(walk, frame, caller) || (has_fp && accept_native(walk, by_fp, caller));
}

static bool find_interrupted_stubs_caller(const struct java_walk *walk,
                                          const struct java_frame *frame,
                                          struct frame_place *caller)
{
    struct note_text name = vm_blob_name(walk->trust, &frame->blob);
    struct frame_edge edge;
    if (vm_text_contains(name, "vtable chunks") && accept_frameless(walk, frame->at, caller))
        return true;
    if (vm_text_contains(name, "flush_icache") || vm_text_contains(name, "jni_fast_Get"))
        return accept_native(walk, caller_at_edge(walk, frame->at, (struct frame_edge){ 0 }),
                             caller);
    if (vm_text_contains(name, "adapters"))
        return find_adapters_caller(walk, frame->at, caller);
    if (edge_at_stub_entry(&frame->blob, frame->at.pc, &edge) ||
        edge_in_epilogue(&frame->blob, frame->at.pc, &edge)) {
        struct frame_place proposed = caller_at_edge(walk, frame->at, edge);
        if (accept_call_of(&frame->blob, proposed, caller) || accept(walk, proposed, caller) ||
            accept_native(walk, proposed, caller))
            return true;
    }
    return find_stubs_caller(walk, frame, true, caller);
}

bool java_frame_open_interrupted(const struct java_walk *walk, struct frame_place at,
                                 struct java_frame *frame, struct frame_place *caller)
{
    frame->at = at;
    frame->kind = IN_INTERPRETER;
    if (interpreter_contains(at.pc))
        return open_interpreted(walk, frame, caller);
    frame->kind = IN_NO_CODE;
    if (!code_cache_find(at.pc, &frame->blob))
        return false;
    if (!frame->blob.is_nmethod) {
        frame->kind = IN_STUB;
        return find_interrupted_stubs_caller(walk, frame, caller);
    }
    if (!vm_nmethod_open(walk->trust, &frame->blob, &frame->nmethod))
        return false;
    frame->kind = IN_NMETHOD;
    return open_compiled(walk, frame, caller);
}

bool java_find_caller(const struct java_walk *walk, const struct java_frame *frame,
                      struct frame_place *caller)
{
    if (frame->kind == IN_STUB)
        return find_stubs_caller(walk, frame, false, caller);
    *caller = java_frame_caller(walk, frame);

    /* Around a call that cannot block, registers may have been pushed. */
    bool is_described = frame->kind != IN_NMETHOD || (frame->is_at_call_site && frame->scope);
    return is_described || java_frames_lead_on(walk, *caller) ||
           find_above_pushes(walk, frame, caller);
}
