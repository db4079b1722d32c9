#include "tools/fleet/uploader.h"

#include "base/clock.h"
#include "base/hash.h"
#include "base/text.h"
#include "tools/analysis/export/protobuf.h"
#include "tools/analysis/profile/selection.h"
#include "tools/fleet/headers.h"
#include "tools/fleet/labels.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>

#define FIRST_BACKOFF_NS NS_PER_S
#define LAST_BACKOFF_NS (30 * NS_PER_S)

/* Pyroscope's default rate is 4 MB a second, before compression. */
#define NS_PER_BYTE 250

enum { MAX_QUOTED = 400 };

/* Of ExportProfilesServiceResponse, its partial success, and google.rpc.Status. */
enum {
    RESPONSE_PARTIAL_SUCCESS = 1,
    PARTIAL_REJECTED = 1,
    PARTIAL_MESSAGE = 2,
    STATUS_MESSAGE = 2
};

static void compose_url(struct buffer *url, const struct server *server,
                        const struct upload *upload)
{
    buffer_add_text(url, (const char *)server->url.data);
    if (server->kind != SERVER_PYROSCOPE)
        return;
    buffer_add_text(url, strchr(buffer_text(url), '?') ? "&name=" : "?name=");
    labels_add_series_name(url, &server->labels);
    buffer_printf(url, "&format=pprof&spyName=flyrec&from=%" PRId64 "&until=%" PRId64,
                  upload->start_ns, time_after(upload->start_ns, upload->duration_ns));
}

static void add_content_headers(struct buffer *headers, const struct server *server)
{
    bool is_otlp = server->kind == SERVER_OTLP;
    buffer_printf(headers, "Content-Type: application/%s%c",
                  is_otlp ? "x-protobuf" : "octet-stream", '\0');
    if (is_otlp && !server->is_uncompressed)
        buffer_printf(headers, "Content-Encoding: gzip%c", '\0');
}

/* Secrets are hidden before the text is cut, which could halve one. */
static void quote(struct error *remark, const struct server *server, const struct buffer *headers,
                  struct protobuf_value words)
{
    char text[sizeof((struct http_answer *)NULL)->body + 1];
    snprintf(text, sizeof text, "%.*s", (int)words.size,
             words.size ? (const char *)words.bytes : "");
    headers_hide_secrets(headers, (const char *)server->url.data, text);
    const char *line = text_skip_blanks(text);
    if (*line)
        error_format(remark, 0, false, "%s: %.*s", remark->text,
                     (int)MIN(strcspn(line, "\r\n"), MAX_QUOTED), line);
}

static enum upload_outcome judge(const struct server *server, const struct http_answer *answer,
                                 const struct buffer *headers, struct error *remark)
{
    struct protobuf_value body = { 0, answer->body, answer->size };
    long status = answer->status;
    if (status / 100 != 2) {
        error_format(remark, 0, false, "it answered %ld", status);
        quote(remark, server, headers,
              answer->is_protobuf ? protobuf_find(body, STATUS_MESSAGE) : body);
        return status == 429 || (status >= 502 && status <= 504) ? UPLOAD_LATER : UPLOAD_REFUSED;
    }
    struct protobuf_value partial = answer->is_protobuf
                                        ? protobuf_find(body, RESPONSE_PARTIAL_SUCCESS)
                                        : (struct protobuf_value){ 0 };
    bool is_rejected = protobuf_find(partial, PARTIAL_REJECTED).number;
    struct protobuf_value message = protobuf_find(partial, PARTIAL_MESSAGE);
    if (is_rejected || message.size) {
        error_format(remark, 0, false,
                     is_rejected ? "it answered with a partial success, and rejected the profile"
                                 : "it warns");
        quote(remark, server, headers, message);
    }
    return is_rejected ? UPLOAD_REFUSED : UPLOAD_SENT;
}

/* The jitter keeps a fleet from coming back all at once. */
static void schedule(struct uploader *uploader, enum upload_outcome outcome, uint64_t allowed_ns)
{
    uint64_t now_ns = clock_monotonic_ns();
    uint64_t backoff_ns =
        outcome == UPLOAD_LATER
            ? MIN(MAX(2 * uploader->backoff_ns, FIRST_BACKOFF_NS), LAST_BACKOFF_NS)
            : 0;
    uploader->backoff_ns = backoff_ns;
    uploader->allowed_ns = allowed_ns;
    uploader->due_ns =
        MAX(allowed_ns, now_ns + backoff_ns - hash_word(now_ns) % (backoff_ns / 2 + 1));
}

enum upload_outcome uploader_send(struct uploader *uploader, const struct upload *upload,
                                  struct error *remark)
{
    const struct server *server = uploader->server;
    struct buffer url = { 0 }, headers = { 0 };
    struct http_answer answer = { 0 };
    *remark = (struct error){ 0 };
    compose_url(&url, server, upload);
    int failure = headers_expand(&server->headers, &headers, remark) ? -EAGAIN : 0;
    size_t users_size = headers.size;
    add_content_headers(&headers, server);
    if (!failure && (url.failed || headers.failed))
        failure = error_set(remark, EAGAIN, "out of memory");
    if (!failure)
        failure = http_post(
            &uploader->http, server,
            &(struct http_request){ buffer_text(&url), &headers, upload->body, upload->size },
            &answer, remark);
    headers.size = users_size;
    enum upload_outcome outcome = !failure             ? judge(server, &answer, &headers, remark)
                                  : failure == -EAGAIN ? UPLOAD_LATER
                                                       : UPLOAD_REFUSED;
    uint64_t rest_ns =
        outcome == UPLOAD_LATER ? answer.retry_after_ns : upload->raw_size * NS_PER_BYTE;
    schedule(uploader, outcome, clock_monotonic_ns() + rest_ns);
    buffer_free(&url);
    buffer_free(&headers);
    return outcome;
}

void uploader_close(struct uploader *uploader)
{
    http_close(&uploader->http);
}
