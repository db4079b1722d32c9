#include "spool/log.h"

#include <string.h>

#define LOG_STEP_BYTES (8 * KIB)

/* Another process may have backed more of the log than this one has mapped. */
static bool back_up_to(struct spool *spool, size_t end)
{
    for (size_t wanted = spool->log_wanted;
         wanted < end && !atomic_compare_exchange_weak(&spool->log_wanted, &wanted, end);) {
    }
    size_t mapped = spool->log_bytes;
    uint64_t backed = atomic_load(&spool->header->log_backed);
    if (end > mapped || end <= backed)
        return end <= mapped;
    end = MIN(end + LOG_STEP_BYTES, mapped);
    if (!spool_back(spool->log + backed, end - backed))
        return false;
    while (backed < end &&
           !atomic_compare_exchange_weak(&spool->header->log_backed, &backed, end)) {
    }
    return true;
}

void *log_reserve(struct spool *spool, size_t size)
{
    size = ALIGN_UP(sizeof(struct log_entry) + size, 8);
    for (size_t at = atomic_load(&spool->log_hint); back_up_to(spool, at + size);) {
        struct log_entry *entry = (struct log_entry *)(spool->log + at);
        uint32_t taken = 0;
        if (atomic_compare_exchange_strong(&entry->size, &taken, (uint32_t)size)) {
            atomic_store(&spool->log_hint, at + size);
            return entry + 1;
        }
        if (taken % 8)
            return NULL;
        at += taken;
    }
    return NULL;
}

void log_publish(void *content, enum log_kind kind)
{
    /* Pairs with the load of `kind` below. */
    atomic_store_explicit(&((struct log_entry *)content - 1)->kind, kind, memory_order_release);
}

bool log_append(struct spool *spool, enum log_kind kind, const void *content, size_t size)
{
    void *room = log_reserve(spool, size);
    if (room) {
        memcpy(room, content, size);
        log_publish(room, kind);
    }
    return room != NULL;
}

bool log_add_notice(struct spool *spool, uint64_t ticks, uint64_t kind, const char *text, int cause)
{
    size_t capacity = strlen(text) + sizeof ": " + (cause ? strlen(error_describe(cause)) : 0);
    struct log_notice *notice = log_reserve(spool, sizeof *notice + capacity);
    if (!notice)
        return false;
    *notice = (struct log_notice){ ticks, kind };
    error_spell_out(notice->text, capacity, text, cause);
    log_publish(notice, LOG_NOTICE);
    return true;
}

bool log_next(const struct spool *spool, size_t *offset, struct log_item *item)
{
    size_t end = atomic_load(&spool->header->log_backed);
    end = MIN(end, spool->log_bytes);
    if (*offset + sizeof(struct log_entry) > end)
        return false;
    struct log_entry *entry = (struct log_entry *)(spool->log + *offset);
    size_t size = atomic_load(&entry->size);
    if (!size || size % 8 || size > end - *offset)
        return false;
    /* Pairs with log_publish. */
    *item = (struct log_item){ atomic_load_explicit(&entry->kind, memory_order_acquire), entry + 1,
                               size - sizeof *entry };
    *offset += size;
    return true;
}

const struct log_notice *log_notice_of(const struct log_item *item)
{
    const struct log_notice *notice = item->content;
    bool whole = item->kind == LOG_NOTICE && item->size > sizeof *notice &&
                 notice->kind < NOTICE_KINDS &&
                 memchr(notice->text, '\0', item->size - sizeof *notice);
    return whole ? notice : NULL;
}

bool log_copy_next(const struct spool *spool, size_t *offset, struct log_item *item,
                   struct buffer *copy)
{
    if (!log_next(spool, offset, item))
        return false;
    buffer_clear(copy);
    /* These are still being written. */
    if (item->kind == LOG_UNFINISHED || item->kind == LOG_LIVE_CELLS)
        item->size = 0;
    buffer_add(copy, item->content, item->size);
    item->content = copy->data;
    return !copy->failed;
}

bool log_program(struct spool *spool, int parent_pid, const char *command_line, size_t size)
{
    struct log_program *program =
        log_reserve(spool, sizeof *program + sizeof FLYREC_VERSION + size + 1);
    if (!program)
        return false;
    program->parent_pid = (uint32_t)parent_pid;
    memcpy(program->texts, FLYREC_VERSION, sizeof FLYREC_VERSION);
    memcpy(program->texts + sizeof FLYREC_VERSION, command_line, size);
    log_publish(program, LOG_PROGRAM);
    return true;
}
