/* The collector's side of protocol/run.h: turns the folders of ended processes into output. It may
 * be killed at any moment and opened again, and nothing is doubled or dropped. */
#pragma once

#include "scribe/describe.h"
#include "symbols/module_cache.h"
#include "tools/merge/assembly.h"
#include "tools/merge/merged_output.h"
#include "tools/tree/census.h"

struct watcher;

struct process_tree {
    struct run *run;
    struct census census;
    struct merged_output output;
    struct module_cache
        cache; /* Of the last processes, whose modules the next are likely to share. */
    struct descriptions descriptions;
    struct process_id merged_last; /* By the collector before; its folders may remain. */
    uint64_t unflushed_ns;   /* The most of any living JVM that was joined since this was 0. */
    struct watcher *watcher; /* Reads each process before it is collected; may be NULL. */
};

void process_tree_open(struct process_tree *tree, struct run *run);

/* Collects the processes that have ended, but for the command's own. False if none has come or
 * gone. `thorough` is census_update's. */
bool process_tree_sweep(struct process_tree *tree, bool thorough);

/* For when no process has ended for a while: gives memory back. */
void process_tree_relax(struct process_tree *tree);

/* Adds what was merged so far. */
void process_tree_assemble_merged(struct process_tree *tree, struct assembly *assembly);

/* Adds what recovery can read of a process, living or not, and changes none of its files. */
bool process_tree_assemble(struct process_tree *tree, struct census_process *process,
                           struct assembly *assembly);

/* The same for the folders of its earlier programs, which a dump of its own does not have. */
void process_tree_assemble_former(struct process_tree *tree, struct census_process *process,
                                  struct assembly *assembly);

/* With its folders open: shows the watcher all that it has recorded, living or not. */
void process_tree_show_all(struct process_tree *tree, struct census_process *process);

/* Collects all that have ended, writes the output, and leaves the others to themselves. */
void process_tree_finish(struct process_tree *tree);

/* After that: writes the file of a process that has ended, and whose folders are open and locked.
 * If it cannot, they stay for `flyrec recover`. */
void process_tree_collect_survivor(struct process_tree *tree, struct census_process *process);

void process_tree_free(struct process_tree *tree);
