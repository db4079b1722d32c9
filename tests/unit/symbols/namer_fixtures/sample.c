/* One function of each kind that the namer tells apart. HIDDEN differs between builds. */
#include <unistd.h>

static int HIDDEN(int x)
{
    return x * 3 + getppid();
}

int exported(int x)
{
    return HIDDEN(x) + 1;
}

extern int _exported(int x) __attribute__((alias("exported")));

int (*const hidden_address)(int) = HIDDEN;

__asm__(".text\n"
        ".balign 4\n"
        ".globl outer, unsized\n"
        ".type outer, %function\n"
        "outer: .byte 0\n"
        ".type inner, %function\n"
        "inner: .byte 0\n"
        ".size inner, 1\n"
        "  .byte 0\n"
        ".size outer, 3\n"
        "  .byte 0, 0, 0, 0, 0\n" /* Neither a symbol nor an unwind entry covers these. */
        "unsized: .cfi_startproc\n"
        "  .byte 0, 0, 0, 0\n"
        ".cfi_endproc\n");
