/* A table of two functions in Go's form, one of which has inlined calls. A real one is too large to
 * fuzz. GO is the minor version, and SECTION where the linker has left the table. */
        .text
text:   .fill 64, 1, 0x90

        .section SECTION, "a"
        .balign 8
header: .long 0xfffffff0 + ((GO >= 20) & 1)
        .byte 0, 0, 1, 8
        .quad 2, 1
#if GO >= 26
        .quad 0
#else
        .quad text
#endif
        .quad names - header, units - header, files - header, streams - header, index - header
names:  .asciz "main.outer"
inner:  .asciz "main.inner"
units:  .long 0
files:  .asciz "/src/main.go"
streams:
        .byte 0
sizes:  .byte 2, 4, 48, 28, 0
file:   .byte 2, 32, 0
lines:  .byte 20, 8, 0x80, 1, 8, 3, 16, 0
tree:   .byte 0, 8, 2, 8, 2, 8, 3, 8, 0
        .balign 4
index:  .long 0, first - index, 32, second - index, 64, 0

.macro function entry, name
        .long \entry, \name - names, 0, 0, sizes - streams, file - streams, lines - streams, 3, 0
#if GO >= 20
        .long 9
#endif
        .byte 0, 0, 0, 4
        .long 0, 0, tree - streams
        .long -1, -1, -1, 0
.endm
first:  function 0, names
second: function 32, inner

.macro inlined at
#if GO >= 20
        .long 0, inner - names, \at, 1
#else
        .long 0, 0, 0, inner - names, \at
#endif
.endm
calls:  inlined 0
        inlined 8

        .section .noptrdata, "aw"
        .balign 8
        .quad header, names
        .fill 20, 8, 0
        .quad text
        .fill 15 + ((GO >= 20) & 2), 8, 0
        .quad calls
        .fill 12, 8, 0
