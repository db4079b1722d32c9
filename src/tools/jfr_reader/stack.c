#include "tools/jfr_reader/stack.h"

struct jfr_stack_fields jfr_stack_fields_of(const struct jfr_field *stack_trace)
{
    struct jfr_stack_fields fields;
    fields.truncated = jfr_field_within(stack_trace, "truncated");
    fields.frames = jfr_field_within(stack_trace, "frames");
    fields.method = jfr_field_within(fields.frames, "method");
    fields.line = jfr_field_within(fields.frames, "lineNumber");
    fields.bytecode_index = jfr_field_within(fields.frames, "bytecodeIndex");
    fields.frame_type = jfr_field_within(fields.frames, "type");
    fields.method_class = jfr_field_within(fields.method, "type");
    fields.method_name = jfr_field_within(fields.method, "name");
    fields.hidden = jfr_field_within(fields.method, "hidden");
    fields.class_name = jfr_field_within(fields.method_class, "name");
    return fields;
}

bool jfr_is_truncated(const struct jfr_stack_fields *fields, struct jfr_value stack)
{
    return jfr_integer(jfr_get(stack, fields->truncated)) != 0;
}

struct jfr_items jfr_frames_of(const struct jfr_stack_fields *fields, struct jfr_value stack)
{
    return jfr_items_of(jfr_get(stack, fields->frames));
}

bool jfr_next_frame(const struct jfr_stack_fields *fields, struct jfr_items *frames,
                    struct jfr_frame *frame)
{
    struct jfr_value item;
    if (!jfr_next_item(frames, &item))
        return false;
    *frame = (struct jfr_frame){
        .method = jfr_get(item, fields->method),
        .type = jfr_get(item, fields->frame_type),
        .line = fields->line ? (int32_t)jfr_integer(jfr_get(item, fields->line)) : -1,
        .bytecode_index = (int32_t)jfr_integer(jfr_get(item, fields->bytecode_index)),
    };
    return true;
}

struct jfr_method jfr_method_of(const struct jfr_stack_fields *fields, struct jfr_value method)
{
    method = jfr_resolve(method);
    return (struct jfr_method){
        .class_name = jfr_get(jfr_get(method, fields->method_class), fields->class_name),
        .name = jfr_get(method, fields->method_name),
    };
}

struct jfr_thread_fields jfr_thread_fields_of(const struct jfr_field *thread)
{
    return (struct jfr_thread_fields){
        .os_name = jfr_field_within(thread, "osName"),
        .os_id = jfr_field_within(thread, "osThreadId"),
        .java_name = jfr_field_within(thread, "javaName"),
        .java_id = jfr_field_within(thread, "javaThreadId"),
        .trace_id = jfr_field_within(thread, TRACE_ID_FIELD),
        .span_id = jfr_field_within(thread, SPAN_ID_FIELD),
    };
}

struct jfr_thread jfr_thread_of(const struct jfr_thread_fields *fields, struct jfr_value thread)
{
    thread = jfr_resolve(thread);
    return (struct jfr_thread){
        .os_name = jfr_get(thread, fields->os_name),
        .java_name = jfr_get(thread, fields->java_name),
        .os_id = jfr_integer(jfr_get(thread, fields->os_id)),
        .java_id = jfr_integer(jfr_get(thread, fields->java_id)),
    };
}

static void read_id(struct jfr_value value, uint8_t *id, size_t size)
{
    struct buffer scratch = { 0 };
    struct jfr_text text = jfr_string_start(value, ID_TEXT_SIZE, &scratch);
    if (!text.data || !trace_id_parse(text.data, text.size, id, size))
        memset(id, 0, size);
    buffer_free(&scratch);
}

struct trace_context jfr_thread_context(const struct jfr_thread_fields *fields,
                                        struct jfr_value thread)
{
    struct trace_context context;
    read_id(jfr_get(thread, fields->trace_id), context.trace_id, TRACE_ID_BYTES);
    read_id(jfr_get(thread, fields->span_id), context.span_id, SPAN_ID_BYTES);
    return context;
}
