/* Makes a host look at its spool when none of its threads gets sample signals. A signal could end a
 * system call with EINTR, so it goes only to a thread that has been computing without any. */
#pragma once

#include "base/map.h"
#include "protocol/spool_control.h"

/* Zero it at first. */
struct wake_up {
    struct map times; /* Each thread's user and system time at the last try. */
};

/* Call it at intervals, for as long as the host has not answered. */
void wake_up_try(struct wake_up *wake_up, int pid, struct spool_control *control);

void wake_up_forget(struct wake_up *wake_up);
