#include "tools/analysis/input/twins.h"

#include "base/clock.h"
#include "base/dict.h"
#include "base/text.h"
#include "tools/jfr_reader/jvm_types.h"

#include <errno.h>

#define SAMPLES "samples"

/* What a chunk tells of. The input has one for each, by its number. */
struct twin {
    enum { OF_NEITHER, OF_JVM, OF_FLYREC, OF_BOTH } origin;
    int64_t first_ns, last_ns;
    struct map starts; /* From a pid to when it started. */
    int64_t pid;       /* One of those. */
    struct dict types; /* Of which it has events. */
};

struct survey {
    _Atomic bool has_jvm, has_flyrec;
    struct twin *twins;
    size_t count;
};

static int note_origin(struct chunk_job *job)
{
    struct survey *survey = job->context;
    if (jfr_type_named(&job->chunk.types, "flyrec.Process"))
        survey->has_flyrec = true;
    else if (jvm_types_are_in(&job->chunk.types))
        survey->has_jvm = true;
    return 0;
}

/* All kinds of CPU sample tell of the same time. */
static const char *subject_of(const struct jfr_type *type)
{
    bool is_sample =
        text_ends_with(type->name, "Sample") && jvm_type_owner(type->name) == OWNED_BY_FLYREC;
    return is_sample ? SAMPLES : type->name;
}

static int describe(struct chunk_job *job)
{
    const struct survey *survey = job->context;
    struct jfr_chunk *chunk = &job->chunk;
    const struct jfr_type *start = jfr_type_named(&chunk->types, "flyrec.Process");
    bool has_jvm_types = jvm_types_are_in(&chunk->types);
    if (job->number >= survey->count || (!start && !has_jvm_types))
        return 0;
    struct twin *twin = &survey->twins[job->number];
    twin->origin = !start ? OF_JVM : has_jvm_types ? OF_BOTH : OF_FLYREC;
    twin->first_ns = (int64_t)chunk->header.start_ns;
    twin->last_ns = (int64_t)(chunk->header.start_ns + chunk->header.duration_ns);
    const char *started = start ? "processStartTime" : "jvmStartTime";
    start = start ? start : jfr_type_named(&chunk->types, "jdk.JVMInformation");
    struct map seen = { 0 };
    struct jfr_event event;
    for (struct jfr_events events = jfr_events_of(chunk); jfr_next_event(&events, &event);) {
        const struct jfr_type *type = event.value.type;
        if (type == start) {
            twin->pid = jfr_integer(jfr_get_named(event.value, "pid"));
            int64_t started_ns = jfr_nanoseconds(jfr_get_named(event.value, started));
            chunk->out_of_memory |=
                !map_put(&twin->starts, (uint64_t)twin->pid, (uint64_t)MAX(started_ns, 1));
        }
        if (!map_get(&seen, type->index)) {
            const char *subject = subject_of(type);
            chunk->out_of_memory |= !map_put(&seen, type->index, true) ||
                                    !dict_intern(&twin->types, subject, strlen(subject));
        }
    }
    map_free(&seen);
    return 0;
}

/* A JVM is no older than its process, whose start is known to the second. */
static bool are_twins(const struct twin *a, const struct twin *b)
{
    if ((a->origin == OF_JVM) == (b->origin == OF_JVM) || a->first_ns > b->last_ns ||
        b->first_ns > a->last_ns)
        return false;
    const struct twin *jvm = a->origin == OF_JVM ? a : b, *ours = jvm == a ? b : a;
    uint64_t started_ns = map_get(&ours->starts, (uint64_t)jvm->pid);
    return jvm->pid && started_ns &&
           started_ns <= map_get(&jvm->starts, (uint64_t)jvm->pid) + NS_PER_S;
}

static int64_t find_pid(const struct survey *survey)
{
    for (const struct twin *a = survey->twins; a < survey->twins + survey->count; a++)
        for (size_t i = 0; a->origin == OF_JVM && i < survey->count; i++)
            if (are_twins(a, &survey->twins[i]))
                return MAX(a->pid, 0);
    return 0;
}

