#include "attach/connection.h"

#include "base/clock.h"
#include "base/file.h"

#include <errno.h>
#include <sys/socket.h>

/* For the whole request, and again for the whole reply. */
#define PATIENCE_NS (10 * NS_PER_S)
#define READ_BYTES (16 * KIB)

/* `file` goes along unless it is negative. */
static long send_bytes(int fd, const void *bytes, size_t size, int file)
{
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof file)] = "";
    struct iovec part = { (void *)bytes, size };
    struct msghdr message = { .msg_iov = &part, .msg_iovlen = 1 };
    if (file >= 0) {
        message.msg_control = control;
        message.msg_controllen = sizeof control;
        struct cmsghdr *header = CMSG_FIRSTHDR(&message);
        header->cmsg_len = CMSG_LEN(sizeof file);
        header->cmsg_level = SOL_SOCKET;
        header->cmsg_type = SCM_RIGHTS;
        memcpy(CMSG_DATA(header), &file, sizeof file);
    }
    return sys_call(SYS_sendmsg, fd, &message, MSG_NOSIGNAL);
}

bool connection_open(struct connection *connection, int fd, const struct attach_service *service)
{
    static const char refusal[] = "-1\nOnly the process's own user and root may give commands.\n";
    *connection = (struct connection){ .fd = fd,
                                       .deadline_ns = clock_monotonic_ns() + PATIENCE_NS,
                                       .answer.file = -1 };
    struct ucred *client = &connection->client;
    socklen_t size = sizeof *client;
    if (sys_call(SYS_getsockopt, fd, SOL_SOCKET, SO_PEERCRED, client, &size) == 0 &&
        (client->uid == 0 || client->uid == service_user(service)))
        return true;
    send_bytes(fd, refusal, sizeof refusal - 1, -1);
    file_close(fd);
    return false;
}

struct pollfd connection_interest(const struct connection *connection)
{
    /* A lease waits only for a hang-up, which poll reports without being asked. */
    static const short events[] = {
        [CONNECTION_READING] = POLLIN, [CONNECTION_WRITING] = POLLOUT, [CONNECTION_LEASED] = 0
    };
    return (struct pollfd){ connection->fd, events[connection->state], 0 };
}

/* This and read_request return false when the connection is over. */
static bool write_reply(struct connection *connection)
{
    struct answer *answer = &connection->answer;
    long sent =
        send_bytes(connection->fd, answer->bytes.data + connection->sent,
                   answer->bytes.size - connection->sent, connection->sent ? -1 : answer->file);
    if (sent < 0)
        return sent == -EAGAIN;
    connection->sent += (size_t)sent;
    if (connection->sent < answer->bytes.size)
        return true;
    if (!answer->undo[0])
        return false;
    sys_call(SYS_shutdown, connection->fd, SHUT_WR);
    connection->state = CONNECTION_LEASED;
    connection->deadline_ns = UINT64_MAX;
    return true;
}

static bool read_request(struct connection *connection, const struct attach_service *service)
{
    do {
        uint8_t *room = buffer_reserve(&connection->request, READ_BYTES);
        long got = room ? sys_call(SYS_read, connection->fd, room, READ_BYTES) : -ENOMEM;
        if (got <= 0)
            return got == -EAGAIN;
        connection->request.size += (size_t)got;
    } while (!request_answer(service, &connection->client, connection->fd, &connection->request,
                             &connection->answer));
    buffer_free(&connection->request);
    connection->state = CONNECTION_WRITING;
    connection->deadline_ns = clock_monotonic_ns() + PATIENCE_NS;
    return !connection->answer.bytes.failed && write_reply(connection);
}

bool connection_advance(struct connection *connection, const struct attach_service *service)
{
    if (connection->state == CONNECTION_READING)
        return read_request(connection, service);
    return connection->state == CONNECTION_WRITING && write_reply(connection);
}

void connection_close(struct connection *connection, const struct attach_service *service)
{
    if (connection->answer.undo[0])
        request_undo(service, connection->answer.undo);
    connection->answer.undo[0] = '\0';
    file_close(connection->fd);
    file_close(connection->answer.file);
    buffer_free(&connection->request);
    buffer_free(&connection->answer.bytes);
}

void connection_inherit(struct connection *connection)
{
    /* The descriptors are in a table that fork did not copy, and a buffer may be half grown. */
    connection->fd = connection->answer.file = -1;
    connection->request = connection->answer.bytes = (struct buffer){ 0 };
    connection->deadline_ns = 0;
}
