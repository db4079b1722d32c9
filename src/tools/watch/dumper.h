/* Tests events and readings against the triggers, and writes a file for each window. */
#pragma once

#include "tools/watch/dump_hook.h"
#include "tools/watch/trigger.h"
#include "tools/watch/watch.h"

/* Whoever knows the processes: a collector, or `flyrec attach`. */
struct watch_owner {
    /* Gives the descriptor of a recording with all since that time. It may use the path meanwhile,
     * and say in `error` what the recording lacks. */
    int (*fetch)(void *context, uint64_t begin_ns, const char *scratch_path, struct error *error);
    /* Has the user hear of something now. Any thread may call it. */
    void (*tell)(void *context, const char *text);
    void *context;
    uint64_t pid; /* For the names of files. */
};

/* Set the first three, zero the rest, and load it. It must not move. */
struct dumper {
    struct watch_state *state;
    const struct watch_owner *owner;
    char *const *environment;

    struct trigger triggers[TRIGGER_SLOTS];
    bool has_gauges;
    uint64_t lead_ns; /* Of the last chunk's clock, which does not follow the machine's back. */
    struct map dead;  /* The pids whose crash has fired. Several events tell of each. */
    struct dump_hooks hooks;
    struct buffer scratch;
};

/* After each change of the plan. */
void dumper_load(struct dumper *dumper);

void dumper_test_events(struct dumper *dumper, struct jfr_chunk *chunk, const uint8_t *first,
                        uint64_t pid);

/* `visible_pid` is as we see it. */
void dumper_test_usage(struct dumper *dumper, struct usage_gauge *gauge, int visible_pid,
                       uint64_t pid);

/* For a death that no event tells of. */
void dumper_test_death(struct dumper *dumper, uint64_t pid, int signal);

void dumper_fire_by_command(struct dumper *dumper, const char *reason);

/* Writes the open window, whether or not it is due. */
void dumper_write(struct dumper *dumper);

/* Reaps the commands of --on-dump, and waits for them until that monotonic time, which may be 0. */
void dumper_reap(struct dumper *dumper, uint64_t deadline_ns);

void dumper_free(struct dumper *dumper);
