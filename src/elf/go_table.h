/* The table that Go's runtime unwinds and names its own stacks with, .gopclntab, from Go 1.18 on.
 * Stripping leaves it in place. It is untrusted, and addresses are as the file counts them.
 *
 *   header | names | files by unit | file names | value streams | function index, and functions
 *
 * A value stream maps a function's addresses to a number: a frame size, a line, a file, or a place
 * in its tree of inlined calls. */
#pragma once

#include "elf/block_cache.h"
#include "elf/image.h"

/* Zeroed, it has no functions. */
struct go_table {
    struct block_cache file;
    bool has_start_lines; /* Go 1.20 added them to functions, and changed inlined calls. */
    uint8_t quantum;      /* The least size of an instruction. */
    uint32_t function_count;
    uint64_t text;
    /* Offsets in the file. The last is 0 if it was not found. */
    uint64_t names, units, file_names, streams, functions, inlined_calls;
};

enum go_function_flag {
    GO_TOP_FRAME = 1, /* It has no caller. */
    GO_WRITES_SP = 2, /* It may be on another stack than its caller. */
};

struct go_function {
    uint64_t entry, end;
    uint32_t index;
    uint8_t flags;
    uint32_t name, unit;
    uint32_t frame_sizes, files, lines, inlining; /* Value streams; 0 for none. */
    uint32_t calls;                               /* From `inlined_calls`. */
};

/* A function at one address, as the source has it. */
struct go_place {
    uint32_t name;
    int32_t file, line; /* Negative if unknown. */
};

enum { MAX_GO_PLACES = 32 };

/* go_locate.c. Returns 0, -ENOENT if the file has no such table, or -ENOTSUP for one of an older or
 * newer form. The image's source must outlive the table. */
SIGNAL_UNSAFE int go_table_open(struct go_table *table, const struct elf_image *image);

SIGNAL_UNSAFE bool go_table_find(struct go_table *table, uint64_t address,
                                 struct go_function *function);

/* They are in the order of their addresses. */
SIGNAL_UNSAFE bool go_table_function(struct go_table *table, uint32_t index,
                                     struct go_function *function);

/* How many bytes the function has on the stack below its return address; negative if unknown. */
SIGNAL_UNSAFE int32_t go_frame_bytes(struct go_table *table, const struct go_function *function,
                                     uint64_t address);

/* Innermost first, and all but the last were inlined. Returns how many, which is at least 1. */
SIGNAL_UNSAFE size_t go_places(struct go_table *table, const struct go_function *function,
                               uint64_t address, struct go_place places[MAX_GO_PLACES]);

/* Both add the text to `out`, or nothing if it is unknown. */
SIGNAL_UNSAFE void go_add_name(struct go_table *table, uint32_t name, struct buffer *out);
SIGNAL_UNSAFE void go_add_file(struct go_table *table, const struct go_function *function,
                               int32_t file, struct buffer *out);
