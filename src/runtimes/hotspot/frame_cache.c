#include "runtimes/hotspot/frame_cache.h"

#include "base/hash.h"
#include "base/sys.h"
#include "base/ticks.h"
#include "runtimes/hotspot/symbols.h"

#include <stdatomic.h>
#include <sys/mman.h>

enum { SECOND_SHIFT = 30, TEN_SECONDS_SHIFT = 33, CACHE_LINE = 64 };

struct slot {
    _Alignas(CACHE_LINE) _Atomic uint64_t version; /* Odd during a write. */
    struct frame_key key;
    struct cached_frame frame;
};

/* One huge page, if the kernel gives it: a miss in the TLB costs more than one in the cache. */
#define CACHE_BYTES (2 * MIB)

static struct slot *_Atomic slots;

void frame_cache_open(void)
{
    uint8_t *room = sys_map_sparse(2 * CACHE_BYTES);
    if (!room)
        return;
    room += -(uintptr_t)room % CACHE_BYTES;
    sys_call(SYS_madvise, room, CACHE_BYTES, MADV_HUGEPAGE);
    /* The kernel may have to compact memory for it, and no sample is to wait for that. */
    *room = 0;
    slots = (struct slot *)room;
}

/* From JDK 20 on, only a collection that has marked the code cache unloads methods or their code.
 * Before, methods go at safepoints, and code only once a later sweep has not found it on a stack.
 * A redefined class's old methods go whenever no frame has them, so in any case an epoch is short.
 */
uint64_t frame_cache_epoch(void)
{
    const struct vm_symbols *vm = vm_symbols();
    bool has_cycles = hotspot.version >= 20 && vm->marking_cycles;
    uintptr_t counter = has_cycles ? vm->marking_cycles : vm->safepoints;
    uint32_t changes =
        (uint32_t)(vm_variable(counter, sizeof changes) + vm_variable(vm->sweeps, sizeof changes) +
                   vm_variable(vm->redefinitions, sizeof changes));
    uint64_t period = ticks_elapsed_ns() >> (has_cycles ? TEN_SECONDS_SHIFT : SECOND_SHIFT);
    return counter && slots ? (period + 1) << 32 | changes : 0;
}

static struct slot *slot_for(const struct frame_key *key)
{
    return &slots[hash_pair(key->code, key->place) % (CACHE_BYTES / sizeof *slots)];
}

static size_t size_of(uint32_t notes_size)
{
    return MIN(offsetof(struct cached_frame, notes) + notes_size, sizeof(struct cached_frame));
}

bool frame_cache_find(const struct frame_key *key, struct cached_frame *frame)
{
    const struct slot *slot = slot_for(key);
    for (size_t line = 1; line < 4; line++)
        __builtin_prefetch((const char *)slot + line * CACHE_LINE);
    /* Pairs with the last store in frame_cache_put. */
    uint64_t version = atomic_load_explicit(&slot->version, memory_order_acquire);
    if (version % 2 || memcmp(&slot->key, key, sizeof *key) != 0)
        return false;
    memcpy(frame, &slot->frame, size_of(READ_ONCE(slot->frame.notes_size)));
    atomic_thread_fence(memory_order_acquire); /* Pairs with the fence in frame_cache_put. */
    return atomic_load_explicit(&slot->version, memory_order_relaxed) == version;
}

void frame_cache_put(const struct frame_key *key, const struct cached_frame *frame)
{
    struct slot *slot = slot_for(key);
    uint64_t version = atomic_load_explicit(&slot->version, memory_order_relaxed);
    if (version % 2 || !atomic_compare_exchange_strong(&slot->version, &version, version + 1))
        return;
    atomic_thread_fence(memory_order_release); /* Pairs with the fence in frame_cache_find. */
    slot->key = *key;
    memcpy(&slot->frame, frame, size_of(frame->notes_size));
    /* Pairs with the first load in frame_cache_find. */
    atomic_store_explicit(&slot->version, version + 2, memory_order_release);
}
