#include "tools/analysis/profile/cpu_samples.h"

#include "base/clock.h"
#include "base/text.h"

const char *const measure_names[MEASURES] = { "count", "time", "bytes" };

/* Those for CPU time come first, the best of them at the top. */
enum sample_kind { CPU_TIME, DATADOG_CPU, EXECUTION, NATIVE, WALL, WAIT, DATADOG_WALL };

static const struct {
    const char *name;
    const char *factor;
    uint64_t usual_ms; /* Its producer's default period. */
} kinds[SAMPLE_KINDS] = {
    [CPU_TIME] = { "jdk.CPUTimeSample", NULL, 20 },
    [DATADOG_CPU] = { "datadog.ExecutionSample", "weight", 10 },
    [EXECUTION] = { "jdk.ExecutionSample", NULL, 20 },
    [NATIVE] = { "jdk.NativeMethodSample", NULL, 20 },
    [WALL] = { "profiler.WallClockSample", "samples", 50 },
    [WAIT] = { "flyrec.WaitSample", NULL, 20 },
    [DATADOG_WALL] = { "datadog.MethodSample", "weight", 50 },
};

/* What async-profiler means by an interval of zero, for CPU time. */
#define USUAL_INTERVAL_NS (10 * NS_PER_MS)

/* Events that stand for more bytes than their own object's, or do not mark the field as a size. */
static const struct {
    const char *name, *bytes, *factor;
} allocations[] = {
    { "jdk.ObjectAllocationSample", "weight", NULL },
    { "jdk.ObjectAllocationInNewTLAB", "tlabSize", NULL },
    { "jdk.ObjectAllocationOutsideTLAB", "allocationSize", NULL },
    { "profiler.Malloc", "size", NULL },
    { "profiler.LiveObject", "allocationSize", NULL },
    { "datadog.ObjectSample", "size", "weight" },
    { "datadog.HeapLiveObject", "size", "weight" },
};

#define OLD_PREFIX "com.oracle."

const char *jdk_present_name(const char *name)
{
    return name + (text_starts_with(name, OLD_PREFIX) ? strlen(OLD_PREFIX) : 0);
}

const struct jfr_type *jdk_type_named(const struct jfr_chunk *chunk, const char *name)
{
    char old_name[64] = OLD_PREFIX;
    text_append(old_name, sizeof old_name, name);
    const struct jfr_type *type = jfr_type_named(&chunk->types, name);
    return type ? type : jfr_type_named(&chunk->types, old_name);
}

const struct jfr_field *thread_field_of(const struct jfr_type *type)
{
    const struct jfr_field *sampled = jfr_field_named(type, "sampledThread");
    return sampled ? sampled : jfr_field_named(type, "eventThread");
}

uint64_t amount_of(struct jfr_value event, const struct jfr_field *field)
{
    int64_t amount = field ? jfr_nanoseconds(jfr_get(event, field)) : 0;
    return amount > 0 ? (uint64_t)amount : 0;
}

/* Reads "20 ms", or async-profiler's bare nanoseconds. Zero for anything else. */
static uint64_t parse_period(const char *text)
{
    static const struct {
        const char *name;
        uint64_t ns;
    } units[] = { { "", 1 }, { "ns", 1 }, { "us", 1000 }, { "ms", 1000000 }, { "s", 1000000000 } };
    uint64_t number;
    if (!text_read_number(&text, &number) || number > UINT32_MAX)
        return 0;
    text += *text == ' ';
    for (size_t i = 0; i < COUNT_OF(units); i++)
        if (text_equal(text, units[i].name))
            return number * units[i].ns;
    return 0;
}

enum { WORD_SIZE = 32 };

static const char *read_word(struct jfr_value value, char word[WORD_SIZE])
{
    struct buffer scratch = { 0 };
    struct jfr_text text = jfr_string_start(value, WORD_SIZE - 1, &scratch);
    size_t size = text.data ? MIN(text.size, WORD_SIZE - 1) : 0;
    if (size)
        memcpy(word, text.data, size);
    word[size] = '\0';
    buffer_free(&scratch);
    return word;
}

static void set_period(struct sampling *sampling, enum sample_kind kind, uint64_t ns)
{
    if (ns)
        sampling->periods_ns[kind] = ns;
}

