#include "tools/fleet/upload.h"

#include "base/clock.h"
#include "base/heap.h"
#include "tools/analysis/export/export.h"
#include "tools/analysis/export/gzip.h"
#include "tools/analysis/export/series.h"

#include <sys/random.h>

/* Pyroscope takes 4 MiB to a profile, but its rate limit never lets more than 2 MB through at once.
 */
enum { MAX_SAMPLES = 16000, MAX_RAW_BYTES = 1800 * 1000 };

static void encode(struct buffer *out, const struct server *server, const struct profile *part)
{
    /* A receiver can tell a repeated request by it. */
    uint8_t id[PROFILE_ID_BYTES];
    buffer_clear(out);
    if (server->kind == SERVER_PYROSCOPE)
        pprof_encode(out, part);
    else
        otlp_encode(out, &server->labels, part, 1,
                    getrandom(id, sizeof id, GRND_NONBLOCK) == sizeof id ? id : NULL);
}

static void compress_in_place(struct buffer *body)
{
    struct buffer packed = { 0 };
    z_stream gzip;
    packed.failed = !gzip_open(&gzip, Z_BEST_SPEED);
    if (!packed.failed)
        gzip_move(&gzip, &packed, body, true);
    deflateEnd(&gzip);
    buffer_free(body);
    *body = packed;
}

struct upload *upload_take(const struct server *server, struct profile *rest)
{
    struct profile part = *rest;
    struct buffer body = { 0 };
    part.count = MIN(part.count, MAX_SAMPLES);
    for (encode(&body, server, &part); body.size > MAX_RAW_BYTES && part.count > 1;
         encode(&body, server, &part))
        part.count = MAX(part.count * (MAX_RAW_BYTES / 4 * 3) / body.size, 1);
    rest->rows += part.count;
    rest->count -= part.count;
    /* Pyroscope takes two profiles of one series and one millisecond for copies. */
    rest->start_ns = time_after(rest->start_ns, NS_PER_MS);

    size_t raw_size = body.size;
    if (!server->is_uncompressed)
        compress_in_place(&body);
    struct upload *upload = body.failed ? NULL : heap_alloc(sizeof *upload + body.size);
    if (upload) {
        *upload = (struct upload){ NULL,          clock_monotonic_ns(),
                                   part.start_ns, part.duration_ns,
                                   raw_size,      body.size };
        memcpy(upload->body, body.data, body.size);
    }
    buffer_free(&body);
    return upload;
}
