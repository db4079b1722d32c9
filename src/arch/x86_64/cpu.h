/* See arch/cpu.h. */
#pragma once

#include "base/compiler.h"

SIGNAL_SAFE static inline long cpu_system_call(long number, long a, long b, long c, long d, long e,
                                               long f)
{
    register long r10 __asm__("r10") = d;
    register long r8 __asm__("r8") = e;
    register long r9 __asm__("r9") = f;
    long result;
    __asm__ volatile("syscall"
                     : "=a"(result)
                     : "a"(number), "D"(a), "S"(b), "d"(c), "r"(r10), "r"(r8), "r"(r9)
                     : "rcx", "r11", "memory");
    return result;
}

/* Starts a thread that calls `run` on the given stack and then exits. The first two are the numbers
 * of those system calls. Returns the thread's id, or a negative errno. */
SIGNAL_SAFE static inline long cpu_clone(long clone_call, long exit_call, long flags,
                                         void *stack_top, volatile void *child_word,
                                         void (*run)(void *), void *argument)
{
    register volatile void *r10 __asm__("r10") = child_word;
    register void (*r12)(void *) __asm__("r12") = run;
    register void *r13 __asm__("r13") = argument;
    register long r14 __asm__("r14") = exit_call;
    long result;
    __asm__ volatile("syscall\n"
                     "test %%rax, %%rax\n"
                     "jnz 1f\n"
                     "mov %%r13, %%rdi\n"
                     "call *%%r12\n"
                     "mov %%r14, %%rax\n"
                     "xor %%edi, %%edi\n"
                     "syscall\n"
                     "1:"
                     : "=a"(result)
                     : "a"(clone_call), "D"(flags), "S"(stack_top), "r"(r10), "r"(r12), "r"(r13),
                       "r"(r14)
                     : "rcx", "r11", "cc", "memory");
    return result;
}

SIGNAL_SAFE static inline uint64_t cpu_counter(void)
{
    return __builtin_ia32_rdtsc();
}

/* The kernel's name for the clock source that reads cpu_counter. */
#define CPU_COUNTER_CLOCKSOURCE "tsc"

/* DWARF's numbers. */
enum { CFI_RESULT = 0, CFI_FP = 6, CFI_SP = 7, CFI_PC = 16, CFI_REGISTERS = 17 };

/* Whether a call leaves its return address in the register CFI_LINK, and not on the stack. */
#define CPU_HAS_LINK_REGISTER 0

/* The value of a DWARF register that is the same in all frames; 0 if the number is of none. */
SIGNAL_SAFE static inline uintptr_t cpu_constant_register(UNUSED uint64_t number)
{
    return 0;
}

/* A return address as it was saved, without the signature that it may carry. */
SIGNAL_SAFE static inline uintptr_t cpu_return_address(uintptr_t saved)
{
    return saved;
}

/* No code lies from here on, unless a program asks for such an address. */
#define CPU_ADDRESS_LIMIT (UINT64_C(1) << 47)

#define CPU_ELF_MACHINE EM_X86_64
#define CPU_AUDIT_ARCHITECTURE AUDIT_ARCH_X86_64

SIGNAL_SAFE static inline uintptr_t cpu_thread_pointer(void)
{
    uintptr_t pointer;
    __asm__("mov %%fs:0, %0" : "=r"(pointer));
    return pointer;
}

/* On which side of the thread pointer the static thread-local blocks lie, and how far from it the
 * address of the vector of all blocks is. */
enum { CPU_TLS_DIRECTION = -1, CPU_TLS_VECTOR = 8 };

/* For a signal handler. qemu-user 7.2 starts those with a misaligned stack. */
#define REALIGNS_STACK __attribute__((force_align_arg_pointer))

/* Defines a global function that only jumps to the address in a variable. Both names are strings.
 */
#define CPU_DEFINE_JUMP(function, variable)          \
    __asm__(".pushsection .text\n"                   \
            ".globl " function "\n"                  \
            ".type " function ", @function\n"        \
            ".p2align 4\n" function ":\n"            \
            ".cfi_startproc\n"                       \
            "endbr64\n"                              \
            "jmp *" variable "(%rip)\n"              \
            ".cfi_endproc\n"                         \
            ".size " function ", . - " function "\n" \
            ".popsection")