static void read_setting(struct sampling *sampling, struct jfr_value event)
{
    uint64_t id = (uint64_t)jfr_integer(jfr_get_named(event, "id"));
    char name[WORD_SIZE], value[WORD_SIZE];
    if (text_equal(read_word(jfr_get_named(event, "name"), name), "event"))
        sampling->is_by_wall = text_equal(read_word(jfr_get_named(event, "value"), value), "wall");
    for (enum sample_kind kind = EXECUTION; kind <= WALL; kind++) {
        if (!sampling->types[kind] || sampling->types[kind]->id != id)
            continue;
        uint64_t ns = parse_period(read_word(jfr_get_named(event, "value"), value));
        if (text_equal(name, "period")) {
            set_period(sampling, kind, ns);
        } else if (text_equal(name, "interval")) {
            uint64_t usual_ns =
                sampling->is_by_wall ? kinds[WALL].usual_ms * NS_PER_MS : USUAL_INTERVAL_NS;
            set_period(sampling, kind, ns ? ns : usual_ns);
            set_period(sampling, WALL, sampling->periods_ns[WALL] ? 0 : ns);
            sampling->samples_sleepers = true;
        } else if (text_equal(name, "wall")) {
            set_period(sampling, WALL, ns);
        }
    }
}

static void read_datadog_config(struct sampling *sampling, struct jfr_value event)
{
    set_period(sampling, DATADOG_CPU, amount_named(event, "cpuInterval"));
    set_period(sampling, DATADOG_WALL, amount_named(event, "wallInterval"));
}

/* async-profiler states its settings only at the start of a run's first chunk. */
static void inherit_settings(struct sampling *sampling)
{
    enum { EVENTS_SEARCHED = 200 };
    const struct jfr_file *own = sampling->chunk->file;
    const struct jfr_file head = { own->head, own->head_size, .mapped = true };
    size_t place = sampling->chunk->span.offset;
    struct jfr_run run = { 0 };
    for (struct jfr_span each = { 0 }; jfr_next_span(own, &each) && each.offset <= place;)
        jfr_run_follow(&run, own, each);
    struct jfr_span span = { run.first.offset - own->origin, run.first.size };
    const struct jfr_file *file = own->head && !span.offset ? &head : own;
    struct jfr_chunk first;
    struct error ignored;
    if (file == &head)
        span.size = head.size;
    if (!run.first.size || (file == own && span.offset == place) ||
        jfr_chunk_open(&first, file, span, &ignored))
        return;
    sampling->has_inherited = true;
    const struct jfr_type *setting = jdk_type_named(&first, "jdk.ActiveSetting");
    struct jfr_events events = jfr_events_of(&first);
    struct jfr_event event;
    if (jfr_type_named(&first.types, "profiler.Log"))
        for (int i = 0; i < EVENTS_SEARCHED && jfr_next_event(&events, &event); i++)
            if (event.value.type == setting)
                read_setting(sampling, event.value);
    jfr_chunk_close(&first);
}

struct sampling sampling_of(struct jfr_chunk *chunk)
{
    struct sampling sampling = { .chunk = chunk };
    for (size_t kind = 0; kind < SAMPLE_KINDS; kind++)
        sampling.types[kind] = jdk_type_named(chunk, kinds[kind].name);
    const struct jfr_type *setting = jdk_type_named(chunk, "jdk.ActiveSetting");
    const struct jfr_type *config = jfr_type_named(&chunk->types, "datadog.DatadogProfilerConfig");

    size_t best = EXECUTION + 1;
    struct jfr_cursor in = chunk->body, fields;
    /* Not jfr_next_event, which would warn of damage that the caller's own walk will find. */
    for (uint64_t id; jfr_take_event(&in, &id, &fields);) {
        for (size_t kind = 0; kind < best; kind++)
            if (sampling.types[kind] && sampling.types[kind]->id == id)
                best = kind;
        for (size_t kind = WALL; kind <= WAIT; kind++)
            if (sampling.types[kind] && sampling.types[kind]->id == id &&
                (kind == WAIT || !sampling.wall))
                sampling.wall = sampling.types[kind];
        struct jfr_value event = { .chunk = chunk, .at = fields.at, .end = fields.end };
        if (setting && setting->id == id && setting->decodable) {
            event.type = setting;
            read_setting(&sampling, event);
        } else if (config && config->id == id && config->decodable) {
            event.type = config;
            read_datadog_config(&sampling, event);
        }
    }
    sampling.cpu = best <= EXECUTION ? sampling.types[best] : NULL;
    if (!sampling.samples_sleepers && jfr_type_named(&chunk->types, "profiler.Log"))
        inherit_settings(&sampling);
    sampling.wall_is_off_cpu = sampling.types[WAIT];
    sampling.wall_period_ns = sampling.periods_ns[WALL];
    if (!sampling.wall_period_ns)
        sampling.wall_period_ns = kinds[sampling.types[WAIT] ? WAIT : WALL].usual_ms * NS_PER_MS;
    return sampling;
}

