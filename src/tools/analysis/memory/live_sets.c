#include "tools/analysis/memory/live_sets.h"

#include "jfr/allocation_class.h"
#include "settings/setting.h"
#include "tools/analysis/profile/functions.h"
#include "tools/analysis/profile/selection_spans.h"

#include <errno.h>

struct reading {
    struct live_sets *sets;
    const struct selection *selection;
    int64_t middle_ns, end_ns;
};

/* NULL when out of memory. */
static struct process_heap *heap_of(struct live_sets *sets, int64_t pid)
{
    uint64_t number = map_get(&sets->numbers, (uint64_t)pid);
    if (!number) {
        struct process_heap fresh = { pid, .first_ns = INT64_MAX };
        buffer_add(&sets->all, &fresh, sizeof fresh);
        number = PROCESS_HEAP_COUNT(sets);
        sets->all.failed |= !sets->all.failed && !map_put(&sets->numbers, (uint64_t)pid, number);
    }
    return sets->all.failed ? NULL : &PROCESS_HEAPS(sets)[number - 1];
}

static void note_list(struct process_heap *heap, struct jfr_value event, int64_t time_ns)
{
    heap->first_ns = MIN(heap->first_ns, time_ns);
    if (time_ns <= heap->listed_ns)
        return;
    heap->listed_ns = time_ns;
    heap->since_ns = MIN((int64_t)amount_named(event, "since"), time_ns);
    heap->weight = amount_named(event, "weight");
    heap->interval = amount_named(event, "interval");
    heap->least_weight = amount_named(event, "leastWeight");
    heap->has_paused = amount_named(event, "paused");
}

static void note_resident(const struct reading *of, struct process_heap *heap,
                          struct resident_reading now)
{
    if (now.ns > of->end_ns)
        return;
    if (now.ns >= of->middle_ns && (!heap->middle.ns || now.ns < heap->middle.ns))
        heap->middle = now;
    if (now.ns > heap->last.ns)
        heap->last = now;
}

static void note_block(const struct reading *of, const struct heap_event *event)
{
    of->sets->has_samples |= event->role == HEAP_SAMPLE;
    struct process_heap *heap =
        event->kind == BLOCK_JAVA ? NULL : heap_of(of->sets, event->thread->identity.process);
    if (!heap)
        return;
    heap->first_ns = MIN(heap->first_ns, event->time_ns);
    if (event->role == HEAP_SAMPLE && event->time_ns <= of->end_ns)
        heap->last_sample_ns = MAX(heap->last_sample_ns, event->time_ns);
}

static void note_notice(struct live_sets *sets, struct selector *selector, struct jfr_value event)
{
    enum { MOST_NOTICES = 10 };
    struct jfr_text text =
        jfr_string_start(jfr_get_named(event, "message"), MAX_NAME_BYTES, &selector->scratch);
    if (text.data && memmem(text.data, text.size, NOT_SAMPLED_WORDS, strlen(NOT_SAMPLED_WORDS)) &&
        sets->notices.count < MOST_NOTICES)
        sets->all.failed |= !dict_intern(&sets->notices, text.data, text.size);
}

enum fact { FACT_LIST, FACT_RESIDENT, FACT_EXIT, FACT_NOTICE, FACT_LOSS, FACTS };

static void note_fact(const struct reading *of, struct selector *selector, enum fact fact,
                      struct jfr_value event)
{
    struct process_heap *heap = heap_of(of->sets, (int64_t)amount_named(event, "processId"));
    int64_t time_ns = selector_start(selector, event);
    if (!heap)
        return;
    if (fact == FACT_LIST)
        note_list(heap, event, time_ns);
    else if (fact == FACT_RESIDENT)
        note_resident(of, heap, (struct resident_reading){ time_ns, amount_named(event, "size") });
    else if (fact == FACT_EXIT)
        heap->has_exited = true;
    else if (fact == FACT_NOTICE)
        note_notice(of->sets, selector, event);
    else
        add_saturating(&of->sets->lost_bytes, amount_named(event, "amount"));
}

