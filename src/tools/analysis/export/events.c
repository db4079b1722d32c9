#include "tools/analysis/export/events.h"

#include "base/text.h"
#include "tools/analysis/text/value_text.h"

#include <errno.h>
#include <math.h>

/* Constants can refer to one another without end, and a few bytes can stand for many. */
enum { MAX_DEPTH = 8, MAX_FIELD_BYTES = 16 * MIB, MAX_CACHE_BYTES = 8 * MIB };

enum shape { SHAPE_PLAIN, SHAPE_STACK, SHAPE_THREAD, SHAPE_CLASS, SHAPE_METHOD };

static enum shape shape_of(const struct jfr_type *type)
{
    return text_ends_with(type->name, ".types.StackTrace") ? SHAPE_STACK
           : text_ends_with(type->name, ".types.Method")   ? SHAPE_METHOD
           : text_equal(type->name, "java.lang.Thread")    ? SHAPE_THREAD
           : text_equal(type->name, "java.lang.Class")     ? SHAPE_CLASS
                                                           : SHAPE_PLAIN;
}

void *event_exporter_alloc(struct event_exporter *writer, size_t count, size_t size)
{
    void *items = arena_alloc(&writer->arena, (count + 1) * size);
    if (!items && !writer->sink.failure)
        writer->sink.failure = error_set(&writer->job->error, ENOMEM, "out of memory");
    return items;
}

int event_exporter_open(struct event_exporter *writer, struct export_job *export,
                        struct chunk_job *job)
{
    *writer = (struct event_exporter){
        .export = export,
        .job = job,
        .sink = sink_open(export->fd, job, &job->error),
        .stacks = { &writer->functions, export->selection, .marks_gaps = true,
                    .lines = export->input->lines },
    };
    writer->sink.failure = selector_open(&writer->selector, export->selection, job);
    writer->shapes = event_exporter_alloc(writer, job->chunk.types.count, 1);
    for (uint32_t i = 0; writer->shapes && i < job->chunk.types.count; i++)
        writer->shapes[i] = shape_of(&job->chunk.types.all[i]);
    return writer->sink.failure;
}

int event_exporter_close(struct event_exporter *writer)
{
    int failure = sink_close(&writer->sink);
    if (!failure)
        writer->export->events_written += writer->events_written;
    selector_close(&writer->selector);
    arena_free(&writer->arena);
    stack_reader_free(&writer->stacks);
    function_list_free(&writer->functions);
    map_free(&writer->cached);
    buffer_free(&writer->cache);
    buffer_free(&writer->text);
    buffer_free(&writer->scratch);
    buffer_free(&writer->json);
    return failure;
}

bool event_exporter_next(struct event_exporter *writer, struct jfr_events *events,
                         struct jfr_value *event)
{
    if (sink_pause(&writer->sink))
        return false;
    for (struct jfr_event next; jfr_next_event(events, &next);) {
        if (selector_keeps(&writer->selector, next.value)) {
            *event = next.value;
            writer->events_written++;
            return true;
        }
    }
    return false;
}

void add_utc_time(struct buffer *out, wide_ns since_epoch)
{
    struct local_time time = local_time_of(since_epoch, 0);
    add_date(out, time);
    buffer_add_byte(out, 'T');
    add_time_of_day(out, time, 9);
    buffer_add_byte(out, 'Z');
}

/* Where a value goes. */
struct destination {
    struct buffer *out;
    size_t limit;
    unsigned depth;
    bool is_cell;
};

static void add_null(struct destination to)
{
    if (!to.is_cell)
        buffer_add_text(to.out, "null");
}

static void add_text(struct destination to, const void *text, size_t size)
{
    (to.is_cell ? add_csv_field : add_json_string)(to.out, size ? text : "", size);
}

/* Leaves `text` empty. */
static void move_text(struct destination to, struct buffer *text)
{
    add_text(to, text->data, text->size);
    to.out->failed |= text->failed;
    buffer_clear(text);
}

static void add_time(struct destination to, struct jfr_value value)
{
    int64_t stored = jfr_integer(value);
    if (stored == INT64_MIN || stored == INT64_MAX) {
        add_null(to);
    } else if (value.field->time == JFR_IS_SPAN) {
        add_signed(to.out, jfr_nanoseconds(value));
    } else {
        buffer_add(to.out, "\"", !to.is_cell);
        add_utc_time(to.out, jfr_nanoseconds(value));
        buffer_add(to.out, "\"", !to.is_cell);
    }
}

static void add_real(struct destination to, struct jfr_value value)
{
    double number = jfr_real(value);
    if (!isfinite(number))
        add_null(to);
    else if (value.type->kind == JFR_KIND_FLOAT)
        add_float(to.out, (float)number);
    else
        add_double(to.out, number);
}

static void add_primitive(struct event_exporter *writer, struct destination to,
                          struct jfr_value value)
{
    enum jfr_kind kind = value.type->kind;
    if (kind == JFR_KIND_STRING) {
        struct jfr_text text = jfr_string(value, &writer->scratch);
        if (text.data)
            add_text(to, text.data, text.size);
        else
            add_null(to);
    } else if (kind == JFR_KIND_CHAR) {
        add_bare_value(&writer->text, value);
        move_text(to, &writer->text);
    } else if (kind == JFR_KIND_BOOLEAN) {
        buffer_add_text(to.out, jfr_integer(value) ? "true" : "false");
    } else if (kind == JFR_KIND_FLOAT || kind == JFR_KIND_DOUBLE) {
        add_real(to, value);
    } else if (value.field && value.field->time) {
        add_time(to, value);
    } else if (value.field && value.field->is_unsigned) {
        add_unsigned(to.out, (uint64_t)jfr_integer(value));
    } else {
        add_signed(to.out, jfr_integer(value));
    }
}

