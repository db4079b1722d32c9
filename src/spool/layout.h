/* The spool: one file for each program that a process runs, mapped shared. It holds all that
 * capture wrote and the scribe has not yet put into a chunk.
 *
 *   header | control | maps | log | pool
 *
 * The log holds what records refer to, modules and event types, and the live set. The pool is cut
 * into units, and a run of units is an extent, which one thread fills with records. The maps have
 * three bits for each unit. The file is sparse: a page is given memory just before its first use.
 *
 * Everything is written before the store that publishes it, so the file is consistent at whatever
 * instruction its process dies. The scribe may be in another process, and may die as well.
 *
 * A reader skips the kinds of record and log entry that it does not know, and what follows the part
 * of one that it knows. Reserved bytes are zero. Any other change needs a new SPOOL_VERSION. */
#pragma once

#include "base/ticks.h"
#include "jfr/format.h"

#define SPOOL_MAGIC "flyspool"
#define SPOOL_HEADER_BYTES (4 * KIB)
#define SPOOL_CONTROL_BYTES (8 * KIB) /* For a host and its collector. Recovery ignores it. */
#define SPOOL_MAX_PAGE (64 * KIB)     /* The pool starts on a multiple of this. */
#define SPOOL_UNIT (8 * KIB)
#define SPOOL_POOL_OFFSET (16 * MIB) /* Unless a limit makes the log smaller. */
#define SPOOL_MIN_POOL MIB
#define SPOOL_MAX_POOL (1024 * MIB)

enum {
    SPOOL_VERSION = 2,
    UNITS_PER_WORD = 64, /* An extent lies within one word of each map. */
    THREAD_NAME_SIZE = 16,
    JAVA_NAME_SIZE = 246,
    LOSS_SLOTS = 32,
};

#define MAX_EXTENT_BYTES (UNITS_PER_WORD * SPOOL_UNIT)

/* A bit for each of UNITS_PER_WORD units. */
struct unit_maps {
    _Atomic uint64_t heads;  /* An extent starts here. Released once its header is whole. */
    _Atomic uint64_t used;   /* Acquired by a claim, released by a free. */
    _Atomic uint64_t backed; /* It has memory. The bit belongs to whoever holds the unit. */
};

struct thread_label {
    uint32_t tid; /* 0 for no thread. */
    uint32_t reserved;
    char name[THREAD_NAME_SIZE]; /* Padded with NULs. */
};

/* What a JVM calls a thread. */
struct java_label {
    uint64_t id; /* 0 for no Java thread. */
    uint16_t name_size;
    char name[JAVA_NAME_SIZE]; /* UTF-8, padded with NULs. */
};

enum key_space { KEYS_THREAD, KEYS_SYMBOL, KEYS_CLASS, KEYS_METHOD, KEYS_STACK, KEY_SPACES };

/* What a process keeps across an exec, so that the chunks of all its programs form one file. */
struct spool_lineage {
    uint64_t chunk_number; /* Of the newest chunk with a flush; 0 before the first. */
    struct jfr_header chunk;
    uint32_t last_key[KEY_SPACES];
    uint32_t reserved;
    uint64_t uncounted_ns; /* Sampled time that no jdk.ExecutionSample stands for yet. */
    uint64_t sampled_ns;   /* What all CPU time samples so far stand for. */
    uint64_t more_reserved[7];
};

/* The state after a flush. */
struct spool_progress {
    struct spool_lineage lineage;
    struct tick_anchor anchor;
    uint64_t lost_events;
    uint64_t lost_bytes;
    uint64_t lost_samples[LOSS_SLOTS];
    uint64_t notices; /* A bit for each kind that is in a chunk. */
    uint64_t facts;   /* Likewise for each enum process_fact. */
    uint64_t reserved[15];
};

enum process_fact { FACT_PROGRAM, FACT_ENDING, FACT_STARVED, FACT_LAST_LIVE_SET };

/* What a process knows of itself as it exits. */
struct spool_ending {
    _Atomic uint64_t ticks; /* Released after the rest; 0 before that. */
    uint64_t user_ns;
    uint64_t system_ns;
    uint64_t peak_bytes;
    int32_t wait_status; /* Negative if unknown. */
    uint32_t reserved;
};

/* Who holds the pool's units. */
struct spool_pool_state {
    _Atomic uint64_t last_serial;
    _Atomic uint64_t units_in_use;
    /* The low half counts the host's claims that are under way, the high half those that ended. */
    _Atomic uint64_t claims;
    _Atomic uint32_t cut_words; /* The host has unmapped so many at the pool's end. */
    _Atomic uint32_t starved;   /* The file system has refused memory. */
};

