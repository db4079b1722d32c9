/* Many small reads of a source, with one system call for each block that they touch. */
#pragma once

#include "base/map.h"
#include "elf/source.h"

/* Set `source`, and zero the rest. */
struct block_cache {
    struct elf_source source;
    struct map blocks; /* By their offset. */
};

/* The bytes from `offset` to the end of their block, valid until the next call; or NULL. */
SIGNAL_UNSAFE const uint8_t *block_cache_at(struct block_cache *cache, uint64_t offset,
                                            size_t *size);

SIGNAL_UNSAFE bool block_cache_read(struct block_cache *cache, uint64_t offset, void *out,
                                    size_t size);

SIGNAL_SAFE size_t block_cache_bytes(const struct block_cache *cache);

/* Frees the blocks. It stays usable. */
SIGNAL_UNSAFE void block_cache_release(struct block_cache *cache);
