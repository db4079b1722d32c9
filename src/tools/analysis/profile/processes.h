/* The processes of a recording: what each ran, what it used, and how it ended. */
#pragma once

#include "base/dict.h"
#include "tools/analysis/input/input.h"

#define DUMP_TRIGGER_EVENT "flyrec.DumpTrigger"

enum process_ending { ENDING_UNKNOWN, ENDING_EXITED, ENDING_KILLED };

/* Texts are the recording's own bytes. */
struct recorded_program {
    const char *name; /* As it was called. */
    const char *file_name, *command_line;
    const struct recorded_program *earlier; /* Of the same process. */
    bool is_jvm;                            /* Only jdk.JVMInformation tells of it. */
    int64_t seen_ns;
};

struct recorded_process {
    int64_t pid, parent_pid;
    size_t first_part, last_part;           /* The files of the input that tell of it. */
    const char *name;                       /* Of its last program. */
    const struct recorded_program *program; /* The last; may be NULL. */
    int64_t first_ns, last_ns;              /* As far as is known. */
    int64_t recorded_ns;                    /* When its first chunk begins. */
    uint64_t cpu_ns, peak_bytes;
    uint64_t recorder_ns;            /* flyrec's part of its CPU time. */
    uint64_t reaped_ns, children_ns; /* With the children that it has reaped; theirs. */
    enum process_ending ending;
    int code;           /* Its status or signal. */
    bool has_own_total; /* `cpu_ns` is what it reported as it exited. */
    bool is_command;    /* Of `flyrec record`. */
    bool is_unrecorded, has_samples, has_crashed;
    bool is_in_reaped; /* A parent has reported its end, and with that its CPU time. */
};

/* Set `most_bytes`, which may be 0 for no limit, and zero the rest. */
struct process_list {
    size_t most_bytes;
    bool has_left_out;
    bool has_coarse_jvm; /* It describes its compiled code only at calls and safepoints. */
    struct buffer all;   /* struct recorded_process */
    struct dict notices;
    struct dict triggers; /* What it was dumped for, as sentences. */
    struct dict texts, places;
    struct arena programs;
};

#define PROCESSES(list) BUFFER_ITEMS(&(list)->all, struct recorded_process)
#define PROCESS_COUNT(list) BUFFER_COUNT(&(list)->all, struct recorded_process)

/* Free the list either way. */
int process_list_read(struct process_list *list, struct input *input, struct error *error);
void process_list_free(struct process_list *list);

/* By its pid, or a glob for the name or command line of any of its programs. NULL matches all. */
bool process_matches(const struct recorded_process *process, const char *pattern);

/* NULL if it has none. */
const struct recorded_program *process_first_program(const struct recorded_process *process);

/* Adds "exit 3", "SIGKILL", or that no end was recorded. */
void add_process_ending(struct buffer *out, const struct recorded_process *process);

/* The first that matches, which is the command unless the pattern leaves that out; or NULL. */
const struct recorded_process *process_list_first(const struct process_list *list,
                                                  const char *pattern);

/* Its name, or "". */
const char *process_list_name(const struct process_list *list, const char *pattern);

/* Programs end each other by the remaining signals as a matter of course. */
bool signal_is_violent(int64_t signal);
