/* The finished chunks in one process's folder: which are kept, and copies of them. */
#pragma once

#include "repository/chunk_files.h"
#include "spool/spool.h"

/* Where there is no folder, all chunks together take no more than this. */
#define MEMORY_ARCHIVE_BYTES (32 * MIB)

/* Chunks by number, time and size. Zero leaves any of the last three open. */
struct chunk_range {
    uint64_t first;
    uint64_t last;
    uint64_t begin_ns; /* Since the epoch. */
    uint64_t end_ns;
    uint64_t max_bytes; /* The newest that fit, and always one. */
};

/* Writes those of a list of chunks that are in the range, as chunk_files_write does. */
SIGNAL_UNSAFE int chunk_range_export(const struct buffer *all, struct chunk_range range,
                                     const char *path, uint64_t *bytes, void (*between)(void),
                                     struct error *error);

struct archive {
    int folder;
    uint64_t newest;        /* A file with a higher number is still growing. */
    struct buffer finished; /* struct chunk_file, oldest first. */
    bool has_unlisted;      /* The folder is listed only when that is needed. */
};

/* `newest`: the last finished chunk that is in the folder already, or 0. */
SIGNAL_SAFE void archive_open(struct archive *archive, int folder, uint64_t newest);

/* True if chunks are lost by this, because they were in memory. */
SIGNAL_UNSAFE bool archive_close(struct archive *archive);

/* Takes over the descriptor. A chunk that is in memory stays open, and only the newest are kept. */
SIGNAL_UNSAFE void archive_add(struct archive *archive, uint64_t number,
                               const struct jfr_header *header, int fd);

/* Forgets the chunks that someone has deleted, and counts them as lost there. True if any. */
SIGNAL_UNSAFE bool archive_drop_missing(struct archive *archive, struct spool *losses);

/* The number that `range` starts at, given its limits. */
SIGNAL_UNSAFE uint64_t archive_first_within(struct archive *archive, struct chunk_range range);

SIGNAL_UNSAFE void archive_keep_only(struct archive *archive,
                                     bool (*is_wanted)(uint64_t number, void *context),
                                     void *context);

/* Writes chunks to a file, and calls `between` after each that is in a folder. ENODATA: there are
 * none. */
SIGNAL_UNSAFE int archive_export(struct archive *archive, struct chunk_range range,
                                 const char *path, uint64_t *bytes, void (*between)(void),
                                 struct error *error);

/* Links or copies all chunks into `folder`, whose path is `to`, and from then on uses those. */
SIGNAL_UNSAFE int archive_move(struct archive *archive, int folder, const char *to,
                               struct error *error);
