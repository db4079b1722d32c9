/* For a spool's keeper, on the thread that runs its scribe. */
#pragma once

#include "spool/event_type.h"
#include "spool/records.h"

/* Adds a built-in event that happened at `ticks` of the host's clock. It has no stack, and no
 * thread but those among its values. False if the host has not logged that very type, or if there
 * is no room, which is counted as a loss. */
SIGNAL_UNSAFE bool spool_add_event(struct spool *spool, const struct event_declaration *type,
                                   const void *values, uint64_t ticks);

/* Copies a sample's record, and its stack and context unless those are NULL. False if there is no
 * room, which is counted as a loss. */
SIGNAL_UNSAFE bool spool_add_sample(struct spool *spool, const struct record *stack,
                                    const struct trace_context *context,
                                    const struct record *sample);

/* Gives up the extent that these two keep open. Call it before another scribe takes over. */
SIGNAL_SAFE void spool_end_events(struct spool *spool);

/* For a spool that the keeper has made itself, where it may have an extent for each thread. A
 * failure is the caller's to count. */
SIGNAL_UNSAFE bool keeper_extent_add(struct spool *spool, struct keeper_extent *own,
                                     const struct record *stack,
                                     const struct trace_context *context,
                                     const struct record *sample);
SIGNAL_SAFE void keeper_extent_seal(struct keeper_extent *own);

/* Whether a flush would find records, losses or notices. It makes no system call. */
SIGNAL_SAFE bool spool_has_news(struct spool *spool);
