/* A mapped spool, for the process that fills it or for another that drains it. */
#pragma once

#include "base/error.h"
#include "spool/layout.h"

/* An extent that a keeper writes to. Its own header cannot be trusted. */
struct keeper_extent {
    struct thread_label thread;
    struct extent *extent;
    uint32_t written, room;
};

/* The sizes are kept here as well, because a spool that is read may be damaged or hostile. */
struct spool {
    struct spool_header *header;
    void *control; /* SPOOL_CONTROL_BYTES, zeroed at first. */
    struct unit_maps *maps;
    uint8_t *log;
    uint8_t *pool;
    _Atomic size_t log_bytes; /* What is mapped of each. */
    size_t pool_bytes;
    size_t word_count;
    bool in_file;
    bool has_outside_keeper; /* It was opened, and not made here. One thread then uses its pool. */
    bool is_cramped;         /* It was shrunk to leave the host enough address space. */

    _Atomic size_t log_hint;   /* An entry starts here, and the log does not end before it. */
    _Atomic size_t log_wanted; /* No writer of this process goes beyond this. */

    struct spool_visit {
        struct keeper_extent events; /* For spool_add_event. */
        uint32_t number;             /* Among the opened spools. */
        size_t log_seen;             /* Before this, the log has no notice for the scribe. */
    } visit;
};

/* Makes a spool in the empty file `fd`, or in anonymous memory if that is negative. It is made
 * smaller to suit the limits on file sizes and addresses. `spool` must be zeroed. */
SIGNAL_SAFE int spool_create(struct spool *spool, int fd, size_t pool_bytes);

/* Maps another program's spool, which may still be in use. Unless `in_place`, changes stay in
 * memory, as they always do for an earlier version. Fails with ENODATA until the spool is whole. */
SIGNAL_UNSAFE int spool_open(struct spool *spool, int fd, bool in_place, struct error *error);

/* After a lower limit was set: unmaps the ends of the log and the pool. One caller at a time. */
SIGNAL_SAFE void spool_fit_address_space(struct spool *spool);

/* The addresses between a spool's mappings may belong to the host. */
enum { SPOOL_MAPPINGS = 2 };

struct spool_mapping {
    void *start;
    size_t size;
};

SIGNAL_SAFE struct spool_mapping spool_mapping(const struct spool *spool, unsigned number);

SIGNAL_SAFE void spool_close(struct spool *spool);

/* All of the opened spool that the address lies in; zeroed if there is none. */
SIGNAL_SAFE struct spool_mapping spool_opened_at(const void *address);

/* For spool_close. */
SIGNAL_SAFE void spool_forget_opened(struct spool *spool);

/* Gives memory to a range, so that touching it cannot raise SIGBUS. False if there is none. */
SIGNAL_SAFE bool spool_back(void *start, size_t size);

/* Points into the mapping at `base`. For those who make or open a spool. */
SIGNAL_SAFE void spool_locate_parts(struct spool *spool, void *base, size_t pool_offset,
                                    size_t pool_bytes);

SIGNAL_SAFE static inline struct spool_progress *spool_progress(const struct spool *spool)
{
    return &spool->header->progress[atomic_load(&spool->header->flushes) % 2];
}

SIGNAL_SAFE void spool_count_lost_event(struct spool *spool, size_t bytes);
SIGNAL_SAFE void spool_count_lost_samples(struct spool *spool, const struct thread_label *thread,
                                          uint64_t count);
SIGNAL_SAFE bool spool_has_new_losses(const struct spool_progress *progress,
                                      const struct spool_losses *losses);

/* When the process started, in milliseconds since the epoch. */
SIGNAL_SAFE static inline int64_t spool_process_start_ms(const struct spool *spool)
{
    return (int64_t)((spool->header->start_ns + spool->header->wall_offset_ns) / NS_PER_MS);
}
