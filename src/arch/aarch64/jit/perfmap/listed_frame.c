#include "jit/perfmap/listed_frame.h"

#include "arch/aarch64/decode.h"

/* As HotSpot's compilers do, it saves the link register and sets no frame pointer. */
uint32_t listed_frame_size(const struct code_owner *owner, uintptr_t start, size_t length)
{
    uint32_t code[32];
    size_t count = MIN(length / INSTRUCTION_BYTES, COUNT_OF(code));
    if (!code_owner_read(owner, code, start, count * INSTRUCTION_BYTES))
        return 0;
    struct prologue prologue = prologue_measure(code, count);
    return prologue.link_saved && !prologue.fp_points ? (uint32_t)prologue.bytes : 0;
}
