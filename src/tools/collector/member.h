/* A process of the run that only captures, or not even that. The collector does for it what the
 * recorder's thread does in other hosts: it drains the spool, emits the periodic events and answers
 * the socket. */
#pragma once

#include "attach/server.h"
#include "protocol/spool_control.h"
#include "scribe/describe.h"
#include "subject/subject.h"
#include "tools/collector/member_wall.h"
#include "tools/collector/rule_writer.h"
#include "tools/collector/wake_up.h"
#include "tools/remote/identity.h"
#include "tools/remote/remote_space.h"

/* What the members of a run have in common. */
struct member_run {
    const char *folder, *repository;
    const char *options, *start;    /* The launcher's arguments of JFR.configure and JFR.start. */
    const _Atomic int *command_pid; /* 0 until it has started. */
    bool python_maps_are_ours;
    int epoll;
    struct module_cache cache;
    struct descriptions descriptions;
    struct wall_shared wall;
    struct table_cache tables;
};

struct member {
    struct subject subject; /* First, so that its callbacks find the rest. */
    struct member *next;
    struct member_run *run;
    int pidfd;
    int watch;     /* Of its folder, for inotify. */
    bool has_rung; /* The host has asked for attention. */
    bool has_ended;
    bool is_sought; /* Its next program may have a folder that is not known yet. */
    bool is_command;
    bool is_outside;         /* It has no recorder in it, and its spool is the collector's own. */
    const char *engine;      /* That samples such a one. */
    uint64_t handed_back_ns; /* Until then its process was recorded from outside. */
    struct identity identity;
    struct attach_server server;

    struct spool spool;
    struct spool_source source;
    struct live_modules modules;
    struct remote_code *code;
    struct rule_writer rules;
    struct member_wall wall;
    bool has_code, reuses_code;
    struct lock lock;

    bool is_adopted; /* Until then its settings stay as they are. */
    uint32_t generation;
    uint64_t enabled; /* A bit for each built-in type. */
    uint64_t notices; /* A bit for each enum notice_kind that it was given. */
    uint64_t saved_hash;
    bool has_saved, has_run_command;
    uint64_t used_ns, sampled_ns, unsampled_ns, silent_ns;
    uint32_t thread_count; /* The host's, at the last poll. */
    uint64_t next_poll_ns, next_flush_ns, next_check_ns, next_idle_events_ns, next_relax_ns;
    uint64_t adopted_ns, exec_seen_ns;
    bool was_busy;   /* Since the last flush. */
    bool is_at_rest; /* It was idle before that too, and has given back its buffers. */
    struct wake_up wake_up;

    struct process_dir dir;
    struct process_dir_plan plan;
};

enum adoption {
    ADOPTED,
    ADOPT_LATER,   /* Its spool is not ready, or someone has its folder locked. */
    ADOPT_NEVER,   /* It records itself, or the folder is not to be trusted. */
    ADOPT_TOO_LATE /* It has ended. */
};

/* Opens the newest spool in a process's folder. `pid` is the process in our /proc, or 0 for one
 * that has ended. It changes nothing yet. */
enum adoption member_open(struct member_run *run, const char *folder,
                          const struct process_id *process, int pid, struct member **opened);

struct outside_member {
    struct process_id process;
    int pid; /* 0 if it has ended. */
    int parent_pid;
    const char *command_line;
    uint64_t since_ns, cpu_ns; /* When its recording begins, and its CPU clock then. */
    bool is_command, is_forked;
};

/* In place of member_open: makes its folder and its spool. Returns 0 or a negative errno. */
int member_make(struct member_run *run, const struct outside_member *outside, struct member **made);

/* The pid of the member whose recordings it has inherited by a fork, or 0. */
int member_origin(const struct member *member);

/* Takes its folder and starts its recordings. `origin` may be NULL. */
enum adoption member_adopt(struct member *member, struct member *origin);

/* Takes its wall-clock samples if they are due, and says when they are next. */
uint64_t member_sample(struct member *member);

/* Tells the user that there are no descriptors for it yet. */
enum adoption member_put_off(struct member *member);

/* Does what is due, and sets `next_poll_ns`. False if the spool is no longer the collector's, as
 * after an exec. */
bool member_poll(struct member *member);

bool member_has_next_spool(const struct member *member);

/* Only downwards: files may have been named by the user that the process had before it gained
 * rights, as by running a set-id program. */
void member_follow_user(struct member *member);

/* Stores the states of its recordings, if they have changed. Call it with the member's identity. */
void member_save_changes(struct member *member);

void member_serve(struct member *member);

/* If it has ended, this also writes its files. The folder is unlocked afterwards. */
void member_free(struct member *member);

/* member_owner.c */
extern const struct subject_owner member_owner;
extern const struct repository_owner member_repository_owner;

static inline struct spool_control *member_control(const struct member *member)
{
    return spool_control(&member->spool);
}
