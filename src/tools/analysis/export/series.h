/* What a profile server takes: CPU time, wall-clock time and memory, each summed by stack and span
 * for one slice of time after another. Threads and processes count as one, since a label for them
 * would split a server's series. */
#pragma once

#include "tools/analysis/profile/stacks.h"

enum profile_kind { PROFILE_CPU, PROFILE_WALL, PROFILE_ALLOCATED, PROFILE_LIVE, PROFILE_KINDS };

extern const struct profile_type {
    const char *name, *unit;
    const char *period; /* The name of its period's type, whose unit is the same. */
} profile_types[PROFILE_KINDS];

struct series_row {
    struct series_key { /* It has no padding. */
        uint64_t slice;
        uint32_t kind, stack;
        struct trace_context context;
        int64_t listed_ns, process; /* Of live blocks, until series_finish. */
    } key;
    uint64_t value, events;
};

/* Set the first group, and zero the rest. */
struct series {
    int64_t begin_ns, end_ns; /* With one slice, they may be set as late as series_next. */
    uint64_t slice_ns;        /* 0 for one slice. */
    uint32_t max_depth;       /* 0 for any. */
    struct lines *lines;      /* May be NULL. */

    struct stack_table table; /* Without threads or rows. */
    struct buffer rows;       /* struct series_row */
    struct dict row_numbers;
    struct dict last_lists; /* By slice and process: when its live blocks were last listed. */
};

/* One kind in one slice, or a part of that. */
struct profile {
    const struct stack_table *table;
    enum profile_kind kind;
    int64_t start_ns;
    uint64_t duration_ns;
    const struct series_row *rows;
    size_t count;
};

/* Adds the selected events from `first` on, which points into the chunk. `kinds` has a bit for each
 * that is wanted. False when out of memory. */
bool series_add(struct series *series, struct selector *selector, const uint8_t *first,
                unsigned kinds);

/* Adds all of an input and finishes. It sets `begin_ns`, `end_ns` and `lines`. */
int series_read(struct series *series, struct input *input, const struct selection *selection,
                struct error *error);

void series_finish(struct series *series);

/* After that, in the order of time. `profile` starts zeroed. */
bool series_next(const struct series *series, struct profile *profile);

/* What one of its events weighs on average; never 0. */
uint64_t profile_period(const struct profile *profile);

/* Leaves it zeroed. */
void series_free(struct series *series);
