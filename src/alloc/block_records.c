#include "alloc/block_records.h"

#include "capture/builtin.h"
#include "capture/context.h"
#include "capture/trace.h"
#include "event_types/scribe.h"

static struct event *event_of(enum scribe_event event)
{
    return builtin_event(scribe_types[event].declaration.id);
}

struct writing {
    struct thread *thread;
    struct writer *writer; /* NULL if there is none to be had. */
    struct write_mark mark;
};

static void begin(struct writing *writing)
{
    struct thread *thread = writing->thread = thread_current();
    writing->writer = thread ? thread_enter(thread, &writing->mark) : NULL;
    uint64_t now = ticks_now();
    if (writing->writer && thread_name_is_stale(thread, now))
        thread_refresh_name(thread, writing->writer, now);
}

static bool renew(const struct writing *writing)
{
    return writer_renew(writing->writer, &writing->thread->label, &writing->thread->java);
}

static void end(const struct writing *writing)
{
    if (writing->writer) {
        thread_share_extent(writing->thread, writing->writer, ticks_now());
        thread_leave(writing->thread, writing->writer);
    }
    /* Nobody else would free what a late destructor has made the thread take again. */
    if (thread_is_ending && !thread_is_writing())
        thread_detach();
}

/* False if it does not fit. *stack lies in the extent, or is NULL. */
static bool write_allocation(const struct writing *writing, struct live_block *block,
                             const struct registers *caller, struct stack_record **stack)
{
    struct writer *writer = writing->writer;
    struct trace_request request = { caller, .rule = &event_of(SCRIBE_ALLOCATION_SAMPLE)->trim };
    uint16_t place = 0;
    uint8_t *at =
        *request.rule ? trace_write(writing->thread, writer, &request, &place) : writer->next;
    at = context_write(writer, at);
    if (!at || writer_room(writer, at) < sizeof(struct allocation_record))
        return false;
    *stack = place ? (struct stack_record *)writer->next : NULL;
    if (*stack)
        (*stack)->head.type = STACK_OF_ALLOCATION;
    struct allocation_record record = {
        { sizeof record, RECORD_ALLOCATION, (uint16_t)block->call, place },
        block->ticks,
        block->address,
        block->bytes,
        block->weight_bytes,
    };
    *(struct allocation_record *)at = record;
    writer_publish(writer, at + sizeof record);
    return true;
}

void block_record_allocation(struct live_block block, const struct registers *caller)
{
    struct writing writing;
    struct stack_record *stack = NULL;
    begin(&writing);
    block.ticks = ticks_now();
    block.thread = writing.thread ? writing.thread->label : (struct thread_label){ 0 };
    bool is_written = writing.writer;
    while (is_written && !write_allocation(&writing, &block, caller, &stack))
        is_written = renew(&writing);
    /* The stack stays where it is until this thread gives the extent up. */
    if (!live_blocks_add(block, stack) || !is_written)
        spool_count_lost_event(process_spool_if_made(), sizeof(struct allocation_record));
    end(&writing);
}

void block_record_free(const struct live_block *block, const struct stack_record *stack)
{
    /* The parent tells of its own blocks. */
    if (block->is_inherited || !event_is_enabled(event_of(SCRIBE_FREE)) ||
        !event_is_enabled(event_of(SCRIBE_ALLOCATION_SAMPLE)))
        return;
    struct writing writing;
    begin(&writing);
    struct writer *writer = writing.writer;
    size_t stack_size = stack ? ALIGN_UP(stack->head.size, 8) : 0;
    size_t size = stack_size + sizeof(struct free_record);
    bool has_room = writer;
    while (has_room && writer_room(writer, writer->next) < size)
        has_room = renew(&writing);
    if (has_room) {
        uint16_t place = stack ? writer_place(writer, writer->next) : 0;
        if (stack)
            memcpy(writer->next, stack, stack->head.size);
        *(struct free_record *)(writer->next + stack_size) = (struct free_record){
            { sizeof(struct free_record), RECORD_FREE, 0, place }, ticks_now(), *block
        };
        writer_publish(writer, writer->next + size);
    } else {
        spool_count_lost_event(process_spool_if_made(), size);
    }
    end(&writing);
}
