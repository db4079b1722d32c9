/* The cheapest clock that can be trusted: the processor's counter where the kernel itself keeps
 * time by it, else the monotonic clock. The scribe turns ticks into monotonic nanoseconds. */
#pragma once

#include "base/clock.h"

#include <stdatomic.h>

/* One instant on both clocks. */
struct tick_anchor {
    uint64_t ticks;
    uint64_t ns;
};

/* Nanoseconds per tick are fixed-point numbers with this many bits of fraction. */
enum { TICK_SCALE_SHIFT = 40 };

extern struct tick_source {
    bool are_counters;         /* Ticks are those of the counter, */
    _Atomic bool from_counter; /* and it may be read. */
    struct tick_anchor origin;
    _Atomic uint64_t scale; /* Relaxed: it only ever gets more exact. */
} tick_source;

/* Chooses the clock. Call it before any other function here; further calls do nothing. */
SIGNAL_UNSAFE void ticks_init(void);

/* After ticks_avoid_counter no thread reads the processor's counter. ticks_check_counter calls it
 * if the calling thread is not allowed to read the counter. */
SIGNAL_SAFE void ticks_avoid_counter(void);
SIGNAL_SAFE void ticks_check_counter(void);

/* The slow path of ticks_now. */
SIGNAL_SAFE uint64_t ticks_by_clock(void);

SIGNAL_SAFE static ALWAYS_INLINE uint64_t ticks_now(void)
{
    return likely(tick_source.from_counter) ? cpu_counter() : ticks_by_clock();
}

/* The present instant. Each call also refines the scale. */
SIGNAL_SAFE struct tick_anchor ticks_anchor(void);

SIGNAL_SAFE uint64_t ticks_scale_between(struct tick_anchor from, struct tick_anchor to);

SIGNAL_SAFE static ALWAYS_INLINE uint64_t ticks_scaled(uint64_t ticks, uint64_t scale)
{
    return (uint64_t)((__uint128_t)ticks * scale >> TICK_SCALE_SHIFT);
}

/* A division, so not for hot paths. */
SIGNAL_SAFE uint64_t ticks_from_ns(uint64_t span_ns);

SIGNAL_SAFE static ALWAYS_INLINE uint64_t ticks_to_ns(uint64_t span)
{
    return ticks_scaled(span, atomic_load_explicit(&tick_source.scale, memory_order_relaxed));
}

/* Roughly, since ticks_init. Counters run at anything from 19 MHz to several GHz. */
SIGNAL_SAFE static ALWAYS_INLINE uint64_t ticks_elapsed_ns(void)
{
    return ticks_to_ns(ticks_now() - tick_source.origin.ticks);
}
