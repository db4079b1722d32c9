#include "signals/actions.h"

#include "base/clock.h"
#include "base/lock.h"
#include "base/sys.h"
#include "libc/libc.h"
#include "signals/frame.h"
#include "unwind/modules.h"

#include <stdatomic.h>

/* These are the kernel's and libc's own. */
#define UNTOUCHABLE (signal_bit(SIGKILL) | signal_bit(SIGSTOP) | signal_bit(32) | signal_bit(33))

enum { HAS_RESTORER = 0x04000000 };

/* Any other is the kernel's to judge. Since Linux 5.11 it clears those that it does not know. */
#define KNOWN_FLAGS                                                                    \
    (SA_NOCLDSTOP | SA_NOCLDWAIT | SA_SIGINFO | SA_ONSTACK | SA_RESTART | SA_NODEFER | \
     (int)SA_RESETHAND | HAS_RESTORER)

LARGE_STATIC static struct held {
    _Atomic bool is_held;
    _Atomic(signal_handler *)
        handler; /* Never cleared: a host that replaced ours may still call it. */
    enum stand_in when;
    unsigned exposures;
    struct sigaction host;          /* Valid while the kernel has a handler of ours. */
    _Atomic(signal_work *) wrapped; /* What call_wrapped calls. */
} held[NSIG];

static _Atomic uint64_t handled, ignored;
static _Atomic uint64_t ever_installed, shielded_signals;
static _Atomic int owner_pid;
static _Atomic bool relays_on_stack, wraps_handlers;
static _Atomic(signal_work *) go_handler;

/* Guards `held` for a few system calls, with all signals blocked. It holds a pid, so that a child
 * need not wait for a thread that it does not have. */
static struct {
    _Atomic uint32_t pid;
    _Atomic unsigned waiters;
    _Atomic unsigned turns; /* Lets a handler read without the lock. */
} guard;

/* The deadline is for a child of vfork, which takes the lock from its parent's thread. */
static uint64_t lock(void)
{
    uint64_t mask = sys_block_signals();
    for (uint32_t pid = (uint32_t)sys_pid(); atomic_exchange(&guard.pid, pid) == pid;) {
        guard.waiters++;
        futex_wait(&guard.pid, pid, 10 * NS_PER_MS);
        guard.waiters--;
    }
    guard.turns++;
    /* Pairs with the fence in signal_use_host_action. */
    atomic_thread_fence(memory_order_release);
    return mask;
}

static void unlock(uint64_t mask)
{
    guard.pid = 0;
    if (guard.waiters)
        futex_wake_all(&guard.pid);
    sys_restore_signals(mask);
}

static bool has_handler(const struct sigaction *action)
{
    return action->sa_handler != SIG_DFL && action->sa_handler != SIG_IGN;
}

static bool runs_on_stack(const struct sigaction *action)
{
    return has_handler(action) && action->sa_flags & SA_ONSTACK;
}

static bool is_always_ours(const struct held *signal)
{
    return signal->is_held && signal->when == STAND_IN_ALWAYS;
}

static bool stands_in(const struct held *signal)
{
    const struct sigaction *host = &signal->host;
    if (is_always_ours(signal))
        return !signal->exposures || host->sa_handler != SIG_IGN;
    if (relays_on_stack && runs_on_stack(host))
        return true;
    return signal->is_held && (host->sa_handler == SIG_DFL ||
                               (has_handler(host) && host->sa_flags & (int)SA_RESETHAND));
}

/* Calls the host's handler; the kernel has applied the rest of the host's action. The context is
 * always passed, because old handlers read it without SA_SIGINFO. */
static void call_wrapped(int number, siginfo_t *info, void *context)
{
    const void *thread = signal_stack_thread();
    held[number].wrapped(number, info, context);
    signal_stack_stay_with_thread(thread, context);
}

static signal_work *handler_for_kernel(const struct held *signal)
{
    if (stands_in(signal))
        return signal_entry;
    return wraps_handlers && has_handler(&signal->host) ? call_wrapped : signal->host.sa_sigaction;
}

static bool is_ours(const struct sigaction *action)
{
    return action->sa_sigaction == signal_entry || action->sa_sigaction == call_wrapped;
}

static int flags_for(const struct held *signal)
{
    enum { HOSTS_CHOICE = SA_RESTART | SA_ONSTACK | SA_NOCLDSTOP | SA_NOCLDWAIT };
    if (!has_handler(&signal->host))
        return SA_ONSTACK | (is_always_ours(signal) ? SA_RESTART : 0);
    return (signal->host.sa_flags & HOSTS_CHOICE) | (is_always_ours(signal) ? SA_ONSTACK : 0);
}

static void note(_Atomic uint64_t *set, int number, bool is_member)
{
    *set = (*set & ~signal_bit(number)) | (is_member ? signal_bit(number) : 0);
}

