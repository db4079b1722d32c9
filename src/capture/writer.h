/* Appends records to one extent after another. A thread that writes a lot gets larger extents. */
#pragma once

#include "spool/records.h"

/* An idle thread keeps its last extent, so only a large record gets a larger one than this. */
extern _Atomic unsigned writer_busy_units;

/* For the recorder's thread. A little of the pool is kept for it, so that the events which describe
 * a recording are not crowded out. */
extern THREAD_LOCAL bool writer_has_reserve;

/* A zeroed writer has no extent, and so no room. */
struct writer {
    uint8_t *next; /* What lies before it is published. */
    uint8_t *limit;
    struct extent *extent;
    uint64_t serial; /* The extent's. */
    uint64_t opened_at;
};

SIGNAL_SAFE static ALWAYS_INLINE size_t writer_room(const struct writer *writer,
                                                    const uint8_t *from)
{
    return (size_t)((uintptr_t)writer->limit - (uintptr_t)from);
}

/* A record's position in its extent, in the form that struct record uses to refer to it. */
SIGNAL_SAFE static ALWAYS_INLINE uint16_t writer_place(const struct writer *writer,
                                                       const void *record)
{
    return (uint16_t)(((const uint8_t *)record - (const uint8_t *)writer->extent) / 8);
}

/* From this store on, the records up to `end` survive the process. */
SIGNAL_SAFE static ALWAYS_INLINE void writer_publish(struct writer *writer, const uint8_t *end)
{
    uint32_t written = ALIGN_UP((uint32_t)(end - (const uint8_t *)writer->extent), 8);
    writer->next = (uint8_t *)writer->extent + written;
    /* Pairs with read_span in scribe.c, and with spool_last_sample. */
    atomic_store_explicit(&writer->extent->written, written, memory_order_release);
}

/* For a write that did not fit: moves to an empty extent, larger than the present one if that was
 * empty too. False if there is none to be had. */
SIGNAL_SAFE bool writer_renew(struct writer *writer, const struct thread_label *thread,
                              const struct java_label *java);

/* Hands the extent, if there is one, over to the scribe. */
SIGNAL_SAFE void writer_seal(struct writer *writer);