static void read_events(const struct reading *of, struct heap_events *blocks)
{
    static const char *const names[FACTS] = {
        [FACT_LIST] = LIVE_SET_EVENT,      [FACT_RESIDENT] = "jdk.ResidentSetSize",
        [FACT_EXIT] = "flyrec.ProcessEnd", [FACT_NOTICE] = "flyrec.Notice",
        [FACT_LOSS] = "jdk.DataLoss",
    };
    struct selector *selector = blocks->selector;
    const struct jfr_type *types[FACTS];
    for (enum fact fact = 0; fact < FACTS; fact++)
        types[fact] = jdk_type_named(selector->chunk, names[fact]);
    struct jfr_event event;
    size_t released = 0;
    for (struct jfr_events events = jfr_events_of(selector->chunk);
         jfr_next_event(&events, &event);) {
        struct jfr_value value = event.value;
        struct heap_event block;
        release_as_read(selector->chunk, (size_t)(value.at - selector->chunk->body.at), &released);
        for (enum fact fact = 0; fact < FACTS; fact++)
            if (value.type == types[fact] && selector_has_process(selector, value))
                note_fact(of, selector, fact, value);
        if (value.type == blocks->types[HEAP_SAMPLE].type &&
            heap_event_read(blocks, value, &block) && selector_has_process(selector, value))
            note_block(of, &block);
    }
}

static int read_chunk(struct chunk_job *job)
{
    const struct reading *of = job->context;
    struct selector selector;
    int failure = selector_open(&selector, of->selection, job);
    if (!failure)
        failure = job_take_turn(job);
    if (!failure) {
        struct heap_events blocks;
        heap_events_open(&blocks, &selector);
        read_events(of, &blocks);
        heap_events_close(&blocks);
    }
    selector_close(&selector);
    return of->sets->all.failed && !failure ? error_set(&job->error, ENOMEM, "out of memory")
                                            : failure;
}

static int64_t life_of(const struct process_heap *heap)
{
    return heap->weight ? heap->listed_ns - heap->since_ns : 0;
}

/* What a helper held as it exited has gone back to the system, and would only hide a leak. */
static void leave_out_helpers(struct live_sets *sets)
{
    struct process_heap *all = PROCESS_HEAPS(sets);
    int64_t longest_ns = 0;
    for (size_t i = 0; i < PROCESS_HEAP_COUNT(sets); i++)
        longest_ns = MAX(longest_ns, life_of(&all[i]));
    for (size_t i = 0; i < PROCESS_HEAP_COUNT(sets); i++) {
        all[i].is_left_out =
            all[i].weight && all[i].has_exited && life_of(&all[i]) < longest_ns / 2;
        sets->left_out_count += all[i].is_left_out;
        sets->listed_count += all[i].listed_ns != 0;
        sets->interval = MAX(sets->interval, all[i].interval);
    }
}

int live_sets_read(struct live_sets *sets, struct input *input, const struct selection *selection,
                   struct error *error)
{
    int64_t begin_ns = MAX(selection->first_ns, selection->begin ? selection->begin_ns : 0);
    int64_t end_ns = selection->end ? selection->end_ns : INT64_MAX;
    int64_t middle_ns = begin_ns / 2 + MIN(selection->last_ns, end_ns) / 2;
    int failure = pass_run(input, 0, read_chunk,
                           &(struct reading){ sets, selection, middle_ns, end_ns }, error);
    leave_out_helpers(sets);
    return failure;
}

void live_sets_free(struct live_sets *sets)
{
    buffer_free(&sets->all);
    map_free(&sets->numbers);
    dict_free(&sets->counted);
    dict_free(&sets->notices);
}

/* A child's copy has the thread and the number that it had in the parent. */
static bool is_first_copy(struct live_sets *sets, const struct selector *selector,
                          const struct heap_event *event)
{
    const uint64_t key[] = { (uint64_t)event->thread->identity.id, event->address, event->number };
    struct dict_entry *entry = dict_intern(&sets->counted, key, sizeof key);
    selector->chunk->out_of_memory |= !entry;
    return entry && !entry->value++;
}

const struct process_heap *live_sets_admit(struct live_sets *sets, const struct selector *selector,
                                           const struct heap_event *event)
{
    const struct selection *selection = selector->selection;
    uint64_t number = map_get(&sets->numbers, (uint64_t)event->thread->identity.process);
    const struct process_heap *heap = number ? &PROCESS_HEAPS(sets)[number - 1] : NULL;
    if (!heap || !heap->listed_ns || heap->is_left_out || event->kind == BLOCK_JAVA ||
        event->time_ns > heap->listed_ns || !event->thread->is_selected ||
        (selection->during && !spans_hold(selection, event->thread->identity, event->born_ns)))
        return NULL;
    /* Anything earlier is of the program before an exec. */
    if (event->role == HEAP_FREE)
        return event->time_ns >= heap->since_ns ? heap : NULL;
    return event->role == HEAP_LIVE && event->time_ns == heap->listed_ns &&
                   is_first_copy(sets, selector, event)
               ? heap
               : NULL;
}
