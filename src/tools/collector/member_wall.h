/* A member, for its wall-clock sampler. */
#pragma once

#include "base/file.h"
#include "tools/remote/remote_space.h"
#include "wall/host.h"

struct member_wall {
    struct wall_host host; /* First, so that its callbacks find the rest. */
    struct spool *spool;
    struct remote_space remote;
    struct stat program;
};

/* `code` may be NULL. The sampler's end frees all that it holds. */
void member_wall_init(struct member_wall *wall, int pid, struct spool *spool,
                      struct code_index *code, struct wall_shared *shared,
                      struct table_cache *tables);

/* False after an exec of another file. */
bool member_wall_has_same_program(const struct member_wall *wall);
