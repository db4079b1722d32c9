#include "base/text.h"

#include "base/utf8.h"

bool text_ends_with(const char *text, const char *suffix)
{
    size_t length = strlen(text);
    size_t suffix_length = strlen(suffix);
    return length >= suffix_length && text_equal(text + length - suffix_length, suffix);
}

const char *text_skip_blanks(const char *text)
{
    while (text_is_blank(*text))
        text++;
    return text;
}

bool text_is_word(const char *text, const char *word)
{
    for (text = text_skip_blanks(text); *word && text_lower(*text) == text_lower(*word); word++)
        text++;
    return !*word && !*text_skip_blanks(text);
}

const char *text_base_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

bool text_append(char *out, size_t capacity, const char *text)
{
    size_t at = strlen(out);
    while (*text && at + 1 < capacity)
        out[at++] = *text++;
    out[at] = '\0';
    return !*text;
}

bool text_append_number(char *out, size_t capacity, uint64_t number)
{
    char digits[21] = { 0 };
    char *first = digits + sizeof digits - 1;
    do
        *--first = (char)('0' + number % 10);
    while (number /= 10);
    return text_append(out, capacity, first);
}

bool text_read_number(const char **text, uint64_t *number)
{
    if (!text_is_digit(**text))
        return false;
    for (*number = 0; text_is_digit(**text); ++*text)
        if (__builtin_mul_overflow(*number, 10, number) ||
            __builtin_add_overflow(*number, **text - '0', number))
            return false;
    return true;
}

static bool is_control(const uint8_t *bytes, size_t size)
{
    if (size == 1)
        return bytes[0] < 0x20 || bytes[0] == 0x7f;
    return size == 2 && bytes[0] == 0xc2 && bytes[1] < 0xa0;
}

void text_add_printable(struct buffer *out, const char *text, size_t size)
{
    for (size_t at = 0; at < size;) {
        size_t length = utf8_char_size(text + at, size - at);
        if (length && !is_control((const uint8_t *)text + at, length)) {
            buffer_add(out, text + at, length);
            at += length;
        } else {
            buffer_printf(out, "\\x%02x", (uint8_t)text[at++]);
        }
    }
}

void text_from_bytes(char *out, const uint8_t *bytes, size_t size)
{
    for (size_t i = 0; i < 2 * size; i++)
        out[i] = "0123456789abcdef"[bytes[i / 2] >> (i % 2 ? 0 : 4) & 15];
    out[2 * size] = '\0';
}
