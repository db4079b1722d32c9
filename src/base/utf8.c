#include "base/utf8.h"

#include <string.h>

/* The Unicode Standard's table of well-formed byte sequences: the second byte's range rules out
 * overlong forms, surrogates and values past U+10FFFF. */
size_t utf8_char_size(const char *text, size_t size)
{
    const uint8_t *bytes = (const uint8_t *)text;
    uint8_t lead = bytes[0];
    if (lead < 0x80)
        return 1;
    if (lead < 0xc2 || lead > 0xf4)
        return 0;

    size_t length = 2 + (lead >= 0xe0) + (lead >= 0xf0);
    uint8_t lowest = lead == 0xe0 ? 0xa0 : lead == 0xf0 ? 0x90 : 0x80;
    uint8_t highest = lead == 0xed ? 0x9f : lead == 0xf4 ? 0x8f : 0xbf;
    if (size < length || bytes[1] < lowest || bytes[1] > highest)
        return 0;
    for (size_t i = 2; i < length; i++)
        if ((bytes[i] & 0xc0) != 0x80)
            return 0;
    return length;
}

size_t utf8_valid_prefix(const char *text, size_t size)
{
    size_t at = 0;
    while (at < size) {
        uint64_t word = UINT64_MAX;
        if (size - at >= sizeof word)
            memcpy(&word, text + at, sizeof word);
        bool all_ascii = !(word & UINT64_C(0x8080808080808080));
        size_t length = all_ascii ? sizeof word : utf8_char_size(text + at, size - at);
        if (!length)
            break;
        at += length;
    }
    return at;
}

size_t utf8_repaired_size(const char *text, size_t size)
{
    size_t repaired = size;
    for (size_t at = 0; (at += utf8_valid_prefix(text + at, size - at)) < size; at++)
        repaired += UTF8_REPLACEMENT_SIZE - 1;
    return repaired;
}

void utf8_repair_into(char *out, size_t out_size, const char *text, size_t size)
{
    size_t written = 0;
    for (size_t at = 0; at < size;) {
        size_t valid = utf8_valid_prefix(text + at, MIN(size - at, out_size - written));
        size_t length = valid ? valid : UTF8_REPLACEMENT_SIZE;
        if (length > out_size - written)
            break;
        memcpy(out + written, valid ? text + at : UTF8_REPLACEMENT, length);
        written += length;
        at += valid ? valid : 1;
    }
    memset(out + written, ' ', out_size - written);
}

size_t utf8_put(char out[4], uint32_t code)
{
    static const uint8_t leads[] = { 0, 0xc0, 0xe0, 0xf0 };
    unsigned more = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
    out[0] = (char)(leads[more] | code >> 6 * more);
    for (unsigned i = 1; i <= more; i++)
        out[i] = (char)(0x80 | (code >> 6 * (more - i) & 0x3f));
    return more + 1;
}
