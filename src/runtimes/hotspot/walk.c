/* Java frames come in runs between native ones. The unwinder hands over at the first pc in the code
 * cache, and takes over again above the call stub. */
#include "runtimes/hotspot/walk.h"

#include "runtimes/hotspot/frame_cache.h"
#include "runtimes/hotspot/frames.h"
#include "runtimes/hotspot/frozen_frames.h"
#include "unwind/code_blob.h"

#define TEXT(literal) ((struct note_text){ literal, sizeof(literal) - 1 })

/* An anchor says where the run of Java frames above some native ones begins. The walker's mark is
 * the one for the frames that it is in: one of these, or its address. */
enum { THREADS_ANCHOR = 0, NO_ANCHOR = 1 };

static bool add(struct walker *walker, raw_frame frame, const struct frame_description *description)
{
    bool is_added = walker_add_noted(walker, frame, description, true);
    walker->interrupted = false;
    return is_added;
}

static bool add_java(const struct java_walk *walk, raw_frame frame,
                     const struct frame_description *description)
{
    walk->walker->runtime_mark = NO_ANCHOR;
    if (walk->walker->notes)
        walk->walker->notes->has_java_frames = true;
    frame_notes_add(walk->notes_to_cache, frame, description, NULL, 0);
    return add(walk->walker, frame, description);
}

static bool add_stub(struct walker *walker, struct note_text name)
{
    struct frame_description stub = { { TEXT(STUB_CLASS), name }, .type = FRAME_NATIVE_CODE };
    return add(walker, frame_of_note(&stub), &stub);
}

static bool add_method(const struct java_walk *walk, const struct vm_method *method,
                       int32_t bytecode_index, enum frame_type type)
{
    struct frame_description description;
    return vm_method_describe(walk->trust, method, bytecode_index, type, &description) &&
           add_java(walk, frame_of_note(&description), &description);
}

static bool add_compiled(const struct java_walk *walk, const struct java_frame *frame)
{
    struct frame_description guest = { { TEXT(GUEST_CLASS),
                                         vm_nmethod_guest_name(walk->trust, &frame->blob) },
                                       .type = FRAME_INLINED };
    if (guest.texts[NOTE_METHOD].size && !add_java(walk, frame_of_note(&guest), &guest))
        return false;
    struct vm_scope scope = { frame->nmethod.method, NO_BYTECODE, frame->scope };
    do {
        struct vm_method method;
        if ((scope.outer &&
             !vm_nmethod_read_scope(walk->trust, &frame->nmethod, scope.outer, &scope)) ||
            !vm_method_open(walk->trust, scope.method, &method) ||
            !add_method(walk, &method, scope.bytecode_index,
                        scope.outer ? FRAME_INLINED : FRAME_COMPILED))
            return false;
    } while (scope.outer);
    return true;
}

/* The method was read from a frame or register that may have been out of date. */
static bool add_interpreted_top(struct java_walk walk, const struct java_frame *frame)
{
    walk.trust = VM_TRUST_NOTHING;
    return frame->method.constant
               ? add_method(&walk, &frame->method, frame->bytecode_index, FRAME_INTERPRETED)
               : add_stub(walk.walker, TEXT("Interpreter"));
}

static bool add_frame(const struct java_walk *walk, const struct java_frame *frame)
{
    struct walker *walker = walk->walker;
    switch (frame->kind) {
    case IN_INTERPRETER:
        return walker->interrupted
                   ? add_interpreted_top(*walk, frame)
                   : add_method(walk, &frame->method, frame->bytecode_index, FRAME_INTERPRETED);
    case IN_NMETHOD:
        return add_compiled(walk, frame);
    case IN_CALL_STUB:
        walker->runtime_mark =
            java_stack_word(walk, frame_slot(frame->at.fp, hotspot.frame.call_wrapper)) +
            hotspot.anchor.in_call_wrapper.offset;
        return add_stub(walker, TEXT("call_stub"));
    case IN_STUB:
        /* A wait's stack begins at its Java method. */
        return (!walker->count && !walker->interrupted) ||
               add_stub(walker, vm_blob_name(walk->trust, &frame->blob));
    default:
        walker->interrupted = false;
        return true;
    }
}

/* While the JVM replaces a compiled frame by interpreted ones, these have no contents yet. */
static bool is_deoptimizing(const struct java_walk *walk, const struct java_thread *thread)
{
    uintptr_t frames;
    return !vm_read(walk->trust, thread->address, hotspot.thread.deoptimizing, &frames) || frames;
}

