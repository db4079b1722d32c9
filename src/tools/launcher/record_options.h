/* The options of `flyrec record`, and the environment that they become for each recorded
 * process. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"
#include "tools/cli/command.h"
#include "tools/outside/engine_choice.h"

#include <limits.h>

enum record_option {
    RECORD_OUTPUT,
    RECORD_CPU,
    RECORD_WALL,
    RECORD_ALLOC_INTERVAL,
    RECORD_SETTINGS,
    RECORD_SET,
    RECORD_DELAY,
    RECORD_DURATION,
    RECORD_MAXAGE,
    RECORD_MAXSIZE,
    RECORD_ALLOC,
    RECORD_JVM_EVENTS,
    RECORD_JVM_SETTINGS,
    RECORD_REPOSITORY,
    RECORD_RAW_STACKS,
    RECORD_IDLE,
    RECORD_PYTHON,
    RECORD_NO_NODE_FLAGS,
    RECORD_SKIP,
    RECORD_ENGINE,
    RECORD_WATCH, /* The first of WATCH_OPTIONS. */
};

/* clang-format off */
#define CPU_OPTION \
    { "cpu", 0, "PERIOD|RATE", "Sample each 10ms of CPU time, at most 500/s, or off (10ms)", &complete_periods }
#define WALL_OPTION { "wall", 0, "PERIOD", "Sample the threads that wait each 20ms, or off (20ms)", NULL }
#define SETTINGS_OPTION \
    { "settings", 0, "NAME|FILE", "default, profile, none, or a .jfc file; may be repeated", &complete_jfc }
#define MAXAGE_OPTION { "maxage", 0, "TIME", "Keep only this much of the latest time", NULL }
#define MAXSIZE_OPTION { "maxsize", 0, "SIZE", "Keep only this much of the latest data; 0 for all (250M)", NULL }
#define ENGINE_OPTION \
    { "engine", 0, "auto|perf|ptrace", "How CPU time is sampled from outside; ptrace briefly stops running threads, which can cut a system call short (auto)", &complete_engines }
/* clang-format on */

/* Checks --engine, whose value may be NULL. Returns the exit status. */
int record_engine_read(const struct arguments *arguments, const char *value,
                       enum engine_choice *choice);

static inline bool record_wants_jvm_events(const struct arguments *arguments)
{
    return arguments->values[RECORD_JVM_EVENTS] || arguments->values[RECORD_JVM_SETTINGS];
}

static inline bool record_wants_allocations(const struct arguments *arguments)
{
    return arguments->values[RECORD_ALLOC] || arguments->values[RECORD_ALLOC_INTERVAL];
}

/* Makes the output's name absolute, and checks that it can be written. */
int record_resolve_output(const char *given, char pattern[PATH_MAX], struct error *error);

/* Of options that have been checked; 0 for no limit. */
uint64_t record_time_of(const struct arguments *arguments, enum record_option option);
uint64_t record_max_bytes(const struct arguments *arguments);

/* The arguments of JFR.configure and of JFR.start; the latter is empty with --idle. */
struct child_env {
    struct buffer options;
    struct buffer start;
    struct buffer skip;    /* As RUN_SKIP_VARIABLE has it. */
    struct buffer capture; /* Empty if each process is to record itself. */
    struct buffer jvm;     /* As RUN_JVM_VARIABLE has it. */
    struct buffer alloc;   /* As RUN_ALLOC_VARIABLE has it. */
    bool python;
};

/* Checks the options and complains. `pattern` is the output's. Returns the exit status. */
int child_env_read(const struct arguments *arguments, const char *pattern,
                   struct child_env *child_env);

void child_env_free(struct child_env *child_env);

/* Puts it into this process's environment, for the collector and the command. */
int child_env_export(struct child_env *child_env, const char *run_folder, struct error *error);
