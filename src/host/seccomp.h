/* What a seccomp filter would do to the system calls that flyrec makes. */
#pragma once

#include "base/compiler.h"

#include <linux/filter.h>

/* From good to bad. */
enum verdict { VERDICT_ALLOWED, VERDICT_REFUSED, VERDICT_FATAL };

enum seccomp_harm {
    HARMS_NOTHING,
    HARMS_OWN_THREADS, /* Or the making of a spool, which a child does on the host's thread. */
    HARMS_HOST_THREADS,
};

/* The worst that a filter can answer to a call, whatever its arguments. */
SIGNAL_UNSAFE enum verdict seccomp_verdict(const struct sock_filter *code, size_t length,
                                           uint32_t call);

/* `program` is as the host passes it: one that the kernel could not read harms nothing. */
SIGNAL_UNSAFE enum seccomp_harm seccomp_judge(const struct sock_fprog *program);

/* Each ends with -1. */
extern const int seccomp_vital_calls[], seccomp_host_thread_calls[], seccomp_own_thread_calls[];
