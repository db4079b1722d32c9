#include "scribe/transcribe.h"

#include "jfr/encode.h"
#include "scribe/allocation_events.h"

enum { ADDED_FIELDS = 7, SHORT_REST = 64, PREFETCH_BYTES = 1024 };

/* The most jdk.ExecutionSample events that an extent gives at one time, whatever it says. */
enum { REPEATS_PER_BYTE = 8, LEAST_REPEATS = 1 << 14, MOST_REPEATS = 1 << 20 };

/* Marks a place as looked up, since its key may be 0. */
#define PLACE_KNOWN (UINT32_C(1) << 31)

struct reading {
    struct transcriber *transcriber;
    struct constants *constants;
    const uint8_t *bytes;
    uint32_t end;
    uint32_t thread_key, extent_thread_key;
    uint32_t class_key;           /* From a name record, or 0. */
    struct trace_context context; /* From a context record, if the next is set. */
    bool has_context;
    uint32_t type_index;
    const struct catalog_type *type; /* Of the last event. */
    uint32_t *stack_keys;            /* By place, once there is a stack. */
    size_t stack_bytes;              /* Stack records do not overlap, so this stays within `end`. */
};

static uint32_t look_up_stack(struct reading *reading, uint32_t place)
{
    const uint8_t *start = reading->bytes + (size_t)place * 8;
    struct record head = READ_ONCE(*(const struct record *)start);
    if (head.kind != RECORD_STACK || head.size < sizeof(struct stack_record) ||
        head.size > reading->end - place * 8 || (reading->stack_bytes += head.size) > reading->end)
        return 0;
    struct stack_record *stack =
        (struct stack_record *)buffer_reserve(&reading->transcriber->stack, head.size);
    reading->constants->failed |= !stack;
    if (!stack)
        return 0;
    memcpy(stack, start, head.size);
    stack->head = head;
    if (stack->frame_count > MAX_RAW_FRAMES || head.size < stack_record_key_size(stack))
        return 0;
    return constants_stack(reading->constants, stack);
}

static NOINLINE uint32_t learn_stack(struct reading *reading, uint32_t place)
{
    if (!reading->stack_keys) {
        size_t size = reading->end / 8 * sizeof(uint32_t);
        void *keys = buffer_reserve(&reading->transcriber->stack_keys, size);
        reading->constants->failed |= !keys;
        if (!keys)
            return 0;
        reading->stack_keys = memset(keys, 0, size);
    }
    uint32_t key = look_up_stack(reading, place);
    reading->stack_keys[place] = key | PLACE_KNOWN;
    return key;
}

static ALWAYS_INLINE uint32_t stack_key(struct reading *reading, uint32_t place)
{
    if (!place || place >= reading->end / 8)
        return 0;
    uint32_t known = reading->stack_keys ? reading->stack_keys[place] : 0;
    return known ? known & ~PLACE_KNOWN : learn_stack(reading, place);
}

static ALWAYS_INLINE const struct catalog_type *type_of(struct reading *reading, uint32_t index)
{
    if (unlikely(!reading->type || reading->type_index != index)) {
        reading->type = catalog_type(reading->constants->names.catalog, index);
        reading->type_index = index;
        if (reading->type && reading->type->info->id == BUILTIN_PROCESS)
            reading->transcriber->events.progress->facts |= 1 << FACT_PROGRAM;
    }
    return reading->type;
}

static ALWAYS_INLINE uint32_t thread_key(const struct reading *reading)
{
    return likely(!reading->has_context)
               ? reading->thread_key
               : constants_thread_in_span(reading->constants, reading->thread_key,
                                          &reading->context);
}

static NOINLINE uint32_t label_key(const struct reading *reading, unsigned type, const void *label)
{
    if (type != FIELD_CLASS)
        return constants_thread(reading->constants, label);
    return reading->class_key
               ? reading->class_key
               : constants_class(reading->constants, label, sizeof(struct class_label));
}

