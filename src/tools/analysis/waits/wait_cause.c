#include "tools/analysis/waits/wait_cause.h"

#include "base/text.h"
#include "tools/analysis/profile/frame_roles.h"

const char *const wait_kind_names[WAIT_KINDS] = {
    "lock", "disk", "network", "run queue", "throttled", "stopped", "sleep", "other", "idle", "CPU",
};

static const char reads[] = " read pread pread64 readv preadv preadv2 ";
static const char writes[] = " write pwrite pwrite64 writev pwritev pwritev2 sendfile splice ";
static const char polls[] = " poll ppoll ";

static const struct {
    const char *calls;
    enum wait_kind kind;
    bool is_certain; /* Otherwise any kind of wait can be built on it. */
} calls[] = {
    { " fsync fdatasync sync syncfs sync_file_range msync fallocate ftruncate copy_file_range "
      "getdents64 unlink unlinkat rename renameat newfstatat io_getevents ",
      WAIT_DISK, true },
    { " recv recvfrom recvmsg recvmmsg send sendto sendmsg sendmmsg connect ", WAIT_NETWORK, true },
    { " flock fcntl ", WAIT_LOCK, true },
    { " accept accept4 wait4 waitid waitpid vfork clone clone3 pause rt_sigsuspend rt_sigtimedwait "
      "sigsuspend sigtimedwait msgrcv mq_timedreceive ",
      WAIT_IDLE, true },
    { " poll ppoll select pselect pselect6 epoll_wait epoll_pwait epoll_pwait2 io_uring_enter "
      "semop semtimedop ",
      WAIT_IDLE, false },
    { " nanosleep clock_nanosleep ", WAIT_SLEEP, false },
};

struct walk {
    const struct stack_table *table;
    const struct named_stack *stack;
    const uint16_t *roles;
};

static uint32_t function_of(const struct walk *walk, uint32_t depth)
{
    return depth < walk->stack->depth
               ? TABLE_ITEMS(walk->table, frames)[walk->stack->frames[depth]].function
               : NO_FUNCTION;
}

static unsigned roles_at(const struct walk *walk, uint32_t depth)
{
    return walk->roles[function_of(walk, depth)];
}

static uint32_t find_frame(const struct walk *walk, unsigned wanted, unsigned unwanted)
{
    uint32_t depth = 0;
    while (depth < walk->stack->depth && (roles_at(walk, depth) & (wanted | unwanted)) != wanted)
        depth++;
    return depth;
}

/* Under Python or Java code, all native frames are the runtime's means. A runtime's own thread,
 * or a stripped program, has to do with less than a function of the program. */
static uint32_t find_own_frame(const struct walk *walk, bool waits)
{
    unsigned generic = waits ? ROLE_GENERIC : 0;
    const struct {
        unsigned wanted, unwanted;
    } choices[] = {
        { ROLE_GUEST, ROLE_RUNTIME | ROLE_UNNAMED | generic },
        { ROLE_GUEST, ROLE_UNNAMED | (waits ? ROLE_WAITS : 0) },
        { 0, ROLE_RUNTIME | ROLE_UNNAMED | generic },
        { 0, ROLE_LIBC | ROLE_UNNAMED | (waits ? ROLE_WAITS : 0) },
        { 0, ROLE_LIBC },
    };
    for (size_t i = 0; i < COUNT_OF(choices); i++) {
        uint32_t depth = find_frame(walk, choices[i].wanted, choices[i].unwanted);
        if (depth < walk->stack->depth)
            return depth;
    }
    return 0;
}

static uint32_t find_waited_in(const struct walk *walk, uint32_t own)
{
    for (uint32_t depth = own; depth--;) {
        unsigned roles = roles_at(walk, depth);
        if (roles & (ROLE_WAITS | ROLE_LIBC) && !(roles & ROLE_UNNAMED))
            return function_of(walk, depth);
    }
    return NO_FUNCTION;
}

/* The outermost frame knows best: a lock may be built on a sleep, and a queue on a lock. */
static enum wait_kind kind_by_frames(const struct walk *walk, uint32_t own, enum wait_kind kind)
{
    for (uint32_t depth = 0; depth <= own && depth < walk->stack->depth; depth++) {
        unsigned roles = roles_at(walk, depth);
        if (roles & ROLE_MUTEX)
            return WAIT_LOCK;
        if (roles & ROLE_LOCK)
            kind = WAIT_LOCK;
        else if (roles & ROLE_SLEEP)
            kind = WAIT_SLEEP;
        else if (roles & ROLE_WORK || (roles & ROLE_PARK && kind == WAIT_OTHER))
            kind = WAIT_IDLE;
    }
    return kind;
}

