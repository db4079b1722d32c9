#include "elf/stubs.h"

#include "elf/stub_code.h"

enum { LONGEST_STUB = 32, MAX_RELOCATIONS = 16384 };

static uint64_t slot_of_stub(const struct elf_image *image, const struct elf_tables *tables,
                             uint64_t address)
{
    for (size_t i = 0; i < COUNT_OF(tables->stubs); i++) {
        const struct elf_stubs *stubs = &tables->stubs[i];
        uint8_t code[LONGEST_STUB];
        if (address - stubs->address >= stubs->size || stubs->stub_size > sizeof code)
            continue;
        uint64_t start = address - (address - stubs->address) % stubs->stub_size;
        if (elf_image_read_at(image, start, code, stubs->stub_size))
            return elf_stub_slot(image->header.e_machine, code, stubs->stub_size, start);
    }
    return 0;
}

/* Of a long table only the end is read: linkers put the relocations with symbols there. */
static bool find_relocation(const struct elf_source *source, struct elf_range table, uint64_t slot,
                            Elf64_Rela *found)
{
    uint64_t size = MIN(table.size, MAX_RELOCATIONS * sizeof *found);
    struct elf_cursor cursor = { .source = source,
                                 .left = { table.offset + table.size - size, size },
                                 .item_size = sizeof *found };
    while (elf_cursor_next(&cursor)) {
        for (size_t i = 0; i < cursor.count; i++) {
            memcpy(found, (const char *)cursor.piece + i * sizeof *found, sizeof *found);
            if (found->r_offset == slot)
                return true;
        }
    }
    return false;
}

static bool read_import(const struct elf_source *source, const struct elf_symbol_table *table,
                        uint64_t index, struct buffer *name)
{
    Elf64_Sym symbol;
    return index < table->symbols.size / sizeof symbol &&
           elf_read(source, table->symbols.offset + index * sizeof symbol, &symbol,
                    sizeof symbol) &&
           elf_read_string(source, table->strings, symbol.st_name, name);
}

bool elf_stub_callee(const struct elf_image *image, const struct elf_tables *tables,
                     struct elf_symbols *symbols, uint64_t address, struct buffer *name)
{
    uint64_t slot = slot_of_stub(image, tables, address);
    for (size_t i = 0; slot && i < COUNT_OF(tables->relocations); i++) {
        Elf64_Rela relocation;
        if (!find_relocation(&image->source, tables->relocations[i], slot, &relocation))
            continue;
        if (ELF64_R_SYM(relocation.r_info))
            return read_import(&image->source, &tables->dynsym, ELF64_R_SYM(relocation.r_info),
                               name);
        /* An indirect function of this module: the addend is its resolver, which has its name. */
        return elf_symbols_covering(symbols, (uint64_t)relocation.r_addend, name);
    }
    return false;
}
