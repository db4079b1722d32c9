#include "capture/context.h"

#include "arch/cpu.h"
#include "base/clock.h"
#include "capture/process_spool.h"
#include "flyrec.h"
#include "protocol/spool_control.h"
#include "tracing/tls.h"

#define LOOK_AGAIN_NS (100 * NS_PER_MS)

/* A thread may leave its handler for good, or be left behind by a fork. */
#define SEARCH_PATIENCE_NS (10 * NS_PER_S)

struct context_places context_places;

static THREAD_LOCAL struct {
    struct thread_context record;
    uint8_t changes;
} own;

static struct tls_search search = { .name = "otel_thread_ctx_v1" };
static _Atomic uint64_t next_search_ticks;
static int64_t proven_offset; /* Was found under the loader's lock, so every thread has it. */

void context_publish(struct spool *spool)
{
    if (!spool || !context_places.is_used)
        return;
    struct context_places *shared = &spool_control(spool)->contexts;
    shared->own = context_places.own;
    shared->exported.offset = context_places.exported.offset;
    shared->exported.module = context_places.exported.module;
    shared->robust_list = context_places.robust_list;
    shared->is_used = true;
}

static void begin_use(void)
{
    if (!context_places.is_used)
        context_places.is_used = true;
    context_publish(process_spool_if_made());
}

void context_init(void)
{
    context_places.robust_list = tls_robust_list_offset();
    tls_search_begin(&search, &context_places.exported);
    proven_offset = context_places.exported.module ? 0 : context_places.exported.offset;
    if (search.is_found)
        begin_use();
}

void context_follow_libraries(uint64_t ticks)
{
    uint64_t due = next_search_ticks;
    if (ticks < due || !atomic_compare_exchange_strong(&next_search_ticks, &due,
                                                       ticks + ticks_from_ns(SEARCH_PATIENCE_NS)))
        return;
    tls_search_again(&search, &context_places.exported);
    if (search.is_found || context_places.is_used)
        begin_use();
    next_search_ticks = ticks + ticks_from_ns(LOOK_AGAIN_NS);
}

uint8_t *context_write_if_set(const struct writer *writer, uint8_t *at)
{
    struct trace_context context = own.record.ids;
    if (!own.record.valid)
        context_read_own_exported(&context_places, proven_offset, &context);
    if (!at || !trace_context_is_set(&context))
        return at;
    if (writer_room(writer, at) < sizeof(struct context_record))
        return NULL;
    *(struct context_record *)at = context_record_of(context);
    return at + sizeof(struct context_record);
}

static NOINLINE void note_first_set(void)
{
    context_places.own = (char *)&own.record - (char *)cpu_thread_pointer();
    begin_use();
}

void flyrec_context_clear(void)
{
    own.record.valid = 0;
}

/* A sample in the middle finds the record invalid. A handler's own call makes this one start again.
 */
void flyrec_context_set(const void *trace_id, const void *span_id)
{
    static const struct trace_context none;
    if (unlikely(!atomic_load_explicit(&context_places.own, memory_order_relaxed)))
        note_first_set();
    for (;;) {
        uint8_t change = ++own.changes;
        own.record.valid = 0;
        atomic_signal_fence(memory_order_seq_cst);
        __builtin_memcpy(own.record.ids.trace_id, trace_id ? trace_id : &none, TRACE_ID_BYTES);
        __builtin_memcpy(own.record.ids.span_id, span_id ? span_id : &none, SPAN_ID_BYTES);
        atomic_signal_fence(memory_order_seq_cst);
        if (likely(change == own.changes))
            break;
    }
    own.record.valid = 1;
}