/* One that runs no Java code, and sleeps between its rounds of work. */
static bool is_jvms_own_thread(const struct walk *walk)
{
    uint32_t depth = walk->stack->depth;
    return find_frame(walk, ROLE_JVM, 0) < depth &&
           find_frame(walk, 0, ROLE_JVM | ROLE_LIBC) == depth &&
           roles_at(walk, depth - 1) & ROLE_LIBC;
}

/* One of Go's threads that has no goroutine to run, or only one of the runtime's. */
static bool is_idle_in_go(const struct walk *walk)
{
    uint32_t depth = walk->stack->depth;
    return depth && find_frame(walk, 0, ROLE_GO) == depth &&
           find_frame(walk, ROLE_LOCK, 0) == depth;
}

static enum wait_kind kind_of_transfer(const char *call, const char *target)
{
    if (text_starts_with(target, "socket"))
        return WAIT_NETWORK;
    if (!*target)
        return WAIT_OTHER;
    if (!text_starts_with(target, "pipe:") && !text_starts_with(target, "anon_inode:") &&
        !text_starts_with(target, "/dev/pts/") && !text_starts_with(target, "/dev/tty"))
        return WAIT_DISK;
    /* A reader waits for input, but a writer is held up by its peer. */
    return word_is_in(reads, call) ? WAIT_IDLE : WAIT_NETWORK;
}

/* Other profilers give no system call, and the kernel hides one that it has restarted. */
static const char *call_of(const struct walk *walk, const struct wait_signs *signs)
{
    if (*signs->call && !text_equal(signs->call, "restart_syscall"))
        return signs->call;
    uint32_t depth = find_frame(walk, ROLE_LIBC, ROLE_UNNAMED);
    if (depth == walk->stack->depth)
        return "";
    return plain_libc_name(function_at(&walk->table->functions, function_of(walk, depth))->stored);
}

static enum wait_kind kind_of(const struct walk *walk, uint32_t own, const struct wait_signs *signs)
{
    if (signs->kind != WAIT_OTHER && signs->kind != WAIT_IDLE)
        return signs->kind;
    if (is_idle_in_go(walk) && !signs->is_uninterruptible)
        return WAIT_IDLE;
    const char *call = call_of(walk, signs);
    enum wait_kind kind = signs->kind;
    for (size_t i = 0; i < COUNT_OF(calls); i++) {
        if (!word_is_in(calls[i].calls, call))
            continue;
        if (calls[i].is_certain)
            return calls[i].kind;
        kind = calls[i].kind;
    }
    if (signs->is_uninterruptible)
        return WAIT_DISK;
    if (word_is_in(reads, call) || word_is_in(writes, call))
        return kind_of_transfer(call, signs->target);
    /* A listening socket has no peer. */
    if (word_is_in(polls, call) && text_starts_with(signs->target, "socket "))
        return WAIT_NETWORK;
    if (find_frame(walk, ROLE_GUEST_LOCK, 0) < walk->stack->depth &&
        !(roles_at(walk, own) & ROLE_GUEST))
        return WAIT_OTHER;
    kind = kind_by_frames(walk, own, kind);
    return kind == WAIT_SLEEP && is_jvms_own_thread(walk) ? WAIT_IDLE : kind;
}

struct wait_cause wait_cause_of(const struct stack_table *table, const struct named_stack *stack,
                                const struct wait_signs *signs, struct buffer *roles)
{
    if (!frame_roles_catch_up(roles, &table->functions))
        return (struct wait_cause){ WAIT_OTHER, NO_FUNCTION, NO_FUNCTION };
    struct walk walk = { table, stack, BUFFER_ITEMS(roles, uint16_t) };
    bool waits = signs->kind != WAIT_NONE;
    uint32_t own = find_own_frame(&walk, waits);
    /* What a thread was calling has no bearing on its wait for a processor. */
    waits &= signs->kind != WAIT_RUN_QUEUE && signs->kind != WAIT_THROTTLED;
    return (struct wait_cause){ kind_of(&walk, own, signs), function_of(&walk, own),
                                waits ? find_waited_in(&walk, own) : NO_FUNCTION };
}
