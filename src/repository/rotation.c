#include "repository/rotation.h"

#include "base/clock.h"
#include "repository/allowance.h"

/* Data is kept and dropped in whole chunks, so each limit is spread over this many. */
enum { CHUNKS_PER_LIMIT = 4 };

#define SMALLEST_CHUNK_BYTES (64 * KIB)
#define OLDEST_CHUNK_NS (60 * NS_PER_S)

/* An allowance has to cover the growing chunk too. */
static uint64_t size_limit(const struct recordings *recordings, const struct recording *recording)
{
    uint64_t allowed = recording->options.for_launcher ? recordings->repository->allowance : 0;
    return allowed ? MIN(recording->options.max_bytes, allowed - allowed / CHUNKS_PER_LIMIT)
                   : recording->options.max_bytes;
}

static void set_chunk_limit(struct recordings *recordings)
{
    uint64_t bytes = recordings->max_chunk_bytes;
    for (const struct recording *each = recordings->first; each; each = each->next)
        if (each->state == RECORDING_RUNNING && each->options.max_bytes)
            bytes = MIN(bytes,
                        MAX(size_limit(recordings, each) / CHUNKS_PER_LIMIT, SMALLEST_CHUNK_BYTES));
    recordings->repository->max_chunk_bytes = bytes;
}

static uint64_t chunk_age_limit_ns(struct recordings *recordings)
{
    uint64_t ns = OLDEST_CHUNK_NS;
    for (const struct recording *each = recordings->first; each; each = each->next)
        if (each->state == RECORDING_RUNNING && each->options.max_age_ns)
            ns = MIN(ns, MAX(each->options.max_age_ns / CHUNKS_PER_LIMIT, NS_PER_S / 2));
    return ns;
}

void rotation_begin_chunk(struct recordings *recordings)
{
    recordings->begin_is_unannounced = true;
    set_chunk_limit(recordings);
}

void rotation_announce_begin(struct recordings *recordings)
{
    if (recordings->begin_is_unannounced)
        recordings->owner->chunk_begins(recordings);
    recordings->begin_is_unannounced = false;
}

void rotation_announce_end(struct recordings *recordings)
{
    repository_open(recordings->repository, NULL);
    rotation_announce_begin(recordings);
    recordings->owner->before_flush(recordings);
    recordings->owner->chunk_ends(recordings, false);
}

void rotation_end_chunk(struct recordings *recordings)
{
    rotation_announce_end(recordings);
    repository_end_chunk(recordings->repository, false);
}

bool rotation_is_due(struct recordings *recordings)
{
    return repository_chunk_age_ns(recordings->repository) >= chunk_age_limit_ns(recordings);
}

void rotation_flush(struct recordings *recordings)
{
    uint64_t next_chunk = repository_next_chunk(recordings->repository);
    rotation_announce_begin(recordings);
    recordings->owner->before_flush(recordings);
    uint64_t allowance = recordings->repository->allowance;
    recordings->repository->allowance = allowance_read(repository_folder(recordings->repository));
    set_chunk_limit(recordings);
    if (rotation_is_due(recordings)) {
        rotation_end_chunk(recordings);
        rotation_begin_chunk(recordings);
    } else if (repository_flush(recordings->repository) == 0 &&
               repository_next_chunk(recordings->repository) != next_chunk) {
        /* A chunk that fills up cannot wait for its closing events, so they go into the next. */
        recordings->owner->chunk_ends(recordings, true);
        rotation_begin_chunk(recordings);
    }
    /* Not on every flush: after months there are thousands to look through. */
    if (repository_next_chunk(recordings->repository) != next_chunk ||
        recordings->repository->allowance != allowance)
        rotation_drop_old_chunks(recordings);
}

static bool is_held(uint64_t number, void *context)
{
    const struct recordings *recordings = context;
    const struct recording *each = recordings->first;
    while (each && (number < each->first_chunk || number > each->last_chunk))
        each = each->next;
    return each != NULL;
}

void rotation_drop_old_chunks(struct recordings *recordings)
{
    uint64_t now_ns = clock_wall_ns();
    for (struct recording *each = recordings->first; each; each = each->next) {
        if (each->state == RECORDING_DELAYED)
            continue;
        /* One that has stopped no longer ages. */
        uint64_t max_age_ns = each->state == RECORDING_RUNNING ? each->options.max_age_ns : 0;
        struct chunk_range range = {
            .first = each->first_chunk,
            .last = each->last_chunk,
            .begin_ns = max_age_ns ? now_ns - MIN(max_age_ns, now_ns) : 0,
            .max_bytes = size_limit(recordings, each),
        };
        each->first_chunk = archive_first_within(&recordings->repository->archive, range);
    }
    archive_keep_only(&recordings->repository->archive, is_held, recordings);
}
