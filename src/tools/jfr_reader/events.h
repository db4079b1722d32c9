/* A chunk's events in the order stored, which is not that of time. Only sizes and type ids are
 * read. Metadata and checkpoints are passed over. */
#pragma once

#include "tools/jfr_reader/value.h"

struct jfr_event {
    struct jfr_value value; /* Its type is never NULL, and it ends where the event does. */
    size_t size;            /* As stored, with size and type id. */
};

struct jfr_events {
    struct jfr_chunk *chunk;
    struct jfr_cursor in;
    size_t skipped; /* Events of undeclared or undecodable types. */
    const uint8_t *first_skipped;
};

static inline struct jfr_events jfr_events_of(struct jfr_chunk *chunk)
{
    return (struct jfr_events){ .chunk = chunk, .in = chunk->body };
}

/* False for a NULL type. */
bool jfr_has_events(const struct jfr_chunk *chunk, const struct jfr_type *type);

/* Warns of what the walk has passed over. For jfr_next_event. */
void jfr_events_report(struct jfr_events events);

/* Likewise for jfr_next_event. */
bool jfr_event_is_hidden(struct jfr_value event);

static ALWAYS_INLINE bool jfr_next_event(struct jfr_events *events, struct jfr_event *event)
{
    struct jfr_cursor fields;
    uint64_t type_id;
    if (!jfr_may_walk(events->chunk))
        return false;
    for (const uint8_t *start = events->in.at; jfr_take_event(&events->in, &type_id, &fields);
         start = events->in.at) {
        if (type_id <= JFR_CHECKPOINT_EVENT)
            continue;
        const struct jfr_type *type = jfr_type_by_id(&events->chunk->types, type_id);
        if (likely(type && type->decodable)) {
            *event = (struct jfr_event){
                .value = { .chunk = events->chunk,
                           .type = type,
                           .at = fields.at,
                           .end = fields.end },
                .size = (size_t)(fields.end - start),
            };
            if (unlikely(events->chunk->hides) && jfr_event_is_hidden(event->value))
                continue;
            return true;
        }
        if (!events->skipped++)
            events->first_skipped = start;
    }
    jfr_events_report(*events);
    return false;
}
