/* Stops a running thread by ptrace, for as long as it takes to copy its stack.
 *
 * The thread is traced only that long, and nothing that it reports is taken from it. So if its
 * tracer is killed, the kernel lets it go on, and delivers a signal that it had stopped for. One
 * thread makes all these calls. It has no children, and wakes sooner if SIGCHLD is blocked. */
#pragma once

#include "tools/remote/stack_copy.h"

enum { STOPPED_STACK_BYTES = 128 * KIB, STOPPED_RETURNS = 256 };

struct stop_room {
    uint64_t returns[STOPPED_RETURNS];
    uint8_t stack[STOPPED_STACK_BYTES];
};

/* Where a stop has found its thread. */
enum traced_call {
    TRACED_AT_WORK,
    TRACED_AFTER_WAIT, /* Back from a call that does little but wait. */
    TRACED_WAITING,
    TRACED_CUT_SHORT, /* Back from a call that would have gone on. */
};

struct thread_stop {
    int tid;
    int signal; /* That it was about to get, or 0. */
    enum traced_call call;
};

/* Returns 0 or a negative errno. It stops once it has a processor, and must then be ended. */
int thread_stop_begin(int tid);

/* Gives a thread that has stopped. False if none does within that time. */
bool thread_stop_wait(struct thread_stop *stop, uint64_t patience_ns);

/* `with_returns` also follows the frame pointers. False unless it is a 64-bit thread. */
bool thread_stop_copy(const struct thread_stop *stop, bool with_returns, struct stop_room *room,
                      struct stack_copy *copy);

void thread_stop_end(const struct thread_stop *stop);

/* Whether a write to that descriptor of the thread's waits for room. */
bool traced_file_blocks(int tid, int fd);

/* Whether the system call with this number does little but wait. */
bool traced_call_is_wait(uint64_t call);

/* arch/NAME/tools/remote/traced_registers.c */

bool traced_registers_read(int tid, struct register_set *set);

/* A stop ends some waits with EINTR, as epoll_wait's. This has the kernel begin such a call again,
 * unless it runs a signal handler first, where the call's arguments are still known. */
enum traced_call traced_call_resume(int tid);
