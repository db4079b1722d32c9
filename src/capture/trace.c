#include "capture/trace.h"

#include "runtimes/runtime.h"

/* With less room than this, a walk would most likely have to be done again. */
enum { USUAL_FRAMES = 48 };

enum { CACHE_LINE = 64 };

/* Copies the rule's filter. The copy fails if the slot was reused, but the rule has changed by
 * then, so a retry makes progress. */
static size_t add_filter(struct trace_request *request, char *to, size_t room)
{
    for (;;) {
        size_t size = 0;
        /* Pairs with the store of `trim` in event.c, which publishes the filter. */
        request->used.bits = atomic_load_explicit(request->rule, memory_order_acquire);
        if (!request->used.filter || filters_copy(request->used, to, room, &size))
            return size;
    }
}

/* Frames and notes both grow during the walk, so each gets a part. Returns the size of the first.
 */
static size_t set_aside_notes(struct frame_notes *notes, const struct writer *writer, size_t room)
{
    size_t first_part = ALIGN_UP(room / 4, 8);
    notes->start = notes->next = writer->next + first_part;
    notes->end = writer->limit;
    return first_part;
}

/* What this thread's notes have lately needed. Hundreds of Java frames cost far more to walk twice
 * than a larger extent does. Each refusal lowers it, so that it cannot keep a stack out for good.
 */
static THREAD_LOCAL size_t usual_notes_size;

static bool has_room_for_usual(const struct frame_notes *notes)
{
    if ((size_t)(notes->end - notes->start) >= usual_notes_size)
        return true;
    usual_notes_size -= usual_notes_size / 32 + 1;
    return false;
}

static void learn_usual(const struct frame_notes *notes)
{
    size_t size = (size_t)(notes->next - notes->start);
    size = MIN(size + size / 2, MAX_EXTENT_BYTES / 4);
    usual_notes_size = MAX(size, usual_notes_size - usual_notes_size / 8);
}

uint8_t *trace_write_name(const struct writer *writer, uint8_t *at, enum name_role role,
                          const struct java_label *label)
{
    size_t size = offsetof(struct name_record, label.name) + label->name_size;
    if (!at || writer_room(writer, at) < ALIGN_UP(size, 8))
        return NULL;
    struct record head = { (uint32_t)size & 0xffffff, RECORD_NAME, (uint16_t)role, 0 };
    memcpy(at, &head, sizeof head);
    memcpy(at + sizeof head, label, size - sizeof head);
    return at + ALIGN_UP(size, 8);
}

static NOINLINE uint8_t *name_virtual_thread(const struct writer *writer, uint8_t *at)
{
    struct java_label label = { 0 };
    FOR_EACH_RUNTIME (runtime, own_runtimes, name_virtual_thread)
        if (runtime->name_virtual_thread(0, &label))
            return trace_write_name(writer, at, NAME_OF_VIRTUAL_THREAD, &label);
    return at;
}

uint8_t *trace_write(struct thread *thread, struct writer *writer, struct trace_request *request,
                     uint16_t *place)
{
    struct stack_record *stack = (struct stack_record *)writer->next;
    size_t room = writer_room(writer, writer->next);
    if (room < sizeof *stack + USUAL_FRAMES * sizeof(raw_frame))
        return NULL;

    struct frame_notes notes = { 0 };
    size_t frames_room = walk_needs_notes ? set_aside_notes(&notes, writer, room) : room;
    if (frames_room < sizeof *stack + USUAL_FRAMES * sizeof(raw_frame) ||
        !has_room_for_usual(&notes))
        return NULL;
    uint32_t capacity =
        (uint32_t)MIN((frames_room - sizeof *stack) / sizeof(raw_frame), MAX_RAW_FRAMES);
    uint32_t callees = MIN(request->callee_count, USUAL_FRAMES - 1);
    for (uint32_t i = 0; i < callees; i++)
        stack->frames[i] = request->callees[i];
    struct walk_result walk =
        walk_stack(&thread->walk, request->start, request->interrupted, stack->frames + callees,
                   capacity - callees, request->memo, &notes);
    walk.count += callees;
    if (walk_needs_notes)
        learn_usual(&notes);
    /* Where even the largest extent cannot hold the notes, the outermost frames go without. */
    if ((walk.end == WALK_TOO_DEEP && capacity < MAX_RAW_FRAMES) ||
        (notes.is_full && room < MAX_EXTENT_BYTES - sizeof(struct extent)))
        return NULL;
    size_t size = sizeof *stack + walk.count * sizeof(raw_frame);
    size_t filter_size = add_filter(request, (char *)stack + size, frames_room - size);
    if ((size += filter_size) > frames_room)
        return NULL;
    if (notes.next != notes.start) {
        size = ALIGN_UP(size, 8);
        memmove((char *)stack + size, notes.start, (size_t)(notes.next - notes.start));
        size += (size_t)(notes.next - notes.start);
    }
    *place = walk.count && request->used.depth ? writer_place(writer, stack) : 0;
    if (!*place)
        return writer->next;

    /* Prefetch the room for the next stack, which would otherwise stall on each cache line that the
     * scribe has read before. */
    for (size_t ahead = size; ahead < MIN(2 * size + CACHE_LINE, room); ahead += CACHE_LINE)
        __builtin_prefetch((char *)stack + ahead + CACHE_LINE, 1);

    *stack = (struct stack_record){
        .head = { .size = (uint32_t)size, .kind = RECORD_STACK },
        .frame_count = (uint16_t)walk.count,
        .skip = request->used.skip,
        .filter_size = (uint16_t)filter_size,
        .depth = request->used.depth,
        .truncated = walk.end != WALK_ROOT,
        .untrimmed = request->used.untrimmed,
    };
    uint8_t *end = writer->next + ALIGN_UP(size, 8);
    return notes.has_java_frames ? name_virtual_thread(writer, end) : end;
}
