#include "tools/merge/jvm_window.h"

#include "tools/jfr_reader/jvm_types.h"

#include <errno.h>
#include <fnmatch.h>
#include <stdio.h>

enum { MAX_THREAD_NAME_BYTES = 240 };

enum treatment {
    UNKNOWN,
    DATED,
    DROPPED,
    STAND_IN, /* Only for the time that the JVM has not flushed. */
    REPEATED, /* Readers need it in each chunk. */
    LASTING,  /* It still holds when its time has been left out. */
    SETTING,
    VARIABLE, /* As LASTING, unless it is one that holds the secrets of a server. */
};

struct sieve {
    enum treatment treatment;
    const struct jfr_field *start, *duration;
};

static bool is_others(const struct jvm_window *window, const struct jfr_type *type)
{
    return type &&
           jvm_type_owner(type->name) == (window->is_of_jvm ? OWNED_BY_FLYREC : OWNED_BY_JVM);
}

static enum treatment treatment_of(const struct jvm_window *window, const struct jfr_type *type)
{
    static const struct {
        const char *glob;
        enum treatment treatment;
    } facts[] = {
        { "jdk.InitialEnvironmentVariable", VARIABLE },
        { "jdk.ActiveSetting", SETTING },
        { "jdk.ActiveRecording", REPEATED },
        { "jdk.JVMInformation", REPEATED },
        { "flyrec.Process", REPEATED },
        { "flyrec.Module", REPEATED },
        { "flyrec.Notice", LASTING },
        { "jdk.*Configuration", LASTING },
        { "jdk.[COV]*Information", LASTING },
        { "jdk.*Flag", LASTING },
        { "jdk.Initial*", LASTING },
    };
    enum treatment treatment = DATED;
    for (size_t i = 0; i < COUNT_OF(facts) && treatment == DATED; i++)
        if (!fnmatch(facts[i].glob, type->name, 0))
            treatment = facts[i].treatment;
    if (!is_others(window, type))
        return treatment;
    if (window->is_of_jvm)
        return DROPPED;
    return !window->has_jvm ? treatment : treatment == DATED ? STAND_IN : DROPPED;
}

static uint64_t end_of(const struct sieve *sieve, struct jfr_value event)
{
    const struct jfr_header *header = &event.chunk->header;
    int64_t start_ns = jfr_nanoseconds(jfr_get(event, sieve->start));
    int64_t span_ns = jfr_nanoseconds(jfr_get(event, sieve->duration));
    uint64_t ns = (uint64_t)MAX(start_ns, 0) + (uint64_t)MAX(span_ns, 0);
    return MIN(MAX(ns, header->start_ns + 1), jvm_window_end_of(header));
}

static bool holds_secrets(struct jfr_value variable)
{
    char name[64];
    struct buffer scratch = { 0 };
    struct jfr_text key = jfr_string_start(jfr_get_named(variable, "key"), sizeof name, &scratch);
    snprintf(name, sizeof name, "%.*s", (int)key.size, key.data ? key.data : "");
    buffer_free(&scratch);
    return !fnmatch("OTEL_EXPORTER_*HEADERS", name, 0) ||
           !fnmatch("OTEL_EXPORTER_*ENDPOINT", name, 0) || !strcmp(name, "FLYREC_HEADERS");
}

static bool passes(const struct jvm_window *window, struct sieve *sieve, struct jfr_value event,
                   size_t size)
{
    if (unlikely(!sieve->treatment))
        *sieve = (struct sieve){ treatment_of(window, event.type),
                                 jfr_field_named(event.type, "startTime"),
                                 jfr_field_named(event.type, "duration") };
    if (sieve->treatment == SETTING) {
        int64_t id = jfr_integer(jfr_get_named(event, "id"));
        return !window->has_jvm ||
               !is_others(window, jfr_type_by_id(&event.chunk->types, (uint64_t)id));
    }
    if (sieve->treatment == DROPPED || sieve->treatment == REPEATED)
        return sieve->treatment == REPEATED;
    if (sieve->treatment == VARIABLE && holds_secrets(event))
        return false;
    uint64_t ns = end_of(sieve, event);
    if (ns <= window->from_ns)
        return (sieve->treatment == LASTING || sieve->treatment == VARIABLE) &&
               !window->follows_another;
    if (ns > window->to_ns || (window->is_of_jvm && ns > window->stop_ns) ||
        (sieve->treatment == STAND_IN && ns <= window->jvm_end_ns))
        return false;
    struct jvm_spread *spread = window->spread;
    spread->bytes[MIN((ns - spread->begin_ns) / spread->slice_ns, JVM_TIME_SLICES - 1)] += size;
    spread->total_bytes += size;
    return true;
}

