#include "tools/fleet/server.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"
#include "base/units.h"
#include "tools/cli/command.h"
#include "tools/cli/message.h"
#include "tools/fleet/headers.h"
#include "tools/fleet/labels.h"
#include "tools/fleet/variables.h"

#include <errno.h>
#include <stdio.h>
#include <strings.h>
#include <unistd.h>

#define OTLP_PATH "/v1development/profiles"
#define PYROSCOPE_PATH "/ingest"

/* So that `ps` does not show it. */
static void blot(const char *text, size_t size)
{
    memset((char *)text, '*', size);
}

struct url_parts {
    const char *user, *host, *path, *query; /* Each ends where the next begins. */
};

static bool split_url(const char *url, struct url_parts *parts)
{
    if (strncasecmp(url, "http://", strlen("http://")) != 0 &&
        strncasecmp(url, "https://", strlen("https://")) != 0)
        return false;
    parts->user = strstr(url, "://") + strlen("://");
    parts->path = parts->user + strcspn(parts->user, "/?");
    parts->query = parts->path + strcspn(parts->path, "?");
    const char *sign = memrchr(parts->user, '@', (size_t)(parts->path - parts->user));
    parts->host = sign ? sign + 1 : parts->user;
    const char *at = url;
    while ((uint8_t)*at > ' ' && *at != '#')
        at++;
    /* An @ further on belongs to a password with a slash in it, which messages would show. */
    return !*at && parts->host < parts->path && !strchr(parts->path, '@');
}

/* `path` is added unless the URL ends in it. */
static int read_url(struct server *server, const char *url, const char *path, bool is_argument,
                    struct error *error)
{
    struct url_parts parts;
    if (!split_url(url, &parts))
        return error_set(error, EINVAL,
                         "the server's address must be http://HOST[:PORT][/PATH] or the same with "
                         "https, with any blank, # or further @ written as %%XX");
    buffer_add(&server->url, url, (size_t)(parts.query - url));
    while (*path && text_ends_with(buffer_text(&server->url), "/"))
        server->url.size--;
    if (!text_ends_with(buffer_text(&server->url), path))
        buffer_add_text(&server->url, path);
    buffer_add(&server->url, parts.query, strlen(parts.query) + 1);
    snprintf(server->shown, sizeof server->shown, "%.*s%.*s", (int)(parts.user - url), url,
             (int)(parts.path - parts.host), parts.host);
    if (is_argument) {
        blot(parts.user, (size_t)(parts.host - parts.user));
        blot(parts.query, strlen(parts.query));
    }
    return 0;
}

static int read_otlp_endpoint(struct server *server, struct error *error)
{
    const char *protocol = otlp_variable("PROTOCOL");
    const char *endpoint = otlp_variable("ENDPOINT");
    if (protocol && text_equal(protocol, "grpc"))
        return error_set(error, ENOTSUP,
                         "the OTEL_ variables ask for gRPC, and flyrec sends http/protobuf; give "
                         "--otlp the receiver's HTTP address, usually on port 4318");
    if (!endpoint)
        return error_set(
            error, EINVAL,
            "--otlp env needs OTEL_EXPORTER_OTLP_ENDPOINT or OTEL_EXPORTER_OTLP_PROFILES_ENDPOINT");
    return read_url(server, endpoint,
                    variable("OTEL_EXPORTER_OTLP_PROFILES_ENDPOINT") ? "" : OTLP_PATH, false,
                    error);
}

/* `given` may be NULL. */
static int read_tls_file(struct buffer *file, const char *given, const char *folder,
                         struct error *error)
{
    char path[PATH_MAX];
    if (!given)
        return 0;
    if (!path_resolve(path, folder, given) || access(path, R_OK))
        return error_system(error, errno, "cannot read %s, which a variable names for TLS", given);
    buffer_clear(file);
    buffer_add(file, path, strlen(path) + 1);
    return 0;
}

static int read_otlp_variables(struct server *server, const char *folder, struct error *error)
{
    static const char *const names[SERVER_TLS_FILES] = { "CERTIFICATE", "CLIENT_CERTIFICATE",
                                                         "CLIENT_KEY" };
    for (size_t i = 0; i < SERVER_TLS_FILES; i++)
        if (read_tls_file(&server->tls_files[i], otlp_variable(names[i]), folder, error))
            return -error->code;
    const char *compression = otlp_variable("COMPRESSION");
    const char *timeout = otlp_variable("TIMEOUT");
    uint64_t ms;
    server->is_uncompressed = compression && text_is_word(compression, "none");
    if (timeout && count_parse(timeout, 0, INT32_MAX, &ms, error))
        return error_set(error, EINVAL, "OTEL_EXPORTER_OTLP_TIMEOUT, in milliseconds: %s",
                         error->text);
    if (timeout)
        server->timeout_ns = (ms ? ms : INT32_MAX) * NS_PER_MS;
    return headers_add_otlp_variable(&server->headers, error);
}

