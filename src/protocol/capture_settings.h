/* The settings of the built-in events, ready-made: what a host needs to capture without reading a
 * settings file or knowing of recordings. Plain bytes without pointers. */
#pragma once

#include "base/buffer.h"
#include "base/clock.h"
#include "base/units.h"

enum { CAPTURE_EVENTS = 50, CAPTURE_FILTER_BYTES = 6144 };

/* With less, a thread would do little but take samples. */
#define SHORTEST_PERIOD_NS (100 * NS_PER_US)

struct capture_event {
    bool enabled;
    bool stack_trace;
    uint16_t skip;
    uint32_t filter; /* Where its text starts in `filters`. */
    uint64_t threshold_ns;
    struct rate throttle;
};

struct capture_settings {
    uint64_t sample_period_ns; /* 0 for no samples. */
    uint64_t allocation_interval;
    uint64_t mount_namespace; /* The collector's. */
    uint32_t thread_buffer_bytes;
    uint16_t stack_depth;
    bool raw_stacks;
    bool is_recording; /* Without a recording, all events are off. */
    uint32_t filters_size;
    bool will_sample;        /* A recording that is delayed will want samples. */
    bool ticks_are_counters; /* For the collector; see base/ticks.h. */
    bool kernel_frames;
    struct capture_event events[CAPTURE_EVENTS]; /* In the order of builtin_type_at. */
    char filters[CAPTURE_FILTER_BYTES];          /* Texts with their NULs. The first is empty. */
};

/* jdk.ExecutionSample has the same samples, unless it has trimming of its own. */
SIGNAL_SAFE static inline bool capture_samples_differ(const struct capture_event *cpu_time,
                                                      const struct capture_event *execution)
{
    return !cpu_time->enabled || execution->filter || execution->skip ||
           cpu_time->stack_trace != execution->stack_trace;
}

/* As spool_header.silenced, for the first `count` events. */
SIGNAL_SAFE static inline uint64_t capture_silenced(const struct capture_settings *settings,
                                                    unsigned count)
{
    uint64_t silenced = 0;
    for (unsigned event = 0; event < count; event++)
        silenced |= (uint64_t)!settings->events[event].enabled << event;
    return silenced;
}

/* Without the unused end of `filters`. */
SIGNAL_SAFE static inline size_t capture_settings_size(const struct capture_settings *settings)
{
    return offsetof(struct capture_settings, filters) +
           MIN(settings->filters_size, CAPTURE_FILTER_BYTES);
}

/* As text for the environment, and back. The text of another release is refused. */
SIGNAL_UNSAFE void capture_settings_format(const struct capture_settings *settings,
                                           struct buffer *text);
SIGNAL_SAFE bool capture_settings_parse(const char *text, struct capture_settings *settings);
