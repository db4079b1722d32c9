#include "tools/analysis/view/query_frames.h"

#include "base/heap.h"
#include "frames/filter.h"
#include "tools/analysis/profile/functions.h"

static bool has_type(struct table_frames *reader, const struct jfr_frame *frame, const char *type)
{
    return jfr_text_is(jfr_string_start(frame->type, MAX_NAME_BYTES, &reader->scratch), type);
}

/* Also copies the frame's name to `method`, if it has a module. */
static struct recorded_module *module_of(struct table_frames *reader,
                                         const struct jfr_stack_fields *fields,
                                         const struct jfr_frame *frame, struct buffer *method)
{
    struct jfr_method stored = jfr_method_of(fields, frame->method);
    struct jfr_text text = jfr_string_start(stored.class_name, MAX_NAME_BYTES, &reader->scratch);
    struct recorded_module *module =
        chunk_module_named(&reader->modules, frame->method.chunk, text.data, text.size);
    if (module) {
        text = read_function_name(stored.name, &reader->scratch);
        buffer_clear(method);
        buffer_add(method, text.data, text.size);
    }
    return module;
}

static bool is_filtered(struct table_frames *reader, const struct jfr_stack_fields *fields,
                        const struct jfr_frame *frame, bool at_top)
{
    const char *patterns = reader->selection->filter;
    if (!reader->filter && (reader->filter = heap_alloc(sizeof *reader->filter)))
        filter_compile(reader->filter, patterns, strlen(patterns));
    struct jfr_method stored = jfr_method_of(fields, frame->method);
    struct jfr_text text = jfr_string_start(stored.class_name, MAX_NAME_BYTES, &reader->scratch);
    buffer_clear(&reader->method);
    buffer_add(&reader->method, text.data, text.size);
    buffer_add_byte(&reader->method, '\0');
    size_t method_at = reader->method.size;
    text = read_function_name(stored.name, &reader->scratch);
    buffer_add(&reader->method, text.data, text.size);
    const char *names = buffer_text(&reader->method);
    return reader->filter && !reader->method.failed &&
           filter_removes(reader->filter, names, names + method_at, at_top);
}

/* Symbolize writes a frame for each inlined function, above that of the real call. */
static bool next_call(struct table_frames *reader, const struct jfr_stack_fields *fields,
                      struct jfr_items *frames, struct table_frame *frame)
{
    bool at_top = frames->next.at != reader->kept_until;
    struct jfr_frame *stored = &frame->stored;
    while (jfr_next_frame(fields, frames, stored)) {
        bool is_inlined =
            reader->has_modules && stored->method.type && has_type(reader, stored, "Inlined") &&
            module_of(reader, fields, stored, frame->inlined ? &reader->method : &reader->inlined);
        if (reader->selection->filter && is_filtered(reader, fields, stored, at_top)) {
            SELECTION_HIT(reader->selection, filter);
            frame->inlined = is_inlined ? frame->inlined : NULL;
        } else if (is_inlined) {
            frame->inlined = buffer_text(&reader->inlined);
        } else {
            return true;
        }
    }
    return frame->inlined; /* The stack was cut above its call. */
}

bool table_frames_next(struct table_frames *reader, const struct jfr_stack_fields *fields,
                       struct jfr_items *frames, struct table_frame *frame)
{
    *frame = (struct table_frame){ 0 };
    struct jfr_frame *stored = &frame->stored;
    if (!reader->has_begun && frames->next.chunk) {
        reader->has_modules = chunk_has_modules(frames->next.chunk);
        reader->has_begun = true;
    }
    if (!next_call(reader, fields, frames, frame))
        return false;
    reader->kept_until = frames->next.at;
    if (!reader->has_modules || !stored->method.type || frame->inlined)
        return true;
    struct recorded_module *module =
        reader->lines && stored->line < 0 && has_type(reader, stored, "Native")
            ? module_of(reader, fields, stored, &reader->method)
            : NULL;
    struct frame_source source = { 0 };
    if (module && !module->is_symbolized &&
        !lines_look_up(reader->lines, module, buffer_text(&reader->method),
                       (uint32_t)stored->bytecode_index, &source))
        stored->method.chunk->out_of_memory = true;
    frame->name = source.name;
    if (source.place && source.place->count > 1)
        frame->inlined = inlined_name(source.place->frames);
    return true;
}

void table_frames_free(struct table_frames *reader)
{
    heap_free(reader->filter);
    chunk_modules_free(&reader->modules);
    buffer_free(&reader->inlined);
    buffer_free(&reader->method);
    buffer_free(&reader->scratch);
}
