#include "tools/watch/pusher.h"

#include "base/clock.h"
#include "base/heap.h"
#include "tools/analysis/export/series.h"

/* Beyond this, profiles are queued before their time. */
#define MAX_SERIES_BYTES (32 * MIB)

struct pusher {
    const struct server *server;
    struct push_tally *tally;
    struct upload_queue *queue;
    struct series series; /* Since the last push. */
};

static void begin_series(struct pusher *pusher, int64_t begin_ns)
{
    series_free(&pusher->series);
    pusher->series = (struct series){ begin_ns, .max_depth = UPLOAD_MAX_DEPTH };
}

struct pusher *pusher_open(const struct upload_queue_spec *spec)
{
    struct pusher *pusher = heap_alloc(sizeof *pusher);
    if (!pusher || !(pusher->queue = upload_queue_open(spec))) {
        heap_free(pusher);
        return NULL;
    }
    pusher->server = spec->server;
    pusher->tally = spec->tally;
    begin_series(pusher, (int64_t)clock_wall_ns());
    return pusher;
}

void pusher_push(struct pusher *pusher)
{
    struct series *series = &pusher->series;
    series->end_ns = (int64_t)clock_wall_ns();
    series->begin_ns = MIN(series->begin_ns, series->end_ns);
    series_finish(series);
    for (struct profile profile = { 0 }; series_next(series, &profile);) {
        for (struct profile rest = profile; rest.count;) {
            struct upload *upload = upload_take(pusher->server, &rest);
            if (upload)
                upload_queue_add(pusher->queue, upload);
            else
                pusher->tally->dropped++;
        }
    }
    begin_series(pusher, series->end_ns);
}

static size_t footprint(const struct series *series)
{
    return series->rows.size + dict_footprint(&series->row_numbers) +
           dict_footprint(&series->table.stack_numbers) +
           dict_footprint(&series->table.functions.names);
}

/* A JVM's own CPU samples would repeat ours. */
bool pusher_add(struct pusher *pusher, struct jfr_chunk *chunk, const uint8_t *first,
                bool is_of_jvm)
{
    static const struct selection everything;
    struct selector selector;
    bool is_added =
        selector_open_chunk(&selector, &everything, chunk) &&
        series_add(&pusher->series, &selector, first, is_of_jvm ? 1 << PROFILE_ALLOCATED : ~0U);
    selector_close(&selector);
    if (footprint(&pusher->series) > MAX_SERIES_BYTES)
        pusher_push(pusher);
    return is_added;
}

void pusher_close(struct pusher *pusher, uint64_t deadline_ns)
{
    pusher_push(pusher);
    upload_queue_close(pusher->queue, deadline_ns);
    series_free(&pusher->series);
    heap_free(pusher);
}
