/* The patterns of a run: those that name its files, and those of --skip. */
#pragma once

#include "base/buffer.h"

#include <limits.h>

/* Whether the pattern gives each process a file. */
SIGNAL_SAFE bool run_output_has_pid(const char *pattern);

/* Puts the pid for %p, and % for %%. If the pattern has no %p and the file is to be `own`, the pid
 * goes before the extension. False if the result is too long. */
SIGNAL_SAFE bool run_output_path(char out[PATH_MAX], const char *pattern, uint64_t pid, bool own);

/* Adds a path to a pattern, so that a % in it is no placeholder. */
SIGNAL_UNSAFE void run_escape(struct buffer *pattern, const char *path);

/* Whether one of the patterns of --skip matches. One without a slash is for the file's name. */
SIGNAL_UNSAFE bool run_skips(const char *patterns, const char *path);
