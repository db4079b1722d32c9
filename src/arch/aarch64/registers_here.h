/* A part of arch/registers.h. See arch/x86_64/registers_here.h. */
#pragma once

#include "arch/registers.h"

/* Clobbering the link register keeps these behind the prologue, which saves it. */
SIGNAL_SAFE static ALWAYS_INLINE struct registers registers_here(void)
{
    struct registers here = { 0 };
    __asm__ volatile("mov %0, x29\n\t"
                     "mov %1, sp\n\t"
                     "adr %2, . + 4"
                     : "=&r"(here.fp), "=&r"(here.sp), "=&r"(here.pc)
                     :
                     : "x30", "memory");
    return here;
}

SIGNAL_SAFE static ALWAYS_INLINE void registers_all_here(struct register_set *set)
{
    __asm__ volatile("stp x19, x20, [%0, 19*8]\n\t"
                     "stp x21, x22, [%0, 21*8]\n\t"
                     "stp x23, x24, [%0, 23*8]\n\t"
                     "stp x25, x26, [%0, 25*8]\n\t"
                     "stp x27, x28, [%0, 27*8]\n\t"
                     "str x29, [%0, 29*8]\n\t"
                     "mov x16, sp\n\t"
                     "adr x17, . + 8\n\t"
                     "stp x16, x17, [%0, 31*8]"
                     :
                     : "r"(set->values)
                     : "x16", "x17", "x30", "memory");
    set->known = UINT64_C(0x7ff) << 19 | UINT64_C(1) << CFI_SP | UINT64_C(1) << CFI_PC;
}

/* clang's __builtin_dwarf_cfa gives the frame pointer. */
#ifdef __clang__
#define REGISTERS_SP_AT_ENTRY() __builtin_sponentry()
#else
#define REGISTERS_SP_AT_ENTRY() __builtin_dwarf_cfa()
#endif

/* Before gcc 11, the return address comes with its signature. */
#define registers_of_caller()                                                              \
    ((struct registers){ .pc = cpu_return_address((uintptr_t)__builtin_return_address(0)), \
                         .sp = (uintptr_t)REGISTERS_SP_AT_ENTRY(),                         \
                         .fp = *(const uintptr_t *)__builtin_frame_address(0) })
