#include "tools/configure/draft.h"

#include "base/spelling.h"
#include "base/text.h"
#include "base/utf8.h"
#include "event_types/builtin.h"
#include "settings/jfc.h"
#include "settings/jfc_control.h"
#include "settings/jfc_source.h"

#include <ctype.h>
#include <errno.h>

#define FILES(draft) BUFFER_ITEMS(&(draft)->files, struct jfc_file)
#define out_of_memory(error) error_set(error, ENOMEM, "out of memory")

static const char *name_of(const struct jfc_element *element)
{
    return jfc_attribute_or_empty(element, "name");
}

/* The first such element from `at` on, among its siblings. */
static struct jfc_element *find(struct jfc_element *at, const char *tag, const char *name)
{
    while (at && !(jfc_is(at, tag) && text_equal(name_of(at), name)))
        at = at->next_sibling;
    return at;
}

static void note(struct buffer *list, struct jfc_element *element)
{
    buffer_add(list, (void *)&element, sizeof(struct jfc_element *));
}

/* Adds `first` and the siblings after it. */
static void adopt(struct jfc_element *parent, struct jfc_element *first)
{
    struct jfc_element **end = &parent->first_child;
    while (*end)
        end = &(*end)->next_sibling;
    for (*end = first; first; first = first->next_sibling)
        first->parent = parent;
}

static int declare_controls(struct draft *draft, const struct jfc_file *file, struct error *error)
{
    uint64_t number = BUFFER_COUNT(&draft->files, struct jfc_file);
    for (struct jfc_element *at = file->root; at; at = at->following) {
        if (!jfc_is(at->parent, "control") || !jfc_attribute(at, "name"))
            continue;
        struct dict_entry *entry = dict_intern(&draft->controls, name_of(at), strlen(name_of(at)));
        if (!entry)
            return out_of_memory(error);
        if (entry->value && entry->value != number)
            return error_set(error, EINVAL, "both %s and %s declare the control '%s'",
                             FILES(draft)[entry->value - 1].name, file->name, entry->key);
        if (!entry->value && jfc_is_input(at))
            note(&draft->options, at);
        entry->value = number;
    }
    return draft->options.failed ? out_of_memory(error) : 0;
}

/* What neither flyrec nor a JVM would read back. */
static int check_structure(const struct jfc_file *file, struct error *error)
{
    if (text_equal(jfc_attribute(file->root, "version"), "1.0"))
        return error_set(error, EINVAL, "%s is of version 1.0, and only 2.0 can be configured",
                         file->name);
    for (const struct jfc_element *at = file->root; at; at = at->following) {
        if (jfc_is(at, "setting") && !jfc_is(at->parent, "event"))
            return jfc_fail(error, file, at->line, "<setting> belongs in <event>, not in <%s>",
                            at->parent->tag);
        if ((jfc_is(at, "setting") || jfc_is(at, "event") || jfc_is_input(at)) && !*name_of(at))
            return jfc_fail(error, file, at->line, "<%s> has no name", at->tag);
    }
    return 0;
}

int draft_add_input(struct draft *draft, const char *source, struct error *error)
{
    struct jfc_file file;
    int failure = jfc_source_load(&file, source, ".", &draft->arena, error);
    if (failure || !file.root || (failure = check_structure(&file, error)))
        return failure;
    buffer_add(&draft->files, &file, sizeof file);
    draft->root.tag = file.root->tag;
    adopt(&draft->root, file.root->first_child);
    return draft->files.failed ? out_of_memory(error) : declare_controls(draft, &file, error);
}

/* A copy as the JDK spells it, since it takes fewer forms than we do: "20 ms" for "20MS". NULL when
 * out of memory. */
