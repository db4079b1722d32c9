#include "subject/active.h"

#include "base/hash.h"
#include "event_types/recorder.h"
#include "subject/periodic.h"

/* Readers show the largest value as "Forever". */
static int64_t limit_in_ms(uint64_t ns)
{
    return ns ? (int64_t)(ns / NS_PER_MS) : INT64_MAX;
}

void active_recordings_emit(struct subject *subject)
{
    for (const struct recording *each = subject->recordings.first; each; each = each->next) {
        if (each->state != RECORDING_RUNNING)
            continue;
        const struct recording_options *options = &each->options;
        char path[PATH_MAX];
        struct active_recording values = {
            .id = (int64_t)each->id,
            .name = options->name,
            .destination = subject_destination(subject, each, path) ? path : NULL,
            .disk = true,
            .maxAge = limit_in_ms(options->max_age_ns),
            .flushInterval =
                limit_in_ms(options->flush_interval_ns ? options->flush_interval_ns : NS_PER_S),
            .maxSize = (int64_t)options->max_bytes,
            .recordingStart = (int64_t)((clock_wall_offset_ns() + each->start_ns) / NS_PER_MS),
            .recordingDuration = limit_in_ms(options->duration_ns),
        };
        subject_emit(subject, BUILTIN_ACTIVE_RECORDING, &values);
    }
}

static void add_to_hash(const struct subject_event *event, void *context)
{
    uint64_t *hash = context;
    if (event->known.settings)
        *hash = hash_pair(*hash, event->id);
}

struct announcement {
    struct subject *subject;
    uint64_t ticks;
};

static void announce(const struct subject_event *event, void *context)
{
    const struct announcement *announcement = context;
    struct subject *subject = announcement->subject;
    char filter_room[MAX_FILTER_BYTES + 1];
    struct event_settings settings =
        known_event_settings(&event->known, subject->wanted, filter_room);
    add_to_hash(event, &subject->announced_events);
    for (enum setting setting = 0; setting < SETTING_COUNT; setting++) {
        char text[SETTING_TEXT_SIZE];
        if (event->known.settings >> setting & 1)
            subject->owner->emit(
                subject, BUILTIN_ACTIVE_SETTING, announcement->ticks,
                &(struct active_setting){ event->id, setting_name(setting),
                                          setting_format(&settings, setting, text) });
    }
}

/* Always all of them, at one instant: the JDK's view shows only those with the latest time. */
void active_settings_emit(struct subject *subject)
{
    subject->announced_events = 0;
    subject->owner->visit_events(subject, announce, &(struct announcement){ subject, ticks_now() });
}

void active_settings_catch_up(struct subject *subject)
{
    if (subject->leaves_out_machine || !subject_wants(subject, BUILTIN_ACTIVE_SETTING))
        return;
    uint64_t hash = 0;
    subject->owner->visit_events(subject, add_to_hash, &hash);
    if (hash != subject->announced_events)
        active_settings_emit(subject);
}
