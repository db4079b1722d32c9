/* How the wall-clock sampler reaches a process, and what it is to record. */
#pragma once

#include "proc/threads.h"
#include "spool/spool.h"
#include "spool/stack_record.h"
#include "unwind/address_space.h"
#include "wall/socket_names.h"

/* What all the samplers of one thread share. Set `spare_descriptors`, and zero the rest. */
struct wall_shared {
    int spare_descriptors;
    uint64_t round_ns; /* What their last rounds have cost together. */
    uint64_t paid_ns;  /* Limits first looks: each moves it on by a multiple of its cost. */
    struct socket_names sockets;
    struct wall_room *room; /* Scratch; see wall/sleeper.h. */
};

struct wall_host {
    struct wall_shared *shared;
    /* Its memory. It may keep what it has learnt until `forget`. */
    struct address_space *(*space)(struct wall_host *host);
    void (*forget)(struct wall_host *host);
    /* Whether a library that its walks have met was unloaded since. */
    bool (*has_lost_library)(struct wall_host *host);
    /* The spool's id for a module of that space. NULL if they are the same. */
    unsigned (*spool_module)(struct wall_host *host, unsigned id);
    /* For the sleeper: when, and after how long again, unknown code may make it `forget`. */
    uint64_t relearn_ns, patience_ns;
};

struct wall_settings {
    uint64_t period_ns;
    unsigned forms; /* enum wall_form */
    bool has_stacks;
    struct stack_trimming trimming;
};
