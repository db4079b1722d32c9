/* The kinds of waiting, and the event types that time a wait. */
#pragma once

enum wait_kind {
    WAIT_LOCK,
    WAIT_DISK,
    WAIT_NETWORK,
    WAIT_RUN_QUEUE,
    WAIT_THROTTLED,
    WAIT_STOPPED,
    WAIT_SLEEP,
    WAIT_OTHER,
    WAIT_IDLE,
    WAIT_NONE, /* The thread ran. */
    WAIT_KINDS,
};

struct wait_event {
    const char *name;
    enum wait_kind kind;
    const char *like_call; /* A system call that waits in the same way. */
    const char *word;      /* What listings call it. Types with the same word are neighbours. */
};

/* Up to one without a name. */
extern const struct wait_event wait_events[];

/* NULL for any other type. */
const struct wait_event *wait_event_named(const char *name);
