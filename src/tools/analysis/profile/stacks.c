/* Each chunk's events are first summed by the indexes of their constants, on any thread. Only the
 * stacks that weigh something are then named, in the chunk's turn. */
#include "tools/analysis/profile/stacks.h"

#include "base/heap.h"
#include "tools/analysis/profile/stacks_table.h"

#include <errno.h>

#define NO_STACK UINT32_MAX

struct reading {
    struct stack_table *table;
    const struct selection *selection;
    struct lines *lines;
};

struct chunk_row {
    const struct jfr_field *field;
    uint32_t stack; /* The constant's index, or NO_STACK. */
    const struct chunk_thread *thread;
    struct weight weight;
};

struct weighed_type {
    struct scale scale; /* Its type is NULL unless the events count. */
    uint64_t events;
};

struct tally {
    struct jfr_chunk *chunk;
    struct lines *lines;
    struct selector selector;
    struct weighed_type *types;  /* By type index. */
    const struct jfr_type *pool; /* Of the stacks that `row_numbers` and `stack_numbers` know. */
    struct map row_numbers;
    struct map stack_numbers, thread_numbers; /* To those in the table, plus 1. */
    struct buffer rows;                       /* struct chunk_row */
    struct buffer modules;                    /* struct jfr_value */
    struct profile_gaps gaps;
};

static void choose_types(struct tally *tally)
{
    const struct jfr_types *types = &tally->chunk->types;
    const struct selected_type *selected = tally->selector.types;
    struct sampling sampling = sampling_of(tally->chunk);
    bool named = tally->selector.selection->events;
    for (uint32_t i = 0; i < types->count; i++) {
        const struct jfr_type *type = &types->all[i];
        if (named ? !selected[i].is_selected : type != sampling.cpu)
            continue;
        struct scale scale = scale_of(&sampling, type);
        if (named)
            scale.state = NULL;
        if ((scale.is_cpu || scale.stack) && !selector_repeats(&tally->selector, &sampling, &scale))
            tally->types[i].scale = scale;
        if (!tally->pool && scale.stack)
            tally->pool = scale.stack->type;
    }
}

static bool add_event(struct tally *tally, struct weighed_type *type, struct jfr_value event)
{
    const struct scale *scale = &type->scale;
    uint64_t span_ns = amount_of(event, scale->span);
    int64_t start_ns = span_ns ? selector_start(&tally->selector, event) : 0;
    double share = selector_share(&tally->selector, event, start_ns, span_ns);
    if (share <= 0)
        return true;
    struct chunk_row row = { scale->stack, NO_STACK, selector_thread(&tally->selector, event),
                             weigh(scale, event) };
    if (scale->state && !row.weight.of[MEASURE_TIME])
        return true;
    for (size_t i = 0; share < 1 && i < MEASURES; i++)
        row.weight.of[i] = MAX(part_of(row.weight.of[i], share), i == MEASURE_COUNT);
    type->events++;
    size_t index;
    if (jfr_constant_index(jfr_get(event, scale->stack), &index))
        row.stack = (uint32_t)index;

    bool can_merge = row.stack == NO_STACK || scale->stack->type == tally->pool;
    uint64_t key = (uint64_t)row.stack << 32 | (row.thread ? row.thread->number : 0);
    uint64_t number = can_merge ? map_get(&tally->row_numbers, key) : 0;
    if (number) {
        weight_add(&BUFFER_ITEMS(&tally->rows, struct chunk_row)[number - 1].weight, &row.weight);
        return true;
    }
    buffer_add(&tally->rows, &row, sizeof row);
    number = BUFFER_COUNT(&tally->rows, struct chunk_row);
    return !tally->rows.failed && (!can_merge || map_put(&tally->row_numbers, key, number));
}

