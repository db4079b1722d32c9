/* One ELF file, where another process has loaded it. */
#pragma once

#include "proc/mapped_file.h"
#include "spool/spool.h"
#include "tools/remote/table_cache.h"

/* Zeroed, it is closed. */
struct remote_module {
    struct module_info *info; /* NULL if no ELF file is loaded there. */
    struct elf_image image;   /* Only its header and segments. */
    struct table_copy *copy;  /* NULL until it is needed. */
    uintptr_t header;         /* 0 if it was not read from memory. */
    uint64_t inode, origin;   /* Of its code's mapping; the second is its start less its offset. */
    bool is_gone;
    unsigned spool_id; /* 0 until it is needed. */
};

/* From the process's memory. `first` maps the start of the file, and the other mappings follow it,
 * up to one without an end. */
void remote_module_read(struct remote_module *module, int pid, const struct mapped_file *first);

/* From the file behind a mapping of code, which works also after the process has ended. It is
 * looked for in the roots of both processes. */
void remote_module_open(struct remote_module *module, int pid, int relative_pid,
                        const struct mapped_file *code, struct table_cache *cache);

/* Whether it has there the very bytes of its file that the mapping has. */
bool remote_module_has_code_at(const struct remote_module *module, const struct mapped_file *code,
                               uintptr_t address);

/* Its id in the spool's log, where it is entered if need be. */
unsigned remote_module_spool_id(struct remote_module *module, struct spool *spool);

void remote_module_close(struct remote_module *module);

static inline bool mapping_is_vdso(const struct mapped_file *mapping)
{
    return strcmp(mapping->path, "[vdso]") == 0;
}
