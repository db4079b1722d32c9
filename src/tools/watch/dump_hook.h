/* Runs the command of --on-dump, and never waits for it. */
#pragma once

#include "tools/watch/dump_plan.h"

#include <sys/types.h>

enum { MAX_RUNNING_HOOKS = 4 };

/* Zero it. */
struct dump_hooks {
    pid_t running[MAX_RUNNING_HOOKS];
};

int dump_hooks_start(struct dump_hooks *hooks, const struct dump_plan *plan, const char *path,
                     char *const *environment, struct error *error);

/* Reaps those that have ended, up to one that failed. Then it fails itself. */
int dump_hooks_reap(struct dump_hooks *hooks, struct error *error);

bool dump_hooks_are_running(const struct dump_hooks *hooks);
