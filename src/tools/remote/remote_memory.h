/* Another process's memory, and the files that it has loaded there. */
#pragma once

#include "symbols/module_cache.h"

/* How many bytes could be read from the start of the range, or a negative errno. */
long remote_read_some(int pid, void *to, uintptr_t from, size_t size);

static inline bool remote_read(int pid, void *to, uintptr_t from, size_t size)
{
    return remote_read_some(pid, to, from, size) == (long)size;
}

/* 0 if the process's memory can be read, or else a negative errno. */
int remote_check(int pid);

/* A main thread that has ended has no memory, so this one stands in for it. */
int remote_newest_thread(int pid);

struct elf_source remote_source(int pid, uintptr_t load_bias);

bool remote_has_loaded(int pid, const struct module_info *module, uintptr_t header);

/* For a namer: the process's modules, also those that no path leads to any more. */
struct live_modules remote_modules(int pid);

/* An empty cache for one thread, which keeps apart what it opens as each file system user and
 * group. */
struct module_cache remote_module_cache(void);