/* A thread that Java knows is told by its id and name, since the JVM misses a later name, and one
 * of the system's may be several of Java's. */
static struct dict_entry *find_thread(struct jvm_window *window, const struct jfr_thread *thread,
                                      bool by_java)
{
    struct {
        int64_t os_id, java_id;
        char name[MAX_THREAD_NAME_BYTES];
    } key = { .os_id = by_java ? 0 : thread->os_id, .java_id = by_java ? thread->java_id : 0 };
    struct jfr_text name = { 0 };
    if (by_java)
        name = jfr_string_start(thread->java_name, sizeof key.name, &window->scratch);
    if (name.size)
        memcpy(key.name, name.data, name.size);
    return dict_intern(&window->threads, &key, sizeof key - sizeof key.name + name.size);
}

static void share_thread(struct jvm_window *window, struct jfr_copy *copy,
                         const struct jfr_thread_fields *fields, struct jfr_value value,
                         size_t index)
{
    struct trace_context context = jfr_thread_context(fields, value);
    if (trace_context_is_set(&context))
        return;
    struct jfr_thread thread = jfr_thread_of(fields, value);
    struct dict_entry *known = find_thread(window, &thread, thread.java_id > 0);
    copy->failed |= !known;
    if (!known || (thread.java_id <= 0 && thread.os_id <= 0))
        return;
    if (known->value) {
        jfr_copy_alias(copy, value.type, index, (uint32_t)known->value);
    } else if (window->is_of_jvm) {
        known->value = jfr_copy_constant(copy, value.type, index);
        struct dict_entry *unnamed = find_thread(window, &thread, false);
        if (unnamed && !unnamed->value)
            unnamed->value = known->value;
    }
}

static void share_threads(struct jvm_window *window, struct jfr_copy *copy)
{
    const struct jfr_type *type = jfr_type_named(&copy->chunk->types, "java.lang.Thread");
    struct jfr_thread_fields fields = jfr_thread_fields_of(&(struct jfr_field){ .type = type });
    for (size_t i = 0; i < jfr_pool_of(copy->chunk, type)->count; i++)
        share_thread(window, copy, &fields, jfr_constant_at(copy->chunk, type, i), i);
}

int jvm_window_add(void *context, struct jfr_chunk *chunk)
{
    struct jvm_window *window = context;
    struct jfr_copy copy = { chunk, window->pid, .schema = window->schema };
    struct sieve *sieves = arena_alloc(&copy.arena, (chunk->types.count + 1) * sizeof *sieves);
    bool ok = sieves && jfr_copy_prepare(&copy) &&
              jfr_copy_begin(&copy, &window->rewriter, &window->draft);
    if (ok) {
        window->has_jvm |= window->is_of_jvm;
        share_threads(window, &copy);
        struct jfr_event event;
        for (struct jfr_events events = jfr_events_of(chunk); jfr_next_event(&events, &event);)
            if (passes(window, &sieves[event.value.type->index], event.value, event.size))
                jfr_copy_event(&copy, &event, false);
        ok = jfr_copy_finish(&copy);
        jfr_copy_settle_keys(&copy);
    }
    jfr_copy_free(&copy);
    return ok ? 0 : -ENOMEM;
}

int jvm_window_finish(struct jvm_window *window, int fd)
{
    struct jfr_draft *draft = &window->draft;
    int failure = 0;
    if (draft->serial) {
        jfr_draft_set_time(draft, &window->rewriter, window->from_ns, window->to_ns);
        failure = jfr_draft_flush(draft) ? jfr_draft_write(draft, fd) : -ENOMEM;
    }
    jfr_draft_free(draft);
    dict_free(&window->threads);
    window->from_ns = window->to_ns;
    window->has_jvm = false;
    window->follows_another = true;
    return failure;
}

void jvm_window_free(struct jvm_window *window)
{
    jfr_draft_free(&window->draft);
    jfr_rewriter_free(&window->rewriter);
    dict_free(&window->threads);
    buffer_free(&window->scratch);
}
