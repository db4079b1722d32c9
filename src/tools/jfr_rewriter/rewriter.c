/* What a copy shares with others: the file's type ids and keys, and its draft's clock. */
#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"
#include "jfr/encode.h"
#include "tools/jfr_rewriter/plan.h"
#include "tools/jfr_rewriter/schema.h"

enum {
    FIRST_SPARE_ID = 8192,
    KEYS_FOR_MISSING = 4, /* Stand-ins for the constants that a cut chunk lacks. */
    MAX_NAMED_BYTES = 256,
    SPARE_NAMED_KEY = 6, /* async-profiler's converter fails on a frame type beyond it. */
};

static uint64_t id_and_key(uint32_t id, uint32_t key)
{
    return ((uint64_t)key + 1) << 32 | id;
}

/* A type keeps its id if that is free. NULL when out of memory. */
static struct dict_entry *share_type(struct jfr_rewriter *rewriter, uint64_t layout, uint64_t id)
{
    struct dict_entry *shared = dict_intern(&rewriter->types, &layout, sizeof layout);
    if (!shared || shared->value)
        return shared;
    while (id <= JFR_CHECKPOINT_EVENT || id > INT32_MAX || map_get(&rewriter->taken, id))
        id = FIRST_SPARE_ID + rewriter->spare_ids++;
    shared->value = id;
    return map_put(&rewriter->taken, id, 1) ? shared : NULL;
}

static void set_last_key(const struct copied_type *type, uint64_t key)
{
    type->shared->value = key << 32 | type->id;
}

static uint32_t share_name(struct jfr_copy *copy, struct jfr_rewriter *rewriter, uint32_t id,
                           struct jfr_text text, uint64_t key)
{
    char name[sizeof id + MAX_NAMED_BYTES];
    memcpy(name, &id, sizeof id);
    if (text.size)
        memcpy(name + sizeof id, text.data, text.size);
    struct dict_entry *entry = dict_intern(&rewriter->names, name, sizeof id + text.size);
    if (entry && !entry->value) {
        if (key >= NO_NAMED_KEY || map_get(&rewriter->taken, id_and_key(id, (uint32_t)key)))
            key = map_get(&rewriter->taken, id_and_key(id, SPARE_NAMED_KEY)) ? rewriter->names.count
                                                                             : SPARE_NAMED_KEY;
        while (key == NO_NAMED_KEY || map_get(&rewriter->taken, id_and_key(id, (uint32_t)key)))
            key++;
        entry->value = key + 1;
        copy->failed |= !map_put(&rewriter->taken, id_and_key(id, (uint32_t)key), 1);
    }
    copy->failed |= !entry;
    return entry ? (uint32_t)entry->value - 1 : NO_NAMED_KEY;
}

/* All are written, used or not: async-profiler tells native frames by which ones exist. */
static void copy_named(struct jfr_copy *copy, struct jfr_rewriter *rewriter,
                       struct copied_type *type)
{
    static const char *const frame_types[] = { "Interpreted", "JIT compiled", "Inlined",
                                               "Native",      "C++",          "Kernel" };
    for (size_t i = 0; i < COUNT_OF(frame_types) && text_ends_with(type->type->name, "Type"); i++)
        share_name(copy, rewriter, type->id,
                   (struct jfr_text){ frame_types[i], strlen(frame_types[i]) }, i);
    for (size_t i = 0; i < type->pool->count; i++) {
        struct jfr_text text = jfr_string_start(jfr_constant_at(copy->chunk, type->type, i),
                                                MAX_NAMED_BYTES, &copy->scratch);
        uint32_t key =
            share_name(copy, rewriter, type->id, text, jfr_pool_entry(type->pool, i)->key);
        type->keys[i] = key + 1;
        if (map_get(&copy->draft->declared, id_and_key(type->id, key)))
            continue;
        copy->failed |= !map_put(&copy->draft->declared, id_and_key(type->id, key), 1);
        struct jfr_cursor in = copy->chunk->body;
        in.at = jfr_pool_entry(type->pool, i)->at;
        copy_field(copy, type->steps, &in, copy_define(copy, type, key));
    }
}

