/* JFR.trigger, as a collector answers it. */
#pragma once

#include "attach/call.h"

struct watcher;

/* The call's words are split and checked. */
int trigger_command_run(struct watcher *watcher, struct call *call);

/* Adds what the dumps and the server have come to, if there are any. */
void trigger_command_add_status(const struct watcher *watcher, struct call *call);
