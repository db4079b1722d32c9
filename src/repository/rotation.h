/* When chunks begin, end and are dropped, and the events that go with that. */
#pragma once

#include "repository/recording.h"

/* A chunk is to begin. Its opening events are emitted a little later, so that they do not slow the
 * start of a process. */
SIGNAL_UNSAFE void rotation_begin_chunk(struct recordings *recordings);
SIGNAL_UNSAFE void rotation_announce_begin(struct recordings *recordings);

/* Emits the events for the end of a chunk. */
SIGNAL_UNSAFE void rotation_announce_end(struct recordings *recordings);

/* Emits those events, flushes, and ends the chunk. */
SIGNAL_UNSAFE void rotation_end_chunk(struct recordings *recordings);

/* Flushes, moves on to a new chunk if it is time, and drops old ones. */
SIGNAL_UNSAFE void rotation_flush(struct recordings *recordings);

/* Applies each recording's maxage and maxsize, and removes the chunks that none holds. */
SIGNAL_UNSAFE void rotation_drop_old_chunks(struct recordings *recordings);

/* Whether the next flush would end the chunk for its age. */
SIGNAL_UNSAFE bool rotation_is_due(struct recordings *recordings);
