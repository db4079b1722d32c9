/* When a periodic event is due. */
#pragma once

#include "settings/setting.h"

/* A zeroed timer is off. */
struct periodic_timer {
    bool enabled;
    unsigned triggers;
    uint64_t period_ns, due_ns;
};

SIGNAL_SAFE void periodic_timer_set(struct periodic_timer *timer,
                                    const struct event_settings *settings);

/* Whether to emit the event: for these enum period_trigger bits, or because its time is at most
 * `slack_ns` away. Lowers *next_ns to when it is due next. Missed periods are not made up for.
 * A period of whole seconds drifts by as much each time, until it ends on whole seconds. */
SIGNAL_SAFE bool periodic_timer_is_due(struct periodic_timer *timer, unsigned triggers,
                                       uint64_t slack_ns, uint64_t *next_ns);
