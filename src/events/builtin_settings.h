/* Puts the ready-made settings of the built-in events in force: in the events, the sampler, the
 * gates of the interposers and the handlers of fatal signals. */
#pragma once

#include "protocol/capture_settings.h"

/* With the state lock. */
SIGNAL_UNSAFE void builtin_settings_apply(const struct capture_settings *settings);

/* In a host of the collector, takes up what that has changed in the spool. If a lock is in the way,
 * a later call will. */
SIGNAL_SAFE void builtin_settings_follow(void);

SIGNAL_SAFE bool builtin_settings_want_wall_samples(void);
