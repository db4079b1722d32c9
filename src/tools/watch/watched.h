/* How far a watcher has got with one folder of a process. */
#pragma once

#include "tools/watch/chunk_tail.h"
#include "tools/watch/usage_gauge.h"

/* Zero it. */
struct watched {
    struct chunk_tail own, of_jvm;
    struct usage_gauge gauge;
    unsigned spell; /* The watcher's, when it was last looked at. */
};

static inline void watched_close(struct watched *watched)
{
    chunk_tail_close(&watched->own);
}
