/* What the unwinder reads out of instructions. */
#pragma once

#include "arch/aarch64/decode.h"
#include "unwind/walker.h"

enum { RECORD_BYTES = 2 * CFI_WORD };

/* call_site.c */

/* Copies as many instructions as lie on the address's page, and gives their number, or 0. */
SIGNAL_SAFE size_t walker_read_code(const struct walker *walker, uint32_t *code, size_t count,
                                    uintptr_t address, bool is_mapped);

/* The function itself, if the address is that of its PLT stub. */
SIGNAL_SAFE uintptr_t walker_past_stub(const struct walker *walker, uintptr_t address);

/* The rule of a function whose frame pointer points to the caller's and the return address, with
 * `above` more bytes of the frame over them. */
SIGNAL_SAFE static inline struct cfi_rule rule_by_record(int32_t above)
{
    return (struct cfi_rule){ .cfa = { .base = CFI_FP, .offset = RECORD_BYTES + above },
                              .pc = { .how = CFI_AT_CFA, .offset = -CFI_WORD - above },
                              .fp = { .how = CFI_AT_CFA, .offset = -RECORD_BYTES - above } };
}

/* emulate.c */

enum reach {
    UP_TO_A_CALL, /* Gives up where the function proves to have its frame. */
    UP_TO_THE_RETURN,
};

/* Finds the rule by following the instructions from the pc, which must be in mapped code. */
SIGNAL_SAFE bool walker_rule_by_emulation(struct walker *walker, enum reach reach,
                                          struct cfi_rule *rule);
