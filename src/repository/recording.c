#include "repository/recording.h"

#include "base/heap.h"
#include "base/text.h"
#include "repository/rotation.h"

#include <errno.h>

uint64_t recordings_next_id(const struct recordings *recordings)
{
    return recordings->last_id + 1;
}

bool recordings_any_running(const struct recordings *recordings)
{
    const struct recording *recording = recordings->first;
    while (recording && recording->state != RECORDING_RUNNING)
        recording = recording->next;
    return recording != NULL;
}

struct recording *recording_find(const struct recordings *recordings, const char *name)
{
    uint64_t id;
    const char *end = name;
    bool by_id = text_read_number(&end, &id) && !*end;
    struct recording *recording = recordings->first;
    while (recording && (recording->closed || !(by_id ? recording->id == id
                                                      : text_equal(recording->options.name, name))))
        recording = recording->next;
    return recording;
}

static void apply_locked(struct recordings *recordings)
{
    struct wanted_settings *wanted = NULL;
    for (struct recording *recording = recordings->first; recording; recording = recording->next) {
        if (recording->state == RECORDING_RUNNING) {
            recording->wanted_settings =
                (struct wanted_settings){ &recording->options.settings, wanted };
            wanted = &recording->wanted_settings;
        }
    }
    recordings->owner->apply(recordings, wanted);
}

void recordings_apply_settings(struct recordings *recordings)
{
    lock_acquire(recordings->lock);
    apply_locked(recordings);
    lock_release(recordings->lock);
}

static void change_state(struct recordings *recordings, struct recording *recording,
                         enum recording_state state)
{
    lock_acquire(recordings->lock);
    recording->state = state;
    apply_locked(recordings);
    lock_release(recordings->lock);
}

static void start(struct recordings *recordings, struct recording *recording)
{
    if (recordings_any_running(recordings)) {
        recordings->owner->watch_threads(recordings, false);
        rotation_end_chunk(recordings);
    } else {
        recordings->owner->resume(recordings, recording);
        if (!recordings->keeps_spool)
            repository_resume(recordings->repository);
    }
    /* The first recording after an exec also gets the chunks of the program before the exec. */
    recording->first_chunk =
        recordings->any_has_run ? repository_next_chunk(recordings->repository) : 0;
    recordings->any_has_run = true;
    recording->start_ns = clock_monotonic_ns();
    change_state(recordings, recording, RECORDING_RUNNING);
    recordings->owner->watch_threads(recordings, true);
    rotation_begin_chunk(recordings);
}

static int check_room(struct recordings *recordings, struct error *error)
{
    if (recordings->count == MAX_RECORDINGS)
        return error_set(error, ENOSPC, "there are %d recordings already, which is the limit",
                         MAX_RECORDINGS);
    /* Events wait in the spool until the folder is free. */
    int failure = repository_open(recordings->repository, error);
    return failure == -EBUSY ? 0 : failure;
}

static void add(struct recordings *recordings, struct recording *recording)
{
    struct recording **end = &recordings->first;
    while (*end)
        end = &(*end)->next;
    lock_acquire(recordings->lock);
    *end = recording;
    recordings->count++;
    lock_release(recordings->lock);
}

int recording_create(struct recordings *recordings, struct recording_options *options,
                     struct recording **created, struct error *error)
{
    int failure = check_room(recordings, error);
    struct recording *recording = failure ? NULL : heap_alloc(sizeof *recording);
    if (!recording) {
        setting_list_free(&options->settings);
        return failure ? failure : error_set(error, ENOMEM, "out of memory");
    }
    recording->id = ++recordings->last_id;
    recording->options = *options;
    recording->start_ns = clock_monotonic_ns() + options->delay_ns;
    recording->first_chunk = recording->last_chunk = UINT64_MAX;
    if (!options->name[0])
        text_append_number(recording->options.name, RECORDING_NAME_SIZE, recording->id);

    add(recordings, recording);
    if (options->delay_ns)
        recordings_apply_settings(recordings);
    else
        start(recordings, recording);
    *created = recording;
    return 0;
}

int recording_dump(struct recordings *recordings, const struct recording *recording,
                   struct chunk_range limits, const char *path, uint64_t *bytes,
                   struct error *error)
{
    repository_drop_missing(recordings->repository);
    if (recording ? recording->state == RECORDING_RUNNING : recordings_any_running(recordings)) {
        rotation_end_chunk(recordings);
        rotation_begin_chunk(recordings);
    }
    rotation_drop_old_chunks(recordings);
    limits.first = recording ? recording->first_chunk : 0;
    limits.last = recording ? recording->last_chunk : UINT64_MAX;
    if (repository_is_behind(recordings->repository))
        return repository_export_by_recovery(recordings->repository, limits, path, bytes, error);
    return archive_export(&recordings->repository->archive, limits, path, bytes,
                          recordings->keep_up, error);
}

