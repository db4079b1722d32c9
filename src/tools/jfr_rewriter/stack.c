/* Stacks that an editor has changed, and the methods, classes and symbols that no chunk holds. */
#include "base/text.h"
#include "jfr/class_name.h"
#include "jfr/encode.h"
#include "jfr/metadata.h"
#include "tools/jfr_reader/skip.h"
#include "tools/jfr_rewriter/plan.h"

enum { FRAME_TYPE_INLINED = 2 };

uint32_t copy_invent(struct jfr_copy *copy, struct copied_type *type, const char *name,
                     const char *class_name)
{
    struct buffer *key = &copy->scratch;
    buffer_clear(key);
    buffer_add(key, &type->type->index, sizeof type->type->index);
    buffer_add(key, name, strlen(name) + 1);
    buffer_add_text(key, class_name);
    struct dict_entry *entry =
        key->failed ? NULL : dict_intern(&copy->invented, key->data, key->size);
    if (entry && !entry->value)
        entry->value = copy_new_key(type);
    copy->failed |= !entry;
    return entry ? (uint32_t)entry->value : 0;
}

uint32_t copy_invent_class_name(struct jfr_copy *copy, struct copied_type *symbols,
                                struct jfr_text name)
{
    struct buffer spelt = { 0 };
    jfr_add_class_name(&spelt, name.data, name.size);
    uint32_t key = copy_invent(copy, symbols, buffer_text(&spelt), "");
    copy->failed |= spelt.failed;
    buffer_free(&spelt);
    return key;
}

/* Zero bytes stand for 0, null and an empty array alike. */
// NOLINTNEXTLINE(misc-no-recursion): structs nest no deeper than JFR_MAX_INLINE_DEPTH.
static void write_invented(struct jfr_copy *copy, const struct copied_type *type, const char *name,
                           const char *class_name, struct buffer *out)
{
    static const uint8_t zeros[8];
    for (uint32_t place = 0; place < copy_written_type(type)->step_count; place++) {
        uint32_t i = type->order ? type->order[place] : place;
        if (i == ABSENT_FIELD) {
            copy_absent_field(copy, type->model, place, out);
            continue;
        }
        const struct copy_step *step = &type->steps[i];
        enum copy_operation operation = step->array ? COPY_LONG : step->operation;
        if (operation == COPY_STRING) {
            jfr_add_text(out, name);
        } else if (operation == COPY_DESCRIPTOR_KEY) {
            jfr_add_varint(out, copy_invent(copy, step->value_type, "()V", ""));
        } else if (operation == COPY_CLASS_NAME_KEY) {
            jfr_add_varint(out, copy_invent_class_name(copy, step->value_type,
                                                       (struct jfr_text){ name, strlen(name) }));
        } else if (operation == COPY_NEEDED_KEY) {
            bool is_class = text_equal(type->type->fields[i].name, "type");
            jfr_add_varint(out,
                           copy_invent(copy, step->value_type, is_class ? class_name : name, ""));
        } else if (operation == COPY_STRUCT && step->value_type->type->simple) {
            write_invented(copy, step->value_type, name, class_name, out);
        } else if (operation == COPY_STRUCT) {
            /* Inline structs could multiply without end, and no producer has one here. */
            copy->failed = true;
        } else if (operation == COPY_NARROW && text_ends_with(type->type->name, ".Method")) {
            jfr_add_varint(out, JFR_MODIFIER_NATIVE);
        } else {
            buffer_add(out, zeros, operation == COPY_BYTES ? step->size : 1);
        }
    }
}

void copy_write_invented(struct jfr_copy *copy)
{
    for (const struct dict_entry *entry = copy->invented.first; entry; entry = entry->next) {
        uint32_t index;
        memcpy(&index, entry->key, sizeof index);
        const char *name = entry->key + sizeof index;
        const struct copied_type *type = &copy->types[index];
        write_invented(copy, type, name, name + strlen(name) + 1,
                       copy_define(copy, type, (uint32_t)entry->value));
    }
}

static void write_frame(struct jfr_copy *copy, const struct jfr_stack_fields *fields,
                        const struct jfr_frame_edit *frame, struct buffer *out)
{
    const struct copied_type *type = &copy->types[frame->source.type->index];
    struct jfr_cursor in = copy->chunk->body;
    in.at = frame->source.at;
    for (uint32_t i = 0; i < type->step_count; i++) {
        const struct copy_step *step = &type->steps[i];
        const struct jfr_field *field = &type->type->fields[i];
        bool may_change = frame->method && !step->array;
        uint32_t value;
        if (may_change && field == fields->method && field->pooled) {
            value = copy_invent(copy, step->value_type, frame->method, frame->class_name);
        } else if (may_change && field == fields->line && step->size == sizeof(int32_t) &&
                   step->operation == COPY_NARROW) {
            value = (uint32_t)frame->line;
        } else if (may_change && field == fields->frame_type && field->pooled && frame->inlined) {
            value = FRAME_TYPE_INLINED;
        } else {
            copy_field(copy, step, &in, out);
            continue;
        }
        jfr_take_integer(&in, field->pooled ? sizeof(int64_t) : sizeof(int32_t));
        jfr_add_varint(out, value);
    }
}

static uint32_t edit_stack(struct jfr_copy *copy, struct copied_type *type, size_t index)
{
    struct jfr_stack_fields fields = jfr_stack_fields_of(&(struct jfr_field){ .type = type->type });
    struct jfr_value stack = jfr_constant_at(copy->chunk, type->type, index);
    buffer_clear(&copy->frames);
    if (!fields.method || !fields.frames->array || fields.frames->pooled ||
        fields.frames->type->kind != JFR_KIND_STRUCT ||
        !copy->edit_stack(copy->context, &fields, stack, &copy->frames))
        return copy_key_at(copy, type, index);
    copy->failed |= copy->frames.failed;
    size_t count = BUFFER_COUNT(&copy->frames, struct jfr_frame_edit);
    if (!count)
        return 0;

    uint32_t key = copy_new_key(type);
    struct buffer *out = copy_define(copy, type, key);
    struct jfr_cursor in = copy->chunk->body;
    in.at = jfr_pool_entry(type->pool, index)->at;
    for (uint32_t i = 0; i < type->step_count; i++) {
        if (&type->type->fields[i] != fields.frames) {
            copy_field(copy, &type->steps[i], &in, out);
            continue;
        }
        jfr_skip_step(&in, &fields.frames->step);
        jfr_add_varint(out, count);
        for (size_t at = 0; at < count; at++)
            write_frame(copy, &fields, &BUFFER_ITEMS(&copy->frames, struct jfr_frame_edit)[at],
                        out);
    }
    return key;
}

uint32_t copy_edited_stack(struct jfr_copy *copy, struct copied_type *type, size_t index)
{
    if (!type->edited_keys)
        type->edited_keys = arena_alloc(&copy->arena, type->pool->count * sizeof(uint32_t));
    if (!type->edited_keys) {
        copy->failed = true;
        return 0;
    }
    if (!type->edited_keys[index])
        type->edited_keys[index] = edit_stack(copy, type, index) + 1;
    return type->edited_keys[index] - 1;
}
