/* For its crash report, Redis cancels its other threads and then writes patterns over all anonymous
 * memory, flyrec's too. A sample would find garbage there, or spoil the test. */
#include "elf/loaded_symbol.h"
#include "preload/hooks.h"
#include "preload/next.h"

#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

DECLARE_NEXT(pthread_cancel);
DECLARE_NEXT(pthread_getname_np);
DECLARE_NEXT(syscall);

/* Its threads for background I/O are cancelled for nothing else. Valkey's other threads are. */
SIGNAL_UNSAFE static bool begins_memory_test(pthread_t cancelled)
{
    const struct link_map *program = loaded_objects();
    char name[16];
    return program && loaded_symbol(program, "memtest_test_linux_anonymous_maps", NULL) &&
           NEXT(pthread_getname_np)(cancelled, name, sizeof name) == 0 &&
           strncmp(name, "bio_", 4) == 0;
}

EXPORTED int pthread_cancel(pthread_t thread)
{
    uint64_t samples = signal_bit(SIGURG) | signal_bit(SIGWINCH);
    if (begins_memory_test(thread))
        NEXT(syscall)(SYS_rt_sigprocmask, SIG_BLOCK, &samples, NULL, sizeof samples);
    return NEXT(pthread_cancel)(thread);
}
