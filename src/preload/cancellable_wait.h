#pragma once

#include "base/compiler.h"

#include <sys/resource.h>
#include <sys/types.h>

/* libc's wait4, but a cancellation point with every libc, as wait and waitpid are. */
SIGNAL_SAFE pid_t cancellable_wait4(pid_t which, int *status, int options, struct rusage *usage);
