/* pprof's profile.proto. */
#include "base/text.h"
#include "tools/analysis/export/dictionary.h"
#include "tools/analysis/export/export.h"
#include "tools/analysis/export/gzip.h"
#include "tools/analysis/text/sink.h"

#include <errno.h>

/* clang-format off */
enum {
    PPROF_SAMPLE_TYPE = 1, PPROF_SAMPLE, PPROF_TIME = 9, PPROF_DURATION, PPROF_PERIOD_TYPE,
    PPROF_PERIOD, PPROF_DEFAULT_TYPE = 14,
};
enum { SAMPLE_LOCATIONS = 1, SAMPLE_VALUES, SAMPLE_LABEL };
enum { LABEL_KEY = 1, LABEL_TEXT };
/* clang-format on */

struct encoder {
    const struct export_job *export; /* NULL for a profile of a series. */
    struct dictionary dictionary;    /* Its `out` is the profile. */
    struct buffer sample, inner;
};

static const char *const units[MEASURES] = { "count", "nanoseconds", "bytes" };

static void write_type(struct encoder *encoder, unsigned field, const char *name, const char *unit)
{
    dictionary_add_type(&encoder->dictionary, &encoder->dictionary.out, field, name, unit);
}

static void write_number(struct encoder *encoder, unsigned field, uint64_t number)
{
    protobuf_add_number(&encoder->dictionary.out, field, number);
}

static void write_default_type(struct encoder *encoder, const char *name)
{
    dictionary_add_string(&encoder->dictionary, &encoder->dictionary.out, PPROF_DEFAULT_TYPE, name);
}

/* Its values are to go into `inner`. */
static void begin_sample(struct encoder *encoder, uint32_t stack)
{
    dictionary_add_locations(&encoder->dictionary, &encoder->inner, stack);
    protobuf_move(&encoder->sample, SAMPLE_LOCATIONS, &encoder->inner);
}

static void add_label(struct encoder *encoder, const char *key, const char *text)
{
    if (!*text)
        return;
    dictionary_add_string(&encoder->dictionary, &encoder->inner, LABEL_KEY, key);
    dictionary_add_string(&encoder->dictionary, &encoder->inner, LABEL_TEXT, text);
    protobuf_move(&encoder->sample, SAMPLE_LABEL, &encoder->inner);
}

/* As text, since pprof would scale and round a number as if it were an amount. */
static void add_id_label(struct encoder *encoder, const char *key, int64_t id)
{
    char text[24] = "";
    if (id > 0)
        text_append_number(text, sizeof text, (uint64_t)id);
    add_label(encoder, key, text);
}

static void end_sample(struct encoder *encoder, const struct named_thread *thread, const char *kind)
{
    char id[ID_TEXT_SIZE];
    protobuf_move(&encoder->sample, SAMPLE_VALUES, &encoder->inner);
    add_label(encoder, "kind", kind);
    add_label(encoder, "thread", thread->name);
    add_id_label(encoder, "thread_id", thread->identity.id);
    add_id_label(encoder, "process_id", thread->identity.process);
    add_label(encoder, "span_id", trace_id_format(thread->context.span_id, SPAN_ID_BYTES, id));
    add_label(encoder, "trace_id", trace_id_format(thread->context.trace_id, TRACE_ID_BYTES, id));
    protobuf_move(&encoder->dictionary.out, PPROF_SAMPLE, &encoder->sample);
}

static void encoder_free(struct encoder *encoder)
{
    dictionary_free(&encoder->dictionary);
    buffer_free(&encoder->sample);
    buffer_free(&encoder->inner);
}

void pprof_encode(struct buffer *out, const struct profile *profile)
{
    const struct profile_type *type = &profile_types[profile->kind];
    struct encoder encoder = { 0 };
    dictionary_open(&encoder.dictionary, profile->table, DIALECT_PPROF);
    write_type(&encoder, PPROF_SAMPLE_TYPE, type->name, type->unit);
    write_type(&encoder, PPROF_PERIOD_TYPE, type->period, type->unit);
    write_number(&encoder, PPROF_PERIOD, profile_period(profile));
    write_number(&encoder, PPROF_TIME, (uint64_t)profile->start_ns);
    write_number(&encoder, PPROF_DURATION, profile->duration_ns);
    for (const struct series_row *row = profile->rows; row < profile->rows + profile->count;
         row++) {
        begin_sample(&encoder, row->key.stack);
        protobuf_add_varint(&encoder.inner, row->value);
        end_sample(&encoder, &(struct named_thread){ .name = "", .context = row->key.context }, "");
    }
    buffer_add(out, encoder.dictionary.out.data, encoder.dictionary.out.size);
    out->failed |= encoder.dictionary.out.failed;
    encoder_free(&encoder);
}

static const char *measure_name(const struct stack_table *table, enum measure measure)
{
    if (measure == MEASURE_COUNT)
        return table->has_other_than_samples ? "events" : "samples";
    if (measure == MEASURE_BYTES)
        return "space";
    return table->has_other_than_samples ? "delay" : table->has_other_than_cpu ? "wall" : "cpu";
}

