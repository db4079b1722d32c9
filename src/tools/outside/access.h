/* Why a process cannot be recorded from outside, in words that name the cause. */
#pragma once

#include "base/error.h"
#include "proc/process.h"

/* The process that has this pid now, as it knows itself. False if there is none. */
bool access_identify(int pid, struct process_id *process);

/* Whether the process with that pid is this very one, and has not ended. */
bool access_is_running(int pid, const struct process_id *process);

/* How it has ended, as wait would say; negative if that is not known. Once its parent has waited
 * for it, that takes Linux 6.15 and a pidfd from before. */
int access_wait_status(int pid, const struct process_id *process, int pidfd);

/* Fails for a process that we may not inspect, or that has nothing to record. */
int access_check(int pid, struct process_id *process, struct error *error);

/* Fails if its memory cannot be read, which the stack of a waiting thread needs. */
int access_check_memory(int pid, struct error *error);

/* Says what has refused perf events with this negative errno, and both ways out. */
int access_explain_perf(int failure, struct error *error);

#define NO_CPU_SAMPLES "there are no CPU samples from outside, because "
