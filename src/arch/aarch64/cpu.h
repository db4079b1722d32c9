/* See arch/cpu.h, and arch/x86_64/cpu.h for what each name means. */
#pragma once

#include "base/compiler.h"

SIGNAL_SAFE static inline long cpu_system_call(long number, long a, long b, long c, long d, long e,
                                               long f)
{
    register long x8 __asm__("x8") = number;
    register long x0 __asm__("x0") = a;
    register long x1 __asm__("x1") = b;
    register long x2 __asm__("x2") = c;
    register long x3 __asm__("x3") = d;
    register long x4 __asm__("x4") = e;
    register long x5 __asm__("x5") = f;
    __asm__ volatile("svc 0"
                     : "+r"(x0)
                     : "r"(x8), "r"(x1), "r"(x2), "r"(x3), "r"(x4), "r"(x5)
                     : "memory");
    return x0;
}

SIGNAL_SAFE static inline long cpu_clone(long clone_call, long exit_call, long flags,
                                         void *stack_top, volatile void *child_word,
                                         void (*run)(void *), void *argument)
{
    register long x8 __asm__("x8") = clone_call;
    register long x0 __asm__("x0") = flags;
    register void *x1 __asm__("x1") = stack_top;
    register volatile void *x4 __asm__("x4") = child_word;
    register void (*x19)(void *) __asm__("x19") = run;
    register void *x20 __asm__("x20") = argument;
    register long x21 __asm__("x21") = exit_call;
    __asm__ volatile("svc 0\n"
                     "cbnz x0, 1f\n"
                     "mov x0, x20\n"
                     "blr x19\n"
                     "mov x8, x21\n"
                     "mov x0, 0\n"
                     "svc 0\n"
                     "1:"
                     : "+r"(x0)
                     : "r"(x8), "r"(x1), "r"(x4), "r"(x19), "r"(x20), "r"(x21)
                     : "memory");
    return x0;
}

/* Without the barrier, the counter may be read before earlier instructions. */
SIGNAL_SAFE static inline uint64_t cpu_counter(void)
{
    uint64_t count;
    __asm__ volatile("isb\n mrs %0, cntvct_el0" : "=r"(count));
    return count;
}

#define CPU_COUNTER_CLOCKSOURCE "arch_sys_counter"

enum { CFI_RESULT = 0, CFI_FP = 29, CFI_LINK = 30, CFI_SP = 31, CFI_PC = 32, CFI_REGISTERS = 33 };

#define CPU_HAS_LINK_REGISTER 1

/* VG is the length of a scalable vector, in words. The kernel answers for the feature register, and
 * shows SVE there only if it may be used. */
SIGNAL_SAFE static inline uintptr_t cpu_constant_register(uint64_t number)
{
    enum { VG = 46, SVE_SHIFT = 32 };
    uint64_t features = 0;
    if (number == VG)
        __asm__ volatile("mrs %0, id_aa64pfr0_el1" : "=r"(features));
    if (!(features >> SVE_SHIFT & 0xf))
        return 0;
    register uintptr_t x0 __asm__("x0");
    __asm__ volatile(".inst 0x04e0e3e0" : "=r"(x0)); /* cntd x0 */
    return x0;
}

/* This is xpaclri, which does nothing on a processor that cannot sign. Which bits a signature takes
 * depends on the kernel. */
SIGNAL_SAFE static inline uintptr_t cpu_return_address(uintptr_t saved)
{
    register uintptr_t x30 __asm__("x30") = saved;
    __asm__("hint 7" : "+r"(x30));
    return x30;
}

#define CPU_ADDRESS_LIMIT (UINT64_C(1) << 48)

#define CPU_ELF_MACHINE EM_AARCH64
#define CPU_AUDIT_ARCHITECTURE AUDIT_ARCH_AARCH64

SIGNAL_SAFE static inline uintptr_t cpu_thread_pointer(void)
{
    return (uintptr_t)__builtin_thread_pointer();
}

enum { CPU_TLS_DIRECTION = 1, CPU_TLS_VECTOR = 0 };

#define REALIGNS_STACK

/* bti c, which older assemblers do not know by name. */
#define CPU_CALL_TARGET "hint 34\n"

#define CPU_DEFINE_JUMP(function, variable)                               \
    __asm__(".pushsection .text\n"                                        \
            ".globl " function "\n"                                       \
            ".type " function ", %function\n"                             \
            ".p2align 4\n" function ":\n"                                 \
            ".cfi_startproc\n" CPU_CALL_TARGET "adrp x16, " variable "\n" \
            "ldr x16, [x16, :lo12:" variable "]\n"                        \
            "br x16\n"                                                    \
            ".cfi_endproc\n"                                              \
            ".size " function ", . - " function "\n"                      \
            ".popsection")
