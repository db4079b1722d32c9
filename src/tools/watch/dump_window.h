/* Gathers firings until their file is due. It has no pointers, so a ledger can hold it. */
#pragma once

#include "jfr/trace_context.h"
#include "tools/watch/dump_plan.h"

/* One occasion. Times are since the epoch. */
struct firing {
    uint64_t start_ns, end_ns;
    uint64_t pid;
    struct trace_context context;
    char cause[256];
};

/* Zeroed, it is closed. */
struct dump_window {
    uint64_t due_ns;            /* Monotonic; 0 while it is closed. */
    uint64_t first_ns, last_ns; /* The earliest start of a firing, and the latest end. */
    uint64_t lead_ns;           /* Of the recording's clock over the machine's. */
    uint64_t anchor_ns;         /* The end of the one that opened it. */
    struct window_slot {
        uint64_t count;
        char trigger[TRIGGER_TEXT_SIZE];
        struct firing first;
    } slots[TRIGGER_SLOTS];

    struct last_window {
        uint64_t closed_ns;        /* Monotonic. */
        uint64_t begin_ns, end_ns; /* Of its file. */
        uint32_t slots;            /* A bit for each that the file names. */
    } last;
};

/* Counts the firing. Gives the place of a copy if the file is to name it, or else NULL. */
struct firing *dump_window_join(struct dump_window *window, const struct dump_plan *plan,
                                unsigned slot, const struct firing *firing, uint64_t lead_ns);

void dump_window_close(struct dump_window *window);
