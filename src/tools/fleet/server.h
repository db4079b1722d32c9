/* A profile server, as the options and the environment describe it. */
#pragma once

#include "base/buffer.h"
#include "base/dict.h"

struct arguments;

enum server_kind { SERVER_NONE, SERVER_PYROSCOPE, SERVER_OTLP };

enum { SERVER_CERTIFICATE, SERVER_CLIENT_CERTIFICATE, SERVER_CLIENT_KEY, SERVER_TLS_FILES };

/* Zeroed, there is none. */
struct server {
    enum server_kind kind;
    struct buffer url;     /* Of a request, with its NUL. It may hold secrets. */
    char shown[256];       /* It holds none. */
    struct dict labels;    /* See tools/fleet/labels.h. */
    struct buffer headers; /* See tools/fleet/headers.h. */
    struct buffer tls_files[SERVER_TLS_FILES]; /* Absolute paths with their NULs, or empty. */
    bool is_uncompressed;
    uint64_t timeout_ns, interval_ns;
};

enum server_option {
    SERVER_OPTION_PYROSCOPE,
    SERVER_OPTION_OTLP,
    SERVER_OPTION_SERVICE,
    SERVER_OPTION_LABEL,
    SERVER_OPTION_HEADER,
    SERVER_OPTION_INTERVAL,
    SERVER_OPTION_COUNT,
};

/* clang-format off */
#define SERVER_OPTIONS \
    { "pyroscope", 0, "URL", "Send profiles to this Pyroscope server", NULL }, \
    { "otlp", 0, "URL|env", "Send profiles to this OTLP/HTTP receiver, or to the one in the OTEL_ variables", NULL }, \
    { "service", 0, "NAME", "The service that they are of (OTEL_SERVICE_NAME, or the program's name)", NULL }, \
    { "label", 0, "KEY=VALUE", "A label for all profiles; may be repeated", NULL }, \
    { "header", 0, "NAME:VALUE|@FILE", "A header for each request, or a file of them, as for secrets; may be repeated", &complete_files }, \
    { "push-interval", 0, "TIME", "The time that one profile covers (10s)", NULL }
/* clang-format on */

/* The command has SERVER_OPTIONS from index `first` on. It blots secrets out of the process's
 * arguments, complains, and returns the exit status. Free the server either way. */
int server_from_options(struct server *server, const struct arguments *arguments, size_t first);

/* Once that is known; the program's name serves unless the service has one. Returns the exit
 * status. */
int server_name_program(struct server *server, const char *program);

void server_free(struct server *server);
