/* Which events of a chunk are its CPU samples, and what any event weighs in a profile.
 *
 *     struct sampling sampling = sampling_of(chunk);
 *     struct scale cpu = scale_of(&sampling, sampling.cpu);
 *     ... if (event.value.type == cpu.type) ns += weigh_ns(&cpu, event.value); */
#pragma once

#include "tools/jfr_reader/reader.h"

enum measure { MEASURE_COUNT, MEASURE_TIME, MEASURE_BYTES, MEASURES };

extern const char *const measure_names[MEASURES];

struct weight {
    uint64_t of[MEASURES]; /* Time is in nanoseconds. */
};

enum { SAMPLE_KINDS = 7 };

struct sampling {
    const struct jfr_chunk *chunk;

    /* The first of jdk.CPUTimeSample, datadog.ExecutionSample and jdk.ExecutionSample of which the
     * chunk has events, or NULL. They tell of the same time, so they are never added. */
    const struct jfr_type *cpu;

    /* The same for flyrec.WaitSample and profiler.WallClockSample. */
    const struct jfr_type *wall;
    bool wall_is_off_cpu; /* flyrec's are; async-profiler also samples threads that run. */
    uint64_t wall_period_ns;

    const struct jfr_type *types[SAMPLE_KINDS];
    uint64_t periods_ns[SAMPLE_KINDS];
    bool has_inherited;    /* Its settings are those of an earlier chunk. */
    bool is_by_wall;       /* async-profiler's event is "wall". */
    bool samples_sleepers; /* async-profiler can put wall-clock samples in jdk.ExecutionSample. */
};

/* How to weigh the events of one type. Any pointer may be NULL. */
struct scale {
    const struct jfr_type *type;
    const struct jfr_field *stack, *thread;
    enum measure natural; /* The one that suits the type. */
    bool is_sample;
    bool is_cpu;        /* One of the three types for CPU time. */
    bool is_wall;       /* One of the two for the wall clock. */
    uint64_t period_ns; /* Of samples that state none: their setting's, or else the usual one. */

    const struct jfr_field *time, *bytes;
    const struct jfr_field *factor; /* How many samples an event stands for. */
    const struct jfr_field *state;  /* Set where a sleeping thread's samples are not CPU time. */
    const struct jfr_field *span;   /* Over which a wall-clock sample's weight is spread. */
    uint64_t count_ns;              /* If set, an event counts once for each such time. */
};

/* Walks the chunk's events for their types and settings. */
struct sampling sampling_of(struct jfr_chunk *chunk);

/* `type` may be NULL. */
struct scale scale_of(const struct sampling *sampling, const struct jfr_type *type);

/* The type that tells of the same time better, and must not be added to this one; or NULL. */
const struct jfr_type *better_type(const struct sampling *sampling, const struct scale *scale);

/* Whether it is the sample of a sleeping thread, in a type that is otherwise CPU time. */
bool is_sleeper(const struct scale *scale, struct jfr_value event);

uint64_t weigh_ns(const struct scale *scale, struct jfr_value event);
struct weight weigh(const struct scale *scale, struct jfr_value event);

/* The thread that an event tells of: the sampled one, or else the one that committed it. */
const struct jfr_field *thread_field_of(const struct jfr_type *type);

/* Also finds a type of the JDK's under the prefix that it had in JDK 9 and 10. */
const struct jfr_type *jdk_type_named(const struct jfr_chunk *chunk, const char *name);

/* A type's name without that prefix. */
const char *jdk_present_name(const char *name);

/* A time, size or count. One below zero means "not available", and gives zero. */
uint64_t amount_of(struct jfr_value event, const struct jfr_field *field);

static inline uint64_t amount_named(struct jfr_value event, const char *name)
{
    return amount_of(event, jfr_field_named(event.type, name));
}

static inline void add_saturating(uint64_t *sum, uint64_t amount)
{
    if (__builtin_add_overflow(*sum, amount, sum))
        *sum = UINT64_MAX;
}

/* `share` is from 0 to 1. */
static inline uint64_t part_of(uint64_t amount, double share)
{
    double part = (double)amount * share + 0.5;
    return share >= 1 || part >= 0x1p64 ? amount : (uint64_t)part;
}

static inline void weight_add(struct weight *sum, const struct weight *more)
{
    for (size_t i = 0; i < MEASURES; i++)
        add_saturating(&sum->of[i], more->of[i]);
}
