/* The wall-clock samples of a subject, as its recordings want them. */
#pragma once

#include "subject/subject.h"

/* After `wanted` has changed. */
SIGNAL_UNSAFE void wall_clock_configure(struct subject *subject);

/* Before the first round: no other keeper has accounted for the time since then. */
SIGNAL_UNSAFE void wall_clock_backdate(struct subject *subject, uint64_t since_ns);

/* When wall_clock_has_work is to be called next. */
SIGNAL_UNSAFE uint64_t wall_clock_due_ns(struct subject *subject);

/* If the first says so, call the second with the right to trace the process. */
SIGNAL_UNSAFE bool wall_clock_has_work(struct subject *subject);
SIGNAL_UNSAFE void wall_clock_sample(struct subject *subject);

/* Puts what has been gathered into the spool. `has_ended`: the program has. */
SIGNAL_UNSAFE void wall_clock_flush(struct subject *subject, bool has_ended);

/* After an exec that has kept the spool. */
SIGNAL_UNSAFE void wall_clock_forget(struct subject *subject);

/* Gives up its descriptors and memory. It starts anew when it is next due. */
SIGNAL_UNSAFE void wall_clock_close(struct subject *subject);
