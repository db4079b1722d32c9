/* What the instructions around a pc say about the stack. HotSpot's compilers and stubs build and
 * leave their frames in a few fixed ways. */
#pragma once

#include "runtimes/hotspot/code_cache.h"

/* The layout of a frame that is only partly built or partly torn down. Zeroed, there is none. */
struct frame_edge {
    size_t depth;      /* How far the stack pointer is from where it was at the entry. */
    bool has_saved_fp; /* The caller's frame pointer lies below the return address, on the stack. */
};

/* For a pc from `entry` on, and before the frame is complete. False at an unknown instruction. */
SIGNAL_SAFE bool edge_in_prologue(const struct vm_blob *blob, uintptr_t entry, uintptr_t pc,
                                  struct frame_edge *edge);

/* Whether compiled code or a stub has begun to give up its frame. */
SIGNAL_SAFE bool edge_in_epilogue(const struct vm_blob *blob, uintptr_t pc,
                                  struct frame_edge *edge);

/* Whether a stub is about to set its frame pointer. */
SIGNAL_SAFE bool edge_at_stub_entry(const struct vm_blob *blob, uintptr_t pc,
                                    struct frame_edge *edge);

/* Whether the instruction before a return address in the code cache calls into this blob. */
SIGNAL_SAFE bool returns_from(uintptr_t return_address, const struct vm_blob *blob);

enum { ON_STACK = -1 };

/* Where the interpreter has its caller's pc and stack pointer while it has no frame: in the
 * register with this DWARF number, or ON_STACK. */
struct interpreter_edge {
    int pc, sp;
};

enum interpreter_phase { FRAME_IS_LINKED, FRAME_IS_TO_COME, FRAME_IS_GONE };

SIGNAL_SAFE enum interpreter_phase interpreter_phase_at(const struct codelet *codelet, uintptr_t pc,
                                                        struct interpreter_edge *edge);

extern const struct interpreter_habits {
    /* The DWARF numbers of registers with a fixed use. */
    int return_address_register, method_register, bytecode_register;
    /* Slots of a frame, in words from that of its last stack pointer. The tables give no others;
     * the JVM's debugger, too, counts on from there. */
    int method_slot, locals_slot, bytecode_slot;
} interpreter_habits;

/* The register that has the caller's stack pointer at the interpreter's entry. */
SIGNAL_SAFE int interpreter_sender_sp_register(void);

/* For a JVM whose tables leave them out, as on AArch64. */
extern const struct frame_slots usual_frame_slots;
