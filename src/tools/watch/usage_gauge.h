/* Reads the load and the memory of a process from outside. */
#pragma once

#include "base/compiler.h"

/* Zero it. */
struct usage_gauge {
    uint64_t at_ns, cpu_ns;
    uint64_t span_ns, percent,
        resident_bytes; /* As last read. The load is that since the reading before. */
    uint64_t tested_ns; /* When `above` was brought up to date, since the epoch. */
    uint32_t above; /* A bit for each trigger whose limit it has passed, and not come back from. */
};

/* `pid` is as we see it. */
void gauge_read(struct usage_gauge *gauge, int pid);