static bool has_measure(const struct export_job *export, enum measure measure)
{
    return export->table->total.of[measure] || measure == export->measure;
}

static void write_types(struct encoder *encoder)
{
    const struct stack_table *table = encoder->export->table;
    for (enum measure measure = 0; measure < MEASURES; measure++)
        if (has_measure(encoder->export, measure))
            write_type(encoder, PPROF_SAMPLE_TYPE, measure_name(table, measure), units[measure]);
    write_default_type(encoder, measure_name(table, encoder->export->measure));

    uint64_t samples = table->has_other_than_samples ? 0 : table->total.of[MEASURE_COUNT];
    enum measure period = samples ? MEASURE_TIME : MEASURE_COUNT;
    write_type(encoder, PPROF_PERIOD_TYPE, measure_name(table, period), units[period]);
    write_number(encoder, PPROF_PERIOD, samples ? table->total.of[MEASURE_TIME] / samples : 1);
}

/* As Go's heap profiles have them. */
static void write_heap_types(struct encoder *encoder)
{
    static const char *const names[HEAP_AMOUNTS][2] = { { "alloc_objects", "alloc_space" },
                                                        { "inuse_objects", "inuse_space" } };
    const struct export_job *export = encoder->export;
    for (enum heap_amount amount = 0; amount < HEAP_AMOUNTS; amount++) {
        write_type(encoder, PPROF_SAMPLE_TYPE, names[amount][0], units[MEASURE_COUNT]);
        write_type(encoder, PPROF_SAMPLE_TYPE, names[amount][1], units[MEASURE_BYTES]);
    }
    write_default_type(encoder, names[export->amount][export->measure != MEASURE_COUNT]);
    write_type(encoder, PPROF_PERIOD_TYPE, "space", units[MEASURE_BYTES]);
    write_number(encoder, PPROF_PERIOD, export->heap->sets.interval);
}

static void write_header(struct encoder *encoder)
{
    const struct selection *selection = encoder->export->selection;
    (encoder->export->heap ? write_heap_types : write_types)(encoder);
    int64_t begin = MAX(selection->first_ns, selection->begin_ns);
    int64_t end = MIN(selection->last_ns, selection->end_ns);
    write_number(encoder, PPROF_TIME, (uint64_t)begin);
    write_number(encoder, PPROF_DURATION, end > begin ? (uint64_t)(end - begin) : 0);
}

/* pprof takes the first mapping for the program. */
static void write_program(struct encoder *encoder)
{
    const struct function_list *functions = &encoder->export->table->functions;
    for (uint32_t i = 0; i < functions->names.count; i++) {
        const struct function_name *name = function_at(functions, i);
        if (text_equal(name->stored, "_start") && !text_starts_with(name->class_name, "ld-"))
            dictionary_mapping(&encoder->dictionary, name);
    }
}

static void write_sample(struct encoder *encoder, const struct stack_row *row)
{
    begin_sample(encoder, row->stack);
    for (enum measure measure = 0; measure < MEASURES; measure++)
        if (has_measure(encoder->export, measure))
            protobuf_add_varint(&encoder->inner, row->weight.of[measure]);
    end_sample(encoder, &TABLE_ITEMS(encoder->export->table, threads)[row->thread], "");
}

static void write_heap_sample(struct encoder *encoder, const struct heap_cell *cell)
{
    begin_sample(encoder, cell->stack);
    for (enum heap_amount amount = 0; amount < HEAP_AMOUNTS; amount++) {
        protobuf_add_varint(&encoder->inner, heap_sum_blocks(&cell->of[amount]));
        protobuf_add_varint(&encoder->inner, cell->of[amount].bytes);
    }
    end_sample(encoder, &TABLE_ITEMS(encoder->export->table, threads)[cell->thread],
               block_kind_names[cell->kind]);
}

int export_pprof(struct export_job *export)
{
    const struct stack_table *table = export->table;
    const struct heap_profile *heap = export->heap;
    z_stream gzip;
    if (!gzip_open(&gzip, Z_BEST_SPEED))
        return error_set(export->error, ENOMEM, "out of memory");
    struct sink sink = sink_open(export->fd, NULL, export->error);
    struct encoder encoder = { .export = export };
    dictionary_open(&encoder.dictionary, table, DIALECT_PPROF);
    write_header(&encoder);
    write_program(&encoder);
    size_t count = heap ? HEAP_CELL_COUNT(heap) : TABLE_COUNT(table, rows);
    for (size_t i = 0; i < count && !sink_pause(&sink); i++) {
        if (heap)
            write_heap_sample(&encoder, &HEAP_CELLS(heap)[i]);
        else
            write_sample(&encoder, &TABLE_ITEMS(table, rows)[i]);
        if (encoder.dictionary.out.size >= SINK_PIECE_BYTES)
            gzip_move(&gzip, &sink.out, &encoder.dictionary.out, false);
    }
    gzip_move(&gzip, &sink.out, &encoder.dictionary.out, true);
    deflateEnd(&gzip);
    encoder_free(&encoder);
    return sink_close(&sink);
}
