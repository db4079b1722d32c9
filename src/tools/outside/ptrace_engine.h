/* The engine for where perf events are refused. Once a period, a thread of its own stops the
 * threads that are running and copies their stacks. A busy collector thus never keeps one stopped.
 */
#pragma once

#include "tools/outside/observation.h"

struct ptrace_target {
    int pid;
    uint64_t period_ns;
    bool is_go;
};

/* NULL if its thread cannot start. */
struct ptrace_engine *ptrace_engine_start(void);

/* It can be read while there are samples. */
int ptrace_engine_fd(const struct ptrace_engine *engine);

/* Replaces the processes that it samples. */
void ptrace_engine_aim(struct ptrace_engine *engine, const struct ptrace_target *targets,
                       size_t count);

/* Samples and losses. The `tid` of a loss is the negative errno for which a thread could not be
 * stopped, or 0. False at the end. */
bool ptrace_engine_next(struct ptrace_engine *engine, struct observation *seen);

/* `engine` may be NULL. */
void ptrace_engine_stop(struct ptrace_engine *engine);
