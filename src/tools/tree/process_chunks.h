/* Reads the chunks of one process of a run, whose folders are open. */
#pragma once

#include "tools/tree/process_tree.h"

/* Lists all that recovery can read of it, with its JVM's events. `watcher` may be NULL. */
int process_chunks_recover(struct process_tree *tree, const struct census_process *process,
                           struct watcher *watcher, struct chunk_range range, struct buffer *chunks,
                           struct error *error);

/* Adds its JVM's own events, if any, to its chunks. */
void process_chunks_join_jvm(struct process_tree *tree, const struct census_process *process,
                             struct chunk_range range, struct buffer *chunks);

/* Shows the watcher what is new in its chunks. */
void process_chunks_show(struct process_tree *tree, struct census_process *process);

/* Then the rest: a file that it wrote itself (or -1), which is taken over, and its spools. */
void process_chunks_show_rest(struct process_tree *tree, struct census_process *process, int file);

/* Tells the run what a reading left out. */
void process_chunks_note_losses(struct process_tree *tree, bool dropped_old, size_t damaged_chunks);
