/* What unwinding needs of a file, copied once for all the processes that have loaded it. */
#pragma once

#include "elf/cfi.h"
#include "symbols/namer_module.h"

struct table_copy {
    unsigned users; /* A cache is one of them. */
    struct cfi_tables tables;
    bool has_sections;
    struct buffer sections;   /* As in elf/cfi_sections.h. */
    struct namer_module file; /* Closed, unless it has Go's table or someone reads its code. */
};

/* For one thread. Zeroed, it is empty. */
struct table_cache {
    struct map copies;
};

/* Takes over `opened`, and reads `loaded` if that has failed. `cache` may be NULL. Each result but
 * NULL needs its table_copy_leave. */
struct table_copy *table_copy_for(struct table_cache *cache, struct namer_module *opened,
                                  const struct elf_image *loaded, bool keeps_file);

/* As cfi_sections_get. */
bool table_copy_section(struct table_copy *copy, unsigned nth, struct cfi_tables *tables);

/* `copy` may be NULL. */
void table_copy_leave(struct table_copy *copy);

/* Frees the copies that nobody is using. */
void table_cache_relax(struct table_cache *cache);
