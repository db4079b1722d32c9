/* A PLT stub is one instruction that samples seldom hit, so make it jump to itself for a while.
 * The program must be built with -z lazy and -fcf-protection=none. */
#pragma once

#include "burn.h"

#include <signal.h>
#include <stdint.h>
#include <string.h>
#include <sys/time.h>

static void *volatile *jump_slot;
static void *jump_address;

static void restore_jump_slot(int number)
{
    (void)number;
    *jump_slot = jump_address;
}

#ifdef __x86_64__
#define FIND_STUB(function, stub) __asm__("lea " #function "@PLT(%%rip), %0" : "=r"(stub))

INLINED void *slot_of(uint8_t *stub)
{
    int32_t distance;
    REQUIRE(stub[0] == 0xff && stub[1] == 0x25); /* jmp *distance(%rip) */
    memcpy(&distance, stub + 2, sizeof distance);
    return stub + 6 + distance;
}
#else
/* From the distance in a call that is never made. */
#define FIND_STUB(function, stub)                                                      \
    __asm__("adr %0, 1f; ldr w16, [%0]; sbfiz x16, x16, 2, 26; add %0, %0, x16; b 2f;" \
            "1: bl " #function "; 2:"                                                  \
            : "=r"(stub)                                                               \
            :                                                                          \
            : "x16")

INLINED void *slot_of(uint8_t *stub)
{
    uint32_t code[2]; /* adrp x16, page; ldr x17, [x16, offset] */
    memcpy(code, stub, sizeof code);
    uintptr_t pages = (code[0] >> 5 & 0x7ffff) << 2 | (code[0] >> 29 & 3);
    return (void *)((((uintptr_t)stub >> 12) + pages) * 4096 +
                    (uintptr_t)(code[1] >> 10 & 0xfff) * 8);
}
#endif

INLINED void loop_stub(uint8_t *stub, long ms)
{
    jump_slot = slot_of(stub);
    jump_address = *jump_slot;
    *jump_slot = stub;
    signal(SIGVTALRM, restore_jump_slot);
    setitimer(ITIMER_VIRTUAL, &(struct itimerval){ .it_value.tv_usec = ms * 1000 }, NULL);
}

/* Calls a function that takes no arguments, after that much CPU time in its stub. */
#define LINGER_IN_STUB(function, ms) \
    do {                             \
        uint8_t *stub_;              \
        FIND_STUB(function, stub_);  \
        loop_stub(stub_, ms);        \
        function();                  \
    } while (0)
