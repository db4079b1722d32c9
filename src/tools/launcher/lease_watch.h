/* `flyrec attach` as the owner of a watcher, for a process that records itself or for another's
 * run. It reads their repositories in place. */
#pragma once

#include "proc/process.h"
#include "tools/launcher/lease.h"
#include "tools/watch/watcher.h"

#include <signal.h>

/* It must not move. */
struct lease_watch {
    struct watcher watcher;
    struct watch_state state;
    const struct lease *lease;
    struct process_id process;
    int pidfd;
    struct dict folders;     /* By path: struct followed *, or 0 if there was no memory. */
    struct buffer recovered; /* struct chunk_file, of a process that has died. */
    int jvm_repository;      /* Above 0 with --jvm-events. */
    bool is_of_tree, is_lost;
};

/* Once the lease has begun. Complains, and returns the exit status. Close it either way. */
int lease_watch_open(struct lease_watch *watch, const struct lease *lease,
                     const struct watch_request *request, uint64_t max_age_ns);

/* Until that monotonic time, unless it is 0, or a signal that `mask` lets through. Then it writes
 * the last dump. False if the process has let go. */
bool lease_watch_run(struct lease_watch *watch, uint64_t until_ns, const sigset_t *mask);

/* Prints its part of the summary. */
void lease_watch_close(struct lease_watch *watch);
