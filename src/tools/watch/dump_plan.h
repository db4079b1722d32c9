/* When dumps are written, where, and within what bounds. It has no pointers, so a ledger can hold
 * it. */
#pragma once

#include "base/error.h"

#include <limits.h>

enum { TRIGGER_TEXT_SIZE = 256, MAX_DUMP_FILES = 1000 };

/* The first two are always there. */
enum { SLOT_OF_PROGRAM, SLOT_OF_COMMAND, FIRST_FREE_SLOT, TRIGGER_SLOTS = FIRST_FREE_SLOT + 16 };

struct dump_plan {
    bool is_armed;
    char triggers[TRIGGER_SLOTS][TRIGGER_TEXT_SIZE]; /* Empty in a free slot. */
    uint64_t before_ns, after_ns;
    uint64_t gap_ns; /* 0 for the window's length. */
    uint64_t max_bytes, max_files;
    char folder[PATH_MAX];
    char command[PATH_MAX], command_folder[PATH_MAX];
};

enum dump_setting {
    DUMP_ON,
    DUMP_DIR,
    DUMP_BEFORE,
    DUMP_AFTER,
    DUMP_GAP,
    DUMP_MAXSIZE,
    DUMP_MAXFILES,
    DUMP_COMMAND,
    DUMP_SETTINGS
};

void dump_plan_init(struct dump_plan *plan, const char *folder);

/* `folder` is what a relative path, or the command, starts from. */
int dump_plan_set(struct dump_plan *plan, enum dump_setting setting, const char *value,
                  const char *folder, struct error *error);

/* One trigger by its text, or "all". False if there is none such. */
bool dump_plan_remove(struct dump_plan *plan, const char *text);

/* Also checks that it can be written. */
int dump_plan_make_folder(const struct dump_plan *plan, struct error *error);

/* The least time between two files. */
uint64_t dump_plan_gap_ns(const struct dump_plan *plan);
