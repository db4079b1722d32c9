#include "alloc/block_index.h"

#include <string.h>

/* From the top: the space, the filter's bit, and the rest of the address. */
enum { SPACE_SHIFT = 62, BIT_SHIFT = SPACE_SHIFT - FILTER_BITS };

uint64_t block_key(enum block_space space, uintptr_t address)
{
    uint64_t rest = address >> (FILTER_SHIFT + FILTER_BITS) << FILTER_SHIFT |
                    (address & ((1 << FILTER_SHIFT) - 1));
    uint64_t key = space == SPACE_MAPPINGS ? MIN(address, (UINT64_C(1) << SPACE_SHIFT) - 1)
                                           : (uint64_t)filter_bit_of(address) << BIT_SHIFT |
                                                 (rest & ((UINT64_C(1) << BIT_SHIFT) - 1));
    return (uint64_t)space << SPACE_SHIFT | key;
}

size_t block_index_find(const struct block_index *index, uint64_t key)
{
    size_t low = 0;
    for (size_t high = index->count; low < high;) {
        size_t middle = (low + high) / 2;
        if (READ_ONCE(index->blocks[middle].key) < key)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

bool block_index_may_have(const struct block_index *index, uint64_t key)
{
    uint32_t changes = index->changes;
    size_t place = block_index_find(index, key);
    bool has = place < index->count && READ_ONCE(index->blocks[place].key) == key;
    atomic_thread_fence(memory_order_acquire); /* Pairs with the fence in begin_change. */
    return has || changes % 2 || changes != index->changes;
}

bool block_index_has_bit_of(const struct block_index *index, uint64_t key)
{
    size_t place = block_index_find(index, key >> BIT_SHIFT << BIT_SHIFT);
    return place < index->count && index->blocks[place].key >> BIT_SHIFT == key >> BIT_SHIFT;
}

static void begin_change(struct block_index *index)
{
    index->changes++;
    /* Pairs with the fence in block_index_may_have. */
    atomic_thread_fence(memory_order_release);
}

void block_index_insert(struct block_index *index, uint64_t key, uint32_t cell)
{
    size_t place = block_index_find(index, key);
    struct indexed_block *at = &index->blocks[place];
    begin_change(index);
    memmove(at + 1, at, (index->count++ - place) * sizeof *at);
    *at = (struct indexed_block){ key, cell };
    index->changes++;
}

void block_index_remove(struct block_index *index, size_t place)
{
    struct indexed_block *at = &index->blocks[place];
    begin_change(index);
    memmove(at, at + 1, (--index->count - place) * sizeof *at);
    index->changes++;
}
