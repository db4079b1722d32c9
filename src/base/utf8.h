/* UTF-8 from people and programs that may not have written it well. */
#pragma once

#include "base/compiler.h"

#define UTF8_REPLACEMENT "\xef\xbf\xbd"
#define UTF8_REPLACEMENT_SIZE (sizeof UTF8_REPLACEMENT - 1)

/* The length of the valid character at `text`, or 0. `size` is at least 1. */
SIGNAL_SAFE size_t utf8_char_size(const char *text, size_t size);

/* Writes a character, and gives its length. */
SIGNAL_SAFE size_t utf8_put(char out[4], uint32_t code);

/* The length of the longest valid prefix. */
SIGNAL_SAFE size_t utf8_valid_prefix(const char *text, size_t size);

/* The length of `text` with U+FFFD in place of each invalid byte. */
SIGNAL_SAFE size_t utf8_repaired_size(const char *text, size_t size);

/* Writes that text as exactly `out_size` bytes, cut or padded with blanks if need be. */
SIGNAL_SAFE void utf8_repair_into(char *out, size_t out_size, const char *text, size_t size);
