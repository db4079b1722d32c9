/* One file of what all the processes of a run have recorded, living or ended. */
#pragma once

#include "attach/call.h"
#include "tools/tree/process_tree.h"

struct tree_dump {
    const char *name;  /* Of the recording in each process; NULL for all. */
    uint64_t since_ns; /* When that began, since the epoch; 0 for the run's own. */
    struct chunk_range range;
    bool asks_nobody;    /* Living processes are read from outside. */
    bool with_own_files; /* Of ended processes too, where each has one. */
    char path[PATH_MAX];
    uint64_t bytes; /* Set by tree_dump_write. */
};

/* Takes `filename`, or a name in the call's folder. %p is `pid`. */
int tree_dump_read_path(struct call *call, uint64_t pid, char path[PATH_MAX]);

/* Narrows the range to a recording's own limits, of which 0 is none. */
void tree_dump_limit(struct tree_dump *dump, uint64_t max_age_ns, uint64_t max_bytes);

/* Adds remarks, or why it failed, to the call's reply. */
int tree_dump_write(struct tree_dump *dump, struct process_tree *tree, struct call *call);
