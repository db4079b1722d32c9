/* For its crash report, Redis cancels its other threads and then writes patterns over all anonymous
 * memory, flyrec's too. A sample would find garbage there, or spoil the test. */
#include "elf/loaded_symbol.h"
#include "preload/hooks.h"
#include "preload/next.h"

#include <pthread.h>
#include <signal.h>
#include <sys/syscall.h>
#include <unistd.h>

DECLARE_NEXT(pthread_cancel);
DECLARE_NEXT(syscall);

/* Redis cancels threads for nothing else, but its modules may. */
SIGNAL_SAFE static bool is_in_redis(uintptr_t code)
{
    const struct link_map *program = loaded_objects();
    return program && code > program->l_addr && code < (uintptr_t)program->l_ld &&
           loaded_symbol(program, "memtest_test_linux_anonymous_maps", NULL);
}

EXPORTED int pthread_cancel(pthread_t thread)
{
    uint64_t samples = signal_bit(SIGURG) | signal_bit(SIGWINCH);
    if (is_in_redis((uintptr_t)__builtin_return_address(0)))
        NEXT(syscall)(SYS_rt_sigprocmask, SIG_BLOCK, &samples, NULL, sizeof samples);
    return NEXT(pthread_cancel)(thread);
}
