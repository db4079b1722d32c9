/* Where a process crashed, in one line. */
#pragma once

#include "tools/analysis/profile/processes.h"

/* Adds the top of its stack, such as "abort < check < main". False if the recording has none. */
bool crash_site_add(struct buffer *out, struct input *input,
                    const struct recorded_process *process);
