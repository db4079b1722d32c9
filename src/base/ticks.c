#include "base/ticks.h"

#include "base/file.h"
#include "base/text.h"

#include <sys/prctl.h>

enum { LEAST_SCALING_TICKS = 100 };

struct tick_source tick_source;
_Atomic bool clock_avoids_counter;

uint64_t ticks_from_ns(uint64_t span_ns)
{
    __uint128_t ticks = ((__uint128_t)span_ns << TICK_SCALE_SHIFT) / MAX(tick_source.scale, 1);
    return (uint64_t)MIN(ticks, UINT64_MAX);
}

static uint64_t ticks_at(uint64_t ns)
{
    return tick_source.are_counters
               ? tick_source.origin.ticks + ticks_from_ns(ns - tick_source.origin.ns)
               : ns;
}

uint64_t ticks_by_clock(void)
{
    return ticks_at(clock_monotonic_ns());
}

void ticks_avoid_counter(void)
{
    clock_avoids_counter = true;
    tick_source.from_counter = false;
}

void ticks_check_counter(void)
{
    int state = PR_TSC_ENABLE;
    if (!clock_avoids_counter && sys_call(SYS_prctl, PR_GET_TSC, &state) == 0 &&
        state != PR_TSC_ENABLE)
        ticks_avoid_counter();
}

/* Reads both clocks a few times and keeps the closest pair, since any one reading may be
 * interrupted. */
static struct tick_anchor read_both_clocks(void)
{
    if (!tick_source.from_counter) {
        uint64_t now = clock_monotonic_ns();
        return (struct tick_anchor){ ticks_at(now), now };
    }
    struct tick_anchor best = { 0 };
    uint64_t narrowest = UINT64_MAX;
    for (int i = 0; i < 3; i++) {
        uint64_t before = cpu_counter();
        uint64_t ns = clock_monotonic_ns();
        uint64_t width = cpu_counter() - before;
        if (width <= narrowest) {
            narrowest = width;
            best = (struct tick_anchor){ before + width / 2, ns };
        }
    }
    return best;
}

void ticks_init(void)
{
    if (tick_source.origin.ns)
        return;
    char name[32];
    file_read_text(AT_FDCWD, "/sys/devices/system/clocksource/clocksource0/current_clocksource",
                   name, sizeof name);
    ticks_check_counter();
    tick_source.from_counter = tick_source.are_counters =
        !clock_avoids_counter && text_equal(name, CPU_COUNTER_CLOCKSOURCE "\n");
    tick_source.origin = read_both_clocks();
    /* A slow counter must have moved before it gives a scale. */
    while (ticks_anchor().ticks - tick_source.origin.ticks < LEAST_SCALING_TICKS &&
           tick_source.from_counter)
        continue;
}

uint64_t ticks_scale_between(struct tick_anchor from, struct tick_anchor to)
{
    if (to.ticks <= from.ticks || to.ns <= from.ns)
        return UINT64_C(1) << TICK_SCALE_SHIFT;
    return (uint64_t)(((__uint128_t)(to.ns - from.ns) << TICK_SCALE_SHIFT) /
                      (to.ticks - from.ticks));
}

struct tick_anchor ticks_anchor(void)
{
    struct tick_anchor now = read_both_clocks();
    atomic_store_explicit(&tick_source.scale, ticks_scale_between(tick_source.origin, now),
                          memory_order_relaxed);
    return now;
}
