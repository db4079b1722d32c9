/* The types that one chunk declares. They live as long as the chunk is open. */
#pragma once

#include "base/map.h"
#include "tools/jfr_reader/elements.h"

enum jfr_kind {
    JFR_KIND_STRUCT,
    JFR_KIND_BOOLEAN,
    JFR_KIND_BYTE,
    JFR_KIND_CHAR,
    JFR_KIND_SHORT,
    JFR_KIND_INT,
    JFR_KIND_LONG,
    JFR_KIND_FLOAT,
    JFR_KIND_DOUBLE,
    JFR_KIND_STRING,
};

enum jfr_time_kind { JFR_NOT_TIME, JFR_IS_SPAN, JFR_IS_INSTANT };

/* One instruction of a skip plan. */
struct jfr_step {
    enum { JFR_STEP_BYTES, JFR_STEP_VARINTS, JFR_STEP_STRING, JFR_STEP_STRUCT } operation;
    bool repeated;               /* A count comes first. */
    uint32_t amount;             /* Of bytes or varints. */
    const struct jfr_type *type; /* Of a struct. */
};

struct jfr_field {
    const char *name;
    const struct jfr_type *owner;
    const struct jfr_type *type;       /* NULL only if the owner is undecodable. */
    const struct jfr_element *element; /* Its children are the annotations. */
    bool pooled;                       /* What is stored is the key of a constant. */
    bool array;
    bool is_unsigned;
    enum jfr_time_kind time;
    uint32_t unit_ns; /* Of a time; zero for the chunk's ticks. */
    struct jfr_step step;
};

struct jfr_type {
    const char *name;
    uint64_t id;
    uint32_t index; /* Dense: below the count of types. */
    enum jfr_kind kind;
    bool is_event;
    bool simple;    /* It stands for its only field. */
    bool decodable; /* See limits.h. */
    uint8_t depth;  /* Of the structs inline in it, itself included. */
    uint32_t field_count;
    uint32_t step_count;
    struct jfr_field *fields;
    struct jfr_step *steps;            /* The skip plan. */
    const struct jfr_element *element; /* Its children are fields, settings and annotations. */
};

struct jfr_types {
    struct jfr_type *all;
    uint32_t count;
    const struct jfr_type *string; /* Whose pool holds the pooled strings; may be NULL. */
    struct jfr_element root;
    struct map by_id; /* Salted id to index + 1. */
    uint64_t salt;
    struct arena arena;
};

/* Reads the fields of a metadata event. After a failure `types` is empty. */
int jfr_types_read(struct jfr_types *types, struct jfr_cursor in, struct error *error);

/* The same from a tree of elements, which must outlive `types`. */
int jfr_types_make(struct jfr_types *types, struct jfr_element root, struct error *error);

void jfr_types_free(struct jfr_types *types);

static inline const struct jfr_type *jfr_type_by_id(const struct jfr_types *types, uint64_t id)
{
    uint64_t found = map_get(&types->by_id, id ^ types->salt);
    return found ? &types->all[found - 1] : NULL;
}

/* The type of a field, a setting or an annotation, or NULL. */
const struct jfr_type *jfr_element_type(const struct jfr_types *types,
                                        const struct jfr_element *element);

/* These search, so call them once for a chunk. Each gives NULL for what is absent, and passes a
 * NULL on, as do the functions that read values. */
const struct jfr_type *jfr_type_named(const struct jfr_types *types, const char *name);
const struct jfr_field *jfr_field_named(const struct jfr_type *type, const char *name);

/* The field `name` of the struct that `field` holds. */
const struct jfr_field *jfr_field_within(const struct jfr_field *field, const char *name);

/* The annotation of a type, field or setting; `name` is its type's, such as "jdk.jfr.Label". */
const struct jfr_element *jfr_annotation_named(const struct jfr_types *types,
                                               const struct jfr_element *of, const char *name);
