#include "scribe/frame_names.h"

#include "base/text.h"
#include "symbols/namer.h"
#include "unwind/code_index.h"

static struct known_frame *remember(struct frame_names *names, raw_frame frame,
                                    const struct frame_description *description)
{
    struct buffer *key = &names->text;
    buffer_clear(key);
    for (const struct note_text *text = description->texts; text < description->texts + NOTE_TEXTS;
         text++) {
        buffer_add(key, text->bytes, text->size ? strnlen(text->bytes, text->size) : 0);
        buffer_add_byte(key, '\0');
    }
    struct dict_entry *method =
        key->failed ? NULL : dict_intern(&names->methods, key->data, key->size);
    struct known_frame *known = method ? arena_alloc(&names->known_frames, sizeof *known) : NULL;
    if (!known || !map_put(&names->frames, frame, (uintptr_t)known))
        return NULL;
    *known =
        (struct known_frame){ method, description->line > 0 ? description->line : -1,
                              (uint32_t)description->bytecode_index, .type = description->type };
    return known;
}

static bool read_notes(struct frame_names *names, const struct stack_record *stack)
{
    const uint8_t *at = (const uint8_t *)stack + ALIGN_UP(stack_record_key_size(stack), 8);
    struct frame_description description;
    for (raw_frame frame;
         frame_notes_next(&at, (const uint8_t *)stack + stack->head.size, &frame, &description);)
        if (!map_get(&names->frames, frame) && !remember(names, frame, &description))
            return false;
    return true;
}

static struct known_frame *name_in_kernel(struct frame_names *names, raw_frame frame)
{
    uint64_t address = frame_address(frame);
    const char *name =
        address && names->has_this_kernel ? namer_name_in_kernel(names->namer, address) : NULL;
    name = name ? name : SYSTEM_TIME;
    return remember(names, frame,
                    &(struct frame_description){
                        { { KERNEL_CLASS, strlen(KERNEL_CLASS) }, { name, strlen(name) } },
                        .type = FRAME_KERNEL_CODE });
}

static bool note_source(struct frame_names *names, const char *class_name,
                        const struct source_name *source)
{
    struct buffer *key = &names->text;
    buffer_clear(key);
    buffer_add(key, class_name, strlen(class_name) + 1);
    buffer_add(key, source->function, strlen(source->function) + 1);
    buffer_add_text(key, source->file);
    return !*source->file || (!key->failed && dict_intern(&names->sources, key->data, key->size));
}

/* The innermost keeps the frame's word, and each leads to the one that it was inlined in. */
static struct known_frame *name_by_sources(struct frame_names *names, raw_frame frame,
                                           const struct frame_name *name)
{
    struct known_frame *known = NULL;
    raw_frame outer = 0;
    for (size_t i = name->source_count; i--;) {
        const struct source_name *source = &name->sources[i];
        struct frame_description description = {
            { { name->class_name, strlen(name->class_name) },
              { source->function, strlen(source->function) } },
            .type = outer ? FRAME_INLINED : FRAME_NATIVE_CODE,
            .line = source->line,
            .bytecode_index = (int32_t)frame_address(frame),
        };
        raw_frame word = i ? frame_make(NOTED_MODULE, hash_pair(frame, i)) : frame;
        if (!(known = remember(names, word, &description)) ||
            !note_source(names, name->class_name, source))
            return NULL;
        known->inlined_in = outer;
        known->may_be_inlined = true;
        outer = word;
    }
    return known;
}

static struct known_frame *frame_at(struct frame_names *names, raw_frame frame)
{
    frame &= ~FRAME_INTERRUPTED;
    struct known_frame *known = (struct known_frame *)map_get(&names->frames, frame);
    /* There was no room for this frame's note. Do not cache it as nameless, since another stack may
     * have the note. */
    if (!known && frame_module(frame) == NOTED_MODULE) {
        frame = frame_make(NOTED_MODULE, 0);
        known = (struct known_frame *)map_get(&names->frames, frame);
    }
    if (known)
        return known;
    if (frame_module(frame) == KERNEL_MODULE)
        return name_in_kernel(names, frame);
    const struct module_info *module = catalog_module(names->catalog, frame_module(frame));
    struct frame_name name;
    namer_name(names->namer, module, frame_address(frame), &name);
    if (name.source_count)
        return name_by_sources(names, frame, &name);
    struct frame_description description = {
        { { name.class_name, strlen(name.class_name) }, { name.method, strlen(name.method) } },
        .type = FRAME_NATIVE_CODE,
        .bytecode_index = module ? (int32_t)frame_address(frame) : 0,
    };
    return remember(names, frame, &description);
}

static size_t describe_unlisted(struct code_index *code, uintptr_t address,
                                struct frame_description *out)
{
    const char *name = code->name_unlisted ? code->name_unlisted(code, address) : NULL;
    if (name)
        *out = (struct frame_description){
            { { JIT_CLASS, sizeof JIT_CLASS - 1 }, { name, strlen(name) } }, .type = FRAME_COMPILED
        };
    return name != NULL;
}

/* Code may be registered only after it ran, as when its name is read from a perf map. Adds the
 * frames that `frame` stands for to `raw`. */
