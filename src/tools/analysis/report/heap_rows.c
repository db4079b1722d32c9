/* The rows of the flame graphs of allocated and of live bytes. */
#include "tools/analysis/report/chunk_reading.h"

/* web/sources.js knows them by these names. */
static bool add_row(struct chunk_reading *reading, const char *name, struct jfr_value value,
                    const struct heap_event *event)
{
    struct report *report = reading->of.report;
    size_t number = chunk_reading_add_type(
        reading, (struct report_type){ name, .is_sample = true, .has_stacks = true,
                                       .is_derived = true, .natural = MEASURE_BYTES });
    struct report_row row;
    if (!number ||
        !chunk_reading_make_row(reading, &(struct scale){ .stack = event->stack }, value, &row))
        return false;
    row.weight.of[MEASURE_BYTES] = event->weight;
    /* A live block lies at its birth, so that a range of time gives those that it has left. */
    row.start_ns = chunk_reading_from_origin(reading, event->born_ns);
    if (!reading->of.is_baseline)
        row.start_ns = MAX(row.start_ns, report->begin_ns);
    return report_add_row(report, &REPORT_TYPES(report)[number - 1], &row);
}

bool chunk_reading_add_block(struct chunk_reading *reading, struct jfr_value value, bool *is_taken)
{
    struct heap_event event;
    *is_taken = false;
    if (!heap_event_read(&reading->blocks, value, &event) || event.kind == BLOCK_JAVA)
        return true;
    /* A free tells of a block that was still alive at the selection's end. */
    const struct jfr_type *type =
        event.role == HEAP_FREE ? reading->blocks.types[HEAP_LIVE].type : value.type;
    if (!type || !reading->selector.types[type->index].is_selected)
        return true;
    *is_taken = event.role == HEAP_SAMPLE || event.role == HEAP_LIVE;
    if (event.role == HEAP_SAMPLE)
        return !selector_covers(&reading->selector, value) ||
               add_row(reading, "Allocated bytes", value, &event);
    const struct process_heap *heap =
        live_sets_admit(reading->of.live_sets, &reading->selector, &event);
    return !heap || !block_is_alive_at(&event, process_heap_end_ns(heap, reading->of.selection)) ||
           add_row(reading, "Live bytes", value, &event);
}
