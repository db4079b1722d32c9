/* Copies events from chunks of any producers into chunks that the JDK reads rightly as one file.
 *
 *     chunk --(jfr_copy)--> jfr_draft        and one jfr_rewriter for the whole file
 *
 * The JDK carries types, constants and its clock from one chunk to the next. So within a file a
 * type id has one layout, a key has one meaning, all ticks are of one clock, and no two chunks
 * share a metadata id. Only the constants that copied events lead to are written. Fields keep their
 * order, but that an event's start and duration come first. */
#pragma once

#include "base/dict.h"
#include "jfr/chunk_writer.h"
#include "tools/jfr_reader/reader.h"

/* What the chunks of one file must agree on. Zeroed, it is ready. */
struct jfr_rewriter {
    struct dict types;       /* By layout. A value is the type's id, and above it its last key. */
    struct dict names;       /* The keys of frame types and thread states, by type and text. */
    struct map taken;        /* Type ids, and above them those keys + 1. */
    struct jfr_header clock; /* The first chunk's unless it is set. JDK 25 applies it to all. */
    uint32_t spare_ids;
    uint64_t drafts;
};

/* A chunk of the output. Several chunks of the input may share it, and so its metadata. */
struct jfr_draft {
    struct jfr_chunk_writer writer;
    uint64_t serial;
    struct buffer pools; /* A struct jfr_pool_writer for each declared type. */
    struct map declared; /* A type's id to the index of its pool + 1. Also keys, as in `taken`. */
    struct dict layouts; /* By the name of a type. */
    struct dict strings;
    struct buffer classes, region;
    size_t published_types;
};

/* A frame of an edited stack: one of the original's, with changes if `method` is set. */
struct jfr_frame_edit {
    struct jfr_value source;
    const char *class_name, *method;
    int32_t line;
    bool inlined;
};

/* Adds the stack's new frames, as struct jfr_frame_edit, or returns false to leave it as it is.
 * Without frames there is no stack. It is asked once for each stack. */
typedef bool jfr_stack_editor(void *context, const struct jfr_stack_fields *fields,
                              struct jfr_value stack, struct buffer *frames);

/* Gives the name that a method or class is to have instead, or NULL. */
typedef const char *jfr_symbol_editor(struct jfr_text symbol);

/* One chunk on its way into a draft. Set the first group, of which only `chunk` is needed. */
struct jfr_copy {
    struct jfr_chunk *chunk;
    uint64_t process_id; /* If not 0, threads get it as a last field, unless they have it. */
    struct jfr_schema
        *schema; /* Has the chunk's types, as they are to be written. No editor then. */
    jfr_stack_editor *edit_stack;
    jfr_symbol_editor *edit_symbol;
    void *context;

    struct jfr_draft *draft;
    struct copied_type *types;       /* By type index. */
    uint64_t start_ticks, tick_rate; /* Of the chunk, on the file's clock. */
    struct buffer wanted;            /* Constants that have a key and are not written yet. */
    struct recent_row *recent_rows;
    unsigned recent_row_bits;
    struct dict invented;
    struct buffer frames, scratch;
    struct arena arena;
    bool failed;
};

/* The steps of a copy, in order. Only those that take the rewriter need to be alone with it. */
bool jfr_copy_prepare(struct jfr_copy *copy);

/* Whether a draft that has begun can take the chunk: its types beside the others. */
bool jfr_copy_fits(const struct jfr_copy *copy, const struct jfr_draft *draft);

/* Settles type ids and reserves keys. A zeroed draft begins with this chunk. */
bool jfr_copy_begin(struct jfr_copy *copy, struct jfr_rewriter *rewriter, struct jfr_draft *draft);

/* `edit` sends its stack through edit_stack. False, with a warning, if the event is damaged. */
bool jfr_copy_event(struct jfr_copy *copy, const struct jfr_event *event, bool edit);

/* The key that a constant gets. It is written even if no event leads to it. */
uint32_t jfr_copy_constant(struct jfr_copy *copy, const struct jfr_type *type, size_t index);

/* Before any event: lets a constant of the draft, from another copy, stand for this one. */
void jfr_copy_alias(struct jfr_copy *copy, const struct jfr_type *type, size_t index, uint32_t key);

/* Writes the constants. False if memory ran out in any step. */
bool jfr_copy_finish(struct jfr_copy *copy);

/* If no other copy has begun since this one: reserves just the keys that it used. An editor that
 * names methods needs this, since nobody knows beforehand how many it will name. */
void jfr_copy_settle_keys(const struct jfr_copy *copy);

void jfr_copy_free(struct jfr_copy *copy);

/* An event type of the caller's own: a start time, perhaps a duration, numbers, and strings. */
struct jfr_note_type {
    const char *name;
    const char *const *fields; /* Those of the numbers come first. */
    size_t field_count, number_count;
    bool has_duration;
};

struct jfr_note {
    const char *const *texts;
    const uint64_t *numbers;
    uint64_t start_ns, duration_ns; /* Since the epoch; 0 for the chunk's start. */
};

/* Between jfr_copy_begin and jfr_copy_finish. */
void jfr_copy_add_note(struct jfr_copy *copy, struct jfr_rewriter *rewriter,
                       const struct jfr_note_type *type, const struct jfr_note *note);

/* For a draft that has only a part of its chunks' time. */
void jfr_draft_set_time(struct jfr_draft *draft, const struct jfr_rewriter *rewriter,
                        uint64_t start_ns, uint64_t end_ns);

/* Adds the constants so far, and the metadata if it has changed, to writer.pending. */
bool jfr_draft_flush(struct jfr_draft *draft);

/* Writes a draft that is all in memory, and flushed, as a finished chunk. */
int jfr_draft_write(const struct jfr_draft *draft, int fd);

/* Leaves it zeroed. */
void jfr_draft_free(struct jfr_draft *draft);

void jfr_rewriter_free(struct jfr_rewriter *rewriter);
