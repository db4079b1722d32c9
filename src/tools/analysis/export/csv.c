/* A row for each event. A first pass finds the columns: the fields of the types that have rows. */
#include "base/text.h"
#include "tools/analysis/export/events.h"

#include <errno.h>

#define OWN_COLUMNS "eventType,eventThreadId"

enum { MAX_COLUMNS = 16384 }; /* As in spreadsheets. */

struct sheet {
    struct export_job *export;
    struct dict columns;  /* By name, with their place + 1. */
    _Atomic bool has_ids; /* They are the last two columns. */
};

static int add_columns(struct sheet *sheet, const struct jfr_type *type, struct error *error)
{
    for (uint32_t i = 0; i < type->field_count; i++) {
        const char *name = type->fields[i].name;
        struct dict_entry *column = dict_intern(&sheet->columns, name, strlen(name));
        if (!column)
            return error_set(error, ENOMEM, "out of memory");
        if (!column->value)
            column->value = sheet->columns.count;
    }
    return sheet->columns.count > MAX_COLUMNS
               ? error_set(error, E2BIG, "the selected events have over %d fields", MAX_COLUMNS)
               : 0;
}

static bool has_ids(struct jfr_chunk *chunk)
{
    const struct jfr_type *type = jfr_type_named(&chunk->types, "java.lang.Thread");
    struct jfr_thread_fields fields = jfr_thread_fields_of(&(struct jfr_field){ .type = type });
    for (size_t i = 0; fields.trace_id && i < jfr_pool_of(chunk, type)->count; i++) {
        struct trace_context context = jfr_thread_context(&fields, jfr_constant_at(chunk, type, i));
        if (trace_context_is_set(&context))
            return true;
    }
    return false;
}

static int find_columns(struct chunk_job *job)
{
    struct sheet *sheet = job->context;
    struct buffer types = { 0 };
    struct selector selector;
    int failure = selector_open(&selector, sheet->export->selection, job);
    struct jfr_event event;
    for (struct jfr_events events = jfr_events_of(&job->chunk);
         !failure && jfr_next_event(&events, &event);) {
        if (selector_keeps(&selector, event.value)) {
            buffer_add(&types, &event.value.type->index, sizeof(uint32_t));
            selector.types[event.value.type->index].is_selected = false;
        }
    }
    if (!failure && !sheet->has_ids && has_ids(&job->chunk))
        sheet->has_ids = true;
    selector_close(&selector);
    job->chunk.out_of_memory |= types.failed;
    if (!failure)
        failure = job_take_turn(job);
    for (size_t i = 0; !failure && i < BUFFER_COUNT(&types, uint32_t); i++)
        failure = add_columns(sheet, &job->chunk.types.all[BUFFER_ITEMS(&types, uint32_t)[i]],
                              &job->error);
    buffer_free(&types);
    return failure;
}

static int write_header(const struct sheet *sheet)
{
    struct sink sink = sink_open(sheet->export->fd, NULL, sheet->export->error);
    buffer_add_text(&sink.out, OWN_COLUMNS);
    for (const struct dict_entry *column = sheet->columns.first; column; column = column->next) {
        buffer_add_byte(&sink.out, ',');
        add_csv_field(&sink.out, column->key, column->size);
        if (text_equal(column->key, "eventType") || text_equal(column->key, "eventThreadId"))
            buffer_add_byte(&sink.out, '_');
    }
    buffer_add_text(&sink.out, sheet->has_ids ? ",eventTraceId,eventSpanId\n" : "\n");
    return sink_close(&sink);
}

/* For each field, its place + 1; zero if the input has changed since the first pass. */
static uint32_t *places_of(struct event_exporter *writer, const struct sheet *sheet,
                           const struct jfr_type *type)
{
    uint32_t *places = event_exporter_alloc(writer, type->field_count, sizeof *places);
    for (uint32_t i = 0; places && i < type->field_count; i++) {
        const char *name = type->fields[i].name;
        const struct dict_entry *column = dict_find(&sheet->columns, name, strlen(name));
        places[i] = column ? (uint32_t)column->value : 0;
    }
    return places;
}

/* `cells` are null, and are left so. */
static void write_row(struct event_exporter *writer, struct jfr_value event, const uint32_t *places,
                      struct jfr_value *cells, size_t count)
{
    struct jfr_value value;
    for (struct jfr_items fields = jfr_items_of(event); jfr_next_item(&fields, &value);)
        if (value.field->owner == event.type)
            cells[places[value.field - event.type->fields]] = value;

    struct buffer *out = &writer->sink.out;
    add_csv_field(out, event.type->name, strlen(event.type->name));
    buffer_add_byte(out, ',');
    const struct chunk_thread *thread = selector_thread(&writer->selector, event);
    if (thread)
        add_signed(out, thread->identity.id);
    for (size_t i = 1; i <= count; i++) {
        buffer_add_byte(out, ',');
        if (cells[i].type)
            write_field(writer, cells[i]);
        cells[i].type = NULL;
    }
}

static void write_ids(struct event_exporter *writer, struct jfr_value event)
{
    const struct chunk_thread *thread = selector_thread(&writer->selector, event);
    struct trace_context context = thread ? thread->context : (struct trace_context){ 0 };
    char trace[ID_TEXT_SIZE], span[ID_TEXT_SIZE];
    buffer_printf(&writer->sink.out, ",%s,%s",
                  trace_id_format(context.trace_id, TRACE_ID_BYTES, trace),
                  trace_id_format(context.span_id, SPAN_ID_BYTES, span));
}

static int write_chunk(struct chunk_job *job)
{
    const struct sheet *sheet = job->context;
    struct event_exporter writer;
    event_exporter_open(&writer, sheet->export, job);
    writer.for_csv = true;
    uint32_t **places = event_exporter_alloc(&writer, job->chunk.types.count, sizeof(void *));
    struct jfr_value *cells =
        event_exporter_alloc(&writer, sheet->columns.count + 1, sizeof *cells);
    struct jfr_value event;
    for (struct jfr_events events = jfr_events_of(&job->chunk);
         event_exporter_next(&writer, &events, &event);) {
        uint32_t **of_type = &places[event.type->index];
        if (!*of_type)
            *of_type = places_of(&writer, sheet, event.type);
        if (!*of_type)
            continue;
        write_row(&writer, event, *of_type, cells, sheet->columns.count);
        if (sheet->has_ids)
            write_ids(&writer, event);
        buffer_add_byte(&writer.sink.out, '\n');
    }
    return event_exporter_close(&writer);
}

int export_csv(struct export_job *export)
{
    struct sheet sheet = { .export = export };
    int failure = pass_run(export->input, 0, find_columns, &sheet, export->error);
    if (!failure)
        failure = write_header(&sheet);
    if (!failure)
        failure = pass_run(export->input, 0, write_chunk, &sheet, export->error);
    dict_free(&sheet.columns);
    return failure;
}
