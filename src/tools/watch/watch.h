/* What is done with a recording while it grows: dumps on triggers, and profiles for a server. */
#pragma once

#include "tools/fleet/upload_queue.h"
#include "tools/watch/dump_window.h"

/* What the command line has asked for. */
struct watch_request {
    struct dump_plan plan;
    struct server server;
    uint64_t queue_ns;
    char **environment; /* As flyrec got it, for the command of --on-dump. */
};

/* What must outlast a collector. It has no pointers, so a ledger can hold it. Set `plan`, and zero
 * the rest. */
struct watch_state {
    struct dump_plan plan;
    struct dump_window window;
    uint64_t fired[TRIGGER_SLOTS];
    uint64_t added_ns[TRIGGER_SLOTS]; /* Since the epoch; 0 for one that was always there. */
    bool has_met_type[TRIGGER_SLOTS]; /* An event of its type was seen, whether or not it fired. */
    uint64_t firings, files, deleted_files, failed_files, failed_hooks;
    char trouble[sizeof((struct error *)NULL)->text]; /* The last of the dumps. */
    uint64_t kept_ms[MAX_DUMP_FILES]; /* The times in the names of the files, oldest first. */
    size_t kept_count;

    struct push_tally pushes;
    uint64_t missed_chunks;
    unsigned watchers; /* That were opened on it. */
    bool is_hook_left_running;
    bool is_outside; /* Its owner records from there. */
};

static inline bool watch_is_wanted(const struct watch_request *request)
{
    return request->plan.is_armed || request->server.kind;
}

/* Adds sentences without capitals or full stops, each with a NUL. */
void watch_describe(struct buffer *out, const struct watch_state *state,
                    const struct server *server);

/* The same, on stderr. */
void watch_print_summary(const struct watch_state *state, const struct server *server);
