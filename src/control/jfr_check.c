#include "control/commands.h"

#include "base/text.h"
#include "spool/log.h"
#include "subject/subject.h"

#include <inttypes.h>

static const struct parameter parameters[] = {
    { "name", "STRING", NULL, "The recording's name or id; all recordings by default" },
    { "verbose", "BOOLEAN", "false", "Also show the settings, and how the CPU is sampled" },
};

static void show_summary(struct call *call, const struct recording *recording)
{
    static const char *const states[] = { "delayed", "running", "stopped" };
    const struct recording_options *options = &recording->options;
    struct buffer limits = { 0 };
    char text[UNITS_TEXT_SIZE];
    if (options->duration_ns)
        buffer_printf(&limits, " duration=%s", timespan_format(options->duration_ns, "", text));
    if (options->max_bytes)
        buffer_printf(&limits, " maxsize=%s", size_format(options->max_bytes, "", text));
    if (options->max_age_ns)
        buffer_printf(&limits, " maxage=%s", timespan_format(options->max_age_ns, "", text));
    call_line(call, "Recording %" PRIu64 ": name=%s%s (%s)", recording->id, options->name,
              buffer_text(&limits), states[recording->state]);
    buffer_free(&limits);
}

struct shown_recording {
    struct call *call;
    const struct setting_list *settings;
};

static void show_event(const struct subject_event *event, void *context)
{
    const struct shown_recording *shown = context;
    struct event_settings settings = known_event_settings_in(&event->known, shown->settings);
    if (!event->known.settings)
        return;
    struct buffer line = { 0 };
    for (enum setting setting = 0; setting < SETTING_COUNT; setting++) {
        char text[SETTING_TEXT_SIZE];
        if (event->known.settings >> setting & 1)
            buffer_printf(&line, "%s%s=%s", line.size ? "," : "", setting_name(setting),
                          setting_format(&settings, setting, text));
    }
    call_line(shown->call, " %s (%s)", *event->label ? event->label : event->known.name,
              event->known.name);
    call_line(shown->call, "   [%s]", buffer_text(&line));
    buffer_free(&line);
}

static void show_settings(struct call *call, const struct recording *recording)
{
    call_blank_line(call);
    call->subject->owner->visit_events(
        call->subject, show_event, &(struct shown_recording){ call, &recording->options.settings });
}

static void show_sampler(struct call *call)
{
    struct sampler_status status = call->subject->owner->sampler_status(call->subject);
    char real[UNITS_TEXT_SIZE];
    char wanted[UNITS_TEXT_SIZE];
    call_blank_line(call);
    if (!status.period_ns) {
        call_line(call, "CPU sampler: off");
        return;
    }
    call_line(call, "CPU sampler: engine=%s period=%s", status.engine,
              timespan_format(status.real_period_ns, "", real));
    if (status.perf_failure)
        call_line(call, " %s is below the kernel's tick, and %s have no perf event: %s",
                  timespan_format(status.period_ns, "", wanted),
                  text_equal(status.engine, "perf") ? "some threads" : "the threads",
                  error_describe(-status.perf_failure));
}

static void show_notices(struct call *call)
{
    const struct spool *spool = call->subject->owner->spool(call->subject);
    struct log_item item;
    for (size_t offset = 0; spool && log_next(spool, &offset, &item);) {
        if (log_notice_of(&item)) {
            call_blank_line(call);
            call_line(call, "Notice: %s.", log_notice_of(&item)->text);
        }
    }
}

static int check(struct call *call)
{
    bool verbose = false;
    int failure = call_flag(call, "verbose", &verbose);
    if (failure)
        return failure;
    const char *name = call_value(call, "name");
    const struct recording *named = name ? recording_find(&call->subject->recordings, name) : NULL;
    if (name && !named)
        return commands_no_such_recording(call, name);

    size_t shown = 0;
    for (const struct recording *each = call->subject->recordings.first; each; each = each->next) {
        if (each->closed || (named && each != named))
            continue;
        if (shown++)
            call_blank_line(call);
        show_summary(call, each);
        if (verbose)
            show_settings(call, each);
    }
    if (!shown) {
        call_line(call, "No available recordings.");
        call_blank_line(call);
        call_line(call, "Use jcmd %d JFR.start to start a recording.", call->subject->own_pid);
    } else if (verbose) {
        show_sampler(call);
    }
    show_notices(call);
    return 0;
}

const struct control_command jfr_check_command = {
    "JFR.check",
    "Shows the recordings",
    CONTROL_PARAMETERS(parameters),
    .run = check,
};
