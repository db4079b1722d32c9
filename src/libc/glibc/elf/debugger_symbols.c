/* Before glibc 2.34 they are not exported, but are in libpthread's symbol table. Distributions keep
 * that for gdb. */
#include "base/text.h"
#include "elf/file.h"
#include "elf/loaded_symbol.h"
#include "elf/tables.h"
#include "libc/libc.h"

#include <gnu/lib-names.h>

/* An upgrade may have replaced the file. Its start has the build id. */
static bool is_as_loaded(const struct elf_source *source, const struct link_map *object)
{
    uint8_t start[KIB];
    return object->l_addr && elf_read(source, 0, start, sizeof start) &&
           memcmp(start, (const void *)object->l_addr, sizeof start) == 0;
}

static uint64_t find_object(const struct elf_image *image, const char *name)
{
    struct elf_tables tables;
    struct buffer found = { 0 };
    uint64_t value = 0;
    elf_tables_read(&tables, image);
    struct elf_cursor cursor = { &image->source, tables.symtab.symbols,
                                 .item_size = sizeof(Elf64_Sym) };
    while (!value && elf_cursor_next(&cursor)) {
        const Elf64_Sym *symbols = (const Elf64_Sym *)cursor.piece;
        for (size_t i = 0; i < cursor.count && !value; i++)
            if (ELF64_ST_TYPE(symbols[i].st_info) == STT_OBJECT &&
                elf_read_string(&image->source, tables.symtab.strings, symbols[i].st_name,
                                &found) &&
                text_equal(buffer_text(&found), name))
                value = symbols[i].st_value;
    }
    buffer_free(&found);
    return value;
}

void *libc_debugger_symbol(const char *name)
{
    void *exported = loaded_first_symbol(name);
    const struct link_map *object = loaded_objects();
    while (!exported && object && !text_equal(text_base_name(object->l_name), LIBPTHREAD_SO))
        object = object->l_next;
    struct elf_file file = { 0 };
    struct elf_image image = { 0 };
    if (exported || !object || elf_file_open(&file, object->l_name))
        return exported;
    uint64_t value = is_as_loaded(&file.source, object) && !elf_image_open(&image, &file.source)
                         ? find_object(&image, name)
                         : 0;
    elf_image_close(&image);
    elf_file_close(&file);
    return value ? (void *)(object->l_addr + value) : NULL;
}
