/* What capture keeps for each thread that has written something. Only that thread touches it, but
 * its signal handlers may do so in the middle of a write: each level of nesting has its own writer.
 */
#pragma once

#include "capture/process_spool.h"
#include "capture/writer.h"
#include "unwind/memo.h"

enum { MAX_NESTING = 4, REMEMBERED_STACKS = 8 };

/* A stack that is in the outermost writer's extent already. */
struct remembered_stack {
    uint64_t trim;
    uint64_t extent_serial;
    uint16_t place;
    struct walk_memo memo;
};

/* A word in the stack frame of a write, which thread_occupy fills. A signal handler may jump out of
 * the write; once the stack is used again, the mark is gone and the level can be taken back. */
struct write_mark {
    volatile uintptr_t own_address_inverted;
};

struct thread {
    _Atomic int owner;   /* The thread's id; 0 when this is free for another. */
    uint32_t number;     /* From 1: how many threads were writing when it was first claimed. */
    uint32_t generation; /* Of the spool that the writers belong to. */
    const struct write_mark *volatile marks[MAX_NESTING]; /* NULL while that writer is idle. */
    _Atomic uint64_t name_expires; /* In ticks. Relaxed; any thread may zero it. */
    uint64_t wrote_at;             /* These two are for thread_share_extent. */
    unsigned streak;
    struct thread_label label;
    struct walk_thread walk;
    struct writer writers[MAX_NESTING];
    struct remembered_stack stacks[REMEMBERED_STACKS];
    struct java_label java;
};

extern THREAD_LOCAL struct thread *this_thread;

/* flyrec has seen its end, but it may yet run destructors. */
extern THREAD_LOCAL bool thread_is_ending;

/* While the second is set, the first write of a thread that has not announced itself asks the
 * recorder to look for new threads. */
extern THREAD_LOCAL bool thread_is_announced;
extern _Atomic bool threads_want_scans;

/* The slow path of thread_current. */
SIGNAL_SAFE struct thread *thread_attach(void);

/* The same for the parent's thread, which waits meanwhile. */
SIGNAL_SAFE struct thread *thread_attach_in_vfork_child(void);

/* False in a forked child, until thread_attach. */
SIGNAL_SAFE static ALWAYS_INLINE bool thread_is_current(const struct thread *thread)
{
    /* Pairs with the store in process_spool.c, which publishes the spool. */
    return thread->generation ==
           atomic_load_explicit(&process_page->generation, memory_order_acquire);
}

/* NULL if there is no memory for it, or no spool. */
SIGNAL_SAFE static ALWAYS_INLINE struct thread *thread_current(void)
{
    struct thread *thread = this_thread;
    return likely(thread && thread_is_current(thread)) ? thread : thread_attach();
}

/* Takes an idle level's writer. A signal handler may have forked just before, so it can be used
 * only if thread_is_current says so afterwards. */
SIGNAL_SAFE static ALWAYS_INLINE struct writer *thread_occupy(struct thread *thread, size_t level,
                                                              struct write_mark *mark)
{
    mark->own_address_inverted = ~(uintptr_t)mark;
    thread->marks[level] = mark;
    atomic_signal_fence(memory_order_seq_cst);
    return &thread->writers[level];
}

/* The first writer that no write is using, or NULL. */
SIGNAL_SAFE struct writer *thread_enter(struct thread *thread, struct write_mark *mark);

/* For each writer from thread_occupy or thread_enter. */
SIGNAL_SAFE static ALWAYS_INLINE void thread_leave(struct thread *thread,
                                                   const struct writer *writer)
{
    atomic_signal_fence(memory_order_seq_cst);
    thread->marks[writer - thread->writers] = NULL;
}

/* Whether the caller may be a signal handler that has interrupted a write. */
SIGNAL_SAFE bool thread_is_writing(void);

SIGNAL_SAFE static ALWAYS_INLINE bool thread_name_is_stale(const struct thread *thread,
                                                           uint64_t now)
{
    return now > atomic_load_explicit(&thread->name_expires, memory_order_relaxed);
}

/* Asks the kernel for the thread's name. If it has changed, `writer` starts a new extent. */
SIGNAL_SAFE void thread_refresh_name(struct thread *thread, struct writer *writer, uint64_t now);

/* After a write. Idle threads keep their extents, so once there are enough threads to hold half the
 * pool, each further one gives its extent back unless it is busy. */
SIGNAL_SAFE void thread_share_extent(struct thread *thread, struct writer *writer, uint64_t now);

/* Some thread has been renamed: each asks for its name again at its next write. */
SIGNAL_SAFE void threads_expire_names(void);

/* Any thread of this process, with the name that it has now. */
SIGNAL_SAFE struct thread_label thread_label_of(int tid);

/* The same without opening a file. The name is empty unless the thread has written something. */
SIGNAL_SAFE struct thread_label thread_label_if_known(int tid);

/* The kernel's id of a thread that has written something, or 0. */
SIGNAL_SAFE int thread_with_java_id(uint64_t id);

/* Gives up the calling thread's state as it ends. */
SIGNAL_SAFE void thread_detach(void);

/* Frees the state of threads that ended without thread_detach. */
SIGNAL_SAFE void threads_reap(void);

/* In a forked child: frees the state of all the parent's threads. */
SIGNAL_SAFE void threads_forget_others(void);
