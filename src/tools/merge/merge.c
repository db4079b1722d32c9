#include "tools/merge/merge.h"

#include "base/text.h"
#include "tools/jfr_reader/jvm_types.h"
#include "tools/merge/chunk_visit.h"

#include <errno.h>

#define DEFAULT_CHUNK_BYTES (4 * MIB)

void merge_forget_draft(struct merge *merge)
{
    jfr_draft_free(&merge->draft);
    shared_facts_free(&merge->facts);
}

int merge_finish(struct merge *merge)
{
    if (!merge->draft.serial)
        return 0;
    int failure =
        jfr_draft_flush(&merge->draft) ? merge->end_draft(merge->sink, &merge->draft) : -ENOMEM;
    merge_forget_draft(merge);
    return failure;
}

static bool has_room(const struct merge *merge, const struct jfr_copy *copy)
{
    const struct jfr_chunk_writer *writer = &merge->draft.writer;
    const struct jfr_header *next = &copy->chunk->header;
    uint64_t limit =
        merge->chunk_bytes ? MIN(merge->chunk_bytes, DEFAULT_CHUNK_BYTES) : DEFAULT_CHUNK_BYTES;
    bool too_long = merge->chunk_ns &&
                    next->start_ns + next->duration_ns > writer->header.start_ns + merge->chunk_ns;
    return jfr_chunk_position(writer) + next->size <= limit && !too_long &&
           jfr_copy_fits(copy, &merge->draft);
}

enum treatment { UNKNOWN, COPIED, SHARED, DATED };

struct sieve {
    enum treatment treatment;
    const struct jfr_field *start, *duration;
};

/* Without its end, a process would seem to be alive. */
static bool is_lasting(const struct jfr_type *type)
{
    static const char *const names[] = { "flyrec.Process", "flyrec.Module", "flyrec.ProcessEnd",
                                         "flyrec.ChildEnd", "flyrec.Crash" };
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (text_equal(type->name, names[i]))
            return true;
    return false;
}

static struct sieve sieve_for(const struct merge *merge, const struct jfr_type *type)
{
    if (shared_facts_include(type))
        return (struct sieve){ .treatment = SHARED };
    if (!merge->not_before_ns || is_lasting(type))
        return (struct sieve){ .treatment = COPIED };
    return (struct sieve){ DATED, jfr_field_named(type, "startTime"),
                           jfr_field_named(type, "duration") };
}

static bool passes(struct merge *merge, struct sieve *sieve, struct jfr_value event)
{
    if (unlikely(!sieve->treatment))
        *sieve = sieve_for(merge, event.type);
    if (sieve->treatment == DATED)
        return (uint64_t)jfr_nanoseconds(jfr_get(event, sieve->start)) +
                   (uint64_t)jfr_nanoseconds(jfr_get(event, sieve->duration)) >=
               merge->not_before_ns;
    return sieve->treatment == COPIED || shared_facts_add(&merge->facts, event);
}

static bool copy_events(struct merge *merge, struct jfr_copy *copy)
{
    struct sieve *sieves =
        arena_alloc(&copy->arena, (copy->chunk->types.count + 1) * sizeof *sieves);
    struct jfr_event event;
    for (struct jfr_events events = jfr_events_of(copy->chunk);
         sieves && jfr_next_event(&events, &event);)
        if (passes(merge, &sieves[event.value.type->index], event.value))
            jfr_copy_event(copy, &event, false);
    return sieves;
}

static int add_chunk(void *context, struct jfr_chunk *chunk)
{
    struct merge *merge = context;
    struct jfr_copy copy = { chunk, merge->pid,
                             .schema = merge->schema.numbers.count ? &merge->schema : NULL };
    if (copy.schema && !jfr_schema_add(copy.schema, &chunk->types))
        return -ENOMEM;
    int failure = jfr_copy_prepare(&copy) ? 0 : -ENOMEM;
    if (!failure && !has_room(merge, &copy))
        failure = merge_finish(merge);
    if (!failure && !jfr_copy_begin(&copy, &merge->rewriter, &merge->draft))
        failure = -ENOMEM;
    if (!failure) {
        failure =
            copy_events(merge, &copy) && jfr_copy_finish(&copy) && jfr_draft_flush(&merge->draft)
                ? 0
                : -ENOMEM;
        jfr_copy_settle_keys(&copy);
    }
    jfr_copy_free(&copy);
    return failure;
}

int merge_add_chunk(struct merge *merge, struct chunk_file chunk, uint64_t pid, size_t *damaged)
{
    struct chunk_visitor visitor = { add_chunk, merge, .types = &merge->types };
    merge->pid = pid;
    int failure = chunk_visit(&visitor, chunk);
    *damaged += visitor.damaged;
    return failure;
}

static int add_types_of_jvm(void *schema, struct jfr_chunk *chunk)
{
    return !jvm_types_are_in(&chunk->types) || jfr_schema_add(schema, &chunk->types) ? 0 : -ENOMEM;
}

int merge_foresee(struct merge *merge, struct chunk_file chunk)
{
    struct chunk_visitor visitor = { add_types_of_jvm, &merge->schema, .types = &merge->types };
    return chunk_visit(&visitor, chunk) == -ENOMEM ? -ENOMEM : 0;
}

int merge_add_chunks(struct merge *merge, const struct buffer *chunks, uint64_t pid,
                     size_t *damaged)
{
    int failure = chunks->failed ? -ENOMEM : 0;
    for (size_t i = 0; i < BUFFER_COUNT(chunks, struct chunk_file) && !failure; i++)
        failure = merge_add_chunk(merge, BUFFER_ITEMS(chunks, struct chunk_file)[i], pid, damaged);
    return failure;
}

void merge_free(struct merge *merge)
{
    merge_forget_draft(merge);
    jfr_types_cache_free(&merge->types);
    jfr_schema_free(&merge->schema);
    jfr_rewriter_free(&merge->rewriter);
}
