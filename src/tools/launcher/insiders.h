/* For `flyrec attach --children`: the JVMs and the processes with flyrec in them, among the target
 * and its present descendants. Each records itself, under a lease. */
#pragma once

#include "tools/launcher/lease.h"
#include "tools/tree/run.h"

/* Zeroed, there are none. */
struct insiders {
    struct buffer leases; /* struct lease * */
};

/* Also lists them in the run's target. One that refuses is left to be recorded from outside. */
void insiders_begin(struct insiders *insiders, struct run_target *root,
                    const struct arguments *arguments, uint64_t duration_ns);

/* Once the run is finished: adds their recordings to its output. */
void insiders_collect(struct insiders *insiders, struct run *run);

void insiders_free(struct insiders *insiders);
