/* What `flyrec record` and the processes under it agree on.
 *
 * Launcher and collector share a flock on the run's folder for as long as they will collect it.
 * A process that finds the lock free as it exits writes a file of its own. */
#pragma once

#include "base/buffer.h"
#include "base/file.h"
#include "proc/process.h"

/* The path of the run's folder, whose name is run-PID-START after the launcher. */
#define RUN_VARIABLE "FLYREC_RUN"
#define RUN_PREFIX "run-"

/* The sticky bit tells the folder that has the lock from one that a process made in its place,
 * after someone deleted it. */
#define RUN_FOLDER_MODE 01700

/* The collector's name, and a link in the run's folder that holds its pid. */
#define RUN_COLLECTOR_NAME "flyrec-collect"
#define RUN_COLLECTOR_LINK "collector"

/* In place of the path's first character: whatever inherits this is not to be recorded. */
#define RUN_REVOKED '!'

/* As FLYREC_OPTIONS and FLYREC_START, which stay the user's. */
#define RUN_OPTIONS_VARIABLE "FLYREC_RUN_OPTIONS"
#define RUN_START_VARIABLE "FLYREC_RUN_START"

/* What a process captures while the collector records it; see protocol/capture_settings.h. Without
 * this, each records itself. */
#define RUN_CAPTURE_VARIABLE "FLYREC_RUN_CAPTURE"

/* Set by --alloc: each program gets the interposers for its allocator. */
#define RUN_ALLOC_VARIABLE "FLYREC_RUN_ALLOC"

/* The patterns of --skip, each on a line. */
#define RUN_SKIP_VARIABLE "FLYREC_RUN_SKIP"

/* The library that LD_PRELOAD names, and the one that it loads from the folder above its own. */
#define RUN_PRELOAD_NAME "libflyrec-preload.so"
#define RUN_LIBRARY_NAME "libflyrec.so.0"

/* Set by --python: to the first value, or to the second if the user asked for perf maps too. */
#define RUN_PYTHON_VARIABLE "FLYREC_RUN_PYTHON"
#define RUN_PYTHON_REMOVE_MAP "remove-map"
#define RUN_PYTHON_KEEP_MAP "keep-map"

/* Set by --jvm-events, for the JVM's own recording: maxsize in bytes; maxage, duration and delay
 * in nanoseconds; and on a second line the name or absolute path of its settings. 0 is none. */
#define RUN_JVM_VARIABLE "FLYREC_RUN_JVM"

/* What is turned off in that recording. The samples are ours to take, and `profile` would have an
 * event for each large object that survives a collection, which can be a million a second. */
#define JVM_UNWANTED_EVENTS                                               \
    "jdk.ExecutionSample", "jdk.NativeMethodSample", "jdk.CPUTimeSample", \
        "jdk.PromoteObjectInNewPLAB", "jdk.PromoteObjectOutsidePLAB"

/* Only so many of them are turned off in settings that come from a file. */
enum { JVM_SAMPLE_EVENTS = 3 };

/* Marks a perf map that flyrec made for a runtime. The sticky bit means nothing else on a file. */
#define RUN_MAP_MODE 01600

/* The launcher's folder for temporary files. */
SIGNAL_SAFE void run_find_temporary(char out[PATH_MAX], const char *run_folder);

/* Without its namespace. */
SIGNAL_SAFE struct process_id run_launcher(const char *run_folder);

/* Whether Yama lets the collector read only the hosts that have named it with PR_SET_PTRACER. */
SIGNAL_SAFE bool run_needs_ptracer(void);

/* Leaves the pid for run_ptracer, where that is needed. */
SIGNAL_SAFE void run_name_collector(const char *run_folder, int pid);

/* The pid that a host in this pid namespace should give PR_SET_PTRACER, or 0. It is known before
 * the command starts, and changes when the collector is replaced. */
SIGNAL_SAFE int run_ptracer(const char *run_folder, uint64_t namespace);

SIGNAL_SAFE bool run_is_collecting(const char *run_folder);

/* For the last process of a run whose launcher has gone. */
SIGNAL_SAFE void run_remove_if_empty(const char *run_folder, const char *path_in_run);

/* Whether the launcher started this very process. */
SIGNAL_SAFE bool run_is_command(const char *run_folder);
