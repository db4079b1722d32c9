/* The path of an event from its caller into the spool. */
#define FLYREC_NO_INLINE

#include "capture/commit.h"

#include "base/hash.h"
#include "capture/builtin.h"
#include "capture/context.h"
#include "capture/trace.h"
#include "event_types/recorder.h"

struct commit {
    const struct event *event;
    const void *values;
    uint64_t start;
    uint64_t end;
    struct registers caller; /* Without a pc there is no stack. */
    const struct java_label *class_name;
};

static ALWAYS_INLINE bool write_event(struct writer *writer, uint8_t *at, uint16_t stack,
                                      const struct commit *commit)
{
    const struct event *event = commit->event;
    at = context_write(writer, at);
    if (unlikely(!at))
        return false;
    size_t room = writer_room(writer, at);
    if (unlikely(room < event->sizes.least_room))
        return false;
    struct event_record *record = (struct event_record *)at;
    uint8_t *end = fields_put(record->fields, room - event->sizes.least_room, event->fields,
                              &event->sizes, commit->values);
    if (unlikely(!end))
        return false;
    /* Assigning bit-fields in place would wait for a read of the cache line. */
    struct record head = { (uint32_t)(end - at), RECORD_EVENT, event->index, stack };
    __builtin_memcpy(&record->head, &head, sizeof head);
    record->start_ticks = commit->start;
    record->end_ticks = commit->end;
    writer_publish(writer, end);
    return true;
}

static ALWAYS_INLINE struct remembered_stack *memory_for(struct thread *thread,
                                                         const struct registers *caller)
{
    return &thread->stacks[((caller->pc ^ caller->sp << 8) * HASH_ODD_A >> 32) % REMEMBERED_STACKS];
}

static ALWAYS_INLINE uint64_t trim_of(const struct commit *commit)
{
    return commit->caller.pc ? atomic_load_explicit(&commit->event->trim, memory_order_relaxed) : 0;
}

/* The place of the caller's stack in the outermost writer's extent, or 0. */
static ALWAYS_INLINE uint16_t recall_stack(struct thread *thread, struct registers caller,
                                           uint64_t trim)
{
    struct remembered_stack *remembered = memory_for(thread, &caller);
    if (remembered->extent_serial != thread->writers->serial || remembered->trim != trim ||
        !walk_memo_matches(&thread->walk, &remembered->memo, &caller))
        return 0;
    remembered->memo.misses = 0;
    return remembered->place;
}

/* Returns where the event goes, or NULL. Only the outermost writer remembers stacks: a signal
 * handler must not change what that one is reading. */
static NOINLINE uint8_t *write_stack(struct thread *thread, struct writer *writer,
                                     const struct commit *commit, uint16_t *place, bool *withdrawn)
{
    struct registers here = registers_here();
    struct remembered_stack *remembered = memory_for(thread, &commit->caller);
    struct trace_request request = { &commit->caller, .rule = &commit->event->trim };
    if (commit->caller.context) {
        request.interrupted = true;
    } else if (((union trim_word){ commit->event->trim }).untrimmed) {
        request.start = &here;
    } else if (writer == thread->writers) {
        remembered->extent_serial = 0;
        request.memo = walk_memo_is_worth_filling(&remembered->memo) ? &remembered->memo : NULL;
    }
    uint8_t *at = trace_write(thread, writer, &request, place);
    *withdrawn = request.used.bits == TRIM_WITHDRAWN;
    if (at && request.memo) {
        remembered->trim = request.used.bits;
        remembered->place = *place;
        remembered->extent_serial = writer->serial;
    }
    return at;
}

static bool try_write(struct thread *thread, struct writer *writer, const struct commit *commit)
{
    uint16_t place = 0;
    bool withdrawn = false;
    uint8_t *at =
        trim_of(commit) ? write_stack(thread, writer, commit, &place, &withdrawn) : writer->next;
    if (commit->class_name)
        at = trace_write_name(writer, at, NAME_OF_CLASS, commit->class_name);
    return withdrawn || (at && write_event(writer, at, place, commit));
}

static NOINLINE void lose(const struct commit *commit)
{
    struct spool *spool = process_spool_if_made();
    if (spool)
        spool_count_lost_event(
            spool, fields_estimate(commit->event->fields, &commit->event->sizes, commit->values));
}

static NOINLINE void record(const struct commit *commit, struct write_mark *mark)
{
    struct thread *thread = thread_current();
    struct writer *writer = likely(thread) ? thread_enter(thread, mark) : NULL;
    if (unlikely(!writer)) {
        lose(commit);
        return;
    }
    if (unlikely(thread_name_is_stale(thread, commit->end)))
        thread_refresh_name(thread, writer, commit->end);
    while (unlikely(!try_write(thread, writer, commit))) {
        if (!writer_renew(writer, &thread->label, &thread->java)) {
            lose(commit);
            break;
        }
    }
    thread_share_extent(thread, writer, commit->end);
    thread_leave(thread, writer);
}

