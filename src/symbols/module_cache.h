/* Opened modules that all the namers of one thread share, so that each table is read once.
 *
 * A namer still opens each file itself, and only then gets the entry for that very file. An entry
 * also holds a debug file, so it serves only those with the rights that it was made with. */
#pragma once

#include "symbols/kernel_symbols.h"
#include "symbols/namer_module.h"

/* Each holds at most two descriptors. */
enum { MAX_CACHED_MODULES = 128 };

struct cached_module {
    struct namer_module module; /* Closed once it has lost its place; it is never opened again. */
    uint64_t rights, last_use;
    unsigned users; /* The cache is one of them. */
};

/* Set the first two members and zero the rest. */
struct module_cache {
    uint64_t (*rights)(void); /* Tells apart the rights that the thread may open files with. */
    size_t index_limit;       /* In bytes. The index that is in use may go beyond it. */
    uint64_t uses;
    struct cached_module *entries[MAX_CACHED_MODULES];
    struct kernel_symbols kernel; /* Reading them takes tens of milliseconds. */
    uint64_t kernel_rights;
};

/* Takes over a module that was just opened, and gives the entry for it. NULL, with the module left
 * as it is, when out of memory. Each other result needs its module_cache_leave. */
SIGNAL_UNSAFE struct cached_module *module_cache_enter(struct module_cache *cache,
                                                       struct namer_module *opened);
SIGNAL_UNSAFE void module_cache_leave(struct cached_module *entry);

/* Call it before each use. False if the entry no longer serves, and must be left. */
SIGNAL_UNSAFE bool module_cache_use(struct module_cache *cache, struct cached_module *entry);

/* For when the thread is idle: gives back every index, and closes what no namer holds. */
SIGNAL_UNSAFE void module_cache_relax(struct module_cache *cache);

/* After the last namer is freed. */
SIGNAL_UNSAFE void module_cache_free(struct module_cache *cache);