/* Events are turned off before the last flush, so that none is left behind. */
static void stop(struct recordings *recordings, struct recording *only)
{
    /* For the threads that came or went since the last poll. */
    recordings->owner->watch_threads(recordings, false);
    repository_drop_missing(recordings->repository);
    rotation_announce_end(recordings);
    rotation_drop_old_chunks(recordings);
    lock_acquire(recordings->lock);
    for (struct recording *recording = recordings->first; recording; recording = recording->next)
        if (recording == only || (!only && recording->state == RECORDING_RUNNING))
            recording->state = RECORDING_STOPPED;
    apply_locked(recordings);
    lock_release(recordings->lock);

    repository_end_chunk(recordings->repository, !only);
    for (struct recording *recording = recordings->first; recording; recording = recording->next)
        if (recording->state == RECORDING_STOPPED && recording->last_chunk == UINT64_MAX)
            recording->last_chunk = repository_next_chunk(recordings->repository) - 1;
    if (recordings_any_running(recordings)) {
        recordings->owner->watch_threads(recordings, true);
        rotation_begin_chunk(recordings);
    }
}

void recording_stop(struct recordings *recordings, struct recording *recording)
{
    if (recording->state == RECORDING_RUNNING)
        stop(recordings, recording);
    else if (recording->state == RECORDING_DELAYED)
        change_state(recordings, recording, RECORDING_STOPPED);
}

void recordings_stop_all(struct recordings *recordings)
{
    if (recordings_any_running(recordings))
        stop(recordings, NULL);
}

static void unlink_and_free(struct recordings *recordings, struct recording *recording)
{
    struct recording **link = &recordings->first;
    while (*link != recording)
        link = &(*link)->next;
    *link = recording->next;
    recordings->count--;
    setting_list_free(&recording->options.settings);
    heap_free(recording);
}

void recording_close(struct recordings *recordings, struct recording *recording)
{
    recording_stop(recordings, recording);
    recording->closed = recordings->owner->keeps_chunks(recordings, recording);
    if (recording->closed)
        return;
    lock_acquire(recordings->lock);
    unlink_and_free(recordings, recording);
    lock_release(recordings->lock);
    rotation_drop_old_chunks(recordings);
}

/* If its file cannot be written it stays, so that it can be dumped elsewhere. */
static void end_by_itself(struct recordings *recordings, struct recording *recording)
{
    char path[PATH_MAX];
    uint64_t bytes;
    struct error error;
    recording_stop(recordings, recording);
    if (!recordings->owner->final_path(recordings, recording, path))
        return;
    if (recording_dump(recordings, recording, (struct chunk_range){ 0 }, path, &bytes, &error))
        recordings->repository->owner->notice(recordings->repository, NOTICE_CANNOT_DUMP,
                                              error.text, 0);
    else
        recording_close(recordings, recording);
}

static uint64_t next_change_ns(const struct recording *recording)
{
    if (recording->state == RECORDING_DELAYED)
        return recording->start_ns;
    bool ends = recording->state == RECORDING_RUNNING && recording->options.duration_ns;
    return ends ? recording->start_ns + recording->options.duration_ns : UINT64_MAX;
}

uint64_t recordings_keep_time(struct recordings *recordings)
{
    for (struct recording *recording = recordings->first, *next; recording; recording = next) {
        next = recording->next;
        if (next_change_ns(recording) > clock_monotonic_ns())
            continue;
        if (recording->state == RECORDING_DELAYED)
            start(recordings, recording);
        else
            end_by_itself(recordings, recording);
    }
    uint64_t next_ns = UINT64_MAX;
    for (const struct recording *recording = recordings->first; recording;
         recording = recording->next)
        next_ns = MIN(next_ns, next_change_ns(recording));
    return next_ns;
}

void recordings_inherit(struct recordings *recordings)
{
    for (struct recording *recording = recordings->first, *next; recording; recording = next) {
        next = recording->next;
        recording->inherited = true;
        if (recording->state == RECORDING_RUNNING)
            recording->first_chunk = 0;
        else if (recording->state == RECORDING_STOPPED)
            unlink_and_free(recordings, recording);
    }
    rotation_begin_chunk(recordings);
}

void recordings_free(struct recordings *recordings)
{
    while (recordings->first)
        unlink_and_free(recordings, recordings->first);
}

void recordings_backdate(struct recordings *recordings, uint64_t created_ns, bool are_inherited)
{
    for (struct recording *each = recordings->first; each; each = each->next) {
        each->start_ns = created_ns + each->options.delay_ns;
        each->inherited = are_inherited;
    }
}

void recordings_restore(struct recordings *recordings, struct recording *saved)
{
    struct recording *recording =
        recordings->count < MAX_RECORDINGS ? heap_alloc(sizeof *recording) : NULL;
    if (!recording) {
        setting_list_free(&saved->options.settings);
        return;
    }
    *recording = *saved;
    recording->next = NULL;
    recordings->any_has_run |= recording->state != RECORDING_DELAYED;
    add(recordings, recording);
}
