/* A recording as a row of spans, each of which should be one chunk. Finding them touches only their
 * headers, unless the file is damaged. A file never changes once open, so threads may share it. */
#pragma once

#include "base/error.h"

struct jfr_file {
    const uint8_t *bytes;
    size_t size;
    bool mapped;

    /* These are set if it is only a later slice of a file. Spans count from the slice's start. */
    size_t origin;
    const uint8_t *head; /* The first chunk of the run that the slice goes on with, mapped apart. */
    size_t head_origin, head_size;
};

/* Spans cover the file without gaps: stray bytes are a span too, which fails to open as a chunk. */
struct jfr_span {
    size_t offset;
    size_t size;
};

/* Maps a regular file, which must not shrink while it is open. */
int jfr_file_open(struct jfr_file *file, const char *path, struct error *error);

/* Maps `size` bytes from `origin`, and those of `head`. Neither is checked. Gives 0, or a
 * negative errno. */
int jfr_file_map_slice(struct jfr_file *file, int fd, size_t origin, size_t size,
                       const struct jfr_span *head);

/* The bytes stay the caller's, and must outlive `file`. */
int jfr_file_open_bytes(struct jfr_file *file, const void *bytes, size_t size, struct error *error);

void jfr_file_close(struct jfr_file *file);

/* Moves to the next span, or from a zeroed one to the first. False after the last. */
bool jfr_next_span(const struct jfr_file *file, struct jfr_span *span);

/* Gives a span's pages back to the system. It can still be read afterwards. */
void jfr_release_span(const struct jfr_file *file, struct jfr_span span);

/* Checks that the bytes start with a whole header, of a format that the reader knows. */
int jfr_check_header(const uint8_t *bytes, size_t size, struct error *error);

/* Follows spans in their order. Chunks of one run follow each other in time. Zero it. */
struct jfr_run {
    struct jfr_span first; /* Counted from the start of the whole file. */
    uint64_t end_ns;
};

void jfr_run_follow(struct jfr_run *run, const struct jfr_file *file, struct jfr_span span);
