/* The members that a collector has at present, and what wakes it for them. */
#pragma once

#include "tools/collector/member.h"

/* A member's address is the tag of its socket for epoll, and that plus 1 the tag of its end. */
struct roster {
    struct member_run run;
    struct member *first;
    long room; /* For so many more. */
    int inotify;
    struct map by_watch;
    bool wants_review; /* A process that it has released may capture by itself again. */
};

void roster_enlist(struct roster *roster, struct member *member);

/* Also frees it. */
void roster_release(struct roster *roster, struct member *member);

struct member *roster_find(const struct roster *roster, uint64_t own_pid, uint64_t namespace);
