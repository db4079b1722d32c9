#include "tools/fleet/labels.h"

#include "base/text.h"
#include "tools/analysis/export/export.h"
#include "tools/analysis/text/escape.h"
#include "tools/fleet/variables.h"

#include <errno.h>

#define SERVICE "service.name"
#define PLAIN "_.0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"

/* Pyroscope's defaults. Of its 30 labels, it needs up to six itself. */
enum { MAX_LABELS = 24, MAX_NAME = 1024, MAX_VALUE = 2048 };

/* Puts an underscore for each character that is, or is not, in the set. False if there was one. */
static bool mend(char *text, const char *set, bool is_allowed)
{
    bool was_sound = true;
    for (; *text; text++) {
        if ((strchr(set, *text) != NULL) != is_allowed) {
            *text = '_';
            was_sound = false;
        }
    }
    return was_sound;
}

/* Its parser has no escapes. It takes a dot in a name for an underscore. */
static bool suit_pyroscope(char *name, char *value)
{
    if (text_equal(name, "service_name") || text_equal(name, SERVICE)) {
        name[strlen("service")] = '.';
        return mend(value, PLAIN "-/", true);
    }
    bool is_sound =
        mend(name, PLAIN, true) && !text_is_digit(*name) && !text_starts_with(name, "__");
    mend(name, ".", false);
    if (text_is_digit(*name) || text_starts_with(name, "__"))
        *name = 'x';
    return mend(value, ",}", false) && is_sound;
}

enum strictness { TAKES_ANY, MENDS, REFUSES };

static int set(struct dict *labels, const char *name, size_t name_size, const char *value,
               enum strictness strictness, struct error *error)
{
    if (!name_size || !*value || name_size > MAX_NAME || strlen(value) > MAX_VALUE)
        return error_set(
            error, EINVAL,
            "a label must be KEY=VALUE, with 1 to %d bytes before the sign and 1 to %d after it",
            MAX_NAME, MAX_VALUE);
    struct buffer valid = { 0 };
    add_utf8(&valid, value, strlen(value));
    char *key = arena_copy(&labels->arena, name, name_size);
    char *text = valid.failed ? NULL : arena_copy(&labels->arena, valid.data, valid.size);
    buffer_free(&valid);
    if (key && text && strictness && !suit_pyroscope(key, text) && strictness == REFUSES)
        return text_equal(key, SERVICE)
                   ? error_set(error, EINVAL,
                               "Pyroscope does not take the service '%s': its name may have "
                               "letters, digits and _ . - /",
                               value)
                   : error_set(
                         error, EINVAL,
                         "Pyroscope does not take the label '%.*s=%s': a key has letters, digits, "
                         "_ and ., and starts with no digit or __; a value has no , or }",
                         (int)name_size, name, value);
    struct dict_entry *entry = key && text ? dict_intern(labels, key, name_size) : NULL;
    if (!entry)
        return error_set(error, ENOMEM, "out of memory");
    entry->value = (uintptr_t)text;
    return 0;
}

int labels_add_variables(struct dict *labels, bool is_for_pyroscope, struct error *error)
{
    enum strictness strictness = is_for_pyroscope ? MENDS : TAKES_ANY;
    struct buffer key = { 0 }, value = { 0 };
    int failure = 0;
    for (const char *list = variable("OTEL_RESOURCE_ATTRIBUTES");
         !failure && variable_next_pair(&list, &key, &value);)
        if (!key.size || value.size)
            failure = set(labels, buffer_text(&key), strlen(buffer_text(&key)), buffer_text(&value),
                          strictness, error);
    buffer_free(&key);
    buffer_free(&value);
    if (failure)
        return error_set(error, error->code, "OTEL_RESOURCE_ATTRIBUTES: %s", error->text);
    const char *service = variable("OTEL_SERVICE_NAME");
    return service ? set(labels, SERVICE, strlen(SERVICE), service, strictness, error) : 0;
}

int labels_add_option(struct dict *labels, const char *option, bool is_for_pyroscope,
                      struct error *error)
{
    size_t size = strcspn(option, "=");
    return set(labels, option, size, option + size + (option[size] != '\0'),
               is_for_pyroscope ? REFUSES : TAKES_ANY, error);
}

int labels_set_service(struct dict *labels, const char *name, bool is_for_pyroscope,
                       struct error *error)
{
    if (!*name)
        return error_set(error, EINVAL, "--service needs a name");
    return set(labels, SERVICE, strlen(SERVICE), name, is_for_pyroscope ? REFUSES : TAKES_ANY,
               error);
}

int labels_finish(struct dict *labels, const char *program, bool is_for_pyroscope,
                  struct error *error)
{
    int failure = dict_find(labels, SERVICE, strlen(SERVICE))
                      ? 0
                      : set(labels, SERVICE, strlen(SERVICE),
                            *program && strlen(program) <= MAX_VALUE ? program : "unknown_service",
                            is_for_pyroscope ? MENDS : TAKES_ANY, error);
    if (!failure && is_for_pyroscope && labels->count - 1 > MAX_LABELS)
        return error_set(
            error, E2BIG,
            "Pyroscope takes %d labels, and there are %zu with those of OTEL_RESOURCE_ATTRIBUTES",
            MAX_LABELS, labels->count - 1);
    return failure;
}

static void add_encoded(struct buffer *out, const char *text)
{
    for (; *text; text++)
        buffer_printf(out, strchr(PLAIN "-", *text) ? "%c" : "%%%02X", (uint8_t)*text);
}

void labels_add_series_name(struct buffer *out, const struct dict *labels)
{
    const struct dict_entry *service = dict_find(labels, SERVICE, strlen(SERVICE));
    const char *separator = "";
    add_encoded(out, label_value(service));
    add_encoded(out, "{");
    for (const struct dict_entry *label = labels->first; label; label = label->next) {
        const char *const parts[] = { separator, label->key, "=", label_value(label) };
        for (size_t i = 0; i < COUNT_OF(parts) && label != service; i++)
            add_encoded(out, parts[i]);
        separator = label == service ? separator : ",";
    }
    add_encoded(out, "}");
}
