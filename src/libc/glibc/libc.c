#include "libc/libc.h"

#include "base/sys.h"
#include "base/text.h"

#include <dlfcn.h>
#include <gnu/libc-version.h>
#include <linux/futex.h>
#include <malloc.h>
#include <pthread.h>
#include <stdatomic.h>

/* setuid waits until every thread has handled this one. */
enum { SETXID_SIGNAL = 33 };

static _Atomic unsigned *thread_count;
static size_t (*least_stack)(const pthread_attr_t *);

#pragma weak gnu_get_libc_version

/* cmake/LoosenImports.cmake defines it; otherwise the loader has checked. */
bool libc_has_imports(void) __attribute__((weak, visibility("hidden")));

bool libc_is_fit(void)
{
    if (!libc_has_imports)
        return true;
    const char *version = gnu_get_libc_version ? gnu_get_libc_version() : "";
    uint64_t major, minor;
    return text_read_number(&version, &major) && *version++ == '.' &&
           text_read_number(&version, &minor) && (major > 2 || minor >= FLYREC_LEAST_GLIBC_MINOR) &&
           libc_has_imports();
}

bool libc_is_shared(void)
{
    if (dlsym(RTLD_DEFAULT, "gnu_get_libc_version"))
        return true;
    dlerror();
    return false;
}

void libc_init(void *address_of_count)
{
    thread_count = address_of_count;
    least_stack = libc_find_versioned("__pthread_get_minstack", "GLIBC_PRIVATE");
}

void libc_count_threads(int change)
{
    if (thread_count)
        atomic_fetch_add(thread_count, (unsigned)change);
}

size_t libc_least_stack(void)
{
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    size_t size = least_stack ? least_stack(&attributes) : MIB;
    pthread_attr_destroy(&attributes);
    return ALIGN_UP(size, sys_page_bytes());
}

void libc_return_blocks_above(int bytes)
{
    mallopt(M_MMAP_THRESHOLD, bytes);
}

uint64_t libc_block_signals(void)
{
    const uint64_t most = ~(UINT64_C(1) << (SETXID_SIGNAL - 1));
    uint64_t before = 0;
    sys_call(SYS_rt_sigprocmask, SIG_BLOCK, &most, &before, sizeof before);
    return before;
}

/* The word is 2, or for a robust mutex or one that passes priority on, the owner and a flag. */
int libc_contended_mutex_owner(const pthread_mutex_t *mutex)
{
    enum { KIND_BITS = 0x3ff };
    unsigned word = (unsigned)mutex->__data.__lock;
    int owner = mutex->__data.__owner;
    bool is_contended =
        word == 2 || (word & FUTEX_WAITERS && (int)(word & FUTEX_TID_MASK) == owner);
    return is_contended && owner > 0 && mutex->__data.__nusers &&
                   !(mutex->__data.__kind & ~KIND_BITS)
               ? owner
               : 0;
}
