#include "tools/remote/thread_stop.h"

#include "arch/aarch64/decode.h"
#include "tools/remote/remote_memory.h"

#include <elf.h>
#include <errno.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/user.h>

enum { CALL_NUMBER = 8, COUNT_ARGUMENT = 2, FLAGS_ARGUMENT = 3 };

bool traced_registers_read(int tid, struct register_set *set)
{
    struct user_regs_struct all; /* In DWARF's order. */
    struct iovec room = { &all, sizeof all };
    if (ptrace(PTRACE_GETREGSET, tid, (long)NT_PRSTATUS, &room) || room.iov_len != sizeof all)
        return false;
    memcpy(set->values, &all, sizeof set->values);
    set->known = (UINT64_C(1) << CFI_REGISTERS) - 1;
    return true;
}

/* Before the stop, the kernel has either gone back to the call's instruction, or put the result in
 * place of the first argument. So a call that gave EINTR cannot begin again, and the descriptor of
 * a write is unknown. */
enum traced_call traced_call_resume(int tid)
{
    struct register_set all;
    uint32_t code[2];
    if (!traced_registers_read(tid, &all) ||
        !remote_read(tid, code, all.values[CFI_PC] - INSTRUCTION_BYTES, sizeof code))
        return TRACED_AT_WORK;
    uint64_t call = all.values[CALL_NUMBER];
    uint64_t result = all.values[CFI_RESULT];
    if (code[1] == SYSTEM_CALL)
        return TRACED_WAITING;
    if (code[0] != SYSTEM_CALL || call == SYS_close)
        return TRACED_AT_WORK;
    bool writes =
        call == SYS_write || (call == SYS_sendto && !(all.values[FLAGS_ARGUMENT] & MSG_DONTWAIT));
    if ((long)result == -EINTR || (writes && result < all.values[COUNT_ARGUMENT]))
        return TRACED_CUT_SHORT;
    return traced_call_is_wait(call) ? TRACED_AFTER_WAIT : TRACED_AT_WORK;
}
