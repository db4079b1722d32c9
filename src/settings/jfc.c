#include "settings/jfc.h"

#include "base/spelling.h"
#include "base/text.h"
#include "settings/jfc_control.h"
#include "settings/jfc_source.h"

#include <errno.h>

enum { MAX_SOURCES = 16 };

struct resolver {
    const struct jfc_request *request;
    struct jfc_file files[MAX_SOURCES];
    struct jfc_controls controls[MAX_SOURCES];
    size_t file_count;
    struct arena arena;
    struct setting_list *list;
    struct buffer *warnings;
    struct error *error;
};

bool jfc_can_matter(struct known_events events, const char *event_name, enum setting setting)
{
    const struct known_event *event = known_event_named(events, event_name);
    if (event && event->builtin)
        return event->settings >> setting & 1;
    return (event && event->settings) || !text_starts_with(event_name, "jdk.");
}

static bool is_override(struct jfc_word word)
{
    return strchr(word.key, '#') != NULL;
}

static void warn_of_unknown(struct resolver *resolver, const char *key, const char *nearest)
{
    buffer_printf(resolver->warnings, "The .jfc option/setting '%s' doesn't exist.", key);
    if (nearest)
        buffer_printf(resolver->warnings, " Did you mean '%s'?", nearest);
    buffer_add_byte(resolver->warnings, '\0');
}

static void warn_of_no_effect(struct resolver *resolver, const char *key, const char *cause,
                              const char *name)
{
    buffer_printf(resolver->warnings, "The setting '%s' has no effect, since %s %s.%c", key, cause,
                  name, '\0');
}

static int load_files(struct resolver *resolver)
{
    const struct jfc_request *request = resolver->request;
    if (request->source_count > MAX_SOURCES)
        return error_set(resolver->error, E2BIG, "there may be at most %d settings files",
                         MAX_SOURCES);
    int failure = 0;
    resolver->file_count = MAX(request->source_count, 1);
    for (size_t i = 0; i < resolver->file_count && !failure; i++)
        failure = jfc_source_load(&resolver->files[i],
                                  request->source_count ? request->sources[i] : "default",
                                  request->folder, &resolver->arena, resolver->error);
    return failure;
}

static int read_controls(struct resolver *resolver, size_t index)
{
    struct jfc_controls *controls = &resolver->controls[index];
    int failure = jfc_controls_read(controls, &resolver->files[index], resolver->error);
    for (struct dict_entry *name = controls->by_name.first; name && !failure; name = name->next)
        for (size_t i = 0; i < index; i++)
            if (dict_find(&resolver->controls[i].by_name, name->key, name->size))
                return error_set(resolver->error, EINVAL,
                                 "options cannot be given, since both %s and %s declare '%s'",
                                 resolver->files[i].name, resolver->files[index].name, name->key);
    return failure;
}

static int choose(struct resolver *resolver, struct jfc_word word)
{
    struct spelling spelling = { .word = word.key };
    for (size_t i = 0; i < resolver->file_count; i++) {
        struct jfc_controls *controls = &resolver->controls[i];
        if (jfc_controls_has_input(controls, word.key))
            return jfc_controls_choose(controls, word.key, word.value ? word.value : "",
                                       resolver->error);
        for (struct dict_entry *name = controls->by_name.first; name; name = name->next)
            if (jfc_controls_has_input(controls, name->key))
                spelling_consider(&spelling, name->key);
    }
    warn_of_unknown(resolver, word.key, spelling.nearest);
    return 0;
}

/* As in the JDK, <control> is not even looked at unless an option is given. */
static int choose_all(struct resolver *resolver)
{
    const struct jfc_request *request = resolver->request;
    size_t controls_read = 0;
    int failure = 0;
    for (size_t i = 0; i < request->word_count && !failure; i++) {
        if (is_override(request->words[i]))
            continue;
        while (controls_read < resolver->file_count && !failure)
            failure = read_controls(resolver, controls_read++);
        if (!failure)
            failure = choose(resolver, request->words[i]);
    }
    return failure;
}

