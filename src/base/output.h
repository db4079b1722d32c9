/* An output file that appears whole or not at all. A device or FIFO is written in place. */
#pragma once

#include "base/error.h"
#include "base/file.h"

struct output {
    int fd;
    char path[PATH_MAX];
    char temporary[PATH_MAX]; /* Empty while the file has no name, or is written in place. */
    bool in_place;
    bool keeps_existing; /* The commit is to fail if a file has appeared at the path. */
};

/* Whether `path` could be written. It leaves no trace, and does not open a FIFO. */
SIGNAL_UNSAFE int output_check(const char *path, struct error *error);

/* Whether `path` is something other than a regular file, which output_open may wait for. */
SIGNAL_SAFE bool output_is_special(const char *path);

SIGNAL_UNSAFE int output_open(struct output *output, const char *path, struct error *error);

/* For a name in a shared folder: whatever has it is replaced, never followed or opened. The file is
 * for its owner alone. */
SIGNAL_UNSAFE int output_open_private(struct output *output, const char *path, struct error *error);

/* Appends a range of another file. */
SIGNAL_UNSAFE int output_copy(struct output *output, int from, uint64_t offset, uint64_t size);

/* Every output that was opened must be ended by one of these two. */
SIGNAL_UNSAFE int output_commit(struct output *output, struct error *error);
SIGNAL_SAFE void output_discard(struct output *output);

/* Commits it, or discards it if `failure` is not 0 and returns that. */
SIGNAL_UNSAFE int output_end(struct output *output, int failure, struct error *error);
