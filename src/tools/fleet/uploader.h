/* Sends uploads one at a time, and knows when the next attempt is due. */
#pragma once

#include "tools/fleet/http.h"
#include "tools/fleet/upload.h"

/* Set the server, and zero the rest. */
struct uploader {
    const struct server *server;
    struct http http;
    uint64_t allowed_ns; /* Monotonic: the server's rate, or its Retry-After, allows none before. */
    uint64_t due_ns;     /* The same with our own backoff. */
    uint64_t backoff_ns;
};

enum upload_outcome {
    UPLOAD_SENT,
    UPLOAD_REFUSED, /* It must not be sent again. */
    UPLOAD_LATER,
};

/* `remark` says what went wrong, or what the server warns of; else it is empty. It holds no secret.
 */
enum upload_outcome uploader_send(struct uploader *uploader, const struct upload *upload,
                                  struct error *remark);

void uploader_close(struct uploader *uploader);
