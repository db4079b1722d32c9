/* Reads a process's chunks as they grow, and gives each event once. */
#pragma once

#include "tools/merge/chunk_visit.h"

/* Zeroed, it is before the first chunk. */
struct chunk_tail {
    uint64_t start_ns, offset; /* All up to there has been given. A chunk is known by its start. */
    uint64_t number;           /* Of the file to read next; 0 for whichever is the oldest. */
    int fd;                    /* Of that, if above 0. It outlasts the file's name. */
};

struct tail_reader {
    /* The events from `first` on are new. */
    void (*read)(void *context, struct jfr_chunk *chunk, const uint8_t *first);
    void *context;
    struct jfr_types_cache *types;
    uint64_t finished, missed; /* Chunks that were read to their end, and that could not be. */
};

/* Moves past all that is in the process's folder now. */
void chunk_tail_skip(struct chunk_tail *tail, int folder);

void chunk_tail_follow(struct chunk_tail *tail, int folder, struct tail_reader *reader);

/* Reads what is new of chunks that are listed in order. `reader` may be NULL, to skip them. */
void chunk_tail_take(struct chunk_tail *tail, const struct chunk_file *chunks, size_t count,
                     struct tail_reader *reader);

void chunk_tail_close(struct chunk_tail *tail);