static bool begin(struct java_walk *walk, struct walker *walker, struct java_thread *thread)
{
    walker->memo = NULL;
    int tid = walker->space->tid;
    if ((!walker->thread && !tid) || !java_thread_find(tid, thread))
        return false;
    /* Another thread may wake meanwhile, and then its frames keep nothing alive. */
    *walk = (struct java_walk){ walker, .stack_low = walker->sp, .stack_high = thread->stack_high,
                                .trust = tid ? VM_TRUST_NOTHING : vm_trust_recent() };
    return true;
}

static void move_walker(struct walker *walker, struct frame_place to)
{
    walker_move(walker, to.pc, to.sp, (struct lazy_register){ REGISTER_LOADED, to.fp }, NULL);
}

/* A run of Java frames. */
struct java_run {
    struct java_walk walk;
    struct java_thread thread;
    struct frame_place at;
    uint64_t epoch; /* For the cache. */
    /* In a yield, the thawed frames from here on may have been frozen again already. */
    uintptr_t yielding_pc;
    uint32_t yielding_count;
};

static bool add_frozen_frames(const struct java_run *run)
{
    struct walker *walker = run->walk.walker;
    struct frozen_frames frozen;
    struct java_frame frame;
    if (!frozen_frames_open(&frozen, walker, &run->thread))
        return false;
    if (run->yielding_pc && frozen.next.pc == run->yielding_pc)
        walker->count = run->yielding_count;
    while (frozen_frames_next(&frozen, &frame) && add_frame(&frozen.walk, &frame))
        if (!frozen.next.pc && java_frame_runs(&frozen.walk, &frame, CONTINUATION_CLASS, "enter"))
            return true;
    return false;
}

/* The frame by which the carrier has entered the continuation. A thread that is wholly thawed
 * returns to it, so with it all stacks look alike. */
static bool add_entry_frame(const struct java_run *run)
{
    struct frame_place at = run->at;
    struct java_frame frame;
    at.pc = vm_variable(vm_symbols()->continuation_return, sizeof at.pc);
    return java_frame_open(&run->walk, at, &frame) && add_frame(&run->walk, &frame);
}

/* In place of the barrier that a thawed frame returns to. */
static NOINLINE bool add_virtual_callers(const struct java_run *run)
{
    struct walker *walker = run->walk.walker;
    walker->interrupted = false;
    if (add_frozen_frames(run) && add_entry_frame(run))
        return true;
    if (walker->end == WALK_TOO_DEEP)
        return false;
    walker->has_lost_frames = true;
    return add_stub(walker, TEXT(FROZEN_FRAMES));
}

/* Adds one frame, with those inlined in it, and moves to its caller. */
static bool take_step(struct java_run *run, struct java_frame *frame)
{
    const struct java_walk *walk = &run->walk;
    struct frame_place *at = &run->at;
    struct walker *walker = walk->walker;
    struct frame_place caller;
    bool has_caller;
    bool must_climb = !walker->interrupted;
    if (walker->interrupted)
        has_caller = java_frame_open_interrupted(walk, *at, frame, &caller);
    else if (java_frame_open(walk, *at, frame))
        has_caller = java_find_caller(walk, frame, &caller);
    else
        return false;
    bool is_added = java_frame_is_return_barrier(walk, frame) ? add_virtual_callers(run)
                                                              : add_frame(walk, frame);
    if (!is_added || !has_caller || (must_climb && caller.sp <= at->sp))
        return false;
    if (frame->kind == IN_NMETHOD && !frame->scope && hotspot.thread.mounted.size &&
        java_frame_runs(walk, frame, CONTINUATION_CLASS, "doYield")) {
        run->yielding_pc = caller.pc;
        run->yielding_count = walker->count;
    }
    if (*walk->has_searched)
        walker_doubt(walker);
    *at = caller;

    /* Only stubs are called by native code. */
    return code_cache_contains(at->pc) || frame->kind == IN_CALL_STUB || frame->kind == IN_STUB;
}

static struct frame_key key_of(const struct java_run *run)
{
    struct frame_place at = run->at;
    if (!interpreter_contains(at.pc))
        return (struct frame_key){ at.pc, 0, run->epoch };
    return (struct frame_key){ java_stack_word(&run->walk, frame_slot(at.fp, METHOD_SLOT)),
                               java_stack_word(&run->walk, frame_slot(at.fp, BYTECODE_SLOT)),
                               run->epoch };
}