static void install(int number)
{
    struct held *signal = &held[number];
    struct sigaction action = signal->host;
    action.sa_sigaction = handler_for_kernel(signal);
    if (action.sa_sigaction == call_wrapped) {
        signal->wrapped = signal->host.sa_sigaction;
        action.sa_flags |= SA_SIGINFO; /* On AArch64 it would get no context. */
    }
    if (action.sa_sigaction == signal_entry) {
        action.sa_flags = SA_SIGINFO | flags_for(signal) | (signal->host.sa_flags & ~KNOWN_FLAGS);
        /* Block libc's signals too: once we have left the alternate stack, any signal would
         * overwrite our frame. */
        signal_set_bits(&action.sa_mask, UINT64_MAX);
    }
    ever_installed |= signal_bit(number);
    libc_sigaction(number, &action, NULL);
    note(&handled, number, is_always_ours(signal) && has_handler(&signal->host));
    note(&ignored, number, is_always_ours(signal) && signal->host.sa_handler == SIG_IGN);
}

/* The kernel keeps the flags when it resets a handler, and so the one that install has added. */
static void read_action(int number, struct sigaction *present)
{
    libc_sigaction(number, NULL, present);
    int flags = held[number].host.sa_flags & (int)(SA_RESETHAND | SA_SIGINFO);
    if (present->sa_handler == SIG_DFL && flags == (int)SA_RESETHAND)
        present->sa_flags &= ~SA_SIGINFO;
}

/* Brings the host's action up to date, and says whether the kernel has ours in its place. */
static bool refresh(int number)
{
    struct sigaction present = { 0 };
    read_action(number, &present);
    if (!is_ours(&present))
        held[number].host = present;
    return is_ours(&present);
}

void signal_hold(int number, signal_handler *handler, enum stand_in when)
{
    if (signal_is_held(number))
        return;
    uint64_t mask = lock();
    struct held *signal = &held[number];
    if (!signal->is_held) {
        refresh(number);
        signal->when = when;
        signal->handler = handler;
        signal->is_held = true;
        if (stands_in(signal))
            install(number);
    }
    unlock(mask);
}

void signal_release(int number)
{
    uint64_t mask = lock();
    if (atomic_exchange(&held[number].is_held, false) && refresh(number))
        install(number);
    unlock(mask);
}

bool signal_is_held(int number)
{
    return signal_bit(number) && held[number].is_held;
}

bool signal_was_taken(int number)
{
    if (!signal_is_held(number))
        return false;
    uint64_t mask = lock();
    struct held *signal = &held[number];
    struct sigaction present;
    bool was_taken = signal->is_held && stands_in(signal) &&
                     libc_sigaction(number, NULL, &present) == 0 &&
                     present.sa_sigaction != signal_entry;
    if (was_taken) {
        signal->is_held = false;
        note(&ignored, number, false);
    }
    unlock(mask);
    return was_taken;
}

/* Go preempts by SIGURG, and gives all its handlers one function. */
static void look_for_go(int number)
{
    const struct sigaction *host = &held[number].host;
    if (number == SIGURG && runs_on_stack(host) &&
        modules_code_is_go((uintptr_t)host->sa_sigaction))
        go_handler = host->sa_sigaction;
}

static void reinstall_handlers(void)
{
    uint64_t mask = lock();
    for (int number = 1; number < NSIG; number++) {
        struct sigaction present;
        if (signal_bit(number) & UNTOUCHABLE || libc_sigaction(number, NULL, &present) ||
            !has_handler(&present))
            continue;
        refresh(number);
        look_for_go(number);
        if (present.sa_sigaction != handler_for_kernel(&held[number]))
            install(number);
    }
    unlock(mask);
}

void signals_relay_on_stack(bool on)
{
    relays_on_stack = on;
    wraps_handlers = wraps_handlers && on;
    reinstall_handlers();
}

void signals_wrap_handlers(void)
{
    if (relays_on_stack && !wraps_handlers && !atomic_exchange(&wraps_handlers, true))
        reinstall_handlers();
}

static bool is_same(const struct sigaction *a, const struct sigaction *b)
{
    return a->sa_handler == b->sa_handler && a->sa_flags == b->sa_flags &&
           signal_bits(&a->sa_mask) == signal_bits(&b->sa_mask);
}

bool signal_shield_action(int number, const struct sigaction *action, struct sigaction *shielded)
{
    uint64_t signals = shielded_signals, mask = signal_bits(&action->sa_mask);
    if (!runs_on_stack(action) || signal_bit(number) & signals || !(signals & ~mask))
        return false;
    *shielded = *action;
    signal_set_bits(&shielded->sa_mask, mask | signals);
    return true;
}

static void shield(int number)
{
    struct sigaction seen, shielded, replaced;
    if (libc_sigaction(number, NULL, &seen) || !signal_shield_action(number, &seen, &shielded))
        return;
    /* The host may have set another action in between. */
    if (libc_sigaction(number, &shielded, &replaced) == 0 && !is_same(&replaced, &seen))
        libc_sigaction(number, &replaced, NULL);
}

