/* The CPU samples of a process that is recorded from outside, and the account of each thread's
 * time.
 *
 * A perf event ticks after each period that its thread spends on one processor, and may drop the
 * ticks in the kernel. So the samples are compared with the threads' clocks. What the kernel counts
 * as system time is shown as such, and a small rest goes to the thread's other samples. */
#pragma once

#include "tools/outside/observation.h"
#include "tools/outside/sample_writer.h"

/* What the processes of one engine have in common. */
struct sampling {
    uint64_t period_ns; /* Of the ticks. 0 if each sample brings its exact weight. */
    bool lacks_kernel;
    uint64_t sampled_ns, missed_ns; /* The second is the time of threads that had no sample. */
};

/* Set the first two and `has_own_ids`, open `remote`, and zero the rest. */
struct sampled_process {
    int pid;
    struct sampling *sampling;
    struct remote_space remote;
    struct spool *spool; /* NULL until samples are wanted. */
    bool has_own_ids;    /* It is in another pid namespace. */

    struct map threads;
    uint64_t base_ns;  /* Its CPU clock when the account was opened. */
    uint64_t known_ns; /* What its threads are known to have used since. */
    uint64_t clock_ns,
        counted_from_ns; /* Its CPU clock of late, and when its events were opened. */
    uint64_t
        counted_ns; /* The caller's: what those have counted by its end, if that is all its own. */
    double system_share;
    uint64_t next_survey_ns;
    bool has_lost;    /* Samples, so what is missing now is owed to nobody. */
    bool has_strayed; /* A walk has met code in no known mapping. */
};

/* Opens the account of the threads that it has now. `is_new`: nobody has accounted for it yet. */
void sampled_process_begin(struct sampled_process *process, bool is_new);

/* A sample needs the spool. `parent` is the process of a thread's parent, or NULL. */
void sampled_process_see(struct sampled_process *process, const struct observation *seen,
                         const struct sampled_process *parent);

/* Compares samples and clocks. Call it a few times a second, right after the samples up to now. */
void sampled_process_balance(struct sampled_process *process);

/* The events count anew from now on. */
void sampled_process_recount(struct sampled_process *process);

/* Settles all accounts, and frees them. Returns its CPU clock, as far as that is known. */
uint64_t sampled_process_end(struct sampled_process *process);
