#include "tools/fleet/http.h"

#include "base/clock.h"
#include "tools/fleet/headers.h"

#define CURL_DISABLE_TYPECHECK
#include <curl/curl.h>
#include <dlfcn.h>
#include <errno.h>

#define CURL_FUNCTIONS(X) \
    X(easy_cleanup)       \
    X(easy_getinfo)       \
    X(easy_init) X(easy_perform) X(easy_setopt) X(easy_strerror) X(slist_append) X(slist_free_all)

#define DECLARE(name) __typeof__(curl_##name) *(name);
#define BIND(name) is_whole = is_whole && (*(void **)&curl.name = dlsym(library, "curl_" #name));

static struct {
    CURL_FUNCTIONS(DECLARE)
} curl;

static int open_handle(struct http *http, struct error *error)
{
    void *library = dlopen("libcurl.so.4", RTLD_NOW);
    bool is_whole = library;
    CURL_FUNCTIONS(BIND)
    if (!is_whole)
        return error_set(error, ENOENT, "%s; install libcurl", dlerror());
    http->handle = curl.easy_init();
    return http->handle ? 0 : error_set(error, EAGAIN, "libcurl did not start");
}

static size_t take_answer(char *bytes, UNUSED size_t one, size_t size, void *context)
{
    struct http_answer *answer = context;
    size_t kept = MIN(size, sizeof answer->body - answer->size);
    memcpy(answer->body + answer->size, bytes, kept);
    answer->size += kept;
    return size;
}

static int is_overdue(void *context, UNUSED curl_off_t a, UNUSED curl_off_t b, UNUSED curl_off_t c,
                      UNUSED curl_off_t d)
{
    uint64_t deadline_ns = ((struct http *)context)->deadline_ns;
    return deadline_ns && clock_monotonic_ns() >= deadline_ns;
}

static void describe_server(struct http *http, const struct server *server)
{
    static const CURLoption files[SERVER_TLS_FILES] = { CURLOPT_CAINFO, CURLOPT_SSLCERT,
                                                        CURLOPT_SSLKEY };
    for (size_t i = 0; i < SERVER_TLS_FILES; i++)
        if (server->tls_files[i].size)
            curl.easy_setopt(http->handle, files[i], server->tls_files[i].data);
    curl.easy_setopt(http->handle, CURLOPT_TIMEOUT_MS, (long)(server->timeout_ns / NS_PER_MS));
    curl.easy_setopt(http->handle, CURLOPT_USERAGENT, "flyrec/" FLYREC_VERSION);
    curl.easy_setopt(http->handle, CURLOPT_NOSIGNAL, 1L);
    curl.easy_setopt(http->handle, CURLOPT_NOPROGRESS, 0L);
    curl.easy_setopt(http->handle, CURLOPT_XFERINFOFUNCTION, is_overdue);
    curl.easy_setopt(http->handle, CURLOPT_XFERINFODATA, http);
    curl.easy_setopt(http->handle, CURLOPT_WRITEFUNCTION, take_answer);
}

static bool is_transient(CURLcode code)
{
    static const CURLcode codes[] = {
        CURLE_COULDNT_RESOLVE_PROXY,
        CURLE_COULDNT_RESOLVE_HOST,
        CURLE_COULDNT_CONNECT,
        CURLE_OPERATION_TIMEDOUT,
        CURLE_SSL_CONNECT_ERROR,
        CURLE_ABORTED_BY_CALLBACK,
        CURLE_GOT_NOTHING,
        CURLE_SEND_ERROR,
        CURLE_RECV_ERROR,
        CURLE_HTTP2,
        CURLE_HTTP2_STREAM,
        CURLE_OUT_OF_MEMORY,
    };
    for (size_t i = 0; i < COUNT_OF(codes); i++)
        if (code == codes[i])
            return true;
    return false;
}

static void read_answer(struct http *http, struct http_answer *answer)
{
    curl_off_t seconds = 0;
    const char *type = NULL;
    curl.easy_getinfo(http->handle, CURLINFO_RESPONSE_CODE, &answer->status);
    curl.easy_getinfo(http->handle, CURLINFO_RETRY_AFTER, &seconds);
    curl.easy_getinfo(http->handle, CURLINFO_CONTENT_TYPE, &type);
    answer->retry_after_ns = (uint64_t)MIN(MAX(seconds, 0), INT32_MAX) * NS_PER_S;
    answer->is_protobuf = type && strstr(type, "protobuf");
}

/* Redirections are not followed: they would take the headers to another address. */
int http_post(struct http *http, const struct server *server, const struct http_request *request,
              struct http_answer *answer, struct error *error)
{
    int failure = http->handle ? 0 : open_handle(http, error);
    if (failure)
        return failure;
    char cause[CURL_ERROR_SIZE] = "";
    struct curl_slist *headers = curl.slist_append(NULL, "Expect:");
    bool is_whole = headers;
    FOR_EACH_HEADER (line, request->headers)
        is_whole = is_whole && curl.slist_append(headers, line);
    *answer = (struct http_answer){ 0 };
    describe_server(http, server);
    curl.easy_setopt(http->handle, CURLOPT_URL, request->url);
    curl.easy_setopt(http->handle, CURLOPT_HTTPHEADER, headers);
    curl.easy_setopt(http->handle, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)request->size);
    curl.easy_setopt(http->handle, CURLOPT_POSTFIELDS, request->body);
    curl.easy_setopt(http->handle, CURLOPT_WRITEDATA, answer);
    curl.easy_setopt(http->handle, CURLOPT_ERRORBUFFER, cause);
    CURLcode code = is_whole ? curl.easy_perform(http->handle) : CURLE_OUT_OF_MEMORY;
    if (is_whole)
        read_answer(http, answer);
    curl.easy_setopt(http->handle, CURLOPT_ERRORBUFFER, NULL);
    curl.easy_setopt(http->handle, CURLOPT_HTTPHEADER, NULL);
    curl.slist_free_all(headers);
    /* A status counts even if the rest of the answer was lost. */
    if (answer->status >= 200)
        return 0;
    return error_set(error, is_transient(code) ? EAGAIN : EIO, "%s",
                     code == CURLE_ABORTED_BY_CALLBACK ? "it did not answer in time"
                     : *cause                          ? cause
                                                       : curl.easy_strerror(code));
}

void http_close(struct http *http)
{
    if (http->handle)
        curl.easy_cleanup(http->handle);
    http->handle = NULL;
}
