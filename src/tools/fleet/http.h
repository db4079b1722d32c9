/* HTTP by libcurl, with its own checks of certificates and its variables for proxies. It is loaded
 * at the first request. One thread of a process may use it. */
#pragma once

#include "base/error.h"
#include "tools/fleet/server.h"

/* Zero it. It keeps its connection. */
struct http {
    void *handle;
    _Atomic uint64_t
        deadline_ns; /* Unless 0, a request ends within a second of it. Any thread may set it. */
};

struct http_request {
    const char *url;
    const struct buffer *headers; /* Expanded; see tools/fleet/headers.h. */
    const void *body;
    size_t size;
};

struct http_answer {
    long status;
    uint64_t retry_after_ns;
    bool is_protobuf;
    size_t size;
    uint8_t body[4 * KIB]; /* Its start. */
};

/* Succeeds if there was an answer. EAGAIN: there may be one another time. */
int http_post(struct http *http, const struct server *server, const struct http_request *request,
              struct http_answer *answer, struct error *error);

void http_close(struct http *http);