uint64_t signals_shielded(void)
{
    return shielded_signals;
}

void signals_shield_on_stack(uint64_t signals, bool has_interposers)
{
    shielded_signals = signals;
    for (int number = 1; !has_interposers && number < NSIG; number++)
        if (!(signal_bit(number) & UNTOUCHABLE))
            shield(number);
}

/* Makes an action read back as it would after passing through libc and the kernel. */
static void normalise(int number, struct sigaction *action)
{
    struct sigaction installed;
    libc_sigaction(number, NULL, &installed);
    action->sa_flags &= KNOWN_FLAGS | installed.sa_flags;
    action->sa_flags |= installed.sa_flags & HAS_RESTORER;
    if (installed.sa_flags & HAS_RESTORER)
        action->sa_restorer = installed.sa_restorer;
    sigdelset(&action->sa_mask, SIGKILL);
    sigdelset(&action->sa_mask, SIGSTOP);
}

static void exchange_locked(int number, const struct sigaction *action, struct sigaction *old)
{
    struct held *signal = &held[number];
    read_action(number, old);
    if (is_ours(old))
        *old = signal->host;
    /* A host that has read our handler by a raw system call may put it back. */
    if (action && signals_are_ours() && !is_ours(action)) {
        signal->host = *action;
        look_for_go(number);
        install(number);
        normalise(number, &signal->host);
    } else if (action) {
        libc_sigaction(number, action, NULL);
    }
}

bool signal_exchange_action(int number, const struct sigaction *action, struct sigaction *old)
{
    if (!(signal_bit(number) & ~UNTOUCHABLE))
        return false;
    struct sigaction wanted = action ? *action : (struct sigaction){ 0 };
    if (!signal_is_held(number) && !(ever_installed & signal_bit(number)) &&
        !(relays_on_stack && runs_on_stack(&wanted)) && !(wraps_handlers && has_handler(&wanted)))
        return false;
    struct sigaction before;
    uint64_t mask = lock();
    exchange_locked(number, action ? &wanted : NULL, &before);
    unlock(mask);
    if (old)
        *old = before;
    return true;
}

uint64_t signals_handled_by_host(void)
{
    return handled;
}

static struct host_action read_host_action(int number)
{
    const struct sigaction *host = &held[number].host;
    return (struct host_action){ host->sa_sigaction, signal_bits(&host->sa_mask), host->sa_flags };
}

struct host_action signal_use_host_action(int number)
{
    unsigned turns = guard.turns;
    bool was_free = !guard.pid;
    struct host_action action = read_host_action(number);
    atomic_thread_fence(memory_order_acquire); /* Pairs with the fence in lock. */
    if (was_free && guard.turns == turns && !(action.flags & (int)SA_RESETHAND))
        return action;

    uint64_t mask = lock();
    action = read_host_action(number);
    if (has_handler(&held[number].host) && action.flags & (int)SA_RESETHAND) {
        if (signals_are_ours()) {
            held[number].host.sa_handler = SIG_DFL;
            install(number);
        } else {
            signal_set_default(number);
        }
    }
    unlock(mask);
    return action;
}

signal_handler *signal_handler_for(int number, enum stand_in when)
{
    signal_handler *handler = signal_bit(number) ? held[number].handler : NULL;
    return handler && held[number].when == when ? handler : NULL;
}

signal_work *signal_handler_of_go(void)
{
    return go_handler;
}

void signal_set_default(int number)
{
    libc_sigaction(number, &(struct sigaction){ .sa_handler = SIG_DFL }, NULL);
}

static void change_exposures(uint64_t signals, int change)
{
    uint64_t mask = lock();
    for (int number = 1; number < NSIG; number++) {
        if (!(signals & signal_bit(number)))
            continue;
        struct sigaction present;
        if (signals_are_ours()) {
            held[number].exposures += (unsigned)change;
            install(number);
        } else if (libc_sigaction(number, NULL, &present) == 0 &&
                   present.sa_sigaction == signal_entry) {
            libc_sigaction(number, &held[number].host, NULL);
        }
    }
    unlock(mask);
}

uint64_t signals_expose_ignored(void)
{
    uint64_t signals = ignored;
    if (signals)
        change_exposures(signals, 1);
    return signals;
}

void signals_cover_ignored(uint64_t exposed)
{
    if (exposed)
        change_exposures(exposed, -1);
}

bool signals_are_ours(void)
{
    return owner_pid && owner_pid == sys_pid();
}

void signals_own(void)
{
    owner_pid = sys_pid();
}

void signals_disown(void)
{
    owner_pid = 0;
    for (int number = 1; number < NSIG; number++)
        note(&ever_installed, number, held[number].is_held);
}
