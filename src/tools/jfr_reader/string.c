#include "tools/jfr_reader/string.h"
#include "base/utf8.h"

enum { HIGH_SURROGATE = 0xd800, LOW_SURROGATE = 0xdc00, SURROGATE_BITS = 10, REPLACEMENT = 0xfffd };

/* Nearly all text is ASCII, whose compressed units are its bytes. `most` bytes are there. */
static uint32_t count_ascii(const struct jfr_cursor *in, uint32_t most)
{
    size_t count = 0;
    for (; count < most && jfr_left(in) - count >= sizeof(uint64_t); count += sizeof(uint64_t)) {
        uint64_t others = jfr_word_at(in->at + count) & JFR_MORE_BITS;
        if (others)
            return (uint32_t)MIN(count + (size_t)__builtin_ctzll(others) / 8, most);
    }
    while (count < most && in->at[count] < 0x80)
        count++;
    return (uint32_t)MIN(count, most);
}

static void skip_utf16(struct jfr_cursor *in)
{
    uint32_t units = jfr_take_count(in);
    uint32_t ascii = in->compressed ? count_ascii(in, units) : 0;
    in->at += ascii;
    for (units -= ascii; units && !in->failed; units--)
        jfr_take_integer(in, 2);
}

void jfr_skip_string(struct jfr_cursor *in)
{
    switch (jfr_take_fixed(in, 1)) {
    case JFR_STRING_NULL:
    case JFR_STRING_EMPTY:
        break;
    case JFR_STRING_POOLED:
        jfr_take_long(in);
        break;
    case JFR_STRING_UTF8:
    case JFR_STRING_LATIN1:
        jfr_skip_bytes(in, jfr_take_count(in));
        break;
    case JFR_STRING_UTF16:
        skip_utf16(in);
        break;
    default:
        jfr_fail(in);
    }
}

static void add_character(struct buffer *out, uint32_t code)
{
    char bytes[4];
    buffer_add(out, bytes, utf8_put(bytes, code));
}

/* Gives the number of units taken. */
static uint32_t take_ascii(struct jfr_cursor *in, size_t most, struct buffer *out)
{
    uint32_t count = count_ascii(in, (uint32_t)most);
    buffer_add(out, in->at, count);
    in->at += count;
    return count;
}

static bool is_surrogate(uint32_t unit, uint32_t kind)
{
    return unit >> SURROGATE_BITS == kind >> SURROGATE_BITS;
}

static void convert_utf16(struct jfr_cursor *in, size_t limit, struct buffer *out)
{
    uint32_t units = jfr_take_count(in);
    if (in->compressed)
        units -= take_ascii(in, MIN(units, limit), out);
    for (; units && out->size < limit; units--) {
        uint32_t code = (uint16_t)jfr_take_integer(in, 2);
        if (is_surrogate(code, HIGH_SURROGATE) && units > 1) {
            struct jfr_cursor ahead = *in;
            uint32_t low = (uint16_t)jfr_take_integer(&ahead, 2);
            if (is_surrogate(low, LOW_SURROGATE)) {
                code = 0x10000 + ((code - HIGH_SURROGATE) << SURROGATE_BITS) + low - LOW_SURROGATE;
                *in = ahead;
                units--;
            }
        }
        bool alone = is_surrogate(code, HIGH_SURROGATE) || is_surrogate(code, LOW_SURROGATE);
        add_character(out, alone ? REPLACEMENT : code);
    }
}

static void convert_latin1(struct jfr_cursor *in, size_t limit, struct buffer *out)
{
    for (uint32_t size = jfr_take_count(in); size && out->size < limit; size--)
        add_character(out, *in->at++);
}

static struct jfr_text take_whole(struct jfr_cursor *in, size_t limit, struct buffer *scratch)
{
    uint64_t tag = jfr_take_fixed(in, 1);
    switch (tag) {
    case JFR_STRING_NULL:
        return (struct jfr_text){ 0 };
    case JFR_STRING_EMPTY:
        return (struct jfr_text){ "", 0 };
    case JFR_STRING_UTF8: {
        uint32_t size = jfr_take_count(in);
        in->at += size;
        return (struct jfr_text){ (const char *)in->at - size, size };
    }
    case JFR_STRING_UTF16:
    case JFR_STRING_LATIN1:
        buffer_clear(scratch);
        (tag == JFR_STRING_UTF16 ? convert_utf16 : convert_latin1)(in, limit, scratch);
        if (scratch->failed)
            break;
        return (struct jfr_text){ scratch->size ? (const char *)scratch->data : "", scratch->size };
    default:
        break;
    }
    jfr_fail(in);
    return (struct jfr_text){ 0 };
}

struct jfr_text jfr_take_string(struct jfr_cursor *in, size_t limit, struct buffer *scratch)
{
    struct jfr_text text = take_whole(in, limit, scratch);
    return in->failed ? (struct jfr_text){ 0 }
                      : (struct jfr_text){ text.data, MIN(text.size, limit) };
}
