/* The bodies of requests: one profile each, within what Pyroscope takes by default. An OTLP
 * receiver may be Pyroscope, or pass them on to it. */
#pragma once

#include "tools/fleet/server.h"

struct profile;

enum { UPLOAD_MAX_DEPTH = 1000 };

struct upload {
    struct upload *next;
    uint64_t made_ns; /* Monotonic. */
    int64_t start_ns;
    uint64_t duration_ns;
    size_t raw_size, size;
    uint8_t body[];
};

/* Takes rows off the front of a profile, as many as fit. Free it with heap_free. NULL when out of
 * memory. */
struct upload *upload_take(const struct server *server, struct profile *rest);
