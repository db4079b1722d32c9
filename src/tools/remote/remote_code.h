/* The generated code of another process, from its perf map and its jitdump. It looks for them in
 * the first polls, and then only when an address needs a name, so a process without any costs
 * nearly nothing. One thread uses it, with the file system rights of that process. */
#pragma once

#include "jit/commands/compiler.h"
#include "jit/perfmap/followed_file.h"

struct remote_code_spec {
    int pid;       /* As we see it. */
    int inner_pid; /* As it sees itself. */
    uid_t user;
    bool has_ended;          /* Only the files that it left are read. */
    bool python_map_is_ours; /* flyrec asked Python for the map, so it loses its name once open. */
    struct file_mark stale;  /* The end of what a former program wrote to the map, or zero. */
    /* May be NULL. */
    void (*on_change)(void *context, const struct code_blob *blob, bool is_added);
    void *context;
};

/* NULL when out of memory. */
struct remote_code *remote_code_new(const struct remote_code_spec *spec);

/* Also removes a map that is ours. `code` may be NULL. */
void remote_code_free(struct remote_code *code);

/* For struct spool_source, struct recovery and remote_thread_print. */
struct code_index *remote_code_index(struct remote_code *code);

struct compiler_view *remote_code_view(struct remote_code *code);

/* A few times a second. Its work is bounded. */
void remote_code_poll(struct remote_code *code);

/* Before each flush. */
void remote_code_catch_up(struct remote_code *code);

/* For a forked child, before any other call: its own files will not list the code that it inherits.
 * Returns 0 or a negative errno. */
int remote_code_inherit(struct remote_code *code, struct remote_code *parent);

/* After the process has changed its user. */
void remote_code_set_user(struct remote_code *code, uid_t user);