int64_t twins_find(struct input *input, struct error *error)
{
    size_t parts = INPUT_PART_COUNT(input);
    if (!parts || !INPUT_PARTS(input)[parts - 1].first)
        return 0;
    /* What is damaged is told by the pass that reads it. */
    struct input quiet = { .parts = input->parts,
                           .size = input->size,
                           .chunk_count = input->chunk_count };
    struct survey survey = { .count = input->chunk_count };
    if (pass_run(&quiet, 0, note_origin, &survey, error) || !survey.has_jvm || !survey.has_flyrec)
        return 0;
    for (size_t i = 0; i < survey.count; i++)
        buffer_add(&input->twins, &(struct twin){ 0 }, sizeof(struct twin));
    if (input->twins.failed)
        return error_set(error, ENOMEM, "out of memory");
    survey.twins = BUFFER_ITEMS(&input->twins, struct twin);
    int failure = pass_run(&quiet, 0, describe, &survey, error);
    return failure ? failure : find_pid(&survey);
}

void twins_free(struct buffer *twins)
{
    for (size_t i = 0; i < BUFFER_COUNT(twins, struct twin); i++) {
        map_free(&BUFFER_ITEMS(twins, struct twin)[i].starts);
        dict_free(&BUFFER_ITEMS(twins, struct twin)[i].types);
    }
    buffer_free(twins);
}

/* Each recording's settings and losses are its own. */
static bool gives_way(const struct twin *own, const struct twin *other, const struct jfr_type *type)
{
    const char *subject = subject_of(type);
    if (!dict_find(&other->types, subject, strlen(subject)) ||
        text_starts_with(subject, "jdk.Active") || text_equal(subject, "jdk.DataLoss"))
        return false;
    if (own->origin == OF_BOTH || other->origin == OF_BOTH)
        return other->origin == OF_BOTH;
    return (jvm_type_owner(type->name) == OWNED_BY_JVM) == (other->origin == OF_JVM);
}

static bool hides(void *context, const struct jfr_value *event)
{
    const struct twin_filter *filter = context;
    if (!filter->rivals.data[event->type->index])
        return false;
    int64_t ns = (int64_t)((uint64_t)jfr_nanoseconds(jfr_get_named(*event, "startTime")) +
                           (uint64_t)jfr_nanoseconds(jfr_get_named(*event, "duration")));
    struct jfr_value thread = jfr_resolve(jfr_get_named(*event, "eventThread"));
    int64_t pid = jfr_integer(jfr_get_named(thread.type ? thread : *event, "processId"));
    for (size_t i = 0; i < BUFFER_COUNT(&filter->others, void *); i++) {
        const struct twin *other = BUFFER_ITEMS(&filter->others, const struct twin *)[i];
        if (ns >= other->first_ns && ns <= other->last_ns &&
            (!pid || map_get(&other->starts, (uint64_t)pid)) &&
            gives_way(filter->own, other, event->type))
            return true;
    }
    return false;
}

void twin_filter_open(struct twin_filter *filter, const struct input *input, struct chunk_job *job)
{
    const struct twin *all = BUFFER_ITEMS(&input->twins, struct twin);
    size_t count = BUFFER_COUNT(&input->twins, struct twin);
    if (job->number >= count)
        return;
    filter->own = &all[job->number];
    for (const struct twin *other = all; other < all + count; other++)
        if (are_twins(filter->own, other))
            buffer_add(&filter->others, (const void *)&other, sizeof(void *));
    const struct twin **others = BUFFER_ITEMS(&filter->others, const struct twin *);
    count = BUFFER_COUNT(&filter->others, void *);
    for (uint32_t type = 0; count && type < job->chunk.types.count; type++) {
        bool has_rival = false;
        for (size_t i = 0; i < count && !has_rival; i++)
            has_rival = gives_way(filter->own, others[i], &job->chunk.types.all[type]);
        buffer_add_byte(&filter->rivals, has_rival);
    }
    job->chunk.out_of_memory |= filter->others.failed || filter->rivals.failed;
    if (count && !filter->rivals.failed) {
        job->chunk.hides = hides;
        job->chunk.hiding_context = filter;
    }
}

void twin_filter_free(struct twin_filter *filter)
{
    buffer_free(&filter->others);
    buffer_free(&filter->rivals);
}
