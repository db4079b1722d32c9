#include "wall/sleeper.h"

#include "base/clock.h"
#include "base/heap.h"
#include "thread_dump/thread_stack.h"

#include <errno.h>

enum { LARGEST_WINDOW = 128 * KIB };

#define LEAST_PATIENCE_NS (50 * NS_PER_MS)
#define MOST_PATIENCE_NS (10 * NS_PER_S)

struct wall_room {
    struct stack_window window;
    struct stack_room stack;
    uint8_t bytes[LARGEST_WINDOW];
};

/* The words that a walk has read, and then its stack record. */
struct sleeper_memo {
    uintptr_t sp, pc;
    uint32_t count, stack_size;
    struct memo_word {
        uintptr_t offset, value;
    } words[];
};

/* What lies beyond the stack must not be touched, for it could be a file or under userfaultfd. So
 * only a range that a whole walk has crossed is copied, or else one page. */
int sleeper_copy(struct sleeper *sleeper, struct wall_host *host, const struct blocked_call *call)
{
    struct wall_shared *shared = host->shared;
    struct address_space *space = host->space(host);
    if (!shared->room && !(shared->room = heap_alloc(sizeof *shared->room)))
        return -ENOMEM;
    struct stack_window *window = &shared->room->window;
    bool is_known = call->sp >= (sleeper->low & -MIN_PAGE_BYTES) && call->sp < sleeper->high;
    window->size = is_known ? MIN(sleeper->high - call->sp, LARGEST_WINDOW)
                            : MIN_PAGE_BYTES - call->sp % MIN_PAGE_BYTES;
    window->start = call->sp;
    window->bytes = shared->room->bytes;
    if (space->read(space, shared->room->bytes, call->sp, window->size))
        return 0;
    sleeper->high = 0;
    return -EFAULT;
}

static bool matches(const struct sleeper_memo *memo, const struct stack_window *window,
                    const struct blocked_call *call)
{
    if (!memo || memo->sp != call->sp || memo->pc != call->pc)
        return false;
    for (const struct memo_word *word = memo->words; word < memo->words + memo->count; word++)
        if (word->offset + sizeof word->value > window->size ||
            memcmp(window->bytes + word->offset, &word->value, sizeof word->value) != 0)
            return false;
    return true;
}

static void remember(struct sleeper *sleeper, const struct stack_window *window,
                     const struct blocked_call *call, const struct buffer *stack)
{
    struct sleeper_memo **place = &sleeper->memos[sleeper->memos_made++ % SLEEPER_MEMOS];
    heap_free(*place);
    struct sleeper_memo *memo = *place =
        heap_alloc(sizeof *memo + window->read_count * sizeof *memo->words + stack->size);
    if (!memo)
        return;
    *memo = (struct sleeper_memo){ call->sp, call->pc, window->read_count, (uint32_t)stack->size };
    for (uint32_t i = 0; i < memo->count; i++) {
        memo->words[i].offset = window->reads[i];
        memcpy(&memo->words[i].value, window->bytes + window->reads[i], sizeof(uintptr_t));
    }
    memcpy(memo->words + memo->count, stack->data, stack->size);
}

static void give_spool_ids(struct wall_host *host, raw_frame *frames, uint32_t count)
{
    for (raw_frame *frame = frames; frame < frames + count; frame++) {
        unsigned id = frame_module(*frame);
        if (id && id != NOTED_MODULE)
            *frame = frame_make(host->spool_module(host, id), frame_address(*frame)) |
                     (*frame & FRAME_INTERRUPTED);
    }
}

static struct walk_result walk_once(struct wall_host *host, const struct blocked_call *call,
                                    int tid, struct frame_notes *notes)
{
    struct wall_room *room = host->shared->room;
    room->window.reach = room->window.start;
    room->window.read_count = 0;
    room->window.was_left = false;
    *notes = frame_notes_in(room->stack.note_bytes, sizeof room->stack.note_bytes);
    return blocked_call_walk(call, tid, host->space(host), &room->window, room->stack.frames,
                             MAX_STACK_DEPTH, notes);
}

static bool is_understood(const struct wall_room *room, struct walk_result walk)
{
    for (uint32_t i = 0; i < walk.count; i++)
        if (!frame_module(room->stack.frames[i]))
            return false;
    return walk.end == WALK_ROOT;
}

bool sleeper_walk(struct sleeper *sleeper, struct wall_host *host,
                  const struct wall_settings *settings, const struct blocked_call *call, int tid,
                  struct buffer *stack)
{
    struct wall_room *room = host->shared->room;
    struct stack_window *window = &room->window;
    buffer_clear(stack);
    for (size_t i = 0; i < SLEEPER_MEMOS; i++) {
        const struct sleeper_memo *memo = sleeper->memos[i];
        if (matches(memo, window, call)) {
            buffer_add(stack, memo->words + memo->count, memo->stack_size);
            return true;
        }
    }
    struct frame_notes notes;
    struct walk_result walk = walk_once(host, call, tid, &notes);
    /* A library may have been loaded since the mappings were read. */
    if (!is_understood(room, walk) && clock_monotonic_ns() >= host->relearn_ns) {
        host->forget(host);
        walk = walk_once(host, call, tid, &notes);
        host->patience_ns = is_understood(room, walk)
                                ? 0
                                : MIN(2 * host->patience_ns + LEAST_PATIENCE_NS, MOST_PATIENCE_NS);
        host->relearn_ns = clock_monotonic_ns() + host->patience_ns;
    }
    bool is_lasting = is_understood(room, walk);
    if (host->spool_module)
        give_spool_ids(host, room->stack.frames, walk.count);
    stack_record_make(stack, &settings->trimming, room->stack.frames, walk.count,
                      walk.end != WALK_ROOT, &notes);
    if (walk.end == WALK_ROOT) {
        sleeper->low = window->reach == sleeper->high ? MIN(sleeper->low, call->sp) : call->sp;
        sleeper->high = window->reach;
    }
    /* The names of generated code depend on more than the stack. */
    if (!window->was_left && window->read_count <= MAX_WINDOW_READS && notes.next == notes.start &&
        is_lasting && stack->size)
        remember(sleeper, window, call, stack);
    return !window->was_left;
}

void sleeper_forget(struct sleeper *sleeper)
{
    for (size_t i = 0; i < SLEEPER_MEMOS; i++)
        heap_free(sleeper->memos[i]);
    *sleeper = (struct sleeper){ .low = sleeper->low, .high = sleeper->high };
}

void wall_shared_free(struct wall_shared *shared)
{
    heap_free(shared->room);
    shared->room = NULL;
    socket_names_free(&shared->sockets);
}
