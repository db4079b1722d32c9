/* What a process under `flyrec record` has to say when it has no spool that the launcher reads.
 *
 * A note is a symbolic link in the run's folder, whose content is the text. Making one is atomic
 * and takes neither a descriptor nor a block of the disk. */
#pragma once

#include "base/dict.h"

#include <limits.h>

#define RUN_NOTE_SUFFIX ".notice"

enum { RUN_NOTE_BYTES = 1024 };

/* From now on, notes go to this run. With "" they go nowhere, and cost no system call. */
SIGNAL_SAFE void run_join(const char *run_folder);
SIGNAL_SAFE bool run_is_joined(void);
SIGNAL_SAFE const char *run_joined_folder(void);

/* Leaves a link for the collector, and says where. False once the launcher has gone. */
SIGNAL_SAFE bool run_leave_link(char path[PATH_MAX], const char *name, const char *text);

/* Does nothing once the launcher has gone. */
SIGNAL_SAFE void run_tell(const char *text);

/* `why` completes the sentence "PATH ran unrecorded, because it ...". */
SIGNAL_SAFE void run_tell_unrecorded(const char *path, const char *why);

/* Removes the notes in a folder, and adds their texts to `notes` unless that is NULL. */
SIGNAL_UNSAFE void run_take_notes(const char *run_folder, struct dict *notes);
