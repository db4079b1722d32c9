#include "arch/registers.h"

#include "arch/aarch64/decode.h"
#include "base/sys.h"

#include <errno.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/uio.h>
#include <ucontext.h>

static const mcontext_t *saved_in(const void *ucontext)
{
    return &((const ucontext_t *)ucontext)->uc_mcontext;
}

struct registers registers_from_context(const void *ucontext)
{
    const mcontext_t *saved = saved_in(ucontext);
    return (struct registers){ saved->pc, saved->sp, saved->regs[CFI_FP], ucontext };
}

/* An emulator may give none. */
static uintptr_t find_vdso(void)
{
    int host_errno = errno;
    uintptr_t start = getauxval(AT_SYSINFO_EHDR);
    errno = host_errno;
    return start;
}

/* The kernel starts a handler with its frame at the stack pointer, the frame pointer above that,
 * and a link into the vDSO. Only with SA_SIGINFO does it pass pointers to the frame. */
static const void *context_at_handlers_entry(const mcontext_t *saved)
{
    enum { VDSO_BYTES = 16 * KIB };
    uintptr_t context = registers_context_of_signal_frame(saved->sp);
    if (saved->regs[0] - 1 >= NSIG - 1 || saved->regs[CFI_FP] < context + sizeof(ucontext_t) ||
        saved->regs[CFI_LINK] - find_vdso() >= VDSO_BYTES)
        return NULL;
    uint32_t first_record;
    memcpy(&first_record, saved_in((const void *)context)->__reserved, sizeof first_record);
    return first_record == FPSIMD_MAGIC ? (const void *)context : NULL;
}

const void *registers_context_below_handlers(const void *ucontext)
{
    const void *below;
    for (int depth = 0; depth < NSIG && (below = context_at_handlers_entry(saved_in(ucontext)));
         depth++)
        ucontext = below;
    return ucontext;
}

/* sp and pc follow the others, so all are in DWARF's order. */
uintptr_t registers_slot_in_context(uintptr_t ucontext, unsigned number)
{
    return ucontext + offsetof(ucontext_t, uc_mcontext.regs) + number * sizeof(uint64_t);
}

uintptr_t registers_return_at_entry(const void *ucontext)
{
    return saved_in(ucontext)->regs[CFI_LINK];
}

uintptr_t registers_context_of_signal_frame(uintptr_t sp)
{
    return sp + sizeof(siginfo_t);
}

/* No register tells a fault from an interrupt. Code may be unreadable, so the kernel reads it. */
enum kernel_return registers_kernel_return(const void *ucontext)
{
    uint32_t last = 0;
    struct iovec to = { &last, sizeof last };
    struct iovec from = { (void *)(saved_in(ucontext)->pc - sizeof last), sizeof last };
    sys_call(SYS_process_vm_readv, sys_tid(), &to, 1, &from, 1, 0);
    return last == SYSTEM_CALL ? RETURN_FROM_CALL : RETURN_FROM_FAULT_OR_INTERRUPT;
}

/* perf numbers them as DWARF does. */
uint64_t registers_perf_sp_and_pc(void)
{
    return UINT64_C(1) << CFI_SP | UINT64_C(1) << CFI_PC;
}
