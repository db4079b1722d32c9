#include "tools/analysis/rewrite/symbolize.h"

#include "base/text.h"
#include "tools/analysis/lines/chunk_modules.h"
#include "tools/analysis/lines/libraries.h"
#include "tools/analysis/profile/functions.h"
#include "tools/analysis/rewrite/rewrite.h"

/* A frame has no field for its file, and some readers would stumble over a new one. */
static const char *const source_file_fields[] = { "module", "function", "path", "signature" };
static const struct jfr_note_type source_file_type = { SOURCE_FILE_EVENT, source_file_fields,
                                                       .field_count =
                                                           COUNT_OF(source_file_fields) };

struct method {
    struct recorded_module *module; /* NULL if its class is none. */
    const char *name;
};

/* The work on one chunk. */
struct work {
    struct symbolizer *symbolizer;
    struct chunk_modules modules;
    struct map methods;  /* By dense index. */
    struct dict sources; /* The fields of those, each with its NUL. */
    struct arena arena;
    struct buffer scratch;
    bool failed;
};

static const struct method *method_of(struct work *work, const struct jfr_stack_fields *fields,
                                      struct jfr_value value)
{
    size_t index;
    if (!jfr_constant_index(value, &index))
        return NULL;
    struct method *method = (struct method *)map_get(&work->methods, index);
    if (method)
        return method;
    method = arena_alloc(&work->arena, sizeof *method);
    if (!method || !map_put(&work->methods, index, (uintptr_t)method)) {
        work->failed = true;
        return NULL;
    }
    struct jfr_method stored = jfr_method_of(fields, value);
    struct jfr_text text = jfr_string_start(stored.class_name, MAX_NAME_BYTES, &work->scratch);
    method->module = chunk_module_named(&work->modules, value.chunk, text.data, text.size);
    if (!method->module)
        return method;
    text = read_function_name(stored.name, &work->scratch);
    method->name = arena_copy(&work->arena, text.data ? text.data : "", text.size);
    if (!method->name) {
        method->module = NULL;
        work->failed = true;
    }
    return method;
}

static void note_source(struct work *work, const struct jfr_frame_edit *frame,
                        const struct source_frame *source)
{
    const char *const parts[] = { frame->class_name, frame->method, source->file,
                                  source->signature ? source->signature : "" };
    buffer_clear(&work->scratch);
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        buffer_add(&work->scratch, parts[i], strlen(parts[i]) + 1);
    work->failed |= work->scratch.failed ||
                    !dict_intern(&work->sources, work->scratch.data, work->scratch.size);
}

/* The first function of a name keeps that, as a file is written in one pass. Its note has the
 * signature. */
static const char *distinct_name(struct work *work, const char *module, const char *name,
                                 const char *signature)
{
    struct dict *names = &work->symbolizer->names;
    if (!signature)
        return name;
    buffer_clear(&work->scratch);
    buffer_printf(&work->scratch, "%s%c%s", module, '\0', name);
    struct dict_entry *entry = dict_intern(names, work->scratch.data, work->scratch.size);
    if (entry && !entry->value)
        entry->value = (uintptr_t)signature;
    if (entry && !text_equal((const char *)entry->value, signature)) {
        buffer_add_text(&work->scratch, signature);
        entry = dict_intern(names, work->scratch.data, work->scratch.size);
    }
    work->failed |= !entry || work->scratch.failed;
    return work->failed ? name : entry->key + strlen(module) + 1;
}

/* False, and nothing added, if nothing new is known. */
static bool expand(struct work *work, struct jfr_value stored, const struct method *method,
                   uint32_t address, struct buffer *frames)
{
    static const struct source_frame unknown = { .line = -1 };
    struct frame_source source;
    work->failed |=
        !lines_look_up(&work->symbolizer->lines, method->module, method->name, address, &source);
    size_t count = source.place ? source.place->count : 1;
    const struct source_frame *first = source.place ? source.place->frames : &unknown;
    const struct source_frame *outermost = first + count - 1;
    const char *module = method->module->name;
    const char *name =
        distinct_name(work, module, source.name ? source.name : method->name, outermost->signature);
    if (text_equal(name, method->name) && count == 1 && outermost->line < 0)
        return false;
    for (const struct source_frame *at = first; at <= outermost; at++) {
        struct jfr_frame_edit frame = {
            stored, module,
            at < outermost ? distinct_name(work, module, inlined_name(at), at->signature) : name,
            at->line, at < outermost
        };
        buffer_add(frames, &frame, sizeof frame);
        if (at->file)
            note_source(work, &frame, at);
    }
    work->symbolizer->lined += outermost->line >= 0;
    work->symbolizer->inlined += count - 1;
    work->symbolizer->named += source.name != NULL;
    return true;
}

static bool edit_stack(void *context, const struct jfr_stack_fields *fields, struct jfr_value stack,
                       struct buffer *frames)
{
    struct work *work = context;
    bool changed = false;
    int64_t inlined_at = -1; /* The frame before, if an earlier run added it. */
    struct jfr_value item;
    for (struct jfr_items items = jfr_frames_of(fields, stack); jfr_next_item(&items, &item);) {
        const struct method *method = method_of(work, fields, jfr_get(item, fields->method));
        uint32_t address = (uint32_t)jfr_integer(jfr_get(item, fields->bytecode_index));
        struct jfr_text type = jfr_string(jfr_get(item, fields->frame_type), &work->scratch);
        bool is_ours = method && method->module && jfr_text_is(type, "Native");
        bool is_done = inlined_at == address || jfr_integer(jfr_get(item, fields->line)) >= 0;
        inlined_at = jfr_text_is(type, "Inlined") ? (int64_t)address : -1;
        work->symbolizer->frames += is_ours && !is_done;
        if (is_ours && !is_done && expand(work, item, method, address, frames))
            changed = true;
        else
            buffer_add(frames, &(struct jfr_frame_edit){ .source = item },
                       sizeof(struct jfr_frame_edit));
    }
    return changed;
}

static bool copy_events(struct rewrite *rewrite, struct jfr_copy *copy)
{
    struct work work = { .symbolizer = rewrite->context };
    bool has_modules = chunk_has_modules(copy->chunk);
    struct jfr_event event;
    copy->context = &work;
    for (struct jfr_events events = jfr_events_of(copy->chunk); jfr_next_event(&events, &event);)
        jfr_copy_event(copy, &event, has_modules);
    copy->context = NULL;
    for (const struct dict_entry *source = work.sources.first; source; source = source->next) {
        const char *function = source->key + strlen(source->key) + 1;
        const char *path = function + strlen(function) + 1;
        const char *const values[] = { source->key, function, path, path + strlen(path) + 1 };
        jfr_copy_add_note(copy, &rewrite->rewriter, &source_file_type,
                          &(struct jfr_note){ .texts = values });
    }
    chunk_modules_free(&work.modules);
    map_free(&work.methods);
    dict_free(&work.sources);
    arena_free(&work.arena);
    buffer_free(&work.scratch);
    return !work.failed;
}

int symbolize(struct symbolizer *symbolizer, struct input *input, const char *path,
              struct error *error)
{
    struct rewrite rewrite = { .copy_events = copy_events,
                               .edit_stack = edit_stack,
                               .one_at_a_time = true,
                               .context = symbolizer };
    int failure = libdw_load(error);
    if (!failure && symbolizer->lines.search.debuginfod)
        failure = debuginfod_load(error);
    if (!failure)
        failure = rewrite_to_file(&rewrite, input, path, error);
    dict_free(&symbolizer->names);
    return failure;
}
