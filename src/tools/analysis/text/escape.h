/* Text from a recording, made harmless for where it goes. Invalid UTF-8 becomes U+FFFD. */
#pragma once

#include "base/buffer.h"

void add_utf8(struct buffer *out, const char *text, size_t size);

/* With its quotes, and in ASCII. */
void add_json_string(struct buffer *out, const char *text, size_t size);

/* The same as the JDK spells it, with a backslash before each slash. */
void add_jdk_json_string(struct buffer *out, const char *text, size_t size);

/* For content or an attribute, in ASCII. What XML 1.0 cannot hold becomes U+FFFD. */
void add_xml_text(struct buffer *out, const char *text, size_t size);

/* Quoted if need be, and with an apostrophe before what a spreadsheet would take for a formula. */
void add_csv_field(struct buffer *out, const char *text, size_t size);

/* As text_add_printable, but line feeds and tabs stay. */
void add_terminal_safe(struct buffer *out, const char *text, size_t size);

void add_base64(struct buffer *out, const uint8_t *bytes, size_t size);
