#include "tools/analysis/export/protobuf.h"

#include "tools/analysis/text/escape.h"

#include <endian.h>

enum { WIRE_VARINT = 0, WIRE_FIXED64 = 1, WIRE_BYTES = 2, WIRE_FIXED32 = 5 };

void protobuf_add_varint(struct buffer *out, uint64_t number)
{
    for (number = MIN(number, (uint64_t)INT64_MAX); number >= 0x80; number >>= 7)
        buffer_add_byte(out, (uint8_t)(number | 0x80));
    buffer_add_byte(out, (uint8_t)number);
}

void protobuf_add_number(struct buffer *out, unsigned field, uint64_t number)
{
    if (!number)
        return;
    protobuf_add_varint(out, field << 3 | WIRE_VARINT);
    protobuf_add_varint(out, number);
}

void protobuf_add_fixed64(struct buffer *out, unsigned field, uint64_t number)
{
    protobuf_add_varint(out, field << 3 | WIRE_FIXED64);
    buffer_add(out, &(uint64_t){ htole64(number) }, sizeof number);
}

void protobuf_add_bytes(struct buffer *out, unsigned field, const void *bytes, size_t size)
{
    protobuf_add_varint(out, field << 3 | WIRE_BYTES);
    protobuf_add_varint(out, size);
    buffer_add(out, bytes, size);
}

void protobuf_add_text(struct buffer *out, unsigned field, const char *text)
{
    struct buffer valid = { 0 };
    add_utf8(&valid, text, strlen(text));
    protobuf_move(out, field, &valid);
    buffer_free(&valid);
}

void protobuf_move(struct buffer *out, unsigned field, struct buffer *content)
{
    protobuf_add_bytes(out, field, content->data, content->size);
    out->failed |= content->failed;
    buffer_clear(content);
}

static bool take_varint(struct protobuf_value *in, uint64_t *number)
{
    *number = 0;
    for (unsigned shift = 0; in->size && shift < 64; shift += 7) {
        uint8_t byte = *in->bytes++;
        in->size--;
        *number |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return true;
    }
    return false;
}

struct protobuf_value protobuf_find(struct protobuf_value message, unsigned field)
{
    for (uint64_t key; take_varint(&message, &key);) {
        unsigned wire = key & 7;
        uint64_t number = wire == WIRE_FIXED64 ? 8 : 4;
        if (wire != WIRE_FIXED64 && wire != WIRE_FIXED32 &&
            ((wire != WIRE_VARINT && wire != WIRE_BYTES) || !take_varint(&message, &number)))
            break;
        size_t size = wire == WIRE_VARINT ? 0 : number;
        if (size > message.size)
            break;
        if (key >> 3 == field)
            return (struct protobuf_value){ wire == WIRE_VARINT ? number : 0, message.bytes, size };
        message.bytes += size;
        message.size -= size;
    }
    return (struct protobuf_value){ 0 };
}
