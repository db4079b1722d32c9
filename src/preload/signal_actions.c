/* Every way to set a signal's action. libc's own versions call its sigaction directly, so for a
 * signal that flyrec holds each is spelt out in terms of ours. */
#include "preload/hooks.h"
#include "preload/next.h"

#include <errno.h>
#include <stdatomic.h>

#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

sighandler_t bsd_signal(int number, sighandler_t handler);

DECLARE_NEXT(sigaction);
DECLARE_NEXT(sigaltstack);
DECLARE_NEXT(signal);
DECLARE_NEXT(sysv_signal);
DECLARE_NEXT(siginterrupt);

static _Atomic uint64_t interrupting;

EXPORTED int sigaction(int number, const struct sigaction *action, struct sigaction *old)
{
    return HOOK(exchange_action, number, action, old) ? 0 : NEXT(sigaction)(number, action, old);
}

static sighandler_t set_handler(sighandler_t (*next)(int, sighandler_t), int number,
                                sighandler_t handler, int flags)
{
    struct sigaction action = { .sa_handler = handler, .sa_flags = flags };
    signal_set_bits(&action.sa_mask, flags & SA_NODEFER ? 0 : signal_bit(number));
    if (handler != SIG_ERR && HOOK(exchange_action, number, &action, &action))
        return action.sa_handler;
    return next(number, handler);
}

EXPORTED sighandler_t signal(int number, sighandler_t handler)
{
    return set_handler(NEXT(signal), number, handler,
                       interrupting & signal_bit(number) ? 0 : SA_RESTART);
}

EXPORTED sighandler_t bsd_signal(int number, sighandler_t handler)
{
    return signal(number, handler);
}

EXPORTED sighandler_t ssignal(int number, sighandler_t handler)
{
    return signal(number, handler);
}

EXPORTED sighandler_t sysv_signal(int number, sighandler_t handler)
{
    return set_handler(NEXT(sysv_signal), number, handler,
                       (int)(SA_RESETHAND | SA_NODEFER | SA_INTERRUPT));
}

/* What signal means in strict ISO C. */
EXPORTED sighandler_t __sysv_signal(int number, sighandler_t handler) // NOLINT
{
    return sysv_signal(number, handler);
}

EXPORTED sighandler_t sigset(int number, sighandler_t handler)
{
    bool holds = handler == SIG_HOLD;
    struct sigaction old;
    sigset_t set = { 0 };
    sigset_t before;
    if (sigaddset(&set, number) ||
        sigaction(number, holds ? NULL : &(struct sigaction){ .sa_handler = handler }, &old) ||
        sigprocmask(holds ? SIG_BLOCK : SIG_UNBLOCK, &set, &before))
        return SIG_ERR;
    return sigismember(&before, number) ? SIG_HOLD : old.sa_handler;
}

EXPORTED int sigignore(int number)
{
    return sigaction(number, &(struct sigaction){ .sa_handler = SIG_IGN }, NULL);
}

EXPORTED int siginterrupt(int number, int interrupts)
{
    if (interrupts)
        interrupting |= signal_bit(number);
    else
        interrupting &= ~signal_bit(number);
    struct sigaction action;
    if (!HOOK(exchange_action, number, NULL, &action))
        return NEXT(siginterrupt)(number, interrupts);
    action.sa_flags = interrupts ? action.sa_flags & ~SA_RESTART : action.sa_flags | SA_RESTART;
    return sigaction(number, &action, NULL);
}

EXPORTED int sigaltstack(const stack_t *wanted, stack_t *old)
{
    if (!HAS_HOOKS)
        return NEXT(sigaltstack)(wanted, old);
    int failure = HOOK(exchange_stack, wanted, old);
    if (failure)
        errno = -failure;
    return failure ? -1 : 0;
}