static int take_setting(struct resolver *resolver, size_t index, const struct jfc_element *element)
{
    const struct jfc_file *file = &resolver->files[index];
    const struct jfc_element *event = element->parent;
    if (!jfc_is(event, "event"))
        return jfc_fail(resolver->error, file, element->line,
                        "<setting> belongs in <event>, not in <%s>", event->tag);
    const char *event_name = jfc_event_name(event);
    const char *name = jfc_attribute(element, "name");
    if (!name || (!event_name && !jfc_attribute(event, "path")))
        return jfc_fail(resolver->error, file, (name ? event : element)->line, "<%s> has no name",
                        (name ? event : element)->tag);
    if (event_name && (!*event_name || strpbrk(event_name, "#=")))
        return jfc_fail(resolver->error, file, event->line,
                        "'%s' is no event's name, such as jdk.CPULoad", event_name);
    enum setting setting = setting_named(name);
    if (!event_name || setting == SETTING_COUNT)
        return 0;

    const char *value = element->text;
    const char *control = jfc_attribute(element, "control");
    int failure =
        control ? jfc_controls_value(&resolver->controls[index], control, &value, resolver->error)
                : 0;
    struct error cause;
    if (failure || !setting_list_put(resolver->list, event_name, setting, value, &cause))
        return failure;
    if (cause.code == ENOMEM)
        return error_set(resolver->error, ENOMEM, "%s", cause.text);
    return jfc_can_matter(resolver->request->events, event_name, setting)
               ? jfc_fail(resolver->error, file, element->line, "%s", cause.text)
               : 0;
}

static int take_files(struct resolver *resolver)
{
    int failure = 0;
    for (size_t i = 0; i < resolver->file_count; i++)
        for (struct jfc_element *at = resolver->files[i].root; at && !failure; at = at->following)
            if (jfc_is(at, "setting"))
                failure = take_setting(resolver, i, at);
    return failure;
}

/* Among the events that are registered, or that a file mentions. */
static const char *nearest_event(const struct resolver *resolver, const char *event_name)
{
    struct spelling spelling = { .word = event_name };
    for (size_t i = 0; i < resolver->request->events.count; i++)
        spelling_consider(&spelling, resolver->request->events.items[i].name);
    for (size_t i = 0; i < resolver->file_count; i++) {
        for (const struct jfc_element *at = resolver->files[i].root; at; at = at->following) {
            const char *mentioned = jfc_is(at, "event") ? jfc_event_name(at) : NULL;
            if (mentioned && text_equal(mentioned, event_name))
                return mentioned;
            if (mentioned)
                spelling_consider(&spelling, mentioned);
        }
    }
    return spelling.nearest;
}

static void warn_of_event(struct resolver *resolver, const char *key, const char *event_name)
{
    const char *nearest = nearest_event(resolver, event_name);
    bool foreseen = key[0] == '+' || resolver->request->before_main;
    if (nearest ? !text_equal(nearest, event_name) : !foreseen)
        warn_of_unknown(resolver, key, nearest);
    else if (text_starts_with(key, "jdk."))
        warn_of_no_effect(resolver, key, "flyrec has no event", event_name);
}

static const char *nearest_setting(const char *name, unsigned settings)
{
    struct spelling spelling = { .word = name };
    for (enum setting setting = 0; setting < SETTING_COUNT; setting++)
        if (settings >> setting & 1)
            spelling_consider(&spelling, setting_name(setting));
    return spelling.nearest;
}

static int take_override(struct resolver *resolver, struct jfc_word word)
{
    const char *start = word.key + (word.key[0] == '+');
    const char *hash = strchr(start, '#');
    if (hash == start || !word.value)
        return error_set(resolver->error, EINVAL, "'%s' is not of the form EVENT#SETTING=VALUE",
                         word.key);
    const char *event_name = arena_copy(&resolver->arena, start, (size_t)(hash - start));
    if (!event_name)
        return error_set(resolver->error, ENOMEM, "out of memory");

    const struct known_event *event = known_event_named(resolver->request->events, event_name);
    unsigned settings = event ? event->settings : 0;
    unsigned possible = settings ? settings : (1U << SETTING_COUNT) - 1;
    enum setting setting = setting_named(hash + 1);
    if (!(possible >> setting & 1)) {
        warn_of_unknown(resolver, word.key, nearest_setting(hash + 1, possible));
        return 0;
    }
    /* It applies all the same, since the event may be registered later. */
    if (!settings)
        warn_of_event(resolver, word.key, event_name);
    return setting_list_put(resolver->list, event_name, setting, word.value, resolver->error);
}

static bool is_given(const struct jfc_request *request, const char *key)
{
    for (size_t i = 0; i < request->word_count; i++)
        if (text_equal(request->words[i].key + (request->words[i].key[0] == '+'), key))
            return true;
    return false;
}

static bool is_disabled(const struct resolver *resolver, const char *event_name)
{
    const struct known_event *event = known_event_named(resolver->request->events, event_name);
    return event && event->builtin && !known_event_settings_in(event, resolver->list).enabled;
}

