/* Turns what ended programs left in their spools into chunks. It may itself be killed at any moment
 * and run again: nothing is doubled or dropped. */
#pragma once

#include "base/buffer.h"
#include "base/dict.h"
#include "spool/spool.h"

/* Set `folder`, and the next eight if they apply, and zero the rest. */
struct recovery {
    int folder;
    struct dict *notices;              /* Gets notices, and why a module has no names. */
    const int *wait_status;            /* How the process ended, if that is known. */
    const struct reaping *reaping;     /* Likewise; for a process that could not tell of its end. */
    const struct dict_entry *notes;    /* The first of the notices to add, as far as they fit. */
    struct code_index *code;           /* Names the generated code of the process. */
    struct module_cache *cache;        /* Keeps symbol tables from one process to the next. */
    struct descriptions *descriptions; /* Likewise for metadata. */
    bool is_merged;                    /* The folder is a launcher's, which has no spool. */
    struct spool_lineage lineage;      /* As the spools recovered so far left it. */
    uint64_t cpu_reported_ns;          /* Likewise. */
    uint64_t reported_sampled_ns;      /* See struct program_end. */
    uint64_t setup_ns;                 /* Likewise. */
    uint64_t start_ns;                 /* Of the process, as its first program knew it. */
    struct buffer *aside;              /* See recover_process. */
};

/* Opens the spool with this number, which may lie behind a link. */
SIGNAL_UNSAFE int recovery_open_spool(int folder, uint64_t spool_number, bool in_place,
                                      struct spool *spool, struct error *error);

/* For a process that has made an exec: adds an earlier program's spool to the folder's chunks. Call
 * it for the oldest spool first. The spool is not removed, since it holds the lineage until a newer
 * spool has that. */
SIGNAL_UNSAFE int recover_earlier_spool(struct recovery *recovery, uint64_t spool_number,
                                        struct error *error);

/* For a process that has ended: adds a struct chunk_file to `chunks` for all that it recorded, in
 * order. Its files are not changed; new chunks are in memory, until chunk_files_free. */
SIGNAL_UNSAFE int recover_process(struct recovery *recovery, struct buffer *chunks,
                                  struct error *error);
