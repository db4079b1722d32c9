/* The instructions of PLT stubs, for every processor whose files can be read. */
#pragma once

#include "base/compiler.h"

#include <elf.h>

/* The address of the GOT slot that a stub jumps through, or 0 if the code is no stub's. */
SIGNAL_SAFE uint64_t elf_stub_slot(unsigned machine, const uint8_t *code, size_t size,
                                   uint64_t address);

/* What AArch64's adrp puts into the register at this address, or 0 for any other instruction. */
SIGNAL_SAFE uint64_t elf_page_of_adrp(uint32_t instruction, unsigned register_number,
                                      uint64_t address);