/* Both kinds of samples come from one sampler, which follows the throttle. So the period that the
 * JDK's users know becomes that, unless the words have spoken of the throttle's event too. */
static int follow_sample_period(struct resolver *resolver, struct jfc_word word)
{
    if (is_disabled(resolver, CPU_SAMPLE_EVENT))
        return 0;
    if (is_given(resolver->request, CPU_SAMPLE_EVENT "#enabled") ||
        is_given(resolver->request, CPU_SAMPLE_EVENT "#throttle")) {
        if (word.key[0] != '+')
            warn_of_no_effect(resolver, word.key, "samples follow", CPU_SAMPLE_EVENT "#throttle");
        return 0;
    }
    char text[UNITS_TEXT_SIZE];
    uint64_t ns =
        setting_list_read(resolver->list, EXECUTION_SAMPLE_EVENT, SETTING_BIT(PERIOD)).period_ns;
    if (!ns) {
        warn_of_no_effect(resolver, word.key, "samples need a time span, such as", "20ms");
        return 0;
    }
    return setting_list_put(resolver->list, CPU_SAMPLE_EVENT, SETTING_THROTTLE,
                            ns == TIMESPAN_FOREVER ? "off" : timespan_format(ns, "", text),
                            resolver->error);
}

/* Once all are taken, so that their order does not count. A leading + is the user's word that the
 * setting is meant as it stands. */
static int review_override(struct resolver *resolver, struct jfc_word word)
{
    if (text_equal(word.key + (word.key[0] == '+'), EXECUTION_SAMPLE_EVENT "#period") &&
        !is_disabled(resolver, EXECUTION_SAMPLE_EVENT))
        return follow_sample_period(resolver, word);
    char event_name[SETTING_KEY_SIZE];
    const char *hash = strchr(word.key, '#');
    text_copy(event_name, MIN((size_t)(hash - word.key) + 1, sizeof event_name), word.key);
    enum setting setting = setting_named(hash + 1);
    if (setting != SETTING_ENABLED && is_disabled(resolver, event_name) &&
        jfc_can_matter(resolver->request->events, event_name, setting))
        warn_of_no_effect(resolver, word.key, "the settings disable", event_name);
    return 0;
}

int jfc_resolve(const struct jfc_request *request, struct setting_list *list,
                struct buffer *warnings, struct error *error)
{
    struct resolver resolver = { request, .list = list, .warnings = warnings, .error = error };
    int failure = load_files(&resolver);
    if (!failure)
        failure = choose_all(&resolver);
    if (!failure)
        failure = take_files(&resolver);
    for (size_t i = 0; i < request->word_count && !failure; i++)
        if (is_override(request->words[i]))
            failure = take_override(&resolver, request->words[i]);
    for (size_t i = 0; i < request->word_count && !failure; i++)
        if (is_override(request->words[i]))
            failure = review_override(&resolver, request->words[i]);
    if (!failure && warnings->failed)
        failure = error_set(error, ENOMEM, "out of memory");

    for (size_t i = 0; i < resolver.file_count; i++)
        jfc_controls_free(&resolver.controls[i]);
    arena_free(&resolver.arena);
    return failure;
}

/* Beside another recording, one that enables an event has a say only in the settings that it gives.
 */
static bool goes_without_saying(const struct setting_list *list, const struct known_event *event,
                                enum setting setting, const char *text)
{
    if (!event || !event->builtin ||
        (setting != SETTING_ENABLED && known_event_settings_in(event, list).enabled))
        return false;
    char rooms[2][SETTING_TEXT_SIZE];
    struct event_settings asked = { 0 };
    setting_parse(&asked, event->name, setting, text, NULL);
    return text_equal(setting_format(&asked, setting, rooms[0]),
                      setting_format(&event->defaults, setting, rooms[1]));
}

void jfc_spell_out(const struct setting_list *list, struct known_events events,
                   struct buffer *words)
{
    buffer_add(words, "settings=none", sizeof "settings=none");
    for (const struct dict_entry *entry = list->texts.first; entry; entry = entry->next) {
        char event_name[SETTING_KEY_SIZE];
        const char *hash = strrchr(entry->key, '#');
        const char *text = (const char *)entry->value;
        enum setting setting = setting_named(hash + 1);
        text_copy(event_name, (size_t)(hash - entry->key) + 1, entry->key);
        if (jfc_can_matter(events, event_name, setting) &&
            !goes_without_saying(list, known_event_named(events, event_name), setting, text))
            buffer_printf(words, "+%s=%s%c", entry->key, text, '\0');
    }
}
