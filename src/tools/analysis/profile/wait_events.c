#include "tools/analysis/profile/wait_events.h"

#include "base/text.h"
#include "tools/analysis/profile/cpu_samples.h"

const struct wait_event wait_events[] = {
    { "jdk.JavaMonitorEnter", WAIT_LOCK, "futex", "lock" },
    { "jdk.JavaMonitorWait", WAIT_IDLE, "futex", "wait" },
    { "jdk.ThreadPark", WAIT_IDLE, "futex", "wait" },
    { "jdk.ThreadSleep", WAIT_SLEEP, "nanosleep", "sleep" },
    { "jdk.FileRead", WAIT_OTHER, "read", "file" },
    { "jdk.FileWrite", WAIT_OTHER, "write", "file" },
    { "jdk.FileForce", WAIT_DISK, "fsync", "file" },
    { "jdk.SocketRead", WAIT_NETWORK, "recv", "socket" },
    { "jdk.SocketWrite", WAIT_NETWORK, "send", "socket" },
    { "flyrec.SocketConnect", WAIT_NETWORK, "connect", "socket" },
    { 0 },
};

const struct wait_event *wait_event_named(const char *name)
{
    for (const struct wait_event *each = wait_events; each->name; each++)
        if (text_equal(each->name, jdk_present_name(name)))
            return each;
    return NULL;
}
