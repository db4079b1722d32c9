/* Samples the threads of one process that are not running. It sends no signal and stops nobody.
 *
 * Its cost is bounded. A round looks at so many threads at most, first at those that have lately
 * run. When all the rounds of a keeper cost too much together, they come less often. Either way, a
 * sample then weighs more. */
#pragma once

#include "wall/wall_thread.h"

/* Set `process.pid`, `spool`, `host`, `settings` and `began_ns`, and `leaves_out`. Zero the rest.
 */
struct wall_sampler {
    struct wall_process process;
    thread_filter *leaves_out;

    struct buffer threads; /* struct wall_thread *, oldest first. */
    size_t task_count;     /* With those that are left out. */
    bool must_list, has_unseen;
    size_t next_unseen, next_busy, next_still; /* Where the next round goes on. */
    uint64_t last_round_ns, round_began_ns, next_round_ns;
    uint64_t round_ns;   /* What one costs. */
    uint64_t stirred_ns; /* The last round in which a new thread came or moved. */
    uint64_t churned_ns; /* The last in which one came or went. */
    uint64_t next_settling_ns, forgot_ns;

    /* No thread has run from the first of these times to the second. */
    uint64_t used_ns, quiet_from_ns, quiet_until_ns;
    bool is_settled; /* All have been found asleep since the first. */
};

/* When a round is due: whether it has to read the process. If not, this was the round. */
SIGNAL_UNSAFE bool wall_sampler_has_work(struct wall_sampler *sampler);
SIGNAL_UNSAFE void wall_sampler_round(struct wall_sampler *sampler);

/* Writes all that it has gathered. `has_ended`: the process has. */
SIGNAL_UNSAFE void wall_sampler_flush(struct wall_sampler *sampler, bool has_ended);

/* Drops what it remembers of the process's code, and of earlier settings. */
SIGNAL_UNSAFE void wall_sampler_forget(struct wall_sampler *sampler);

SIGNAL_UNSAFE void wall_sampler_free(struct wall_sampler *sampler);
