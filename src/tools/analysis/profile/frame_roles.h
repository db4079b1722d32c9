/* What a function's name and module say of its language, and of its part in a wait. */
#pragma once

#include "tools/analysis/profile/function_list.h"

enum frame_role {
    ROLE_LIBC = 1 << 0,
    ROLE_RUNTIME = 1 << 1, /* Of a language's standard library or virtual machine, libc included. */
    ROLE_GUEST = 1 << 2,   /* Java, Python or other code that a runtime runs. */
    ROLE_UNNAMED = 1 << 3,
    ROLE_WAITS = 1 << 4,   /* Its name has a word for waiting. */
    ROLE_GENERIC = 1 << 5, /* And no word for anything else, as WaitLatch and spin_lock. */

    ROLE_GUEST_LOCK = 1 << 11, /* Python builds its queues, events and joins on this lock too. */
    ROLE_JVM = 1 << 12,        /* Of libjvm. */
    ROLE_GO = 1 << 13,         /* Of Go's runtime proper. */

    /* What it waits for; at most one of these. */
    ROLE_MUTEX = 1 << 6, /* A lock, whoever calls it. */
    ROLE_LOCK = 1 << 7,  /* A lock, unless a caller builds something else on it. */
    ROLE_WORK = 1 << 8,  /* A condition, a queue or a thread's end. */
    ROLE_SLEEP = 1 << 9,
    ROLE_PARK = 1 << 10, /* A semaphore or the like, which serves any purpose. */
};

uint16_t frame_roles_of(const struct function_name *name);

/* Whether it is a named function of Java, Python or JavaScript. */
static inline bool role_is_guest(uint16_t roles)
{
    return (roles & (ROLE_GUEST | ROLE_UNNAMED)) == ROLE_GUEST;
}

/* Adds a uint16_t for each function that `roles` lacks. False when out of memory. */
bool frame_roles_catch_up(struct buffer *roles, const struct function_list *functions);

/* "__libc_read" without what libc puts before its own names. */
const char *plain_libc_name(const char *name);

/* Whether `word` is in a list that has a blank before and after each word. */
bool word_is_in(const char *list, const char *word);
