#include "tools/analysis/profile/stacks_reader.h"

#include "frames/trim.h"

static bool get_ready(struct stack_reader *reader, struct jfr_chunk *chunk,
                      const struct jfr_field *field)
{
    const struct jfr_type *type = field ? field->type : NULL;
    if (reader->is_ready && reader->type == type)
        return true;
    function_finder_free(&reader->finder);
    reader->type = type;
    reader->expands = chunk_has_modules(chunk) && (reader->lines || chunk_has_sources(chunk));
    reader->fields = jfr_stack_fields_of(field);
    reader->is_ready =
        function_finder_init(&reader->finder, &reader->functions->names, chunk, &reader->fields);
    reader->finder.most_bytes = reader->functions->most_bytes;
    return reader->is_ready;
}

static bool apply_filter(struct stack_reader *reader)
{
    struct stack_frame *frames = BUFFER_ITEMS(&reader->frames, struct stack_frame);
    size_t count = BUFFER_COUNT(&reader->frames, struct stack_frame);
    buffer_clear(&reader->named);
    for (uint32_t i = 0; i < count; i++) {
        const struct function_name *name = function_at(reader->functions, frames[i].function);
        struct named_frame frame = { name->class_name, name->method, .index = i };
        buffer_add(&reader->named, &frame, sizeof frame);
    }
    if (reader->named.failed)
        return false;
    struct named_frame *named = BUFFER_ITEMS(&reader->named, struct named_frame);
    const char *filter = reader->selection->filter;
    struct trim_rule rule = { 0, SIZE_MAX, filter, .filter_size = strlen(filter) };
    size_t kept = trim_stack(named, count, &rule, &reader->truncated);
    for (size_t i = 0; i < kept; i++)
        frames[i] = frames[named[i].index];
    if (kept < count)
        SELECTION_HIT(reader->selection, filter);
    reader->frames.size = kept * sizeof *frames;
    return true;
}

static bool mark_gap(struct stack_reader *reader, const char *name)
{
    struct stack_frame frame = { .kind = FRAME_NATIVE };
    if (!function_for_native(&reader->finder, "", name, &frame.function))
        return false;
    buffer_add(&reader->frames, &frame, sizeof frame);
    return !reader->frames.failed && function_list_catch_up(reader->functions);
}

bool stack_reader_read(struct stack_reader *reader, struct jfr_chunk *chunk,
                       const struct jfr_field *field, struct jfr_value stack)
{
    if (!get_ready(reader, chunk, field) ||
        !frames_of_stack(&reader->finder, stack, &reader->frames) ||
        !function_list_catch_up(reader->functions))
        return false;
    if (reader->expands && !expand_frames(&reader->expander, reader->lines, chunk, &reader->finder,
                                          reader->functions, &reader->frames))
        return false;
    reader->truncated = jfr_is_truncated(&reader->fields, stack);
    bool had_frames = reader->frames.size;
    if (reader->selection->filter && !apply_filter(reader))
        return false;
    if (reader->max_depth &&
        BUFFER_COUNT(&reader->frames, struct stack_frame) + reader->truncated > reader->max_depth) {
        reader->frames.size = (reader->max_depth - 1) * sizeof(struct stack_frame);
        reader->truncated = true;
    }
    if (!reader->marks_gaps || (reader->frames.size && !reader->truncated))
        return true;
    return mark_gap(reader, !had_frames         ? "[no stack]"
                            : reader->truncated ? "[truncated]"
                                                : "[filtered]");
}

void stack_reader_free(struct stack_reader *reader)
{
    function_finder_free(&reader->finder);
    expander_free(&reader->expander);
    buffer_free(&reader->frames);
    buffer_free(&reader->named);
}
