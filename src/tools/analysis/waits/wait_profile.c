/* The first pass finds what each thread's samples cover, since an event that ends in one chunk may
 * have been sampled in any earlier one. The second adds up the time. */
#include "tools/analysis/waits/wait_profile.h"

#include "base/heap.h"
#include "tools/analysis/profile/frame_roles.h"
#include "tools/analysis/profile/short_name.h"
#include "tools/analysis/profile/stacks_table.h"
#include "tools/analysis/waits/wait_sources.h"

#include <errno.h>

struct reading {
    struct wait_profile *profile;
    const struct selection *selection;
    struct lines *lines;
    bool is_second_pass;
    uint64_t first_ns, last_ns;
};

struct chunk_reading {
    struct wait_profile *profile;
    struct selector selector;
    struct wait_sources sources;
    struct stack_reader stacks;
    struct map stack_numbers, thread_numbers; /* From the chunk's to the profile's, plus 1. */
    bool has_failed;
};

/* It has no padding, so its bytes can be a key. */
struct cell_key {
    const char *call, *target;
    uint32_t thread, stack, owner;
    uint8_t kind, is_uninterruptible, is_deadlocked, flags;
};

enum { IS_THINNED = 1, IS_COVERED = 2 };

static const char *keep_text(struct chunk_reading *reading, const char *text)
{
    struct dict_entry *entry =
        *text ? dict_intern(&reading->profile->texts, text, strlen(text)) : NULL;
    reading->has_failed |= *text && !entry;
    return entry ? entry->key : "";
}

static uint32_t number_thread(struct chunk_reading *reading, const struct chunk_thread *known)
{
    struct wait_profile *profile = reading->profile;
    uint64_t number = known ? map_get(&reading->thread_numbers, known->number) : 0;
    if (!known || number)
        return known ? (uint32_t)number - 1 : NO_THREAD;
    struct wait_thread thread = { .identity = known->identity };
    struct dict_entry *entry =
        buffer_reserve(&profile->threads, sizeof thread)
            ? dict_intern(&profile->thread_numbers, &known->identity, sizeof known->identity)
            : NULL;
    if (entry && !entry->value) {
        entry->value = profile->thread_numbers.count;
        buffer_add(&profile->threads, &thread, sizeof thread);
    }
    if (!entry || !map_put(&reading->thread_numbers, known->number, entry->value)) {
        reading->has_failed = true;
        return NO_THREAD;
    }
    return (uint32_t)entry->value - 1;
}

/* Names the thread too, so that one which has called exec goes by its new name. */
static uint32_t thread_of(struct chunk_reading *reading, struct jfr_value event,
                          const struct jfr_field *field, bool renames)
{
    const struct chunk_thread *known = selector_thread_in(&reading->selector, event, field);
    uint32_t number = number_thread(reading, known);
    if (number == NO_THREAD)
        return number;
    struct wait_thread *thread = &WAIT_THREADS(reading->profile)[number];
    if (!thread->name || (renames && strcmp(thread->name, known->name) != 0))
        thread->name = keep_text(reading, known->name);
    return number;
}

static void note_coverage(struct chunk_reading *reading, const struct wait_source *source,
                          struct jfr_value event)
{
    struct wait_signs signs;
    if (!wait_sources_read(&reading->sources, event, &signs) || signs.kind == WAIT_NONE)
        return;
    uint32_t number = thread_of(reading, event, source->scale.thread, false);
    if (number == NO_THREAD)
        return;
    reading->profile->has_samples = true;
    wait_coverage_add(&WAIT_THREADS(reading->profile)[number].coverage, &reading->sources, event,
                      selector_start(&reading->selector, event));
}

static uint64_t selected_in(struct chunk_reading *reading, struct jfr_value event,
                            struct wait_stretch part)
{
    return part.ns
               ? part_of(part.ns, selector_share(&reading->selector, event, part.start_ns, part.ns))
               : 0;
}

