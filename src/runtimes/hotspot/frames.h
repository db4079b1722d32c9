/* HotSpot's frames, shared by the files that walk them. A frame that has called another is as the
 * JVM describes it (frames.c). One that was interrupted may be half built or half gone, and
 * its caller is proposed and then checked (callers.c). */
#pragma once

#include "runtimes/hotspot/instructions.h"
#include "runtimes/hotspot/java_thread.h"
#include "runtimes/hotspot/method.h"
#include "runtimes/hotspot/nmethod.h"
#include "unwind/walker.h"

#define STUB_CLASS "[stub]"

#define CONTINUATION_CLASS "jdk/internal/vm/Continuation"

/* The frozen frames of a virtual thread lie in Java objects, which may move at any time. */
struct stack_chunk {
    uintptr_t object;
    uintptr_t bottom;      /* Above its outermost frame. */
    uintptr_t copied_from; /* Where `words` are from; 0 at first. */
    uintptr_t words[64];
};

struct java_walk {
    struct walker *walker;           /* NULL for a look at one frame of the calling thread. */
    struct stack_chunk *chunk;       /* NULL on a thread's own stack. */
    uintptr_t stack_low, stack_high; /* The part that is in use. */
    vm_trust trust;
    struct frame_notes *notes_to_cache; /* Of the frame that is being added, or NULL. */
    bool *has_searched;                 /* Set when a caller was found by a search of the stack. */
};

struct frame_place {
    uintptr_t pc, sp, fp;
};

enum java_frame_kind { IN_INTERPRETER, IN_NMETHOD, IN_CALL_STUB, IN_STUB, IN_NO_CODE };

struct java_frame {
    struct frame_place at;
    enum java_frame_kind kind;
    struct vm_blob blob; /* Not for the interpreter. */

    struct vm_nmethod nmethod;
    uint32_t scope; /* 0 if only the nmethod's own method is known. */
    bool is_at_call_site, awaits_deoptimization;

    struct vm_method method; /* The interpreter's; `constant` is 0 if it is between methods. */
    int32_t bytecode_index;
};

/* frames.c */

/* 0 for an address outside the stack. */
SIGNAL_SAFE uintptr_t java_stack_word(const struct java_walk *walk, uintptr_t address);

/* The frame at a return address, or false if there can be none. */
SIGNAL_SAFE bool java_frame_open(const struct java_walk *walk, struct frame_place at,
                                 struct java_frame *frame);

/* The same for the frame that has called native code, of which the JVM keeps an anchor. */
SIGNAL_SAFE bool java_frame_open_anchor(const struct java_walk *walk, uintptr_t anchor,
                                        struct java_frame *frame);

/* The caller of a whole frame of the interpreter, an nmethod or the call stub. */
SIGNAL_SAFE struct frame_place java_frame_caller(const struct java_walk *walk,
                                                 const struct java_frame *frame);

/* Arguments and locals lie between an interpreter frame and its caller's, so the interpreter notes
 * the caller's stack pointer. */
SIGNAL_SAFE struct frame_place java_with_sender_sp(struct frame_place caller, uintptr_t sender_sp);

/* The caller, if its return address is in `slot` and the frame pointer was saved below that. */
SIGNAL_SAFE struct frame_place java_caller_above(const struct java_walk *walk, uintptr_t slot);

/* Whether the next few frames, starting at this one, all look valid. */
SIGNAL_SAFE bool java_frames_lead_on(const struct java_walk *walk, struct frame_place at);

/* Whether a thawed frame returns here, to have its frozen callers thawed. */
SIGNAL_SAFE bool java_frame_is_return_barrier(const struct java_walk *walk,
                                              const struct java_frame *frame);

/* The innermost frame of a chunk whose stack pointer is `sp`, and the caller of a frame there. The
 * pc is 0 past the outermost. */
SIGNAL_SAFE struct frame_place java_frozen_frame_at(const struct java_walk *walk, uintptr_t sp);
SIGNAL_SAFE struct frame_place java_frozen_caller(const struct java_walk *walk,
                                                  const struct java_frame *frame);

/* Slots of an interpreter frame, in words from its frame pointer. */
#define METHOD_SLOT (hotspot.frame.last_sp + interpreter_habits.method_slot)
#define LOCALS_SLOT (hotspot.frame.last_sp + interpreter_habits.locals_slot)
#define BYTECODE_SLOT (hotspot.frame.last_sp + interpreter_habits.bytecode_slot)

SIGNAL_SAFE static inline uintptr_t frame_slot(uintptr_t fp, int32_t slot)
{
    return fp + (uintptr_t)slot * sizeof(uintptr_t);
}

/* frame_method.c */

/* Whether the innermost method of a frame is in this class, and has a name that begins so. */
SIGNAL_SAFE bool java_frame_runs(const struct java_walk *walk, const struct java_frame *frame,
                                 const char *class_name, const char *name_start);

/* callers.c */

/* Fills `frame` in any case, and says whether it found the caller too. */
SIGNAL_SAFE bool java_frame_open_interrupted(const struct java_walk *walk, struct frame_place at,
                                             struct java_frame *frame, struct frame_place *caller);

/* The caller of any frame that java_frame_open gave. */
SIGNAL_SAFE bool java_find_caller(const struct java_walk *walk, const struct java_frame *frame,
                                  struct frame_place *caller);
