/* The recordings that a command reads: files, folders of chunks, and standard input as "-". What is
 * compressed or comes through a pipe goes to a temporary file first, so memory does not grow with
 * it. */
#pragma once

#include "base/buffer.h"
#include "tools/jfr_reader/file.h"

/* A file, or a slice of whole chunks from a large one, so that none needs address space for all of
 * itself. A file's slices share the name and the descriptor, which the first one owns. */
struct input_part {
    char *name;   /* For messages. */
    int fd;       /* Of its temporary file; negative if `name` is a plain recording. */
    size_t first; /* The index of the file's first slice. */
    uint64_t origin, size;
    struct jfr_span head; /* Of the run that it goes on with; empty if it begins one. */
    size_t chunk_count;
    bool is_last; /* Of its file, which may still grow. */
};

struct input;

/* Has some files read from a changed copy. Both functions get an input of that one file. */
struct input_editor {
    bool (*wants)(const struct input *file);
    int (*write)(void *context, struct input *file, int fd, struct error *error);
    void *context;
};

/* Set the first group, which may be NULL, and zero the rest. Callbacks are called one at a time. */
struct input {
    void (*warn)(const char *name, const char *text);
    void (*progress)(uint64_t done_bytes, uint64_t total_bytes);
    struct lines *lines; /* If set, native frames get their lines as their stacks are read. */
    const struct input_editor *editor; /* For the files that are added while it is set. */

    struct buffer parts; /* struct input_part */
    uint64_t size;
    size_t chunk_count;
    struct buffer twins; /* See twins.h. */
    bool has_warned;     /* So that a second pass does not repeat them. */
};

#define INPUT_PARTS(input) BUFFER_ITEMS(&(input)->parts, struct input_part)
#define INPUT_PART_COUNT(input) BUFFER_COUNT(&(input)->parts, struct input_part)

int input_add(struct input *input, const char *path, struct error *error);

/* A part is mapped only while it is read, since a repository may have thousands. */
int input_map(const struct input_part *part, struct jfr_file *file, struct error *error);

void input_free(struct input *input);
