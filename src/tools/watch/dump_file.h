/* Cuts a window out of a recording, and says in it what has fired. */
#pragma once

#include "base/error.h"
#include "tools/watch/dump_window.h"

/* Set the first group. */
struct dump_file {
    const struct dump_window *window;
    uint64_t begin_ns,
        end_ns; /* They move towards the window's anchor if the file would be too large. */
    uint64_t max_bytes;
    uint64_t passed_over; /* Firings so far that have no file of their own. */
    char path[PATH_MAX];

    char remark[512]; /* What it lacks. */
};

/* Adds to the remark, unless it says that already. */
void dump_file_remark(struct dump_file *file, const char *text);

/* `recording` stays open. */
int dump_file_write(struct dump_file *file, int recording, struct error *error);