static bool take_cached_step(struct java_run *run, const struct cached_frame *cached)
{
    struct java_frame frame;
    frame.at = run->at;
    frame.kind = cached->frame_size ? IN_NMETHOD : IN_INTERPRETER;
    frame.blob.frame_size = cached->frame_size;
    const uint8_t *at = cached->notes;
    struct frame_description description;
    for (raw_frame word;
         frame_notes_next(&at, cached->notes + cached->notes_size, &word, &description);)
        if (!add_java(&run->walk, word, &description))
            return false;
    run->at = java_frame_caller(&run->walk, &frame);
    return run->at.sp > frame.at.sp && code_cache_contains(run->at.pc);
}

/* Whether all frames with its key have the same notes, and their callers at the same distance. */
static bool is_worth_caching(const struct java_frame *frame)
{
    return frame->kind == IN_INTERPRETER ||
           (frame->kind == IN_NMETHOD && frame->scope && frame->is_at_call_site &&
            !frame->awaits_deoptimization);
}

/* For a frame that is certain to be one. */
static bool take_step_by_cache(struct java_run *run)
{
    struct frame_key key = key_of(run);
    struct cached_frame cached;
    if (frame_cache_find(&key, &cached))
        return take_cached_step(run, &cached);
    struct java_frame frame;
    struct frame_notes notes = frame_notes_in(cached.notes, sizeof cached.notes);
    run->walk.notes_to_cache = &notes;
    bool goes_on = take_step(run, &frame);
    run->walk.notes_to_cache = NULL;
    if (goes_on && !notes.is_full && is_worth_caching(&frame)) {
        cached.frame_size = frame.kind == IN_NMETHOD ? (uint32_t)frame.blob.frame_size : 0;
        cached.notes_size = (uint32_t)(notes.next - notes.start);
        frame_cache_put(&key, &cached);
    }
    return goes_on;
}

bool hotspot_step(struct walker *walker)
{
    struct java_run run = { .at = { walker->pc, walker->sp, 0 }, .epoch = frame_cache_epoch() };
    if (!begin(&run.walk, walker, &run.thread) || run.at.sp < run.thread.stack_low ||
        run.at.sp >= run.thread.stack_high)
        return false;
    if (is_deoptimizing(&run.walk, &run.thread)) {
        add_stub(walker, TEXT("deoptimization"));
        return false;
    }
    bool has_searched = false;
    struct java_frame frame;
    run.walk.has_searched = &has_searched;
    walker_register(walker, CFI_FP, &run.at.fp);
    do {
        /* Above a search, frames may be left over from methods that are gone. */
        if (walker->certain_count)
            run.walk.trust = VM_TRUST_NOTHING;
        bool is_certain = run.epoch && run.walk.trust && !walker->interrupted;
        if (!(is_certain ? take_step_by_cache(&run) : take_step(&run, &frame)))
            return false;
    } while (code_cache_contains(run.at.pc));
    move_walker(walker, run.at);
    return true;
}

/* If native code cannot be unwound, continue at the Java frames above it. */
bool hotspot_resume(struct walker *walker)
{
    struct java_walk walk;
    struct java_thread thread;
    struct java_frame frame;
    uintptr_t anchor = walker->runtime_mark;
    if (anchor == NO_ANCHOR || !begin(&walk, walker, &thread) || is_deoptimizing(&walk, &thread))
        return false;
    if (anchor == THREADS_ANCHOR)
        anchor = thread.address + hotspot.thread.anchor.offset;

    /* The failed walk's stack pointer is unreliable. The anchor's lies in the used part of the
     * stack. */
    uintptr_t sp;
    if (!vm_read(VM_TRUST_NOTHING, anchor, hotspot.anchor.sp, &sp) || sp <= thread.stack_low ||
        sp >= thread.stack_high || !memory_probe(sp - sizeof sp, sizeof sp))
        return false;
    walk.stack_low = sp - sizeof sp;
    walk.trust = VM_TRUST_NOTHING;
    if (!java_frame_open_anchor(&walk, anchor, &frame))
        return false;
    if (walker->certain_count)
        walker->count = walker->certain_count;
    walker->certain_count = 0;
    walker->runtime_mark = NO_ANCHOR;
    walker->has_lost_frames = true;
    move_walker(walker, frame.at);
    return add_stub(walker, TEXT("unknown frames"));
}
