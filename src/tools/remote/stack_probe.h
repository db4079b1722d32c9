/* One perf sample of a running thread, with its registers and the top of its stack. The thread gets
 * no signal and is never stopped: a ptrace stop would end a system call that it had just entered.
 */
#pragma once

#include "tools/remote/stack_copy.h"

/* Zeroed, it is closed. */
struct stack_probe {
    struct perf_event_mmap_page *ring;
    int fd;
};

/* Returns 0 or a negative errno. */
int stack_probe_open(struct stack_probe *probe, int tid);

/* False until the thread has run for a moment. The copy is valid until the probe is closed. */
bool stack_probe_read(const struct stack_probe *probe, struct stack_copy *copy);

void stack_probe_close(struct stack_probe *probe);
