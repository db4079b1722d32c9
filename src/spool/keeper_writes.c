#include "spool/keeper_writes.h"

#include "spool/fields.h"
#include "spool/pool.h"
#include "spool/records.h"

static bool find_index(const struct spool *spool, const struct event_declaration *type,
                       uint16_t *index)
{
    struct log_item item;
    for (size_t offset = 0; log_next(spool, &offset, &item);) {
        const struct type_info *logged = item.content;
        if (item.kind != LOG_EVENT_TYPE ||
            item.size < sizeof *logged + type->field_count * sizeof *logged->fields ||
            logged->id != type->id)
            continue;
        *index = logged->index;
        return type_info_has_fields_of(logged, type);
    }
    return false;
}

void keeper_extent_seal(struct keeper_extent *own)
{
    if (own->extent)
        atomic_store(&own->extent->written, own->written | EXTENT_SEALED);
    *own = (struct keeper_extent){ .thread = own->thread };
}

void spool_end_events(struct spool *spool)
{
    keeper_extent_seal(&spool->visit.events);
}

/* A keeper that was killed has left its extent open. */
static void seal_abandoned(struct spool *spool)
{
    size_t unit = 0;
    for (struct extent *extent; (extent = pool_next_extent(spool, &unit));)
        if (extent->is_keepers)
            atomic_fetch_or(&extent->written, EXTENT_SEALED);
}

static bool renew(struct spool *spool, struct keeper_extent *own, size_t record_bytes)
{
    if (!own->extent && spool->has_outside_keeper)
        seal_abandoned(spool);
    keeper_extent_seal(own);
    size_t units = ALIGN_UP(sizeof(struct extent) + record_bytes, SPOOL_UNIT) / SPOOL_UNIT;
    own->extent = pool_open_extent(spool, (unsigned)MIN(units, UNITS_PER_WORD), 0, &own->thread);
    if (own->extent) {
        own->written = sizeof(struct extent);
        own->room = (uint32_t)(MIN(units, UNITS_PER_WORD) * SPOOL_UNIT) - own->written;
    }
    return own->extent;
}

bool spool_add_event(struct spool *spool, const struct event_declaration *type, const void *values,
                     uint64_t ticks)
{
    uint16_t index;
    if (!find_index(spool, type, &index))
        return false;
    struct field_place places[MAX_EVENT_FIELDS];
    struct field_sizes sizes = fields_place(type, places);
    size_t estimate = fields_estimate(places, &sizes, values);
    /* Text that is no UTF-8 grows at most threefold as it is repaired. */
    size_t most = 3 * estimate;
    struct keeper_extent *own = &spool->visit.events;
    struct event_record *record = NULL;
    uint8_t *end = NULL;
    if (own->room >= most || renew(spool, own, most)) {
        record = (struct event_record *)((uint8_t *)own->extent + own->written);
        end = fields_put(record->fields, own->room - sizes.least_room, places, &sizes, values);
    }
    if (!end) {
        spool_count_lost_event(spool, estimate);
        return false;
    }
    uint32_t size = (uint32_t)(end - (uint8_t *)record);
    record->head = (struct record){ size, RECORD_EVENT, index, 0 };
    record->start_ticks = record->end_ticks = ticks;
    own->written += ALIGN_UP(size, 8);
    own->room -= ALIGN_UP(size, 8);
    /* Pairs with read_span in scribe.c. */
    atomic_store_explicit(&own->extent->written, own->written, memory_order_release);
    return true;
}

static uint32_t padded_size(const struct record *record)
{
    return record ? ALIGN_UP(record->size, 8) : 0;
}

bool keeper_extent_add(struct spool *spool, struct keeper_extent *own, const struct record *stack,
                       const struct trace_context *context, const struct record *sample)
{
    uint32_t stack_size = padded_size(stack);
    uint32_t context_size =
        context && trace_context_is_set(context) ? sizeof(struct context_record) : 0;
    uint32_t size = stack_size + context_size + padded_size(sample);
    if ((own->room < size && !renew(spool, own, size)) || own->room < size)
        return false;
    uint8_t *at = (uint8_t *)own->extent + own->written;
    if (stack)
        memcpy(at, stack, stack->size);
    if (context_size)
        *(struct context_record *)(at + stack_size) = context_record_of(*context);
    struct record *copy = memcpy(at + stack_size + context_size, sample, sample->size);
    copy->stack = (uint16_t)(stack ? own->written / 8 : 0);
    own->written += size;
    own->room -= size;
    /* Pairs with read_span in scribe.c. */
    atomic_store_explicit(&own->extent->written, own->written, memory_order_release);
    return true;
}

bool spool_add_sample(struct spool *spool, const struct record *stack,
                      const struct trace_context *context, const struct record *sample)
{
    bool is_added = keeper_extent_add(spool, &spool->visit.events, stack, context, sample);
    if (!is_added)
        spool_count_lost_event(spool, padded_size(stack) + padded_size(sample));
    return is_added;
}

static bool has_new_records(const struct spool *spool)
{
    uint64_t flushes = spool->header->flushes;
    size_t unit = 0;
    for (const struct extent *extent; (extent = pool_next_extent(spool, &unit));) {
        bool is_committed = extent->staged_for && extent->staged_for <= flushes;
        /* This holds for a sealed one too, which waits to be freed. */
        if (extent->written != (is_committed ? extent->staged : extent->drained))
            return true;
    }
    return false;
}

static bool has_new_notices(struct spool *spool)
{
    uint64_t told = spool_progress(spool)->notices;
    struct log_item item;
    for (size_t offset = spool->visit.log_seen; log_next(spool, &offset, &item);) {
        const struct log_notice *notice = log_notice_of(&item);
        if (item.kind == LOG_UNFINISHED || (notice && !(told >> notice->kind % NOTICE_KINDS & 1)))
            return true;
        spool->visit.log_seen = offset;
    }
    return false;
}

bool spool_has_news(struct spool *spool)
{
    return has_new_records(spool) || has_new_notices(spool) ||
           spool_has_new_losses(spool_progress(spool), &spool->header->losses);
}
