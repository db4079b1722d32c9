/* OpenTelemetry's ExportProfilesServiceRequest, as of OTLP 1.11.0. */
#include "tools/analysis/export/dictionary.h"
#include "tools/analysis/export/export.h"
#include "tools/analysis/text/sink.h"

/* clang-format off */
enum { REQUEST_RESOURCE_PROFILES = 1, REQUEST_DICTIONARY };
enum { RESOURCE_PROFILES_RESOURCE = 1, RESOURCE_PROFILES_SCOPE_PROFILES };
enum { SCOPE_PROFILES_SCOPE = 1, SCOPE_PROFILES_PROFILE };
enum { RESOURCE_ATTRIBUTE = 1, ATTRIBUTE_KEY = 1, ATTRIBUTE_VALUE = 2, VALUE_TEXT = 1 };
enum { SCOPE_NAME = 1, SCOPE_VERSION };
enum { DICTIONARY_LINK = 4, DICTIONARY_STACK = 7 };
enum { OTLP_SAMPLE_TYPE = 1, OTLP_SAMPLE, OTLP_TIME, OTLP_DURATION, OTLP_PERIOD_TYPE, OTLP_PERIOD, OTLP_ID };
enum { SAMPLE_STACK = 1, SAMPLE_LINK = 3, SAMPLE_VALUES };
enum { LINK_TRACE_ID = 1, LINK_SPAN_ID };
enum { STACK_LOCATIONS = 1 };
/* clang-format on */

struct encoder {
    struct dictionary dictionary;
    struct dict stacks, links;
    struct buffer profiles, profile, message, inner;
};

static void write_link(struct encoder *encoder, const struct trace_context *context)
{
    protobuf_add_bytes(&encoder->message, LINK_TRACE_ID, context->trace_id, TRACE_ID_BYTES);
    protobuf_add_bytes(&encoder->message, LINK_SPAN_ID, context->span_id, SPAN_ID_BYTES);
    protobuf_move(&encoder->dictionary.out, DICTIONARY_LINK, &encoder->message);
}

static uint64_t link_number(struct encoder *encoder, const struct trace_context *context)
{
    bool is_new = false;
    uint64_t number = trace_context_is_set(context)
                          ? dictionary_number(&encoder->dictionary, &encoder->links, context,
                                              sizeof *context, &is_new)
                          : 0;
    if (is_new)
        write_link(encoder, context);
    return number;
}

static uint64_t stack_number(struct encoder *encoder, uint32_t stack)
{
    bool is_new;
    uint64_t number =
        dictionary_number(&encoder->dictionary, &encoder->stacks, &stack, sizeof stack, &is_new);
    if (is_new) {
        dictionary_add_locations(&encoder->dictionary, &encoder->inner, stack);
        protobuf_move(&encoder->message, STACK_LOCATIONS, &encoder->inner);
        protobuf_move(&encoder->dictionary.out, DICTIONARY_STACK, &encoder->message);
    }
    return number;
}

/* A sample has one sum, since Pyroscope refuses more. */
static void write_profile(struct encoder *encoder, const struct profile *profile, const uint8_t *id)
{
    const struct profile_type *type = &profile_types[profile->kind];
    struct buffer *out = &encoder->profile;
    dictionary_add_type(&encoder->dictionary, out, OTLP_SAMPLE_TYPE, type->name, type->unit);
    for (const struct series_row *row = profile->rows; row < profile->rows + profile->count;
         row++) {
        uint64_t stack = stack_number(encoder, row->key.stack);
        uint64_t link = link_number(encoder, &row->key.context);
        protobuf_add_number(&encoder->message, SAMPLE_STACK, stack);
        protobuf_add_number(&encoder->message, SAMPLE_LINK, link);
        protobuf_add_varint(&encoder->inner, row->value);
        protobuf_move(&encoder->message, SAMPLE_VALUES, &encoder->inner);
        protobuf_move(out, OTLP_SAMPLE, &encoder->message);
    }
    protobuf_add_fixed64(out, OTLP_TIME, (uint64_t)profile->start_ns);
    protobuf_add_number(out, OTLP_DURATION, profile->duration_ns);
    dictionary_add_type(&encoder->dictionary, out, OTLP_PERIOD_TYPE, type->period, type->unit);
    protobuf_add_number(out, OTLP_PERIOD, profile_period(profile));
    if (id)
        protobuf_add_bytes(out, OTLP_ID, id, PROFILE_ID_BYTES);
    protobuf_move(&encoder->profiles, SCOPE_PROFILES_PROFILE, out);
}

static void add_resource(struct encoder *encoder, struct buffer *out, const struct dict *labels)
{
    for (const struct dict_entry *label = labels->first; label; label = label->next) {
        protobuf_add_text(&encoder->message, ATTRIBUTE_KEY, label->key);
        protobuf_add_text(&encoder->inner, VALUE_TEXT, label_value(label));
        protobuf_move(&encoder->message, ATTRIBUTE_VALUE, &encoder->inner);
        protobuf_move(&encoder->profile, RESOURCE_ATTRIBUTE, &encoder->message);
    }
    protobuf_move(out, RESOURCE_PROFILES_RESOURCE, &encoder->profile);
}

void otlp_encode(struct buffer *out, const struct dict *labels, const struct profile *profiles,
                 size_t count, const uint8_t *id)
{
    struct encoder encoder = { 0 };
    dictionary_open(&encoder.dictionary, count ? profiles->table : NULL, DIALECT_OTLP);
    write_link(&encoder, &(struct trace_context){ 0 });
    protobuf_add_bytes(&encoder.dictionary.out, DICTIONARY_STACK, NULL, 0);
    protobuf_add_text(&encoder.message, SCOPE_NAME, "flyrec");
    protobuf_add_text(&encoder.message, SCOPE_VERSION, FLYREC_VERSION);
    protobuf_move(&encoder.profiles, SCOPE_PROFILES_SCOPE, &encoder.message);
    for (size_t i = 0; i < count; i++)
        write_profile(&encoder, &profiles[i], id);

    struct buffer resource_profiles = { 0 };
    add_resource(&encoder, &resource_profiles, labels);
    protobuf_move(&resource_profiles, RESOURCE_PROFILES_SCOPE_PROFILES, &encoder.profiles);
    protobuf_move(out, REQUEST_RESOURCE_PROFILES, &resource_profiles);
    protobuf_move(out, REQUEST_DICTIONARY, &encoder.dictionary.out);

    struct buffer *buffers[] = { &resource_profiles, &encoder.profiles, &encoder.profile,
                                 &encoder.message, &encoder.inner };
    for (size_t i = 0; i < COUNT_OF(buffers); i++)
        buffer_free(buffers[i]);
    dict_free(&encoder.stacks);
    dict_free(&encoder.links);
    dictionary_free(&encoder.dictionary);
}

int export_otlp(struct export_job *export)
{
    struct series series = { 0 };
    int failure = series_read(&series, export->input, export->selection, export->error);
    if (!failure) {
        struct profile profiles[PROFILE_KINDS];
        size_t count = 0;
        for (struct profile each = { 0 }; series_next(&series, &each);)
            profiles[count++] = each;
        export->events_written = count;
        struct sink sink = sink_open(export->fd, NULL, export->error);
        otlp_encode(&sink.out, export->labels, profiles, count, NULL);
        failure = sink_close(&sink);
    }
    series_free(&series);
    return failure;
}
