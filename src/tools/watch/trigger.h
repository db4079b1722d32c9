/* What a dump is written for. */
#pragma once

#include "tools/analysis/profile/selection_fields.h"
#include "tools/jfr_reader/reader.h"
#include "tools/watch/dump_window.h"
#include "tools/watch/usage_gauge.h"

enum trigger_kind {
    TRIGGER_NONE,
    TRIGGER_EVENT,
    TRIGGER_PROGRAM,
    TRIGGER_CRASH,
    TRIGGER_CPU,
    TRIGGER_RSS
};

/* It must not move. */
struct trigger {
    enum trigger_kind kind;
    struct event_test events;
    uint64_t limit; /* Bytes, or percent of a core. */
};

/* TYPE, TYPE>DURATION, cpu>90%, rss>2G or crash. */
int trigger_parse(struct trigger *trigger, const char *text, struct error *error);

bool trigger_wants_type(const struct trigger *trigger, const struct jfr_type *type);

/* For an event of such a type, from that process. If it fires, all but the cause and context is
 * set. */
bool trigger_test_event(const struct trigger *trigger, struct jfr_value event, uint64_t pid,
                        struct firing *firing, struct buffer *scratch);

/* Sets those two as well. */
void trigger_explain_event(const struct trigger *trigger, struct jfr_value event,
                           struct firing *firing);

void trigger_explain_death(struct firing *firing, int signal);

/* Whether the last reading has passed the limit. If so, it fills the firing, whose end and pid are
 * set. */
bool trigger_test_gauge(const struct trigger *trigger, unsigned bit, struct usage_gauge *gauge,
                        struct firing *firing);