static bool share_types(struct jfr_copy *copy, struct jfr_rewriter *rewriter)
{
    struct map owners = { 0 };
    for (uint32_t i = 0; i < copy->chunk->types.count && !copy->failed; i++) {
        struct copied_type *type = &copy->types[i];
        type->shared = share_type(rewriter, type->layout, type->type->id);
        if (!type->shared) {
            copy->failed = true;
            break;
        }
        type->id = (uint32_t)type->shared->value;
        type->last_key = (uint32_t)(type->shared->value >> 32);
        uint64_t owner = map_get(&owners, type->id);
        type->owner = owner ? &copy->types[owner - 1] : type;
        copy->failed |= !owner && !map_put(&owners, type->id, i + 1);
        /* A stack may be written both whole and edited. */
        uint64_t most = type->pool->count * (copy->edit_stack ? 2 : 1) + KEYS_FOR_MISSING;
        set_last_key(type, (type->last_key + most) % INT32_MAX);
    }
    map_free(&owners);
    return !copy->failed;
}

void jfr_copy_settle_keys(const struct jfr_copy *copy)
{
    for (uint32_t i = 0; i < copy->chunk->types.count; i++)
        set_last_key(&copy->types[i], copy->types[i].owner->last_key);
}

static uint64_t ticks_at(const struct jfr_header *clock, uint64_t epoch_ns)
{
    __int128_t since_start = (int64_t)(epoch_ns - clock->start_ns);
    return clock->start_ticks + (uint64_t)(since_start * clock->ticks_per_second / NS_PER_S);
}

bool jfr_copy_fits(const struct jfr_copy *copy, const struct jfr_draft *draft)
{
    copy = copy->schema ? &copy->schema->copy : copy;
    for (uint32_t i = 0; i < copy->chunk->types.count; i++) {
        const char *name = copy->types[i].type->name;
        const struct dict_entry *known = dict_find(&draft->layouts, name, strlen(name));
        if (known && known->value != copy->types[i].layout)
            return false;
    }
    return true;
}

static void begin_draft(struct jfr_copy *copy, struct jfr_rewriter *rewriter)
{
    const struct jfr_header *from = &copy->chunk->header;
    struct jfr_draft *draft = copy->draft;
    jfr_chunk_begin(&draft->writer, -1, from->start_ns, copy->start_ticks);
    draft->writer.header.ticks_per_second = copy->tick_rate;
    draft->writer.header.duration_ns = from->duration_ns;
    draft->serial = ++rewriter->drafts;
    copy->failed |= !buffer_reserve(&draft->pools, sizeof(struct jfr_pool_writer));
    draft_take_region(copy);
}

static void widen_draft(struct jfr_copy *copy)
{
    const struct jfr_header *from = &copy->chunk->header;
    struct jfr_header *to = &copy->draft->writer.header;
    uint64_t end_ns = MAX(to->start_ns + to->duration_ns, from->start_ns + from->duration_ns);
    uint64_t start_ns = MIN(to->start_ns, from->start_ns);
    if (start_ns < to->start_ns)
        to->start_ticks = copy->start_ticks;
    to->start_ns = start_ns;
    to->duration_ns = end_ns - start_ns;
}

static bool declare_types(struct jfr_copy *copy, struct jfr_draft *draft)
{
    copy->draft = draft;
    for (uint32_t i = 0; i < copy->chunk->types.count; i++)
        copy->types[i].pool_index = draft_declare(copy, &copy->types[i]);
    return !copy->failed;
}

bool jfr_copy_begin(struct jfr_copy *copy, struct jfr_rewriter *rewriter, struct jfr_draft *draft)
{
    copy->draft = draft;
    struct jfr_copy *model = copy->schema ? &copy->schema->copy : NULL;
    if ((model && !share_types(model, rewriter)) || !share_types(copy, rewriter))
        return false;
    if (!rewriter->clock.ticks_per_second)
        rewriter->clock = copy->chunk->header;
    copy->start_ticks = ticks_at(&rewriter->clock, copy->chunk->header.start_ns);
    copy->tick_rate = rewriter->clock.ticks_per_second;
    if (draft->serial)
        widen_draft(copy);
    else
        begin_draft(copy, rewriter);
    if ((model && !declare_types(model, draft)) || !declare_types(copy, draft))
        return false;
    for (uint32_t i = 0; i < copy->chunk->types.count && !copy->failed; i++)
        if (copy->types[i].is_named)
            copy_named(copy, rewriter, &copy->types[i]);
    return !copy->failed;
}

