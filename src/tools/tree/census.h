/* The processes of a run that have a folder. A living one that is known costs no system call of
 * its own. */
#pragma once

#include "base/buffer.h"
#include "tools/tree/run.h"
#include "tools/tree/run_folders.h"
#include "tools/watch/watched.h"

/* A process has more than one after an exec that followed a change of its user, or that began or
 * ended its recording from outside. */
struct census_folder {
    struct census_folder *next;
    uint64_t hash;
    uint64_t made_ns; /* They are in that order. */
    bool was_listed;  /* By the last update. */
    int fd;           /* This and `path` are valid between census_open and census_close. */
    char *path;
    struct watched watched;
    char entry[]; /* In a folder of the run: the folder itself, or a link to it. */
};

struct census_process {
    struct census_process *next;
    struct process_id id;
    struct census_folder *folders;
    int visible_pid;   /* 0 once it has ended, or if it cannot be seen. */
    int pidfd;         /* Negative if there is none. */
    uint64_t ended_ns; /* When it was found so. */

    /* For the census's users; zero at first. */
    uint64_t retry_ns;        /* It could not be collected, and is left alone until then. */
    uint64_t silent_since_ns; /* It has not answered the tree's commands since. */
    bool is_stopped;          /* It was told to stop the run's recording. */
    uint64_t told;            /* The id of the last of the tree's recordings that it was given. */
    uint64_t bytes, allowed;  /* Of chunks. */
    int jvm_claim;            /* See tools/tree/surviving_jvms.h. */
};

/* Set `run`, and zero the rest. */
struct census {
    struct run *run;
    struct run_folders folders;
    struct census_process *first; /* In the order in which they were found. */
    struct census_process *last;
    uint64_t stamp; /* Of the folders when they were listed; 0 if they must be listed again. */
};

/* Finds new processes, notes which have ended, and takes the run's notes. `thorough` also looks for
 * the folders of other users, whatever that costs. True if it found a new process. */
bool census_update(struct census *census, bool thorough);

/* In an idle run, a process that records itself has no folder until it first records. This adds the
 * command's descendants that listen, and they stay for as long as they live. */
void census_add_listeners(struct census *census);

/* Opens all its folders. False, with none open, if it has none or one cannot be opened. */
bool census_open(struct census_process *process);
void census_close(struct census_process *process);

/* With its folders open: whether it has ended and nobody works in them. If so, they are locked. */
bool census_lock_if_ended(struct census *census, struct census_process *process);

/* Removes its folders, which must be open, and their links. The next update forgets it. */
void census_remove(struct census_process *process);

bool census_is_command(const struct census *census, const struct census_process *process);

void census_free(struct census *census);
