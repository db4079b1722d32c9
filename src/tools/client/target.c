/* Finding a process's socket. */
#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"
#include "proc/process.h"
#include "protocol/run.h"
#include "tools/client/client.h"
#include "tools/client/proc_search.h"

#include <errno.h>
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#define SOCKET_PATIENCE_NS NS_PER_S

bool target_parse_pid(const char *text, int *pid)
{
    uint64_t number;
    if (!text_read_number(&text, &number) || *text || !number || number > INT_MAX)
        return false;
    *pid = (int)number;
    return true;
}

static void read_status_line(const char *line, struct target *target, bool *ended)
{
    char *rest;
    if (text_starts_with(line, "State:\t")) {
        char state = line[strlen("State:\t")];
        target->stopped = state == 'T' || state == 't';
        *ended = state == 'Z' || state == 'X';
    } else if (text_starts_with(line, "Threads:\t")) {
        /* A main thread that left by pthread_exit is a zombie among living threads. */
        *ended = *ended && text_equal(line, "Threads:\t1\n");
    } else if (text_starts_with(line, "Tgid:\t")) {
        target->pid = target->own_pid = (int)strtol(strchr(line, '\t'), NULL, 10);
    } else if (text_starts_with(line, "NStgid:\t")) {
        target->own_pid = (int)strtol(strrchr(line, '\t'), NULL, 10);
    } else if (text_starts_with(line, "Uid:\t") && (rest = strchr(line + strlen("Uid:\t"), '\t'))) {
        target->user = (uid_t)strtoul(rest, NULL, 10);
    }
}

int target_find(int pid, struct target *target, struct error *error)
{
    char path[48];
    snprintf(path, sizeof path, "/proc/%d/status", pid);
    *target = (struct target){ .pid = pid, .own_pid = pid };
    FILE *status = fopen(path, "re");
    if (!status)
        return errno == ENOENT ? error_set(error, ESRCH, "there is no process %d", pid)
                               : error_system(error, errno, "cannot read %s", path);
    bool ended = true;
    char *line = NULL;
    for (size_t size = 0; getline(&line, &size, status) > 0;)
        read_status_line(line, target, &ended);
    free(line);
    fclose(status);
    return ended ? error_set(error, ESRCH,
                             "process %d has ended; it is a zombie until its parent waits for it",
                             pid)
                 : 0;
}

bool target_shares(const struct target *target, const char *path)
{
    char through_root[PATH_MAX + 32];
    snprintf(through_root, sizeof through_root, "/proc/%d/root", target->pid);
    /* If we may not look into its root, we can only have reached its socket through our own root.
     * So assume that paths are shared. */
    if (access(through_root, F_OK))
        return true;
    text_append(through_root, sizeof through_root, path);
    struct stat ours;
    struct stat theirs;
    return stat(path, &ours) == 0 && stat(through_root, &theirs) == 0 &&
           file_is_same(&ours, &theirs);
}

static int connect_to(const char *path)
{
    struct stat status;
    if (lstat(path, &status))
        return error_result(errno);
    struct sockaddr_un address = { .sun_family = AF_UNIX };
    if (!S_ISSOCK(status.st_mode) || !text_copy(address.sun_path, sizeof address.sun_path, path))
        return -ENOTSOCK;
    int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (fd >= 0 && connect(fd, (struct sockaddr *)&address, sizeof address) == 0)
        return fd;
    int failure = error_result(errno);
    file_close(fd);
    return failure;
}

bool target_is_proxied(const struct target *target, int connection)
{
    struct sockaddr_un address = { 0 };
    struct process_id process = { .pid = (uint64_t)target->pid };
    getpeername(connection, (struct sockaddr *)&address, &(socklen_t){ sizeof address - 1 });
    const char *start = strstr(address.sun_path, SOCKET_PROXY_MARK);
    if (!start)
        return false;
    start += strlen(SOCKET_PROXY_MARK);
    return text_read_number(&start, &process.start) && process_is_running(&process);
}

/* SO_PEERCRED gives the user at the time that the process began to listen, which may have been
 * root. */
static int connect_verified(const struct target *target, const char *path)
{
    int fd = connect_to(path);
    struct ucred peer = { 0 };
    if (fd < 0 ||
        (getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){ sizeof peer }) == 0 &&
         (peer.pid == target->pid || ((!target->collector || peer.pid == target->collector) &&
                                      target_is_proxied(target, fd))) &&
         (peer.uid == target->user || peer.uid == 0)))
        return fd;
    close(fd);
    return -EADDRINUSE;
}

/* The names that a process falls back on when its own is taken. */
static void find_spares(const char *path, glob_t *spares)
{
    char pattern[SOCKET_PATH_SIZE + sizeof ".[0-9]*"];
    snprintf(pattern, sizeof pattern, "%s.[0-9]*", path);
    if (glob(pattern, GLOB_NOSORT, NULL, spares))
        spares->gl_pathc = 0;
}

