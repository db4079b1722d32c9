/* Where a process keeps its files.
 *
 *   BASE/2026_01_31_23_59_59_PID/   its folder, named by its start in UTC as the JDK names them
 *       process                     its struct process_id, as text
 *       0000000001.jfr ...          its chunks
 *       spool.N                     the spool of its Nth program, or a link to that
 *       jvm/                        what a JVM's own JFR writes; see repository/jvm_folder.h
 *
 * BASE is a repository that the user named, or else flyrec-UID in the folder for temporary files,
 * with a further level for each `flyrec record`. The spools then lie in the same place under
 * /dev/shm. While a recorder works in the folder it holds a flock on it. */
#pragma once

#include "base/file.h"
#include "proc/process.h"
#include "spool/spool.h"

#define SHARED_MEMORY_DIR "/dev/shm"
#define PROCESS_DIR_ID_FILE "process"
#define PROCESS_DIR_STATE_FILE "state" /* See subject/saved_state.h. */

/* Of a link in a run's folder to a process's folder in a named repository. */
#define PROCESS_DIR_LINK_SUFFIX ".link"

#define PROCESS_DIR_OUTSIDE_SUFFIX "-outside"

enum { PROCESS_DIR_NAME_SIZE = 64 };

struct process_dir_plan {
    char repository[PATH_MAX]; /* Empty for the default. */
    char spools[PATH_MAX];     /* Empty for the default. */
    char temporary[PATH_MAX];
    char run[PROCESS_DIR_NAME_SIZE]; /* Empty outside `flyrec record`. */
    size_t pool_bytes;
    bool is_outside; /* The folder is the collector's, beside any that the process makes itself. */
};

struct process_dir {
    struct process_id process;
    char folder[PATH_MAX]; /* Empty if there is none. */
    char spool[PATH_MAX];  /* Empty if the spool is in anonymous memory. */
    uint64_t spool_number;
    /* Below `spool_number` while spools from before an exec remain here. */
    uint64_t oldest_spool_number;
    int failure; /* Why one of the paths is empty. */
};

/* Makes ROOT/flyrec-UID, and RUN in that unless it is empty. */
SIGNAL_SAFE int process_dir_make_base(char out[PATH_MAX], const char *root, const char *run);

/* In a user namespace the same user has another UID. So the flyrec-UID name above the run's folder
 * is preferred, wherever the caller owns the folder of that name. */
SIGNAL_SAFE void process_dir_prefer_base_of(const char *run_folder);

/* The path that the calling process's folder would get. */
SIGNAL_SAFE void process_dir_predict_path(char out[PATH_MAX], const struct process_dir_plan *plan);

/* Makes the calling process's folder, unless the program before an exec did. `dir->process` must be
 * set. */
SIGNAL_SAFE int process_dir_make(struct process_dir *dir, const struct process_dir_plan *plan);

/* Makes the folder and a spool. Fails only if not even anonymous memory can be had. */
SIGNAL_SAFE int process_dir_create(struct process_dir *dir, const struct process_dir_plan *plan,
                                   struct spool *spool);

/* The same for `dir->process`, which is not the caller. It fails unless the spool gets a file. */
SIGNAL_SAFE int process_dir_create_for(struct process_dir *dir, const struct process_dir_plan *plan,
                                       struct spool *spool);

/* Gives the numbers of the spools in a folder, as [*first, *end). */
SIGNAL_SAFE void process_dir_find_spools(struct listing *listing, uint64_t *first, uint64_t *end);

SIGNAL_SAFE bool process_dir_read_id(int folder, struct process_id *process);

SIGNAL_SAFE void process_dir_spool_name(char out[PROCESS_DIR_NAME_SIZE], uint64_t spool_number);
SIGNAL_SAFE void process_dir_chunk_name(char out[PROCESS_DIR_NAME_SIZE], uint64_t number);
SIGNAL_SAFE bool process_dir_parse_spool_name(const char *name, uint64_t *spool_number);
SIGNAL_SAFE bool process_dir_parse_chunk_name(const char *name, uint64_t *number);