static struct wait_cell *find_cell(struct wait_profile *profile, const struct cell_key *key,
                                   const struct wait_signs *signs, bool is_event)
{
    struct dict_entry *entry = buffer_reserve(&profile->cells, sizeof(struct wait_cell))
                                   ? dict_intern(&profile->cell_numbers, key, sizeof *key)
                                   : NULL;
    if (entry && !entry->value) {
        const struct named_stack *stack = &TABLE_ITEMS(&profile->table, stacks)[key->stack];
        struct wait_cell cell = {
            .thread = key->thread,
            .stack = key->stack,
            .cause = wait_cause_of(&profile->table, stack, signs, &profile->roles),
            .call = key->call,
            .target = key->target,
            .owner = key->owner,
            .is_deadlocked = key->is_deadlocked,
            .is_thinned = key->flags & IS_THINNED,
            .is_covered = key->flags & IS_COVERED,
            .is_from_events = is_event,
        };
        buffer_add(&profile->cells, &cell, sizeof cell);
        entry->value = WAIT_CELL_COUNT(profile);
    }
    return entry && !profile->roles.failed ? &WAIT_CELLS(profile)[entry->value - 1] : NULL;
}

static void add_to_cell(struct chunk_reading *reading, const struct wait_source *source,
                        struct jfr_value event, uint32_t thread, uint64_t ns, bool is_covered)
{
    struct wait_profile *profile = reading->profile;
    bool is_event = source->role == SOURCE_EVENT;
    struct wait_signs signs;
    if (!ns || !wait_sources_read(&reading->sources, event, &signs))
        return;
    uint64_t stack = stack_table_number_stack_of(
        &profile->table, &reading->stacks, &reading->stack_numbers, event, source->scale.stack);
    struct cell_key key = {
        .call = keep_text(reading, is_event ? event.type->name : signs.call),
        .target = keep_text(reading, signs.target),
        .thread = thread,
        .stack = (uint32_t)stack - 1,
        .owner = thread_of(reading, event, source->owner, false),
        .kind = (uint8_t)signs.kind,
        .is_uninterruptible = signs.is_uninterruptible,
        .is_deadlocked = jfr_integer(jfr_get(event, source->deadlocked)) != 0,
        .flags = (source->threshold_ns || source->is_throttled ? IS_THINNED : 0) |
                 (is_covered ? IS_COVERED : 0),
    };
    struct wait_cell *cell = stack ? find_cell(profile, &key, &signs, is_event) : NULL;
    if (!cell) {
        reading->has_failed = true;
        return;
    }
    add_saturating(&cell->ns, ns);
    add_saturating(&profile->cpu_ns, signs.kind == WAIT_NONE ? ns : 0);
    profile->threshold_ns = MAX(profile->threshold_ns, source->threshold_ns);
    profile->is_throttled |= source->is_throttled;
}

static void add_time(struct chunk_reading *reading, const struct wait_source *source,
                     struct jfr_value event)
{
    bool is_event = source->role == SOURCE_EVENT;
    reading->profile->has_events |= is_event;
    uint32_t thread = thread_of(reading, event, source->scale.thread, true);
    if (thread == NO_THREAD)
        return;
    struct wait_stretch whole = { selector_start(&reading->selector, event),
                                  weigh_ns(&source->scale, event) };
    if (!is_event) {
        double share = selector_share(&reading->selector, event, whole.start_ns,
                                      amount_of(event, source->scale.span));
        add_to_cell(reading, source, event, thread, part_of(whole.ns, share), true);
        return;
    }
    const struct wait_coverage coverage = WAIT_THREADS(reading->profile)[thread].coverage;
    struct wait_stretch parts[WAIT_PARTS];
    wait_coverage_cut(&coverage, whole, parts);
    for (size_t i = 0; i < WAIT_PARTS; i++)
        if (i != PART_INSIDE || wait_may_overrule(&coverage, source->kind))
            add_to_cell(reading, source, event, thread, selected_in(reading, event, parts[i]),
                        i == PART_INSIDE);
}

static void read_events(struct chunk_reading *reading, struct reading *of, struct jfr_chunk *chunk)
{
    const struct jfr_type *loss = jdk_type_named(chunk, "jdk.DataLoss");
    struct jfr_event event;
    for (struct jfr_events events = jfr_events_of(chunk);
         !reading->has_failed && jfr_next_event(&events, &event);) {
        const struct wait_source *source = &reading->sources.by_type[event.value.type->index];
        if (of->is_second_pass && source->role)
            add_time(reading, source, event.value);
        else if (source->role == SOURCE_WALL)
            note_coverage(reading, source, event.value);
        else if (of->is_second_pass && event.value.type == loss)
            add_saturating(&of->profile->lost_bytes,
                           amount_of(event.value, jfr_field_named(loss, "amount")));
    }
    uint64_t end_ns = chunk->header.start_ns;
    add_saturating(&end_ns, chunk->header.duration_ns);
    of->first_ns = MIN(of->first_ns, chunk->header.start_ns);
    of->last_ns = MAX(of->last_ns, end_ns);
}

