#include "tools/analysis/lines/chunk_modules.h"

#include "jfr/class_name.h"
#include "tools/jfr_reader/limits.h"

#define MODULE_EVENT "flyrec.Module"

static struct jfr_text read_field(struct chunk_modules *modules, struct jfr_value event,
                                  const char *name, size_t limit)
{
    struct jfr_text text = jfr_string_start(jfr_get_named(event, name), limit, &modules->scratch);
    /* Many events may share one long string, so it counts as work each time. */
    event.chunk->walked += text.size;
    return text.data ? text : (struct jfr_text){ "", 0 };
}

static const char *keep_field(struct chunk_modules *modules, struct jfr_value event,
                              const char *name)
{
    struct jfr_text text = read_field(modules, event, name, PATH_MAX);
    return arena_copy(&modules->arena, text.data, text.size);
}

/* Modules go by the class of their frames. */
static struct buffer *start_key(struct chunk_modules *modules, struct jfr_text module)
{
    buffer_clear(&modules->key);
    jfr_add_class_name(&modules->key, module.data, module.size);
    return &modules->key;
}

static bool add_module(struct chunk_modules *modules, struct jfr_value event)
{
    struct buffer *key = start_key(modules, read_field(modules, event, "name", PATH_MAX));
    struct dict_entry *entry =
        key->failed ? NULL : dict_intern(&modules->by_name, buffer_text(key), key->size);
    struct recorded_module *module = entry ? (struct recorded_module *)entry->value : NULL;
    if (module) {
        module->is_ambiguous |=
            !jfr_text_is(read_field(modules, event, "buildId", PATH_MAX), module->build_id);
        return true;
    }
    if (!entry || !(module = arena_alloc(&modules->arena, sizeof *module)))
        return false;
    *module = (struct recorded_module){ entry->key, keep_field(modules, event, "path"),
                                        .build_id = keep_field(modules, event, "buildId") };
    if (module->path && module->build_id)
        entry->value = (uintptr_t)module;
    return entry->value;
}

struct noted_source {
    struct source_frame source;
    bool is_symbolized;
};

static bool add_source(struct chunk_modules *modules, struct jfr_value event, bool is_symbolized)
{
    struct buffer *key = start_key(modules, read_field(modules, event, "module", PATH_MAX));
    buffer_add_byte(key, '\0');
    struct jfr_text text = read_field(modules, event, "function", JFR_MAX_FUNCTION_BYTES);
    buffer_add(key, text.data, text.size);
    struct dict_entry *entry =
        key->failed ? NULL : dict_intern(&modules->sources, key->data, key->size);
    if (!entry || entry->value)
        return entry;
    struct noted_source noted = { { .signature = keep_field(modules, event, "signature"),
                                    .file = keep_field(modules, event, "path") },
                                  is_symbolized };
    if (noted.source.signature && noted.source.file)
        entry->value = (uintptr_t)arena_copy(&modules->arena, &noted, sizeof noted);
    return entry->value;
}

static const struct jfr_type *decodable_type(const struct jfr_chunk *chunk, const char *name)
{
    const struct jfr_type *type = jfr_type_named(&chunk->types, name);
    return type && type->decodable ? type : NULL;
}

bool chunk_has_modules(const struct jfr_chunk *chunk)
{
    return decodable_type(chunk, MODULE_EVENT);
}

bool chunk_has_sources(const struct jfr_chunk *chunk)
{
    return decodable_type(chunk, SOURCE_FILE_EVENT) || decodable_type(chunk, FUNCTION_SOURCE_EVENT);
}

static void list(struct chunk_modules *modules, struct jfr_chunk *chunk)
{
    const struct jfr_type *module = decodable_type(chunk, MODULE_EVENT);
    const struct jfr_type *source = decodable_type(chunk, SOURCE_FILE_EVENT);
    const struct jfr_type *of_go = decodable_type(chunk, FUNCTION_SOURCE_EVENT);
    modules->is_listed = true;
    bool ok = true;
    struct jfr_cursor in = chunk->body, fields;
    /* Not jfr_next_event, which would warn of damage that the caller's own walk will find. */
    for (uint64_t id; module && ok && jfr_may_walk(chunk) && jfr_take_event(&in, &id, &fields);) {
        if (id == module->id)
            ok = add_module(
                modules, (struct jfr_value){ chunk, module, .at = fields.at, .end = fields.end });
        else if (source && id == source->id)
            ok = add_source(modules,
                            (struct jfr_value){ chunk, source, .at = fields.at, .end = fields.end },
                            true);
        else if (of_go && id == of_go->id)
            ok = add_source(modules,
                            (struct jfr_value){ chunk, of_go, .at = fields.at, .end = fields.end },
                            false);
    }
    chunk->out_of_memory |= !ok;
    for (const struct dict_entry *note = modules->sources.first; note; note = note->next) {
        const struct dict_entry *entry = dict_find(&modules->by_name, note->key, strlen(note->key));
        if (entry && entry->value && note->value &&
            ((struct noted_source *)note->value)->is_symbolized)
            ((struct recorded_module *)entry->value)->is_symbolized = true;
    }
}

struct recorded_module *chunk_module_named(struct chunk_modules *modules, struct jfr_chunk *chunk,
                                           const char *name, size_t size)
{
    if (!modules->is_listed)
        list(modules, chunk);
    const struct buffer *key = start_key(modules, (struct jfr_text){ name, size });
    const struct dict_entry *entry =
        key->size ? dict_find(&modules->by_name, key->data, key->size) : NULL;
    return entry ? (struct recorded_module *)entry->value : NULL;
}

const struct source_frame *chunk_source_of(struct chunk_modules *modules,
                                           const struct recorded_module *module,
                                           const char *function)
{
    struct buffer *key = &modules->key;
    buffer_clear(key);
    buffer_add(key, module->name, strlen(module->name) + 1);
    buffer_add_text(key, function);
    const struct dict_entry *entry =
        key->failed ? NULL : dict_find(&modules->sources, key->data, key->size);
    return entry ? (const struct source_frame *)entry->value : NULL;
}

void chunk_modules_free(struct chunk_modules *modules)
{
    dict_free(&modules->by_name);
    dict_free(&modules->sources);
    buffer_free(&modules->key);
    buffer_free(&modules->scratch);
    arena_free(&modules->arena);
}
