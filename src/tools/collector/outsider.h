/* A process that the collector watches from outside. While it has no recorder in it, it is recorded
 * as a member whose spool the collector fills itself. */
#pragma once

#include "protocol/run_notes.h"
#include "tools/collector/roster.h"
#include "tools/outside/engines.h"
#include "tools/tree/run.h"

enum outsider_state {
    OUTSIDER_PASSED,    /* It records itself, or is to be skipped. Its next program may not. */
    OUTSIDER_UNDECIDED, /* After an exec, until its libraries show which it is. */
    OUTSIDER_RECORDED,
};

struct outsider {
    struct outsider *next;
    int pid, parent_pid, pidfd;
    struct process_id id;
    enum outsider_state state;
    struct sampled_process sampled;
    struct member *member; /* Made once it has a sample, has lived for a moment, or ends. */

    int events_failure; /* As from engines_add. Without events it is polled. */
    bool has_account, is_forked, has_forked, was_member, awaits_exec, has_lost_records;
    uint64_t since_ns;
    uint64_t leader_ended_ns;
    uint64_t reported_ns; /* Of its CPU clock, by its last member. */
    uint64_t let_go_ns;   /* Until when that has accounted for its waits. */
    uint64_t next_balance_ns, next_reread_ns, reread_patience_ns;
    uint64_t period_ns; /* Its member's, when that was last looked at. */
    uint64_t polled_ns; /* Its CPU clock and its program, when it was last polled. */
    struct stat program;
    char command_line[RUN_NOTE_BYTES];
};

/* What outsiders are recorded for. */
struct outsider_keeper {
    struct roster *roster;
    const struct run *run;
    const struct outsider *parent; /* May be NULL. */
};

/* Begins its account, with the mappings that it has now. `is_new` is sampled_process_begin's. */
void outsider_look(struct outsider *outsider, bool is_new);

/* Its present program is to be recorded, unless --skip names it. */
void outsider_record(struct outsider *outsider, struct outsider_keeper keeper);

/* After an exec, and after each mapping since: whether its program is to be recorded. */
void outsider_decide(struct outsider *outsider, struct outsider_keeper keeper);

/* Makes its member, if it is recorded and has none. */
void outsider_adopt(struct outsider *outsider, struct outsider_keeper keeper);

/* Ends its account and its member. */
void outsider_let_go(struct outsider *outsider, struct outsider_keeper keeper);

void outsider_tell_of_failure(const struct outsider *outsider);
