/* The event types of one chunk that tell of a thread's time, and what each event says. */
#pragma once

#include "tools/analysis/waits/wait_cause.h"

enum source_role { SOURCE_NONE, SOURCE_CPU, SOURCE_WALL, SOURCE_EVENT };

struct wait_source {
    enum source_role role;
    struct scale scale;
    const struct jfr_field *state, *call, *target, *owner, *deadlocked, *host, *address, *port;

    /* Of wait events. */
    enum wait_kind kind;
    const char *like_call;
    uint64_t threshold_ns;
    bool is_throttled;
};

struct wait_sources {
    struct sampling sampling;
    struct wait_source *by_type;
    struct buffer call, target, scratch;
};

/* False when out of memory. Free them either way. */
bool wait_sources_find(struct wait_sources *sources, const struct selector *selector);
void wait_sources_free(struct wait_sources *sources);

/* Reads the thresholds and throttles of the wait events. */
void wait_sources_read_settings(struct wait_sources *sources, struct jfr_chunk *chunk);

/* The texts last until the next call. False if another type has the same time. */
bool wait_sources_read(struct wait_sources *sources, struct jfr_value event,
                       struct wait_signs *signs);
