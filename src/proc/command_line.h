/* A process's arguments as one line. */
#pragma once

#include "base/buffer.h"

/* Reads them from `path`, a cmdline file of that process, into `line`. It stays empty if that
 * fails. False if a title that the program has written over them may run on into its environment.
 */
SIGNAL_UNSAFE bool command_line_read(struct buffer *line, int pid, const char *path);
