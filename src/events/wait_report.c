/* Turns a wait that an interposer has timed into an event. It may run in a signal handler, and
 * opens no descriptor: they are the host's. */
#include "base/file.h"
#include "base/text.h"
#include "capture/builtin.h"
#include "capture/commit.h"
#include "capture/thread.h"
#include "event_types/waits.h"
#include "events/builtin_settings.h"
#include "events/wait_events.h"
#include "proc/peer.h"
#include "runtimes/runtime.h"
#include "unwind/memory.h"

#include <errno.h>

/* The time that the call asked for, as of its start. The host's struct is read with a check,
 * because a bad pointer only makes the host's own call fail with EFAULT. */
static bool time_asked_for(const struct wait *wait, uint64_t waited_ns, int64_t *ns)
{
    struct timespec time;
    struct timespec now = { 0 };
    if (!wait->time || !memory_peek(&time, (uintptr_t)wait->time, sizeof time))
        return false;
    bool is_forever = (uint64_t)time.tv_sec >= INT64_MAX / NS_PER_S - 1;
    uint64_t asked_ns = timespec_to_ns(time);
    if (wait->time_is_absolute && sys_call(SYS_clock_gettime, wait->clock, &now) == 0)
        asked_ns -= MIN(asked_ns, timespec_to_ns(now) - waited_ns);
    *ns = is_forever ? INT64_MAX : (int64_t)asked_ns;
    return true;
}

void wait_describe_object(const struct wait *wait, uint64_t waited_ns, struct wait_values *values)
{
    text_copy(values->object_type.name, sizeof values->object_type.name,
              wait->object_type ? wait->object_type : "");
    values->object = (uintptr_t)wait->object;
    values->other_thread = thread_label_if_known(wait->owner_tid);
    values->timed_out = wait->error == ETIMEDOUT;
    values->timeout_ns = values->until_ms = INT64_MIN;
    if (time_asked_for(wait, waited_ns, &values->timeout_ns))
        values->timeout_ms = values->timeout_ns == INT64_MAX
                                 ? INT64_MAX
                                 : (values->timeout_ns + 500000) / (int64_t)NS_PER_MS;
}

static void describe_peer(const union socket_address *peer, char *text, struct wait_values *values)
{
    values->port = peer_describe(peer, text);
    values->address = text;
    values->host = peer->any.sa_family == AF_UNIX ? "Unix domain socket" : text;
}

/* False if it is no socket. The last byte stays zero, which ends the longest path. */
static bool find_peer(const struct wait *wait, union socket_address *peer)
{
    socklen_t size = sizeof *peer - 1;
    if (wait->peer && memory_peek(peer, (uintptr_t)wait->peer, MIN(wait->peer_size, size)) &&
        wait->peer_size)
        return true;
    return peer_find(wait->fd, peer);
}

static void describe_path(int fd, char *text, struct wait_values *values)
{
    char link[DESCRIPTOR_PATH_SIZE];
    descriptor_path(link, fd);
    long size = sys_call(SYS_readlinkat, AT_FDCWD, link, text, PEER_NAME_BYTES - 1);
    text[MAX(size, 0)] = '\0';
    values->path = size > 0 ? text : NULL;
}

static int64_t receive_timeout_ms(int fd)
{
    struct timeval time = { 0 };
    sys_call(SYS_getsockopt, fd, SOL_SOCKET, SO_RCVTIMEO, &time, &(socklen_t){ sizeof time });
    return time.tv_sec * 1000 + time.tv_usec / 1000;
}

static void report_io(enum wait_call kind, struct timed_commit *commit, const struct wait *wait)
{
    union socket_address peer = { 0 };
    bool is_socket = kind == WAIT_CONNECT || (kind != WAIT_SYNC && find_peer(wait, &peer));
    enum wait_event index = kind == WAIT_SYNC ? EVENT_FILE_FORCE : EVENT_SOCKET_CONNECT;
    if (kind == WAIT_READ)
        index = is_socket ? EVENT_SOCKET_READ : EVENT_FILE_READ;
    else if (kind == WAIT_WRITE)
        index = is_socket ? EVENT_SOCKET_WRITE : EVENT_FILE_WRITE;
    commit->event = builtin_event(BUILTIN_FIRST_WAIT + index);
    if (!commit_admits(commit))
        return;

    char text[PEER_NAME_BYTES] = "";
    struct wait_values values = {
        .error = wait->error ? error_describe(wait->error) : NULL,
        .bytes = MAX(wait->bytes, 0),
        .at_end = wait->wanted_bytes && !wait->bytes,
        .with_metadata = wait->with_metadata,
        .timeout_ms = index == EVENT_SOCKET_READ ? receive_timeout_ms(wait->fd) : 0,
    };
    if (kind == WAIT_CONNECT)
        find_peer(wait, &peer);
    if (is_socket)
        describe_peer(&peer, text, &values);
    else
        describe_path(wait->fd, text, &values);
    commit_admitted(commit, &values);
}

void wait_report(enum wait_call kind, uint64_t start_ticks, uint64_t end_ticks,
                 const struct wait *wait, const struct registers *caller)
{
    static const enum wait_event indexes[] = { [WAIT_LOCK] = EVENT_MONITOR_ENTER,
                                               [WAIT_CONDITION] = EVENT_MONITOR_WAIT,
                                               [WAIT_SEMAPHORE] = EVENT_PARK,
                                               [WAIT_SLEEP] = EVENT_SLEEP };
    struct timed_commit commit = { NULL, start_ticks, end_ticks, caller, NULL };
    /* flyrec may have withdrawn during the call, because of a seccomp filter. */
    if (!wait_gates.least_ticks[kind] || process_is_vfork_child())
        return;
    FOR_EACH_RUNTIME (runtime, own_runtimes, hides_wait)
        if (kind < COUNT_OF(indexes) && runtime->hides_wait(caller->pc))
            return;
    builtin_settings_follow();
    if (kind >= COUNT_OF(indexes)) {
        report_io(kind, &commit, wait);
        return;
    }
    commit.event = builtin_event(BUILTIN_FIRST_WAIT + indexes[kind]);
    if (!commit_admits(&commit))
        return;
    struct wait_values values = { 0 };
    wait_describe_object(wait, ticks_to_ns(end_ticks - start_ticks), &values);
    commit_admitted(&commit, &values);
}
