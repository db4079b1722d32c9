#include "tools/analysis/export/series.h"

#include "settings/setting.h"
#include "tools/analysis/profile/stacks_table.h"

#include <errno.h>
#include <stdlib.h>

const struct profile_type profile_types[PROFILE_KINDS] = {
    [PROFILE_CPU] = { "cpu", "nanoseconds", "cpu" },
    [PROFILE_WALL] = { "wall", "nanoseconds", "wall" },
    [PROFILE_ALLOCATED] = { "alloc_space", "bytes", "space" },
    [PROFILE_LIVE] = { "inuse_space", "bytes", "space" },
};

struct source {
    struct scale scale; /* Its type is NULL if there is none. */
    enum profile_kind kind;
};

enum { SOURCES = 5 };

struct reading {
    struct series *series;
    struct selector *selector;
    struct source sources[SOURCES];
    struct stack_reader stacks;
    struct map stack_numbers;
};

/* Samples have several types, any of which may stand for the kind in a selection. */
static bool is_selected(const struct selector *selector, const struct sampling *sampling,
                        const struct scale *scale)
{
    for (size_t i = 0; scale->is_sample && i < SAMPLE_KINDS; i++) {
        const struct jfr_type *type = sampling->types[i];
        struct scale other = scale_of(sampling, type);
        if (type && selector->types[type->index].is_selected &&
            better_type(sampling, &other) == scale->type)
            return true;
    }
    return selector->types[scale->type->index].is_selected;
}

static void find_sources(struct reading *reading, unsigned kinds)
{
    struct jfr_chunk *chunk = reading->selector->chunk;
    struct sampling sampling = sampling_of(chunk);
    const struct jfr_type *sampled = jfr_type_named(&chunk->types, ALLOCATION_EVENT);
    const struct jfr_type *in_buffer = jdk_type_named(chunk, "jdk.ObjectAllocationInNewTLAB");
    const struct jfr_type *outside = jdk_type_named(chunk, "jdk.ObjectAllocationOutsideTLAB");
    /* The older two events tell of the same bytes. */
    bool is_older = in_buffer && !jfr_has_events(chunk, sampled);
    const struct jfr_type *const types[SOURCES] = {
        sampling.cpu, sampling.wall, is_older ? in_buffer : sampled, is_older ? outside : NULL,
        jfr_type_named(&chunk->types, LIVE_BLOCK_EVENT)
    };
    static const enum profile_kind of[SOURCES] = { PROFILE_CPU, PROFILE_WALL, PROFILE_ALLOCATED,
                                                   PROFILE_ALLOCATED, PROFILE_LIVE };
    for (size_t i = 0; i < SOURCES; i++) {
        struct scale scale = scale_of(&sampling, types[i]);
        /* A JVM's old objects have no weight, and so count for nothing. */
        if (of[i] == PROFILE_LIVE)
            scale.bytes = jfr_field_named(types[i], "weight");
        if (types[i] && kinds >> of[i] & 1 && is_selected(reading->selector, &sampling, &scale))
            reading->sources[i] = (struct source){ scale, of[i] };
    }
}

static struct dict_entry *last_list_of(struct series *series, const struct series_key *key)
{
    const uint64_t place[] = { key->slice, (uint64_t)key->process };
    return dict_intern(&series->last_lists, place, sizeof place);
}

static bool note_list(struct series *series, const struct series_key *key)
{
    struct dict_entry *list = last_list_of(series, key);
    if (list)
        list->value = MAX(list->value, (uint64_t)key->listed_ns);
    return list;
}

static uint64_t slice_of(const struct series *series, int64_t ns)
{
    ns = MIN(ns, series->end_ns - 1);
    return series->slice_ns && ns > series->begin_ns
               ? (uint64_t)(ns - series->begin_ns) / series->slice_ns
               : 0;
}

/* A list replaces those before it even if it has no block that is selected. */
static bool add_list(struct reading *reading, struct jfr_value event)
{
    struct selector *selector = reading->selector;
    int64_t ns = selector_start(selector, event);
    if ((selector->selection->end && ns >= selector->selection->end_ns) ||
        !selector_has_process(selector, event))
        return true;
    return note_list(reading->series,
                     &(struct series_key){ .slice = slice_of(reading->series, ns),
                                           .listed_ns = ns,
                                           .process = (int64_t)amount_named(event, "processId") });
}

static bool add_to_row(struct series *series, const struct series_key *key, uint64_t value)
{
    struct dict_entry *number = buffer_reserve(&series->rows, sizeof(struct series_row))
                                    ? dict_intern(&series->row_numbers, key, sizeof *key)
                                    : NULL;
    if (!number || (key->listed_ns && !note_list(series, key)))
        return false;
    if (!number->value) {
        buffer_add(&series->rows, &(struct series_row){ .key = *key }, sizeof(struct series_row));
        number->value = BUFFER_COUNT(&series->rows, struct series_row);
    }
    struct series_row *row = &BUFFER_ITEMS(&series->rows, struct series_row)[number->value - 1];
    add_saturating(&row->value, value);
    row->events++;
    return true;
}

static bool add_event(struct reading *reading, const struct source *source, struct jfr_value event)
{
    struct series *series = reading->series;
    const struct scale *scale = &source->scale;
    int64_t start_ns = selector_start(reading->selector, event);
    double share =
        selector_share(reading->selector, event, start_ns, amount_of(event, scale->span));
    uint64_t value =
        part_of(weigh(scale, event).of[scale->is_sample ? MEASURE_TIME : MEASURE_BYTES], share);
    if (!value)
        return true;
    uint64_t stack = stack_table_number_stack_of(&series->table, &reading->stacks,
                                                 &reading->stack_numbers, event, scale->stack);
    const struct chunk_thread *thread = selector_thread(reading->selector, event);
    struct series_key key = { .slice = slice_of(series, start_ns),
                              .kind = source->kind,
                              .stack = (uint32_t)stack - 1 };
    if (thread)
        key.context = thread->context;
    if (thread && source->kind == PROFILE_LIVE) {
        key.listed_ns = start_ns;
        key.process = thread->identity.process;
    }
    return stack && add_to_row(series, &key, value);
}

