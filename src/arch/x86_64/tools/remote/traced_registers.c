#include "tools/remote/thread_stop.h"

#include <elf.h>
#include <errno.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/user.h>

/* The kernel's own errno for: begin again, unless a handler runs. */
enum { RESTART_UNLESS_HANDLED = 514 };

static bool read_all(int tid, struct user_regs_struct *all)
{
    struct iovec room = { all, sizeof *all };
    return ptrace(PTRACE_GETREGSET, tid, (long)NT_PRSTATUS, &room) == 0 &&
           room.iov_len == sizeof *all;
}

bool traced_registers_read(int tid, struct register_set *set)
{
    struct user_regs_struct all;
    if (!read_all(tid, &all))
        return false;
    *set = (struct register_set){ { all.rax, all.rdx, all.rcx, all.rbx, all.rsi, all.rdi, all.rbp,
                                    all.rsp, all.r8, all.r9, all.r10, all.r11, all.r12, all.r13,
                                    all.r14, all.r15, all.rip },
                                  (UINT64_C(1) << CFI_REGISTERS) - 1 };
    return true;
}

/* close has done its work even when it gives EINTR. */
void traced_call_resume(int tid)
{
    struct user_regs_struct all;
    if (read_all(tid, &all) && (long)all.orig_rax >= 0 && all.orig_rax != SYS_close &&
        (long)all.rax == -EINTR)
        ptrace(PTRACE_POKEUSER, tid, offsetof(struct user_regs_struct, rax),
               (long)-RESTART_UNLESS_HANDLED);
}
