/* A piece of generated code that a runtime has registered. */
#pragma once

#include "elf/cfi.h"
#include "frames/frame_note.h"

#include <stdatomic.h>

#define JIT_CLASS "[jit]"
#define GUEST_CLASS "[guest]"

enum code_unwind {
    UNWIND_BY_FRAME_POINTER,
    UNWIND_BY_FRAME_SIZE,
    UNWIND_BY_EH_FRAME,
    UNWIND_AS_BLOCK,  /* A part of a function that keeps a frame pointer, and not its start. */
    UNWIND_AS_ERLANG, /* The same, on a stack of its own whose chain of frames ends in 0. */
    UNWIND_AS_ROOT,
};

/* What unwind/code_index.h may free later. */
struct retired {
    struct retired *next;
};

/* It does not change once it is in the index; moving it makes a new one. */
struct code_blob {
    struct retired retired;
    uintptr_t start;
    uint64_t id;       /* Counts up, and stays through moves. */
    uint64_t added_ns; /* Monotonic. */
    uint32_t length;
    uint32_t frame_size; /* With the return address; or, for UNWIND_BY_EH_FRAME, that one's size. */
    uint32_t lost_bytes; /* Of a remainder: how far the first instruction lies before `start`. */
    int32_t line;
    uint16_t name_size, guest_name_size;
    uint8_t compiler_size;
    uint8_t tier;
    uint8_t unwind;
    bool is_stub;
    bool is_remainder;   /* Other code has taken some of its bytes. */
    bool is_only_listed; /* See code_list in jit/code_registry.h. */
    /* Found by the first walk that needs it; see arch/NAME/unwind/jit_rules.c. */
    _Atomic uint8_t first_push;

    /* The name, the guest name and the compiler, each with a NUL; then, for UNWIND_BY_EH_FRAME, a
     * struct code_eh_frame that is not aligned, and its bytes. */
    char data[];
};

/* The addresses at the time that the blob was added. Addresses in the section are relative to
 * them. */
struct code_eh_frame {
    uintptr_t section;
    uintptr_t code;
};

/* Where its first instruction is, or was. */
SIGNAL_SAFE static inline uintptr_t code_blob_entry(const struct code_blob *blob)
{
    return blob->start - blob->lost_bytes;
}

SIGNAL_SAFE static inline const char *code_blob_name(const struct code_blob *blob)
{
    return blob->data;
}

/* Empty if it has none. */
SIGNAL_SAFE static inline const char *code_blob_guest_name(const struct code_blob *blob)
{
    return blob->data + blob->name_size + 1;
}

SIGNAL_SAFE static inline const char *code_blob_compiler(const struct code_blob *blob)
{
    return code_blob_guest_name(blob) + blob->guest_name_size + 1;
}

SIGNAL_SAFE static inline const char *code_blob_eh_frame(const struct code_blob *blob)
{
    return code_blob_compiler(blob) + blob->compiler_size + 1;
}

/* For UNWIND_BY_EH_FRAME. */
SIGNAL_SAFE bool code_blob_find_rule(const struct code_blob *blob, uintptr_t address,
                                     struct cfi_rule *rule);

/* Its frames, innermost first: the guest's, if it has one, inlined in the host's. Returns how many.
 */
SIGNAL_SAFE static inline size_t code_blob_frames(const struct code_blob *blob,
                                                  struct frame_description out[2])
{
    size_t count = 0;
    if (blob->guest_name_size)
        out[count++] =
            (struct frame_description){ { { GUEST_CLASS, sizeof GUEST_CLASS - 1 },
                                          { code_blob_guest_name(blob), blob->guest_name_size } },
                                        .type = FRAME_INLINED,
                                        .line = blob->line };
    out[count] = (struct frame_description){ { { JIT_CLASS, sizeof JIT_CLASS - 1 },
                                               { code_blob_name(blob), blob->name_size } },
                                             .type = FRAME_COMPILED,
                                             .line = count ? 0 : blob->line };
    return count + 1;
}
