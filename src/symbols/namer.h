/* Names frames from ELF files, inside the recorded process or after it died. A file is used only
 * if it is the one that was loaded, so a missing, replaced or damaged one gives names such as
 * libz.so.1+0x4f20, never wrong ones.
 *
 * A namer belongs to one thread, whose descriptor table holds its files: at most two for each of
 * NAMER_MAX_OPEN_MODULES. That thread needs a megabyte of stack. */
#pragma once

#include "frames/frame.h"
#include "symbols/live_modules.h"

enum { NAMER_MAX_OPEN_MODULES = 96 };

struct source_name {
    const char *function, *file;
    int32_t line;
};

/* Valid until the next call, while the module_info lasts. Any bytes, not always UTF-8. */
struct frame_name {
    const char *class_name;
    const char *method;
    /* For Go, whose files always say more. The first is the innermost, and the last is `method`. */
    const struct source_name *sources;
    size_t source_count;
};

/* `live` is NULL for a process that has ended. Reads the environment. NULL when out of memory. */
SIGNAL_UNSAFE struct namer *namer_new(const struct live_modules *live);

/* Before any other call: has it keep its modules in a cache, which must outlive it. Then it holds
 * no files of its own. `cache` may be NULL. */
struct module_cache;
SIGNAL_SAFE void namer_share(struct namer *namer, struct module_cache *cache);

/* Never fails. `module` may be NULL. */
SIGNAL_UNSAFE void namer_name(struct namer *namer, const struct module_info *module,
                              uint64_t address, struct frame_name *out);

/* For a frame of the running kernel: its function, or NULL. It lasts until the next call. */
SIGNAL_UNSAFE const char *namer_name_in_kernel(struct namer *namer, uint64_t address);

/* In a live process, opens the file now, so that names survive its deletion or replacement. */
SIGNAL_UNSAFE void namer_prepare(struct namer *namer, const struct module_info *module);

/* Gives back every index of its own, and lets modules that had a problem be tried again. For when
 * the recorder is idle, not for every flush: a large index takes milliseconds to rebuild. */
SIGNAL_UNSAFE void namer_relax(struct namer *namer);

/* NULL, or why a module has no names, in words that follow its path. Valid until the next call. */
SIGNAL_UNSAFE const char *namer_problem(struct namer *namer, const struct module_info *module);

SIGNAL_UNSAFE void namer_free(struct namer *namer);
