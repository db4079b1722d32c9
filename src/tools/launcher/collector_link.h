/* The launcher's hold on its collector: starts it, replaces it if it dies, and waits for it. */
#pragma once

#include "tools/launcher/child.h"
#include "tools/tree/run.h"

/* Set the first two members, and zero the rest. */
struct collector_link {
    struct run *run;
    char *const *argv; /* The command's, which end the launcher's own. */

    int socket;          /* Negative while there is no collector. */
    uint64_t started_ns; /* Of the last one. */
    unsigned short_lives;
};

/* Before the command starts. If it fails, the calls below try again. */
void collector_link_start(struct collector_link *link);

/* Prints what it has to say, and replaces one that has died. Either makes its socket readable. */
void collector_link_tend(struct collector_link *link, bool is_readable);

/* Returns when the command has ended. */
void collector_link_supervise(struct collector_link *link, struct child *child);

/* Returns when the output is written, and the run's lists are up to date. */
void collector_link_finish(struct collector_link *link, const struct child *child);
