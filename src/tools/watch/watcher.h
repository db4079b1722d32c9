/* Follows the chunks of processes for triggers and for a server. When watcher_due_ns has come, its
 * owner has it look at each process, and then act. */
#pragma once

#include "tools/watch/dumper.h"
#include "tools/watch/pusher.h"
#include "tools/watch/watched.h"

/* A run's end waits no longer for a server and for --on-dump together. */
#define WATCHER_PATIENCE_NS (5 * NS_PER_S)

/* Set the first group, zero the rest, and open it. It must not move. */
struct watcher {
    struct watch_state *state;
    const struct watch_request *request;
    struct watch_owner owner;
    uint64_t longest_rest_ns; /* Chunks may be gone after that. 0 for no limit. */

    struct dumper dumper;
    struct pusher *pusher; /* NULL without a server. */
    struct jfr_types_cache types;
    unsigned spell;    /* Counts the times that it became active. */
    uint64_t since_ns; /* When, since the epoch; 0 if that was before any process began. */
    uint64_t rest_ns, look_ns, push_ns;
    uint64_t cost_ns; /* The CPU time of the looks since it last acted. */
};

/* With `is_late`, what the processes have recorded so far is passed over. */
void watcher_open(struct watcher *watcher, bool is_late);

bool watcher_is_active(const struct watcher *watcher);

/* Monotonic. */
uint64_t watcher_due_ns(const struct watcher *watcher);

struct watched_process {
    struct watched *watched;
    int folder;
    uint64_t made_ns; /* When the folder was, since the epoch. */
    uint64_t pid;
    int visible_pid;    /* 0 unless its usage is to be read. */
    int jvm_repository; /* Above 0 if its JVM records, and not into its folder. */
};

void watcher_look(struct watcher *watcher, const struct watched_process *process);

/* After that: reads what else there is in a list of its chunks, as from recovery. */
void watcher_take(struct watcher *watcher, const struct watched_process *process,
                  const struct chunk_file *chunks, size_t count);

/* Writes a dump and queues profiles, if they are due. */
void watcher_act(struct watcher *watcher);

/* Gives it another plan while it runs. */
void watcher_change_plan(struct watcher *watcher, const struct dump_plan *plan);

/* Queues the last profiles, and waits for the server and for --on-dump. */
void watcher_close(struct watcher *watcher);
