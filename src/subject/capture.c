#include "subject/capture.h"

#include "event_types/scribe.h"

/* Settings that were written for the JDK's older sampler give only jdk.ExecutionSample a period. */
struct throttle_value capture_sample_rate(const struct wanted_settings *wanted)
{
    struct known_event cpu_time_event =
        builtin_type_as_known(&scribe_types[SCRIBE_CPU_TIME_SAMPLE]);
    struct known_event execution_event =
        builtin_type_as_known(&scribe_types[SCRIBE_EXECUTION_SAMPLE]);
    struct event_settings combined = { 0 };
    for (; wanted; wanted = wanted->next) {
        struct event_settings cpu_time = known_event_settings_in(&cpu_time_event, wanted->settings);
        struct event_settings execution =
            known_event_settings_in(&execution_event, wanted->settings);
        struct event_settings asked = { .given = SETTING_BIT(THROTTLE) };
        if (cpu_time.enabled)
            asked.throttle = cpu_time.throttle;
        else if (execution.enabled && execution.period_ns != TIMESPAN_FOREVER)
            asked.throttle.period_ns = execution.period_ns;
        settings_combine(&combined, &asked, NULL);
    }
    return combined.throttle;
}

/* Events with the same filter share its text. */
static bool add_filter(struct capture_settings *capture, const char *filter, uint32_t *place)
{
    size_t size = strlen(filter) + 1;
    const char *known = memmem(capture->filters, capture->filters_size, filter, size);
    if (!known && size > CAPTURE_FILTER_BYTES - capture->filters_size)
        return false;
    if (!known) {
        known = memcpy(capture->filters + capture->filters_size, filter, size);
        capture->filters_size += (uint32_t)size;
    }
    *place = (uint32_t)(known - capture->filters);
    return true;
}

bool capture_work_out(struct capture_settings *capture, const struct wanted_settings *wanted,
                      const struct config *config, unsigned processors)
{
    memset(capture, 0, sizeof *capture);
    capture->sample_period_ns = throttle_period_ns(capture_sample_rate(wanted), processors);
    capture->thread_buffer_bytes = (uint32_t)config->thread_buffer_bytes;
    capture->stack_depth = (uint16_t)config->stack_depth;
    capture->raw_stacks = config->raw_stacks;
    capture->is_recording = wanted;
    capture->filters_size = 1;

    bool is_whole = true;
    const struct builtin_type *type;
    for (size_t i = 0; (type = builtin_type_at(i)); i++) {
        char filter_room[MAX_FILTER_BYTES + 1];
        struct known_event known = builtin_type_as_known(type);
        struct event_settings settings = known_event_settings(&known, wanted, filter_room);
        struct capture_event *event = &capture->events[i];
        event->enabled = settings.enabled;
        event->stack_trace = settings.stack_trace;
        event->skip = (uint16_t)settings.skip;
        event->threshold_ns = settings.threshold_ns;
        event->throttle = settings.throttle.rate;
        if (type == &scribe_types[SCRIBE_ALLOCATION_SAMPLE])
            capture->allocation_interval = settings.interval_bytes;
        capture->kernel_frames |= settings.kernel_frames;
        is_whole &= add_filter(capture, settings.filter ? settings.filter : "", &event->filter);
    }
    return is_whole;
}
