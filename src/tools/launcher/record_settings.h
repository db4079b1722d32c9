/* --settings, --cpu, --wall, --alloc and --set. They are resolved once, here, so that a recorded
 * process needs no file, which may be gone or closed to it, and spends no time on XML. */
#pragma once

#include "tools/launcher/record_options.h"

/* Complains, or warns and adds words of JFR.start, each with a NUL after it. `capture` gets the
 * same as protocol/capture_settings.h has them. Returns the exit status. */
int record_settings_read(const struct arguments *arguments, struct buffer *words,
                         struct buffer *capture);
