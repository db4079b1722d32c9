#include "elf/stub_code.h"

#include <string.h>

static size_t skip(const uint8_t *code, size_t size, size_t at, const char *bytes)
{
    size_t length = strlen(bytes);
    return at + length <= size && memcmp(code + at, bytes, length) == 0 ? at + length : at;
}

static uint64_t slot_on_x86_64(const uint8_t *code, size_t size, uint64_t address)
{
    size_t at = skip(code, size, 0, "\xf3\x0f\x1e\xfa"); /* endbr64 */
    at = skip(code, size, at, "\xf2");                   /* bnd */
    size_t operand = skip(code, size, at, "\xff\x25");   /* jmp *offset(%rip) */
    int32_t offset;
    if (operand == at || operand + sizeof offset > size)
        return 0;
    memcpy(&offset, code + operand, sizeof offset);
    return address + operand + sizeof offset + (uint64_t)offset;
}

uint64_t elf_page_of_adrp(uint32_t instruction, unsigned register_number, uint64_t address)
{
    if ((instruction & 0x9f00001f) != (0x90000000 | register_number))
        return 0;
    int64_t pages = (int64_t)((int32_t)(instruction << 8) >> 13) * 4 + (instruction >> 29 & 3);
    return ((address >> 12) + (uint64_t)pages) << 12;
}

static uint64_t slot_on_aarch64(const uint8_t *code, size_t size, uint64_t address)
{
    size_t at = skip(code, size, 0, "\x5f\x24\x03\xd5"); /* bti c */
    uint32_t pair[2];                                    /* adrp x16, page; ldr x17, [x16, n] */
    if (at + sizeof pair > size)
        return 0;
    memcpy(pair, code + at, sizeof pair);
    uint64_t page = elf_page_of_adrp(pair[0], 16, address + at);
    bool is_load = (pair[1] & 0xffc003ff) == 0xf9400211;
    return page && is_load ? page + (uint64_t)(pair[1] >> 10 & 0xfff) * 8 : 0;
}

uint64_t elf_stub_slot(unsigned machine, const uint8_t *code, size_t size, uint64_t address)
{
    return (machine == EM_AARCH64 ? slot_on_aarch64 : slot_on_x86_64)(code, size, address);
}
