/* Keeps a timer on each thread's own CPU clock, and a perf event beside it where that is too
 * coarse. */
#pragma once

#include "base/lock.h"
#include "spool/layout.h"
#include "subject/subject.h"

struct sampler_settings {
    uint64_t period_ns; /* 0 stops it. */
    bool stands_by;     /* While it is stopped, busy threads still get signals, to see a change. */
    bool kernel_frames;

    /* The union trim_word of jdk.CPUTimeSample and of jdk.ExecutionSample; NULL for one that is
     * off. */
    const _Atomic uint64_t *cpu_time;
    const _Atomic uint64_t *execution;
};

/* Hears of threads that start or end unannounced, on the thread that scans. */
typedef void thread_listener(const struct thread_label *thread, bool has_started);

/* Before all else. `has_interposers`: they announce new and renamed threads. */
SIGNAL_UNSAFE void sampler_init(bool has_interposers);

/* With the sampler's lock, and on the recorder's thread if there is one. Re-arms the threads that
 * are known; a scan finds the others. */
SIGNAL_SAFE void sampler_configure(const struct sampler_settings *settings);

/* For the recorder's thread. `tasks` is /proc/self/task, opened. `listener` may be NULL. */
SIGNAL_UNSAFE void sampler_scan(int tasks, thread_listener *listener);

/* That and sampler_check_signals, where there is no such thread. False if a lock is in the way. */
SIGNAL_SAFE bool sampler_try_scan(thread_listener *listener);

/* Likewise for the calling thread alone, which may lack a perf event. */
SIGNAL_SAFE void sampler_try_tend_self(void);

/* Likewise in place of sampler_move_threads. */
SIGNAL_SAFE bool sampler_try_move_threads(void);

/* For the recorder's thread, whenever it wakes: serves the threads that change their signal. */
SIGNAL_UNSAFE void sampler_move_threads(void);

/* For the recorder's thread: reacts to a host that blocks or takes signals unseen. */
SIGNAL_UNSAFE void sampler_check_signals(void);

/* The host has run out of pending signals: deletes half of the timers. False if there is none, or
 * the caller has interrupted flyrec. */
SIGNAL_UNSAFE bool sampler_give_up_timers(void);

/* Starts sampling the calling thread. `is_new`: it has only just been created. False if it was
 * known already. */
SIGNAL_UNSAFE bool sampler_add_self(bool is_new);

/* For a thread that is ending. */
SIGNAL_UNSAFE void sampler_remove_self(void);

/* Keeps the calling thread, one of flyrec's own, from being sampled. */
SIGNAL_UNSAFE void sampler_exclude_self(void);

SIGNAL_UNSAFE struct sampler_status sampler_status(void);

/* All that it knows of, excluded ones too. */
SIGNAL_UNSAFE size_t sampler_thread_count(void);

/* Around fork. In the child, which has no timers, sampler_add_self starts anew. */
SIGNAL_SAFE struct lock *sampler_lock(void);
SIGNAL_UNSAFE void sampler_forget_threads(void);

/* Stops it for good, unless a lock is in the way. */
SIGNAL_SAFE void sampler_try_stop(void);
