/* A frame is the siginfo, the context with the vector registers, and a frame record. The return
 * address is in the link register. */
#include "signals/frame.h"

#include "arch/registers.h"

#include <errno.h>
#include <ucontext.h>

/* A host may have put this handler back without SA_SIGINFO, and the kernel then passes no pointers.
 * Its call is known by the trampoline's first instruction, mov x8, 139. The frame pointer points to
 * the record, so it moves with the frame. */
__asm__(".pushsection .text.signal_entry, \"ax\"\n"
        ".globl signal_entry\n"
        ".hidden signal_entry\n"
        ".type signal_entry, %function\n"
        ".p2align 2\n"
        "signal_entry:\n"
        "    .cfi_startproc\n" CPU_CALL_TARGET "    mov x3, sp\n"
        "    ldr w4, [x30]\n"
        "    mov w5, 0x1168\n"
        "    movk w5, 0xd280, lsl 16\n"
        "    add x6, x3, 128\n"
        "    cmp w4, w5\n"
        "    csel x1, x3, x1, eq\n"
        "    csel x2, x6, x2, eq\n"
        "    stp x29, x30, [sp, -16]!\n"
        "    .cfi_def_cfa_offset 16\n"
        "    .cfi_offset x29, -16\n"
        "    .cfi_offset x30, -8\n"
        "    mov x29, sp\n"
        "    bl signal_dispatch\n"
        "    ldp x29, x30, [sp], 16\n"
        "    .cfi_def_cfa_offset 0\n"
        "    .cfi_restore x29\n"
        "    .cfi_restore x30\n"
        "    cbnz x0, 1f\n"
        "    ret\n"
        "1:  mov x1, sp\n"
        "    sub x1, x0, x1\n"
        "    add x29, x29, x1\n"
        "    mov sp, x0\n"
        "    b signal_deliver\n"
        "    .cfi_endproc\n"
        ".size signal_entry, . - signal_entry\n"
        ".popsection\n");

/* The first three arguments are in place already. The frame pointer leads unwinders back. */
__asm__(".pushsection .text\n"
        ".globl signal_stack_switch\n"
        ".hidden signal_stack_switch\n"
        ".type signal_stack_switch, %function\n"
        ".p2align 2\n"
        "signal_stack_switch:\n"
        "    .cfi_startproc\n"
        "    stp x29, x30, [sp, -16]!\n"
        "    .cfi_def_cfa_offset 16\n"
        "    .cfi_offset x29, -16\n"
        "    .cfi_offset x30, -8\n"
        "    mov x29, sp\n"
        "    .cfi_def_cfa_register x29\n"
        "    mov sp, x4\n"
        "    blr x3\n"
        "    mov sp, x29\n"
        "    ldp x29, x30, [sp], 16\n"
        "    .cfi_def_cfa sp, 0\n"
        "    .cfi_restore x29\n"
        "    .cfi_restore x30\n"
        "    ret\n"
        "    .cfi_endproc\n"
        ".size signal_stack_switch, . - signal_stack_switch\n"
        ".popsection\n");

bool signal_frame_is_kernels(const char *frame, const void *context)
{
    return (uintptr_t)context == registers_context_of_signal_frame((uintptr_t)frame);
}

uintptr_t signal_frame_free_top(const void *context)
{
    return ((const ucontext_t *)context)->uc_mcontext.sp;
}

/* Long vectors do not fit into the context. A record there then points to the rest of the frame. */
void signal_frame_moved(void *context, ptrdiff_t distance)
{
    mcontext_t *machine = &((ucontext_t *)context)->uc_mcontext;
    for (size_t at = 0; at <= sizeof machine->__reserved - sizeof(struct extra_context);) {
        struct extra_context *record = (void *)(machine->__reserved + at);
        if (record->head.magic == EXTRA_MAGIC)
            record->datap += (uint64_t)distance;
        if (record->head.magic == EXTRA_MAGIC || !record->head.size)
            return;
        at += record->head.size;
    }
}

bool signal_frame_ends_call(const void *context)
{
    return (long)((const ucontext_t *)context)->uc_mcontext.regs[CFI_RESULT] == -EINTR;
}
