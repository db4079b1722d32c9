/* Call-frame information: from .eh_frame or .debug_frame to the rule that leads from one
 * instruction to its function's caller. The tables are untrusted. */
#pragma once

#include "arch/cpu.h"

/* Of a section that has no search table. Sorted by `start`. */
struct cfi_index_row {
    uint64_t start;
    uint64_t entry; /* Where its entry is in the section. */
};

/* Bytes of an ELF file that hold both sections. Addresses are as the file counts them. */
struct cfi_tables {
    const uint8_t *bytes;
    size_t size;
    uint64_t address;        /* Of bytes[0]. */
    uint64_t header_address; /* Of .eh_frame_hdr. */
    bool has_no_header;      /* The bytes are one section. Without `index`, all are searched. */
    bool is_debug_frame;     /* That section is .debug_frame, and `address` is 0. */
    const struct cfi_index_row *index;
    size_t index_count;
};

enum { CFI_WORD = sizeof(uint64_t) };

enum cfi_how {
    CFI_SAME,        /* Untouched; for the stack pointer, equal to the CFA. */
    CFI_UNDEFINED,   /* For the return address, this marks the root of a stack. */
    CFI_AT_CFA,      /* Saved at CFA + offset. */
    CFI_AT_REGISTER, /* Saved at base + offset. */
    CFI_IN_REGISTER, /* Equal to base + offset. */
    /* The rest occur only in a struct cfi_row. */
    CFI_FROM_CFA,      /* Equal to CFA + offset. */
    CFI_AT_EXPRESSION, /* Saved where the expression says. */
    CFI_IS_EXPRESSION,
};

/* Where the caller's value of a register is. */
struct cfi_place {
    uint16_t how;
    uint16_t base;
    int32_t offset;
};

/* The canonical frame address: base + offset + index * scale. If `indirect`, it is the word at
 * that address plus `addend`. */
struct cfi_cfa {
    uint8_t base, index, scale;
    bool indirect;
    int32_t offset, addend;
};

/* What nearly every frame needs of its struct cfi_row. It has no padding, so rules can be compared
 * as bytes. */
struct cfi_rule {
    struct cfi_cfa cfa;
    struct cfi_place pc, sp, fp;
    uint16_t is_signal_frame; /* The stack pointer points to the kernel's frame. */
    bool is_frameless;        /* The other registers are known to be the caller's still. */
    bool is_vague;            /* The frame may reach above this CFA. */
};

enum cfi_status {
    CFI_FOUND,
    CFI_NO_ENTRY,
    CFI_UNUSABLE, /* There is an entry, but it is damaged. */
    CFI_COMPLEX,  /* It has a row, which does not fit a rule. */
};

SIGNAL_SAFE enum cfi_status cfi_find_rule(const struct cfi_tables *tables, uint64_t address,
                                          struct cfi_rule *rule);

/* The rule of a function that has `depth` bytes on the stack below its return address. */
SIGNAL_SAFE static inline struct cfi_rule cfi_rule_at_depth(int32_t depth)
{
    return (struct cfi_rule){ .cfa = { .base = CFI_SP, .offset = depth + CFI_WORD },
                              .pc = { .how = CFI_AT_CFA, .offset = -CFI_WORD } };
}

/* The rule at a function's first instruction. */
SIGNAL_SAFE static inline struct cfi_rule cfi_rule_at_entry(void)
{
#if CPU_HAS_LINK_REGISTER
    return (struct cfi_rule){ .cfa.base = CFI_SP, .pc = { CFI_IN_REGISTER, CFI_LINK, 0 } };
#else
    return cfi_rule_at_depth(0);
#endif
}
