/* Names the frames of stack records: from ELF files, from the records' own notes, or from code that
 * was registered after it ran. Each is worked out once. */
#pragma once

#include "base/dict.h"
#include "base/map.h"
#include "frames/frame_note.h"
#include "frames/trim.h"
#include "scribe/catalog.h"
#include "spool/records.h"

/* What a raw frame stands for. */
struct known_frame {
    struct dict_entry *method; /* Class, name and descriptor. Its value is the caller's, from 0. */
    int32_t line;
    uint32_t bytecode_index;
    enum frame_type type;
    raw_frame inlined_in; /* 0 unless it was inlined. */
    bool may_be_inlined;  /* Its function, at some other address. */
};

/* Set the first members and zero the rest. */
struct frame_names {
    const struct catalog *catalog;
    struct namer *namer;
    struct code_index *code; /* As in struct spool_source. */
    bool has_this_kernel;    /* The machine has not started anew since the spool was made. */

    struct dict sources;                  /* A class, a function and its file, each with a NUL. */
    const struct dict_entry *told_source; /* The caller's: the last that it has reported. */
    struct dict methods;
    struct map frames; /* A raw frame to its struct known_frame. */
    struct arena known_frames;
    struct buffer raw, named; /* The last stack. */
    struct buffer text;       /* Scratch. */
};

SIGNAL_SAFE static inline const char *method_name(const struct dict_entry *method)
{
    return method->key + strlen(method->key) + 1;
}

/* Valid until the next call; NULL for want of memory. Clears *is_final if code that is registered
 * later could change the answer. */
SIGNAL_UNSAFE struct named_frame *frame_names_of(struct frame_names *names,
                                                 const struct stack_record *stack, size_t *count,
                                                 bool *is_final);

/* The rest of what is known of one of those frames. */
SIGNAL_UNSAFE const struct known_frame *
frame_names_recall(struct frame_names *names, const struct named_frame *named, unsigned *module);

SIGNAL_SAFE size_t frame_names_footprint(const struct frame_names *names);

/* Frees all that it has learnt. It stays usable. */
SIGNAL_UNSAFE void frame_names_forget(struct frame_names *names);
