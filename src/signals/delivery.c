#include "signals/delivery.h"

#include "base/sys.h"
#include "signals/frame.h"

#include <ucontext.h>

/* More than libc's frames between an interposer and the system call. */
enum { WAITING_FRAMES_BYTES = 1024 };

struct delivery {
    signal_work *handler;
    siginfo_t *info;
    void *context;
    uint64_t mask;
    int number;
    bool was_moved;
};

/* From signal_dispatch to signal_deliver, while all signals are blocked. */
static THREAD_LOCAL struct delivery pending;

static THREAD_LOCAL struct waiting {
    uintptr_t caller;
    uint64_t mask;
    volatile bool was_cut;
} waiting;

bool signal_note_waiting(const void *caller, uint64_t mask)
{
    bool was_cut = waiting.was_cut;
    waiting = (struct waiting){ (uintptr_t)caller, mask, false };
    return was_cut;
}

static bool ends_wait(const void *context)
{
    return signal_frame_ends_call(context) &&
           waiting.caller - signal_frame_free_top(context) < WAITING_FRAMES_BYTES;
}

static uint64_t resumed_mask(const void *context)
{
    return signal_bits(&((const ucontext_t *)context)->uc_sigmask);
}

/* The kernel lets a thread forge a sender only towards its own id, which for rt_sigqueueinfo still
 * means the whole process. */
void signal_send_again(int number, const siginfo_t *info)
{
    if (info->si_code == SI_TKILL)
        sys_call(SYS_rt_tgsigqueueinfo, sys_pid(), sys_tid(), number, info);
    else
        sys_call(SYS_rt_sigqueueinfo, sys_tid(), number, info);
}

/* Once our handler returns, the default action meets the same signal and registers. */
static void take_default(int number, const siginfo_t *info, void *context)
{
    const uint64_t harmless =
        signal_bit(SIGURG) | signal_bit(SIGWINCH) | signal_bit(SIGCHLD) | signal_bit(SIGCONT);
    const uint64_t stopping = signal_bit(SIGTSTP) | signal_bit(SIGTTIN) | signal_bit(SIGTTOU);
    if (signal_bit(number) & harmless)
        return;
    sys_block_signals();
    if (!(signal_bit(number) & stopping)) {
        signal_set_default(number);
        /* No other signal may get in first. */
        signal_set_bits(&((ucontext_t *)context)->uc_sigmask, ~signal_bit(number));
    }
    if (sys_call(SYS_rt_tgsigqueueinfo, sys_pid(), sys_tid(), number, info) < 0)
        sys_call(SYS_tgkill, sys_pid(), sys_tid(), number);
}

static uint64_t handlers_mask(int number, const struct host_action *action, const void *context)
{
    uint64_t mask = ends_wait(context) ? waiting.mask : resumed_mask(context);
    if (action->flags & SA_ONSTACK && signal_stack_is_unprotected(context))
        mask |= signals_shielded();
    return (mask & ~signal_bit(number)) | action->mask |
           (action->flags & SA_NODEFER ? 0 : signal_bit(number));
}

/* Go asks the kernel for the alternate stack itself, so it has taken the landing stack for its
 * own. Its goroutines have no room for a handler. */
static enum handler_place place_of(const struct host_action *action)
{
    signal_work *go = signal_handler_of_go();
    if (action->handler == go)
        return ON_LANDING_STACK;
    if (!(action->flags & SA_ONSTACK))
        return ON_INTERRUPTED_STACK;
    return go ? ON_HOSTS_STACK_OR_LANDING : ON_HOSTS_STACK_OR_INTERRUPTED;
}

/* Inlined, since stacks are trimmed of just one frame under the handler. */
static ALWAYS_INLINE void run_handler(struct delivery delivery)
{
    const void *thread = signal_stack_thread();
    sys_restore_signals(delivery.mask);
    /* As the kernel does, whatever SA_SIGINFO says: old handlers read the context regardless. */
    delivery.handler(delivery.number, delivery.info, delivery.context);
    if (delivery.was_moved)
        signal_stack_leave_frame(delivery.context);
    signal_stack_stay_with_thread(thread, delivery.context);
}

REALIGNS_STACK void signal_deliver(void)
{
    run_handler(pending);
}

static NOINLINE char *pass_to_host(int number, siginfo_t *info, void *context, char *frame)
{
    struct host_action action = signal_use_host_action(number);
    if ((uintptr_t)action.handler == (uintptr_t)SIG_IGN)
        return NULL;
    struct delivery delivery = { action.handler, info,
                                 context,        handlers_mask(number, &action, context),
                                 number,         false };
    if (action.handler && !signal_frame_is_kernels(frame, context)) {
        run_handler(delivery);
        return NULL;
    }
    ptrdiff_t distance;
    if (!action.handler ||
        !signal_stack_move_frame(number, context, frame, place_of(&action), &distance)) {
        signal_handler *ours = signal_handler_for(number, STAND_IN_FOR_DEFAULT);
        if (!ours || !ours(number, info, context))
            take_default(number, info, context);
        return NULL;
    }
    pending = delivery;
    pending.info = (siginfo_t *)((uintptr_t)info + (uintptr_t)distance);
    pending.context = (void *)((uintptr_t)context + (uintptr_t)distance);
    pending.was_moved = distance;
    return (char *)((uintptr_t)frame + (uintptr_t)distance);
}

char *signal_dispatch(int number, siginfo_t *info, void *context, char *frame)
{
    signal_handler *ours = signal_handler_for(number, STAND_IN_ALWAYS);
    /* Only the wait's own mask can have let it in, so no handler has run before. */
    bool cuts_wait =
        ours && waiting.caller && ends_wait(context) && resumed_mask(context) & signal_bit(number);
    if (!ours || !ours(number, info, context))
        return pass_to_host(number, info, context, frame);
    if (cuts_wait)
        waiting.was_cut = true;
    return NULL;
}
