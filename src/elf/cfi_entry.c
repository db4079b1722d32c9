/* The layout is that of the Linux Standard Base, "Exception Frames", and for .debug_frame that of
 * DWARF 5, section 6.4.1. */
#include "elf/cfi_entry.h"

enum pointer_encoding {
    POINTER_NATIVE = 0x00,
    POINTER_ULEB = 0x01,
    POINTER_U16 = 0x02,
    POINTER_U32 = 0x03,
    POINTER_U64 = 0x04,
    POINTER_SLEB = 0x09,
    POINTER_S16 = 0x0a,
    POINTER_S32 = 0x0b,
    POINTER_S64 = 0x0c,
    POINTER_FORMAT = 0x0f,
    POINTER_FROM_HERE = 0x10,
    POINTER_FROM_HEADER = 0x30,
};

/* A row of the header's sorted table. Both count from the header. */
struct index_row {
    int32_t start, entry;
};

static struct cfi_cursor cursor_at(const struct cfi_tables *tables, uint64_t address)
{
    struct cfi_cursor in = { tables->bytes, tables->bytes + tables->size, false };
    cfi_take(&in, address - tables->address);
    return in;
}

static uint64_t address_of(const struct cfi_tables *tables, const struct cfi_cursor *in)
{
    return tables->address + (uint64_t)(in->at - tables->bytes);
}

static uint64_t read_number(struct cfi_cursor *in, uint8_t encoding)
{
    switch (encoding & POINTER_FORMAT) {
    case POINTER_NATIVE:
    case POINTER_U64:
    case POINTER_S64:
        return cfi_fixed(in, 8);
    case POINTER_U32:
        return cfi_fixed(in, 4);
    case POINTER_S32:
        return (uint64_t)(int32_t)cfi_fixed(in, 4);
    case POINTER_U16:
        return cfi_fixed(in, 2);
    case POINTER_S16:
        return (uint64_t)(int16_t)cfi_fixed(in, 2);
    case POINTER_ULEB:
        return cfi_uleb(in);
    case POINTER_SLEB:
        return cfi_sleb(in);
    default:
        return cfi_fail(in);
    }
}

uint64_t cfi_read_pointer(const struct cfi_tables *tables, struct cfi_cursor *in, uint8_t encoding)
{
    int relative_to = encoding & ~POINTER_FORMAT;
    if (relative_to && relative_to != POINTER_FROM_HERE)
        return cfi_fail(in);
    uint64_t base = relative_to ? address_of(tables, in) : 0;
    return base + read_number(in, encoding);
}

static struct index_row row_at(const uint8_t *rows, size_t index)
{
    struct index_row row;
    __builtin_memcpy(&row, rows + index * sizeof row, sizeof row);
    return row;
}

/* Finds the last entry that starts at or before the address. */
static bool search_index(const struct cfi_tables *tables, uint64_t address, uint64_t *entry_address)
{
    struct cfi_cursor in = cursor_at(tables, tables->header_address);
    uint8_t version = cfi_byte(&in);
    uint8_t section_encoding = cfi_byte(&in);
    uint8_t count_encoding = cfi_byte(&in);
    uint8_t row_encoding = cfi_byte(&in);
    read_number(&in, section_encoding);
    uint64_t count = read_number(&in, count_encoding);
    if (version != 1 || row_encoding != (POINTER_FROM_HEADER | POINTER_S32) || count == 0 ||
        count > (size_t)(in.end - in.at) / sizeof(struct index_row))
        return false;

    int64_t wanted = (int64_t)(address - tables->header_address);
    size_t first = 0;
    for (size_t half; (half = count / 2) > 0; count -= half)
        first += row_at(in.at, first + half).start <= wanted ? half : 0;
    struct index_row row = row_at(in.at, first);
    *entry_address = tables->header_address + (uint64_t)row.entry;
    return row.start <= wanted;
}

/* The same in an index of ours. */
static bool search_own_index(const struct cfi_tables *tables, uint64_t address,
                             uint64_t *entry_address)
{
    const struct cfi_index_row *row = tables->index;
    for (size_t count = tables->index_count, half; (half = count / 2) > 0; count -= half)
        row += row[half].start <= address ? half : 0;
    *entry_address = tables->address + row->entry;
    return row->start <= address;
}

struct record {
    struct cfi_cursor in; /* Past the id. */
    bool is_common;
    uint64_t common_address;
};

