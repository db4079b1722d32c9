/* The kernel's clocks, in nanoseconds. */
#pragma once

#include "base/sys.h"

#include <sys/time.h>
#include <time.h>

#define NS_PER_US UINT64_C(1000)
#define NS_PER_MS UINT64_C(1000000)
#define NS_PER_S UINT64_C(1000000000)

SIGNAL_SAFE static inline uint64_t timespec_to_ns(struct timespec time)
{
    return (uint64_t)time.tv_sec * NS_PER_S + (uint64_t)time.tv_nsec;
}

SIGNAL_SAFE static inline uint64_t timeval_to_ns(struct timeval time)
{
    return (uint64_t)time.tv_sec * NS_PER_S + (uint64_t)time.tv_usec * NS_PER_US;
}

SIGNAL_SAFE static inline struct timespec timespec_from_ns(uint64_t ns)
{
    return (struct timespec){ (time_t)(ns / NS_PER_S), (long)(ns % NS_PER_S) };
}

/* Set once a thread has made reads of the processor's counter fault (PR_SET_TSC). The vDSO reads
 * that counter too, so it must then be avoided. */
extern _Atomic bool clock_avoids_counter;

SIGNAL_SAFE static inline uint64_t clock_read_ns(clockid_t clock)
{
    struct timespec now = { 0 };
    if (unlikely(clock_avoids_counter))
        sys_call(SYS_clock_gettime, clock, &now);
    else
        clock_gettime(clock, &now);
    return timespec_to_ns(now);
}

SIGNAL_SAFE static inline uint64_t clock_monotonic_ns(void)
{
    return clock_read_ns(CLOCK_MONOTONIC);
}

SIGNAL_SAFE static inline uint64_t clock_wall_ns(void)
{
    return clock_read_ns(CLOCK_REALTIME);
}

/* The wall clock less the monotonic one. A pause between the readings would count into it. */
SIGNAL_SAFE static inline uint64_t clock_wall_offset_ns(void)
{
    for (int tries = 4;; tries--) {
        uint64_t before_ns = clock_monotonic_ns();
        uint64_t wall_ns = clock_wall_ns();
        uint64_t taken_ns = clock_monotonic_ns() - before_ns;
        if (taken_ns < 50 * NS_PER_US || !tries)
            return wall_ns - (before_ns + taken_ns / 2);
    }
}

/* The CPU clock of any thread of this process, as the kernel encodes it. */
SIGNAL_SAFE static inline clockid_t clock_of_thread(int tid)
{
    enum { SCHEDULER_TIME = 2, PER_THREAD = 4 };
    return (clockid_t)(~(unsigned)tid << 3 | PER_THREAD | SCHEDULER_TIME);
}

SIGNAL_SAFE static inline int clock_thread_id(clockid_t clock)
{
    return ~(clock >> 3);
}

/* Reads a CPU clock; 0 if its thread is gone. */
SIGNAL_SAFE static inline uint64_t clock_cpu_ns(clockid_t clock)
{
    struct timespec used = { 0 };
    sys_call(SYS_clock_gettime, clock, &used);
    return timespec_to_ns(used);
}

/* The CPU clock of a process. 0 is the caller's. */
SIGNAL_SAFE static inline clockid_t clock_of_process(int pid)
{
    enum { SCHEDULER_TIME = 2 };
    return pid ? (clockid_t)(~(unsigned)pid << 3 | SCHEDULER_TIME) : CLOCK_PROCESS_CPUTIME_ID;
}

/* The same as the kernel counts it at each jiffy, which alone tells user time from system time. */
SIGNAL_SAFE static inline clockid_t clock_of_process_by_jiffies(int pid, bool only_user)
{
    return (clockid_t)(~(unsigned)pid << 3 | only_user);
}

/* The period of the kernel's timer interrupt. No CPU timer can fire more often. */
SIGNAL_SAFE static inline uint64_t jiffy_ns(void)
{
    static _Atomic uint64_t known_ns;
    struct timespec jiffy = { 0 };
    if (!known_ns && sys_call(SYS_clock_getres, CLOCK_MONOTONIC_COARSE, &jiffy) == 0)
        known_ns = timespec_to_ns(jiffy);
    return known_ns;
}
