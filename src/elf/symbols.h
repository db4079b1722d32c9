/* From addresses to the names in one symbol table. The first few look-ups scan the table, which is
 * all that a short process needs; later ones use an index of 12 bytes a function. Names stay in
 * the file. Zeroed, it has no symbols. */
#pragma once

#include "elf/tables.h"

enum { ELF_INDEX_ENTRY_BYTES = 12 };

struct elf_symbols {
    struct elf_source source;
    struct elf_symbol_table table;
    uint64_t base;          /* The index counts addresses from here. */
    struct elf_span *index; /* Sorted by start, or NULL. */
    size_t count;
    uint32_t longest; /* How far back a covering symbol can start. */
    unsigned scans;
};

SIGNAL_SAFE void elf_symbols_init(struct elf_symbols *symbols, const struct elf_image *image,
                                  const struct elf_symbol_table *table);

/* Both replace `name` with the best known of the symbol's aliases, or return false. The first finds
 * the innermost symbol that covers an address, the second one that starts there and has no size. */
SIGNAL_UNSAFE bool elf_symbols_covering(struct elf_symbols *symbols, uint64_t address,
                                        struct buffer *name);
SIGNAL_UNSAFE bool elf_symbols_label_at(struct elf_symbols *symbols, uint64_t address,
                                        struct buffer *name);

/* Moves the address to the start of a short routine of assembly, whose symbol has no size. Only a
 * full table is sure to name whatever lies between. */
SIGNAL_UNSAFE void elf_symbols_back_to_label(struct elf_symbols *symbols, uint64_t *address);

/* Frees the index. Look-ups still work, and build it again. */
SIGNAL_UNSAFE void elf_symbols_release(struct elf_symbols *symbols);
