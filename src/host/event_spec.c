#include "host/event_spec.h"

#include "base/text.h"
#include "frames/filter.h"
#include "host/java_name.h"
#include "host/sized_struct.h"
#include "spool/event_type.h"

#include <errno.h>

#define TYPE_BIT(name) (1U << FLYREC_TYPE_##name)
#define INTEGERS_64 (TYPE_BIT(INT64) | TYPE_BIT(UINT64))
#define INTEGERS                                                                               \
    (TYPE_BIT(INT8) | TYPE_BIT(UINT8) | TYPE_BIT(INT16) | TYPE_BIT(UINT16) | TYPE_BIT(INT32) | \
     TYPE_BIT(UINT32) | INTEGERS_64)
#define REALS (TYPE_BIT(FLOAT) | TYPE_BIT(DOUBLE))

static const struct {
    const char *name;
    uint32_t size; /* 0 allows any nonzero size. */
} types[] = {
    [FLYREC_TYPE_BOOL] = { "bool", sizeof(bool) },
    [FLYREC_TYPE_INT8] = { "int8_t", 1 },
    [FLYREC_TYPE_UINT8] = { "uint8_t", 1 },
    [FLYREC_TYPE_INT16] = { "int16_t", 2 },
    [FLYREC_TYPE_UINT16] = { "uint16_t", 2 },
    [FLYREC_TYPE_INT32] = { "int32_t", 4 },
    [FLYREC_TYPE_UINT32] = { "uint32_t", 4 },
    [FLYREC_TYPE_INT64] = { "int64_t", 8 },
    [FLYREC_TYPE_UINT64] = { "uint64_t", 8 },
    [FLYREC_TYPE_FLOAT] = { "float", sizeof(float) },
    [FLYREC_TYPE_DOUBLE] = { "double", sizeof(double) },
    [FLYREC_TYPE_STRING] = { "const char *", sizeof(char *) },
    [FLYREC_TYPE_STRING_VIEW] = { "struct flyrec_string", sizeof(struct flyrec_string) },
    [FLYREC_TYPE_CHARS] = { "char[]", 0 },
};

/* On any other type the JDK's tools fail, ignore the unit or show a wrong value. */
static const struct {
    unsigned types;
    const char *rule;
} units[] = {
    [FLYREC_UNIT_NONE] = { ~0U, "" },
    [FLYREC_UNIT_BYTES] = { INTEGERS | REALS, "an amount of bytes must be a number" },
    [FLYREC_UNIT_NANOSECONDS] = { INTEGERS, "a time span must be an integer" },
    [FLYREC_UNIT_MICROSECONDS] = { INTEGERS, "a time span must be an integer" },
    [FLYREC_UNIT_MILLISECONDS] = { INTEGERS, "a time span must be an integer" },
    [FLYREC_UNIT_SECONDS] = { INTEGERS, "a time span must be an integer" },
    [FLYREC_UNIT_TIMESTAMP] = { INTEGERS_64, "a timestamp must be a 64-bit integer" },
    [FLYREC_UNIT_PERCENTAGE] = { REALS, "a percentage must be a float or a double (1.0 is 100%)" },
    [FLYREC_UNIT_ADDRESS] = { INTEGERS, "an address must be an integer or a void *" },
    [FLYREC_UNIT_FREQUENCY] = { INTEGERS | REALS, "a frequency must be a number" },
};

static int check_length(const char *what, const char *text, size_t limit, struct error *error)
{
    if (text && strnlen(text, limit + 1) > limit)
        return error_set(error, EINVAL, "the %s is longer than %zu bytes", what, limit);
    return 0;
}

static int check_texts(const char *name, const char *label, const char *description,
                       struct error *error)
{
    int failure = check_length("name", name, MAX_EVENT_NAME_BYTES, error);
    if (!failure)
        failure = check_length("label", label, MAX_EVENT_TEXT_BYTES, error);
    if (!failure)
        failure = check_length("description", description, MAX_EVENT_TEXT_BYTES, error);
    return failure;
}

/* Puts what failed in front of the message. Its name may hold any bytes. */
static int blame(const char *what, const char *name, int failure, struct error *error)
{
    if (!error)
        return failure;
    struct buffer shown = { 0 };
    size_t size = strnlen(name, MAX_EVENT_NAME_BYTES + 1);
    bool cut = size > MAX_EVENT_NAME_BYTES;
    text_add_printable(&shown, name, cut ? 40 : size);
    error_format(error, -failure, false, "%s '%.*s%s': %s", what, MAX_EVENT_NAME_BYTES,
                 buffer_text(&shown), cut ? "..." : "", error->text);
    buffer_free(&shown);
    return failure;
}

static int check_type_name(const char *name, struct error *error)
{
    static const char *const taken[] = { "java.lang.", "jdk.types.", "jdk.jfr." };
    for (size_t i = 0; i < COUNT_OF(taken); i++)
        if (text_starts_with(name, taken[i]))
            return error_set(error, EINVAL, "names that start with '%s' belong to the file format",
                             taken[i]);
    for (const char *part = name;; part++) {
        size_t size = strcspn(part, ".");
        if (!java_is_identifier(part, size))
            return error_set(error, EINVAL,
                             "the name must be identifiers joined by dots, such as shop.Request");
        if (java_is_reserved(part, size))
            return error_set(error, EINVAL,
                             "'%.*s' is reserved in Java, so the JDK would refuse the name",
                             (int)size, part);
        part += size;
        if (!*part)
            return 0;
    }
}

