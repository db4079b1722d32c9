/* Chrome's trace events. Their times are microseconds in a double, which would round away the
 * nesting of short events if counted from 1970. So a first pass finds the earliest event. */
#include "tools/analysis/export/events.h"
#include "tools/analysis/text/value_text.h"

/* For what belongs to no process that the recording names. */
#define UNNAMED_PROCESS 1

struct trace {
    struct export_job *export;
    int64_t origin_ns;
};

struct traced_type {
    struct scale scale;
    const struct jfr_field *duration;
};

struct tracer {
    struct event_exporter writer;
    const struct trace *trace;
    struct traced_type *types; /* By type index. */
    struct map named_threads;
    struct map leaves; /* A stack's index to its top function + 1. */
};

static int find_origin(struct chunk_job *job)
{
    struct trace *trace = job->context;
    int64_t earliest = INT64_MAX;
    struct selector selector;
    int failure = selector_open(&selector, trace->export->selection, job);
    struct jfr_event event;
    for (struct jfr_events events = jfr_events_of(&job->chunk);
         !failure && jfr_next_event(&events, &event);) {
        int64_t start =
            selector_keeps(&selector, event.value) ? selector_start(&selector, event.value) : 0;
        if (start > 0)
            earliest = MIN(earliest, start);
    }
    selector_close(&selector);
    if (!failure)
        failure = job_take_turn(job);
    if (!failure)
        trace->origin_ns = MIN(trace->origin_ns, earliest);
    return failure;
}

static void add_place(struct buffer *out, struct thread_identity thread)
{
    buffer_add_text(out, ",\"pid\":");
    add_signed(out, thread.process ? thread.process : UNNAMED_PROCESS);
    buffer_add_text(out, ",\"tid\":");
    add_signed(out, thread.id);
}

static void add_name(struct buffer *out, const char *of, struct thread_identity thread,
                     const char *name)
{
    buffer_printf(out, "{\"ph\":\"M\",\"name\":\"%s_name\"", of);
    add_place(out, thread);
    buffer_add_text(out, ",\"args\":{\"name\":");
    add_json_string(out, name, strlen(name));
    buffer_add_text(out, "}}");
}

static void name_thread(struct tracer *tracer, const struct chunk_thread *thread)
{
    struct buffer *out = &tracer->writer.sink.out;
    uint64_t key = hash_pair(hash_bytes(&thread->identity, sizeof thread->identity),
                             hash_bytes(thread->name, strlen(thread->name)));
    if (map_get(&tracer->named_threads, key))
        return;
    out->failed |= !map_put(&tracer->named_threads, key, true);
    buffer_add_text(out, ",\n");
    add_name(out, "thread", thread->identity, thread->name);
    if (thread->identity.process && thread->identity.process == thread->identity.id) {
        buffer_add_text(out, ",\n");
        add_name(out, "process", thread->identity, thread->name);
    }
}

static const char *top_function(struct tracer *tracer, const struct scale *scale,
                                struct jfr_value event)
{
    struct event_exporter *writer = &tracer->writer;
    struct jfr_value stack = jfr_get(event, scale->stack);
    size_t index;
    if (!jfr_constant_index(stack, &index))
        return event.type->name;
    uint64_t key = (uint64_t)scale->stack->type->index << 32 | index;
    uint64_t number = map_get(&tracer->leaves, key);
    if (!number && stack_reader_read(&writer->stacks, event.chunk, scale->stack, stack)) {
        const struct stack_frame *frame = BUFFER_ITEMS(&writer->stacks.frames, struct stack_frame);
        /* An inlined helper, such as operator[], would say little by itself. */
        for (size_t left = BUFFER_COUNT(&writer->stacks.frames, struct stack_frame);
             --left && is_inlined_native(&writer->functions, frame);)
            frame++;
        number = frame->function + UINT64_C(1);
        map_put(&tracer->leaves, key, number);
    }
    writer->sink.out.failed |= !number;
    return number ? function_at(&writer->functions, (uint32_t)number - 1)->shown : "";
}

static void write_arguments(struct event_exporter *writer, const struct traced_type *type,
                            struct jfr_value event)
{
    struct buffer *out = &writer->sink.out;
    const struct jfr_field *start = writer->selector.types[event.type->index].start;
    buffer_add_text(out, ",\"args\":{");
    bool first = true;
    struct jfr_value value;
    for (struct jfr_items fields = jfr_items_of(event); jfr_next_item(&fields, &value);) {
        const struct jfr_field *field = value.field;
        if (field == start || field == type->duration || field == type->scale.thread)
            continue;
        buffer_add(out, ",", !first);
        add_json_string(out, field->name, strlen(field->name));
        buffer_add_byte(out, ':');
        write_field(writer, value);
        first = false;
    }
    const struct chunk_thread *thread = selector_thread(&writer->selector, event);
    if (thread && !jfr_field_named(event.type, TRACE_ID_FIELD))
        add_context(out, thread->context, CONTEXT_AS_JSON);
    buffer_add_byte(out, '}');
}

