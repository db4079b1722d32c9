/* The threads of a process, from /proc. A `pid` of 0 is this process. */
#pragma once

#include "base/buffer.h"
#include "proc/process.h"

#include <sys/stat.h>

/* True for a thread to leave out, such as one of flyrec's own. NULL leaves out none. */
typedef bool thread_filter(int tid);

/* Fills `tids` with ints, oldest first. Returns 0 or a negative errno. */
SIGNAL_UNSAFE int threads_list(int pid, thread_filter *leaves_out, struct buffer *tids);

/* The same from an open /proc/PID/task. */
SIGNAL_UNSAFE int threads_list_in(int tasks, thread_filter *leaves_out, struct buffer *tids);

/* Reads /proc/PID/task/TID/NAME as file_read_text does; false if that fails. */
SIGNAL_SAFE bool thread_read_file(int pid, int tid, const char *name, char *out, size_t capacity);

/* A value of its status file, which a long list of groups can make any size. The key has its colon.
 * A number is -1, and a set of signals is full, if it cannot be read. */
SIGNAL_SAFE int64_t thread_status_number(int pid, int tid, const char *key);
SIGNAL_SAFE uint64_t thread_status_signals(int pid, int tid, const char *key);

/* Empty if it has ended. */
SIGNAL_SAFE void thread_read_name(int pid, int tid, char *out, size_t capacity);

/* Whether those threads have the file open for writing. If so, `link` is that descriptor's path. */
SIGNAL_UNSAFE bool threads_find_writer(int pid, thread_filter *leaves_out, const struct stat *file,
                                       char link[PROC_PATH_SIZE]);

/* 0 if it has ended. */
SIGNAL_UNSAFE uint64_t thread_cpu_ns(int pid, int tid);

/* The id that the thread has in its own pid namespace; 0 if it has ended. */
SIGNAL_SAFE int thread_own_id(int pid, int tid);

/* The same, but `tid` itself if it has ended or is ours. */
SIGNAL_SAFE int thread_inner_id(int pid, int tid);
