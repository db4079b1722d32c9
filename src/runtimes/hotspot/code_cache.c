#include "runtimes/hotspot/code_cache.h"

#include <stdatomic.h>

enum { FREE_SEGMENT = 0xff };

/* Copies, so that an address elsewhere is turned down without a look at libjvm. */
static _Atomic uintptr_t low_bound, high_bound;

static bool learn_bounds(void)
{
    uintptr_t call_stub;
    if (!memory_peek(&call_stub, hotspot.statics.call_stub_return, sizeof call_stub) || !call_stub)
        return false;
    low_bound = memory_word(hotspot.statics.code_low);
    high_bound = memory_word(hotspot.statics.code_high);
    return true;
}

bool code_cache_contains(uintptr_t address)
{
    return (likely(high_bound) || learn_bounds()) && address >= low_bound && address < high_bound;
}

uintptr_t code_cache_call_stub_return(void)
{
    return memory_word(hotspot.statics.call_stub_return);
}

/* A heap's map has a byte for each segment: how far to go back towards its block's first one. */
READS_FOREIGN_MEMORY static uintptr_t find_block(uintptr_t heap, uintptr_t low, uintptr_t pc)
{
    uintptr_t map_space = heap + hotspot.heap.segment_map.offset;
    uintptr_t map = vm_get(map_space, hotspot.heap.low);
    uintptr_t shift = vm_get(heap, hotspot.heap.segment_shift);
    size_t segment = (pc - low) >> shift;
    if (map + segment >= vm_get(map_space, hotspot.heap.high))
        return 0;
    for (uint8_t back; (back = ((const volatile uint8_t *)map)[segment]); segment -= back)
        if (back == FREE_SEGMENT || back > segment)
            return 0;
    return low + (segment << shift);
}

static bool read_blob(uintptr_t address, uintptr_t limit, struct vm_blob *blob)
{
    if (address + hotspot.blob.common_size > limit)
        return false;
    blob->address = address;
    blob->end = address + vm_get(address, hotspot.blob.size);
    if (hotspot.blob.code_begin.size) {
        blob->code = vm_get(address, hotspot.blob.code_begin);
        blob->code_end = vm_get(address, hotspot.blob.code_end);
    } else {
        blob->code = address + vm_get(address, hotspot.blob.code_offset);
        blob->code_end = address + vm_get(address, hotspot.blob.data_offset);
    }
    intptr_t complete = vm_get_signed(address, hotspot.blob.frame_complete);
    intptr_t words = vm_get_signed(address, hotspot.blob.frame_words);
    size_t header_size = vm_get(address, hotspot.blob.header_size);
    blob->frame_complete = complete < 0 ? 0 : blob->code + (uintptr_t)complete;
    blob->frame_size = (size_t)MAX(words, 0) * sizeof(uintptr_t);
    blob->is_nmethod = header_size == hotspot.nmethod.size;
    return address + header_size <= blob->code && blob->code_end <= blob->end && blob->end <= limit;
}

bool code_cache_read_block(uintptr_t heap, uintptr_t block, struct vm_blob *blob)
{
    uintptr_t high = vm_get(heap + hotspot.heap.memory.offset, hotspot.heap.high);
    return vm_get(block, hotspot.heap.block_is_used) &&
           read_blob(block + hotspot.heap.block_header_size, high, blob);
}

size_t code_cache_heap_count(void)
{
    return vm_get(memory_word(hotspot.statics.heaps), hotspot.array.length);
}

uintptr_t code_cache_heap(size_t index)
{
    uintptr_t list = vm_get(memory_word(hotspot.statics.heaps), hotspot.array.data);
    return memory_word(list + index * sizeof(uintptr_t));
}

bool code_cache_find(uintptr_t pc, struct vm_blob *blob)
{
    for (size_t i = code_cache_heap_count(); i-- > 0;) {
        uintptr_t heap = code_cache_heap(i);
        uintptr_t low = vm_get(heap + hotspot.heap.memory.offset, hotspot.heap.low);
        uintptr_t high = vm_get(heap + hotspot.heap.memory.offset, hotspot.heap.high);
        if (pc < low || pc >= high)
            continue;
        uintptr_t block = find_block(heap, low, pc);
        return block && code_cache_read_block(heap, block, blob) && pc >= blob->code &&
               pc < blob->code_end;
    }
    return false;
}

struct note_text vm_blob_name(vm_trust trust, const struct vm_blob *blob)
{
    return vm_string(trust, vm_get(blob->address, hotspot.blob.name));
}

bool interpreter_contains(uintptr_t pc)
{
    uintptr_t queue = memory_word(hotspot.statics.interpreter);
    return queue &&
           pc - vm_get(queue, hotspot.interpreter.buffer) < vm_get(queue, hotspot.interpreter.end);
}

bool interpreter_find_codelet(vm_trust trust, uintptr_t pc, struct codelet *codelet)
{
    if (!interpreter_contains(pc))
        return false;
    uintptr_t at = vm_get(memory_word(hotspot.statics.interpreter), hotspot.interpreter.buffer);
    for (size_t size; (size = vm_get(at, hotspot.interpreter.codelet_size)); at += size) {
        if (pc - at < size) {
            uintptr_t name = vm_get(at, hotspot.interpreter.codelet_name);
            *codelet = (struct codelet){ at, at + size, vm_string(trust, name) };
            return true;
        }
    }
    return false;
}
