#include "tools/fleet/headers.h"

#include "base/file.h"
#include "base/heap.h"
#include "base/text.h"
#include "tools/analysis/text/escape.h"
#include "tools/fleet/variables.h"

#include <errno.h>
#include <strings.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define TOKEN_CHARACTERS \
    "!#$%&'*+-.^_`|~0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"

enum { MAX_FILE_BYTES = 64 * KIB, SHORTEST_SECRET = 4 };

int headers_add(struct buffer *headers, const char *line, const char *source, struct error *error)
{
    line = text_skip_blanks(line);
    size_t name_size = strspn(line, TOKEN_CHARACTERS);
    const char *colon = text_skip_blanks(line + name_size);
    const char *value = *colon == ':' ? text_skip_blanks(colon + 1) : "";
    size_t size = strlen(value);
    while (size && text_is_blank(value[size - 1]))
        size--;
    if (!name_size || !size || strcspn(value, "\r\n") < size)
        return error_set(error, EINVAL,
                         "a header in %s is not of the form NAME: VALUE, on one line", source);
    buffer_printf(headers, "%.*s: %.*s%c", (int)name_size, line, (int)size, value, '\0');
    return 0;
}

static int add_lines(struct buffer *headers, char *text, const char *source, struct error *error)
{
    int failure = 0;
    for (const char *line; !failure && (line = strsep(&text, "\r\n"));)
        if (*text_skip_blanks(line) && *text_skip_blanks(line) != '#')
            failure = headers_add(headers, line, source, error);
    return failure;
}

static int read_file(struct buffer *headers, const char *path, struct error *error)
{
    struct stat status;
    if (stat(path, &status))
        return error_system(error, errno, "cannot read %s", path);
    if (!S_ISREG(status.st_mode) || status.st_size >= MAX_FILE_BYTES)
        return error_set(error, EFBIG,
                         "cannot take headers from %s: it must be a regular file, below 64 kB",
                         path);
    size_t size_before = headers->size;
    char *text = heap_alloc(MAX_FILE_BYTES);
    ssize_t size = text ? file_read_text(AT_FDCWD, path, text, MAX_FILE_BYTES) : -ENOMEM;
    int failure =
        size < 0 ? error_system(error, (int)-size, "cannot read %s", path)
        : strlen(text) < (size_t)size
            ? error_set(error, EILSEQ, "cannot take headers from %s: save it as UTF-8", path)
            : add_lines(headers,
                        text +
                            (text_starts_with(text, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0),
                        path, error);
    heap_free(text);
    /* It may be in the middle of a renewal, and a request without it would be refused for good. */
    return failure || headers->size > size_before
               ? failure
               : error_set(error, ENODATA, "there is no header in %s", path);
}

int headers_add_file(struct buffer *headers, const char *folder, const char *path,
                     struct error *error)
{
    char whole[PATH_MAX];
    struct buffer read = { 0 };
    int failure = path_resolve(whole, folder, path)
                      ? read_file(&read, whole, error)
                      : error_system(error, ENAMETOOLONG, "cannot read %s", path);
    buffer_free(&read);
    buffer_printf(headers, "@%s%c", whole, '\0');
    return failure;
}

int headers_add_otlp_variable(struct buffer *headers, struct error *error)
{
    struct buffer line = { 0 }, value = { 0 };
    int failure = 0;
    for (const char *list = otlp_variable("HEADERS");
         !failure && variable_next_pair(&list, &line, &value);) {
        buffer_printf(&line, ":%s", buffer_text(&value));
        if (headers_add(headers, buffer_text(&line), "", NULL))
            failure = error_set(error, EINVAL,
                                "OTEL_EXPORTER_OTLP_HEADERS is not of the form NAME=VALUE,...");
    }
    buffer_free(&line);
    buffer_free(&value);
    return failure;
}

int headers_take_own_variable(struct buffer *headers, struct error *error)
{
    char *text = getenv(HEADERS_VARIABLE);
    if (!text)
        return 0;
    size_t size = strlen(text);
    int failure = headers ? add_lines(headers, text, HEADERS_VARIABLE, error) : 0;
    memset(text, '*', size);
    unsetenv(HEADERS_VARIABLE);
    return failure;
}

static bool is_replaced(const struct buffer *headers, const char *header)
{
    FOR_EACH_HEADER (line, headers)
        if (line > header && strncasecmp(line, header, strcspn(header, ":") + 1) == 0)
            return true;
    return false;
}

int headers_expand(const struct buffer *headers, struct buffer *expanded, struct error *error)
{
    struct buffer all = { 0 };
    int failure = 0;
    FOR_EACH_HEADER (line, headers) {
        if (*line != '@')
            buffer_add(&all, line, strlen(line) + 1);
        else if (!failure)
            failure = read_file(&all, line + 1, error);
    }
    buffer_clear(expanded);
    FOR_EACH_HEADER (line, &all)
        if (!is_replaced(&all, line))
            buffer_add(expanded, line, strlen(line) + 1);
    if (!failure && (all.failed || expanded->failed))
        failure = error_set(error, ENOMEM, "out of memory");
    buffer_free(&all);
    return failure;
}

/* It searches the original, since one secret may be a part of another. */
static void hide_words(const char *secrets, size_t size, const char *original, char *text)
{
    for (size_t at = 0, length; at < size; at += length + 1) {
        length = MIN(strcspn(secrets + at, " :&="), size - at);
        for (const char *found = original;
             length >= SHORTEST_SECRET &&
             (found = memmem(found, strlen(found), secrets + at, length));
             found += length)
            memset(text + (found - original), '*', length);
    }
}

/* libcurl decodes them, and sends them in base64. */
static void add_credentials(struct buffer *secrets, const char *user, const char *end)
{
    struct buffer plain = { 0 };
    percent_decode(&plain, user, end);
    if (!strchr(buffer_text(&plain), ':'))
        buffer_add_byte(&plain, ':');
    buffer_printf(secrets, " %.*s %s ", (int)(end - user), user, buffer_text(&plain));
    add_base64(secrets, plain.data, plain.size);
    secrets->failed |= plain.failed;
    buffer_free(&plain);
}

void headers_hide_secrets(const struct buffer *expanded, const char *url, char *text)
{
    struct buffer original = { 0 }, secrets = { 0 };
    buffer_add_text(&original, text);
    FOR_EACH_HEADER (line, expanded)
        buffer_add_text(&secrets, strchr(line, ':'));
    const char *user = strstr(url, "://") + strlen("://");
    if (strchr(user, '@'))
        add_credentials(&secrets, user, strrchr(user, '@'));
    if (strchr(user, '?'))
        buffer_printf(&secrets, " %s", strchr(user, '?') + 1);
    hide_words(buffer_text(&secrets), secrets.size, buffer_text(&original), text);
    if (original.failed || secrets.failed)
        *text = '\0';
    buffer_free(&original);
    buffer_free(&secrets);
}
