/* The `filename` of the JFR commands. */
#pragma once

#include "attach/call.h"
#include "base/error.h"
#include "base/time/calendar.h"

/* Makes the absolute pattern that protocol/run_patterns.h expands: %t has become the time, and a
 * folder has got a file's name. Without the argument it names a file in the working directory. It
 * complains, with `failure_text` first, if the file could not be written. */
SIGNAL_UNSAFE int filename_pattern(struct call *call, uint64_t recording_id,
                                   const char *failure_text, char pattern[PATH_MAX]);

/* Its two steps. `recording_id` may be 0. The second gives the path, if that could be written. */
SIGNAL_UNSAFE void filename_compose(struct buffer *out, const char *folder, const char *given,
                                    uint64_t pid, uint64_t recording_id, zone_function *zone);
SIGNAL_UNSAFE int filename_expand(struct buffer *pattern, uint64_t pid, char path[PATH_MAX],
                                  struct error *error);
