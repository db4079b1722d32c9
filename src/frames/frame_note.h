/* Generated code has no ELF file to be named from later, and its addresses are reused. So the walk
 * copies its names, as notes beside the frames. A stack then means the same whenever it is read,
 * and no log of code has to outlive the process. Notes are stored in the spool. */
#pragma once

#include "frames/frame.h"

#include <string.h>

/* The keys of JFR's frame types. */
enum frame_type {
    FRAME_INTERPRETED,
    FRAME_COMPILED,
    FRAME_INLINED,
    FRAME_NATIVE_CODE,
    FRAME_CPP_CODE,
    FRAME_KERNEL_CODE,
    FRAME_TYPES
};

enum { NOTE_CLASS, NOTE_METHOD, NOTE_DESCRIPTOR, NOTE_TEXTS };

/* Longer texts are cut. */
enum { MAX_NOTE_TEXT = 1024 };

struct note_text {
    const char *bytes;
    size_t size;
};

/* A class that starts with [ is no Java class. An empty descriptor stands for "()V". */
struct frame_description {
    struct note_text texts[NOTE_TEXTS];
    enum frame_type type;
    int32_t line; /* Below 1 if unknown. */
    int32_t bytecode_index;
};

struct frame_note {
    raw_frame frame;
    int32_t line;
    int32_t bytecode_index;
    uint16_t type;
    uint16_t sizes[NOTE_TEXTS];
    char texts[]; /* Back to back, and then up to a multiple of 8. */
};

/* Room for a walk's notes. */
struct frame_notes {
    uint8_t *start, *next, *end;
    bool is_full; /* Some frames have no note. */
    bool has_java_frames;
};

/* `room` is aligned to 8. */
SIGNAL_SAFE static inline struct frame_notes frame_notes_in(uint8_t *room, size_t size)
{
    return (struct frame_notes){ room, room, .end = room + size };
}

SIGNAL_SAFE raw_frame frame_of_note(const struct frame_description *description);

/* Adds that frame's note, unless one of the last of `earlier` frames is the same. `notes` may be
 * NULL. */
SIGNAL_SAFE void frame_notes_add(struct frame_notes *notes, raw_frame frame,
                                 const struct frame_description *description,
                                 const raw_frame *earlier, size_t earlier_count);

/* Reads the note at *at and moves past it. False at the end, or at a damaged one. */
SIGNAL_SAFE bool frame_notes_next(const uint8_t **at, const uint8_t *end, raw_frame *frame,
                                  struct frame_description *description);
