/* What the call before a return address says about the code that it led to. */
#include "arch/aarch64/unwind/code.h"

#include "elf/stub_code.h"

size_t walker_read_code(const struct walker *walker, uint32_t *code, size_t count,
                        uintptr_t address, bool is_mapped)
{
    space_reader *read = is_mapped ? walker->space->read_code : walker->space->read;
    count = MIN(count, (MIN_PAGE_BYTES - address % MIN_PAGE_BYTES) / INSTRUCTION_BYTES);
    return address % INSTRUCTION_BYTES == 0 &&
                   read(walker->space, code, address, count * INSTRUCTION_BYTES)
               ? count
               : 0;
}

uintptr_t walker_past_stub(const struct walker *walker, uintptr_t address)
{
    uint32_t code[3];
    size_t count = walker_read_code(walker, code, COUNT_OF(code), address, false);
    uintptr_t slot =
        elf_stub_slot(EM_AARCH64, (const uint8_t *)code, count * INSTRUCTION_BYTES, address);
    return slot && !walker_read_bytes(walker, &address, slot, sizeof address) ? 0 : address;
}

uintptr_t walker_direct_callee(const struct walker *walker, uintptr_t return_address)
{
    uintptr_t at = return_address - INSTRUCTION_BYTES;
    uint32_t word;
    if (!walker_read_code(walker, &word, 1, at, false))
        return 0;
    struct instruction call = decode_instruction(word);
    return call.effect == EFFECT_CALL && call.base == NO_REGISTER
               ? walker_past_stub(walker, at + (uintptr_t)call.offset)
               : 0;
}