bool series_add(struct series *series, struct selector *selector, const uint8_t *first,
                unsigned kinds)
{
    struct reading reading = { series, selector,
                               .stacks = { &series->table.functions, selector->selection, true,
                                           series->lines, .max_depth = series->max_depth } };
    find_sources(&reading, kinds);
    const struct jfr_type *module = jfr_type_named(&selector->chunk->types, "flyrec.Module");
    const struct jfr_type *list = jfr_type_named(&selector->chunk->types, LIVE_SET_EVENT);
    series->table.keeps_places = true;
    bool ok = true;
    size_t released = 0;
    struct jfr_event event;
    for (struct jfr_events events = jfr_events_of(selector->chunk);
         ok && jfr_next_event(&events, &event);) {
        release_as_read(selector->chunk, (size_t)(event.value.at - selector->chunk->body.at),
                        &released);
        if (event.value.type == module)
            ok = stack_table_note_module(&series->table, event.value);
        if (event.value.type == list && event.value.at >= first)
            ok = add_list(&reading, event.value);
        for (size_t i = 0; i < SOURCES && event.value.at >= first; i++)
            if (reading.sources[i].scale.type == event.value.type)
                ok = add_event(&reading, &reading.sources[i], event.value);
    }
    stack_reader_free(&reading.stacks);
    map_free(&reading.stack_numbers);
    return ok;
}

struct pass_reading {
    struct series *series;
    const struct selection *selection;
};

static int read_chunk(struct chunk_job *job)
{
    const struct pass_reading *of = job->context;
    struct selector selector;
    int failure = selector_open(&selector, of->selection, job);
    if (!failure)
        failure = job_take_turn(job);
    if (!failure && !series_add(of->series, &selector, job->chunk.body.at, ~0U))
        failure = error_set(&job->error, ENOMEM, "out of memory");
    selector_close(&selector);
    return failure;
}

int series_read(struct series *series, struct input *input, const struct selection *selection,
                struct error *error)
{
    series->begin_ns = MAX(selection->first_ns, selection->begin_ns);
    series->end_ns = MAX(MIN(selection->last_ns, selection->end_ns), series->begin_ns);
    series->lines = input->lines;
    int failure =
        pass_run(input, 0, read_chunk, &(struct pass_reading){ series, selection }, error);
    series_finish(series);
    return failure;
}

static int by_key(const void *left, const void *right)
{
    const struct series_key *a = left, *b = right;
    if (a->slice != b->slice)
        return a->slice < b->slice ? -1 : 1;
    if (a->kind != b->kind)
        return a->kind < b->kind ? -1 : 1;
    if (a->stack != b->stack)
        return a->stack < b->stack ? -1 : 1;
    return memcmp(&a->context, &b->context, sizeof a->context);
}

/* Of each process's lists of live blocks in a slice, only the last counts. */
void series_finish(struct series *series)
{
    struct series_row *rows = BUFFER_ITEMS(&series->rows, struct series_row);
    size_t count = BUFFER_COUNT(&series->rows, struct series_row), kept = 0;
    dict_free(&series->row_numbers);
    if (count)
        qsort(rows, count, sizeof *rows, by_key);
    for (const struct series_row *row = rows; count--; row++) {
        if (row->key.listed_ns &&
            last_list_of(series, &row->key)->value != (uint64_t)row->key.listed_ns)
            continue;
        if (kept && !by_key(&rows[kept - 1], row)) {
            add_saturating(&rows[kept - 1].value, row->value);
            rows[kept - 1].events += row->events;
        } else {
            rows[kept++] = *row;
        }
    }
    series->rows.size = kept * sizeof *rows;
}

bool series_next(const struct series *series, struct profile *profile)
{
    if (!series->rows.size)
        return false;
    const struct series_row *all = BUFFER_ITEMS(&series->rows, struct series_row);
    const struct series_row *end = all + BUFFER_COUNT(&series->rows, struct series_row);
    const struct series_row *first = profile->rows ? profile->rows + profile->count : all;
    const struct series_row *row = first;
    while (row < end && row->key.slice == first->key.slice && row->key.kind == first->key.kind)
        row++;
    if (row == first)
        return false;
    int64_t start_ns = time_after(series->begin_ns, first->key.slice * series->slice_ns);
    uint64_t left_ns = series->end_ns > start_ns ? (uint64_t)(series->end_ns - start_ns) : 0;
    *profile = (struct profile){
        &series->table, first->key.kind,
        start_ns,       series->slice_ns ? MIN(series->slice_ns, left_ns) : left_ns,
        first,          (size_t)(row - first)
    };
    return true;
}

uint64_t profile_period(const struct profile *profile)
{
    uint64_t value = 0, events = 0;
    for (size_t i = 0; i < profile->count; i++) {
        add_saturating(&value, profile->rows[i].value);
        events += profile->rows[i].events;
    }
    return MAX(value / MAX(events, 1), 1);
}

void series_free(struct series *series)
{
    stack_table_free(&series->table);
    buffer_free(&series->rows);
    dict_free(&series->row_numbers);
    dict_free(&series->last_lists);
    *series = (struct series){ 0 };
}
