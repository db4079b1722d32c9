/* The collector as the owner of a watcher. */
#pragma once

#include "tools/tree/process_tree.h"
#include "tools/watch/watcher.h"

/* It must not move. */
struct tree_watch {
    struct watcher watcher;
    struct process_tree *tree;
    bool is_ending;
    int launcher; /* A socket of its own, for messages. */
};

/* `launcher` is the collector's socket to it. */
void tree_watch_open(struct tree_watch *watch, struct process_tree *tree, int launcher);

/* Does what is due. */
void tree_watch_tend(struct tree_watch *watch);

/* Once the members have settled, and before the tree is finished: reads all that is left, and
 * writes the last dump. */
void tree_watch_read_rest(struct tree_watch *watch);

/* It may wait for WATCHER_PATIENCE_NS. */
void tree_watch_close(struct tree_watch *watch);
