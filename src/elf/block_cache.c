#include "elf/block_cache.h"

#include "base/heap.h"

enum { BLOCK_BYTES = 4 * KIB, MAX_BLOCKS = 4096 };

const uint8_t *block_cache_at(struct block_cache *cache, uint64_t offset, size_t *size)
{
    if (offset >= cache->source.size)
        return NULL;
    uint64_t start = offset - offset % BLOCK_BYTES;
    size_t length = MIN(cache->source.size - start, BLOCK_BYTES);
    uint8_t *block = (uint8_t *)map_get(&cache->blocks, start);
    if (!block) {
        if (cache->blocks.count == MAX_BLOCKS)
            block_cache_release(cache);
        block = heap_resize(NULL, length);
        if (!block || !elf_read(&cache->source, start, block, length) ||
            !map_put(&cache->blocks, start, (uintptr_t)block)) {
            heap_free(block);
            return NULL;
        }
    }
    *size = length - (offset - start);
    return block + (offset - start);
}

bool block_cache_read(struct block_cache *cache, uint64_t offset, void *out, size_t size)
{
    for (size_t done = 0, piece; done < size; done += piece) {
        const uint8_t *bytes = block_cache_at(cache, offset + done, &piece);
        if (!bytes)
            return false;
        piece = MIN(piece, size - done);
        memcpy((uint8_t *)out + done, bytes, piece);
    }
    return true;
}

size_t block_cache_bytes(const struct block_cache *cache)
{
    return cache->blocks.count * BLOCK_BYTES;
}

void block_cache_release(struct block_cache *cache)
{
    for (size_t i = 0; i < cache->blocks.capacity; i++)
        heap_free((void *)cache->blocks.slots[i].value);
    map_free(&cache->blocks);
}
