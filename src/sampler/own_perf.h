/* Opens a perf event for a thread of this process. */
#pragma once

#include "base/sys.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <sys/prctl.h>

/* Gives the descriptor, or a negative errno. */
SIGNAL_SAFE static inline int own_perf_open(struct perf_event_attr *attributes, int tid)
{
    /* A seccomp filter may kill the process for this call, and we cannot find out beforehand. */
    if (sys_call(SYS_prctl, PR_GET_SECCOMP) > 0)
        return -EPERM;
    return (int)sys_call(SYS_perf_event_open, attributes, tid, -1, -1, PERF_FLAG_FD_CLOEXEC);
}
