#include "tools/analysis/waits/wait_sources.h"

#include "base/heap.h"
#include "base/text.h"
#include "base/units.h"

static struct wait_source *add_source(struct wait_sources *sources, const struct selector *selector,
                                      const struct jfr_type *type, enum source_role role)
{
    if (!type || !selector->types[type->index].is_selected)
        return NULL;
    struct wait_source *source = &sources->by_type[type->index];
    *source = (struct wait_source){ .role = role, .scale = scale_of(&sources->sampling, type) };
    if (role == SOURCE_EVENT) {
        source->target = jfr_field_named(type, "path");
        source->owner = jfr_field_named(type, "previousOwner");
        source->port = jfr_field_named(type, "port");
        source->host = jfr_field_named(type, "host");
        source->address = jfr_field_named(type, "address");
    } else if (role == SOURCE_WALL) {
        source->scale.state = NULL;
        source->state = jfr_field_named(type, "state");
        source->call = jfr_field_named(type, "systemCall");
        source->target = jfr_field_named(type, "target");
        source->owner = jfr_field_named(type, "owner");
        source->deadlocked = jfr_field_named(type, "deadlocked");
    }
    return source;
}

bool wait_sources_find(struct wait_sources *sources, const struct selector *selector)
{
    struct jfr_chunk *chunk = selector->chunk;
    *sources = (struct wait_sources){
        .sampling = sampling_of(chunk),
        .by_type = heap_alloc((chunk->types.count + 1) * sizeof *sources->by_type),
    };
    if (!sources->by_type)
        return false;
    const struct sampling *sampling = &sources->sampling;
    /* Older versions of async-profiler put their wall-clock samples among those of the CPU. */
    bool is_mixed = !sampling->wall && scale_of(sampling, sampling->cpu).state;
    add_source(sources, selector, sampling->cpu, is_mixed ? SOURCE_WALL : SOURCE_CPU);
    if (!add_source(sources, selector, sampling->wall, SOURCE_WALL))
        add_source(sources, selector, jfr_type_named(&chunk->types, "profiler.WallClockSample"),
                   SOURCE_WALL);
    for (const struct wait_event *each = wait_events; each->name; each++) {
        struct wait_source *source =
            add_source(sources, selector, jdk_type_named(chunk, each->name), SOURCE_EVENT);
        if (source) {
            source->kind = each->kind;
            source->like_call = each->like_call;
        }
    }
    return true;
}

void wait_sources_free(struct wait_sources *sources)
{
    heap_free(sources->by_type);
    buffer_free(&sources->call);
    buffer_free(&sources->target);
    buffer_free(&sources->scratch);
}

static size_t add_field(struct wait_sources *sources, struct buffer *out, struct jfr_value event,
                        const struct jfr_field *field)
{
    struct jfr_text text =
        jfr_string_start(jfr_get(event, field), MAX_NAME_BYTES, &sources->scratch);
    if (text.size)
        buffer_add(out, text.data, text.size);
    return text.size;
}

static const char *read_field(struct wait_sources *sources, struct buffer *out,
                              struct jfr_value event, const struct jfr_field *field)
{
    buffer_clear(out);
    add_field(sources, out, event, field);
    return buffer_text(out);
}

void wait_sources_read_settings(struct wait_sources *sources, struct jfr_chunk *chunk)
{
    const struct jfr_type *setting = jdk_type_named(chunk, "jdk.ActiveSetting");
    const struct jfr_field *id = jfr_field_named(setting, "id");
    const struct jfr_field *name_field = jfr_field_named(setting, "name");
    const struct jfr_field *value_field = jfr_field_named(setting, "value");
    struct jfr_event event;
    for (struct jfr_events events = jfr_events_of(chunk); jfr_next_event(&events, &event);) {
        if (event.value.type != setting)
            continue;
        const struct jfr_type *type =
            jfr_type_by_id(&chunk->types, (uint64_t)jfr_integer(jfr_get(event.value, id)));
        struct wait_source *source = type ? &sources->by_type[type->index] : NULL;
        if (!source || source->role != SOURCE_EVENT)
            continue;
        const char *name = read_field(sources, &sources->call, event.value, name_field);
        const char *value = read_field(sources, &sources->target, event.value, value_field);
        uint64_t ns;
        struct error ignored;
        if (text_equal(name, "threshold") && !timespan_parse(value, &ns, &ignored))
            source->threshold_ns = MAX(source->threshold_ns, ns);
        else if (text_equal(name, "throttle") && strchr(value, '/'))
            source->is_throttled = true;
    }
}

/* As a wait sample names it. */
static const char *read_peer(struct wait_sources *sources, const struct wait_source *source,
                             struct jfr_value event)
{
    struct buffer *out = &sources->target;
    buffer_clear(out);
    buffer_add_text(out, "socket ");
    if (!add_field(sources, out, event, source->host) &&
        !add_field(sources, out, event, source->address))
        return "socket";
    int64_t port = jfr_integer(jfr_get(event, source->port));
    if (port > 0)
        buffer_printf(out, ":%lld", (long long)port);
    return buffer_text(out);
}

static void read_state(struct wait_sources *sources, const struct wait_source *source,
                       struct jfr_value event, struct wait_signs *signs)
{
    const char *state = read_field(sources, &sources->call, event, source->state);
    signs->is_uninterruptible = text_equal(state, "STATE_UNINTERRUPTIBLE");
    if (signs->is_uninterruptible || text_equal(state, "STATE_SLEEPING"))
        signs->kind = WAIT_OTHER;
    else if (text_equal(state, "STATE_STOPPED"))
        signs->kind = WAIT_STOPPED;
    else if (text_equal(state, "STATE_THROTTLED"))
        signs->kind = WAIT_THROTTLED;
    else if (sources->sampling.wall_is_off_cpu)
        signs->kind = WAIT_RUN_QUEUE;
}

bool wait_sources_read(struct wait_sources *sources, struct jfr_value event,
                       struct wait_signs *signs)
{
    const struct wait_source *source = &sources->by_type[event.type->index];
    *signs = (struct wait_signs){ .kind = WAIT_NONE, .call = "", .target = "" };
    if (source->role == SOURCE_CPU)
        return true;
    if (source->role == SOURCE_WALL) {
        read_state(sources, source, event, signs);
        if (signs->kind == WAIT_NONE)
            return !sources->sampling.cpu || sources->sampling.cpu == event.type;
        if (signs->kind == WAIT_RUN_QUEUE || signs->kind == WAIT_THROTTLED)
            return true;
        signs->call = read_field(sources, &sources->call, event, source->call);
    } else {
        signs->kind = source->kind;
        signs->call = source->like_call;
    }
    signs->target = source->port ? read_peer(sources, source, event)
                                 : read_field(sources, &sources->target, event, source->target);
    return true;
}