static bool add_events(struct tally *tally)
{
    struct jfr_chunk *chunk = tally->chunk;
    const struct jfr_type *module = jfr_type_named(&chunk->types, "flyrec.Module");
    const struct jfr_type *usage = jfr_type_named(&chunk->types, "flyrec.CPUTimeUsage");
    const struct {
        const struct jfr_field *field;
        uint64_t *sum;
    } sums[] = {
        { jfr_field_named(jdk_type_named(chunk, "jdk.CPUTimeSamplesLost"), "lostSamples"),
          &tally->gaps.lost_samples },
        { jfr_field_named(jdk_type_named(chunk, "jdk.DataLoss"), "amount"),
          &tally->gaps.lost_bytes },
        { jfr_field_named(usage, "used"), &tally->gaps.used_ns },
    };
    struct jfr_event event;
    for (struct jfr_events events = jfr_events_of(chunk); jfr_next_event(&events, &event);) {
        struct weighed_type *type = &tally->types[event.value.type->index];
        if (type->scale.type && !add_event(tally, type, event.value))
            return false;
        if (event.value.type == module)
            buffer_add(&tally->modules, &event.value, sizeof event.value);
        for (size_t i = 0; i < COUNT_OF(sums); i++)
            if (sums[i].field && sums[i].field->owner == event.value.type)
                add_saturating(sums[i].sum, amount_of(event.value, sums[i].field));
    }
    return !tally->modules.failed;
}

static uint64_t stack_of_row(struct stack_table *table, struct tally *tally,
                             struct stack_reader *reader, const struct chunk_row *row)
{
    return stack_table_number_stack_at(table, reader, &tally->stack_numbers, tally->chunk,
                                       row->field, row->stack == NO_STACK ? SIZE_MAX : row->stack);
}

static void merge_totals(struct stack_table *table, const struct tally *tally)
{
    for (uint32_t i = 0; i < tally->chunk->types.count; i++) {
        const struct weighed_type *type = &tally->types[i];
        if (!type->events)
            continue;
        table->natural_measures |= 1U << type->scale.natural;
        table->has_other_than_cpu |= !type->scale.is_cpu;
        table->has_other_than_samples |= !type->scale.is_sample;
    }
    add_saturating(&table->gaps.lost_samples, tally->gaps.lost_samples);
    add_saturating(&table->gaps.lost_bytes, tally->gaps.lost_bytes);
    add_saturating(&table->gaps.used_ns, tally->gaps.used_ns);
}

static bool merge(struct stack_table *table, struct tally *tally)
{
    struct stack_reader reader = { .functions = &table->functions,
                                   .selection = tally->selector.selection,
                                   .marks_gaps = table->marks_gaps,
                                   .lines = tally->lines };
    bool ok = true;
    const struct chunk_row *rows = BUFFER_ITEMS(&tally->rows, struct chunk_row);
    for (size_t i = 0; ok && i < BUFFER_COUNT(&tally->rows, struct chunk_row); i++) {
        uint64_t stack = stack_of_row(table, tally, &reader, &rows[i]);
        ok = stack_table_add_row(
            table, stack, stack_table_number_thread(table, &tally->thread_numbers, rows[i].thread),
            &rows[i].weight);
    }
    stack_reader_free(&reader);
    for (size_t i = 0; ok && i < BUFFER_COUNT(&tally->modules, struct jfr_value); i++)
        ok = stack_table_note_module(table, BUFFER_ITEMS(&tally->modules, struct jfr_value)[i]);
    merge_totals(table, tally);
    return ok;
}

static int tally_chunk(struct tally *tally, struct stack_table *table, struct chunk_job *job)
{
    tally->types = heap_alloc((job->chunk.types.count + 1) * sizeof *tally->types);
    if (tally->types)
        choose_types(tally);
    if (!tally->types || !add_events(tally))
        return error_set(&job->error, ENOMEM, "out of memory");
    int failure = job_take_turn(job);
    if (!failure && !merge(table, tally))
        failure = error_set(&job->error, ENOMEM, "out of memory");
    return failure;
}

static int read_chunk(struct chunk_job *job)
{
    const struct reading *reading = job->context;
    struct tally tally = { .chunk = &job->chunk, .lines = reading->lines };
    int failure = selector_open(&tally.selector, reading->selection, job);
    if (!failure)
        failure = tally_chunk(&tally, reading->table, job);
    selector_close(&tally.selector);
    heap_free(tally.types);
    map_free(&tally.row_numbers);
    map_free(&tally.stack_numbers);
    map_free(&tally.thread_numbers);
    buffer_free(&tally.rows);
    buffer_free(&tally.modules);
    return failure;
}

int stack_table_read(struct stack_table *table, struct input *input,
                     const struct selection *selection, struct error *error)
{
    int failure =
        pass_run(input, 0, read_chunk, &(struct reading){ table, selection, input->lines }, error);
    return failure;
}
