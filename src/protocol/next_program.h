/* The environment for a program that is about to be run under `flyrec record`. A program that
 * cannot load the library does not get it. The collector is asked to record it from outside, or
 * else the launcher is told that it goes unrecorded. All of this may run in a child of vfork. */
#pragma once

#include "elf/program.h"
#include "protocol/run_notes.h"

/* Set the first group of members. */
struct next_program {
    int folder;
    const char *path; /* Relative to `folder`, or empty for that descriptor itself. */
    bool searches;    /* A bare name is looked for in PATH. */
    char *const *environment;

    struct program program;
    bool drops_library, lacks_recorder;
    const char *alloc_library; /* The name of the one that goes first, or NULL. */
    size_t preload_at;         /* The place of LD_PRELOAD in the environment. */
};

/* Returns the size of the room that next_program_environment needs, or 0 if the environment can
 * stay. */
SIGNAL_SAFE size_t next_program_examine(struct next_program *next);
SIGNAL_SAFE char *const *next_program_environment(const struct next_program *next, void *room);

/* If it `lacks_recorder`: call this before the exec, or with the child's pid after a spawn. `line`
 * gets the command line. False if the program goes unrecorded. */
SIGNAL_SAFE bool next_program_hand_over(const struct next_program *next, int child,
                                        char *const *arguments, char line[RUN_NOTE_BYTES]);

/* Before libc runs a shell with the process's own environment. */
SIGNAL_UNSAFE void next_program_prepare_shell(void);

/* As a program starts: takes back from its environment what was meant for it alone, and what must
 * not reach a guest that it emulates. */
SIGNAL_UNSAFE void next_program_tidy_environment(const char *path);