/* The leading fields were written one byte past `event`, which is enough for most sizes. */
static ALWAYS_INLINE uint8_t *finish_event(uint8_t *event, uint8_t *at, const uint8_t *rest,
                                           size_t rest_size, size_t last_size)
{
    size_t leading = (size_t)(at - event) - 1;
    size_t body_size = leading + rest_size + last_size;
    if (likely(1 + body_size < 0x80)) {
        *event = (uint8_t)(1 + body_size);
    } else {
        size_t size = jfr_event_size(body_size);
        memmove(event + jfr_varint_size(size), event + 1, leading);
        at = jfr_put_varint(event, size) + leading;
    }
    /* Whole words are cheaper than a call. The record is padded, and the output has room. */
    if (likely(rest_size <= SHORT_REST))
        for (size_t done = 0; done < rest_size; done += sizeof(uint64_t))
            memcpy(at + done, rest + done, sizeof(uint64_t));
    else
        memcpy(at, rest, rest_size);
    return at + rest_size;
}

static ALWAYS_INLINE bool add_event(struct reading *reading, const struct event_record *record,
                                    struct record head)
{
    size_t size = head.size;
    struct transcriber *transcriber = reading->transcriber;
    const struct catalog_type *type = type_of(reading, head.type);
    if (!type || size < sizeof *record + type->label_fields * sizeof(struct thread_label))
        return false;
    struct buffer *out = transcriber->events.out;
    uint8_t *event = buffer_reserve(out, size + (size_t)ADDED_FIELDS * JFR_VARINT_MAX);
    if (!event)
        return true;

    unsigned traits = type->info->traits;
    uint64_t start = timeline_ns(&transcriber->timeline, READ_ONCE(record->start_ticks));
    uint64_t end = timeline_ns(&transcriber->timeline, READ_ONCE(record->end_ticks));
    transcriber->latest_ns = MAX(transcriber->latest_ns, end);
    uint8_t *at = jfr_put_varint(event + 1, type->info->id);
    at = jfr_put_long_varint(at, start);
    if (traits & EVENT_HAS_DURATION)
        at = jfr_put_varint(at, end > start ? end - start : 0);
    if (traits & EVENT_HAS_THREAD)
        at = jfr_put_varint(at, thread_key(reading));
    if (traits & EVENT_HAS_STACK)
        at = jfr_put_varint(at, stack_key(reading, head.stack));

    const uint8_t *rest = record->fields;
    for (unsigned i = 0; i < type->label_fields; i++, rest += sizeof(struct thread_label))
        at = jfr_put_varint(at, label_key(reading, type->info->fields[i].type, rest));
    size_t rest_size = (size_t)((const uint8_t *)record + size - rest);
    uint32_t pid = reading->constants->pid;
    if (likely(!type->gains_process))
        at = finish_event(event, at, rest, rest_size, 0);
    else
        at = jfr_put_varint(finish_event(event, at, rest, rest_size, jfr_varint_size(pid)), pid);
    out->size += (size_t)(at - event);
    return true;
}

static NOINLINE bool add_wall_sample(struct reading *reading, const void *record, size_t size)
{
    enum { MAX_TEXT = 2 * KIB };
    struct transcriber *transcriber = reading->transcriber;
    _Alignas(struct wall_record) char bytes[sizeof(struct wall_record) + MAX_TEXT] = "";
    struct wall_record *wall = (struct wall_record *)bytes;
    if (size < sizeof *wall || size >= sizeof bytes)
        return false;
    memcpy(bytes, record, size);
    wall->sample.head.size = (uint32_t)size & 0xffffff;
    uint64_t time_ns = timeline_ns(&transcriber->timeline, wall->sample.ticks);
    transcriber->latest_ns = MAX(transcriber->latest_ns, time_ns);
    return scribe_add_wall_sample(&transcriber->events, wall, time_ns,
                                  stack_key(reading, wall->sample.head.stack),
                                  reading->has_context ? &reading->context : NULL);
}

static bool add_sample(struct reading *reading, const struct sample_record *record, size_t size)
{
    if (size < sizeof *record)
        return false;
    const struct sample_record copy = READ_ONCE(*record);
    const struct sample_record *sample = &copy;
    unsigned kind = ((union sample_type){ sample->head.type }).kind;
    if (kind != SAMPLE_OF_CPU_TIME)
        return kind != SAMPLE_OF_WALL_TIME || add_wall_sample(reading, record, size);
    struct transcriber *transcriber = reading->transcriber;
    uint64_t time_ns = timeline_ns(&transcriber->timeline, sample->ticks);
    transcriber->latest_ns = MAX(transcriber->latest_ns, time_ns);
    scribe_add_sample(&transcriber->events, sample, time_ns, thread_key(reading),
                      stack_key(reading, sample->head.stack));
    return true;
}

