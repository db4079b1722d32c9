/* The sampler's half that runs in the signal handler, and the state that both halves share. */
#pragma once

#include "spool/layout.h"

#include <signal.h>

/* A thread that is being sampled. The handler runs on that thread; all else holds the sampler's
 * lock. */
struct sampled_thread {
    _Atomic int tid; /* 0: free. Released once the rest is set. */
    uint32_t index;
    uint32_t next;      /* For sampled_threads.c. */
    int timer;          /* Or one of the constants below. */
    _Atomic int signal; /* 0 if none is free. The thread may change it, and then sets is_moving. */
    _Atomic uint32_t is_moving;
    _Atomic bool is_paused; /* The thread could not return from a handler of ours. */
    _Atomic int perf_fd;
    void *perf_page;
    _Atomic uintptr_t kernel_ring; /* See sampler/kernel_stacks.c. */
    uint64_t kernel_head;          /* Of that ring, at the last sample. */
    _Atomic uint64_t period_ns;
    _Atomic uint64_t accounted_ns; /* Samples stand for the thread's CPU clock up to here. */
    _Atomic bool takes_balance;    /* Its first sample weighs balance_ns, not a period. */
    _Atomic bool by_clock;         /* It has a perf event, and samples weigh what its clock says. */
    uint32_t seen_in_scan;
    struct thread_label label; /* As a scan first found it. */
};

/* NULL on a thread that has not announced itself. */
extern THREAD_LOCAL struct sampled_thread *this_sampled;

enum { NO_TIMER = -1, EXCLUDED = -2 };

enum { SAMPLED_PER_BLOCK = 256, SAMPLED_BLOCKS = 1024 };

extern struct sampler_shared {
    const struct engine *engines[4]; /* Up to a NULL. */

    /* The trimming rules of the events that a sample becomes; NULL for one that is off. */
    _Atomic(const _Atomic uint64_t *) cpu_time, execution;
    void (*before_sample)(void); /* May be NULL. */
    bool has_interposers;
    _Atomic bool has_moving_threads;
    _Atomic bool has_met_alternate_stack;

    /* Threads that end between samples add their unsampled CPU time here. While that is worth a
     * period, new threads are armed to fire at once, and the first sample takes it as its
     * weight. */
    _Atomic uint64_t balance_ns;
    _Atomic(struct sampled_thread *)
        blocks[SAMPLED_BLOCKS]; /* Never freed: a signal may come late. */
} sampler_shared;

SIGNAL_SAFE static inline struct sampled_thread *sampled_thread_at(uint32_t index)
{
    struct sampled_thread *block = index / SAMPLED_PER_BLOCK < SAMPLED_BLOCKS
                                       ? sampler_shared.blocks[index / SAMPLED_PER_BLOCK]
                                       : NULL;
    return block ? block + index % SAMPLED_PER_BLOCK : NULL;
}

/* The calling thread's CPU time since its last sample, or 0 while that is under `least_ns`. */
SIGNAL_SAFE uint64_t sample_weigh_by_clock(struct sampled_thread *sampled, uint64_t least_ns);

/* Takes a sample if an engine sent the signal, and says whether it was. */
SIGNAL_SAFE bool sample_on_signal(const siginfo_t *info, const void *context);
