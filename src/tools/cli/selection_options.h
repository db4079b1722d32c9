/* The options of every command that takes a selection. They come first among its options. */
#pragma once

#include "tools/analysis/profile/selection.h"
#include "tools/cli/command.h"

enum {
    SELECT_EVENTS,
    SELECT_THREAD,
    SELECT_BEGIN,
    SELECT_END,
    SELECT_FILTER,
    SELECT_DURING,
    SELECT_PROCESS,
    SELECT_TRACE,
    SELECTION_OPTION_COUNT,
};

/* clang-format off */
#define SELECTION_OPTIONS \
    { "events", 0, "TYPES", "Event types, with commas and *; profiles default to CPU samples", &complete_events }, \
    { "thread", 0, "GLOB", "Only the threads with this name or id", NULL }, \
    { "begin", 0, "T", "From 13:20:15, a full date, +5s from the start or -1m from the end", NULL }, \
    { "end", 0, "T", "Up to such a time", NULL }, \
    { "filter", 0, "PATTERNS", "Remove these frames from stacks, as in 'log_*;libssl.so*'", NULL }, \
    { "during", 0, "TYPE[>TIME]", "Only what a thread did inside these events; TYPE{FIELD=GLOB} picks some, and all:TYPE takes all threads", &complete_events }, \
    { "process", 0, "GLOB|PID", "Only the processes with this program, command line or pid", NULL }, \
    { "trace-id", 0, "ID", "Only the work of this trace, in any thread or process; a span's id or a traceparent will do", NULL }
/* clang-format on */

/* Both return the exit status, after saying what is wrong. */
int selection_from_options(struct selection *selection, const struct command *command,
                           const struct arguments *arguments);
int selection_apply(struct selection *selection, struct input *input);

/* After the reading: warns of each part that has matched nothing. */
void selection_warn(const struct selection *selection, const struct arguments *arguments);
