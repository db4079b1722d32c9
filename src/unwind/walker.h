/* One walk in progress, shared by the files that make up the unwinder. */
#pragma once

#include "unwind/address_space.h"
#include "unwind/memo.h"

/* A callee-saved register. It is loaded only if a rule needs it, so that a memo does not depend on
 * the many frames that merely keep data there. */
struct lazy_register {
    uintptr_t slot; /* Where it is saved, or one of the constants below. */
    uintptr_t value;
};

enum { REGISTER_LOST, REGISTER_LOADED, REGISTER_AT_START };

enum { CODE_BEHIND = 16, CODE_AHEAD = 32 };

/* A guess that makes a frame larger than this is taken to be wrong. */
enum { MAX_FRAME_BYTES = 1 << 20 };

/* A frame of a function that uses alloca, which was searched for. */
struct searched_frame {
    uintptr_t function, length;
    uint32_t count; /* Of the frames up to it, or 0 if there is none. */
    bool is_callee; /* The last frame was of that function. */
};

struct walker {
    struct address_space *space;
    uintptr_t pc, sp;
    struct lazy_register fp;
    uintptr_t context;                /* The ucontext_t of an interrupted frame, or 0. */
    const struct register_set *given; /* The first frame's registers, or NULL. */
    bool interrupted;
    bool has_vague_sp; /* The callee's rule was vague, so the frame may begin above `sp`. */
    /* The other registers, by number. They are followed only in a second walk, and only as far as
     * the frame that asked for one. Otherwise this is NULL. */
    struct lazy_register *others;
    uint32_t wants_others; /* The number of frames when that happened last, or 0. */
    enum walk_end end;

    struct walk_thread *thread;             /* NULL unless this is the caller's own stack. */
    uintptr_t readable_start, readable_end; /* The stack memory that was checked last. */

    raw_frame *out;
    uint32_t count, capacity;
    uint32_t certain_count; /* If not 0, later frames count only if they lead to the root. */
    struct searched_frame searched;

    struct frame_notes *notes;
    struct walk_memo *memo; /* NULL once this walk cannot have one. */
    unsigned confirmed_count;
    placement confirmed[MEMO_MODULES];
    struct module_gap gap; /* The last one met. */

    /* A guess looks at the same code several times, and each reading is a system call. */
    uintptr_t seen_address; /* 0 for none. */
    uint8_t seen_code[CODE_BEHIND + CODE_AHEAD];

    uintptr_t runtime_mark; /* The runtime's own; 0 at first. */
    bool has_lost_frames;   /* The runtime went on above frames that could not be walked. */
};

SIGNAL_SAFE static inline bool walker_is_lost(const struct walker *walker)
{
    return walker->end == WALK_NO_RULE || walker->end == WALK_OFF_STACK;
}

SIGNAL_SAFE static inline bool walker_has_vague_sp(const struct walker *walker)
{
    return CPU_HAS_LINK_REGISTER && walker->has_vague_sp;
}

/* The frames after those that it has now count only if they lead to the root. */
SIGNAL_SAFE static inline void walker_doubt(struct walker *walker)
{
    if (!walker->certain_count)
        walker->certain_count = walker->count;
}

SIGNAL_SAFE static inline bool walker_read_bytes(const struct walker *walker, void *to,
                                                 uintptr_t from, size_t size)
{
    return walker->space->read(walker->space, to, from, size);
}

/* walk.c */

/* There must be room for it. */
SIGNAL_SAFE void walker_add_frame(struct walker *walker, placement place, uintptr_t address);

/* Adds a frame of generated code, or sets `end` and returns false. The innermost that an
 * interrupted frame gives is marked as such. */
SIGNAL_SAFE bool walker_add_noted(struct walker *walker, raw_frame frame,
                                  const struct frame_description *description, bool is_innermost);

/* walk_tables.c */

/* `address` is as the module's file counts them. */
struct cfi_row;
SIGNAL_SAFE enum cfi_status space_find_row(struct address_space *space,
                                           const struct module_site *site, uint64_t address,
                                           struct cfi_row *row);

struct function_extent {
    uintptr_t start, length;
};

/* What the tables say of any address in a module. */
SIGNAL_SAFE bool walker_look_up(struct walker *walker, uintptr_t address,
                                struct function_extent *function, struct cfi_rule *rule);

/* Whether this function has an unwind entry, which the current code lacks. */
SIGNAL_SAFE bool walker_is_other_function(struct walker *walker, uintptr_t function);

/* arch/NAME/unwind/call_site.c */

/* What the call before this address leads to; 0 if that goes through a pointer. */
SIGNAL_SAFE uintptr_t walker_direct_callee(const struct walker *walker, uintptr_t return_address);

/* arch/NAME/unwind/jit_rules.c */

struct code_blob;
SIGNAL_SAFE bool walker_rule_for_code(struct walker *walker, struct code_blob *blob,
                                      struct cfi_rule *rule);

/* walk_bounds.c */

/* Makes the thread's own stack the readable range, if sp is on it. */
SIGNAL_SAFE bool walker_enter_own_stack(struct walker *walker);

/* Reads a word of any stack, and notes it in the memo. */
SIGNAL_SAFE bool walker_read(struct walker *walker, uintptr_t address, uintptr_t *value);

/* walk_step.c */

/* The current frame's value of the register with this DWARF number. */
SIGNAL_SAFE bool walker_register(struct walker *walker, unsigned number, uintptr_t *value);

/* The same, without loading it. */
SIGNAL_SAFE struct lazy_register walker_locate(struct walker *walker, unsigned number);
SIGNAL_SAFE bool walker_load(struct walker *walker, struct lazy_register *lazy, uintptr_t *value);

/* Each moves to the caller, or sets `end` and returns false. */
SIGNAL_SAFE bool walker_step(struct walker *walker, const struct cfi_rule *rule);
SIGNAL_SAFE bool walker_step_by_row(struct walker *walker, const struct cfi_row *row,
                                    uintptr_t load_bias);

/* To a caller that was found otherwise. `others` is by number, or NULL if they are lost. */
SIGNAL_SAFE void walker_move(struct walker *walker, uintptr_t pc, uintptr_t sp,
                             struct lazy_register fp, const struct lazy_register *others);

/* arch/NAME/unwind/frame_pointer.c */

/* The kernel does not give a sleeping thread's frame pointer. This finds it, for a frame that has
 * one and whose function starts at that address. */
SIGNAL_SAFE void walker_recover_fp(struct walker *walker, uintptr_t function, uintptr_t length);

#if CPU_HAS_LINK_REGISTER
/* Nor does it give the link register. This steps out of a function that has not saved that. */
SIGNAL_SAFE bool walker_step_without_link(struct walker *walker, uintptr_t cfa);
#else
/* The search may have found a stale frame. Its chain of callers then passes through the true one,
 * as a call of the function where there is a frame of another. If so, this drops that chain. */
SIGNAL_SAFE void walker_check_searched_frame(struct walker *walker);
#endif

/* arch/NAME/unwind/guess.c */

/* Whether the instruction before this address is a call, or a signal handler returns to it. */
SIGNAL_SAFE bool walker_can_return_to(struct walker *walker, uintptr_t address, bool is_in_module);

/* A step out of code without call-frame information. `site` is zeroed outside modules. */
SIGNAL_SAFE bool walker_step_by_guess(struct walker *walker, const struct module_site *site);

/* Whether the signal came in code that starts at `start` (0 if unknown) and has built no frame. */
SIGNAL_SAFE bool walker_is_frameless(struct walker *walker, uintptr_t start);
