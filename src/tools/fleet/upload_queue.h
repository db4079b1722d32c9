/* Uploads wait here for a thread that sends them, so that a server holds nobody else up. */
#pragma once

#include "tools/fleet/uploader.h"

#define UPLOAD_QUEUE_BYTES (16 * MIB)

/* In profiles. Each is in one of the first four. */
struct push_tally {
    _Atomic uint64_t sent, refused, dropped, waiting;
    _Atomic uint64_t sent_bytes;
    char remark[sizeof((struct error *)NULL)->text]; /* The last. Its last byte stays 0. */
};

struct upload_queue_spec {
    const struct server *server;
    uint64_t max_age_ns;
    struct push_tally *tally;
    /* Hears when trouble begins and ends, on the queue's thread. */
    void (*tell)(void *context, const char *text);
    void *context;
};

struct upload_queue;

/* NULL if its thread cannot start. */
struct upload_queue *upload_queue_open(const struct upload_queue_spec *spec);

/* Takes the upload over. The oldest make room for it. */
void upload_queue_add(struct upload_queue *queue, struct upload *upload);

/* Sends what it can until that monotonic time, drops the rest, and frees the queue. */
void upload_queue_close(struct upload_queue *queue, uint64_t deadline_ns);

/* Counts one attempt. The caller counts what waits or is dropped. */
void push_tally_note(struct push_tally *tally, const struct upload *upload,
                     enum upload_outcome outcome, const struct error *remark);

/* Adds a sentence such as "sent 3 profiles (12 kB) to http://host; 1 was refused: ...". */
void push_tally_describe(struct buffer *out, const struct push_tally *tally,
                         const struct server *server);
