#include "tools/jfr_reader/events.h"

void jfr_events_report(struct jfr_events events)
{
    struct jfr_chunk *chunk = events.chunk;
    if (events.skipped)
        jfr_chunk_warn(chunk,
                       "skipped events of undeclared or undecodable types: %zu, from byte %zu on",
                       events.skipped, jfr_file_offset(chunk, events.first_skipped));
    if (jfr_left(&events.in))
        jfr_chunk_warn(chunk, "skipped %zu bytes at byte %zu: no whole event starts there",
                       jfr_left(&events.in), jfr_file_offset(chunk, events.in.at));
}

bool jfr_event_is_hidden(struct jfr_value event)
{
    return event.chunk->hides(event.chunk->hiding_context, &event);
}

bool jfr_has_events(const struct jfr_chunk *chunk, const struct jfr_type *type)
{
    struct jfr_cursor in = chunk->body, fields;
    for (uint64_t id; type && jfr_take_event(&in, &id, &fields);)
        if (id == type->id)
            return true;
    return false;
}
