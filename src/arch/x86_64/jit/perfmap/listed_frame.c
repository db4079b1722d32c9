#include "jit/perfmap/listed_frame.h"
#include "arch/x86_64/encodings.h"

#include <string.h>

#define SUB_BYTE_FROM_RSP "\x48\x83\xec"
#define SUB_WORD_FROM_RSP "\x48\x81\xec"

enum { EXAMINED = 256, REX_B = 0x41, PUSH = 0x50 };

static bool holds(const uint8_t *code, size_t size, const char *instruction)
{
    return memmem(code, size, instruction, strlen(instruction)) != NULL;
}

uint32_t listed_frame_size(const struct code_owner *owner, uintptr_t start, size_t length)
{
    uint8_t code[EXAMINED + 8] = { 0 };
    size_t size = MIN(length, EXAMINED);
    if (!code_owner_read(owner, code, start, size) || holds(code, size, MOV_RSP_TO_RBP) ||
        holds(code, size, MOV_RBP_FROM_RSP))
        return 0;
    uint32_t frame_size = 8;
    const uint8_t *at = code + (HAS(code, ENDBR64) ? 4 : 0);
    for (; (at[*at == REX_B] & ~7U) == PUSH; at += 1 + (*at == REX_B))
        frame_size += 8;
    if (HAS(at, SUB_BYTE_FROM_RSP) && at[3] < 0x80 && at[3] % 8 == 0)
        return frame_size + at[3];
    bool grows_later = holds(code, size, SUB_BYTE_FROM_RSP) || holds(code, size, SUB_WORD_FROM_RSP);
    return length <= EXAMINED && !grows_later ? frame_size : 0;
}
