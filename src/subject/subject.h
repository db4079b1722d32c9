/* A recorded process, as whoever keeps its recordings sees it. That is the process's own recorder
 * thread, or the collector, which has many. Commands and periodic events work on a subject. */
#pragma once

#include "base/arena.h"
#include "base/map.h"
#include "event_types/builtin.h"
#include "proc/processors.h"
#include "protocol/capture_settings.h"
#include "protocol/unwind_tables.h"
#include "repository/recording.h"
#include "settings/periodic_timer.h"
#include "subject/config.h"

struct call;
struct compiler_view;
struct subject;

struct sampler_status {
    uint64_t period_ns;      /* As it was set; 0 if it is off. */
    uint64_t real_period_ns; /* Between two samples of a running thread. */
    const char *engine;      /* "timer" or "perf"; from outside "perf", "ptrace" or "none". */
    int perf_failure;        /* Why a thread has no perf event, as a negative errno; or 0. */
};

/* An event that is registered in the process. */
struct subject_event {
    struct known_event known;
    uint32_t id;
    const char *label;
};

typedef void subject_event_visitor(const struct subject_event *event, void *context);

/* How the keeper of a subject reaches the process. */
struct subject_owner {
    /* NULL while the process has none. */
    struct spool *(*spool)(struct subject *);
    /* Records a built-in event. `ticks` is its time. */
    void (*emit)(struct subject *, enum builtin_id id, uint64_t ticks, const void *values);
    /* With the recordings' lock: hands over `capture`, and `wanted` for the host's own events. */
    void (*apply)(struct subject *, const struct capture_settings *capture,
                  const struct wanted_settings *wanted);
    void (*visit_events)(struct subject *, subject_event_visitor *visit, void *context);
    struct sampler_status (*sampler_status)(struct subject *);
    /* The CPU time that flyrec's own threads have used in the process. */
    uint64_t (*recorder_cpu_ns)(struct subject *);

    /* These four may be NULL. */
    /* Looks for threads that have come or gone. `thorough`: as a recording starts. */
    void (*watch_threads)(struct subject *, bool thorough);
    /* Runs the host's periodic callbacks for these enum period_trigger bits. */
    void (*trigger)(struct subject *, unsigned triggers);
    void (*emit_code_cache)(struct subject *);
    void (*describe_runtimes)(struct subject *);

    struct compiler_view *(*code_view)(struct subject *);
    int (*print_threads)(struct subject *, struct call *call);
    /* Whether `flyrec record` started this very process. */
    bool (*is_command)(struct subject *);
};

/* What the loads are measured from. */
struct load_readings {
    struct process_reading {
        uint64_t at_ns, user_ns, system_ns;
        uint64_t busy_jiffies, all_jiffies; /* Of the machine. */
    } process;
    struct thread_readings {
        struct buffer items;
        struct map numbers; /* From a thread's id to its index + 1. */
        unsigned processors;
    } threads;
};

/* What subject/unwind_tables.h has answered. */
struct table_requests {
    uint64_t pid;
    uint32_t count;
    size_t bytes;
    uint64_t done[TABLE_REQUEST_BITS / 64];
};

/* In place of the pid of a process that has ended. Linux gives out none that is so large. */
enum { SUBJECT_ENDED = 1 << 23 };

/* Zero it, set the first group, and call subject_init. One thread uses it. */
struct subject {
    const struct subject_owner *owner;
    int pid;                   /* In /proc; 0 for the calling process. */
    int own_pid;               /* As the process itself has it. */
    thread_filter *is_flyrecs; /* Tells flyrec's own threads in it. May be NULL. */
    struct process_dir_plan *plan;
    struct wall_host *wall_host;

    struct config config; /* Changed under the recordings' lock. */
    struct repository repository;
    struct recordings recordings;

    const struct wanted_settings *wanted;         /* Of the running recordings. */
    struct periodic_timer timers[CAPTURE_EVENTS]; /* In the order of builtin_type_at. */
    struct throttle_value sample_rate;
    uint64_t sample_period_ns;
    uint64_t announced_events; /* A hash of those that jdk.ActiveSetting last listed. */
    bool leaves_out_machine;   /* And the settings: another process has them in the same file. */
    struct load_readings loads;
    struct table_requests tables;
    uint64_t wall_period_ns; /* These five are subject/wall_clock.h's. */
    uint64_t wall_since_ns;  /* From when the next sampler accounts for time. */
    bool wall_is_stale, wall_has_paused;
    struct wall_clock *wall;
    struct processors_watch processors;
};

/* `keep_up` is as in struct recordings. The caller then sets the first members of `repository`. */
SIGNAL_UNSAFE void subject_init(struct subject *subject, struct lock *lock, void (*keep_up)(void));

/* Closes its recordings and its repository, and leaves their files. */
SIGNAL_UNSAFE void subject_free(struct subject *subject);

/* Records a built-in event now, if a recording wants it. */
SIGNAL_UNSAFE void subject_emit(struct subject *subject, enum builtin_id id, const void *values);

SIGNAL_UNSAFE void subject_notice(struct subject *subject, enum notice_kind kind, const char *text,
                                  int cause);

/* Where a recording's data goes when it stops or the process exits. False if nowhere. */
SIGNAL_UNSAFE bool subject_destination(struct subject *subject, const struct recording *recording,
                                       char path[PATH_MAX]);

/* No items when out of memory. */
SIGNAL_UNSAFE struct known_events subject_known_events(struct subject *subject,
                                                       struct arena *arena);

/* How soon events are to reach the repository. */
SIGNAL_UNSAFE uint64_t subject_flush_interval_ns(const struct subject *subject);

/* The path of a file of the process in /proc, also after its main thread has ended if it is ours.
 */
SIGNAL_UNSAFE const char *subject_proc_path(const struct subject *subject, const char *name,
                                            char out[PROC_PATH_SIZE]);
