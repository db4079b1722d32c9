/* The wire format of protocol buffers. */
#pragma once

#include "base/buffer.h"

/* Numbers are signed, so this and the next stop at INT64_MAX. */
void protobuf_add_varint(struct buffer *out, uint64_t number);

/* Leaves out a zero. */
void protobuf_add_number(struct buffer *out, unsigned field, uint64_t number);

void protobuf_add_fixed64(struct buffer *out, unsigned field, uint64_t number);
void protobuf_add_bytes(struct buffer *out, unsigned field, const void *bytes, size_t size);

/* As valid UTF-8. */
void protobuf_add_text(struct buffer *out, unsigned field, const char *text);

/* A message or a packed list. Leaves `content` empty. */
void protobuf_move(struct buffer *out, unsigned field, struct buffer *content);

/* A number, or the bytes of a text or a message. */
struct protobuf_value {
    uint64_t number;
    const uint8_t *bytes;
    size_t size;
};

/* Zeros if the message lacks the field, or is damaged before it. */
struct protobuf_value protobuf_find(struct protobuf_value message, unsigned field);
