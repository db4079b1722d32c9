/* Finds Go's table, and the runtime's moduledata. Only that says where the inlined calls are, and
 * since Go 1.26 where the code starts. */
#include "elf/go_table.h"
#include "elf/section.h"
#include "elf/tables.h"

#include <errno.h>

#define MAGIC_OF_1_18 UINT32_C(0xfffffff0)
#define MAGIC_OF_1_20 UINT32_C(0xfffffff1)

/* Words of moduledata. Go 1.20 added two before the last. */
enum { MODULE_NAMES = 1, MODULE_TEXT = 22, MODULE_INLINED_CALLS = 38, MODULE_SPARE_WORDS = 12 };

struct header {
    uint32_t magic;
    uint8_t zeros[2], quantum, pointer_size;
    uint64_t function_count, file_count, text;
    uint64_t names, units, file_names, streams, functions;
};

static bool read_header(const struct elf_image *image, uint64_t address, struct header *header)
{
    return elf_image_read_at(image, address, header, sizeof *header) &&
           (header->magic == MAGIC_OF_1_18 || header->magic == MAGIC_OF_1_20) &&
           !header->zeros[0] && !header->zeros[1] && header->pointer_size == sizeof(uint64_t) &&
           header->quantum && header->function_count && header->function_count < INT32_MAX &&
           header->names >= sizeof *header && header->names < header->units &&
           header->units <= header->file_names && header->file_names <= header->streams &&
           header->streams < header->functions &&
           header->functions < elf_image_range_at(image, address).size;
}

/* The address of the next word in the rest of a section that has these bits, or 0. */
static uint64_t find_word(const struct elf_image *image, Elf64_Shdr *rest, uint64_t mask,
                          uint64_t bits)
{
    struct elf_cursor cursor = { &image->source,
                                 { rest->sh_offset, rest->sh_size / 8 * 8 },
                                 .item_size = sizeof(uint64_t) };
    while (elf_cursor_next(&cursor)) {
        for (size_t i = 0; i < cursor.count; i++) {
            rest->sh_addr += sizeof(uint64_t);
            rest->sh_offset += sizeof(uint64_t);
            rest->sh_size -= sizeof(uint64_t);
            if ((cursor.piece[i] & mask) == bits)
                return rest->sh_addr - sizeof(uint64_t);
        }
    }
    return 0;
}

/* Before Go 1.26, a C linker leaves the table of a PIE without a section of its own. */
static int find_header(const struct elf_image *image, Elf64_Shdr *section, struct header *header)
{
    if (elf_section_find(image, ".gopclntab", section) ||
        elf_section_find(image, ".data.rel.ro.gopclntab", section))
        return read_header(image, section->sh_addr, header) ? 0 : -ENOTSUP;
    if (!elf_section_find(image, ".data.rel.ro", section))
        return -ENOENT;
    const uint64_t mask = (UINT64_C(1) << 48) - 2;
    for (uint64_t address; (address = find_word(image, section, mask, MAGIC_OF_1_18));) {
        if (read_header(image, address, header)) {
            section->sh_addr = address;
            return 0;
        }
    }
    return -ENOTSUP;
}

/* lld leaves a PIE's pointers zero, and has their values only in the relocations. Given one member
 * of a relocation that has no symbol, this gives the other, or 0. */
static uint64_t find_relocated(const struct elf_image *image, uint64_t address, uint64_t value,
                               uint64_t after)
{
    struct elf_range all = elf_image_range_at(image, elf_dynamic_value(image, DT_RELA));
    all.size = MIN(all.size, elf_dynamic_value(image, DT_RELASZ));
    all.size -= all.size % sizeof(Elf64_Rela);
    struct elf_cursor cursor = { &image->source, all, .item_size = sizeof(Elf64_Rela) };
    while (elf_cursor_next(&cursor)) {
        for (size_t i = 0; i < cursor.count; i++) {
            Elf64_Rela each;
            memcpy(&each, (const char *)cursor.piece + i * sizeof each, sizeof each);
            if (!ELF64_R_SYM(each.r_info) && each.r_offset >= after &&
                (address ? each.r_offset == address : (uint64_t)each.r_addend == value))
                return address ? (uint64_t)each.r_addend : each.r_offset;
        }
    }
    return 0;
}

static uint64_t module_word(const struct elf_image *image, uint64_t module, unsigned number)
{
    uint64_t address = module + number * sizeof(uint64_t);
    uint64_t value = 0;
    elf_image_read_at(image, address, &value, sizeof value);
    return value ? value : find_relocated(image, address, 0, 0);
}

/* It starts with pointers to the header and to the names. */
static uint64_t find_module(const struct elf_image *image, uint64_t table, uint64_t names)
{
    Elf64_Shdr data;
    if (!elf_section_find(image, ".go.module", &data) &&
        !elf_section_find(image, ".noptrdata", &data))
        return 0;
    uint64_t start = data.sh_addr;
    uint64_t module = find_word(image, &data, UINT64_MAX, table);
    if (!module)
        module = find_relocated(image, 0, table, start);
    return module && module_word(image, module, MODULE_NAMES) == table + names ? module : 0;
}

/* Since Go 1.26 they follow the functions, whichever word of moduledata says so. */
static uint64_t find_inlined_calls(const struct elf_image *image, uint64_t module,
                                   const Elf64_Shdr *section, const struct header *header)
{
    unsigned first = MODULE_INLINED_CALLS + (header->magic == MAGIC_OF_1_20 ? 2 : 0);
    for (unsigned word = first; word < first + MODULE_SPARE_WORDS; word++) {
        uint64_t into = module_word(image, module, word) - section->sh_addr;
        if (into > header->functions && into < section->sh_size && !header->text)
            return section->sh_addr + into;
    }
    return module_word(image, module, first);
}

int go_table_open(struct go_table *table, const struct elf_image *image)
{
    *table = (struct go_table){ 0 };
    Elf64_Shdr section;
    struct header header;
    int failure = image->source.loaded ? -ENOENT : find_header(image, &section, &header);
    if (failure)
        return failure;
    uint64_t module = find_module(image, section.sh_addr, header.names);
    uint64_t text = module ? module_word(image, module, MODULE_TEXT) : header.text;
    if (!text)
        return -ENOTSUP;
    uint64_t calls = module ? find_inlined_calls(image, module, &section, &header) : 0;
    uint64_t start = elf_image_range_at(image, section.sh_addr).offset;
    *table = (struct go_table){
        .file.source = image->source,
        .has_start_lines = header.magic == MAGIC_OF_1_20,
        .quantum = header.quantum,
        .function_count = (uint32_t)header.function_count,
        .text = text,
        .names = start + header.names,
        .units = start + header.units,
        .file_names = start + header.file_names,
        .streams = start + header.streams,
        .functions = start + header.functions,
        .inlined_calls = calls ? elf_image_range_at(image, calls).offset : 0,
    };
    return 0;
}
