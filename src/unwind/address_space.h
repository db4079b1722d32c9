/* All that a walk may know of a process. The unwinder reads nothing else, so the same code serves a
 * signal handler, a thread that sleeps, and a stack that was copied. */
#pragma once

#include "elf/cfi.h"
#include "runtimes/runtime.h"
#include "unwind/modules_table.h"

struct address_space;

/* Copies all the bytes, or returns false. */
typedef bool space_reader(struct address_space *space, void *to, uintptr_t from, size_t size);

enum { MAX_WINDOW_READS = 160 };

/* A copy of the top of a stack. It notes what a walk reads of it. */
struct stack_window {
    uintptr_t start;
    size_t size;
    const uint8_t *bytes;
    uintptr_t reach;                  /* The end of the highest reading, also beyond the copy. */
    bool was_left;                    /* Something was read elsewhere. */
    uint32_t read_count;              /* It goes on counting when `reads` is full. */
    uint32_t reads[MAX_WINDOW_READS]; /* The offsets of words. */
};

struct address_space {
    space_reader *read;
    space_reader *read_code; /* For code that a frame is in, where a cheaper way may be safe. */

    /* Finds the module with code at an address, or else the gap there. Without `gap`, it need not
     * look for modules that no walk has met. */
    bool (*find_module)(struct address_space *space, uintptr_t address, struct module_site *site,
                        struct module_gap *gap);
    /* A module's call-frame information, valid until the walk ends. */
    bool (*find_tables)(struct address_space *space, const struct module_site *site,
                        struct cfi_tables *tables);
    /* The nth of its tables as in elf/cfi_sections.h, for what those lack. May be NULL. */
    bool (*find_more_tables)(struct address_space *space, const struct module_site *site,
                             unsigned nth, struct cfi_tables *tables);
    /* Asked before those, for a language with tables of its own. If it knows the address, it adds
     * the frame and says whether it has moved on to the caller. May be NULL. */
    bool (*step_by_other_tables)(struct walker *walker, const struct module_site *site,
                                 uintptr_t address, bool *goes_on);

    /* All three, or none. The function is asked about modules that are not permanent. */
    struct rule_cache *rules;
    const _Atomic placement *placements; /* By module_site.slot. */
    bool (*is_still_loaded)(struct address_space *space, placement place);

    struct code_index *code; /* Generated code; may be NULL. */
    /* For generated code that is not in `code`: how to unwind it. May be NULL, and give NULL. */
    struct code_blob *(*find_nameless_code)(uintptr_t address);
    const struct runtime *const *runtimes; /* Up to a NULL; may be NULL. */
    uintptr_t context_root; /* Where a function that makecontext started returns to, or 0. */

    /* Of the thread that walk_space is to walk, if that sleeps; or else zero. */
    int tid;
    struct stack_window *window;

    /* Set by a walk that meets code which is in no module and not registered. Relaxed. */
    _Atomic bool has_unnamed_code;
};
