#include "base/map.h"

#include "base/heap.h"

static struct map_slot *slot_for(const struct map *map, uint64_t key)
{
    for (size_t at = hash_word(key);; at++) {
        struct map_slot *slot = &map->slots[at & (map->capacity - 1)];
        if (slot->key == key || !slot->value)
            return slot;
    }
}

static bool grow(struct map *map)
{
    struct map larger = { .capacity = MAX(map->capacity * 2, 32), .count = map->count };
    larger.slots = heap_alloc(larger.capacity * sizeof *larger.slots);
    if (!larger.slots)
        return false;
    for (size_t i = 0; i < map->capacity; i++)
        if (map->slots[i].value)
            *slot_for(&larger, map->slots[i].key) = map->slots[i];
    heap_free(map->slots);
    *map = larger;
    return true;
}

bool map_put(struct map *map, uint64_t key, uint64_t value)
{
    if (map->count * 2 >= map->capacity && !grow(map))
        return false;
    struct map_slot *slot = slot_for(map, key);
    map->count += !slot->value;
    *slot = (struct map_slot){ key, value };
    return true;
}

/* Later keys of the same run are entered anew, or a search would stop at the gap. */
void map_remove(struct map *map, uint64_t key)
{
    if (!map_get(map, key))
        return;
    size_t at = (size_t)(slot_for(map, key) - map->slots);
    map->slots[at] = (struct map_slot){ 0 };
    map->count--;
    while (map->slots[at = (at + 1) & (map->capacity - 1)].value) {
        struct map_slot moved = map->slots[at];
        map->slots[at] = (struct map_slot){ 0 };
        *slot_for(map, moved.key) = moved;
    }
}

void map_free(struct map *map)
{
    heap_free(map->slots);
    *map = (struct map){ 0 };
}
