/* Another process as an address space. It is never stopped, so all that is read may be changing. */
#pragma once

#include "tools/remote/mappings.h"
#include "tools/remote/remote_memory.h"
#include "tools/remote/remote_module.h"
#include "tools/remote/stack_copy.h"
#include "unwind/address_space.h"
#include "unwind/walk.h"

#include <sys/types.h>

enum { MAX_REMOTE_MODULES = 0x8000 };

struct remote_space {
    struct address_space space;
    int pid;
    uid_t file_user; /* The file system user at the opening. Modules are always read as that one. */
    struct table_cache *shared; /* May be set after the opening. */
    bool has_looked;            /* The mappings are read when they are first needed. */
    struct mappings mappings;
    struct buffer modules; /* struct remote_module; an id is the index plus 1. */
    bool has_met_go;
    bool has_crossed_cgo; /* A walk of a copy had to read a goroutine's stack as it is now. */

    /* For a space that follows. */
    bool follows;
    int relative_pid;    /* A process that may have the same root, and live longer. */
    const char *program; /* Its path, among those of `mappings`. */

    /* While `stack` is not empty, the copy stands for all of that range. */
    struct module_gap stack;
    const struct stack_copy *copy;
    struct stack_copy second_copy;   /* Its bytes are on the heap. */
    struct register_set injected_at; /* Room for go_leave_injected_call. */
};

/* Reads nothing yet. `code` may be NULL. */
void remote_space_open(struct remote_space *remote, int pid, struct code_index *code);

/* For walking copies that were made a while ago, when the process may have changed or ended. The
 * space is told of each new mapping of code, and reads code from files. It starts with the mappings
 * of `parent`, or none. */
void remote_space_follow(struct remote_space *remote, const struct remote_space *parent);
void remote_space_map(struct remote_space *remote, const struct mapped_file *code);

/* For such a space that may have missed some. They stay if the process shows none. */
void remote_space_reread(struct remote_space *remote);

/* Frees all that it has learnt, as after libraries were loaded. It stays usable. */
void remote_space_forget(struct remote_space *remote);

/* Whether a library that a walk has met is gone. */
bool remote_space_has_lost_library(const struct remote_space *remote);

/* The module of a frame that a walk gave, or NULL. */
struct remote_module *remote_space_module_at(const struct remote_space *remote, unsigned id);
const struct module_info *remote_space_module(const struct remote_space *remote, unsigned id);

/* NULL unless Go has built some of that module. */
struct go_table *remote_space_go_table(struct remote_space *remote, unsigned id);

/* As walk_space. The thread has run on, so the walk ends where the copy does. */
struct walk_result remote_space_walk_copy(struct remote_space *remote,
                                          const struct stack_copy *copy, raw_frame *out,
                                          uint32_t capacity, struct frame_notes *notes);
