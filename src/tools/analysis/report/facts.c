/* The events that tell of the run as a whole, and any event's fields as text. */
#include "base/clock.h"
#include "base/text.h"
#include "tools/analysis/report/parts.h"
#include "tools/analysis/text/escape.h"
#include "tools/analysis/text/value_text.h"

enum { MAX_VALUE_BYTES = 2000, MAX_FIELDS = 64, MAX_FACTS_OF_A_TYPE = 50 };

static void add_struct(struct buffer *out, struct jfr_value value, struct buffer *scratch)
{
    const char *type = value.type->name;
    if (text_ends_with(type, ".Class")) {
        add_class_name(out, value, 0);
    } else if (text_ends_with(type, ".Method")) {
        add_method(out, value, true);
    } else if (text_ends_with(type, ".Thread")) {
        add_thread(out, value);
    } else {
        struct jfr_text name =
            jfr_string_start(value_member(value, "name"), MAX_VALUE_BYTES, scratch);
        if (name.data)
            buffer_add(out, name.data, name.size);
    }
}

/* Adds nothing for null, for an array, or for a struct without a name. */
static void add_value(struct buffer *out, struct jfr_value stored, struct buffer *scratch)
{
    struct jfr_value value = jfr_resolve(stored);
    if (!value.type || value.array)
        return;
    if (value.type->kind == JFR_KIND_STRUCT) {
        add_struct(out, value, scratch);
    } else if (value.type->kind == JFR_KIND_STRING) {
        struct jfr_text text = jfr_string_start(value, MAX_VALUE_BYTES + 1, scratch);
        if (text.data)
            buffer_add(out, text.data, text.size);
    } else {
        add_quantity(out, value, value_unit_of(&value.chunk->types, stored.field),
                     (struct value_style){ .zone_seconds = chunk_zone_seconds(value.chunk) });
    }
    if (out->size > MAX_VALUE_BYTES) {
        out->size = MAX_VALUE_BYTES;
        buffer_add_text(out, "\u2026");
    }
}

static bool is_in_rows(const struct jfr_field *field)
{
    return text_equal(field->name, "startTime") || text_equal(field->name, "duration") ||
           text_equal(field->name, "eventThread") || text_equal(field->name, "stackTrace");
}

void report_add_fields(struct buffer *out, struct jfr_value event)
{
    struct buffer text = { 0 }, scratch = { 0 };
    const char *separator = "";
    buffer_add_byte(out, '{');
    for (uint32_t i = 0; i < MIN(event.type->field_count, MAX_FIELDS); i++) {
        const struct jfr_field *field = &event.type->fields[i];
        buffer_clear(&text);
        if (!is_in_rows(field))
            add_value(&text, jfr_get(event, field), &scratch);
        out->failed |= text.failed;
        if (!text.size)
            continue;
        buffer_add_text(out, separator);
        add_json_string(out, field->name, strnlen(field->name, MAX_NAME_BYTES));
        buffer_add_byte(out, ':');
        add_json_string(out, (const char *)text.data, text.size);
        separator = ",";
    }
    if (!jfr_field_named(event.type, TRACE_ID_FIELD))
        add_context(out, value_context(jfr_get(event, thread_field_of(event.type))),
                    CONTEXT_AS_JSON);
    buffer_add_byte(out, '}');
    buffer_free(&text);
    buffer_free(&scratch);
}

bool report_is_fact(const struct jfr_type *type)
{
    static const char *const names[] = {
        "flyrec.Module",     "flyrec.Notice",       "flyrec.CPUTimeUsage", "jdk.JVMInformation",
        "jdk.OSInformation", "jdk.CPUInformation",  "jdk.DumpReason",      "jdk.Shutdown",
        "jdk.CPULoad",       "jdk.ResidentSetSize", "jdk.DataLoss",        "jdk.CPUTimeSamplesLost",
    };
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (text_equal(jdk_present_name(type->name), names[i]))
            return true;
    return false;
}

static void add_amount(uint64_t *sum, struct jfr_value event, const char *field)
{
    add_saturating(sum, amount_named(event, field));
}

/* In millionths. */
static uint64_t share_of(struct jfr_value event, const char *field)
{
    double share = jfr_real(value_member(event, field));
    return share > 0 ? (uint64_t)(MIN(share, 1) * 1e6) : 0;
}

static bool has_problem(struct jfr_value module)
{
    struct buffer scratch = { 0 };
    size_t size = jfr_string_start(value_member(module, "problem"), MAX_VALUE_BYTES, &scratch).size;
    buffer_free(&scratch);
    return size;
}

static bool keep_event(struct report_facts *facts, struct jfr_value event)
{
    const char *name = jdk_present_name(event.type->name);
    struct buffer json = { 0 };
    buffer_printf(&json, "[\"%s\",", name);
    report_add_fields(&json, event);
    buffer_add_byte(&json, ']');
    struct dict_entry *seen = json.failed ? NULL : dict_intern(&facts->seen, name, strlen(name));
    bool ok = seen;
    if (ok && !dict_find(&facts->events, json.data, json.size) &&
        seen->value++ < MAX_FACTS_OF_A_TYPE)
        ok = dict_intern(&facts->events, json.data, json.size);
    buffer_free(&json);
    return ok;
}

static bool is_kept(const struct gauge *gauge, const struct gauge_value *value)
{
    return !((uint64_t)value->ns / NS_PER_S & ((UINT64_C(1) << gauge->shift) - 1));
}

/* Where the readings of a single second are too many, the later ones are left out. */
static bool add_gauge_value(struct gauge *gauge, struct gauge_value value)
{
    enum { LAST_SHIFT = 32 };
    struct gauge_value *all = BUFFER_ITEMS(&gauge->all, struct gauge_value);
    size_t count = BUFFER_COUNT(&gauge->all, struct gauge_value), kept = 0;
    if (count >= REPORT_GAUGE_VALUES && gauge->shift < LAST_SHIFT) {
        gauge->shift++;
        for (size_t i = 0; i < count; i++)
            if (is_kept(gauge, &all[i]))
                all[kept++] = all[i];
        gauge->all.size = (count = kept) * sizeof *all;
    }
    if (count < REPORT_GAUGE_VALUES && is_kept(gauge, &value))
        buffer_add(&gauge->all, &value, sizeof value);
    return !gauge->all.failed;
}

bool report_note_fact(struct report_facts *facts, struct jfr_value event, int64_t process,
                      int64_t start_ns)
{
    const char *name = jdk_present_name(event.type->name);
    struct gauge_value value = { start_ns, process, .amounts = { 0 } };
    if (text_equal(name, "jdk.CPULoad")) {
        value.amounts[0] = share_of(event, "jvmUser") + share_of(event, "jvmSystem");
        value.amounts[1] = share_of(event, "machineTotal");
        return add_gauge_value(&facts->loads, value);
    }
    if (text_equal(name, "jdk.ResidentSetSize")) {
        add_amount(&value.amounts[0], event, "size");
        return add_gauge_value(&facts->memory, value);
    }
    if (text_equal(name, "flyrec.CPUTimeUsage")) {
        add_amount(&facts->used_ns, event, "used");
    } else if (text_equal(name, "jdk.DataLoss")) {
        add_amount(&facts->lost_bytes, event, "amount");
    } else if (text_equal(name, "jdk.CPUTimeSamplesLost")) {
        add_amount(&facts->lost_samples, event, "lostSamples");
    } else if (!text_equal(name, "flyrec.Module") || has_problem(event)) {
        return keep_event(facts, event);
    }
    return true;
}