static const char *spelled_for_jdk(struct draft *draft, const char *value, bool is_timespan,
                                   bool is_flag)
{
    bool flag;
    uint64_t ns;
    if (is_flag && !flag_parse(value, &flag, NULL))
        return flag ? "true" : "false";
    if (!is_timespan || timespan_parse(value, &ns, NULL))
        return arena_copy_text(&draft->arena, value);
    if (ns == TIMESPAN_FOREVER)
        return "infinity";
    struct buffer text = { 0 };
    const char *at = text_skip_blanks(value);
    while (text_is_digit(*at))
        buffer_add_byte(&text, (uint8_t)*at++);
    at = text_skip_blanks(at);
    buffer_add_text(&text, *at ? " " : " ns");
    while (*at && !text_is_blank(*at))
        buffer_add_byte(&text, (uint8_t)tolower(*at++));
    const char *copy = arena_copy_text(&draft->arena, buffer_text(&text));
    bool ok = !text.failed;
    buffer_free(&text);
    return ok ? copy : NULL;
}

/* So that the file can be configured again, from this choice on. */
static void keep_choice(struct jfc_element *option, const char *choice)
{
    if (!jfc_is(option, "selection"))
        option->text = choice;
    else
        for (const char **pair = option->attributes; *pair; pair += 2)
            if (text_equal(pair[0], "default"))
                pair[1] = name_of(jfc_option_named(option, choice));
}

static int follow_choice(struct draft *draft, struct jfc_controls *controls, struct error *error)
{
    int failure = 0;
    for (struct jfc_element *at = controls->file->root; at && !failure; at = at->following) {
        const char *control = jfc_is(at, "setting") ? jfc_attribute(at, "control") : NULL;
        const char *value = NULL;
        failure = control ? jfc_controls_value(controls, control, &value, error) : 0;
        if (value) {
            at->text = value;
            note(&draft->changes, at);
        }
    }
    return failure;
}

static int choose(struct draft *draft, struct jfc_element *option, const char *given,
                  struct error *error)
{
    const char *name = name_of(option);
    const char *choice = spelled_for_jdk(
        draft, given, text_equal(jfc_attribute_or_empty(option, "contentType"), "timespan"),
        jfc_is(option, "flag"));
    if (!choice)
        return out_of_memory(error);
    struct jfc_controls controls = { 0 };
    size_t file = dict_find(&draft->controls, name, strlen(name))->value - 1;
    int failure = jfc_controls_read(&controls, &FILES(draft)[file], error);
    if (!failure)
        failure = jfc_controls_choose(&controls, name, choice, error);
    if (!failure) {
        keep_choice(option, choice);
        failure = follow_choice(draft, &controls, error);
    }
    jfc_controls_free(&controls);
    return failure;
}

static int set_option(struct draft *draft, const char *name, const char *value, struct error *error)
{
    struct spelling spelling = { .word = name };
    for (size_t i = 0; i < DRAFT_ELEMENT_COUNT(&draft->options); i++) {
        struct jfc_element *option = DRAFT_ELEMENTS(&draft->options)[i];
        if (text_equal(name_of(option), name))
            return choose(draft, option, value, error);
        spelling_consider(&spelling, name_of(option));
    }
    if (spelling.nearest)
        return error_set(error, ENOENT, "the input has no option '%s'; did you mean '%s'?", name,
                         spelling.nearest);
    return error_set(error, ENOENT,
                     "the input has no option '%s'; for those of a JVM, give --input "
                     "\"$JAVA_HOME/lib/jfr/default.jfc\"",
                     name);
}

static int refuse_missing(const struct jfc_element *parent, const char *tag, const char *name,
                          struct error *error)
{
    struct spelling spelling = { .word = name };
    for (const struct jfc_element *at = parent->first_child; at; at = at->next_sibling)
        if (jfc_is(at, tag))
            spelling_consider(&spelling, name_of(at));
    const char *owner = parent->parent ? name_of(parent) : "the input";
    if (spelling.nearest)
        return error_set(error, EINVAL, "%s has no %s '%s'; did you mean '%s'? A leading + adds it",
                         owner, tag, name, spelling.nearest);
    return error_set(error, EINVAL, "%s has no %s '%s'; a leading + adds it", owner, tag, name);
}

