/* Small string routines that no locale can change. */
#pragma once

#include "base/buffer.h"

SIGNAL_SAFE static inline bool text_equal(const char *a, const char *b)
{
    return strcmp(a, b) == 0;
}

SIGNAL_SAFE static inline bool text_starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

/* The list ends with NULL. */
SIGNAL_SAFE static inline bool text_starts_with_any(const char *text, const char *const *prefixes)
{
    while (*prefixes && !text_starts_with(text, *prefixes))
        prefixes++;
    return *prefixes;
}

SIGNAL_SAFE static inline bool text_is_digit(char c)
{
    return c >= '0' && c <= '9';
}

SIGNAL_SAFE static inline bool text_is_blank(char c)
{
    return c == ' ' || (c >= '\t' && c <= '\r');
}

SIGNAL_SAFE bool text_ends_with(const char *text, const char *suffix);

SIGNAL_SAFE const char *text_skip_blanks(const char *text);

/* Whether `text` is `word`, in any case, between any blanks. */
SIGNAL_SAFE bool text_is_word(const char *text, const char *word);

/* What follows the last slash. */
SIGNAL_SAFE const char *text_base_name(const char *path);

/* Both keep `out` terminated, and return false if they had to cut. */
SIGNAL_SAFE bool text_append(char *out, size_t capacity, const char *text);
SIGNAL_SAFE bool text_append_number(char *out, size_t capacity, uint64_t number);

SIGNAL_SAFE static inline bool text_copy(char *out, size_t capacity, const char *text)
{
    out[0] = '\0';
    return text_append(out, capacity, text);
}

/* Reads decimal digits and moves *text past them. False for none, or for too large a number. */
SIGNAL_SAFE bool text_read_number(const char **text, uint64_t *number);

/* Adds `text` as one line that is safe on a terminal: control characters and invalid bytes
 * become \xNN. */
SIGNAL_UNSAFE void text_add_printable(struct buffer *out, const char *text, size_t size);

/* Two hexadecimal digits for each byte, and a NUL. */
SIGNAL_SAFE void text_from_bytes(char *out, const uint8_t *bytes, size_t size);

/* Moves past `c` if that comes next. */
SIGNAL_SAFE static inline bool text_skip(const char **at, char c)
{
    bool found = **at == c;
    *at += found;
    return found;
}

SIGNAL_SAFE static inline int text_lower(char c)
{
    return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c;
}
