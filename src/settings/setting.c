#include "settings/setting.h"

#include "base/clock.h"
#include "base/text.h"
#include "frames/frame.h"

#include <errno.h>
#include <stdio.h>

static const char *const names[SETTING_COUNT] = {
    [SETTING_ENABLED] = "enabled",
    [SETTING_THRESHOLD] = "threshold",
    [SETTING_STACK_TRACE] = "stackTrace",
    [SETTING_THROTTLE] = "throttle",
    [SETTING_PERIOD] = "period",
    [SETTING_SKIP] = "skip",
    [SETTING_STACK_FILTER] = "stackFilter",
    [SETTING_INTERVAL] = "interval",
    [SETTING_KERNEL_FRAMES] = "kernelFrames",
};

static const char *const trigger_names[] = {
    [AT_CHUNK_BEGIN] = "beginChunk",
    [AT_CHUNK_END] = "endChunk",
    [AT_CHUNK_BEGIN | AT_CHUNK_END] = "everyChunk",
};

const char *setting_name(enum setting setting)
{
    return names[setting];
}

enum setting setting_named(const char *name)
{
    enum setting setting = 0;
    while (setting < SETTING_COUNT && !text_equal(names[setting], name))
        setting++;
    return setting;
}

static int parse_rate_or_period(const char *text, struct throttle_value *throttle,
                                struct error *error)
{
    struct rate rate = { 0 };
    uint64_t period_ns = 0;
    if (strchr(text, '/') ? rate_parse(text, &rate, NULL)
                          : timespan_parse(text, &period_ns, NULL) || period_ns == TIMESPAN_FOREVER)
        return error_set(error, EINVAL,
                         "'%s' is not a period such as 10ms, a rate such as 500/s, or off", text);
    if (rate.count)
        throttle->rate = rate;
    if (period_ns)
        throttle->period_ns = period_ns;
    return 0;
}

static int parse_throttle(const char *text, bool of_cpu, struct throttle_value *throttle,
                          struct error *error)
{
    *throttle = (struct throttle_value){ 0 };
    if (text_is_word(text, "off"))
        return 0;
    if (!of_cpu)
        return rate_parse(text, &throttle->rate, error);

    const char *plus = strchr(text, '+');
    char first[UNITS_TEXT_SIZE];
    if (!plus || plus == text || (size_t)(plus - text) >= sizeof first)
        return parse_rate_or_period(text, throttle, error);
    text_copy(first, (size_t)(plus - text) + 1, text);
    int failure = parse_rate_or_period(first, throttle, error);
    return failure ? failure : parse_rate_or_period(plus + 1, throttle, error);
}

static int parse_period(const char *text, struct event_settings *settings, struct error *error)
{
    settings->period_ns = 0;
    for (settings->triggers = COUNT_OF(trigger_names) - 1; settings->triggers; settings->triggers--)
        if (text_is_word(text, trigger_names[settings->triggers]))
            return 0;
    if (timespan_parse(text, &settings->period_ns, NULL))
        return error_set(error, EINVAL,
                         "'%s' is not a time span such as 1s, beginChunk, endChunk or everyChunk",
                         text);
    settings->period_ns =
        settings->period_ns ? MAX(settings->period_ns, NS_PER_MS) : TIMESPAN_FOREVER;
    return 0;
}

static int parse_skip(const char *text, unsigned *skip, struct error *error)
{
    uint64_t number;
    int failure = count_parse(text, 0, MAX_RAW_FRAMES, &number, error);
    *skip = (unsigned)number;
    return failure;
}

static int parse_interval(const char *text, uint64_t *bytes, struct error *error)
{
    if (size_parse(text, bytes, NULL) || *bytes > MAX_INTERVAL_BYTES)
        return error_set(error, EINVAL, "'%s' is not a size from 0 to 1G, such as 512k", text);
    return 0;
}

static int parse_into(struct event_settings *settings, bool of_cpu, enum setting setting,
                      const char *text, struct error *error)
{
    switch (setting) {
    case SETTING_ENABLED:
        return flag_parse(text, &settings->enabled, error);
    case SETTING_STACK_TRACE:
        return flag_parse(text, &settings->stack_trace, error);
    case SETTING_KERNEL_FRAMES:
        return flag_parse(text, &settings->kernel_frames, error);
    case SETTING_THRESHOLD:
        return timespan_parse(text, &settings->threshold_ns, error);
    case SETTING_THROTTLE:
        return parse_throttle(text, of_cpu, &settings->throttle, error);
    case SETTING_PERIOD:
        return parse_period(text, settings, error);
    case SETTING_SKIP:
        return parse_skip(text, &settings->skip, error);
    case SETTING_INTERVAL:
        return parse_interval(text, &settings->interval_bytes, error);
    default:
        settings->filter = text;
        return filter_check(text, error);
    }
}

int setting_parse(struct event_settings *settings, const char *event_name, enum setting setting,
                  const char *text, struct error *error)
{
    struct event_settings parsed = *settings;
    struct error cause;
    if (parse_into(&parsed, text_equal(event_name, CPU_SAMPLE_EVENT), setting, text, &cause))
        return error_set(error, cause.code, "%s#%s: %s", event_name, names[setting], cause.text);
    parsed.given |= 1U << setting;
    *settings = parsed;
    return 0;
}

static uint64_t least_above_zero(uint64_t a, uint64_t b)
{
    return a && b ? MIN(a, b) : a + b;
}

