/* The namer's hold on one module: finding its bytes, and its symbols in them. Zeroed, it is closed.
 */
#pragma once

#include "elf/debug_file.h"
#include "elf/go_table.h"
#include "frames/frame.h"
#include "symbols/live_modules.h"

struct namer_module {
    enum { MODULE_CLOSED, MODULE_OPENED, MODULE_TABLES_READ } state;
    int failure; /* Why `image` is empty, as a negative errno: -ESTALE for another build. */
    struct elf_file file;
    struct elf_image image;
    struct elf_tables tables;
    struct elf_symbols symbols; /* .symtab */
    struct elf_symbols exports; /* .dynsym, unless there is a whole symbol table */
    struct elf_debug_file debug;
    struct go_table go;
};

/* Each does nothing if it was done already. */
SIGNAL_UNSAFE void namer_module_open(struct namer_module *module, const struct module_info *info,
                                     const struct live_modules *live);
SIGNAL_UNSAFE void namer_module_read_tables(struct namer_module *module,
                                            const struct module_info *info, const char *cache);

/* Adds the sections of elf/cfi_sections.h, also those of its debug file. It must be open. */
SIGNAL_UNSAFE bool namer_module_add_frames(struct namer_module *module,
                                           const struct module_info *info, size_t limit,
                                           struct buffer *sections);

/* Whether all that was read so far came from the module's own bytes. */
SIGNAL_UNSAFE bool namer_module_unchanged(const struct namer_module *module,
                                          const struct module_info *info,
                                          const struct live_modules *live);

SIGNAL_SAFE size_t namer_module_index_bytes(const struct namer_module *module);

/* Frees the indexes and keeps the files. */
SIGNAL_UNSAFE void namer_module_release(struct namer_module *module);
SIGNAL_UNSAFE void namer_module_close(struct namer_module *module);
