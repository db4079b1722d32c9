/* A value is a place in a chunk and the type that lies there; nothing is decoded until a function
 * below asks. They all follow keys and see through simple types. A null value, a missing field and
 * a value of another kind read as zero or null, so calls can be chained without checks; damaged
 * bytes do too, and add a warning to the chunk. */
#pragma once

#include "tools/jfr_reader/pools.h"
#include "tools/jfr_reader/string.h"

struct jfr_value {
    struct jfr_chunk *chunk;
    const struct jfr_type *type;   /* NULL: the value is null. Of an array, its items' type. */
    const struct jfr_field *field; /* Which gives it its unit and sign; may be NULL. */
    const uint8_t *at;
    const uint8_t *end; /* A bound, not always its own end. */
    bool pooled;
    bool array;
};

/* Goes through the fields of a struct, or the items of an array. */
struct jfr_items {
    struct jfr_value next;
    uint32_t left;
    bool of_struct;
};

/* A field of an event or a struct. Costs a skip over the fields before it. */
struct jfr_value jfr_get(struct jfr_value record, const struct jfr_field *field);

/* For a rare event: it searches the type's fields each time. */
static inline struct jfr_value jfr_get_named(struct jfr_value record, const char *name)
{
    return jfr_get(record, jfr_field_named(record.type, name));
}

/* What a key or a simple type stands for: an array, a struct, a primitive or null. */
struct jfr_value jfr_resolve(struct jfr_value value);

/* A boolean, a char or any integer; extended by its sign unless the field is unsigned. */
int64_t jfr_integer(struct jfr_value value);

/* Any number. */
double jfr_real(struct jfr_value value);

/* A timespan in nanoseconds, or a timestamp in nanoseconds since the epoch; a number without a unit
 * as it is. Saturates, and keeps INT64_MIN and INT64_MAX, which mean "none" and "forever". */
int64_t jfr_nanoseconds(struct jfr_value value);

/* Valid until the chunk is closed or `scratch`, which may be overwritten, changes. */
struct jfr_text jfr_string(struct jfr_value value, struct buffer *scratch);

/* The same, but no more than `limit` bytes of it, and no more work than those take. */
struct jfr_text jfr_string_start(struct jfr_value value, size_t limit, struct buffer *scratch);

struct jfr_items jfr_items_of(struct jfr_value value);

/* False after the last item, or at a damaged one. */
bool jfr_next_item(struct jfr_items *items, struct jfr_value *item);

enum { JFR_ROW_MAX = 8 };

/* Whether the items are structs of a few varints, one for each field, as frames nearly always are.
 */
static inline bool jfr_has_rows(const struct jfr_items *items)
{
    const struct jfr_type *type = items->next.type;
    return items->left && !items->of_struct && !items->next.pooled && type->step_count == 1 &&
           type->steps[0].operation == JFR_STEP_VARINTS && !type->steps[0].repeated &&
           type->steps[0].amount == type->field_count && type->field_count <= JFR_ROW_MAX;
}

/* For the hottest loops, where jfr_has_rows: steps over an item, and gives its raw keys and
 * integers by field. False, and no step taken, if it is damaged. */
static ALWAYS_INLINE bool jfr_next_row(struct jfr_items *items, uint64_t row[JFR_ROW_MAX])
{
    struct jfr_cursor in = { .at = items->next.at, .end = items->next.end };
    for (uint32_t i = 0, count = items->next.type->field_count; i < count; i++)
        row[i] = jfr_take_varint(&in);
    if (unlikely(in.failed))
        return false;
    items->next.at = in.at;
    items->left--;
    return true;
}

/* The dense index of the constant that a value refers to, for caches that are arrays of
 * jfr_pool_of(chunk, type)->count items. False if it is null or inline. */
bool jfr_constant_index(struct jfr_value value, size_t *index);

struct jfr_value jfr_constant_at(struct jfr_chunk *chunk, const struct jfr_type *type,
                                 size_t index);
