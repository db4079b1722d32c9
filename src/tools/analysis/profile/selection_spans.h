/* The times that each thread spent inside the events of a selection's `during`. */
#pragma once

#include "tools/analysis/profile/selection.h"

/* What follows any "all:". */
const char *spans_types(const char *during);
int spans_collect(struct selection *selection, struct input *input, struct error *error);
bool spans_hold(const struct selection *selection, struct thread_identity thread, int64_t ns);

/* How much of a stretch of time lies inside the thread's spans. */
uint64_t spans_overlap(const struct selection *selection, struct thread_identity thread,
                       int64_t first_ns, int64_t last_ns);
