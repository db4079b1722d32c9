#include "spool/last_sample.h"

#include "spool/pool.h"
#include "spool/records.h"

/* The host may change anything at any time, so each value is copied before it is checked. */
static bool copy_stack(struct buffer *copy, const uint8_t *bytes, size_t at, size_t end)
{
    if (at + sizeof(struct stack_record) > end)
        return false;
    struct record head = READ_ONCE(*(const struct record *)(const void *)(bytes + at));
    if (head.kind != RECORD_STACK || head.size < sizeof(struct stack_record) ||
        head.size > end - at)
        return false;
    buffer_clear(copy);
    buffer_add(copy, bytes + at, head.size);
    return !copy->failed &&
           stack_record_key_size(BUFFER_ITEMS(copy, struct stack_record)) <= head.size;
}

static struct sample_record last_sample(const uint8_t *bytes, size_t end)
{
    struct sample_record last = { 0 };
    for (size_t at = sizeof(struct extent); at + sizeof last <= end;) {
        struct sample_record each =
            READ_ONCE(*(const struct sample_record *)(const void *)(bytes + at));
        if (each.head.size < sizeof each.head)
            break;
        if (each.head.kind == RECORD_SAMPLE && each.head.stack &&
            ((union sample_type){ each.head.type }).kind == SAMPLE_OF_CPU_TIME)
            last = each;
        at += ALIGN_UP((size_t)each.head.size, 8);
    }
    return last;
}

uint64_t spool_last_sample(const struct spool *spool, int tid, struct buffer *stack)
{
    struct sample_record newest = { 0 };
    const uint8_t *bytes = NULL;
    size_t size = 0;
    size_t unit = 0;
    for (struct extent *extent; (extent = pool_next_extent(spool, &unit));) {
        /* Pairs with writer_publish. */
        size_t end = atomic_load_explicit(&extent->written, memory_order_acquire) & ~EXTENT_SEALED;
        if (extent->thread.tid != (uint32_t)tid ||
            end > (UNITS_PER_WORD - (unit - 1) % UNITS_PER_WORD) * SPOOL_UNIT)
            continue;
        struct sample_record last = last_sample((const uint8_t *)extent, end);
        if (last.ticks > newest.ticks) {
            newest = last;
            bytes = (const uint8_t *)extent;
            size = end;
        }
    }
    return bytes && copy_stack(stack, bytes, (size_t)newest.head.stack * 8, size) ? newest.ticks
                                                                                  : 0;
}