/* `off` abstains, as in the JDK. */
static void combine_throttles(struct throttle_value *into, struct throttle_value other)
{
    if (other.rate.per_ns && (!into->rate.per_ns || rate_is_higher(other.rate, into->rate)))
        into->rate = other.rate;
    into->period_ns = least_above_zero(into->period_ns, other.period_ns);
}

void settings_combine(struct event_settings *into, const struct event_settings *other,
                      char filter_room[MAX_FILTER_BYTES + 1])
{
    unsigned both = into->given & other->given;
    settings_complete(into, other);
    into->given |= other->given;
    if (both & SETTING_BIT(ENABLED))
        into->enabled |= other->enabled;
    if (both & SETTING_BIT(STACK_TRACE))
        into->stack_trace |= other->stack_trace;
    if (both & SETTING_BIT(KERNEL_FRAMES))
        into->kernel_frames |= other->kernel_frames;
    if (both & SETTING_BIT(THRESHOLD))
        into->threshold_ns = MIN(into->threshold_ns, other->threshold_ns);
    if (both & SETTING_BIT(THROTTLE))
        combine_throttles(&into->throttle, other->throttle);
    if (both & SETTING_BIT(SKIP))
        into->skip = MIN(into->skip, other->skip);
    if (both & SETTING_BIT(INTERVAL))
        into->interval_bytes = MIN(into->interval_bytes, other->interval_bytes);
    if (both & SETTING_BIT(PERIOD)) {
        into->period_ns = least_above_zero(into->period_ns, other->period_ns);
        into->triggers |= other->triggers;
        if (into->period_ns == TIMESPAN_FOREVER && into->triggers)
            into->period_ns = 0;
    }
    if (both & SETTING_BIT(STACK_FILTER)) {
        if (into->filter != filter_room)
            text_copy(filter_room, MAX_FILTER_BYTES + 1, into->filter);
        filter_intersect(filter_room, other->filter);
        into->filter = filter_room;
    }
}

void settings_complete(struct event_settings *settings, const struct event_settings *defaults)
{
    unsigned missing = ~settings->given;
    if (missing & SETTING_BIT(ENABLED))
        settings->enabled = defaults->enabled;
    if (missing & SETTING_BIT(STACK_TRACE))
        settings->stack_trace = defaults->stack_trace;
    if (missing & SETTING_BIT(KERNEL_FRAMES))
        settings->kernel_frames = defaults->kernel_frames;
    if (missing & SETTING_BIT(THRESHOLD))
        settings->threshold_ns = defaults->threshold_ns;
    if (missing & SETTING_BIT(THROTTLE))
        settings->throttle = defaults->throttle;
    if (missing & SETTING_BIT(SKIP))
        settings->skip = defaults->skip;
    if (missing & SETTING_BIT(STACK_FILTER))
        settings->filter = defaults->filter;
    if (missing & SETTING_BIT(INTERVAL))
        settings->interval_bytes = defaults->interval_bytes;
    if (missing & SETTING_BIT(PERIOD)) {
        settings->period_ns = defaults->period_ns;
        settings->triggers = defaults->triggers;
    }
}

static const char *format_throttle(struct throttle_value throttle, char out[SETTING_TEXT_SIZE])
{
    char period[UNITS_TEXT_SIZE];
    char rate[UNITS_TEXT_SIZE];
    snprintf(out, SETTING_TEXT_SIZE, "%s%s%s",
             throttle.period_ns ? timespan_format(throttle.period_ns, "", period) : "",
             throttle.period_ns && throttle.rate.per_ns ? "+" : "",
             throttle.rate.per_ns ? rate_format(throttle.rate, rate) : "");
    return *out ? out : "off";
}

static const char *format_interval(uint64_t bytes, char out[SETTING_TEXT_SIZE])
{
    bool is_whole = bytes && bytes % KIB == 0;
    snprintf(out, SETTING_TEXT_SIZE, "%u%s", (unsigned)(is_whole ? bytes / KIB : bytes),
             is_whole ? " kB" : "");
    return out;
}

const char *setting_format(const struct event_settings *settings, enum setting setting,
                           char out[SETTING_TEXT_SIZE])
{
    switch (setting) {
    case SETTING_ENABLED:
        return settings->enabled ? "true" : "false";
    case SETTING_STACK_TRACE:
        return settings->stack_trace ? "true" : "false";
    case SETTING_KERNEL_FRAMES:
        return settings->kernel_frames ? "true" : "false";
    case SETTING_THRESHOLD:
        return timespan_format(settings->threshold_ns, " ", out);
    case SETTING_THROTTLE:
        return format_throttle(settings->throttle, out);
    case SETTING_PERIOD:
        if (!settings->period_ns && settings->triggers)
            return trigger_names[settings->triggers];
        return timespan_format(settings->period_ns ? settings->period_ns : TIMESPAN_FOREVER, " ",
                               out);
    case SETTING_SKIP:
        snprintf(out, SETTING_TEXT_SIZE, "%u", settings->skip);
        return out;
    case SETTING_INTERVAL:
        return format_interval(settings->interval_bytes, out);
    default:
        return settings->filter ? settings->filter : "";
    }
}

uint64_t throttle_period_ns(struct throttle_value throttle, unsigned processors)
{
    uint64_t by_rate = 0;
    if (throttle.rate.count) {
        /* Rounded up, which keeps the rate a bound and the period above zero. */
        __uint128_t time = (__uint128_t)throttle.rate.per_ns * MAX(processors, 1);
        by_rate = (uint64_t)MIN((time + throttle.rate.count - 1) / throttle.rate.count, INT64_MAX);
    }
    return least_above_zero(by_rate, throttle.period_ns);
}
