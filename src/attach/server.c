#include "attach/server.h"

#include "attach/connection.h"
#include "base/clock.h"
#include "base/file.h"
#include "base/heap.h"

#include <errno.h>
#include <stdatomic.h>
#include <sys/epoll.h>
#include <sys/socket.h>

/* poll and epoll number their events alike. */
static void watch(const struct attach_server *server, int operation, struct pollfd wait)
{
    struct epoll_event event = { (uint32_t)wait.events, { .u64 = server->tag } };
    if (server->epoll && wait.fd >= 0)
        sys_call(SYS_epoll_ctl, server->epoll, operation, wait.fd, &event);
}

static void set_accepting(struct attach_server *server, bool accepting)
{
    if (accepting != server->is_accepting)
        watch(server, accepting ? EPOLL_CTL_ADD : EPOLL_CTL_DEL,
              (struct pollfd){ server->socket.fd, POLLIN, 0 });
    server->is_accepting = accepting;
}

int attach_server_tend(struct attach_server *server)
{
    if (!named_socket_has_name(&server->socket))
        set_accepting(server, false);
    int failure = named_socket_tend(&server->socket, &server->service);
    set_accepting(server, server->socket.is_open);
    return failure;
}

size_t attach_server_waits(const struct attach_server *server,
                           struct pollfd waits[ATTACH_MAX_WAITS])
{
    size_t count = 0;
    waits[count++] = (struct pollfd){ server->is_accepting ? server->socket.fd : -1, POLLIN, 0 };
    for (const struct connection *each = server->connections; each; each = each->next)
        waits[count++] = connection_interest(each);
    return count;
}

uint64_t attach_server_deadline(const struct attach_server *server)
{
    uint64_t deadline_ns = UINT64_MAX;
    for (const struct connection *each = server->connections; each; each = each->next)
        deadline_ns = MIN(deadline_ns, each->deadline_ns);
    return deadline_ns;
}

/* The lease ends while the connection is still listed, so that a fork meanwhile inherits it. */
static void drop(struct attach_server *server, struct connection **link)
{
    struct connection *connection = *link;
    watch(server, EPOLL_CTL_DEL, connection_interest(connection));
    connection_close(connection, &server->service);
    *link = connection->next;
    heap_free(connection);
}

/* At the limit, drops the connection that has stalled the longest. Leases go last. */
static void make_room(struct attach_server *server)
{
    struct connection **oldest = &server->connections;
    size_t count = 0;
    for (struct connection **link = oldest; *link; link = &(*link)->next, count++)
        if ((*link)->deadline_ns <= (*oldest)->deadline_ns)
            oldest = link;
    if (count == ATTACH_MAX_CONNECTIONS)
        drop(server, oldest);
}

/* False if the client has to stay in the queue, for want of a descriptor or memory. */
static bool accept_client(struct attach_server *server)
{
    struct connection *connection = heap_alloc(sizeof *connection);
    int fd = connection
                 ? (int)sys_call(SYS_accept4, server->socket.fd, 0, 0, SOCK_NONBLOCK | SOCK_CLOEXEC)
                 : -ENOMEM;
    if (fd < 0 || !connection_open(connection, fd, &server->service)) {
        heap_free(connection);
        return fd >= 0 || fd == -EAGAIN || fd == -ECONNABORTED;
    }
    make_room(server);
    connection->next = server->connections;
    /* Another thread may fork at any moment, and the child walks the list. The fork is the partner.
     */
    atomic_thread_fence(memory_order_release);
    server->connections = connection;
    watch(server, EPOLL_CTL_ADD, connection_interest(connection));
    return true;
}

void attach_server_serve(struct attach_server *server)
{
    struct pollfd waits[ATTACH_MAX_WAITS];
    sys_call(SYS_ppoll, waits, attach_server_waits(server, waits), &(struct timespec){ 0 }, NULL,
             0);
    /* Read the time before any command runs, so that a slow one does not time other clients out. */
    uint64_t now_ns = clock_monotonic_ns();
    const struct pollfd *wait = waits + 1;
    for (struct connection **link = &server->connections; *link; wait++) {
        struct connection *connection = *link;
        if ((wait->revents && !connection_advance(connection, &server->service)) ||
            connection->deadline_ns <= now_ns) {
            drop(server, link);
            continue;
        }
        if (connection_interest(connection).events != wait->events)
            watch(server, EPOLL_CTL_MOD, connection_interest(connection));
        link = &connection->next;
    }
    if (waits[0].revents)
        set_accepting(server, accept_client(server));
}

void attach_server_hang_up(struct attach_server *server)
{
    while (server->connections)
        drop(server, &server->connections);
}

void attach_server_close(struct attach_server *server)
{
    attach_server_hang_up(server);
    set_accepting(server, false);
    named_socket_close(&server->socket);
}

void attach_server_inherit(struct attach_server *server)
{
    server->socket = (struct named_socket){ 0 };
    server->is_accepting = false;
    for (struct connection *each = server->connections; each; each = each->next)
        connection_inherit(each);
}
