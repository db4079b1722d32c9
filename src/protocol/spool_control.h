/* What a host and the collector tell each other through the host's spool. Recovery ignores it.
 *
 * Whoever holds the flock of a process's folder drains its spool. The collector takes the lock and
 * then reads `keeper`; a host that is to record itself sets `keeper` and then takes the lock. To
 * wake the collector, a host touches its folder. */
#pragma once

#include "protocol/capture_settings.h"
#include "protocol/unwind_tables.h"
#include "spool/spool.h"
#include "tracing/context_places.h"

enum spool_keeper { KEEPER_UNDECIDED, KEEPER_COLLECTOR, KEEPER_HOST };

/* Whether a host has to wait at its exit for the collector to end its recordings. */
enum exit_dump { EXIT_DUMP_NONE, EXIT_DUMP_WANTED, EXIT_DUMP_BEGUN };

/* Whether the collector may signal a host, and whether it is doing so. Once the host has forbidden
 * it, that stays. */
enum wake_up_state { WAKE_UP_ALLOWED, WAKE_UP_BEGUN, WAKE_UP_FORBIDDEN };

enum { WAIT_GATES = 8 };

/* A gate at which every call is reported. That makes the host look at its settings. */
#define GATE_OPEN 1

/* The value of a signal by which the collector makes a thread look at this struct. It is that of a
 * sample timer for no thread. */
#define CONTROL_SIGNAL_VALUE UINT64_C(0x666c7972ffffffff)

struct spool_control {
    /* From the host. Those before `keeper` are set first, and stay. */
    uint64_t started_ns; /* Monotonic: when the launcher's recording began for this program. */
    int32_t origin;      /* The pid of the member whose recordings a fork has inherited, or 0. */
    uint32_t is_forked;
    uint64_t stale_map_bytes, stale_map_hash; /* Of the perf map that an earlier program left. */
    uint64_t context_root;                    /* As in struct address_space. */
    _Atomic uint32_t keeper;
    _Atomic uint32_t applied;        /* The generation of the settings that are in force. */
    _Atomic uint32_t thread_count;   /* Of those that the sampler knows. */
    _Atomic int signal;              /* One that the sampler has a handler for; 0 during an exec. */
    _Atomic uint32_t wake_up;        /* Both sides change it. */
    _Atomic uint32_t is_taking_over; /* Its new threads may be flyrec's. */
    _Atomic uint64_t exec_ns;        /* Monotonic: when it last began an exec, or 0. */
    _Atomic int perf_state; /* 1 if threads have perf events, or a negative errno if they cannot. */

    /* For subject/cpu_usage.h. Either may report. */
    _Atomic uint64_t sampled_ns; /* Not reported yet. */
    _Atomic uint64_t recorder_reported_ns;

    struct unwind_table_board tables; /* Also of a host that records itself. */
    struct context_places contexts;   /* Likewise. */

    /* The host sets these by its settings, and the collector opens them after a change. */
    _Alignas(64) _Atomic uint64_t gates[WAIT_GATES];

    /* From the collector. */
    _Atomic uint32_t frame_rules; /* Where that table is in the log, or 0. */
    _Atomic uint32_t exit_dump;
    uint32_t was_put_off;        /* It has been told that it must wait for its adoption. */
    _Atomic uint32_t was_polled; /* For its waiting threads, if their samples are wanted. */
    _Atomic uint32_t wants_scan; /* There are threads that the sampler does not know. */
    _Atomic uint32_t generation; /* 0 until it adopts the host, and odd while `settings` change. */
    struct capture_settings settings;
};

_Static_assert(sizeof(struct spool_control) <= SPOOL_CONTROL_BYTES, "it fits its place");

SIGNAL_SAFE static inline struct spool_control *spool_control(const struct spool *spool)
{
    return spool->control;
}
