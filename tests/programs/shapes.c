/* Burns 150 ms under each kind of frame that unwinders get wrong. */
#include "burn.h"
#include "plt_stub.h"

#include <alloca.h>
#include <signal.h>
#include <stdint.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { MS = 150 };

#define USE(pointer) __asm__ volatile("" : : "r"(pointer) : "memory")

FRAME static void burner(void)
{
    burn(MS);
}

FRAME static void leaf(void)
{
    work_a_little();
}

FRAME static void via_leaf(void)
{
    REPEAT_FOR_MS (MS) {
        leaf();
    }
}

FRAME static void via_alloca(size_t size)
{
    USE(alloca(size));
    burner();
    KEEP_FRAME();
}

/* Alignment and alloca together make gcc describe the frame with DWARF expressions. */
FRAME static void via_realigned(size_t size)
{
    _Alignas(256) char aligned[256] = { 0 };
    USE(aligned);
    USE(alloca(size));
    burner();
    KEEP_FRAME();
}

FRAME static void via_vdso(void)
{
    REPEAT_FOR_MS (MS) {
        for (int i = 0; i < 1000; i++)
            clock_ms(CLOCK_MONOTONIC);
    }
}

FRAME static void handler(int number)
{
    (void)number;
    burner();
    KEEP_FRAME();
}

FRAME static void via_signal(void)
{
    signal(SIGUSR1, handler); /* NOLINT(bugprone-signal-handler,cert-sig30-c): raised, so safe. */
    raise(SIGUSR1);
    KEEP_FRAME();
}

/* Past the interposers, so that the sample's signal is held back too. */
INLINED void set_mask(uint64_t mask)
{
    raw_call(SYS_rt_sigprocmask, SIG_SETMASK, (long)&mask, 0, sizeof mask);
}

static void do_nothing(int number)
{
    (void)number;
}

/* The sample comes on top of a handler that has not run yet. */
FRAME static void via_pending_signal(void)
{
    signal(SIGUSR2, do_nothing);
    set_mask(UINT64_MAX);
    burn(MS);
    raise(SIGUSR2);
    set_mask(0);
    KEEP_FRAME();
}

FRAME static void via_plt(void)
{
    LINGER_IN_STUB(getppid, MS);
    KEEP_FRAME();
}

/* Neither has an unwind entry. The first keeps a frame pointer; the second spoils it.
 * A jump through a register hides their way out. */
void via_frame_pointer(void (*callee)(void));
void via_dead_end(void (*callee)(void));

#ifdef __x86_64__
#define WITHOUT_UNWIND_ENTRY(name, frame_pointer)                                     \
    __asm__(".pushsection .text; .type " #name ", @function; " #name ": push %rbp;"   \
            "mov " frame_pointer ", %rbp; call *%rdi; lea 1f(%rip), %rax; jmp *%rax;" \
            "1: pop %rbp; ret; .size " #name ", "                                     \
            ". - " #name "; .popsection")

WITHOUT_UNWIND_ENTRY(via_frame_pointer, "%rsp");
WITHOUT_UNWIND_ENTRY(via_dead_end, "$8");
#else
#define WITHOUT_UNWIND_ENTRY(name, frame_pointer)                                                  \
    __asm__(".pushsection .text; .type " #name ", %function; " #name ": stp x29, x30, [sp, -16]!;" \
            "mov x29, " frame_pointer "; blr x0; adr x0, 1f; br x0;"                               \
            "1: ldp x29, x30, [sp], 16; ret; .size " #name ", . - " #name "; .popsection")

WITHOUT_UNWIND_ENTRY(via_frame_pointer, "sp");
WITHOUT_UNWIND_ENTRY(via_dead_end, "8");
#endif

FRAME static void recurse(int depth)
{
    if (depth > 1)
        recurse(depth - 1);
    else
        burner();
    KEEP_FRAME();
}

FRAME static void via_400_frames(void)
{
    recurse(400);
    KEEP_FRAME();
}

int main(void)
{
    via_leaf();
    via_alloca(1000);
    via_realigned(1000);
    via_vdso();
    via_signal();
    via_pending_signal();
    via_plt();
    via_frame_pointer(burner);
    via_dead_end(burner);
    via_400_frames();
    recurse(1000);
    return 0;
}
