/* Stack traces and threads. Producers name and order these types in their own ways, so their fields
 * are found by name, once for a chunk, starting from the field of an event that refers to them. */
#pragma once

#include "jfr/trace_context.h"
#include "tools/jfr_reader/value.h"

struct jfr_stack_fields {
    const struct jfr_field *truncated, *frames;
    const struct jfr_field *method, *line, *bytecode_index, *frame_type;
    const struct jfr_field *method_class, *method_name, *hidden;
    const struct jfr_field *class_name;
};

struct jfr_frame {
    struct jfr_value method; /* A constant: cache what is made of it by jfr_constant_index. */
    struct jfr_value type;   /* A constant that reads as a string: "Inlined", "Native". */
    int32_t line;            /* Below zero if unknown. */
    int32_t bytecode_index;
};

/* The values read as strings. */
struct jfr_method {
    struct jfr_value class_name; /* As stored: java/lang/String. */
    struct jfr_value name;
};

struct jfr_thread_fields {
    const struct jfr_field *os_name, *os_id, *java_name, *java_id, *trace_id, *span_id;
};

struct jfr_thread {
    struct jfr_value os_name;
    struct jfr_value java_name;
    int64_t os_id;
    int64_t java_id;
};

struct jfr_stack_fields jfr_stack_fields_of(const struct jfr_field *stack_trace);
bool jfr_is_truncated(const struct jfr_stack_fields *fields, struct jfr_value stack);

/* The leaf comes first. */
struct jfr_items jfr_frames_of(const struct jfr_stack_fields *fields, struct jfr_value stack);
bool jfr_next_frame(const struct jfr_stack_fields *fields, struct jfr_items *frames,
                    struct jfr_frame *frame);
struct jfr_method jfr_method_of(const struct jfr_stack_fields *fields, struct jfr_value method);

struct jfr_thread_fields jfr_thread_fields_of(const struct jfr_field *thread);
struct jfr_thread jfr_thread_of(const struct jfr_thread_fields *fields, struct jfr_value thread);

/* Zeros, unless it is the constant of a thread in a span. */
struct trace_context jfr_thread_context(const struct jfr_thread_fields *fields,
                                        struct jfr_value thread);
