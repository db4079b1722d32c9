#include "event_types/recorder.h"

#define TIME(member, label, description_)                                    \
    BUILTIN_FIELD(cpu_usage, member, label, .unit = FLYREC_UNIT_NANOSECONDS, \
                  .description = (description_))

static const struct flyrec_field usage_fields[] = {
    TIME(used, "Used", "By the whole process"),
    TIME(recorder, "Recorder", "By the recorder's own threads, and by its set-up in the process"),
    TIME(unsampled, "Unsampled", "By other threads, with no sample that stands for it"),
};

const struct builtin_type usage_type = {
    { BUILTIN_CPU_TIME_USAGE, 0, "flyrec.CPUTimeUsage", "CPU Time Usage",
      "The CPU time since the last such event", "Flight Recorder", DECLARE_FIELDS(usage_fields) },
    .enabled = true,
    .period = "1 s",
};

static const struct flyrec_field recording_fields[] = {
    BUILTIN_FIELD(active_recording, id, "Id"),
    BUILTIN_FIELD(active_recording, name, "Name"),
    BUILTIN_FIELD(active_recording, destination, "Destination"),
    BUILTIN_FIELD(active_recording, disk, "To Disk"),
    BUILTIN_FIELD(active_recording, maxAge, "Max Age", .unit = FLYREC_UNIT_MILLISECONDS),
    BUILTIN_FIELD(active_recording, flushInterval, "Flush Interval",
                  .unit = FLYREC_UNIT_MILLISECONDS),
    BUILTIN_FIELD(active_recording, maxSize, "Max Size", .unit = FLYREC_UNIT_BYTES),
    BUILTIN_FIELD(active_recording, recordingStart, "Start Time", .unit = FLYREC_UNIT_TIMESTAMP),
    BUILTIN_FIELD(active_recording, recordingDuration, "Recording Duration",
                  .unit = FLYREC_UNIT_MILLISECONDS),
};

static const struct flyrec_field setting_fields[] = {
    BUILTIN_FIELD(active_setting, id, "Event Id"),
    BUILTIN_FIELD(active_setting, name, "Setting Name"),
    BUILTIN_FIELD(active_setting, value, "Setting Value"),
};

const struct builtin_type active_recording_type = {
    { BUILTIN_ACTIVE_RECORDING, 0, "jdk.ActiveRecording", "Flight Recording",
      "A recording that is running", "Flight Recorder", DECLARE_FIELDS(recording_fields) },
    .period = "beginChunk",
};

const struct builtin_type active_setting_type = {
    { BUILTIN_ACTIVE_SETTING, 0, "jdk.ActiveSetting", "Recording Setting",
      "A setting that is in force, combined over all recordings", "Flight Recorder",
      DECLARE_FIELDS(setting_fields) },
    .period = "beginChunk",
};

static const struct flyrec_field crash_fields[] = {
    BUILTIN_FIELD(crash, signal, "Signal"),
    BUILTIN_FIELD(crash, number, "Signal Number"),
    BUILTIN_FIELD(crash, code, "Code", .description = "si_code; above 0 if the kernel sent it"),
    BUILTIN_FIELD(crash, address, "Address", .unit = FLYREC_UNIT_ADDRESS,
                  .description = "Of the fault; 0 if a process sent the signal"),
};

static const struct flyrec_field dump_reason_fields[] = {
    BUILTIN_FIELD(dump_reason, reason, "Reason"),
    BUILTIN_FIELD(dump_reason, recordingId, "Recording Id", .description = "-1 for all"),
};

const struct builtin_type crash_type = {
    { BUILTIN_CRASH, EVENT_HAS_THREAD | EVENT_HAS_STACK, "flyrec.Crash", "Crash",
      "A fatal signal that the program did not handle", "Application",
      DECLARE_FIELDS(crash_fields) },
    .settings = SETTING_BIT(STACK_TRACE),
    .enabled = true,
};

const struct builtin_type dump_reason_type = {
    { BUILTIN_DUMP_REASON, 0, "jdk.DumpReason", "Recording Reason", "Why the recording ended",
      "Flight Recorder", DECLARE_FIELDS(dump_reason_fields) },
    .enabled = true,
};

static const struct flyrec_field trigger_fields[] = { BUILTIN_FIELD(program_trigger, reason,
                                                                    "Reason") };

const struct builtin_type trigger_type = {
    { BUILTIN_TRIGGER, EVENT_HAS_THREAD | EVENT_HAS_STACK, "flyrec.Trigger", "Trigger",
      "The program has asked for a dump, by flyrec_trigger", "Application",
      DECLARE_FIELDS(trigger_fields) },
    .settings = SETTING_BIT(STACK_TRACE) | SETTING_BIT(THROTTLE),
    .enabled = true,
    .shares_name = true,
};
