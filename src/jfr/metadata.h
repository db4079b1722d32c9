/* Writes the metadata event: the standard types that stacks and threads need, and any others. */
#pragma once

#include "base/buffer.h"
#include "base/dict.h"

/* Ids never change, because the JDK keeps those of one chunk for the next. */
enum jfr_type_id {
    JFR_BOOLEAN = 2,
    JFR_BYTE,
    JFR_CHAR,
    JFR_SHORT,
    JFR_INT,
    JFR_LONG,
    JFR_FLOAT,
    JFR_DOUBLE,
    JFR_STRING,
    JFR_THREAD,
    JFR_SYMBOL,
    JFR_FRAME_TYPE,
    JFR_THREAD_STATE,
    JFR_CLASS_LOADER,
    JFR_PACKAGE,
    JFR_CLASS,
    JFR_METHOD,
    JFR_STACK_FRAME,
    JFR_STACK_TRACE,
    JFR_OLD_OBJECT,
    JFR_REFERENCE,
    JFR_GC_ROOT,

    JFR_CONTENT_TYPE = 32,
    JFR_LABEL,
    JFR_DESCRIPTION,
    JFR_CATEGORY,
    JFR_UNSIGNED,
    JFR_TIMESTAMP,
    JFR_TIMESPAN,
    JFR_DATA_AMOUNT,
    JFR_PERCENTAGE,
    JFR_MEMORY_ADDRESS,
    JFR_FREQUENCY,

    JFR_FIRST_EVENT_ID = 64,
};

struct jfr_field_spec {
    const char *name;
    enum jfr_type_id type;
    bool pooled;
    bool array;
    bool is_unsigned;
    enum jfr_type_id content; /* An annotation such as JFR_TIMESPAN, or 0. */
    const char *content_unit; /* Its value, such as "TICKS", or NULL. */
    const char *label;
    const char *description;
};

struct jfr_type_spec {
    uint32_t id;
    const char *name;
    const char *super_type;
    bool simple;
    bool is_content_type;
    const char *label;
    const char *description;
    const char *category; /* Levels separated by slashes. */
    const struct jfr_field_spec *fields;
    size_t field_count;
};

/* The last field of a thread, and of an event that has no thread. */
#define JFR_PROCESS_FIELD "processId"

#define JFR_EVENT_SUPER_TYPE "jdk.jfr.Event"

/* A zeroed writer has no types yet. A failed allocation shows in jfr_metadata_encode. */
struct jfr_metadata_writer {
    struct dict strings;
    struct buffer classes;
    uint32_t class_count;
    int zone_seconds; /* How far local time is ahead. */
};

SIGNAL_UNSAFE void jfr_metadata_add_standard_types(struct jfr_metadata_writer *writer);
SIGNAL_UNSAFE void jfr_metadata_add(struct jfr_metadata_writer *writer,
                                    const struct jfr_type_spec *type);

/* Gives the content of a metadata event, which may serve many chunks. */
SIGNAL_UNSAFE void jfr_metadata_encode(struct jfr_metadata_writer *writer, struct buffer *content);

/* Adds the event to `out`. Its id is a hash of its content and `id_salt`: the JDK looks at a
 * chunk's types, and JDK 17 at its clock, only if the id differs from that of the chunk before. */
SIGNAL_UNSAFE void jfr_metadata_add_event(const struct buffer *content, uint64_t ticks,
                                          uint64_t id_salt, struct buffer *out);

SIGNAL_UNSAFE void jfr_metadata_free(struct jfr_metadata_writer *writer);

/* Of a native method that may be inlined: nothing else tells that from one of Java. */
enum { JFR_MODIFIER_NATIVE = 0x100 };
