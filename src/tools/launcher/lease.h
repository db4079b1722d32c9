/* A recording in a process that has a recorder in it, or can load one. The process ends it however
 * we end. */
#pragma once

#include "tools/cli/command.h"
#include "tools/client/jvm_lease.h"

/* Set the first two, and zero the rest. It must not move. */
struct lease {
    struct target target;
    uint64_t duration_ns; /* 0 for no limit. */

    char name[48];
    struct buffer start; /* The command. */
    struct reply reply;  /* Its connection can be read once the process has let go. */
    bool is_held;
    struct jvm_lease jvm;
};

/* These complain, and return the exit status. `arguments` are those of `flyrec attach`. */
int lease_begin(struct lease *lease, const struct arguments *arguments);

/* Stops the recording, and fills `chunks` with its struct chunk_file. */
int lease_fetch(struct lease *lease, struct buffer *chunks);

/* Says that the process has let go. */
int lease_tell_lost(const struct lease *lease);

void lease_end(struct lease *lease);
