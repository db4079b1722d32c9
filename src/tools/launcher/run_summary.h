/* What `flyrec record` says when the command has ended. */
#pragma once

#include "tools/launcher/child.h"
#include "tools/tree/run.h"

void run_summary_print(const struct run *run, const struct child *child, const char *command_name);

/* The same summary for one file. */
void run_summary_print_file(const char *path);

/* For a run from outside. `told` is a notice that has been said already, or empty. */
void run_summary_print_attached(const struct run *run, int wait_status, const char *told);
