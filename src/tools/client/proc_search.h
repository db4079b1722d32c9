/* Searches /proc/PID/NAME, piece by piece. */
#pragma once

#include <stdbool.h>

/* The first piece that holds `part`, or NULL. The caller frees it. */
char *proc_find_piece(int pid, const char *name, int separator, const char *part);

bool proc_mentions(int pid, const char *name, int separator, const char *part);
