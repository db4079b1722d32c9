#include "tools/client/client.h"

#include "base/clock.h"
#include "base/output.h"
#include "base/text.h"

#include <errno.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/stat.h>

#define MAX_REPLY_BYTES (256 * MIB)

enum { LOOK_AGAIN_MS = 100 };

struct exchange {
    const struct target *target;
    uint64_t deadline_ns;
    struct reply *reply;
    struct error *error;
    bool is_proxied;
};

void client_add_separated(struct buffer *command, const char *separator, const char *start,
                          const char *rest)
{
    buffer_printf(command, "%s'%s", command->size ? separator : "", start);
    for (const char *at = rest; *at; at++)
        buffer_printf(command, *at == '\'' ? "'\"%c\"'" : "%c", *at);
    buffer_add_byte(command, '\'');
}

void client_add_word(struct buffer *command, const char *start, const char *rest)
{
    client_add_separated(command, " ", start, rest);
}

int target_refuse_if_stopped(const struct target *target, struct error *error)
{
    return target->stopped
               ? error_set(error, EAGAIN,
                           "process %d is stopped, and cannot answer until it continues",
                           target->pid)
               : 0;
}

static int await(const struct exchange *exchange, short event)
{
    struct target now;
    int pid = exchange->target->pid;
    while (clock_monotonic_ns() < exchange->deadline_ns) {
        if (poll(&(struct pollfd){ exchange->reply->connection, event, 0 }, 1, LOOK_AGAIN_MS) > 0)
            return 0;
        int failure = target_find(pid, &now, exchange->error);
        if (failure ||
            (!exchange->is_proxied && (failure = target_refuse_if_stopped(&now, exchange->error))))
            return failure;
    }
    return error_set(exchange->error, ETIMEDOUT, "process %d does not answer", pid);
}

/* If the process stops reading the request, its reply says why. */
static int send_request(const struct exchange *exchange, const struct request *request)
{
    const char *fields[FIELD_COUNT] = { PROTOCOL_VERSION, request->operation, request->command,
                                        request->folder, request->undo };
    struct buffer bytes = { 0 };
    for (size_t i = 0; i < FIELD_COUNT; i++)
        buffer_printf(&bytes, "%s%c", fields[i] ? fields[i] : "", '\0');
    int failure = bytes.failed ? error_set(exchange->error, ENOMEM, "out of memory") : 0;
    for (size_t at = 0; !failure && at < bytes.size;) {
        ssize_t sent =
            send(exchange->reply->connection, bytes.data + at, bytes.size - at, MSG_NOSIGNAL);
        if (sent >= 0)
            at += (size_t)sent;
        else if (errno == EAGAIN)
            failure = await(exchange, POLLOUT);
        else
            break;
    }
    buffer_free(&bytes);
    return failure;
}

static ssize_t receive_some(struct reply *reply)
{
    char bytes[16 * KIB];
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(int))];
    struct iovec part = { bytes, sizeof bytes };
    struct msghdr message = { .msg_iov = &part,
                              .msg_iovlen = 1,
                              .msg_control = control,
                              .msg_controllen = reply->file < 0 ? CMSG_LEN(sizeof(int)) : 0 };
    ssize_t got = recvmsg(reply->connection, &message, MSG_CMSG_CLOEXEC);
    if (got <= 0)
        return got ? -errno : 0;
    const struct cmsghdr *header = CMSG_FIRSTHDR(&message);
    if (header && header->cmsg_type == SCM_RIGHTS && header->cmsg_len == CMSG_LEN(sizeof(int)))
        memcpy(&reply->file, CMSG_DATA(header), sizeof(int));
    buffer_add(&reply->text, bytes, (size_t)got);
    return got;
}

static int receive_reply(const struct exchange *exchange)
{
    struct buffer *text = &exchange->reply->text;
    int pid = exchange->target->pid;
    for (ssize_t got = 1; got > 0 || got == -EAGAIN; got = receive_some(exchange->reply)) {
        int failure = await(exchange, POLLIN);
        if (failure)
            return failure;
        if (text->failed || text->size > MAX_REPLY_BYTES)
            return error_set(exchange->error, E2BIG, "the reply of process %d is too long", pid);
    }
    const char *start = buffer_text(text);
    const char *newline = strchr(start, '\n');
    if (!newline)
        return error_set(exchange->error, EPROTO, "process %d hung up without an answer", pid);
    exchange->reply->failed = !text_starts_with(start, "0\n");
    text->size -= (size_t)(newline + 1 - start);
    memmove(text->data, newline + 1, text->size);
    return 0;
}

int client_ask(const struct target *target, const struct request *request, struct reply *reply,
               struct error *error)
{
    *reply = (struct reply){ .file = -1, .connection = -1 };
    reply->connection =
        request->is_for_jvm ? target_connect_jvm(target, error) : target_connect(target, error);
    struct exchange exchange = { target, UINT64_MAX, reply, error,
                                 target_is_proxied(target, reply->connection) };
    int failure = exchange.is_proxied ? 0 : target_refuse_if_stopped(target, error);
    if (failure || reply->connection < 0)
        return failure ? failure : reply->connection;
    if (request->patience_ms)
        exchange.deadline_ns = clock_monotonic_ns() + (uint64_t)request->patience_ms * NS_PER_MS;
    failure = send_request(&exchange, request);
    return failure ? failure : receive_reply(&exchange);
}

void reply_add_printable(struct buffer *out, struct buffer *text)
{
    const char *bytes = buffer_text(text);
    for (size_t at = 0, length; at < text->size; at += length) {
        length = strcspn(bytes + at, "\t\n");
        if (bytes[at] == '\t' || bytes[at] == '\n')
            buffer_add(out, bytes + at, length = 1);
        else
            text_add_printable(out, bytes + at, length = MAX(length, 1));
    }
    if (out->size && out->data[out->size - 1] != '\n')
        buffer_add_byte(out, '\n');
}

int reply_print(struct reply *reply, int fd)
{
    struct buffer safe = { 0 };
    reply_add_printable(&safe, &reply->text);
    int failure = safe.failed ? -ENOMEM : file_write(fd, safe.data, safe.size);
    buffer_free(&safe);
    return failure;
}

int reply_save(const struct reply *reply, const char *path, struct error *error)
{
    struct stat status;
    if (reply->file < 0 || fstat(reply->file, &status) || !S_ISREG(status.st_mode))
        return error_set(error, EPROTO, "cannot write %s: the process sent no file", path);
    struct output output;
    int failure = output_open(&output, path, error);
    if (failure)
        return failure;
    failure = output_copy(&output, reply->file, 0, (uint64_t)status.st_size);
    if (!failure)
        return output_commit(&output, error);
    output_discard(&output);
    return error_system(error, -failure, "cannot write %s", path);
}

void reply_free(struct reply *reply)
{
    buffer_free(&reply->text);
    file_close(reply->file);
    file_close(reply->connection);
}
