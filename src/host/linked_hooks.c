#include "host/linked_hooks.h"

#include "base/linux.h"
#include "elf/loaded_symbol.h"
#include "host/confinement.h"
#include "libc/libc.h"
#include "signals/actions.h"

#include <sys/prctl.h>

/* Taken before the redirection, which libflyrec.a shares with its program. */
static sys_call_function *libc_syscall;

SIGNAL_SAFE static int on_sigaction(int number, const struct sigaction *action,
                                    struct sigaction *old)
{
    struct sigaction shielded;
    bool is_shielded = action && signal_shield_action(number, action, &shielded);
    return libc_sigaction(number, is_shielded ? &shielded : action, old);
}

/* Linux passes integers to a variadic function as to any other. */
static int on_prctl(int option, long a, long b, long c, long d)
{
    if (option == PR_SET_SYSCALL_USER_DISPATCH)
        return (int)confinement_set_dispatch(libc_syscall, (long[]){ option, a, b, c, d });
    if (option == PR_SET_TSC && (int)a == PR_TSC_SIGSEGV)
        confinement_avoid_counter();
    return (int)libc_syscall(SYS_prctl, option, a, b, c, d);
}

static long on_syscall(long number, long a, long b, long c, long d, long e, long f)
{
    return number == SYS_prctl ? on_prctl((int)a, b, c, d, e)
                               : libc_syscall(number, a, b, c, d, e, f);
}

void linked_hooks_install(void)
{
    libc_syscall = (sys_call_function *)loaded_first_symbol("syscall");
    libc_redirect("sigaction", (void *)on_sigaction);
    libc_redirect("prctl", (void *)on_prctl);
    libc_redirect("syscall", (void *)on_syscall);
}
