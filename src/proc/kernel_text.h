/* The small texts of /proc and /sys. A number that is missing, or is a word such as "max", is -1.
 */
#pragma once

#include "base/buffer.h"

/* The whole file, which `text` then holds; empty if it cannot be read. */
SIGNAL_UNSAFE const char *kernel_text_load(struct buffer *text, int folder, const char *path);

/* Copies the rest of the first line that starts with `key`, however far into the file that is.
 * False, with an empty text, if there is none. */
SIGNAL_SAFE bool kernel_text_find(const char *path, const char *key, char *out, size_t capacity);

/* The start of an open file, made anew, in one system call. False if that fails. */
SIGNAL_SAFE bool kernel_text_reread(int fd, char *out, size_t capacity);

/* Reads the next word and moves *text past it. */
SIGNAL_SAFE int64_t kernel_text_number(const char **text);

/* Reads hexadecimal digits, with or without 0x, and moves *text past them. 0 if there are none. */
SIGNAL_SAFE uint64_t kernel_text_hex(const char **text);

/* What follows `key` in the first line that starts with it, or NULL. */
SIGNAL_SAFE const char *kernel_text_after(const char *text, const char *key);

/* The number that follows `key`, times `unit`. */
SIGNAL_SAFE int64_t kernel_text_value(const char *text, const char *key, int64_t unit);

/* How many processors a file that holds a list such as "0-3,8" names; 0 if it cannot be read. */
SIGNAL_UNSAFE unsigned kernel_text_count_list(const char *path);
