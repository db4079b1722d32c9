/* The mappings of another process: as /proc lists them, and as perf events tell of new ones. */
#pragma once

#include "base/dict.h"
#include "proc/mapped_file.h"
#include "unwind/modules_table.h"

#define DELETED_SUFFIX " (deleted)"

/* Zeroed, there are none. */
struct mappings {
    struct buffer list; /* struct mapped_file, by address. One without an end follows the last. */
    struct dict paths;
};

/* Replaces them all. False, with nothing changed, if the process shows none. */
bool mappings_read(struct mappings *mappings, int pid);

/* It takes the place of whatever it overlaps. */
void mappings_add(struct mappings *mappings, struct mapped_file added);

/* `copy` is empty. */
void mappings_copy(struct mappings *copy, const struct mappings *mappings);

/* NULL in a hole between mappings. `bounds` is that of the mapping or the hole. */
const struct mapped_file *mappings_find(const struct mappings *mappings, uintptr_t address,
                                        struct module_gap *bounds);

/* Whether a file is mapped whose name starts so. */
bool mappings_have_file(const struct mappings *mappings, const char *name_start);

void mappings_free(struct mappings *mappings);