static void scale_as_sample(struct scale *scale, const struct sampling *sampling, size_t kind)
{
    scale->is_sample = true;
    scale->is_cpu = kind <= EXECUTION;
    scale->natural = MEASURE_TIME;
    scale->is_wall = kind == WALL || kind == WAIT;
    scale->span = scale->is_wall ? jfr_field_named(scale->type, "timeSpan") : NULL;
    scale->count_ns = kind == WAIT ? sampling->wall_period_ns : 0;
    scale->time = jfr_field_named(scale->type, kind == WAIT ? "weight" : "samplingPeriod");
    if (!scale->time)
        scale->period_ns = sampling->periods_ns[kind] ? sampling->periods_ns[kind]
                                                      : kinds[kind].usual_ms * NS_PER_MS;
    if (kinds[kind].factor)
        scale->factor = jfr_field_named(scale->type, kinds[kind].factor);
    if (kind == EXECUTION && sampling->samples_sleepers)
        scale->state = jfr_field_named(scale->type, "state");
}

static const struct jfr_field *first_size_field(const struct jfr_chunk *chunk,
                                                const struct jfr_type *type)
{
    for (uint32_t i = 0; i < type->field_count; i++)
        if (jfr_annotation_named(&chunk->types, type->fields[i].element, "jdk.jfr.DataAmount"))
            return &type->fields[i];
    return NULL;
}

struct scale scale_of(const struct sampling *sampling, const struct jfr_type *type)
{
    struct scale scale = { type, jfr_field_named(type, "stackTrace"), thread_field_of(type),
                           .natural = MEASURE_COUNT };
    if (!type)
        return scale;
    for (size_t kind = 0; kind < SAMPLE_KINDS; kind++) {
        if (type == sampling->types[kind]) {
            scale_as_sample(&scale, sampling, kind);
            return scale;
        }
    }
    for (size_t i = 0; i < COUNT_OF(allocations); i++) {
        if (text_ends_with(type->name, allocations[i].name)) {
            scale.natural = MEASURE_BYTES;
            scale.bytes = jfr_field_named(type, allocations[i].bytes);
            if (allocations[i].factor)
                scale.factor = jfr_field_named(type, allocations[i].factor);
            return scale;
        }
    }
    scale.time = jfr_field_named(type, "duration");
    scale.bytes = first_size_field(sampling->chunk, type);
    scale.natural = scale.time ? MEASURE_TIME : scale.bytes ? MEASURE_BYTES : MEASURE_COUNT;
    return scale;
}

static uint64_t scaled(const struct scale *scale, struct jfr_value event, uint64_t amount)
{
    if (!scale->factor || !amount)
        return amount;
    double product = (double)amount * jfr_real(jfr_get(event, scale->factor));
    return product >= 0x1p64 ? UINT64_MAX : product > 0 ? (uint64_t)product : 0;
}

const struct jfr_type *better_type(const struct sampling *sampling, const struct scale *scale)
{
    const struct jfr_type *best = scale->is_cpu    ? sampling->cpu
                                  : scale->is_wall ? sampling->wall
                                                   : NULL;
    return best == scale->type ? NULL : best;
}

bool is_sleeper(const struct scale *scale, struct jfr_value event)
{
    char state[WORD_SIZE];
    return scale->state &&
           text_equal(read_word(jfr_get(event, scale->state), state), "STATE_SLEEPING");
}

uint64_t weigh_ns(const struct scale *scale, struct jfr_value event)
{
    if (is_sleeper(scale, event))
        return 0;
    return scaled(scale, event, scale->time ? amount_of(event, scale->time) : scale->period_ns);
}

struct weight weigh(const struct scale *scale, struct jfr_value event)
{
    uint64_t ns = weigh_ns(scale, event);
    return (struct weight){ {
        [MEASURE_COUNT] = scale->count_ns    ? MAX(ns / scale->count_ns, 1)
                          : scale->is_sample ? scaled(scale, event, 1)
                                             : 1,
        [MEASURE_TIME] = ns,
        [MEASURE_BYTES] = scaled(scale, event, amount_of(event, scale->bytes)),
    } };
}
