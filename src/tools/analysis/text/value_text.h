/* Values as the JDK's tools show them to people. The text is valid UTF-8, but may hold controls. */
#pragma once

#include "tools/analysis/text/numerals.h"
#include "tools/jfr_reader/reader.h"

/* A longer name of a class, a method or a thread is cut; the JVM's own limit is the same. */
enum { MAX_SYMBOL_BYTES = 64 * KIB };

enum value_unit {
    UNIT_NONE,
    UNIT_TIMESPAN,
    UNIT_TIMESTAMP,
    UNIT_PERCENTAGE,
    UNIT_BYTES,
    UNIT_BYTES_PER_SECOND,
    UNIT_BITS,
    UNIT_BITS_PER_SECOND,
    UNIT_ADDRESS,
    UNIT_HERTZ,
    UNIT_ISO_TIME, /* A timespan or timestamp in ISO 8601. value_unit_of never gives it. */
};

/* These search, so call them once for a chunk. The JDK prints times in the recording's zone. */
enum value_unit value_unit_of(const struct jfr_types *types, const struct jfr_field *field);
int chunk_zone_seconds(const struct jfr_chunk *chunk);

/* What is stored in a field with a time unit, as nanoseconds. It differs from jfr_nanoseconds in
 * not saturating, and in rounding ticks as the JDK does. "None" and "forever" stay. */
wide_ns value_time(const struct jfr_chunk *chunk, const struct jfr_field *field, int64_t stored);

/* 1.23 ms, 2 m 5 s; N/A for INT64_MIN and Forever for INT64_MAX. */
void add_timespan(struct buffer *out, wide_ns span);

/* For the four units of data: 1.5 kB, 12 bps. */
void add_data_amount(struct buffer *out, int64_t amount, enum value_unit unit);

/* 12.50% for 0.125. */
void add_percentage(struct buffer *out, double fraction);

struct value_style {
    int zone_seconds;
    bool exact; /* Nothing is rounded. */
};

/* A boolean, char or number, in its unit. */
void add_quantity(struct buffer *out, struct jfr_value value, enum value_unit unit,
                  struct value_style style);

/* The same for what an int or long field holds, once it has been read. */
void add_integer(struct buffer *out, const struct jfr_chunk *chunk, const struct jfr_field *field,
                 int64_t number, enum value_unit unit, struct value_style style);

/* A string without quotes, or a boolean, char or number without its unit. */
void add_bare_value(struct buffer *out, struct jfr_value value);

/* A field of a struct, resolved. It searches by name, as do those below: cache what they make. */
struct jfr_value value_member(struct jfr_value record, const char *name);

/* A string of up to MAX_SYMBOL_BYTES, or "null". */
void add_symbol(struct buffer *out, struct jfr_value string);

/* java.lang.String[]. The first brackets hold `length` if it is above zero. */
void add_class_name(struct buffer *out, struct jfr_value class, int64_t length);

/* java.lang.String.valueOf(char[], int), or if compact java.lang.String.valueOf(...). */
void add_method(struct buffer *out, struct jfr_value method, bool compact);

/* java.lang.String (classLoader = bootstrap) */
void add_class(struct buffer *out, struct jfr_value class);

/* jdk.internal.loader.ClassLoaders$AppClassLoader (id = 2) */
void add_class_loader(struct buffer *out, struct jfr_value loader);

/* "main" (javaThreadId = 1) */
void add_thread(struct buffer *out, struct jfr_value thread);

/* A thread's ids; zeros if it has none. */
struct trace_context value_context(struct jfr_value thread);

/* Those ids that are set, as further items of a list, or further members of an open object. */
enum context_form { CONTEXT_AS_TEXT, CONTEXT_AS_JSON };
void add_context(struct buffer *out, struct trace_context context, enum context_form form);

/* The key that a value holds, or zero if it is inline. */
uint64_t value_key(struct jfr_value value);
