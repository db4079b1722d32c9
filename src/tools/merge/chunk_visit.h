/* Reads the chunks that a struct chunk_file names. */
#pragma once

#include "repository/chunk_files.h"
#include "tools/jfr_reader/reader.h"

/* Zero the last. */
struct chunk_visitor {
    int (*visit)(void *context, struct jfr_chunk *chunk);
    void *context;
    struct jfr_types_cache *types;
    size_t damaged; /* Chunks that could not be opened, or had warnings. */
};

int chunk_visit(struct chunk_visitor *visitor, struct chunk_file chunk);

/* Also of a chunk that grows. */
bool chunk_read_header(int fd, uint64_t offset, struct jfr_header *header);

/* Takes over a recording's descriptor, and lists its chunks as far as they are flushed. False if
 * anything else follows them. */
bool chunk_list_file(int fd, struct buffer *chunks);
