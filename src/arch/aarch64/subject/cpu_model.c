#include "subject/cpu_model.h"

#include <asm/hwcap.h>
#include <string.h>
#include <sys/auxv.h>

static char *add_hex(char *at, const char *label, uint64_t value, int digits)
{
    at = stpcpy(at, label);
    while (digits--)
        *at++ = "0123456789abcdef"[value >> 4 * digits & 15];
    *at = '\0';
    return at;
}

/* It has numbers instead of a name. The kernel answers for the register where it says so. */
void cpu_model(char name[CPU_MODEL_SIZE])
{
    uint64_t id;
    name[0] = '\0';
    if (!(getauxval(AT_HWCAP) & HWCAP_CPUID))
        return;
    __asm__ volatile("mrs %0, midr_el1" : "=r"(id));
    char *at = add_hex(name, "AArch64 implementer 0x", id >> 24, 2);
    at = add_hex(at, " part 0x", id >> 4, 3);
    add_hex(add_hex(at, " r", id >> 20, 1), "p", id, 1);
}
