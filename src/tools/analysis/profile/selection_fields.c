#include "tools/analysis/profile/selection_fields.h"

#include "base/text.h"
#include "base/units.h"
#include "tools/analysis/text/value_text.h"

#include <errno.h>
#include <fnmatch.h>
#include <stdio.h>

int field_tests_split(char *types, const char **tests, struct error *error)
{
    char *brace = strchr(types, '{');
    *tests = brace ? brace + 1 : NULL;
    if (!brace)
        return 0;
    bool is_sound = text_ends_with(types, "}") && strlen(types) < FIELD_TESTS_BYTES;
    for (const char *at = brace; is_sound && at; at = strchr(at + 1, ','))
        is_sound = at[1] != '=' && at[1 + strcspn(at + 1, "=,")] == '=';
    if (!is_sound)
        return error_set(error, EINVAL, "'%s' is not of the form TYPE{FIELD=VALUE,...}", types);
    types[strlen(types) - 1] = '\0';
    *brace = '\0';
    return 0;
}

int event_test_parse(const char *text, struct event_test *test, struct error *error)
{
    const char *threshold = strchr(strrchr(text, '}') ? strrchr(text, '}') : text, '>');
    size_t size = threshold ? (size_t)(threshold - text) : strlen(text);
    while (size && text_is_blank(text[size - 1]))
        size--;
    if (!size || size >= sizeof test->types)
        return error_set(error, EINVAL, "'%s' is not of the form TYPE or TYPE>DURATION", text);
    memcpy(test->types, text, size);
    test->types[size] = '\0';
    test->has_threshold = threshold;
    int failure = field_tests_split(test->types, &test->fields, error);
    return failure || !threshold ? failure
                                 : timespan_parse(threshold + 1, &test->threshold_ns, error);
}

/* A thread or a class goes by its name. */
static bool matches(const char *glob, struct jfr_value value, struct buffer *scratch)
{
    static const char *const names[] = { "javaName", "osName", "name" };
    bool is_named = false;
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        const struct jfr_field *field = jfr_field_named(value.type, names[i]);
        is_named |= field != NULL;
        buffer_clear(scratch);
        if (field)
            add_bare_value(scratch, jfr_resolve(jfr_get(value, field)));
        if (field && !fnmatch(glob, buffer_text(scratch), 0))
            return true;
    }
    if (!is_named)
        add_bare_value(scratch, value);
    return !is_named && !fnmatch(glob, buffer_text(scratch), 0);
}

bool field_tests_pass(const char *tests, struct jfr_value event, struct buffer *scratch)
{
    for (const char *at = tests; at;) {
        char test[FIELD_TESTS_BYTES];
        at = text_skip_blanks(at);
        size_t size = strcspn(at, ",");
        snprintf(test, sizeof test, "%.*s", (int)size, at);
        at = at[size] ? at + size + 1 : NULL;
        char *glob = test + strcspn(test, "=");
        *glob++ = '\0';
        const struct jfr_field *field = jfr_field_named(event.type, test);
        if (!field)
            return false;
        struct jfr_value value = jfr_resolve(jfr_get(event, field));
        if (!matches(glob, value, scratch))
            return false;
    }
    return true;
}

bool field_tests_fit(const char *tests, const struct jfr_type *type)
{
    for (const char *at = tests; at; at = strchr(at, ',') ? strchr(at, ',') + 1 : NULL) {
        char name[FIELD_TESTS_BYTES];
        at = text_skip_blanks(at);
        snprintf(name, sizeof name, "%.*s", (int)strcspn(at, "="), at);
        if (!jfr_field_named(type, name))
            return false;
    }
    return true;
}