static void add_frames(struct event_exporter *writer, struct destination to, struct jfr_value stack,
                       const struct jfr_field *field)
{
    if (!stack_reader_read(&writer->stacks, stack.chunk, field, stack)) {
        to.out->failed = true;
        return;
    }
    const struct stack_frame *frames = BUFFER_ITEMS(&writer->stacks.frames, struct stack_frame);
    size_t count = BUFFER_COUNT(&writer->stacks.frames, struct stack_frame);
    buffer_add_byte(to.out, '[');
    for (size_t i = 0; i < count && to.out->size < to.limit; i++) {
        const char *name = function_at(&writer->functions, frames[i].function)->shown;
        buffer_add(to.out, ",", i > 0);
        add_json_string(to.out, name, strlen(name));
    }
    buffer_add_byte(to.out, ']');
}

static void add_thread_name(struct event_exporter *writer, struct destination to,
                            struct jfr_value thread)
{
    struct jfr_text name = jfr_string(value_member(thread, "javaName"), &writer->scratch);
    if (!name.size)
        name = jfr_string(value_member(thread, "osName"), &writer->scratch);
    add_text(to, name.data, name.size);
}

static void add_thread_object(struct event_exporter *writer, struct destination to,
                              struct jfr_value thread)
{
    static const char *const ids[] = { "osThreadId", "javaThreadId", "processId" };
    buffer_add_text(to.out, "{\"name\":");
    add_thread_name(writer, to, thread);
    for (size_t i = 0; i < COUNT_OF(ids); i++) {
        struct jfr_value id = value_member(thread, ids[i]);
        if (id.type) {
            buffer_printf(to.out, ",\"%s\":", ids[i]);
            add_signed(to.out, jfr_integer(id));
        }
    }
    add_context(to.out, value_context(thread), CONTEXT_AS_JSON);
    buffer_add_byte(to.out, '}');
}

static void add_value(struct event_exporter *writer, struct destination to, struct jfr_value value);

// NOLINTNEXTLINE(misc-no-recursion): bounded by MAX_DEPTH.
static void add_items(struct event_exporter *writer, struct destination to, struct jfr_value value)
{
    buffer_add_byte(to.out, value.array ? '[' : '{');
    to.depth++;
    struct jfr_items items = jfr_items_of(value);
    struct jfr_value item;
    for (bool first = true;
         to.out->size < to.limit && !to.out->failed && jfr_next_item(&items, &item);
         first = false) {
        buffer_add(to.out, ",", !first);
        if (!value.array) {
            add_json_string(to.out, item.field->name, strlen(item.field->name));
            buffer_add_byte(to.out, ':');
        }
        add_value(writer, to, item);
    }
    buffer_add_byte(to.out, value.array ? ']' : '}');
}

// NOLINTNEXTLINE(misc-no-recursion): bounded by MAX_DEPTH.
static void add_value(struct event_exporter *writer, struct destination to, struct jfr_value value)
{
    value = jfr_resolve(value);
    enum shape shape = value.type && !value.array ? writer->shapes[value.type->index] : SHAPE_PLAIN;
    if (!value.type || to.depth > MAX_DEPTH) {
        add_null(to);
    } else if (!value.array && value.type->kind != JFR_KIND_STRUCT) {
        add_primitive(writer, to, value);
    } else if (shape == SHAPE_CLASS) {
        add_class_name(&writer->text, value, 0);
        move_text(to, &writer->text);
    } else if (shape == SHAPE_METHOD) {
        add_method(&writer->text, value, false);
        move_text(to, &writer->text);
    } else if (shape == SHAPE_THREAD) {
        (to.is_cell ? add_thread_name : add_thread_object)(writer, to, value);
    } else if (to.is_cell) {
        add_value(writer, (struct destination){ .out = &writer->json, .limit = MAX_FIELD_BYTES },
                  value);
        move_text(to, &writer->json);
    } else if (shape == SHAPE_STACK) {
        add_frames(writer, to, value, value.field);
    } else {
        add_items(writer, to, value);
    }
}

static void add_field(struct event_exporter *writer, struct buffer *out, struct jfr_value value)
{
    struct destination to = { out, out->size + MAX_FIELD_BYTES, 0, writer->for_csv };
    add_value(writer, to, value);
    if (out->size >= to.limit && value.type->kind == JFR_KIND_STRUCT)
        jfr_chunk_warn(value.chunk, "a value of the field %s is too large, and was cut",
                       value.field->name);
}

void write_field(struct event_exporter *writer, struct jfr_value value)
{
    struct buffer *out = &writer->sink.out;
    size_t index;
    if (!value.pooled || value.array || value.field->time || !jfr_constant_index(value, &index)) {
        add_field(writer, out, value);
        return;
    }
    uint64_t key = (uint64_t)value.type->index << 32 | index;
    uint64_t place = map_get(&writer->cached, key);
    if (place) {
        buffer_add(out, writer->cache.data + (place >> 32), (uint32_t)place);
        return;
    }
    size_t start = out->size;
    add_field(writer, out, value);
    size_t size = out->size - start;
    if (size && writer->cache.size + size <= MAX_CACHE_BYTES) {
        place = (uint64_t)writer->cache.size << 32 | size;
        buffer_add(&writer->cache, out->data + start, size);
        if (!writer->cache.failed)
            map_put(&writer->cached, key, place);
    }
}
