/* Which process a socket answers for, and what runs its commands. */
#pragma once

#include "attach/call.h"
#include "base/sys.h"
#include "proc/process.h"

struct attach_service {
    /* All four are zero when a process answers for itself. They may be changed between calls. */
    struct process_id process; /* As the process knows itself. The socket is named after this. */
    int visible_pid;           /* Its pid in the caller's /proc. */
    uid_t user;                /* Is admitted besides root, and owns the socket's file. */
    gid_t group;

    const char *temporary; /* A folder for files that are fetched. */

    /* Parses and runs the call, and sets its result. Whoever has more rights than the client must
     * use the client's for the files that a call names. */
    void (*run)(void *context, struct call *call);
    void *context;

    /* May be NULL. It sees each line of jcmd's first, and gives true if it has passed the
     * connection on to a process that will answer. */
    bool (*pass_on)(const struct attach_service *service, const char *line, int connection);

    bool is_outside; /* The process has no recorder in it. */
};

SIGNAL_SAFE static inline bool service_is_own(const struct attach_service *service)
{
    return !service->process.pid;
}

SIGNAL_SAFE static inline uid_t service_user(const struct attach_service *service)
{
    return service_is_own(service) ? (uid_t)sys_call(SYS_geteuid) : service->user;
}