static int check_category(const char *category, struct error *error)
{
    int failure = check_length("category", category, MAX_EVENT_TEXT_BYTES, error);
    if (failure || !category || !*category)
        return failure;
    for (const char *level = category;; level++) {
        size_t size = strcspn(level, "/");
        if (strspn(level, " \t") == size)
            return error_set(error, EINVAL, "the category has an empty level");
        level += size;
        if (!*level)
            return 0;
    }
}

static int check_settings(const struct flyrec_event_spec *spec, struct error *error)
{
    if (spec->skip > MAX_STACK_SKIP)
        return error_set(error, EINVAL, "skip is %u; the limit is %d", spec->skip, MAX_STACK_SKIP);
    if (spec->period && !spec->periodic)
        return error_set(error, EINVAL, "it has a period but no periodic callback");
    return filter_check(spec->stack_filter, error);
}

static int check_field_name(const struct flyrec_field *fields, size_t index, struct error *error)
{
    static const char *const reserved[] = { "startTime", "duration", "eventThread", "stackTrace" };
    const char *name = fields[index].name;
    if (!java_is_identifier(name, strlen(name)))
        return error_set(error, EINVAL, "the name is not an identifier");
    for (size_t i = 0; i < COUNT_OF(reserved); i++)
        if (text_equal(name, reserved[i]))
            return error_set(error, EINVAL, "the name is reserved for a field that flyrec adds");
    for (size_t i = 0; i < index; i++)
        if (text_equal(name, fields[i].name))
            return error_set(error, EINVAL, "the name is a duplicate");
    return 0;
}

static int check_field_type(const struct flyrec_field *field, struct error *error)
{
    if (!field->type || field->type >= COUNT_OF(types))
        return error_set(error, EINVAL, "type %u is unknown", field->type);
    if (field->unit >= COUNT_OF(units))
        return error_set(error, EINVAL, "unit %u is unknown", field->unit);
    const char *type = types[field->type].name;
    uint32_t size = types[field->type].size;
    if (size ? field->size != size : !field->size)
        return error_set(error, EINVAL, "%u is not the size of its type, %s", field->size, type);
    if (!(units[field->unit].types & 1U << field->type))
        return error_set(error, EINVAL, "its unit does not suit %s: %s", type,
                         units[field->unit].rule);
    return 0;
}

static int check_field(const struct flyrec_field *fields, size_t index, struct error *error)
{
    const struct flyrec_field *field = &fields[index];
    if (!field->name)
        return error_set(error, EINVAL, "fields[%zu] has no name", index);
    int failure = check_texts(field->name, field->label, field->description, error);
    if (!failure)
        failure = check_field_name(fields, index, error);
    if (!failure)
        failure = check_field_type(field, error);
    return failure ? blame("field", field->name, failure, error) : 0;
}

static int read_fields(struct flyrec_event_spec *spec, struct buffer *out, struct error *error)
{
    const uint8_t *given = (const uint8_t *)spec->fields;
    size_t count = spec->field_count;
    spec->fields = NULL;
    if (!count)
        return 0;
    if (count > MAX_EVENT_FIELDS)
        return error_set(error, EINVAL, "it has %zu fields; the limit is %d", count,
                         MAX_EVENT_FIELDS);
    if (!given)
        return error_set(error, EINVAL, "field_count is %zu, but fields is NULL", count);
    if (!is_struct_size(spec->field_size, offsetof(struct flyrec_field, label)))
        return error_set(error, EINVAL, "field_size is %zu: set it to sizeof(struct flyrec_field)",
                         spec->field_size);
    if (!buffer_reserve(out, count * sizeof *spec->fields))
        return error_set(error, ENOMEM, "out of memory");

    struct flyrec_field *fields = BUFFER_ITEMS(out, struct flyrec_field);
    for (size_t i = 0; i < count; i++, given += spec->field_size) {
        if (!copy_struct(&fields[i], sizeof *fields, given, spec->field_size))
            return error_set(error, E2BIG, "fields[%zu] sets a member that needs a newer flyrec",
                             i);
        int failure = check_field(fields, i, error);
        if (failure)
            return failure;
    }
    out->size = count * sizeof *fields;
    spec->fields = fields;
    return 0;
}

static int check_event(const struct flyrec_event_spec *spec, struct error *error)
{
    int failure = check_texts(spec->name, spec->label, spec->description, error);
    if (!failure)
        failure = check_type_name(spec->name, error);
    if (!failure)
        failure = check_category(spec->category, error);
    return failure ? failure : check_settings(spec, error);
}

int event_spec_read(const struct flyrec_event_spec *given, struct flyrec_event_spec *spec,
                    struct buffer *fields, struct error *error)
{
    buffer_clear(fields);
    if (!given)
        return error_set(error, EINVAL, "the event spec is NULL");
    if (!is_struct_size(given->size, offsetof(struct flyrec_event_spec, label)))
        return error_set(error, EINVAL,
                         "the event spec's size is %zu: set it to sizeof(struct flyrec_event_spec)",
                         given->size);
    bool known = copy_struct(spec, sizeof *spec, given, given->size);
    if (!spec->name)
        return error_set(error, EINVAL, "the event spec has no name");

    int failure = known ? check_event(spec, error)
                        : error_set(error, E2BIG, "it sets a member that needs a newer flyrec");
    if (!failure)
        failure = read_fields(spec, fields, error);
    spec->size = sizeof *spec;
    spec->field_size = sizeof *spec->fields;
    return failure ? blame("event", spec->name, failure, error) : 0;
}