static void write_event(struct tracer *tracer, struct jfr_value event)
{
    struct event_exporter *writer = &tracer->writer;
    struct buffer *out = &writer->sink.out;
    const struct traced_type *type = &tracer->types[event.type->index];
    const struct chunk_thread *thread = selector_thread(&writer->selector, event);
    if (thread)
        name_thread(tracer, thread);

    const char *name =
        type->scale.is_sample ? top_function(tracer, &type->scale, event) : event.type->name;
    buffer_add_text(out, ",\n{\"name\":");
    add_json_string(out, name, strlen(name));
    buffer_add_text(out, ",\"cat\":");
    add_json_string(out, event.type->name, strlen(event.type->name));
    add_place(out, thread ? thread->identity : (struct thread_identity){ 0 });

    int64_t start = selector_start(&writer->selector, event);
    int64_t origin = tracer->trace->origin_ns;
    buffer_add_text(out, ",\"ts\":");
    add_scaled(out, start > origin ? (uint64_t)(start - origin) : 0, 3);
    uint64_t ns = amount_of(event, type->duration);
    if (ns) {
        buffer_add_text(out, ",\"ph\":\"X\",\"dur\":");
        add_scaled(out, ns, 3);
    } else {
        buffer_add_text(out, thread ? ",\"ph\":\"i\",\"s\":\"t\"" : ",\"ph\":\"i\",\"s\":\"p\"");
    }
    write_arguments(writer, type, event);
    buffer_add_byte(out, '}');
}

static void describe_types(struct tracer *tracer, struct jfr_chunk *chunk)
{
    struct sampling sampling = sampling_of(chunk);
    struct selected_type *selected = tracer->writer.selector.types;
    /* As instants among the CPU samples, flyrec's samples of sleepers would look like work. */
    bool omits_wall = sampling.wall_is_off_cpu && !tracer->writer.selector.selection->events;
    for (uint32_t i = 0; i < chunk->types.count; i++) {
        const struct jfr_type *type = &chunk->types.all[i];
        if (selected[i].is_selected)
            tracer->types[i] = (struct traced_type){ scale_of(&sampling, type),
                                                     jfr_field_named(type, "duration") };
        const struct scale *scale = &tracer->types[i].scale;
        if ((omits_wall && scale->is_wall) ||
            selector_repeats(&tracer->writer.selector, &sampling, scale))
            selected[i].is_selected = false;
    }
}

static int write_chunk(struct chunk_job *job)
{
    struct tracer tracer = { .trace = job->context };
    if (!event_exporter_open(&tracer.writer, tracer.trace->export, job))
        tracer.types =
            event_exporter_alloc(&tracer.writer, job->chunk.types.count, sizeof *tracer.types);
    if (tracer.types)
        describe_types(&tracer, &job->chunk);
    struct jfr_value event;
    for (struct jfr_events events = jfr_events_of(&job->chunk);
         tracer.types && event_exporter_next(&tracer.writer, &events, &event);)
        write_event(&tracer, event);
    map_free(&tracer.named_threads);
    map_free(&tracer.leaves);
    return event_exporter_close(&tracer.writer);
}

int export_trace(struct export_job *export)
{
    struct trace trace = { export, INT64_MAX };
    int failure = pass_run(export->input, 0, find_origin, &trace, export->error);
    if (failure)
        return failure;
    if (trace.origin_ns == INT64_MAX)
        trace.origin_ns = export->selection->first_ns;

    struct sink sink = sink_open(export->fd, NULL, export->error);
    buffer_add_text(&sink.out, "{\"displayTimeUnit\":\"ms\",\"otherData\":{\"origin\":\"");
    add_utc_time(&sink.out, trace.origin_ns);
    buffer_add_text(&sink.out, "\"},\"traceEvents\":[\n");
    add_name(&sink.out, "process", (struct thread_identity){ 0 }, export->title);
    if (!sink_flush(&sink))
        sink.failure = pass_run(export->input, 0, write_chunk, &trace, export->error);
    buffer_add_text(&sink.out, "\n]}\n");
    return sink_close(&sink);
}
