/* A run without a command, whose collector records a running process from outside. */
#pragma once

#include "tools/launcher/collector_link.h"
#include "tools/launcher/record_options.h"

/* Set `run` as for run_open, with its `engine` and all of its `target` but the id. Zero the rest.
 */
struct outside_run {
    struct run run;
    struct collector_link link;
    int pidfd;
    int wait_status;      /* The target's, once the run is finished; negative if it has none. */
    struct error warning; /* What was said at the start, if anything. */
};

/* Complains, and returns the exit status. `operands` end the launcher's own arguments. After a
 * success, the recording has begun. */
int outside_run_start(struct outside_run *outside, struct child_env *child_env,
                      char *const *operands);

/* Waits until the target has ended, with all of its descendants that are recorded; until that time,
 * unless it is 0; or for a signal that `mask` lets through. True if the target has ended. */
bool outside_run_wait(struct outside_run *outside, uint64_t until_ns, const sigset_t *mask);

/* Returns when the output is written. The run is the caller's to free. */
void outside_run_finish(struct outside_run *outside);
