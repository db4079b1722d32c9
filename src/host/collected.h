/* A host of the collector. It only captures, and flyrec has no thread in it;
 * protocol/spool_control.h has what the two tell each other. host/lifecycle.c decides when these
 * run. */
#pragma once

#include "protocol/capture_settings.h"

/* False for one that needs the recorder's thread in its process, as a JVM does. */
struct module_info;
SIGNAL_UNSAFE bool collected_suits(const struct module_info *module);

/* Makes the spool, and gives it to the collector. False if there is no collector or it could not
 * reach the spool. `settings` is NULL in a forked child, which keeps those of its parent. */
SIGNAL_UNSAFE bool collected_begin(const struct capture_settings *settings);

/* When the launcher's recording began for this program, on the monotonic clock. */
SIGNAL_SAFE uint64_t collected_started_ns(void);

/* Whether a collector has begun to record this program. */
SIGNAL_SAFE bool collected_was_adopted(void);

/* Whether this process is a fork of the one that ran its program. */
SIGNAL_SAFE bool collected_is_forked(void);

/* Before a fork, and then in the child. */
SIGNAL_SAFE void collected_before_fork(void);
SIGNAL_SAFE void collected_leave_parent(void);

/* Before an exec, which may yet fail. */
SIGNAL_SAFE void collected_before_exec(void);

/* From its return on, the collector sends this program no signal. */
SIGNAL_SAFE void collected_forbid_wake_ups(void);

/* Before the recorder's threads start, lest the collector take them for the host's. */
SIGNAL_SAFE void collected_announce_threads(bool are_coming);

/* Has the collector let go of the folder, for the host's own recorder. */
SIGNAL_UNSAFE void collected_hand_back(void);

/* Reports the last CPU time, as the process exits or flyrec withdraws. */
SIGNAL_SAFE void collected_end(void);

/* The same, and waits for the files that whoever reaps this process expects to find. */
SIGNAL_UNSAFE void collected_exit(void);
