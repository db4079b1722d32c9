#include "alloc/alloc_sampler.h"

#include "alloc/allocator.h"
#include "alloc/block_records.h"
#include "alloc/early_blocks.h"
#include "base/sys.h"
#include "base/text.h"
#include "capture/process_spool.h"

#include <fcntl.h>

extern struct address_filter HEAP_FILTER __attribute__((weak)); // NOLINT: only here is it weak.

static struct {
    _Atomic bool has_started, is_on, has_paused, is_withdrawn;
    _Atomic uint64_t interval;
} sampler;

THREAD_LOCAL struct countdown pool_countdown;
static THREAD_LOCAL struct countdown *heap_countdown; /* It lies with the interposers. */

static struct spool *usable_spool(void)
{
    return sampler.is_withdrawn ? NULL : process_spool_if_made();
}

/* From now on the keeper lists the live set, even while that is empty. */
static void announce(struct spool *spool)
{
    struct spool_allocations *state = &spool->header->allocations;
    state->interval = sampler.interval;
    state->has_paused = sampler.has_paused;
    state->is_sampling = sampler.is_on;
    if (sampler.is_on && !state->since_ticks)
        state->since_ticks = ticks_now();
}

static bool is_in_use(void)
{
    return &HEAP_FILTER || live_blocks_are_in_use();
}

void alloc_sampler_configure(bool is_on, uint64_t interval)
{
    if (is_on && !sampler.is_on && sampler.has_started)
        sampler.has_paused = true;
    sampler.interval = interval;
    sampler.is_on = is_on;
    if (is_in_use() && usable_spool())
        announce(usable_spool());
}

static void append_hex(char *text, size_t size, uint64_t number)
{
    char digits[17] = "";
    char *at = digits + 16;
    do
        *--at = "0123456789abcdef"[number % 16];
    while (number /= 16);
    text_append(text, size, at);
}

/* mremap does not say what it has moved. Shared anonymous memory has a file of this name. */
static bool maps_file(uintptr_t start, size_t size)
{
    char path[64] = "/proc/self/map_files/";
    char target[sizeof "/dev/zero"] = "";
    append_hex(path, sizeof path, start);
    text_append(path, sizeof path, "-");
    append_hex(path, sizeof path, start + size);
    return sys_call(SYS_readlinkat, AT_FDCWD, path, target, sizeof target - 1) > 0 &&
           !text_equal(target, "/dev/zero");
}

static void take_sample(struct spool *spool, struct live_block block,
                        const struct registers *caller)
{
    if (allocator_has_code(caller->pc) || process_is_vfork_child() ||
        (block.call == CALL_MREMAP && maps_file(block.address, block.bytes)))
        return;
    uint64_t host_mask = sys_block_signals();
    if (!spool->header->allocations.since_ticks)
        announce(spool);
    /* What was there has gone by a call that passes no interposer. */
    enum block_space space = block_space_of(block.call);
    if (space == SPACE_MAPPINGS || live_blocks_may_have(space, block.address))
        live_blocks_end(space, block.address, block.bytes, MARK_NOW, block_record_free);
    block_record_allocation(block, caller);
    sys_restore_signals(host_mask);
}

bool alloc_sampler_weigh(struct countdown *countdown, size_t size, uint64_t *weight)
{
    if (countdown != &pool_countdown)
        heap_countdown = countdown;
    if (!sampler.has_started && countdown != &pool_countdown)
        return countdown_weigh(countdown, early_blocks_interval(), size, weight);
    if (sampler.is_on && usable_spool())
        return countdown_weigh(countdown, sampler.interval, size, weight);
    countdown_idle(countdown);
    return false;
}

static bool survives_pace(uint64_t *weight)
{
    return !sampler.interval || weight_survives_pace(weight, ticks_elapsed_ns());
}

void alloc_sampler_take(struct live_block block, const struct registers *caller)
{
    struct spool *spool = usable_spool();
    if (!sampler.has_started && block.call != CALL_POOL)
        early_blocks_add(&block, caller->pc);
    else if (spool && sampler.is_on && survives_pace(&block.weight_bytes))
        take_sample(spool, block, caller);
}

void alloc_sampler_freed(enum block_space space, const void *start, size_t size, uint64_t mark)
{
    if (!sampler.has_started && space != SPACE_POOL)
        early_blocks_end((uintptr_t)start);
    bool may_have = space == SPACE_MAPPINGS ? live_blocks_have_mappings()
                                            : live_blocks_may_have(space, (uintptr_t)start);
    if (likely(!may_have) || !usable_spool())
        return;
    uint64_t host_mask = sys_block_signals();
    live_blocks_end(space, (uintptr_t)start, size, mark, block_record_free);
    sys_restore_signals(host_mask);
}

/* Its weight takes the place of its size, since it may be a sample already. */
SIGNAL_SAFE static void take_early_block(const struct early_block *early)
{
    static struct countdown countdown;
    struct live_block block = { early->address, early->bytes, .call = early->call };
    if (sampler.is_on && usable_spool() &&
        countdown_weigh(&countdown, sampler.interval, early->weight_bytes, &block.weight_bytes))
        take_sample(usable_spool(), block, &(struct registers){ .pc = early->caller });
}

void alloc_sampler_start(void)
{
    sampler.has_started = true;
    if (heap_countdown)
        *heap_countdown = (struct countdown){ 0 };
    size_t lost = early_blocks_take(take_early_block);
    while (lost-- && sampler.is_on && usable_spool())
        spool_count_lost_event(usable_spool(), sizeof(struct allocation_record));
}

void alloc_sampler_before_fork(void)
{
    if (usable_spool())
        live_blocks_before_fork();
}

void alloc_sampler_forked(void)
{
    if (!is_in_use() || sampler.is_withdrawn)
        return;
    countdown_reseed((uint64_t)sys_pid());
    pool_countdown = (struct countdown){ 0 };
    if (heap_countdown)
        *heap_countdown = pool_countdown;
    struct spool *spool = sampler.is_on || live_blocks_are_in_use() ? process_spool() : NULL;
    if (!spool)
        return;
    uint64_t host_mask = sys_block_signals();
    announce(spool);
    live_blocks_inherit();
    sys_restore_signals(host_mask);
}

/* Frees go unseen from now on, so the set must not be listed again. */
void alloc_sampler_withdraw(void)
{
    struct spool *spool = usable_spool();
    sampler.is_withdrawn = true;
    if (spool)
        spool->header->allocations.since_ticks = 0;
}
