/* PLT stubs, which have no symbols of their own. */
#pragma once

#include "elf/symbols.h"

/* Replaces `name` with that of the function which the stub at `address` leads to. */
SIGNAL_UNSAFE bool elf_stub_callee(const struct elf_image *image, const struct elf_tables *tables,
                                   struct elf_symbols *symbols, uint64_t address,
                                   struct buffer *name);
