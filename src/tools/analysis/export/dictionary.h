/* The strings, mappings, functions and locations of pprof or of OTLP, which differ little. Fields
 * may come in any order, so each is written when it is first needed, and only its number is kept.
 */
#pragma once

#include "tools/analysis/export/protobuf.h"
#include "tools/analysis/profile/stacks.h"

enum dialect { DIALECT_PPROF, DIALECT_OTLP };

struct dictionary {
    const struct stack_table *table;
    const struct dialect_fields *fields;
    struct buffer out; /* Fields of pprof's Profile, or of OTLP's ProfilesDictionary. */
    struct buffer message, inner;
    struct dict strings, mappings, functions, locations, build_ids;
};

void dictionary_open(struct dictionary *dictionary, const struct stack_table *table,
                     enum dialect dialect);
void dictionary_free(struct dictionary *dictionary);

/* Adds the text's number to a message. */
void dictionary_add_string(struct dictionary *dictionary, struct buffer *out, unsigned field,
                           const char *text);

/* Adds a ValueType to a message other than the dictionary's `inner`. */
void dictionary_add_type(struct dictionary *dictionary, struct buffer *out, unsigned field,
                         const char *name, const char *unit);

/* 0 for a function that is in no module. */
uint64_t dictionary_mapping(struct dictionary *dictionary, const struct function_name *name);

/* Adds the numbers of its locations to a packed list, leaf first. */
void dictionary_add_locations(struct dictionary *dictionary, struct buffer *list, uint32_t stack);

/* For any table that counts from 1: gives the key's number, and says whether it is new. */
uint64_t dictionary_number(struct dictionary *dictionary, struct dict *table, const void *key,
                           size_t size, bool *is_new);
