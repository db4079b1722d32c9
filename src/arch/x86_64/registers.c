#include "arch/registers.h"

#include <asm/perf_regs.h>
#include <signal.h>
#include <ucontext.h>

struct registers registers_from_context(const void *ucontext)
{
    const greg_t *saved = ((const ucontext_t *)ucontext)->uc_mcontext.gregs;
    return (struct registers){ .pc = (uintptr_t)saved[REG_RIP],
                               .sp = (uintptr_t)saved[REG_RSP],
                               .fp = (uintptr_t)saved[REG_RBP],
                               .context = ucontext };
}

/* The kernel starts any handler with rax cleared, and with pointers to its ucontext and siginfo,
 * which lie just above the return address. */
static bool is_at_handlers_entry(const greg_t *saved)
{
    enum { KERNEL_UCONTEXT_BYTES = offsetof(ucontext_t, uc_sigmask) + sizeof(uint64_t) };
    return saved[REG_RDX] == saved[REG_RSP] + (greg_t)sizeof(greg_t) &&
           saved[REG_RSI] == saved[REG_RDX] + KERNEL_UCONTEXT_BYTES && !saved[REG_RAX] &&
           saved[REG_RDI] > 0 && saved[REG_RDI] < NSIG;
}

const void *registers_context_below_handlers(const void *ucontext)
{
    const ucontext_t *context = ucontext;
    for (int depth = 0; depth < NSIG && is_at_handlers_entry(context->uc_mcontext.gregs); depth++)
        context = (const ucontext_t *)context->uc_mcontext.gregs[REG_RDX];
    return context;
}

uintptr_t registers_slot_in_context(uintptr_t ucontext, unsigned number)
{
    static const uint8_t index[] = { REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI,
                                     REG_RBP, REG_RSP, REG_R8,  REG_R9,  REG_R10, REG_R11,
                                     REG_R12, REG_R13, REG_R14, REG_R15, REG_RIP };
    return ucontext + offsetof(ucontext_t, uc_mcontext.gregs) + index[number] * sizeof(greg_t);
}

uintptr_t registers_return_at_entry(const void *ucontext)
{
    return *(const uintptr_t *)registers_from_context(ucontext).sp;
}

uintptr_t registers_context_of_signal_frame(uintptr_t sp)
{
    return sp;
}

/* The syscall instruction leaves the pc in rcx, and a fault sets the resume flag. */
enum kernel_return registers_kernel_return(const void *ucontext)
{
    enum { RESUME_FLAG = 1 << 16 };
    const greg_t *all = ((const ucontext_t *)ucontext)->uc_mcontext.gregs;
    return all[REG_RCX] == all[REG_RIP] ? RETURN_FROM_CALL
           : all[REG_EFL] & RESUME_FLAG ? RETURN_FROM_FAULT
                                        : RETURN_FROM_INTERRUPT;
}

uint64_t registers_perf_sp_and_pc(void)
{
    return 1 << PERF_REG_X86_SP | 1 << PERF_REG_X86_IP;
}
