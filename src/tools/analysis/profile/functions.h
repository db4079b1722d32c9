/* Gives the frames of any number of chunks their functions, numbered from zero and named as tables
 * and exports show them. Java's overloads, and the ways in which one method was compiled, are one.
 */
#pragma once

#include "base/dict.h"
#include "base/text.h"
#include "tools/jfr_reader/reader.h"

enum {
    MAX_NAME_BYTES = 4 * KIB,        /* A longer name is cut, unless it is a function's. */
    MAX_ALL_NAMES_BYTES = 512 * MIB, /* A small file can combine few names in many ways. */
};

#define THINNED_FUNCTION "[thinned]"

struct function_name {
    const char *shown; /* pkg.Class.method for Java, otherwise the method alone. */
    const char *class_name;
    const char *method; /* What filters see: with its signature, once that is known. */
    const char *stored; /* The method as the recording has it. */
    bool is_java;
};

static inline bool is_in_kernel(const struct function_name *name)
{
    return text_equal(name->class_name, "<kernel>");
}

/* flyrec gives generated code classes such as <jit>, and gaps none. */
static inline bool is_generated(const struct function_name *name)
{
    return *name->class_name == '<' && text_ends_with(name->class_name, ">") && !is_in_kernel(name);
}

static inline bool is_in_module(const struct function_name *name)
{
    return !name->is_java && *name->class_name && !is_generated(name);
}

enum frame_kind {
    FRAME_INTERPRETED, /* And whatever else a producer may have. */
    FRAME_COMPILED,
    FRAME_INLINED,
    FRAME_NATIVE,
    FRAME_CPP,
    FRAME_KERNEL,
};

/* It has no padding, so its bytes can be a key. */
struct stack_frame {
    uint32_t function;
    uint32_t kind;
    uint32_t line;    /* Zero if unknown. */
    uint32_t address; /* Within the module, for native code in flyrec's recordings. */
    uint32_t file;    /* Its source file's number, from 1; zero if unknown. */
};

/* Names each method of one chunk once. */
struct function_finder {
    struct dict *names; /* Its entries are the functions, in the order of their numbers. */
    size_t most_bytes;  /* If set, any function that is new beyond that is THINNED_FUNCTION. */
    const struct jfr_stack_fields *fields;
    const struct jfr_pool *methods, *frame_types;
    uint32_t *by_method; /* Number + 1, by method index and way of naming. */
    uint8_t *kinds;      /* By the index of the frame type. */
    struct buffer key;
    struct buffer scratch;
};

/* False when out of memory. Free it either way. */
bool function_finder_init(struct function_finder *finder, struct dict *names,
                          struct jfr_chunk *chunk, const struct jfr_stack_fields *fields);
void function_finder_free(struct function_finder *finder);

/* Replaces `out` with a struct stack_frame for each frame, leaf first. False when out of memory. */
bool frames_of_stack(struct function_finder *finder, struct jfr_value stack, struct buffer *out);

/* A function that the chunk does not name: an inlined one, or without a class one that stands for
 * missing frames, such as "[truncated]". False when out of memory. */
bool function_for_native(struct function_finder *finder, const char *class_name, const char *name,
                         uint32_t *number);

/* Whole, so that two long names never become one. It counts towards the chunk's work limit. */
struct jfr_text read_function_name(struct jfr_value name, struct buffer *scratch);

/* A lasting copy of a name, cut to MAX_NAME_BYTES. It is "" for null, and when out of memory, which
 * the name's chunk is then told. */
const char *keep_name(struct arena *arena, struct jfr_value name, struct buffer *scratch);

struct function_name function_name_of(const struct dict_entry *function);

/* The rule by which a frame is named with its class. `frame_type` may be null. */
bool frame_is_java(struct jfr_value frame_type, struct jfr_value method,
                   struct jfr_value class_name, struct buffer *scratch);
