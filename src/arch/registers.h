/* The registers that a walk starts from. */
#pragma once

#include "arch/cpu.h"

struct registers {
    uintptr_t pc, sp, fp;
    const void *context; /* Optional: a ucontext_t with the others, which a few rules need. */
};

/* As perf, ptrace or /proc give them: by DWARF number, with a bit for each that is known. */
struct register_set {
    uintptr_t values[CFI_REGISTERS];
    uint64_t known;
};

/* The context must outlive the result. */
SIGNAL_SAFE struct registers registers_from_context(const void *ucontext);

/* Signals that are pending together are delivered one on top of the other. If the context is at the
 * entry of a handler, this gives the one that the first signal has interrupted. */
SIGNAL_SAFE const void *registers_context_below_handlers(const void *ucontext);

/* The address in a ucontext_t of the register with this DWARF number. */
SIGNAL_SAFE uintptr_t registers_slot_in_context(uintptr_t ucontext, unsigned number);

/* Where a function that starts with this context would return to. */
SIGNAL_SAFE uintptr_t registers_return_at_entry(const void *ucontext);

/* Where the ucontext_t lies, given the stack pointer that a signal handler returns with. */
SIGNAL_SAFE uintptr_t registers_context_of_signal_frame(uintptr_t sp);

/* What had brought the thread into the kernel when it got a signal. */
enum kernel_return {
    RETURN_FROM_INTERRUPT,
    RETURN_FROM_CALL,
    RETURN_FROM_FAULT,
    RETURN_FROM_FAULT_OR_INTERRUPT
};
SIGNAL_SAFE enum kernel_return registers_kernel_return(const void *ucontext);

/* For perf's sample_regs_user. A sample then has the two in this order. */
SIGNAL_SAFE uint64_t registers_perf_sp_and_pc(void);

/* registers_here and registers_of_caller. */
#if defined(__x86_64__)
#include "arch/x86_64/registers_here.h"
#elif defined(__aarch64__)
#include "arch/aarch64/registers_here.h"
#endif
