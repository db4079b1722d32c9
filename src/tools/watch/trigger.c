#include "tools/watch/trigger.h"

#include "base/clock.h"
#include "base/text.h"
#include "base/units.h"
#include "libc/libc.h"
#include "tools/analysis/input/event_filter.h"
#include "tools/analysis/profile/processes.h"
#include "tools/analysis/profile/selection.h"
#include "tools/analysis/text/value_text.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>

#define FORMS "a trigger is TYPE, TYPE>DURATION, cpu>90%%, rss>2G or crash"

static bool is_named(const char *text, const char *name)
{
    char word[8];
    return (size_t)snprintf(word, sizeof word, "%.*s", (int)strcspn(text, "><="), text) <
               sizeof word &&
           text_is_word(word, name);
}

int trigger_parse(struct trigger *trigger, const char *text, struct error *error)
{
    const char *limit = strchr(text, '>') ? text_skip_blanks(strchr(text, '>') + 1) : "";
    *trigger = (struct trigger){ .kind = text_is_word(text, "crash") ? TRIGGER_CRASH
                                         : is_named(text, "cpu")     ? TRIGGER_CPU
                                         : is_named(text, "rss")     ? TRIGGER_RSS
                                                                     : TRIGGER_EVENT };
    if (trigger->kind == TRIGGER_CPU &&
        !(text_read_number(&limit, &trigger->limit) && text_is_word(limit, "%")))
        return error_set(
            error, EINVAL,
            "'%s' needs a whole percentage of one core, as in 'cpu>90%%', with the quotes", text);
    if (trigger->kind == TRIGGER_RSS && size_parse(limit, &trigger->limit, error))
        return error_set(error, EINVAL, "'%s' needs a size, as in 'rss>2G', with the quotes", text);
    if (trigger->kind != TRIGGER_EVENT)
        return 0;
    if (event_test_parse(text, &trigger->events, error))
        return error_set(error, EINVAL, "%s; " FORMS, error->text);
    return strpbrk(trigger->events.types, "<=%")
               ? error_set(error, EINVAL, "'%s' names no event type; " FORMS, text)
               : 0;
}

bool trigger_wants_type(const struct trigger *trigger, const struct jfr_type *type)
{
    switch (type->is_event ? trigger->kind : TRIGGER_NONE) {
    case TRIGGER_EVENT:
        return patterns_match_type(trigger->events.types, type->name) &&
               field_tests_fit(trigger->events.fields, type);
    case TRIGGER_PROGRAM:
        return text_equal(type->name, "flyrec.Trigger");
    case TRIGGER_CRASH:
        return text_equal(type->name, "flyrec.Crash") ||
               text_equal(type->name, "flyrec.ChildEnd") || text_equal(type->name, "flyrec.Exit");
    default:
        return false;
    }
}

static int64_t signal_of(struct jfr_value event)
{
    return jfr_integer(
        value_member(event, jfr_field_named(event.type, "number") ? "number" : "signal"));
}

bool trigger_test_event(const struct trigger *trigger, struct jfr_value event, uint64_t pid,
                        struct firing *firing, struct buffer *scratch)
{
    const struct event_test *test = &trigger->events;
    uint64_t duration_ns = amount_named(event, "duration");
    if (trigger->kind == TRIGGER_CRASH
            ? !signal_is_violent(signal_of(event))
            : (test->has_threshold && duration_ns <= test->threshold_ns) ||
                  !field_tests_pass(test->fields, event, scratch))
        return false;
    const struct jfr_field *child =
        trigger->kind == TRIGGER_CRASH ? jfr_field_named(event.type, "pid") : NULL;
    firing->start_ns = amount_named(event, "startTime");
    firing->end_ns = (uint64_t)time_after((int64_t)firing->start_ns, duration_ns);
    firing->pid = child ? amount_of(event, child) : pid;
    return true;
}

void trigger_explain_death(struct firing *firing, int signal)
{
    snprintf(firing->cause, sizeof firing->cause, "process %" PRIu64 " was killed by SIG%s",
             firing->pid, libc_signal_name(signal));
}

void trigger_explain_event(const struct trigger *trigger, struct jfr_value event,
                           struct firing *firing)
{
    firing->context = value_context(jfr_get(event, thread_field_of(event.type)));
    if (trigger->kind == TRIGGER_CRASH) {
        trigger_explain_death(firing, (int)signal_of(event));
        return;
    }
    struct buffer text = { 0 };
    if (trigger->kind == TRIGGER_PROGRAM) {
        buffer_printf(&text, "process %" PRIu64 " asked for it: ", firing->pid);
        add_symbol(&text, value_member(event, "reason"));
    } else {
        buffer_printf(&text, firing->end_ns > firing->start_ns ? "%s took " : "%s occurred",
                      event.type->name);
        if (firing->end_ns > firing->start_ns)
            add_timespan(&text, firing->end_ns - firing->start_ns);
        buffer_printf(&text, " in process %" PRIu64, firing->pid);
    }
    text_copy(firing->cause, sizeof firing->cause, buffer_text(&text));
    buffer_free(&text);
}

bool trigger_test_gauge(const struct trigger *trigger, unsigned bit, struct usage_gauge *gauge,
                        struct firing *firing)
{
    bool is_load = trigger->kind == TRIGGER_CPU;
    bool was_above = gauge->above >> bit & 1;
    bool is_above = (is_load                        ? gauge->percent
                     : trigger->kind == TRIGGER_RSS ? gauge->resident_bytes
                                                    : 0) > trigger->limit;
    gauge->above ^= (uint32_t)(was_above != is_above) << bit;
    if (!is_above || was_above)
        return false;
    char size[UNITS_TEXT_SIZE];
    firing->start_ns = firing->end_ns - (is_load ? gauge->span_ns : 0);
    if (is_load)
        snprintf(firing->cause, sizeof firing->cause,
                 "process %" PRIu64 " used %" PRIu64 "%% of a core", firing->pid, gauge->percent);
    else
        snprintf(firing->cause, sizeof firing->cause, "process %" PRIu64 " had %s resident",
                 firing->pid, size_format(gauge->resident_bytes, " ", size));
    return true;
}
