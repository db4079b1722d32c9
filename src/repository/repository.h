/* Writes one process's spool into chunks in its folder, and hands the finished ones to an archive.
 * One thread uses a repository. A process may hold any number. */
#pragma once

#include "jfr/chunk_writer.h"
#include "repository/archive.h"
#include "scribe/source.h"
#include "spool/notice_kind.h"
#include "spool/process_dir.h"

struct repository;

struct repository_owner {
    /* Called as the repository opens. It may make the spool and fill `dir` only then. NULL if there
     * is no spool. */
    struct spool *(*spool)(struct repository *repository);
    /* `cause` is a positive errno, or 0. */
    void (*notice)(struct repository *repository, enum notice_kind kind, const char *text,
                   int cause);
    void (*before_flush)(struct repository *repository);
};

/* Set the first group of members, and zero the rest. */
struct repository {
    const struct repository_owner *owner;
    const struct spool_source *source;
    const struct process_dir_plan *plan; /* For a new folder, if someone deletes this one. */
    struct process_dir *dir;
    uint64_t lock_patience_ns; /* How long to wait if another process has the folder. */

    uint64_t max_chunk_bytes; /* 0 for no limit. It may be changed at any time. */
    uint64_t allowance;       /* As repository/allowance.h last gave it. */
    struct archive archive;

    struct spool *spool;
    struct scribe *scribe; /* NULL until it is open. */
    int folder;
    bool was_locked_out;
    bool growing;
    bool is_behind; /* The last flush failed. */
    struct jfr_chunk_writer chunk;
    uint64_t not_before_ns;
};

/* Opens the process's folder, and takes over what programs before an exec left there. Further calls
 * do nothing. EBUSY: another process has it locked. */
SIGNAL_UNSAFE int repository_open(struct repository *repository, struct error *error);

/* Its descriptor; negative unless it is open. */
SIGNAL_SAFE int repository_folder(const struct repository *repository);

/* Gives up all descriptors, once the chunk has ended. repository_open goes on from there. */
SIGNAL_UNSAFE void repository_close(struct repository *repository);

/* Recording goes on after a pause, which the next chunk is not to cover. */
SIGNAL_SAFE void repository_resume(struct repository *repository);

/* Puts all that has been committed into chunks, and starts new ones as they fill. */
SIGNAL_UNSAFE int repository_flush(struct repository *repository);

/* Flushes and finishes the growing chunk. `last`: the process will write no other. */
SIGNAL_UNSAFE int repository_end_chunk(struct repository *repository, bool last);

/* Whether committed events wait in the spool because the last flush failed. */
SIGNAL_SAFE bool repository_is_behind(const struct repository *repository);

/* Writes the chunks in the range to a file, with those events. */
SIGNAL_UNSAFE int repository_export_by_recovery(struct repository *repository,
                                                struct chunk_range range, const char *path,
                                                uint64_t *bytes, struct error *error);

/* The number of the chunk that the next flush goes to. */
SIGNAL_SAFE uint64_t repository_next_chunk(const struct repository *repository);
SIGNAL_SAFE uint64_t repository_chunk_age_ns(const struct repository *repository);

/* Counts the chunks that someone has deleted as lost. */
SIGNAL_UNSAFE void repository_drop_missing(struct repository *repository);

/* Gives back memory that a burst left behind, or that can be rebuilt. */
SIGNAL_UNSAFE void repository_relax(struct repository *repository);

/* Takes the finished chunks to the folder that `plan` gives. The spool stays where it is. */
SIGNAL_UNSAFE int repository_move(struct repository *repository,
                                  const struct process_dir_plan *plan, struct error *error);

/* Removes the folder and the spool's file, or only the latter. */
SIGNAL_UNSAFE void repository_remove(struct repository *repository);
SIGNAL_UNSAFE void repository_remove_spool(struct repository *repository);

/* Closes it for good. Its files stay. */
SIGNAL_UNSAFE void repository_free(struct repository *repository);

/* Makes another user the owner of the folder and its files. */
SIGNAL_UNSAFE void repository_give_to(struct repository *repository, uid_t heir);
