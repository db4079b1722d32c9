#include "tools/remote/thread_stop.h"

#include <elf.h>
#include <errno.h>
#include <sys/ptrace.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/user.h>

/* The kernel's own errnos for a call that is to begin again. */
enum { FIRST_RESTART = 512, RESTART_UNLESS_HANDLED = 514, LAST_RESTART = 516 };

/* Newer processors have only their successors. */
static bool is_old_wait(uint64_t call)
{
    return call == SYS_epoll_wait || call == SYS_poll || call == SYS_select;
}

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
enum traced_call traced_call_resume(int tid)
{
    struct user_regs_struct all;
    if (!read_all(tid, &all) || (long)all.orig_rax < 0 || all.orig_rax == SYS_close)
        return TRACED_AT_WORK;
    long code = -(long)all.rax;
    if (code == EINTR)
        ptrace(PTRACE_POKEUSER, tid, offsetof(struct user_regs_struct, rax),
               (long)-RESTART_UNLESS_HANDLED);
    if (code == EINTR || (code >= FIRST_RESTART && code <= LAST_RESTART))
        return TRACED_WAITING;
    if ((all.orig_rax == SYS_write || (all.orig_rax == SYS_sendto && !(all.r10 & MSG_DONTWAIT))) &&
        all.rax < all.rdx && traced_file_blocks(tid, (int)all.rdi))
        return TRACED_CUT_SHORT;
    return is_old_wait(all.orig_rax) || traced_call_is_wait(all.orig_rax) ? TRACED_AFTER_WAIT
                                                                          : TRACED_AT_WORK;
}
