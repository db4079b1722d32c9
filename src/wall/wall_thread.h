/* One thread, as the wall-clock sampler follows it. */
#pragma once

#include "base/map.h"
#include "jfr/trace_context.h"
#include "wall/sleeper.h"
#include "wall/thread_files.h"

/* So many looks in a row make a thread a still one. */
enum { STILL_AFTER = 3 };

/* What the threads of one process have in common. */
struct wall_process {
    int pid; /* 0 for this one. */
    struct spool *spool;
    struct wall_host *host;
    struct wall_settings settings;
    uint64_t began_ns;           /* Earlier time is not accounted for. */
    bool has_own_ids;            /* It is in another pid namespace. */
    struct map by_inner_id;      /* struct wall_thread * */
    uint64_t throttled_ns;       /* For how long its control group has been, so far. */
    int refusal;                 /* Why a stack could not be read, as a negative errno. */
    struct buffer stack, record; /* Scratch. */
};

struct java_identity {
    struct java_label label;
    bool is_virtual;
};

/* Where a thread was found asleep. */
struct wall_wait {
    enum sample_state state;
    struct trace_context context;
    uintptr_t futex;
    int owner;                       /* Of a mutex, as the process knows it. */
    struct thread_label owner_label; /* It outlasts that thread. Zero if there was none such. */
    int unnamed_fd;                  /* To be named if the wait lasts, or -1. */
    bool is_for_mutex, has_timeout, is_deadlocked;
    struct java_identity *java;            /* NULL if the scribe is to look it up. */
    char *texts;                           /* The system call and its target, each with a NUL. */
    void *stack;                           /* A struct stack_record, or NULL. */
    uint64_t first_ns, last_ns, weight_ns; /* Of what is not written yet. */
    uint64_t horizon_ns;                   /* That is written once it is this long. */
};

/* Set `files` and `listed_ns`, and zero the rest. */
struct wall_thread {
    struct thread_files files;
    struct thread_label label;
    struct thread_time time; /* `at_ns` is 0 before the first look. */
    struct sleeper sleeper;
    struct wall_wait wait;
    uintptr_t thread_pointer;     /* 0 until a context is read. */
    struct trace_context context; /* At the last look. */
    struct named_descriptor {
        int fd;
        bool is_socket;
        uint64_t inode;
    } named[4];                    /* By the number's low bits. */
    uint64_t churns_until_ns;      /* It was found to close what it waits on. */
    bool is_asleep;                /* In `wait`, at the last look. */
    bool is_known;                 /* Whether it is busy or still. */
    uint8_t first_looks;           /* Until then. */
    uint64_t listed_ns, lead_ns;   /* When it was first listed; how old it was at its first look. */
    bool is_listed, has_ended;     /* For its sampler. */
    uint8_t still_looks;           /* How many in a row have found that it had not run. */
    uint64_t run_ns;               /* Lately, for each time that it got a processor. */
    uint64_t throttled_ns, sleeps; /* The process's and its own, when they were last used. */
    int64_t uncounted_ns;          /* Written, but not as a whole period. */
};

/* Looks at it, and accounts for its time since the last look. False if it has ended. */
SIGNAL_UNSAFE bool wall_thread_look(struct wall_thread *thread, struct wall_process *process);

/* For one that is asleep, and known not to have run until then. */
SIGNAL_UNSAFE void wall_thread_sleep_on(struct wall_thread *thread, struct wall_process *process,
                                        uint64_t until_ns);

/* The same if it has not run until now. It reads no stack, and so needs no rights. */
SIGNAL_UNSAFE bool wall_thread_confirm(struct wall_thread *thread, struct wall_process *process);

/* Accounts for its time until now, wherever it is. That needs no rights either. */
SIGNAL_UNSAFE void wall_thread_settle(struct wall_thread *thread, struct wall_process *process);

/* A mutex may change hands while one of its waiters sleeps on. */
SIGNAL_UNSAFE void wall_thread_set_owner(struct wall_thread *thread, struct wall_process *process,
                                         int owner);

/* Writes what it has gathered. */
SIGNAL_UNSAFE void wall_thread_flush(struct wall_thread *thread, struct wall_process *process);

/* For one that lived until `alive_ns`, and ended within `doubt_ns` after that. */
SIGNAL_UNSAFE void wall_thread_end(struct wall_thread *thread, struct wall_process *process,
                                   uint64_t alive_ns, uint64_t doubt_ns);

SIGNAL_UNSAFE void wall_thread_free(struct wall_thread *thread);