static struct jfc_element *add_child(struct draft *draft, struct jfc_element *parent,
                                     const char *tag, const char *name)
{
    struct jfc_element *child = arena_alloc(&draft->arena, sizeof *child);
    const char *attributes[] = { "name", arena_copy_text(&draft->arena, name), NULL };
    void *copy = arena_copy(&draft->arena, (void *)attributes, sizeof attributes);
    if (!child || !attributes[1] || !copy)
        return NULL;
    *child = (struct jfc_element){ tag, (const char **)copy, .text = "" };
    adopt(parent, child);
    return child;
}

/* Of several inputs that have it, the last would count. */
static struct jfc_element *last_setting(const struct draft *draft, const char *event_name,
                                        const char *name)
{
    struct jfc_element *last = NULL;
    for (struct jfc_element *event = draft->root.first_child;
         (event = find(event, "event", event_name)); event = event->next_sibling)
        for (struct jfc_element *at = event->first_child; (at = find(at, "setting", name));
             at = at->next_sibling)
            last = at;
    return last;
}

static int set_setting(struct draft *draft, const char *key, const char *value, struct error *error)
{
    bool may_add = *key == '+';
    const char *start = key + may_add, *name = strchr(key, '#') + 1;
    if (name == start + 1 || !*name)
        return error_set(error, EINVAL, "'%s' is not of the form EVENT#SETTING", key);
    const char *event_name = arena_copy(&draft->arena, start, (size_t)(name - 1 - start));
    if (!event_name)
        return out_of_memory(error);
    struct jfc_element *event = find(draft->root.first_child, "event", event_name);
    struct jfc_element *setting = last_setting(draft, event_name, name);
    if (!setting && !may_add)
        return event ? refuse_missing(event, "setting", name, error)
                     : refuse_missing(&draft->root, "event", event_name, error);
    if (!event)
        event = add_child(draft, &draft->root, "event", event_name);
    if (!setting && event)
        setting = add_child(draft, event, "setting", name);

    enum setting known = setting_named(name);
    value = spelled_for_jdk(draft, value, known == SETTING_PERIOD || known == SETTING_THRESHOLD,
                            known == SETTING_ENABLED || known == SETTING_STACK_TRACE);
    if (!setting || !value)
        return out_of_memory(error);
    setting->text = value;
    note(&draft->changes, setting);
    return 0;
}

static bool suits_xml(const char *text)
{
    for (const char *at = text; *at; at++)
        if ((uint8_t)*at < ' ' || text_starts_with(at, "\uFFFE") || text_starts_with(at, "\uFFFF"))
            return false;
    return utf8_valid_prefix(text, strlen(text)) == strlen(text);
}

int draft_set(struct draft *draft, const char *key, const char *value, struct error *error)
{
    if (!suits_xml(key) || !suits_xml(value))
        return error_set(error, EINVAL, "'%s=%s' has a control character, or is not UTF-8", key,
                         value);
    int failure = strchr(key, '#') ? set_setting(draft, key, value, error)
                                   : set_option(draft, key, value, error);
    return !failure && draft->changes.failed ? out_of_memory(error) : failure;
}

const char *draft_setting(const struct draft *draft, const char *event_name, const char *name)
{
    const struct jfc_element *setting = last_setting(draft, event_name, name);
    return setting ? setting->text : NULL;
}

int draft_check(const struct draft *draft, struct error *error)
{
    struct known_events events = builtin_types_as_known();
    int failure = 0;
    for (const struct jfc_element *event = draft->root.first_child; event;
         event = event->next_sibling) {
        for (const struct jfc_element *at = event->first_child; at && !failure;
             at = at->next_sibling) {
            enum setting setting =
                jfc_is(at, "setting") ? setting_named(name_of(at)) : SETTING_COUNT;
            if (setting != SETTING_COUNT && jfc_can_matter(events, name_of(event), setting))
                failure = setting_parse(&(struct event_settings){ 0 }, name_of(event), setting,
                                        at->text, error);
        }
    }
    return failure;
}

void draft_free(struct draft *draft)
{
    buffer_free(&draft->files);
    dict_free(&draft->controls);
    buffer_free(&draft->options);
    buffer_free(&draft->changes);
    arena_free(&draft->arena);
}