static uint32_t note_id(struct jfr_copy *copy, struct jfr_rewriter *rewriter,
                        const struct jfr_note_type *type)
{
    const struct jfr_type *known = jfr_type_named(&copy->chunk->types, type->name);
    if (known && known->field_count == 1 + type->has_duration + type->field_count)
        return copy->types[known->index].id;
    struct dict_entry *shared = share_type(rewriter, hash_bytes(type->name, strlen(type->name)), 0);
    copy->failed |= !shared;
    if (shared)
        draft_declare_note(copy, type, (uint32_t)shared->value);
    return shared ? (uint32_t)shared->value : 0;
}

void jfr_copy_add_note(struct jfr_copy *copy, struct jfr_rewriter *rewriter,
                       const struct jfr_note_type *type, const struct jfr_note *note)
{
    struct buffer *body = &copy->scratch;
    buffer_clear(body);
    jfr_add_varint(body, note_id(copy, rewriter, type));
    jfr_add_varint(body,
                   note->start_ns ? ticks_at(&rewriter->clock, note->start_ns) : copy->start_ticks);
    if (type->has_duration)
        jfr_add_varint(body,
                       (uint64_t)((__uint128_t)note->duration_ns * copy->tick_rate / NS_PER_S));
    for (size_t i = 0; i < type->number_count; i++)
        jfr_add_varint(body, note->numbers[i]);
    for (size_t i = 0; i < type->field_count - type->number_count; i++)
        jfr_add_text(body, note->texts[i]);
    jfr_add_event(&copy->draft->writer.pending, body);
}

void jfr_draft_set_time(struct jfr_draft *draft, const struct jfr_rewriter *rewriter,
                        uint64_t start_ns, uint64_t end_ns)
{
    draft->writer.header.start_ns = start_ns;
    draft->writer.header.start_ticks = ticks_at(&rewriter->clock, start_ns);
    draft->writer.header.duration_ns = end_ns - start_ns;
}

bool jfr_draft_flush(struct jfr_draft *draft)
{
    size_t count = BUFFER_COUNT(&draft->pools, struct jfr_pool_writer);
    jfr_chunk_add_checkpoint(&draft->writer, draft->writer.header.start_ticks,
                             BUFFER_ITEMS(&draft->pools, struct jfr_pool_writer), count);
    if (!draft->writer.header.metadata || draft->published_types != count)
        draft_add_metadata(draft);
    draft->published_types = count;
    return !draft->writer.pending.failed;
}

int jfr_draft_write(const struct jfr_draft *draft, int fd)
{
    struct jfr_header header = draft->writer.header;
    header.size = jfr_chunk_position(&draft->writer);
    header.state = JFR_STATE_FINISHED;
    uint8_t bytes[JFR_HEADER_SIZE];
    jfr_header_encode(&header, bytes);
    int failure = file_write(fd, bytes, sizeof bytes);
    return failure ? failure
                   : file_write(fd, draft->writer.pending.data, draft->writer.pending.size);
}

void jfr_draft_free(struct jfr_draft *draft)
{
    for (size_t i = 0; i < BUFFER_COUNT(&draft->pools, struct jfr_pool_writer); i++)
        buffer_free(&BUFFER_ITEMS(&draft->pools, struct jfr_pool_writer)[i].entries);
    buffer_free(&draft->pools);
    buffer_free(&draft->writer.pending);
    buffer_free(&draft->classes);
    buffer_free(&draft->region);
    map_free(&draft->declared);
    dict_free(&draft->layouts);
    dict_free(&draft->strings);
    *draft = (struct jfr_draft){ 0 };
}

void jfr_rewriter_free(struct jfr_rewriter *rewriter)
{
    dict_free(&rewriter->types);
    dict_free(&rewriter->names);
    map_free(&rewriter->taken);
}
