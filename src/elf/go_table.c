#include "elf/go_table.h"

enum { MAX_TEXT_BYTES = 4 * KIB, MAX_STREAM_BYTES = MIB };

/* Of the arrays that follow a function. */
enum { STREAM_OF_INLINING = 2, DATA_OF_INLINED_CALLS = 3 };

#define NO_DATA UINT32_MAX

struct index_row {
    uint32_t entry, function;
};

static bool read_word(struct go_table *table, uint64_t offset, uint32_t *word)
{
    return block_cache_read(&table->file, offset, word, sizeof *word);
}

bool go_table_function(struct go_table *table, uint32_t index, struct go_function *function)
{
    struct index_row rows[2];
    struct {
        uint32_t entry, name, arguments, defer_return, frame_sizes, files, lines, stream_count,
            unit;
    } head;
    struct {
        uint8_t id, flags, padding, data_count;
    } tail;
    if (index >= table->function_count ||
        !block_cache_read(&table->file, table->functions + index * sizeof *rows, rows, sizeof rows))
        return false;
    uint64_t at = table->functions + rows[0].function;
    uint64_t tail_at = at + sizeof head + (table->has_start_lines ? sizeof(uint32_t) : 0);
    if (!block_cache_read(&table->file, at, &head, sizeof head) ||
        !block_cache_read(&table->file, tail_at, &tail, sizeof tail) || head.entry != rows[0].entry)
        return false;
    *function = (struct go_function){ .entry = table->text + rows[0].entry,
                                      .end = table->text + rows[1].entry,
                                      .index = index,
                                      .flags = tail.flags,
                                      .name = head.name,
                                      .unit = head.unit,
                                      .frame_sizes = head.frame_sizes,
                                      .files = head.files,
                                      .lines = head.lines,
                                      .calls = NO_DATA };
    uint64_t arrays = tail_at + sizeof tail;
    if (table->inlined_calls && head.stream_count > STREAM_OF_INLINING &&
        tail.data_count > DATA_OF_INLINED_CALLS &&
        read_word(table, arrays + 4 * ((uint64_t)head.stream_count + DATA_OF_INLINED_CALLS),
                  &function->calls) &&
        function->calls != NO_DATA)
        read_word(table, arrays + STREAM_OF_INLINING * sizeof(uint32_t), &function->inlining);
    return true;
}

bool go_table_find(struct go_table *table, uint64_t address, struct go_function *function)
{
    uint32_t low = 0;
    for (uint32_t high = table->function_count; high - low > 1;) {
        uint32_t middle = low + (high - low) / 2;
        uint32_t entry;
        if (!read_word(table, table->functions + middle * sizeof(struct index_row), &entry))
            return false;
        if (table->text + entry <= address)
            low = middle;
        else
            high = middle;
    }
    /* C code may lie between two functions, and the linker lists some without any stream. */
    return go_table_function(table, low, function) && address >= function->entry &&
           address < function->end && go_frame_bytes(table, function, address) >= 0;
}

struct stream {
    struct block_cache *file;
    uint64_t offset, end;
    const uint8_t *bytes;
    size_t left;
};

static bool read_number(struct stream *stream, uint32_t *number)
{
    *number = 0;
    for (unsigned shift = 0; shift < 32; shift += 7) {
        if (!stream->left) {
            if (stream->offset >= stream->end ||
                !(stream->bytes = block_cache_at(stream->file, stream->offset, &stream->left)))
                return false;
            stream->offset += stream->left;
        }
        stream->left--;
        *number |= (uint32_t)(*stream->bytes & 0x7f) << shift;
        if (*stream->bytes++ < 0x80)
            return true;
    }
    return false;
}

/* Each step changes the value, by a zigzag number, and says for how many bytes of code it holds. */
static int32_t value_at(struct go_table *table, const struct go_function *function, uint32_t start,
                        uint64_t address)
{
    uint64_t offset = table->streams + start;
    struct stream stream = { &table->file, offset, .end = offset + MAX_STREAM_BYTES };
    uint32_t value = UINT32_MAX;
    uint32_t change;
    uint32_t length;
    for (uint64_t at = function->entry; start && read_number(&stream, &change) &&
                                        (change || at == function->entry) &&
                                        read_number(&stream, &length);) {
        value += change >> 1 ^ -(change & 1);
        at += (uint64_t)length * table->quantum;
        if (address < at)
            return (int32_t)value;
    }
    return -1;
}

int32_t go_frame_bytes(struct go_table *table, const struct go_function *function, uint64_t address)
{
    return value_at(table, function, function->frame_sizes, address);
}

/* An inlined call names its callee, and an instruction that has the call's own place. */
static bool read_call(struct go_table *table, const struct go_function *function, int32_t number,
                      uint32_t *name, uint64_t *address)
{
    size_t size = table->has_start_lines ? 16 : 20;
    size_t name_at = table->has_start_lines ? 4 : 12;
    uint32_t words[2];
    if (number < 0 || !block_cache_read(&table->file,
                                        table->inlined_calls + function->calls +
                                            (uint64_t)number * size + name_at,
                                        words, sizeof words))
        return false;
    *name = words[0];
    *address = function->entry + words[1];
    return true;
}

size_t go_places(struct go_table *table, const struct go_function *function, uint64_t address,
                 struct go_place places[MAX_GO_PLACES])
{
    size_t count = 0;
    for (bool is_inlined = true; is_inlined;) {
        struct go_place *place = &places[count++];
        *place =
            (struct go_place){ function->name, value_at(table, function, function->files, address),
                               value_at(table, function, function->lines, address) };
        is_inlined =
            count < MAX_GO_PLACES &&
            read_call(table, function, value_at(table, function, function->inlining, address),
                      &place->name, &address);
    }
    return count;
}

static void add_text(struct go_table *table, uint64_t offset, struct buffer *out)
{
    size_t before = out->size;
    const uint8_t *bytes;
    for (size_t size; out->size - before < MAX_TEXT_BYTES && !out->failed &&
                      (bytes = block_cache_at(&table->file, offset, &size));
         offset += size) {
        size_t length = strnlen((const char *)bytes, size);
        buffer_add(out, bytes, length);
        if (length < size)
            return;
    }
}

void go_add_name(struct go_table *table, uint32_t name, struct buffer *out)
{
    add_text(table, table->names + name, out);
}

void go_add_file(struct go_table *table, const struct go_function *function, int32_t file,
                 struct buffer *out)
{
    uint32_t name;
    if (file >= 0 &&
        read_word(table, table->units + 4 * ((uint64_t)function->unit + (uint32_t)file), &name) &&
        name != NO_DATA)
        add_text(table, table->file_names + name, out);
}
