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

struct found_sample {
    struct sample_record record;
    struct trace_context context;
};

static struct found_sample last_sample(const uint8_t *bytes, size_t end)
{
    struct found_sample last = { 0 }, each = { 0 };
    for (size_t at = sizeof(struct extent); at + sizeof each.record <= end;) {
        each.record = READ_ONCE(*(const struct sample_record *)(const void *)(bytes + at));
        struct record head = each.record.head;
        if (head.size < sizeof head)
            break;
        if (head.kind == RECORD_SAMPLE && head.stack &&
            ((union sample_type){ head.type }).kind == SAMPLE_OF_CPU_TIME)
            last = each;
        if (head.kind == RECORD_CONTEXT && at + sizeof(struct context_record) <= end)
            memcpy(&each.context, bytes + at + sizeof head, sizeof each.context);
        else if (head.kind != RECORD_NAME)
            each.context = (struct trace_context){ 0 };
        at += ALIGN_UP((size_t)head.size, 8);
    }
    return last;
}

uint64_t spool_last_sample(const struct spool *spool, int tid, struct buffer *stack,
                           struct trace_context *context)
{
    struct found_sample newest = { 0 };
    const uint8_t *bytes = NULL;
    size_t size = 0;
    size_t unit = 0;
    for (struct extent *extent; (extent = pool_next_extent(spool, &unit));) {
        /* Pairs with writer_publish. */
        size_t end = atomic_load_explicit(&extent->written, memory_order_acquire) & ~EXTENT_SEALED;
        if (extent->thread.tid != (uint32_t)tid ||
            end > (UNITS_PER_WORD - (unit - 1) % UNITS_PER_WORD) * SPOOL_UNIT)
            continue;
        struct found_sample last = last_sample((const uint8_t *)extent, end);
        if (last.record.ticks > newest.record.ticks) {
            newest = last;
            bytes = (const uint8_t *)extent;
            size = end;
        }
    }
    if (!bytes || !copy_stack(stack, bytes, (size_t)newest.record.head.stack * 8, size))
        return 0;
    if (context)
        *context = newest.context;
    return newest.record.ticks;
}