static void look_up_late(struct frame_names *names, raw_frame frame, struct buffer *raw)
{
    struct code_index *code = names->code;
    if (!code) {
        buffer_add(raw, &frame, sizeof frame);
        return;
    }
    if (code->before_naming)
        code->before_naming(code);
    unsigned side = code_index_enter(code);
    const struct code_blob *blob = code_index_find(code, frame_address(frame));
    struct frame_description descriptions[2];
    size_t count = blob ? code_blob_frames(blob, descriptions)
                        : describe_unlisted(code, frame_address(frame), descriptions);
    for (size_t i = 0; i < count; i++) {
        raw_frame noted = frame_of_note(&descriptions[i]);
        raw->failed |= !map_get(&names->frames, noted) && !remember(names, noted, &descriptions[i]);
        noted |= i ? 0 : frame & FRAME_INTERRUPTED;
        buffer_add(raw, &noted, sizeof noted);
    }
    code_index_leave(code, side);
    if (!count)
        buffer_add(raw, &frame, sizeof frame);
}

static enum frame_owner owner_of(const struct frame_names *names, raw_frame frame,
                                 const char *method)
{
    /* A PLT stub lies in the caller's module, but is already a part of the call. */
    if (text_starts_with(method, "flyrec_") && text_ends_with(method, "@plt"))
        return OWNER_RECORDER;
    return trim_owner_of(catalog_module(names->catalog, frame_module(frame)), frame);
}

/* Kernel frames without names would all read the same. */
static bool repeats_system_time(struct frame_names *names, const struct known_frame *known)
{
    size_t count = BUFFER_COUNT(&names->raw, raw_frame);
    const struct known_frame *callee =
        count && known->type == FRAME_KERNEL_CODE &&
                text_equal(method_name(known->method), SYSTEM_TIME)
            ? frame_at(names, BUFFER_ITEMS(&names->raw, raw_frame)[count - 1])
            : NULL;
    return callee && callee->method == known->method;
}

/* Adds the frames that one in a module stands for to `raw`. */
static void look_up_in_module(struct frame_names *names, raw_frame frame)
{
    for (const struct known_frame *known; frame; frame = known->inlined_in) {
        if (!(known = frame_at(names, frame))) {
            names->raw.failed = true;
            return;
        }
        if (!repeats_system_time(names, known))
            buffer_add(&names->raw, &frame, sizeof frame);
    }
}

static bool list_raw_frames(struct frame_names *names, const struct stack_record *stack,
                            bool *is_final)
{
    buffer_clear(&names->raw);
    for (const raw_frame *frame = stack->frames; frame < stack->frames + stack->frame_count;
         frame++) {
        *is_final &= frame_module(*frame) != 0;
        if (frame_module(*frame) == NOTED_MODULE)
            buffer_add(&names->raw, frame, sizeof *frame);
        else if (frame_module(*frame))
            look_up_in_module(names, *frame);
        else
            look_up_late(names, *frame, &names->raw);
    }
    return read_notes(names, stack) && !names->raw.failed;
}

static struct named_frame *name_frames(struct frame_names *names, bool untrimmed)
{
    size_t count = BUFFER_COUNT(&names->raw, raw_frame);
    struct named_frame *frames =
        (struct named_frame *)buffer_reserve(&names->named, count * sizeof *frames);
    for (uint32_t i = 0; frames && i < count; i++) {
        raw_frame frame = BUFFER_ITEMS(&names->raw, raw_frame)[i];
        const struct known_frame *known = frame_at(names, frame);
        if (!known)
            return NULL;
        frames[i] = (struct named_frame){
            .class_name = known->method->key,
            .method = method_name(known->method),
            .owner = untrimmed ? OWNER_HOST : owner_of(names, frame, method_name(known->method)),
            .interrupted = frame & FRAME_INTERRUPTED,
            .index = i,
        };
    }
    return frames;
}

struct named_frame *frame_names_of(struct frame_names *names, const struct stack_record *stack,
                                   size_t *count, bool *is_final)
{
    bool is_listed = list_raw_frames(names, stack, is_final);
    *count = BUFFER_COUNT(&names->raw, raw_frame);
    return is_listed ? name_frames(names, stack->untrimmed) : NULL;
}

const struct known_frame *frame_names_recall(struct frame_names *names,
                                             const struct named_frame *named, unsigned *module)
{
    raw_frame frame = BUFFER_ITEMS(&names->raw, raw_frame)[named->index];
    *module = frame_module(frame);
    return frame_at(names, frame);
}

size_t frame_names_footprint(const struct frame_names *names)
{
    return dict_footprint(&names->methods) + dict_footprint(&names->sources) +
           names->known_frames.footprint + names->frames.capacity * sizeof(struct map_slot);
}

void frame_names_forget(struct frame_names *names)
{
    dict_free(&names->sources);
    names->told_source = NULL;
    dict_free(&names->methods);
    map_free(&names->frames);
    arena_free(&names->known_frames);
    buffer_free(&names->raw);
    buffer_free(&names->named);
    buffer_free(&names->text);
}
