/* The source of a collector's samples from outside: perf events, ptrace, or none. */
#pragma once

#include "tools/outside/engine_choice.h"
#include "tools/outside/perf_events.h"
#include "tools/outside/ptrace_engine.h"
#include "tools/outside/sampled_process.h"

/* Set `choice` and `perf.follows_children`, and call engines_open. */
struct engines {
    enum engine_choice choice;
    struct perf_events perf;
    struct ptrace_engine *ptrace;
    struct sampling sampling;
    int epoll; /* It can be read when there is news. */

    uint64_t wanted_ns; /* The shortest period that any process wants; 0 for none. */
    unsigned haste;     /* How often that is divided, for the sake of short threads. */
    uint64_t judged_ns, haste_ends_ns;
};

void engines_open(struct engines *engines, uint64_t wanted_ns);

/* 0 if perf events now tell of all that this process and its children do, or else a negative errno.
 * That is -ENOTSUP if they are not the choice. */
int engines_add(struct engines *engines, int pid);

/* Call it a few times a second. If it returns true, perf events need another period: the caller
 * then takes the old ones, adds each process again, and closes them. */
bool engines_adjust(struct engines *engines, uint64_t wanted_ns);

/* Call the first, and if it returns true, the second until it returns false. */
bool engines_begin(struct engines *engines);
bool engines_next(struct engines *engines, struct observation *seen);

/* For how long samples may be left waiting. */
uint64_t engines_patience_ns(const struct engines *engines);

void engines_close(struct engines *engines);
