#include "preload/cancellable_wait.h"

#include "preload/next.h"

#include <gnu/libc-version.h>
#include <pthread.h>
#include <string.h>
#include <sys/wait.h>

DECLARE_NEXT(wait4);

/* The library loads with any libc. */
#pragma weak gnu_get_libc_version

/* Before 2.31 wait4 is a bare system call. waitpid then lets a cancellation act at once, as here.
 */
pid_t cancellable_wait4(pid_t which, int *status, int options, struct rusage *usage)
{
    if (!gnu_get_libc_version || strverscmp(gnu_get_libc_version(), "2.31") >= 0)
        return NEXT(wait4)(which, status, options, usage);
    __typeof__(wait4) *call = NEXT(wait4);
    int type;
    // NOLINTNEXTLINE(cert-pos47-c,concurrency-thread-canceltype-asynchronous)
    pthread_setcanceltype(PTHREAD_CANCEL_ASYNCHRONOUS, &type);
    pid_t pid = call(which, status, options, usage);
    pthread_setcanceltype(type, NULL);
    return pid;
}