static struct record record_at(const struct cfi_tables *tables, uint64_t address)
{
    struct cfi_cursor section = cursor_at(tables, address);
    uint64_t size = cfi_fixed(&section, 4);
    bool is_wide = size == UINT32_MAX;
    struct cfi_cursor in = cfi_take(&section, is_wide ? cfi_fixed(&section, 8) : size);
    uint64_t here = address_of(tables, &in);
    uint64_t id = cfi_fixed(&in, is_wide && tables->is_debug_frame ? 8 : 4);
    if (tables->is_debug_frame)
        return (struct record){ in, id == (is_wide ? UINT64_MAX : UINT32_MAX), id };
    return (struct record){ in, id == 0, here - id };
}

static bool read_augmentation(struct cfi_cursor letters, struct cfi_cursor *in,
                              struct cfi_entry *entry)
{
    entry->has_augmentation_data = cfi_accept(&letters, 'z');
    struct cfi_cursor data = cfi_take(in, entry->has_augmentation_data ? cfi_uleb(in) : 0);
    for (uint8_t letter; (letter = cfi_byte(&letters));) {
        if (letter == 'R')
            entry->pointer_encoding = cfi_byte(&data);
        else if (letter == 'P') /* The personality routine. */
            read_number(&data, cfi_byte(&data));
        else if (letter == 'L') /* The encoding of language-specific data. */
            cfi_byte(&data);
        else if (letter == 'S')
            entry->is_signal_frame = true;
        else if (letter != 'B' && letter != 'G') /* AArch64's second key, and its tagged stack. */
            return false;
    }
    return !data.failed;
}

static bool read_common_entry(struct record record, struct cfi_entry *entry)
{
    enum { LONGEST_AUGMENTATION = 16 };
    struct cfi_cursor in = record.in;
    uint8_t version = cfi_byte(&in);
    struct cfi_cursor letters = in;
    /* Each FDE has its CIE read again, so that must be short. */
    for (unsigned length = 0; cfi_byte(&in); length++)
        if (length == LONGEST_AUGMENTATION)
            return false;
    /* The sizes of an address and of a segment selector. */
    if (version == 4 && (!cfi_accept(&in, sizeof(uintptr_t)) || !cfi_accept(&in, 0)))
        return false;
    entry->code_factor = cfi_uleb(&in);
    entry->data_factor = cfi_sleb(&in);
    uint64_t return_register = version == 1 ? cfi_byte(&in) : cfi_uleb(&in);
    if (!record.is_common || (version != 1 && version != 3 && version != 4) ||
        return_register >= CFI_REGISTERS || !read_augmentation(letters, &in, entry))
        return false;
    entry->return_register = (uint8_t)return_register;
    entry->common_program = in;
    return !in.failed;
}

static bool read_entry(const struct cfi_tables *tables, struct record record,
                       struct cfi_entry *entry)
{
    *entry = (struct cfi_entry){ 0 };
    struct cfi_cursor *in = &record.in;
    if (record.is_common || !read_common_entry(record_at(tables, record.common_address), entry))
        return false;
    entry->start = cfi_read_pointer(tables, in, entry->pointer_encoding);
    entry->length = read_number(in, entry->pointer_encoding);
    if (entry->has_augmentation_data)
        cfi_take(in, cfi_uleb(in));
    entry->program = *in;
    return !in->failed;
}

bool cfi_next_entry(const struct cfi_tables *tables, uint64_t *offset, uint64_t *found_at,
                    struct cfi_entry *entry)
{
    for (;;) {
        struct record record = record_at(tables, tables->address + *offset);
        if (record.in.failed)
            return false;
        *found_at = *offset;
        *offset = (uint64_t)(record.in.end - tables->bytes);
        if (read_entry(tables, record, entry))
            return true;
    }
}

enum cfi_status cfi_find_entry(const struct cfi_tables *tables, uint64_t address,
                               struct cfi_entry *entry)
{
    uint64_t at;
    if (!tables->size)
        return CFI_NO_ENTRY;
    if (tables->has_no_header && !tables->index_count) {
        for (uint64_t offset = 0; cfi_next_entry(tables, &offset, &at, entry);)
            if (address - entry->start < entry->length)
                return CFI_FOUND;
        return CFI_NO_ENTRY;
    }
    if (!(tables->has_no_header ? search_own_index : search_index)(tables, address, &at))
        return CFI_NO_ENTRY;
    if (!read_entry(tables, record_at(tables, at), entry))
        return CFI_UNUSABLE;
    return address - entry->start < entry->length ? CFI_FOUND : CFI_NO_ENTRY;
}
