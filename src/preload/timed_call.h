/* The body of an interposer that times its call. A call that was quick costs two readings of the
 * clock, and one whose kind is off costs a load. */
#pragma once

#include "preload/hooks.h"
#include "preload/next.h"

#include <errno.h>

SIGNAL_SAFE static ALWAYS_INLINE uint64_t wait_gate(enum wait_call kind)
{
    /* Pairs with the stores in wait_events.c and member_owner.c. */
    return HAS_HOOKS ? atomic_load_explicit(&INTERPOSE_TABLE.gates->least_ticks[kind],
                                            memory_order_acquire)
                     : 0;
}

SIGNAL_SAFE static ALWAYS_INLINE uint64_t wait_ticks(void)
{
    return likely(INTERPOSE_TABLE.gates->ticks_from_counter) ? cpu_counter()
                                                             : INTERPOSE_TABLE.ticks_by_clock();
}

/* Returns what `call` does. The rest initialises a struct wait, and may use `result`; it is
 * evaluated only after a call that took long. The stack starts at the caller of the function that
 * this is in. */
#define RETURN_TIMED(kind, call, ...)                                                      \
    do {                                                                                   \
        uint64_t gate_ = wait_gate(kind);                                                  \
        if (!gate_)                                                                        \
            return call;                                                                   \
        uint64_t start_ = wait_ticks();                                                    \
        __auto_type result = call;                                                         \
        uint64_t end_ = wait_ticks();                                                      \
        if (unlikely((int64_t)(end_ - start_) > 0 && end_ - start_ >= gate_))              \
            INTERPOSE_TABLE.report_wait(kind, start_, end_, &(struct wait){ __VA_ARGS__ }, \
                                        &registers_of_caller());                           \
        return result;                                                                     \
    } while (0)

/* For calls that fail with -1. */
#define ERRNO_IF_FAILED .error = result < 0 ? errno : 0
