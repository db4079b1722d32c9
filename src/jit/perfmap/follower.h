/* Follows one process's perf map and jitdump, and enters their code in its registry. */
#pragma once

#include "jit/perfmap/dotnet_stubs.h"
#include "jit/perfmap/jitdump.h"
#include "jit/perfmap/perf_map.h"

#include <limits.h>

/* The bytes of a file to read in a poll, and before samples are named. */
#define FOLLOWER_POLL_BUDGET FOLLOW_WINDOW
#define FOLLOWER_FLUSH_BUDGET (16 * MIB)

struct follower {
    const struct code_owner *owner;
    char map_path[PROC_PATH_SIZE];
    struct followed_file map_file, dump_file;
    struct perf_map map;
    struct jitdump dump;
    struct dotnet_stubs stubs;
    bool wants_dump;
    uint64_t next_search_ns;

    _Atomic bool is_provided; /* flyrec made the map for the runtime. */
    struct stat provided;     /* Released by `is_provided`. */
    uint64_t freed;           /* The bytes at that map's start that take no room any more. */
};

/* `tmp` is our path to the owner's /tmp. Whatever the follower held is dropped and not freed, since
 * after a fork it may be amid a change. */
SIGNAL_SAFE void follower_init(struct follower *follower, const struct code_owner *owner,
                               const char *tmp);

/* Looks for the map, and reads what is new in it. One that flyrec has caused loses its name. */
SIGNAL_UNSAFE void follower_read_map(struct follower *follower, uint64_t budget,
                                     bool python_map_is_ours);

/* Reads what is new in the jitdump. With `search` it looks for one, now or in a later call. */
SIGNAL_UNSAFE void follower_read_dump(struct follower *follower, uint64_t budget, bool search);

/* Whether a file at the map's path is one that the runtime writes. */
SIGNAL_UNSAFE bool follower_sees_map(const struct follower *follower, struct stat *named);

/* For a code_index's name_unlisted. */
SIGNAL_UNSAFE const char *follower_name_unlisted(struct follower *follower, uintptr_t address);

SIGNAL_UNSAFE void follower_close(struct follower *follower);
