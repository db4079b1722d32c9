#include "attach/socket_names.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"

#include <errno.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>

enum { BACKLOG = 64 };

static int look_at(const char *path, struct stat *status)
{
    *status = (struct stat){ 0 };
    return (int)sys_call(SYS_newfstatat, AT_FDCWD, path, status, AT_SYMLINK_NOFOLLOW);
}

static bool is_ours(const struct named_socket *socket, const char *path)
{
    struct stat status;
    return socket->is_open && look_at(path, &status) == 0 && status.st_dev == socket->device &&
           status.st_ino == socket->inode;
}

static int new_socket(void)
{
    return (int)sys_call(SYS_socket, AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
}

static struct sockaddr_un address_of(const char *path)
{
    struct sockaddr_un address = { .sun_family = AF_UNIX };
    text_copy(address.sun_path, sizeof address.sun_path, path);
    return address;
}

/* Whether the socket was left by the program before an exec, or by an earlier process. A live one
 * may be a JVM's, or another pid namespace's. */
static bool is_stale(const struct attach_service *service, const char *path,
                     const struct stat *status)
{
    if (!S_ISSOCK(status->st_mode) ||
        (status->st_uid != (uid_t)sys_call(SYS_geteuid) && status->st_uid != service_user(service)))
        return false;
    struct sockaddr_un address = address_of(path);
    int fd = new_socket();
    bool refused = sys_call(SYS_connect, fd, &address, sizeof address) == -ECONNREFUSED;
    file_close(fd);
    return refused;
}

/* Removes a stale socket, and tells whether the name is then free. */
static bool vacate(const struct attach_service *service, const char *path)
{
    struct stat status;
    return look_at(path, &status) == -ENOENT ||
           (is_stale(service, path, &status) && file_remove(AT_FDCWD, path) == 0);
}

/* Does not ask the loader, because a fork could happen while we hold its lock. */
static bool has_jvm_library(const struct attach_service *service)
{
    enum { OVERLAP = sizeof "/libjvm.so" };
    char text[OVERLAP + 4 * KIB] = "";
    char path[32] = "/proc/";
    if (service_is_own(service))
        text_append(path, sizeof path, "thread-self");
    else
        text_append_number(path, sizeof path, (uint64_t)service->visible_pid);
    text_append(path, sizeof path, "/maps");
    int fd = file_open(AT_FDCWD, path, O_RDONLY, 0);
    bool found = false;
    for (long got; !found && (got = sys_call(SYS_read, fd, text + OVERLAP, 4 * KIB)) > 0;) {
        found = memmem(text, OVERLAP + (size_t)got, "/libjvm.so", OVERLAP - 1) ||
                memmem(text, OVERLAP + (size_t)got, "/libjli.so", OVERLAP - 1);
        memmove(text, text + got, OVERLAP);
    }
    file_close(fd);
    return found;
}

static void choose_names(struct named_socket *socket, const struct attach_service *service)
{
    uint64_t pid = service_is_own(service) ? (uint64_t)sys_pid() : service->process.pid;
    /* A random name, so that nobody can create it before us. */
    uint64_t suffix = clock_monotonic_ns();
    sys_call(SYS_getrandom, &suffix, sizeof suffix, GRND_NONBLOCK);
    text_copy(socket->own, SOCKET_PATH_SIZE, SOCKET_PREFIX);
    text_append_number(socket->own, SOCKET_PATH_SIZE, pid);
    text_copy(socket->jdk, SOCKET_PATH_SIZE, JDK_SOCKET_PREFIX);
    text_append_number(socket->jdk, SOCKET_PATH_SIZE, pid);
    text_copy(socket->spare, SOCKET_PATH_SIZE, socket->own);
    text_append(socket->spare, SOCKET_PATH_SIZE, ".");
    text_append_number(socket->spare, SOCKET_PATH_SIZE, suffix);
    if (service_is_own(service))
        return;
    text_append(socket->spare, SOCKET_PATH_SIZE, SOCKET_PROXY_MARK);
    text_append_number(socket->spare, SOCKET_PATH_SIZE, service->process.start);
    text_append(socket->spare, SOCKET_PATH_SIZE, service->is_outside ? SOCKET_OUTSIDE_MARK : "");
}

static int bind_spare(struct named_socket *socket, const struct attach_service *service)
{
    choose_names(socket, service);
    int fd = new_socket();
    if (fd < 0)
        return fd;
    /* Linux gives the file the mode of the socket, so it is never open to others. */
    struct sockaddr_un address = address_of(socket->spare);
    struct stat status;
    int failure = (int)sys_call(SYS_fchmod, fd, 0600);
    if (failure || (failure = (int)sys_call(SYS_bind, fd, &address, sizeof address))) {
        file_close(fd);
        return failure;
    }
    failure = (int)sys_call(SYS_listen, fd, BACKLOG);
    if (failure || (failure = look_at(socket->spare, &status))) {
        file_remove(AT_FDCWD, socket->spare);
        file_close(fd);
        return failure;
    }
    socket->user = status.st_uid;
    socket->group = status.st_gid;
    socket->is_open = true;
    socket->fd = fd;
    socket->device = status.st_dev;
    socket->inode = status.st_ino;
    return 0;
}

/* jcmd checks the file's owner and group, and a set-group-id folder gives it the wrong group. The
 * file is opened first, because its present owner could put another in its place. */
static void give_to(struct named_socket *socket, const char *path, uid_t user, gid_t group)
{
    if (socket->user == user && socket->group == group)
        return;
    struct stat status = { 0 };
    int fd = file_open(AT_FDCWD, path, O_PATH | O_NOFOLLOW, 0);
    if (fd >= 0 && sys_call(SYS_fstat, fd, &status) == 0 && status.st_dev == socket->device &&
        status.st_ino == socket->inode)
        sys_call(SYS_fchownat, fd, "", user, group, AT_EMPTY_PATH);
    file_close(fd);
    socket->user = user;
    socket->group = group;
}

/* Gives the socket a further name. Unlike a rename, this never replaces an existing file. */
static bool add_name(const char *present, const char *name)
{
    return sys_call(SYS_linkat, AT_FDCWD, present, AT_FDCWD, name, 0) == 0;
}

static void claim_jdk_name(struct named_socket *socket, const struct attach_service *service,
                           const char *present)
{
    if (socket->in_jvm || is_ours(socket, socket->jdk) || !vacate(service, socket->jdk))
        return;
    /* Asked each time: a JVM that is loaded later removes this name as it starts. */
    socket->in_jvm = has_jvm_library(service);
    if (!socket->in_jvm)
        add_name(present, socket->jdk);
}

bool named_socket_has_name(const struct named_socket *socket)
{
    return is_ours(socket, socket->own) || is_ours(socket, socket->spare);
}

int named_socket_tend(struct named_socket *socket, const struct attach_service *service)
{
    bool has_own_name = is_ours(socket, socket->own);
    if (!has_own_name && !is_ours(socket, socket->spare)) {
        named_socket_close(socket);
        int failure = bind_spare(socket, service);
        if (failure)
            return failure;
        if (service_is_own(service))
            give_to(socket, socket->spare, socket->user, (gid_t)sys_call(SYS_getegid));
    }
    const char *present = has_own_name ? socket->own : socket->spare;
    if (!service_is_own(service))
        give_to(socket, present, service->user, service->group);
    claim_jdk_name(socket, service, present);
    if (!has_own_name && vacate(service, socket->own) && add_name(socket->spare, socket->own))
        file_remove(AT_FDCWD, socket->spare);
    return 0;
}

void named_socket_unlink(const struct named_socket *socket)
{
    const char *const names[] = { socket->jdk, socket->own, socket->spare };
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (is_ours(socket, names[i]))
            file_remove(AT_FDCWD, names[i]);
}

void named_socket_close(struct named_socket *socket)
{
    named_socket_unlink(socket);
    if (socket->is_open)
        file_close(socket->fd);
    socket->is_open = false;
}