static int connect_below(const struct target *target, const char *root)
{
    char path[SOCKET_PATH_SIZE];
    snprintf(path, sizeof path, "%s" SOCKET_PREFIX "%d", root, target->own_pid);
    int result = connect_verified(target, path);
    if (result >= 0 || result == -ENOENT)
        return result;
    glob_t spares = { 0 };
    find_spares(path, &spares);
    for (size_t i = 0; i < spares.gl_pathc && result < 0; i++) {
        int fd = connect_verified(target, spares.gl_pathv[i]);
        result = fd < 0 ? result : fd;
    }
    globfree(&spares);
    return result;
}

static int connect_once(const struct target *target)
{
    char root[32];
    snprintf(root, sizeof root, "/proc/%d/root", target->pid);
    int fd = connect_below(target, root);
    /* The process may have changed its root since it made the socket, or its root may be closed to
     * us. */
    return fd == -ENOENT || fd == -EACCES ? connect_below(target, "") : fd;
}

static bool has_recorder(const struct target *target)
{
    char path[32];
    char name[32];
    snprintf(path, sizeof path, "/proc/%d/task", target->pid);
    struct listing threads = { .fd = file_open_folder(AT_FDCWD, path) };
    bool found = false;
    for (const char *tid; !found && (tid = listing_next(&threads));) {
        snprintf(path, sizeof path, "%.20s/comm", tid);
        found = file_read_text(threads.fd, path, name, sizeof name) > 0 &&
                text_equal(name, RECORDER_THREAD_NAME "\n");
    }
    file_close(threads.fd);
    return found;
}

static bool has_mapped(const struct target *target, const char *name)
{
    return proc_mentions(target->pid, "maps", '\n', name);
}

/* A child gets its socket only once it has lived for a moment. One that only captures has no thread
 * of ours. */
static int connect_patiently(const struct target *target)
{
    uint64_t deadline_ns = clock_monotonic_ns() + SOCKET_PATIENCE_NS;
    int fd = connect_once(target);
    while (fd == -ENOENT && !target->skips_waiting && !target->stopped &&
           clock_monotonic_ns() < deadline_ns &&
           (has_recorder(target) || has_mapped(target, RUN_PRELOAD_NAME))) {
        usleep(10000);
        fd = connect_once(target);
    }
    return fd;
}

int target_connect(const struct target *target, struct error *error)
{
    int fd = connect_patiently(target);
    if (fd >= 0)
        return fd;
    if (geteuid() && geteuid() != target->user)
        return error_set(error, EACCES,
                         "process %d belongs to user %u; only that user and root may give it "
                         "commands",
                         target->pid, target->user);
    if (fd == -EADDRINUSE)
        return error_set(error, -fd, "process %d is not listening; another process has its socket",
                         target->pid);
    if (fd == -ENOENT || fd == -ECONNREFUSED || fd == -ENOTSOCK)
        return error_set(error, -fd,
                         "process %d is not listening; use 'flyrec attach', start it under 'flyrec "
                         "record --idle', or "
                         "have it call flyrec_listen()",
                         target->pid);
    return error_system(error, -fd, "cannot reach process %d", target->pid);
}

enum target_kind target_classify(const struct target *target)
{
    struct sockaddr_un address = { 0 };
    int fd = connect_patiently(target);
    getpeername(fd, (struct sockaddr *)&address, &(socklen_t){ sizeof address - 1 });
    bool is_proxied = fd >= 0 && target_is_proxied(target, fd);
    file_close(fd);
    if (fd >= 0 && !text_ends_with(address.sun_path, SOCKET_OUTSIDE_MARK))
        return is_proxied && !has_mapped(target, RUN_PRELOAD_NAME) ? TARGET_LAUNCHER
                                                                   : TARGET_LISTENER;
    return has_mapped(target, "/libjvm.so") ? TARGET_JVM : TARGET_PLAIN;
}

int target_connect_jvm(const struct target *target, struct error *error)
{
    char path[SOCKET_PATH_SIZE];
    snprintf(path, sizeof path, "/proc/%d/root" JDK_SOCKET_PREFIX "%d", target->pid,
             target->own_pid);
    int fd = connect_verified(target, path);
    return fd >= 0 ? fd : error_system(error, -fd, "cannot reach the JVM %d", target->pid);
}

/* The JDK's name goes only if it is the same socket, so a JVM's own is left alone. */
static void remove_if_stale(const char *path, const char *jdk_path)
{
    struct stat own;
    struct stat jdk;
    int fd = lstat(path, &own) ? -ENOENT : connect_to(path);
    file_close(fd);
    if (fd != -ECONNREFUSED)
        return;
    if (lstat(jdk_path, &jdk) == 0 && file_is_same(&own, &jdk))
        unlink(jdk_path);
    unlink(path);
}

void target_remove_socket(int own_pid)
{
    char path[SOCKET_PATH_SIZE];
    char jdk_path[SOCKET_PATH_SIZE];
    snprintf(path, sizeof path, SOCKET_PREFIX "%d", own_pid);
    snprintf(jdk_path, sizeof jdk_path, JDK_SOCKET_PREFIX "%d", own_pid);
    remove_if_stale(path, jdk_path);
    if (faccessat(AT_FDCWD, path, F_OK, AT_SYMLINK_NOFOLLOW))
        return;
    glob_t spares = { 0 };
    find_spares(path, &spares);
    for (size_t i = 0; i < spares.gl_pathc; i++)
        remove_if_stale(spares.gl_pathv[i], jdk_path);
    globfree(&spares);
}
