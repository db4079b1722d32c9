#include "runtimes/hotspot/vm_memory.h"

#include "base/ticks.h"

#include <stdatomic.h>

enum { PROOF_BITS = 13, PAGE_NUMBER_BITS = 36, PROOF_LIFE_SHIFT = 31 };

/* Each is a page's number, and above it the period in which the page was readable. */
LARGE_STATIC static _Atomic uint64_t proofs[1 << PROOF_BITS];

vm_trust vm_trust_recent(void)
{
    return (ticks_elapsed_ns() >> PROOF_LIFE_SHIFT << 1 | 1) << PAGE_NUMBER_BITS;
}

static bool page_is_readable(vm_trust trust, uint64_t page)
{
    /* Neighbouring pages share a cache line, because a sample finds the caches cold. */
    uint64_t region = (page >> PROOF_BITS) * UINT64_C(0x9e3779b97f4a7c15) >> (64 - PROOF_BITS);
    _Atomic uint64_t *proof = &proofs[(region + page) % COUNT_OF(proofs)];
    if (trust && atomic_load_explicit(proof, memory_order_relaxed) == (trust | page))
        return true;
    if (!memory_probe(page * MIN_PAGE_BYTES, 1))
        return false;
    if (trust)
        atomic_store_explicit(proof, trust | page, memory_order_relaxed);
    return true;
}

bool vm_is_readable(vm_trust trust, uintptr_t address, size_t size)
{
    const uintptr_t limit = MIN_PAGE_BYTES << PAGE_NUMBER_BITS;
    if (address < MIN_PAGE_BYTES || address >= limit || size > limit - address)
        return false;
    for (uint64_t page = address / MIN_PAGE_BYTES; page * MIN_PAGE_BYTES < address + size; page++)
        if (!page_is_readable(trust, page))
            return false;
    return true;
}

bool vm_read(vm_trust trust, uintptr_t object, struct vm_field field, uintptr_t *value)
{
    if (!vm_is_readable(trust, object + field.offset, field.size))
        return false;
    *value = vm_get(object, field);
    return true;
}

READS_FOREIGN_MEMORY struct note_text vm_string(vm_trust trust, uintptr_t address)
{
    const volatile char *bytes = (const volatile char *)address;
    size_t size = 0;
    for (; size < MAX_NOTE_TEXT; size++) {
        bool is_new_page = !size || (address + size) % MIN_PAGE_BYTES == 0;
        if (is_new_page && !vm_is_readable(trust, address + size, 1))
            return (struct note_text){ "", 0 };
        if (!bytes[size])
            break;
    }
    return (struct note_text){ (const char *)address, size };
}

bool vm_text_contains(struct note_text text, const char *part)
{
    size_t size = strlen(part);
    for (size_t at = 0; at + size <= text.size; at++)
        if (text.bytes[at] == *part && memcmp(text.bytes + at, part, size) == 0)
            return true;
    return false;
}

READS_FOREIGN_MEMORY uint8_t vm_stream_byte(struct vm_stream *stream)
{
    stream->is_overrun |= stream->at >= stream->end;
    return stream->is_overrun ? 0 : *stream->at++;
}

/* Pack200's UNSIGNED5: up to five digits of base 64, least first, of which the last is a byte below
 * 192. Since JDK 20 each byte is stored one higher, so that none is zero. */
uint32_t vm_stream_number(struct vm_stream *stream)
{
    enum { FIRST_CONTINUING = 192, DIGIT_BITS = 6, MAX_DIGITS = 5 };
    uint32_t bias = hotspot.version >= 20;
    uint32_t number = 0;
    for (unsigned digit = 0; digit < MAX_DIGITS; digit++) {
        uint8_t byte = vm_stream_byte(stream);
        number += (byte - bias) << (DIGIT_BITS * digit);
        if (byte < FIRST_CONTINUING)
            break;
    }
    return number;
}
