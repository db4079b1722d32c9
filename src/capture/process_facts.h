/* What a process leaves in its spool about itself and its children. It needs no thread of ours, so
 * it is there however short the process's life was. */
#pragma once

#include "spool/spool.h"

#include <sys/resource.h>

/* Keeps the command line. Call it while the library loads, before the host can write over that. */
SIGNAL_SAFE void process_facts_keep_arguments(int count, char *const *arguments);

/* For a new spool. `start` is as in struct process_id. */
SIGNAL_SAFE void process_facts_begin(struct spool *spool, uint64_t start);

/* The bits of spool_header.silenced for the events that recovery makes from these facts. */
SIGNAL_SAFE uint64_t process_facts_silenced(void);

/* As the process exits. `status` is what exit was given, or NULL. */
SIGNAL_SAFE void process_facts_end(const int *status);

/* With the results of wait4, for a child that has ended. */
SIGNAL_SAFE void process_facts_child_reaped(int pid, int wait_status, const struct rusage *usage);

/* For a program that cannot be recorded: in the new `child`, or with 0 in the calling process. */
SIGNAL_SAFE void process_facts_start_unrecorded(int child, const char *line);
