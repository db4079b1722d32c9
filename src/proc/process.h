/* What tells one process from every other, also after its pid was reused. */
#pragma once

#include "base/compiler.h"

struct process_id {
    uint64_t pid;       /* In its own namespace. */
    uint64_t start;     /* Hundredths of a second since boot; an exec does not change it. */
    uint64_t namespace; /* The inode of its pid namespace. */
};

/* `start` and `namespace` are zero where there is no /proc. */
SIGNAL_SAFE struct process_id process_self(void);

/* Seconds since the epoch. */
SIGNAL_SAFE int64_t process_start_seconds(const struct process_id *process);

/* Its inode, or 0 where there is no /proc. */
SIGNAL_SAFE uint64_t process_mount_namespace(void);

/* For a process in our own namespace. A zombie has ended. */
SIGNAL_SAFE bool process_is_running(const struct process_id *process);

/* Whether this code runs under valgrind, qemu-user or their like. */
SIGNAL_SAFE bool process_is_emulated(void);

/* /proc/PID/NAME, where a `pid` of 0 is this process; and /proc/PID/task/TID/NAME. */
enum { PROC_PATH_SIZE = 64 };
SIGNAL_SAFE const char *process_path(char *out, size_t capacity, int pid, const char *name);
SIGNAL_SAFE const char *thread_path(char *out, size_t capacity, int pid, int tid, const char *name);

/* The fields of a stat file in /proc, counted as proc(5) does. Its times count steps. */
enum { STAT_STATE = 3, STAT_PARENT = 4, STAT_FLAGS = 9, STAT_USER = 14, STAT_SYSTEM = 15 };
enum { STAT_THREADS = 20, STAT_START = 22, STAT_TEXT_SIZE = 512 };
#define STAT_STEP_NS UINT64_C(10000000)

/* False, with an empty text, if it has ended. */
SIGNAL_SAFE bool process_read_stat(int pid, char stat[STAT_TEXT_SIZE]);

/* NULL, or 0, if the text has no such field. */
SIGNAL_SAFE const char *process_stat_field(const char *stat, unsigned number);
SIGNAL_SAFE uint64_t process_stat_number(const char *stat, unsigned number);

/* The same from the file, for a single field. */
SIGNAL_SAFE uint64_t process_read_stat_number(int pid, unsigned number);
