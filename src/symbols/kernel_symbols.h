/* The names of the running kernel's functions, from /proc/kallsyms. */
#pragma once

#include "base/buffer.h"

/* Zeroed, it has not been read yet. */
struct kernel_symbols {
    bool is_read;
    struct buffer functions; /* By address. */
    struct buffer names;
};

/* `address` is that of a KERNEL_MODULE frame. NULL if the kernel hides its addresses from us, or
 * has no name there. The result lasts as long as `symbols`. */
SIGNAL_UNSAFE const char *kernel_symbols_find(struct kernel_symbols *symbols, uint64_t address);

SIGNAL_UNSAFE void kernel_symbols_free(struct kernel_symbols *symbols);
