/* Thread.print for another process. None of its threads is woken, stopped or sent a signal,
 * unless the user has asked for ptrace. */
#pragma once

#include "attach/call.h"
#include "spool/spool.h"
#include "symbols/module_cache.h"
#include "unwind/code_index.h"

/* All but `pid` may be NULL. */
struct remote_process {
    int pid;
    struct code_index *code;
    struct module_cache *cache;
    const struct spool *spool; /* Gives a running thread's stack where perf events are refused. */
    bool may_stop;             /* A running thread is stopped for a moment, instead of sampled. */
};

/* The call's words have been split. It takes up to half a second for each seven threads that are
 * runnable and give no sample. */
int remote_thread_print(struct call *call, const struct remote_process *process);
