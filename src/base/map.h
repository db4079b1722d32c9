/* A hash table from 64-bit keys to 64-bit values other than zero. A zeroed map is empty. */
#pragma once

#include "base/hash.h"

struct map_slot {
    uint64_t key;
    uint64_t value; /* Zero: the slot is free. */
};

struct map {
    struct map_slot *slots;
    size_t capacity; /* Zero or a power of two. */
    size_t count;
};

/* The key's value, or zero. */
SIGNAL_SAFE static inline uint64_t map_get(const struct map *map, uint64_t key)
{
    if (!map->capacity)
        return 0;
    for (size_t at = hash_word(key);; at++) {
        const struct map_slot *slot = &map->slots[at & (map->capacity - 1)];
        if (slot->key == key || !slot->value)
            return slot->value;
    }
}

/* Adds or replaces. False when out of memory. */
SIGNAL_UNSAFE bool map_put(struct map *map, uint64_t key, uint64_t value);

SIGNAL_SAFE void map_remove(struct map *map, uint64_t key);

SIGNAL_UNSAFE void map_free(struct map *map);
