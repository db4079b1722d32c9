/* What each C library has under a name of its own. */
#include "libc/libc.h"

#include <dlfcn.h>
#include <errno.h>

int __sigaction(int number, const struct sigaction *action, struct sigaction *old); // NOLINT

/* glibc 2.32 has put these functions in the place of those tables. */
#define OPTIONAL(name) __asm__(name) __attribute__((weak, visibility("default")))
const char *describe_error(int code) OPTIONAL("strerrordesc_np");
const char *abbreviate_signal(int number) OPTIONAL("sigabbrev_np");
extern const char *const error_texts[] OPTIONAL("_sys_errlist");
extern const char *const signal_names[] OPTIONAL("sys_sigabbrev");

const char *libc_error_text(int code)
{
    if (describe_error)
        return describe_error(code);
    return error_texts && code >= 0 && code <= EHWPOISON ? error_texts[code] : NULL;
}

const char *libc_signal_name(int number)
{
    if (abbreviate_signal)
        return abbreviate_signal(number);
    return signal_names && number > 0 && number <= SIGSYS ? signal_names[number] : NULL;
}

int libc_sigaction(int number, const struct sigaction *action, struct sigaction *old)
{
    return __sigaction(number, action, old);
}

struct sigevent libc_thread_sigevent(int tid, int signal, uint64_t value)
{
    return (struct sigevent){ .sigev_notify = SIGEV_THREAD_ID,
                              .sigev_signo = signal,
                              .sigev_value.sival_ptr = (void *)value,
                              ._sigev_un._tid = tid };
}

/* The host's next dlerror must not report our failure. */
void *libc_find_versioned(const char *name, const char *version)
{
    void *found = dlvsym(RTLD_DEFAULT, name, version);
    if (!found)
        dlerror();
    return found;
}