static ALWAYS_INLINE bool write_quickly(struct thread *thread, const struct commit *commit)
{
    if (unlikely(!thread_is_current(thread) || thread_name_is_stale(thread, commit->end)))
        return false;
    struct writer *writer = thread->writers;
    uint64_t trim = trim_of(commit);
    uint16_t place = trim ? recall_stack(thread, commit->caller, trim) : 0;
    return (place || !trim) && write_event(writer, writer->next, place, commit);
}

/* The usual case: no commit was interrupted, the stack is known, and there is room. */
static ALWAYS_INLINE bool record_quickly(const struct commit *commit, struct write_mark *mark)
{
    struct thread *thread = this_thread;
    if (unlikely(!thread || thread->marks[0]))
        return false;
    struct writer *writer = thread_occupy(thread, 0, mark);
    bool is_written = write_quickly(thread, commit);
    thread_leave(thread, writer);
    return is_written;
}

static ALWAYS_INLINE bool is_wanted(struct event *event, uint64_t start, uint64_t end)
{
    uint64_t threshold_ns = atomic_load_explicit(&event->threshold_ns, memory_order_relaxed);
    if (threshold_ns && ticks_to_ns(end - start) < threshold_ns)
        return false;
    return likely(!throttle_is_on(&event->throttle)) ||
           throttle_admits(&event->throttle, ticks_to_ns(end - MIN(end, tick_source.origin.ticks)));
}

/* The walk starts from the registers of whoever called the exported function that this is inlined
 * into. flyrec's own frames are thus never met, however many there are. */
static ALWAYS_INLINE void commit_from_caller(flyrec_event *handle, uint64_t start,
                                             const void *values)
{
    struct event *event = (struct event *)handle;
    if (unlikely(!event_is_enabled(event)))
        return;
    if (unlikely(!values) && !event->sizes.count)
        /* An event without fields needs no values. Replace NULL, which below means missing
         * values. */
        values = "";
    uint64_t end = ticks_now();
    struct commit commit = { event, values, start && start < end ? start : end, end,
                             .caller = registers_of_caller() };
    if (!is_wanted(event, commit.start, end))
        return;
    struct write_mark mark;
    if (likely(values && record_quickly(&commit, &mark)))
        return;
    /* Pass a copy, so that the compiler can keep `commit` in registers on the quick path. */
    struct commit copy = commit;
    if (values)
        record(&copy, &mark);
    else
        lose(&copy);
}

void flyrec_commit(flyrec_event *event, flyrec_ticks start, const void *values)
{
    commit_from_caller(event, start, values);
}

FLYREC_API __typeof__(flyrec_commit) flyrec_commit_enabled __attribute__((alias("flyrec_commit")));

void flyrec_emit(flyrec_event *event, const void *values)
{
    commit_from_caller(event, 0, values);
}

void flyrec_trigger(const char *reason)
{
    struct event *event = (struct event *)builtin_event(BUILTIN_TRIGGER);
    uint64_t now = ticks_now();
    struct commit commit = { event, &(struct program_trigger){ reason }, now, now,
                             .caller = registers_of_caller() };
    struct write_mark mark;
    if (event_is_enabled(event) && is_wanted(event, now, now))
        record(&commit, &mark);
}

bool flyrec_enabled(const flyrec_event *event)
{
    return event_is_enabled((const struct event *)event);
}

flyrec_ticks flyrec_now(void)
{
    return ticks_now();
}

flyrec_ticks flyrec_begin(const flyrec_event *event)
{
    return event_is_enabled((const struct event *)event) ? ticks_now() : 0;
}

void commit_builtin_at(struct event *event, uint64_t ticks, const void *values)
{
    if (event_is_enabled(event))
        record(&(struct commit){ event, values, ticks, .end = ticks }, &(struct write_mark){ 0 });
}

void commit_builtin(struct event *event, const void *values)
{
    if (event_is_enabled(event))
        commit_builtin_at(event, ticks_now(), values);
}

void commit_interrupted(struct event *event, const void *values, const void *context)
{
    if (!event_is_enabled(event))
        return;
    uint64_t now = ticks_now();
    record(&(struct commit){ event, values, now, now, .caller = registers_from_context(context) },
           &(struct write_mark){ 0 });
}

bool commit_admits(const struct timed_commit *commit)
{
    return event_is_enabled(commit->event) &&
           is_wanted(commit->event, commit->start_ticks, commit->end_ticks);
}

void commit_admitted(const struct timed_commit *commit, const void *values)
{
    record(&(struct commit){ commit->event, values, commit->start_ticks, commit->end_ticks,
                             *commit->caller, commit->class_name },
           &(struct write_mark){ 0 });
}
