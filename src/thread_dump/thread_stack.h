/* The stack of one thread, of this process or another. A `pid` of 0 is this process. */
#pragma once

#include "frames/trim.h"
#include "proc/threads.h"
#include "unwind/address_space.h"
#include "unwind/walk.h"

enum thread_finding {
    THREAD_RUNNING,
    THREAD_BLOCKED,
    THREAD_SILENT, /* It neither answered nor held still in time, so there are no frames. */
    THREAD_GONE,
};

struct thread_stack {
    int tid;
    enum thread_finding finding;
    long system_call; /* That it is blocked in, or -1. */
    uintptr_t first_argument;
    uintptr_t sp;    /* If it is blocked. */
    int mutex_owner; /* As from blocked_call_mutex_owner. */
    bool has_timeout;
    struct walk_result walk;
    const raw_frame *frames;
    struct frame_notes notes;
    const char *excuse; /* Why it is silent, or NULL. */
};

typedef void thread_stack_visitor(const struct thread_stack *stack, void *context);

enum { STACK_NOTES_BYTES = 64 * KIB };

/* What a struct thread_stack points to. */
struct stack_room {
    raw_frame frames[MAX_STACK_DEPTH];
    _Alignas(8) uint8_t note_bytes[STACK_NOTES_BYTES];
};

/* Walks `stack->tid` without waking it. False, with `stack` unchanged, unless it was blocked all
 * the while. */
SIGNAL_UNSAFE bool thread_stack_walk_blocked(struct thread_stack *stack, struct stack_room *room,
                                             int pid, struct address_space *space);
