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
    uint64_t anchor_ns;         /* The end of the one that opened it. */
    struct window_slot {
        uint64_t count;
        char trigger[TRIGGER_TEXT_SIZE];
        struct firing first;
    } slots[TRIGGER_SLOTS];

    uint64_t closed_ns;  /* Monotonic, of the last window. */
    uint64_t covered_ns; /* Its file has what ended until then. */
};

/* Counts the firing. Gives the place of a copy if the file is to name it, or else NULL. */
struct firing *dump_window_join(struct dump_window *window, const struct dump_plan *plan,
                                unsigned slot, const struct firing *firing);

void dump_window_close(struct dump_window *window, uint64_t covered_ns);
