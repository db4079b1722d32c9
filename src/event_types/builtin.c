#include "event_types/builtin.h"

#include "event_types/code.h"
#include "event_types/container.h"
#include "event_types/jvm.h"
#include "event_types/recorder.h"
#include "event_types/scribe.h"
#include "event_types/system.h"
#include "event_types/threads.h"
#include "event_types/waits.h"
#include "protocol/capture_settings.h"

static const struct builtin_type *const others[] = {
    &usage_type,
    &active_recording_type,
    &active_setting_type,
    &thread_start_type,
    &thread_end_type,
    &cpu_load_type,
    &thread_cpu_load_type,
    &resident_set_type,
    &physical_memory_type,
    &os_information_type,
    &cpu_information_type,
    &container_configuration_type,
    &container_cpu_usage_type,
    &container_throttling_type,
    &container_memory_type,
    &process_type,
    &child_end_type,
    &unrecorded_program_type,
    &crash_type,
    &dump_reason_type,
    &trigger_type,
    &code_load_type,
    &code_unload_type,
    &code_cache_type,
    &jvm_information_type,
};

enum { TYPE_COUNT = SCRIBE_EVENT_COUNT + COUNT_OF(others) + WAIT_EVENTS };

_Static_assert((int)TYPE_COUNT <= CAPTURE_EVENTS, "each has a place in the capture settings");

const struct builtin_type *builtin_type_at(size_t index)
{
    if (index < SCRIBE_EVENT_COUNT)
        return &scribe_types[index];
    index -= SCRIBE_EVENT_COUNT;
    if (index < COUNT_OF(others))
        return others[index];
    index -= COUNT_OF(others);
    return index < WAIT_EVENTS ? &wait_types[index] : NULL;
}

struct known_event builtin_type_as_known(const struct builtin_type *type)
{
    struct known_event known = {
        .name = type->declaration.name,
        .settings =
            type->settings | SETTING_BIT(ENABLED) | (type->period ? SETTING_BIT(PERIOD) : 0),
        .builtin = true,
        .defaults = { .enabled = type->enabled,
                      .stack_trace = type->settings & SETTING_BIT(STACK_TRACE),
                      .interval_bytes = DEFAULT_INTERVAL_BYTES },
    };
    if (type->period)
        setting_parse(&known.defaults, known.name, SETTING_PERIOD, type->period, NULL);
    return known;
}

struct known_events builtin_types_as_known(void)
{
    static struct known_event all[TYPE_COUNT];
    for (size_t i = 0; i < TYPE_COUNT; i++)
        all[i] = builtin_type_as_known(builtin_type_at(i));
    return (struct known_events){ all, TYPE_COUNT };
}