static int read_chunk(struct chunk_job *job)
{
    struct reading *of = job->context;
    struct chunk_reading reading = {
        .profile = of->profile,
        .stacks = { &of->profile->table.functions, of->selection, .lines = of->lines },
    };
    int failure = selector_open(&reading.selector, of->selection, job);
    reading.has_failed = !failure && !wait_sources_find(&reading.sources, &reading.selector);
    if (!failure && !reading.has_failed) {
        if (of->is_second_pass)
            wait_sources_read_settings(&reading.sources, &job->chunk);
        failure = job_take_turn(job);
        if (!failure)
            read_events(&reading, of, &job->chunk);
    }
    if (reading.has_failed)
        failure = error_set(&job->error, ENOMEM, "out of memory");
    selector_close(&reading.selector);
    wait_sources_free(&reading.sources);
    stack_reader_free(&reading.stacks);
    map_free(&reading.stack_numbers);
    map_free(&reading.thread_numbers);
    return failure;
}

/* False when out of memory. */
static bool reconcile(struct wait_profile *profile)
{
    if (!WAIT_CELL_COUNT(profile))
        return true;
    struct wait_cell *cells = WAIT_CELLS(profile), *end = cells + WAIT_CELL_COUNT(profile);
    struct wait_rivals *rivals = heap_alloc((WAIT_THREAD_COUNT(profile) + 1) * sizeof *rivals);
    for (struct wait_cell *cell = cells; rivals && cell < end; cell++) {
        struct wait_rivals *own = &rivals[cell->thread];
        if (cell->is_covered)
            add_saturating(
                &(cell->is_from_events ? own->events_ns : own->samples_ns)[cell->cause.kind],
                cell->ns);
    }
    bool has_thinned = false;
    size_t kept = 0;
    for (struct wait_cell *cell = cells; rivals && cell < end; cell++) {
        struct wait_verdict verdict =
            wait_reconcile(&WAIT_THREADS(profile)[cell->thread].coverage, &rivals[cell->thread]);
        if (cell->is_covered)
            cell->ns =
                part_of(cell->ns, (cell->is_from_events ? verdict.events
                                                        : verdict.samples)[cell->cause.kind]);
        has_thinned |= cell->ns && cell->is_thinned;
        if (cell->ns)
            cells[kept++] = *cell;
    }
    profile->cells.size = kept * sizeof *cells;
    profile->threshold_ns *= has_thinned;
    profile->is_throttled &= has_thinned;
    heap_free(rivals);
    return rivals;
}

int wait_profile_read(struct wait_profile *profile, struct input *input,
                      const struct selection *selection, struct error *error)
{
    struct reading reading = { profile, selection, input->lines, .first_ns = UINT64_MAX };
    int failure = pass_run(input, 0, read_chunk, &reading, error);
    reading.is_second_pass = true;
    if (!failure)
        failure = pass_run(input, 0, read_chunk, &reading, error);
    profile->length_ns = reading.last_ns - MIN(reading.first_ns, reading.last_ns);
    profile->is_narrowed =
        selection->begin || selection->end || selection->during || selection->trace;
    return failure || reconcile(profile) ? failure : error_set(error, ENOMEM, "out of memory");
}

void wait_profile_free(struct wait_profile *profile)
{
    stack_table_free(&profile->table);
    buffer_free(&profile->cells);
    buffer_free(&profile->threads);
    buffer_free(&profile->roles);
    dict_free(&profile->cell_numbers);
    dict_free(&profile->thread_numbers);
    dict_free(&profile->texts);
}

void wait_add_function(struct buffer *out, const struct wait_profile *profile, uint32_t function)
{
    const char *name = "[no stack]";
    if (function != NO_FUNCTION) {
        name = function_at(&profile->table.functions, function)->shown;
        if (BUFFER_ITEMS(&profile->roles, uint16_t)[function] & ROLE_LIBC)
            name = plain_libc_name(function_at(&profile->table.functions, function)->stored);
    }
    add_short_name(out, name, strlen(name));
}
