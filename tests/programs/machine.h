/* What the test programs need of the processor. */
#pragma once

#define INLINED static inline __attribute__((always_inline))

#if defined(__x86_64__)

/* Past libc and its interposers, with no frame of its own. */
INLINED long raw_call(long number, long a, long b, long c, long d)
{
    register long r10 __asm__("r10") = d;
    __asm__ volatile("syscall"
                     : "+a"(number)
                     : "D"(a), "S"(b), "d"(c), "r"(r10)
                     : "rcx", "r11", "memory");
    return number;
}

/* It runs at 1 GHz or more, and reading it takes no call. */
INLINED unsigned long long read_counter(void)
{
    return __builtin_ia32_rdtsc();
}

#define BREAKPOINT "int3"

/* A function with a frame pointer, which counts its argument down.
 * push %rbp; mov %rsp,%rbp; 1: dec %rdi; jnz 1b; pop %rbp; ret */
#define COUNT_DOWN_CODE "\x55\x48\x89\xe5\x48\xff\xcf\x75\xfb\x5d\xc3"

/* One without, which calls its argument.
 * push rbx; sub rsp, 16; call rdi; nop; add rsp, 16; pop rbx; ret */
#define FIXED_FRAME_CODE "\x53\x48\x83\xec\x10\xff\xd7\x90\x48\x83\xc4\x10\x5b\xc3"

#else

INLINED long raw_call(long number, long a, long b, long c, long d)
{
    register long x8 __asm__("x8") = number;
    register long x0 __asm__("x0") = a;
    register long x1 __asm__("x1") = b;
    register long x2 __asm__("x2") = c;
    register long x3 __asm__("x3") = d;
    __asm__ volatile("svc 0" : "+r"(x0) : "r"(x8), "r"(x1), "r"(x2), "r"(x3) : "memory");
    return x0;
}

INLINED unsigned long long read_counter(void)
{
    unsigned long long count;
    unsigned long long hertz;
    __asm__ volatile("mrs %0, cntvct_el0; mrs %1, cntfrq_el0" : "=r"(count), "=r"(hertz));
    return count * (1000000000 / hertz + 1);
}

#define BREAKPOINT "brk 0"

/* stp x29, x30, [sp, -16]!; mov x29, sp; 1: subs x0, x0, 1; b.ne 1b; ldp x29, x30, [sp], 16; ret */
#define COUNT_DOWN_CODE                                                                            \
    "\xfd\x7b\xbf\xa9\xfd\x03\x00\x91\x00\x04\x00\xf1\xe1\xff\xff\x54\xfd\x7b\xc1\xa8\xc0\x03\x5f" \
    "\xd6"

/* sub sp, sp, 32; str x30, [sp, 24]; blr x0; ldr x30, [sp, 24]; add sp, sp, 32; ret */
#define FIXED_FRAME_CODE                                                                           \
    "\xff\x83\x00\xd1\xfe\x0f\x00\xf9\x00\x00\x3f\xd6\xfe\x0f\x40\xf9\xff\x83\x00\x91\xc0\x03\x5f" \
    "\xd6"

#endif

/* Copies code into memory that may be run. */
INLINED void *place_code(void *to, const char *code, unsigned long size)
{
    __builtin_memcpy(to, code, size);
    __builtin___clear_cache((char *)to, (char *)to + size);
    return to;
}
