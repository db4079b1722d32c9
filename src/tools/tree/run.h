/* One `flyrec record`, or one `flyrec attach` from outside, as its launcher and its collector both
 * know it. */
#pragma once

#include "base/buffer.h"
#include "base/dict.h"
#include "base/error.h"
#include "proc/process.h"
#include "proc/reaping.h"
#include "tools/outside/engine_choice.h"
#include "tools/tree/tree_recording.h"
#include "tools/watch/watch.h"

#include <limits.h>
#include <stdatomic.h>

enum run_list {
    RUN_MESSAGES,  /* Notices and failures. */
    RUN_NOTES,     /* See protocol/run_notes.h. */
    RUN_OUTPUTS,   /* The paths of the files that were written. */
    RUN_SURVIVORS, /* The pids that outlive the run. */
    RUN_LISTS
};

/* Memory that the launcher shares with each of its collectors in turn. It outlasts a killed
 * collector, and needs no room on a disk. */
struct ledger {
    /* The launcher's. */
    _Atomic int command_pid;
    _Atomic bool command_has_ended; /* Publishes the status. */
    int command_status;             /* As wait gives it. */
    struct reaping command_reaping;
    unsigned dead_collectors;
    _Atomic uint64_t end_ns; /* For a run with a target, in case the launcher is stopped; or 0. */

    /* The collector's. The launcher reads the rest once it is finished, or dead. */
    _Atomic int collector_pid;
    _Atomic bool is_finished;
    char merged_path[PATH_MAX]; /* Of the merged output; empty while there is none. */
    uint64_t merged_processes;  /* In it, or in the file that it became. */
    uint64_t output_changed_ns; /* When the output was last written, other than by the command. */
    uint64_t stopped_at;        /* When JFR.stop ended the run's recording, as a process's start. */
    struct process_id in_hand;  /* Being collected. */
    unsigned attempts;          /* At that one; each but the last has cost a collector. */
    uint64_t deleted_processes; /* Their data was deleted by someone else. */
    uint64_t unwritten_processes; /* Their data is kept for `flyrec recover`. */
    bool dropped_old;             /* Some output lacks its first chunks. */
    bool has_merged_command;
    bool has_merged_wanted; /* The merged output is not only for the tree's recordings. */
    /* Of processes that are recorded from outside. The first is the instant up to which their
     * folders are all made and locked; 0 while there are none. */
    _Atomic uint64_t outside_seen_ns;
    _Atomic bool has_attached, has_missed_target, has_no_targets;
    bool has_lost; /* Something that no number above counts. */

    /* Every collector has the ledger at one address. A slot is free unless it is in the list. */
    struct tree_recording *recordings;
    uint64_t recordings_started;
    struct tree_recording slots[MAX_TREE_RECORDINGS];

    struct watch_state watch;

    size_t capacity;
    _Atomic size_t size;
    char entries[]; /* Each is an enum run_list in a byte, and a text with its NUL. */
};

/* For `flyrec attach`, whose run has no command of its own. */
struct run_target {
    int pid; /* 0 under `flyrec record`. */
    struct process_id id;
    bool with_children;
    struct buffer insiders; /* The pids of those that record themselves, as ints. */
};

/* Set the first group of members and zero the rest. */
struct run {
    char pattern[PATH_MAX];    /* The output's absolute path. */
    char repository[PATH_MAX]; /* Empty for the default. */
    uint64_t max_age_ns, max_bytes;
    bool has_jvm_events;
    bool has_allocations;
    bool idle;       /* It starts no recording. */
    bool is_partial; /* Its recording does not cover the command's whole life. */
    enum engine_choice engine;
    struct run_target target;
    const struct watch_request *watch; /* NULL for one that asks nothing. */

    char temporary[PATH_MAX];
    char folder[PATH_MAX];
    int lock;
    struct process_id launcher;
    struct ledger *ledger;
    struct dict lists[RUN_LISTS]; /* This process's copy of the ledger's entries. */
    const struct dict_entry *saved[RUN_LISTS];
};

/* Makes the run's folder and its ledger, and takes the folder's lock. */
int run_open(struct run *run, struct error *error);

/* Makes the folder again if someone has deleted it. True if so. */
bool run_restore_folder(struct run *run);

/* From now on, a process that ends writes a file of its own. */
void run_unlock(struct run *run);

/* For a collector whose predecessor may have died after run_unlock. */
void run_relock(struct run *run);

/* When the output file was last changed; 0 if there is none. */
uint64_t run_output_changed_ns(const struct run *run);

/* Adds a text to a list and to the ledger, unless it is there. */
void run_add(struct run *run, enum run_list list, const char *text);

/* Copies what others have added to `lists` into the ledger, and back. */
void run_save_lists(struct run *run);
void run_load_lists(struct run *run);

void run_free(struct run *run);