static NOINLINE bool add_block(struct reading *reading, const void *record, struct record head)
{
    struct transcriber *transcriber = reading->transcriber;
    union {
        struct allocation_record allocation;
        struct free_record free;
    } copy;
    size_t size = head.kind == RECORD_FREE ? sizeof copy.free : sizeof copy.allocation;
    if (head.size < size)
        return false;
    memcpy(&copy, record, size);
    uint64_t time_ns = timeline_ns(&transcriber->timeline, copy.allocation.ticks);
    transcriber->latest_ns = MAX(transcriber->latest_ns, time_ns);
    uint32_t stack = stack_key(reading, head.stack);
    return head.kind == RECORD_FREE
               ? scribe_add_free(&transcriber->events, &transcriber->timeline, &copy.free, stack)
               : scribe_add_allocation(&transcriber->events, &copy.allocation, time_ns,
                                       thread_key(reading), stack);
}

static NOINLINE bool take_name(struct reading *reading, const void *record, struct record head)
{
    struct name_record name = { 0 };
    if (head.size < offsetof(struct name_record, label.name))
        return false;
    memcpy(&name, record, MIN(head.size, sizeof name));
    if (head.type == NAME_OF_VIRTUAL_THREAD)
        reading->thread_key = constants_virtual_thread(reading->constants, &name.label);
    else if (head.type == NAME_OF_CLASS)
        reading->class_key =
            constants_class(reading->constants, name.label.name, sizeof name.label.name);
    return true;
}

static bool take_context(struct reading *reading, const void *record, struct record head)
{
    reading->has_context = head.size >= sizeof(struct context_record);
    if (reading->has_context)
        memcpy(&reading->context, &((const struct context_record *)record)->context,
               sizeof reading->context);
    return reading->has_context;
}

static const struct java_label *java_label_of(const struct extent_span *span)
{
    const uint8_t *end = (const uint8_t *)span->extent + span->units * SPOOL_UNIT;
    return span->extent->has_java_label ? (const struct java_label *)end - 1 : NULL;
}

void transcribe_ahead(struct transcriber *transcriber, const struct extent_span *span)
{
    const struct java_label *java = java_label_of(span);
    if (java)
        java_names_expect(&transcriber->events.constants->java_names, span->extent->thread.tid,
                          java);
}

size_t transcribe(struct transcriber *transcriber, const struct extent_span *span)
{
    struct reading reading = {
        .transcriber = transcriber,
        .constants = transcriber->events.constants,
        .bytes = (const uint8_t *)span->extent,
        .end = span->to,
    };
    if (span->from < span->to)
        reading.thread_key = reading.extent_thread_key =
            constants_java_thread(reading.constants, &span->extent->thread, java_label_of(span));

    transcriber->events.repeats_left =
        MIN(LEAST_REPEATS + (span->to - span->from) * REPEATS_PER_BYTE, MOST_REPEATS);
    size_t skipped = 0;
    for (size_t at = span->from, end = span->to; at < end;) {
        const struct record *record = (const struct record *)(reading.bytes + at);
        /* Prefetch, because a record is found only by the size of the one before, and is still in
         * another core's cache. */
        __builtin_prefetch(reading.bytes + MIN(at + PREFETCH_BYTES, end));
        struct record head = READ_ONCE(*record);
        size_t size = head.size;
        if (size < sizeof *record || size > end - at)
            return skipped + end - at;
        bool sound = head.kind != 0;
        if (head.kind == RECORD_EVENT)
            sound = add_event(&reading, (const struct event_record *)record, head);
        else if (head.kind == RECORD_SAMPLE)
            sound = add_sample(&reading, (const struct sample_record *)record, size);
        else if (head.kind == RECORD_ALLOCATION || head.kind == RECORD_FREE)
            sound = add_block(&reading, record, head);
        else if (head.kind == RECORD_NAME)
            sound = take_name(&reading, record, head);
        else if (head.kind == RECORD_CONTEXT)
            sound = take_context(&reading, record, head);
        if (head.kind != RECORD_NAME && head.kind != RECORD_CONTEXT) {
            reading.has_context = false;
            reading.thread_key = reading.extent_thread_key;
            reading.class_key = 0;
        }
        skipped += sound ? 0 : size;
        at += ALIGN_UP(size, 8);
    }
    return skipped;
}

void transcriber_free(struct transcriber *transcriber)
{
    buffer_free(&transcriber->events.body);
    buffer_free(&transcriber->stack);
    buffer_free(&transcriber->stack_keys);
}
