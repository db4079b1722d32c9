/* Samples, losses and the other events that the scribe encodes itself. */
#pragma once

#include "event_types/builtin.h"

enum scribe_event {
    SCRIBE_CPU_TIME_SAMPLE,
    SCRIBE_EXECUTION_SAMPLE,
    SCRIBE_SAMPLES_LOST,
    SCRIBE_DATA_LOSS,
    SCRIBE_MODULE,
    SCRIBE_NOTICE,
    SCRIBE_EXIT,
    SCRIBE_PROCESS_END,
    SCRIBE_WALL_CLOCK_SAMPLE,
    SCRIBE_WAIT_SAMPLE,
    SCRIBE_ALLOCATION_SAMPLE,
    SCRIBE_ALLOCATION,
    SCRIBE_FREE,
    SCRIBE_LIVE_BLOCK,
    SCRIBE_LIVE_SET,
    SCRIBE_EVENT_COUNT,
};

/* Bits of spool_header.silenced, for events that recovery adds where no thread has. */
enum { SILENCED_PROCESS = 32, SILENCED_CPU_TIME_USAGE, SILENCED_CHILD_END };

extern const struct builtin_type scribe_types[SCRIBE_EVENT_COUNT];

/* It has no settings, and only processes that are recorded from outside have it. */
extern const struct event_declaration function_source_type;
