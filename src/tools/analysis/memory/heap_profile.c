#include "tools/analysis/memory/heap_profile.h"

#include "settings/setting.h"
#include "tools/analysis/input/event_filter.h"
#include "tools/analysis/profile/stacks_table.h"

#include <errno.h>

struct reading {
    struct heap_profile *profile;
    const struct selection *selection;
    struct lines *lines;
};

struct chunk_reading {
    struct heap_profile *profile;
    struct selector selector;
    struct heap_events events;
    struct stack_reader stacks;
    struct map stack_numbers, thread_numbers; /* From the chunk's to the table's, plus 1. */
};

void heap_sum_add(struct heap_sum *sum, const struct heap_sum *more)
{
    add_saturating(&sum->bytes, more->bytes);
    sum->samples += more->samples;
    sum->blocks += more->blocks;
    sum->variance += more->variance;
}

/* NULL when out of memory. */
static struct heap_cell *cell_of(struct chunk_reading *reading, struct jfr_value value,
                                 const struct heap_event *event)
{
    struct heap_profile *profile = reading->profile;
    const uint64_t key[] = {
        stack_table_number_stack_of(&profile->table, &reading->stacks, &reading->stack_numbers,
                                    value, event->stack),
        stack_table_number_thread(&profile->table, &reading->thread_numbers, event->thread),
        event->kind
    };
    struct dict_entry *entry =
        key[0] && key[1] && buffer_reserve(&profile->cells, sizeof(struct heap_cell))
            ? dict_intern(&profile->cell_numbers, key, sizeof key)
            : NULL;
    if (entry && !entry->value) {
        struct heap_cell cell = { (uint32_t)key[0] - 1, (uint32_t)key[1] - 1, .kind = event->kind };
        buffer_add(&profile->cells, &cell, sizeof cell);
        entry->value = HEAP_CELL_COUNT(profile);
    }
    return entry ? &HEAP_CELLS(profile)[entry->value - 1] : NULL;
}

/* The sample gives the bytes, and its twin what needs the size. A JVM's has no twin. */
static struct heap_sum sum_of_allocation(const struct heap_event *event)
{
    if (event->role == HEAP_SIZE)
        return (struct heap_sum){ 0, 0, heap_event_blocks(event), heap_event_variance(event) };
    return (struct heap_sum){ event->weight, 1, 0,
                              event->kind == BLOCK_JAVA ? heap_event_variance(event) : 0 };
}

static void add_life(struct heap_cell *cell, const struct heap_event *event,
                     const struct process_heap *heap, const struct selection *selection)
{
    int64_t end_ns = process_heap_end_ns(heap, selection);
    history_add_block(&cell->history, event, heap, selection);
    if (!block_is_alive_at(event, end_ns))
        return;
    heap_sum_add(&cell->of[AMOUNT_LIVE],
                 &(struct heap_sum){ event->weight, 1, heap_event_blocks(event),
                                     heap_event_variance(event) });
    cell->oldest_ns = MAX(cell->oldest_ns, (uint64_t)end_ns - (uint64_t)event->born_ns);
}

static bool add_event(struct chunk_reading *reading, struct jfr_value value)
{
    struct heap_event event;
    if (!heap_event_read(&reading->events, value, &event))
        return true;
    bool is_allocation = event.role == HEAP_SAMPLE || event.role == HEAP_SIZE;
    const struct process_heap *heap =
        is_allocation ? NULL : live_sets_admit(&reading->profile->sets, &reading->selector, &event);
    if (is_allocation ? !selector_covers(&reading->selector, value) : !heap)
        return true;
    struct heap_cell *cell = cell_of(reading, value, &event);
    if (cell && heap) {
        add_life(cell, &event, heap, reading->selector.selection);
    } else if (cell) {
        struct heap_sum sum = sum_of_allocation(&event);
        heap_sum_add(&cell->of[AMOUNT_ALLOCATED], &sum);
    }
    return cell;
}

static bool add_events(struct chunk_reading *reading, struct jfr_chunk *chunk)
{
    const struct jfr_type *module = jfr_type_named(&chunk->types, "flyrec.Module");
    struct jfr_event event;
    size_t released = 0;
    bool ok = true;
    for (struct jfr_events events = jfr_events_of(chunk); ok && jfr_next_event(&events, &event);) {
        release_as_read(chunk, (size_t)(event.value.at - chunk->body.at), &released);
        ok = event.value.type == module
                 ? stack_table_note_module(&reading->profile->table, event.value)
                 : add_event(reading, event.value);
    }
    return ok;
}

static int read_chunk(struct chunk_job *job)
{
    const struct reading *of = job->context;
    struct stack_table *table = &of->profile->table;
    struct chunk_reading reading = {
        .profile = of->profile,
        .stacks = { &table->functions, of->selection, table->marks_gaps, .lines = of->lines },
    };
    int failure = selector_open(&reading.selector, of->selection, job);
    if (!failure)
        failure = job_take_turn(job);
    if (!failure) {
        heap_events_open(&reading.events, &reading.selector);
        if (!add_events(&reading, &job->chunk))
            failure = error_set(&job->error, ENOMEM, "out of memory");
    }
    heap_events_close(&reading.events);
    selector_close(&reading.selector);
    stack_reader_free(&reading.stacks);
    map_free(&reading.stack_numbers);
    map_free(&reading.thread_numbers);
    return failure;
}

int heap_profile_read(struct heap_profile *profile, struct input *input,
                      const struct selection *selection, struct error *error)
{
    int failure = live_sets_read(&profile->sets, input, selection, error);
    if (failure || (!profile->sets.has_samples && !profile->sets.listed_count))
        return failure;
    return pass_run(input, 0, read_chunk, &(struct reading){ profile, selection, input->lines },
                    error);
}

bool heap_profile_weigh(struct heap_profile *profile, enum heap_amount amount)
{
    struct stack_table *table = &profile->table;
    table->natural_measures = 1 << MEASURE_BYTES;
    table->has_other_than_cpu = table->has_other_than_samples = true;
    table->gaps.lost_bytes = profile->sets.lost_bytes;
    for (size_t i = 0; i < HEAP_CELL_COUNT(profile); i++) {
        const struct heap_cell *cell = &HEAP_CELLS(profile)[i];
        struct weight weight = { { [MEASURE_COUNT] = heap_sum_blocks(&cell->of[amount]),
                                   [MEASURE_BYTES] = cell->of[amount].bytes } };
        if (cell->of[amount].samples &&
            !stack_table_add_row(table, cell->stack + 1, cell->thread + 1, &weight))
            return false;
    }
    return true;
}

bool heap_is_named(const char *events, enum heap_amount *amount)
{
    if (!events || strpbrk(events, "*?"))
        return false;
    bool is_live = patterns_match_type(events, LIVE_BLOCK_EVENT);
    size_t named = is_live + patterns_match_type(events, ALLOCATION_EVENT);
    const char *comma = strchr(events, ',');
    *amount = is_live ? AMOUNT_LIVE : AMOUNT_ALLOCATED;
    return named == (comma ? 2 : 1) && comma == strrchr(events, ',');
}

void heap_profile_free(struct heap_profile *profile)
{
    stack_table_free(&profile->table);
    live_sets_free(&profile->sets);
    buffer_free(&profile->cells);
    dict_free(&profile->cell_numbers);
}
