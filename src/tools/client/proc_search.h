/* Searches /proc/PID/NAME, piece by piece. */
#pragma once

#include <stdbool.h>

/* Whether any piece holds `part`. */
bool proc_mentions(int pid, const char *name, int separator, const char *part);
