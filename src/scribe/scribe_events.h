/* The events that the scribe encodes itself, because capture records them in another form or has
 * no room to record them at all. */
#pragma once

#include "event_types/scribe.h"
#include "scribe/constants.h"

struct event_writer {
    struct buffer *out;
    struct buffer body; /* Scratch. */
    struct constants *constants;
    struct spool_progress *progress; /* What has been reported; advanced here. */
    uint64_t silenced;               /* A bit for each enum scribe_event that is off. */
    uint32_t repeats_left;           /* How many more jdk.ExecutionSample events may be added. */
};

/* An event whose fields are all numbers, keys or booleans, unless it is silenced. */
SIGNAL_UNSAFE void scribe_add_numbers(struct event_writer *writer, enum scribe_event event,
                                      uint64_t time_ns, const uint64_t *numbers, size_t count);

SIGNAL_UNSAFE void scribe_add_sample(struct event_writer *writer,
                                     const struct sample_record *sample, uint64_t time_ns,
                                     uint32_t thread_key, uint32_t stack_key);

/* `wall` is the scribe's own copy, with a NUL after it. `context` may be NULL. False if it is
 * damaged. */
SIGNAL_UNSAFE bool scribe_add_wall_sample(struct event_writer *writer,
                                          const struct wall_record *wall, uint64_t time_ns,
                                          uint32_t stack_key, const struct trace_context *context);

/* These add what is new since they last ran. */
SIGNAL_UNSAFE void scribe_add_losses(struct event_writer *writer, const struct spool_losses *losses,
                                     uint64_t time_ns);
SIGNAL_UNSAFE void scribe_add_modules(struct event_writer *writer, uint64_t time_ns);
SIGNAL_UNSAFE void scribe_add_sources(struct event_writer *writer, uint64_t time_ns);
SIGNAL_UNSAFE void scribe_add_notice(struct event_writer *writer, const char *text,
                                     uint64_t time_ns);

/* `wait_status` is as wait gives it. */
SIGNAL_UNSAFE void scribe_add_exit(struct event_writer *writer, int wait_status, uint64_t time_ns);