/* Counters only grow, and are relaxed: they publish no other data. */
struct spool_losses {
    _Atomic uint64_t events;
    _Atomic uint64_t bytes;
    struct spool_thread_loss {
        _Atomic uint32_t tid; /* Slot 0 is for the threads that found no slot. */
        char name[THREAD_NAME_SIZE];
        _Atomic uint64_t samples;
    } threads[LOSS_SLOTS];
};

/* How the host samples allocations. */
struct spool_allocations {
    _Atomic uint64_t since_ticks;  /* 0 unless it keeps a live set; see spool/live_set.h. */
    _Atomic uint64_t interval;     /* The mean bytes between two samples. */
    _Atomic uint64_t least_weight; /* Above 0 while the set is thinned. */
    _Atomic uint32_t is_sampling;
    _Atomic uint32_t has_paused; /* The program has also run while it was not. */
};

struct spool_header {
    char magic[8];
    _Atomic uint32_t version; /* Stored last. */
    _Atomic uint32_t exiting; /* The process has begun to exit. */
    uint64_t pool_offset;     /* The log ends here. */
    uint64_t pool_bytes;
    uint64_t wall_offset_ns;     /* Wall time less monotonic time, at the start. */
    _Atomic uint64_t tick_scale; /* See base/ticks.h. */
    _Atomic uint64_t log_backed; /* The log has memory up to here. */

    _Atomic uint64_t silenced;        /* A bit for each of the scribe's own events that is off. */
    _Atomic uint64_t cpu_reported_ns; /* The process's CPU clock at the last flyrec.CPUTimeUsage. */

    uint32_t pid; /* In the process's own namespace. */
    uint32_t unused;
    uint64_t start_ns; /* Of the process, on the monotonic clock; 0 if unknown. */
    struct spool_ending ending;

    /* The commit point. The scribe fills progress[(flushes + 1) % 2] and then counts the flush. */
    _Atomic uint64_t flushes;
    struct spool_progress progress[2];

    _Alignas(64) struct spool_losses losses;
    _Alignas(64) struct spool_pool_state pool;

    /* CPU time in which flyrec set itself up, and which no flyrec.CPUTimeUsage has reported. */
    _Atomic uint64_t setup_ns;

    struct spool_allocations allocations;
};

_Static_assert(sizeof(struct spool_header) <= SPOOL_HEADER_BYTES, "the header fits its place");

#define EXTENT_SEALED (UINT32_C(1) << 31)

/* Always: sizeof(struct extent) <= drained <= staged <= written <= units * SPOOL_UNIT. */
struct extent {
    /* The owner releases it, the scribe acquires it. Once sealed, the owner never comes back. */
    _Atomic uint32_t written;
    uint32_t units;
    uint64_t serial; /* Extents in the order of their opening. */
    struct thread_label thread;

    /* Only the scribe uses these. `drained` advances to `staged` once the header's `flushes` has
     * reached `staged_for`. */
    uint32_t drained;
    uint32_t staged;
    uint64_t staged_for;

    uint8_t has_java_label; /* It takes the last bytes of the extent. */
    uint8_t is_keepers;     /* Its owner is not the host. */
    uint8_t reserved[6];
};

enum log_kind {
    LOG_UNFINISHED,
    LOG_MODULE,
    LOG_EVENT_TYPE,
    LOG_NOTICE,
    LOG_PROGRAM,
    LOG_FRAME_RULES,    /* Only for the host; see protocol/frame_rules.h. */
    LOG_LIVE_CELLS,     /* They keep changing; see spool/live_set.h. */
    LOG_EARLIER_NOTICE, /* The text of an earlier program's, which its chunks hold already. */
};

/* Its content follows. */
struct log_entry {
    _Atomic uint32_t
        size; /* With this header, a multiple of 8. Claims the place; 0 ends the log. */
    _Atomic uint32_t kind; /* Released when the content is whole. */
};

/* Notices of this kind and above are the launcher's. */
enum { FIRST_LAUNCHER_NOTICE = 32, NOTICE_KINDS = 64 };

/* Something that the user should know: why flyrec could not do all that it was asked to. */
struct log_notice {
    uint64_t ticks;
    uint64_t kind; /* Below NOTICE_KINDS. Each kind is logged once. */
    char text[];
};

/* What the process runs. */
struct log_program {
    uint32_t parent_pid;
    uint32_t reserved;
    char texts[]; /* flyrec's version and the command line, each with its NUL. */
};
