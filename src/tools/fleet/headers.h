/* The headers of a request. A list of them holds texts with their NULs: "NAME: VALUE", or "@" and
 * the absolute path of a file with one on each line. No message shows a value. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"

/* `source` is for the message. */
int headers_add(struct buffer *headers, const char *line, const char *source, struct error *error);

/* Checks the file. It is read again for each request, so that a token can be renewed. */
int headers_add_file(struct buffer *headers, const char *folder, const char *path,
                     struct error *error);

int headers_add_otlp_variable(struct buffer *headers, struct error *error);

#define HEADERS_VARIABLE "FLYREC_HEADERS"

/* Adds its lines, unless `headers` is NULL, and takes it out of the environment. */
int headers_take_own_variable(struct buffer *headers, struct error *error);

/* Fills a list without files. Of several headers with one name, the last stays. */
int headers_expand(const struct buffer *headers, struct buffer *expanded, struct error *error);

/* Overwrites the secrets of an expanded list and of a URL, where a server's answer repeats them. */
void headers_hide_secrets(const struct buffer *expanded, const char *url, char *text);

#define FOR_EACH_HEADER(line, list)                       \
    for (const char *(line) = (const char *)(list)->data; \
         (line) && (line) < (const char *)(list)->data + (list)->size; (line) += strlen(line) + 1)
