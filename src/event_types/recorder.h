/* Events about the recorder, and about a crash that ends it. */
#pragma once

#include "event_types/builtin.h"

struct cpu_usage {
    uint64_t used, recorder, unsampled;
};

struct active_recording {
    int64_t id;
    const char *name, *destination;
    bool disk;
    int64_t maxAge, flushInterval, maxSize, recordingStart, recordingDuration;
};

struct active_setting {
    int64_t id;
    const char *name, *value;
};

struct crash {
    const char *signal;
    int32_t number, code;
    uint64_t address;
};

struct dump_reason {
    const char *reason;
    int32_t recordingId; // NOLINT: the JDK's name
};

struct program_trigger {
    const char *reason;
};

extern const struct builtin_type usage_type, active_recording_type, active_setting_type, crash_type,
    dump_reason_type, trigger_type;
