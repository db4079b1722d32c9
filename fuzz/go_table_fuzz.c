/* The input is an ELF file with Go's table of functions. */
#include "fuzz.h"

#include "elf/go_table.h"

enum { MOST_FUNCTIONS = 8, ADDRESSES = 8 };

static void describe(struct go_table *table, uint64_t address)
{
    struct go_function function;
    struct go_place places[MAX_GO_PLACES];
    if (!go_table_find(table, address, &function))
        return;
    REQUIRE(function.entry <= address && address < function.end);
    REQUIRE(go_frame_bytes(table, &function, address) >= 0);
    size_t count = go_places(table, &function, address, places);
    REQUIRE(count >= 1 && count <= MAX_GO_PLACES);
    struct buffer text = { 0 };
    for (size_t i = 0; i < count; i++) {
        go_add_name(table, places[i].name, &text);
        go_add_file(table, &function, places[i].file, &text);
    }
    REQUIRE(!text.size || !memchr(text.data, '\0', text.size));
    buffer_free(&text);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct elf_source source = elf_source_of_bytes(data, size);
    struct elf_image image;
    struct go_table table;
    if (elf_image_open(&image, &source) < 0)
        return 0;
    struct go_function function;
    for (uint32_t i = go_table_open(&table, &image) ? MOST_FUNCTIONS : 0; i < MOST_FUNCTIONS; i++)
        for (uint64_t nth = 0; nth < ADDRESSES && go_table_function(&table, i, &function); nth++)
            describe(&table, function.entry + (function.end - function.entry) / ADDRESSES * nth);
    block_cache_release(&table.file);
    elf_image_close(&image);
    return 0;
}
