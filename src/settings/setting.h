/* The settings of one event: parsed, combined over recordings, and printed. */
#pragma once

#include "base/units.h"
#include "frames/filter.h"

enum setting {
    SETTING_ENABLED,
    SETTING_THRESHOLD,
    SETTING_STACK_TRACE,
    SETTING_THROTTLE,
    SETTING_PERIOD,
    SETTING_SKIP,
    SETTING_STACK_FILTER,
    SETTING_INTERVAL,
    SETTING_KERNEL_FRAMES,
    SETTING_COUNT,
};

#define SETTING_BIT(setting) (1U << SETTING_##setting)
#define STACK_SETTINGS (SETTING_BIT(STACK_TRACE) | SETTING_BIT(SKIP) | SETTING_BIT(STACK_FILTER))

/* Its throttle may be a period too, and `off` means no samples rather than no limit. */
#define CPU_SAMPLE_EVENT "jdk.CPUTimeSample"
#define EXECUTION_SAMPLE_EVENT "jdk.ExecutionSample"
#define WALL_SAMPLE_EVENT "profiler.WallClockSample"
#define ALLOCATION_EVENT "jdk.ObjectAllocationSample"
#define LIVE_BLOCK_EVENT "jdk.OldObjectSample"
#define LIVE_SET_EVENT "flyrec.LiveSet"

#define DEFAULT_INTERVAL_BYTES (512 * KIB)
#define MAX_INTERVAL_BYTES (1024 * MIB)

enum period_trigger { AT_CHUNK_BEGIN = 1, AT_CHUNK_END = 2 };

/* A rate and a period are kept side by side, because which is finer depends on the processors. */
struct throttle_value {
    struct rate rate;   /* per_ns 0: none. */
    uint64_t period_ns; /* 0: none. */
};

struct event_settings {
    unsigned given; /* A bit for each enum setting. */
    bool enabled;
    bool stack_trace;
    bool kernel_frames;
    uint64_t threshold_ns;
    struct throttle_value throttle;
    uint64_t period_ns; /* 0: by `triggers`. */
    unsigned triggers;
    unsigned skip;
    const char *filter; /* Points into the text that was parsed. */
    uint64_t interval_bytes;
};

SIGNAL_SAFE const char *setting_name(enum setting setting);

/* SETTING_COUNT if there is none. */
SIGNAL_SAFE enum setting setting_named(const char *name);

/* Sets one member, and its bit. After a failure nothing has changed. */
SIGNAL_UNSAFE int setting_parse(struct event_settings *settings, const char *event_name,
                                enum setting setting, const char *text, struct error *error);

/* Adds what `other` asks for, so that both get at least what they would get alone. `filter_room`
 * holds the patterns that all have in common. */
SIGNAL_UNSAFE void settings_combine(struct event_settings *into, const struct event_settings *other,
                                    char filter_room[MAX_FILTER_BYTES + 1]);

/* Takes from `defaults` what `settings` was not given. */
SIGNAL_SAFE void settings_complete(struct event_settings *settings,
                                   const struct event_settings *defaults);

enum { SETTING_TEXT_SIZE = 2 * UNITS_TEXT_SIZE };

/* Text that parses to the same value. */
SIGNAL_UNSAFE const char *setting_format(const struct event_settings *settings,
                                         enum setting setting, char out[SETTING_TEXT_SIZE]);

/* The CPU time between two samples of a thread; 0 for none. */
SIGNAL_SAFE uint64_t throttle_period_ns(struct throttle_value throttle, unsigned processors);
