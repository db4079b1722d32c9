#include "tools/analysis/profile/selection_spans.h"

#include "base/text.h"
#include "tools/analysis/profile/cpu_samples.h"
#include "tools/analysis/profile/selection_fields.h"

#include <errno.h>
#include <stdlib.h>

#define ALL_THREADS "all:"

struct span {
    struct thread_identity thread;
    int64_t first_ns, last_ns;
};

struct search {
    struct event_test test;
    bool wants_all_threads;
    _Atomic bool has_other_than_pauses;
    struct selection of_types;
    struct buffer *spans;
};

const char *spans_types(const char *during)
{
    return during + (text_starts_with(during, ALL_THREADS) ? strlen(ALL_THREADS) : 0);
}

static void add_span(struct search *search, struct selector *selector, struct jfr_value event,
                     struct buffer *spans)
{
    uint64_t ns = amount_named(event, "duration");
    const struct chunk_thread *thread = selector_thread(selector, event);
    if ((!thread && !search->wants_all_threads) ||
        (search->test.has_threshold && ns <= search->test.threshold_ns))
        return;
    if (!search->has_other_than_pauses && !strstr(event.type->name, "jdk.GCPhasePause"))
        search->has_other_than_pauses = true;
    struct span span = { .first_ns = selector_start(selector, event) };
    if (thread)
        span.thread = thread->identity;
    else
        span.thread.process =
            jfr_integer(jfr_get(event, selector->types[event.type->index].process));
    if (__builtin_add_overflow(span.first_ns, ns, &span.last_ns))
        span.last_ns = INT64_MAX;
    buffer_add(spans, &span, sizeof span);
}

static int search_chunk(struct chunk_job *job)
{
    struct search *search = job->context;
    struct buffer spans = { 0 };
    struct selector selector;
    int failure = selector_open(&selector, &search->of_types, job);
    struct jfr_event event;
    for (struct jfr_events events = jfr_events_of(&job->chunk);
         !failure && jfr_next_event(&events, &event);)
        if (selector_keeps(&selector, event.value))
            add_span(search, &selector, event.value, &spans);
    selector_close(&selector);
    if (!failure)
        failure = job_take_turn(job);
    if (!failure) {
        buffer_add(search->spans, spans.data, spans.size);
        job->chunk.out_of_memory |= spans.failed || search->spans->failed;
    }
    buffer_free(&spans);
    return failure;
}

static bool same_thread(struct thread_identity a, struct thread_identity b)
{
    return a.process == b.process && a.id == b.id;
}

static int by_thread_and_start(const void *left, const void *right)
{
    const struct span *a = left;
    const struct span *b = right;
    if (a->thread.process != b->thread.process)
        return a->thread.process < b->thread.process ? -1 : 1;
    if (a->thread.id != b->thread.id)
        return a->thread.id < b->thread.id ? -1 : 1;
    return (a->first_ns > b->first_ns) - (a->first_ns < b->first_ns);
}

static void join_overlaps(struct buffer *buffer)
{
    struct span *spans = BUFFER_ITEMS(buffer, struct span);
    size_t count = BUFFER_COUNT(buffer, struct span);
    if (!count)
        return;
    qsort(spans, count, sizeof *spans, by_thread_and_start);
    struct span *last = spans;
    for (size_t i = 1; i < count; i++) {
        if (same_thread(last->thread, spans[i].thread) && spans[i].first_ns <= last->last_ns)
            last->last_ns = MAX(last->last_ns, spans[i].last_ns);
        else
            *++last = spans[i];
    }
    buffer->size = (size_t)(last + 1 - spans) * sizeof *spans;
}

static struct thread_identity widen(const struct selection *selection,
                                    struct thread_identity thread)
{
    return (struct thread_identity){ selection->spans_hold_for_processes ? 0 : thread.process,
                                     selection->spans_hold_for_threads ? 0 : thread.id };
}

/* A JVM's own file does not say whose threads it has. */
static void widen_spans(struct selection *selection)
{
    struct span *spans = BUFFER_ITEMS(&selection->spans, struct span);
    selection->spans_hold_for_threads = true;
    for (size_t i = 0; i < selection->during_events; i++)
        selection->spans_hold_for_processes |= !spans[i].thread.process;
    for (size_t i = 0; i < selection->during_events; i++)
        spans[i].thread = widen(selection, spans[i].thread);
}

int spans_collect(struct selection *selection, struct input *input, struct error *error)
{
    const char *types = spans_types(selection->during);
    struct search search = { .wants_all_threads = types != selection->during,
                             .spans = &selection->spans };
    int failure = event_test_parse(types, &search.test, error);
    search.of_types = (struct selection){ search.test.types, .fields = search.test.fields };
    if (!failure)
        failure = pass_run(input, 0, search_chunk, &search, error);
    selection->during_events = BUFFER_COUNT(&selection->spans, struct span);
    if (search.wants_all_threads || !search.has_other_than_pauses)
        widen_spans(selection);
    join_overlaps(&selection->spans);
    return failure;
}

static size_t count_begun(const struct buffer *spans, struct thread_identity thread, int64_t ns)
{
    const struct span *all = BUFFER_ITEMS(spans, struct span);
    const struct span moment = { thread, ns, ns };
    size_t begun = 0;
    for (size_t end = BUFFER_COUNT(spans, struct span); begun < end;) {
        size_t middle = begun + (end - begun) / 2;
        if (by_thread_and_start(&all[middle], &moment) <= 0)
            begun = middle + 1;
        else
            end = middle;
    }
    return begun;
}

uint64_t spans_overlap(const struct selection *selection, struct thread_identity thread,
                       int64_t first_ns, int64_t last_ns)
{
    const struct buffer *spans = &selection->spans;
    thread = widen(selection, thread);
    const struct span *all = BUFFER_ITEMS(spans, struct span);
    uint64_t ns = 0;
    for (size_t i = count_begun(spans, thread, last_ns);
         i-- && same_thread(all[i].thread, thread) && all[i].last_ns > first_ns;)
        ns += (uint64_t)MIN(all[i].last_ns, last_ns) - (uint64_t)MAX(all[i].first_ns, first_ns);
    return ns;
}

bool spans_hold(const struct selection *selection, struct thread_identity thread, int64_t ns)
{
    const struct buffer *spans = &selection->spans;
    thread = widen(selection, thread);
    const struct span *all = BUFFER_ITEMS(spans, struct span);
    size_t begun = count_begun(spans, thread, ns);
    return begun && same_thread(all[begun - 1].thread, thread) && ns <= all[begun - 1].last_ns;
}
