/* The ELF files that are loaded in this process. Those loaded after start-up are found when a walk
 * first meets them. The table is usable in a child that was forked at any instant. */
#pragma once

#include "frames/frame.h"

/* The info stays valid for the life of the process. */
typedef void module_listener(const struct module_info *);

/* Registers what was loaded at start-up. Call it once, before anything else here and any walk. */
SIGNAL_UNSAFE void modules_init(void);

/* How many of those are linked with libflyrec.so. */
SIGNAL_SAFE unsigned modules_count_recorder_users(void);

/* Flags the module that holds this address; it must be one that modules_init saw. Listeners are not
 * told, so mark first. */
SIGNAL_UNSAFE void modules_mark(const void *address_inside, enum module_flag flag);

/* The same, for a module of which only this part is the recorder's. */
SIGNAL_UNSAFE void modules_mark_recorder_code(const void *start, const void *end);

/* The listener hears of each new id before any walk returns a frame with it: on any thread, maybe
 * in a signal handler, and more than once if threads meet a module together. */
SIGNAL_SAFE void modules_listen(module_listener *listener);

SIGNAL_SAFE void modules_for_each(module_listener *visit);

/* NULL for an id that no module has. */
SIGNAL_SAFE const struct module_info *modules_info(unsigned id);

/* Where the module is loaded now. It may be unloaded at any time: read it with memory_read. */
SIGNAL_SAFE bool modules_locate(unsigned id, uintptr_t *load_bias);

/* Whether the module that holds this code was built by Go, wholly or in part. */
SIGNAL_SAFE bool modules_code_is_go(uintptr_t address);

/* The same for the program. It needs no modules_init. */
SIGNAL_UNSAFE bool modules_program_is_go(void);
