/* The one ordered table of all that has state in a host, and what each part does at each turn of
 * the life cycle. host/lifecycle.c says when these run. */
#pragma once

#include "base/error.h"

/* As the library loads. */
SIGNAL_UNSAFE void parts_load(void);

/* Before the first start. It makes no thread and no file, and may be repeated after a failure. */
SIGNAL_UNSAFE int parts_prepare(struct error *error);

/* The locks that any thread of the host may take. They are held across fork, so that the child
 * finds whole what they guard. */
SIGNAL_UNSAFE void parts_lock(void);
SIGNAL_SAFE void parts_unlock(void);

/* False in a child of _Fork or clone that has inherited one of them from a thread which it does not
 * have. Nobody may wait for them there. */
SIGNAL_SAFE bool parts_locks_are_sound(void);

/* At this moment. */
SIGNAL_SAFE bool parts_locks_are_free(void);

/* In a child, before it has threads: drops what belongs to the parent. */
SIGNAL_UNSAFE void parts_forked(void);

/* Jobs for the recorder's thread: before that ends for a while, and as the process exits. */
SIGNAL_UNSAFE void parts_close_files(void *unused);
SIGNAL_UNSAFE void parts_exit(void *unused);

/* Whether this code is libflyrec.a, inside the program. */
SIGNAL_SAFE bool parts_are_linked_statically(void);
