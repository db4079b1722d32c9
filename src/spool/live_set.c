#include "spool/live_set.h"

#include "spool/log.h"

#define CELL_BYTES sizeof(((struct live_cell *)0)->bytes)

enum {
    CELLS_PER_ENTRY = 64,
    PART_OF_LOG = 3, /* The rest is for modules, types and unwind tables. */
    READ_TRIES = 4,
};

/* A stack that is too large goes without the names of its generated code. */
static size_t kept_size(const struct stack_record *stack)
{
    if (!stack)
        return 0;
    bool fits = sizeof(struct live_entry) + stack->head.size <= LIVE_ENTRY_MAX_BYTES;
    return fits ? stack->head.size : stack_record_key_size(stack);
}

static void give_back(struct live_set *set, uint32_t cell)
{
    live_cell_at(set->spool, cell)->next = set->first_free;
    set->first_free = cell;
    set->free_count++;
}

static bool grow(struct live_set *set)
{
    struct spool *spool = set->spool;
    if ((set->cell_count + CELLS_PER_ENTRY) * sizeof(struct live_cell) >
        spool->log_bytes / PART_OF_LOG)
        return false;
    struct live_cell *cells = log_reserve(spool, CELLS_PER_ENTRY * sizeof *cells);
    if (!cells)
        return false;
    for (size_t i = CELLS_PER_ENTRY; i--;)
        give_back(set, (uint32_t)((uint8_t *)&cells[i] - spool->log));
    set->cell_count += CELLS_PER_ENTRY;
    log_publish(cells, LOG_LIVE_CELLS);
    return true;
}

bool live_set_make_room(struct live_set *set, const struct stack_record *stack)
{
    while (set->free_count * CELL_BYTES < sizeof(struct live_entry) + kept_size(stack))
        if (!grow(set))
            return false;
    return true;
}

static struct stack_record *stack_in(struct live_cell *first)
{
    return (struct stack_record *)(first->bytes + sizeof(struct live_entry));
}

/* The free cells are linked already, so a block takes the front of that chain. */
uint32_t live_set_add(struct live_set *set, uint64_t serial, const struct live_block *block,
                      const struct stack_record *stack)
{
    uint32_t first = set->first_free;
    struct live_cell *cell = live_cell_at(set->spool, first);
    size_t size = kept_size(stack), done = 0;
    *(struct live_entry *)cell->bytes =
        (struct live_entry){ sizeof(struct live_entry) + size, *block };
    for (size_t at = sizeof(struct live_entry);; at = 0) {
        size_t part = MIN(size - done, CELL_BYTES - at);
        if (part)
            memcpy(cell->bytes + at, (const uint8_t *)stack + done, part);
        set->free_count--;
        if ((done += part) == size)
            break;
        cell = live_cell_at(set->spool, cell->next);
    }
    set->first_free = cell->next;
    cell->next = 0;
    if (stack)
        stack_in(live_cell_at(set->spool, first))->head.size = size & 0xffffff;
    /* Pairs with the first load in read_block. */
    atomic_store_explicit(&live_cell_at(set->spool, first)->serial, serial, memory_order_release);
    return first;
}

void live_set_remove(struct live_set *set, uint32_t first)
{
    atomic_store_explicit(&live_cell_at(set->spool, first)->serial, 0, memory_order_relaxed);
    /* Pairs with the fence in read_block. */
    atomic_thread_fence(memory_order_release);
    for (uint32_t cell = first, next; cell; cell = next) {
        next = live_cell_at(set->spool, cell)->next;
        give_back(set, cell);
    }
}

static bool copy_chain(const struct spool *spool, size_t cell, struct live_entry *out,
                       size_t *bytes_read)
{
    size_t end = MIN(spool->header->log_backed, spool->log_bytes);
    size_t size = READ_ONCE(*(const uint64_t *)live_cell_at(spool, (uint32_t)cell)->bytes);
    if (size < sizeof *out || size > LIVE_ENTRY_MAX_BYTES)
        return false;
    for (size_t done = 0; done < size; done += CELL_BYTES) {
        if (!cell || cell % 8 || cell + sizeof(struct live_cell) > end)
            return false;
        const struct live_cell *from = live_cell_at(spool, (uint32_t)cell);
        memcpy((uint8_t *)out + done, from->bytes, MIN(size - done, CELL_BYTES));
        cell = READ_ONCE(from->next);
        *bytes_read += CELL_BYTES;
    }
    out->size = size;
    return out->block.call < ALLOCATION_CALLS;
}

/* A sequence lock. A block that realloc replaces often gets the same first cell again. */
static bool read_block(const struct spool *spool, uint32_t first, struct live_entry *out,
                       size_t *bytes_read)
{
    const _Atomic uint64_t *serial = &live_cell_at(spool, first)->serial;
    for (unsigned tries = 0; tries < READ_TRIES; tries++) {
        /* Pairs with the store of a new block's serial. */
        uint64_t before = atomic_load_explicit(serial, memory_order_acquire);
        bool is_whole = before && copy_chain(spool, first, out, bytes_read);
        /* Pairs with the fence in live_set_remove. */
        atomic_thread_fence(memory_order_acquire);
        if (atomic_load_explicit(serial, memory_order_relaxed) == before)
            return is_whole;
    }
    return false;
}

bool live_set_read(const struct spool *spool, uint32_t first, struct live_entry *out)
{
    return read_block(spool, first, out, &(size_t){ 0 });
}

bool live_set_next(const struct spool *spool, struct live_cursor *cursor, struct live_entry *out)
{
    /* Only chains that share their cells can give more than the log holds. */
    while (cursor->bytes_read < spool->log_bytes) {
        struct log_item item;
        if (cursor->cell + sizeof(struct live_cell) <= cursor->end) {
            uint32_t first = (uint32_t)cursor->cell;
            cursor->cell += sizeof(struct live_cell);
            if (read_block(spool, first, out, &cursor->bytes_read))
                return true;
        } else if (!log_next(spool, &cursor->log_offset, &item)) {
            break;
        } else if (item.kind == LOG_LIVE_CELLS) {
            cursor->cell = (size_t)((const uint8_t *)item.content - spool->log);
            cursor->end = cursor->cell + item.size;
        }
    }
    return false;
}

const struct stack_record *live_entry_stack(const struct live_entry *entry)
{
    const struct stack_record *stack = (const struct stack_record *)(entry + 1);
    size_t size = entry->size - sizeof *entry;
    bool is_whole = size >= sizeof *stack && stack->head.size == size &&
                    stack->frame_count <= MAX_RAW_FRAMES && stack_record_key_size(stack) <= size;
    return is_whole ? stack : NULL;
}
