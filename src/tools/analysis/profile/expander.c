#include "tools/analysis/profile/expander.h"

#include "base/text.h"
#include "tools/analysis/lines/signature.h"

struct expansion {
    struct expander *expander;
    struct lines *lines;
    struct jfr_chunk *chunk;
    struct function_finder *finder;
    struct function_list *list;
};

/* Without a function in `source`, the frame keeps its own. */
static bool add_frame(const struct expansion *work, const struct recorded_module *module,
                      struct stack_frame frame, struct source_frame source)
{
    if ((source.function &&
         !function_for_native(work->finder, module->name, source.function, &frame.function)) ||
        (source.signature &&
         !function_list_tell_apart(work->list, work->finder, source.signature, &frame.function)) ||
        (source.file && !function_list_number_file(work->list, source.file, &frame.file)))
        return false;
    buffer_add(&work->expander->frames, &frame, sizeof frame);
    return true;
}

/* The name may end in the signature already. */
static bool add_symbolized(const struct expansion *work, const struct recorded_module *module,
                           struct stack_frame frame, const char *name)
{
    const struct source_frame *noted = chunk_source_of(&work->expander->modules, module, name);
    struct source_frame source = { .file = noted ? noted->file : NULL };
    struct buffer plain = { 0 };
    if (noted && *noted->signature) {
        source.signature = noted->signature;
        buffer_add(&plain, name,
                   text_equal(name + signature_start(name), noted->signature)
                       ? signature_start(name)
                       : strlen(name));
        source.function = buffer_text(&plain);
    }
    bool ok = !plain.failed && add_frame(work, module, frame, source);
    buffer_free(&plain);
    return ok;
}

static bool add_expansion(const struct expansion *work, struct stack_frame frame, bool is_done)
{
    struct chunk_modules *modules = &work->expander->modules;
    struct function_name name = *function_at(work->list, frame.function);
    struct recorded_module *module =
        name.is_java
            ? NULL
            : chunk_module_named(modules, work->chunk, name.class_name, strlen(name.class_name));
    if (!module)
        return add_frame(work, NULL, frame, (struct source_frame){ 0 });
    if (work->lines && module->is_symbolized && !lines_note_symbolized(work->lines, module))
        return false;
    if (is_done || module->is_symbolized || !work->lines)
        return add_symbolized(work, module, frame, name.stored);

    struct frame_source source;
    if (!lines_look_up(work->lines, module, name.stored, frame.address, &source))
        return false;
    if (!source.place)
        return add_frame(work, module, frame,
                         (struct source_frame){ source.name, .signature = source.signature });
    for (size_t i = 0; i < source.place->count; i++) {
        const struct source_frame *at = &source.place->frames[i];
        bool is_inlined = i + 1 < source.place->count;
        frame.kind = is_inlined ? FRAME_INLINED : FRAME_NATIVE;
        frame.line = (uint32_t)MAX(at->line, 0);
        struct source_frame named = { is_inlined ? inlined_name(at) : source.name,
                                      is_inlined ? at->signature : source.signature,
                                      .file = at->file };
        if (!add_frame(work, module, frame, named))
            return false;
    }
    return true;
}

static bool expand(const struct expansion *work, struct stack_frame frame, bool is_done)
{
    struct expander *expander = work->expander;
    const uint32_t key[] = { frame.function, frame.kind, frame.line, frame.address, is_done };
    struct dict_entry *entry = dict_intern(&expander->known, key, sizeof key);
    if (entry && !entry->value) {
        uint64_t start = expander->frames.size;
        if (!add_expansion(work, frame, is_done) || expander->frames.failed || start > UINT32_MAX)
            return false;
        entry->value = start << 32 | (expander->frames.size - start);
    }
    if (entry)
        buffer_add(&expander->result, expander->frames.data + (entry->value >> 32),
                   (uint32_t)entry->value);
    return entry;
}

bool expand_frames(struct expander *expander, struct lines *lines, struct jfr_chunk *chunk,
                   struct function_finder *finder, struct function_list *list,
                   struct buffer *frames)
{
    const struct expansion work = { expander, lines, chunk, finder, list };
    const struct stack_frame *stored = BUFFER_ITEMS(frames, struct stack_frame);
    buffer_clear(&expander->result);
    bool follows_inlined = false;
    for (size_t i = 0; i < BUFFER_COUNT(frames, struct stack_frame); i++) {
        struct stack_frame frame = stored[i];
        const struct function_name *name = function_at(list, frame.function);
        /* Symbolize has been here, or it is Go's or the kernel's. */
        bool is_done = frame.kind != FRAME_NATIVE || frame.line || follows_inlined;
        follows_inlined = is_inlined_native(list, &frame);
        if (follows_inlined && lines && lines->names_only)
            continue;
        if (!is_in_module(name))
            buffer_add(&expander->result, &frame, sizeof frame);
        else if (!expand(&work, frame, is_done))
            return false;
    }
    struct buffer spare = *frames;
    *frames = expander->result;
    expander->result = spare;
    return !frames->failed && function_list_catch_up(list);
}

void expander_free(struct expander *expander)
{
    chunk_modules_free(&expander->modules);
    dict_free(&expander->known);
    buffer_free(&expander->frames);
    buffer_free(&expander->result);
}
