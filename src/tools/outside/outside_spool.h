/* The folder and spool of a process that cannot make its own. */
#pragma once

#include "spool/process_dir.h"

/* `dir->process` must be set. Its first chunk starts at `since_ns`. Returns 0 or a negative errno.
 */
int outside_spool_create(struct process_dir *dir, const struct process_dir_plan *plan,
                         struct spool *spool, int parent_pid, const char *command_line,
                         uint64_t since_ns);
