#include "subject/subject.h"

#include "base/text.h"
#include "protocol/run.h"
#include "protocol/run_patterns.h"
#include "subject/active.h"
#include "subject/capture.h"
#include "subject/cpu_usage.h"
#include "subject/periodic.h"
#include "subject/wall_clock.h"

static struct subject *subject_of(struct recordings *recordings)
{
    return (struct subject *)((char *)recordings - offsetof(struct subject, recordings));
}

void subject_emit(struct subject *subject, enum builtin_id id, const void *values)
{
    subject->owner->emit(subject, id, ticks_now(), values);
}

void subject_notice(struct subject *subject, enum notice_kind kind, const char *text, int cause)
{
    subject->repository.owner->notice(&subject->repository, kind, text, cause);
}

bool subject_destination(struct subject *subject, const struct recording *recording,
                         char path[PATH_MAX])
{
    const struct recording_options *options = &recording->options;
    bool own =
        recording->inherited || (options->for_launcher && !subject->owner->is_command(subject));
    return options->filename[0] &&
           run_output_path(path, options->filename, (uint64_t)subject->own_pid, own);
}

static bool will_sample(const struct recordings *recordings)
{
    for (const struct recording *each = recordings->first; each; each = each->next)
        if (each->state == RECORDING_DELAYED &&
            throttle_period_ns(
                capture_sample_rate(&(struct wanted_settings){ &each->options.settings, NULL }), 1))
            return true;
    return false;
}

static void apply(struct recordings *recordings, const struct wanted_settings *wanted)
{
    struct subject *subject = subject_of(recordings);
    struct capture_settings capture;
    if (!capture_work_out(&capture, wanted, &subject->config,
                          processors_estimate(&subject->processors)))
        subject_notice(subject, NOTICE_NO_FILTER,
                       "some stacks are not filtered, because the filters are too long together",
                       0);
    capture.will_sample = will_sample(recordings);
    recordings->max_chunk_bytes = subject->config.max_chunk_bytes;
    subject->wanted = wanted;
    subject->sample_rate = capture_sample_rate(wanted);
    subject->sample_period_ns = capture.sample_period_ns;
    subject_set_timers(subject);
    wall_clock_configure(subject);
    subject->owner->apply(subject, &capture, wanted);
}

static void resume(struct recordings *recordings, const struct recording *recording)
{
    /* The launcher records a process from its very start, and across its execs. */
    if (!recording->options.for_launcher || recording->options.delay_ns)
        cpu_usage_resume(subject_of(recordings));
}

static void watch_threads(struct recordings *recordings, bool thorough)
{
    struct subject *subject = subject_of(recordings);
    if (subject->owner->watch_threads)
        subject->owner->watch_threads(subject, thorough);
}

static void chunk_begins(struct recordings *recordings)
{
    subject_trigger(subject_of(recordings), AT_CHUNK_BEGIN);
}

static void before_flush(struct recordings *recordings)
{
    active_settings_catch_up(subject_of(recordings));
}

static void chunk_ends(struct recordings *recordings, bool was_full)
{
    subject_trigger(subject_of(recordings), AT_CHUNK_END);
    if (was_full)
        return;
    wall_clock_flush(subject_of(recordings), false);
    cpu_usage_emit(subject_of(recordings));
}

static bool launcher_collects(struct recordings *recordings, const struct recording *recording)
{
    return recording->options.for_launcher &&
           run_is_collecting(subject_of(recordings)->config.run_folder);
}

static bool final_path(struct recordings *recordings, const struct recording *recording,
                       char path[PATH_MAX])
{
    struct subject *subject = subject_of(recordings);
    bool is_launchers_to_write =
        launcher_collects(recordings, recording) && !subject->owner->is_command(subject);
    return !is_launchers_to_write && subject_destination(subject, recording, path);
}

void subject_init(struct subject *subject, struct lock *lock, void (*keep_up)(void))
{
    static const struct recordings_owner owner = {
        .apply = apply,
        .resume = resume,
        .watch_threads = watch_threads,
        .chunk_begins = chunk_begins,
        .before_flush = before_flush,
        .chunk_ends = chunk_ends,
        .keeps_chunks = launcher_collects,
        .final_path = final_path,
    };
    subject->recordings = (struct recordings){ .owner = &owner,
                                               .repository = &subject->repository,
                                               .lock = lock,
                                               .max_chunk_bytes = subject->config.max_chunk_bytes,
                                               .keep_up = keep_up };
    subject->processors.affinity.pid = subject->pid;
    subject->processors.affinity.leaves_out = subject->is_flyrecs;
}

void subject_free(struct subject *subject)
{
    wall_clock_close(subject);
    recordings_free(&subject->recordings);
    repository_free(&subject->repository);
    processors_close(&subject->processors);
    buffer_free(&subject->loads.threads.items);
    map_free(&subject->loads.threads.numbers);
}

static void add_known(const struct subject_event *event, void *context)
{
    struct known_event known = event->known;
    /* A host's default filter is freed when it unregisters the event. */
    if (!known.builtin)
        known.defaults = (struct event_settings){ 0 };
    buffer_add(context, &known, sizeof known);
}

struct known_events subject_known_events(struct subject *subject, struct arena *arena)
{
    struct buffer items = { 0 };
    subject->owner->visit_events(subject, add_known, &items);
    struct known_event *copy = items.failed ? NULL : arena_alloc(arena, items.size);
    struct known_events events = { copy, BUFFER_COUNT(&items, struct known_event) };
    if (copy)
        memcpy(copy, items.data, items.size);
    buffer_free(&items);
    return events;
}

uint64_t subject_flush_interval_ns(const struct subject *subject)
{
    uint64_t interval_ns = NS_PER_S;
    for (const struct recording *each = subject->recordings.first; each; each = each->next)
        if (each->state == RECORDING_RUNNING && each->options.flush_interval_ns)
            interval_ns = MIN(interval_ns, MAX(each->options.flush_interval_ns, NS_PER_MS));
    return interval_ns;
}

const char *subject_proc_path(const struct subject *subject, const char *name,
                              char out[PROC_PATH_SIZE])
{
    if (subject->pid)
        return process_path(out, PROC_PATH_SIZE, subject->pid, name);
    /* Not by its id, since /proc may be that of an outer pid namespace. */
    text_copy(out, PROC_PATH_SIZE, "/proc/thread-self/");
    text_append(out, PROC_PATH_SIZE, name);
    return out;
}
