#include "capture/writer.h"

#include "capture/process_spool.h"
#include "spool/pool.h"

_Atomic unsigned writer_busy_units = 8;
THREAD_LOCAL bool writer_has_reserve;

enum { RESERVED_UNITS = 8 };

/* A thread that fills an extent this quickly is busy. */
#define BUSY_NS (50 * NS_PER_MS)

/* Small enough that the scribe finds the records still in the shared cache. */
#define DOORBELL_BYTES (512 * KIB)

static void seal(struct writer *writer)
{
    struct extent *extent = writer->extent;
    if (!extent)
        return;
    size_t bytes = extent->units * SPOOL_UNIT;
    uint32_t written = atomic_load_explicit(&extent->written, memory_order_relaxed);
    *writer = (struct writer){ 0 };
    /* Pairs with read_span in scribe.c, which may then free the extent. */
    atomic_store_explicit(&extent->written, written | EXTENT_SEALED, memory_order_release);

    struct spool *spool = process_spool_if_made();
    size_t enough = spool ? MIN(DOORBELL_BYTES, spool->pool_bytes / 8) : SIZE_MAX;
    if (atomic_fetch_add(&process_page->sealed_bytes, bytes) + bytes >= enough) {
        atomic_store(&process_page->sealed_bytes, 0);
        process_page->wants_flush = true;
        process_ring_doorbell();
    }
}

void writer_seal(struct writer *writer)
{
    if (!writer->extent)
        return;
    /* Block signals: the writer may be idle, and a signal handler could then start using it. */
    uint64_t host_mask = sys_block_signals();
    seal(writer);
    sys_restore_signals(host_mask);
}

/* The units that were cut off the pool's end count as in use. */
static bool is_half_empty(const struct spool *spool)
{
    return pool_units_in_use(spool) + spool->pool_bytes / SPOOL_UNIT / 2 <
           spool->word_count * UNITS_PER_WORD;
}

static bool is_full(const struct spool *spool, unsigned spare_units)
{
    return pool_units_in_use(spool) + spare_units >= spool->word_count * UNITS_PER_WORD;
}

/* The label becomes visible when the extent's first record is published. */
static void add_java_label(struct writer *writer, struct extent *extent,
                           const struct java_label *java)
{
    writer->limit -= sizeof *java;
    memcpy(writer->limit, java, sizeof *java);
    extent->has_java_label = true;
}

bool writer_renew(struct writer *writer, const struct thread_label *thread,
                  const struct java_label *java)
{
    struct spool *spool = process_spool_if_made();
    unsigned spare = writer_has_reserve ? 0 : RESERVED_UNITS;
    /* Searching a full pool would make a lost event cost more than a kept one. */
    if (!spool || (!writer->extent && is_full(spool, spare)))
        return false;
    uint64_t now = ticks_now();
    unsigned units = writer->extent ? writer->extent->units : 0;
    bool too_small = units && writer->next == (uint8_t *)(writer->extent + 1);
    bool busy = units && ticks_to_ns(now - writer->opened_at) < BUSY_NS && is_half_empty(spool);
    seal(writer);
    if (too_small && units == UNITS_PER_WORD)
        return false;

    unsigned most = atomic_load_explicit(&writer_busy_units, memory_order_relaxed);
    units = too_small ? MIN(units * 2, UNITS_PER_WORD) : busy ? MIN(units * 2, most) : 1;
    struct extent *extent = pool_open_extent(spool, units, spare, thread);
    if (!extent && !too_small && units > 1)
        extent = pool_open_extent(spool, units = 1, spare, thread);
    if (!extent)
        return false;
    *writer = (struct writer){
        .next = (uint8_t *)(extent + 1),
        .limit = (uint8_t *)extent + units * SPOOL_UNIT,
        .extent = extent,
        .serial = extent->serial,
        .opened_at = now,
    };
    if (java->id)
        add_java_label(writer, extent, java);
    return true;
}
