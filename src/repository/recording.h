/* The recordings of one process. All share its repository's chunks, and each holds a range of them.
 * One thread uses them. */
#pragma once

#include "base/lock.h"
#include "repository/repository.h"
#include "settings/setting_list.h"

enum { MAX_RECORDINGS = 256, RECORDING_NAME_SIZE = 256 };

/* For one that is given no limit and no duration. */
#define RECORDING_DEFAULT_MAX_BYTES (250 * MIB)

enum recording_state { RECORDING_DELAYED, RECORDING_RUNNING, RECORDING_STOPPED };

/* Zero means none, or no limit. */
struct recording_options {
    char name[RECORDING_NAME_SIZE];
    char filename[PATH_MAX]; /* Absolute; a pattern as in protocol/run.h. */
    uint64_t delay_ns;
    uint64_t duration_ns;
    uint64_t max_age_ns;
    uint64_t max_bytes;
    uint64_t flush_interval_ns;
    bool dump_on_exit;
    bool for_launcher; /* `flyrec record` collects it, if that is still there. */
    struct setting_list settings;
};

struct recording {
    struct recording *next;
    uint64_t id;
    enum recording_state state;
    struct recording_options options;
    bool inherited;    /* By fork, so its file needs a name of its own. */
    bool closed;       /* Only its chunks are kept, for the launcher. */
    uint64_t start_ns; /* Monotonic; in the future while it is delayed. */
    uint64_t first_chunk;
    uint64_t last_chunk; /* UINT64_MAX until it stops. */
    struct wanted_settings wanted_settings;
};

struct recordings;

/* How recordings reach the process that they record. */
struct recordings_owner {
    /* With the lock: puts the settings of the running recordings in force. */
    void (*apply)(struct recordings *, const struct wanted_settings *wanted);
    /* This recording starts, and no other is running. */
    void (*resume)(struct recordings *, const struct recording *);
    /* Looks for threads that have come or gone. `thorough`: as a recording starts. */
    void (*watch_threads)(struct recordings *, bool thorough);

    /* Moments for events. A chunk that `was_full` has ended already. */
    void (*chunk_begins)(struct recordings *);
    void (*before_flush)(struct recordings *);
    void (*chunk_ends)(struct recordings *, bool was_full);

    /* Whether someone else will collect its chunks after it is closed. */
    bool (*keeps_chunks)(struct recordings *, const struct recording *);
    /* Where it is written when its duration is over. False if nowhere. */
    bool (*final_path)(struct recordings *, const struct recording *, char path[PATH_MAX]);
};

/* Set the first group of members, and zero the rest. */
struct recordings {
    const struct recordings_owner *owner;
    struct repository *repository;
    struct lock *lock; /* Held while the list or a state changes, so that a fork finds it whole. */
    uint64_t max_chunk_bytes;
    /* Called often during a long dump, so that spools need not fill. May be NULL. */
    void (*keep_up)(void);

    struct recording *first; /* The others follow by `next`. */
    size_t count;
    uint64_t last_id;
    bool any_has_run;
    bool keeps_spool;          /* The next recording to start takes what the spool already has. */
    bool begin_is_unannounced; /* See rotation_begin_chunk. */
};

/* Takes over the options' settings, also when it fails. */
SIGNAL_UNSAFE int recording_create(struct recordings *recordings, struct recording_options *options,
                                   struct recording **created, struct error *error);

SIGNAL_SAFE uint64_t recordings_next_id(const struct recordings *recordings);

/* By name, or by id. */
SIGNAL_SAFE struct recording *recording_find(const struct recordings *recordings, const char *name);

/* Writes what one recording, or with NULL all, hold up to now. `limits` may narrow that. */
SIGNAL_UNSAFE int recording_dump(struct recordings *recordings, const struct recording *recording,
                                 struct chunk_range limits, const char *path, uint64_t *bytes,
                                 struct error *error);

/* It keeps its chunks until it is closed. */
SIGNAL_UNSAFE void recording_stop(struct recordings *recordings, struct recording *recording);
SIGNAL_UNSAFE void recording_close(struct recordings *recordings, struct recording *recording);

/* After a change of the configuration. */
SIGNAL_UNSAFE void recordings_apply_settings(struct recordings *recordings);

SIGNAL_SAFE bool recordings_any_running(const struct recordings *recordings);

/* Starts and stops those whose time has come, and says when the next one's does. */
SIGNAL_UNSAFE uint64_t recordings_keep_time(struct recordings *recordings);

/* Stops all, as the process exits. */
SIGNAL_UNSAFE void recordings_stop_all(struct recordings *recordings);

/* In a forked child, which goes on with those that are not over, in chunks of its own. */
SIGNAL_UNSAFE void recordings_inherit(struct recordings *recordings);

/* Frees them all as they are, and leaves their chunks. */
SIGNAL_UNSAFE void recordings_free(struct recordings *recordings);

/* For recordings that were just made in place of ones that were asked for at that earlier time. */
SIGNAL_UNSAFE void recordings_backdate(struct recordings *recordings, uint64_t created_ns,
                                       bool are_inherited);

/* Adds a copy of one that another keeper had, and takes over its settings. Nothing is applied. */
SIGNAL_UNSAFE void recordings_restore(struct recordings *recordings, struct recording *saved);