static int read_repeated(struct server *server, const struct arguments *arguments, size_t first,
                         const char *folder, struct error *error)
{
    int failure = 0;
    for (size_t i = 0; i < arguments->given_count && !failure; i++) {
        const char *value = arguments->given[i].value;
        size_t option = arguments->given[i].index - first;
        if (option == SERVER_OPTION_LABEL) {
            failure =
                labels_add_option(&server->labels, value, server->kind == SERVER_PYROSCOPE, error);
        } else if (option == SERVER_OPTION_HEADER && *value == '@') {
            failure = headers_add_file(&server->headers, folder, value + 1, error);
        } else if (option == SERVER_OPTION_HEADER &&
                   !(failure = headers_add(&server->headers, value, "--header", error))) {
            const char *secret = strchr(value, ':') + 1;
            blot(secret, strlen(secret));
        }
    }
    return failure;
}

static int read_server(struct server *server, const struct arguments *arguments, size_t first,
                       struct error *error)
{
    const char *const *values = arguments->values + first;
    const char *otlp = values[SERVER_OPTION_OTLP];
    char folder[PATH_MAX];
    if (!getcwd(folder, sizeof folder))
        text_copy(folder, sizeof folder, "/");
    *server = (struct server){ otlp ? SERVER_OTLP : SERVER_PYROSCOPE, .timeout_ns = 10 * NS_PER_S,
                               .interval_ns = 10 * NS_PER_S };
    int failure =
        !otlp ? read_url(server, values[SERVER_OPTION_PYROSCOPE], PYROSCOPE_PATH, true, error)
        : text_equal(otlp, "env") ? read_otlp_endpoint(server, error)
                                  : read_url(server, otlp, OTLP_PATH, true, error);
    /* libcurl leaves this variable to its callers. */
    if (!failure && strncasecmp(buffer_text(&server->url), "https", strlen("https")) == 0)
        failure = read_tls_file(&server->tls_files[SERVER_CERTIFICATE], variable("SSL_CERT_FILE"),
                                folder, error);
    if (!failure && otlp)
        failure = read_otlp_variables(server, folder, error);
    if (!failure)
        failure = headers_take_own_variable(&server->headers, error);
    if (!failure)
        failure = labels_add_variables(&server->labels, !otlp, error);
    if (!failure)
        failure = read_repeated(server, arguments, first, folder, error);
    if (!failure && values[SERVER_OPTION_SERVICE])
        failure = labels_set_service(&server->labels, values[SERVER_OPTION_SERVICE], !otlp, error);
    const char *interval = values[SERVER_OPTION_INTERVAL];
    if (!failure && interval && timespan_parse(interval, &server->interval_ns, error))
        return error_set(error, EINVAL, "--push-interval: %s", error->text);
    if (!failure && (server->interval_ns < NS_PER_S || server->interval_ns > 600 * NS_PER_S))
        return error_set(error, EINVAL, "--push-interval must be from 1s to 10m, not %s", interval);
    return failure;
}

int server_from_options(struct server *server, const struct arguments *arguments, size_t first)
{
    const struct command *command = arguments->command;
    size_t servers = 0;
    *server = (struct server){ 0 };
    for (size_t i = 0; i < arguments->given_count; i++)
        servers += arguments->given[i].index - first <= SERVER_OPTION_OTLP;
    if (servers > 1)
        return command_refuse(command, "name one server, with --pyroscope or --otlp");
    for (size_t option = first; !servers && option < first + SERVER_OPTION_COUNT; option++)
        if (arguments->values[option])
            return command_refuse(command, "--%s needs --pyroscope or --otlp",
                                  command->options[option].name);
    struct error error;
    if (!servers)
        headers_take_own_variable(NULL, &error);
    if (!servers || !read_server(server, arguments, first, &error))
        return STATUS_OK;
    return error.code == EINVAL ? command_refuse(command, "%s", error.text)
                                : fail_with(STATUS_FAILED, "%s", error.text);
}

int server_name_program(struct server *server, const char *program)
{
    struct error error;
    if (server->kind &&
        labels_finish(&server->labels, program, server->kind == SERVER_PYROSCOPE, &error))
        return fail_with(STATUS_FAILED, "%s", error.text);
    return server->url.failed || server->headers.failed ? fail_with(STATUS_FAILED, "out of memory")
                                                        : STATUS_OK;
}

void server_free(struct server *server)
{
    buffer_free(&server->url);
    buffer_free(&server->headers);
    dict_free(&server->labels);
    for (size_t i = 0; i < SERVER_TLS_FILES; i++)
        buffer_free(&server->tls_files[i]);
}
