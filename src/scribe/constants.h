/* A chunk's constant pools: gives keys for threads and stacks, and defines each on first use.
 *
 * A key never takes another meaning, because the JDK keeps a chunk's constants for the next one.
 * Keys count up, and wrap only after two billion. */
#pragma once

#include "jfr/chunk_writer.h"
#include "scribe/frame_names.h"
#include "scribe/java_names.h"
#include "spool/records.h"

enum {
    POOL_FRAME_TYPES = KEY_SPACES,
    POOL_THREAD_STATES,
    POOL_PACKAGES,
    POOL_LOADERS,
    POOL_OLD_OBJECTS,
    POOL_COUNT,
};

/* The keys of the states are those of enum sample_state, but a running thread counts as runnable.
 */
enum { THREAD_STATE_RUNNING = SAMPLE_RUNNABLE };

enum { RECENT_SPANS = 32 };

struct constants {
    struct frame_names names;
    uint32_t pid;
    uint32_t *last_key; /* For each enum key_space. */

    struct jfr_pool_writer pools[POOL_COUNT]; /* Defined since the last checkpoint. */
    struct buffer new_modules;                /* Their ids as uint16_t, likewise. */
    bool failed;                              /* Out of memory since the last reset. */

    struct dict threads;
    struct dict earlier_threads; /* From before the last reset: a thread keeps its key. */
    struct map thread_entries;   /* From a key to its entry in `threads`. */
    /* Spans come without end, so one that has left this cache just gets another key. */
    struct recent_span {
        struct trace_context context;
        uint32_t thread, key;
    } spans[RECENT_SPANS];
    struct java_names java_names;
    struct dict symbols;
    struct dict packages;
    struct dict classes;
    uint32_t native_loader;
    struct dict stacks;       /* The bytes of a stack record. */
    struct map modules;       /* Those that some stack has used. */
    struct buffer class_name; /* Scratch. */
};

/* Forgets what is defined: for a new chunk, after a failed flush, or to bound memory. */
SIGNAL_UNSAFE void constants_reset(struct constants *constants);

/* Each gives 0, the null key, where there is nothing to refer to. */
SIGNAL_UNSAFE uint32_t constants_thread(struct constants *constants,
                                        const struct thread_label *thread);
SIGNAL_UNSAFE uint32_t constants_java_thread(struct constants *constants,
                                             const struct thread_label *thread,
                                             const struct java_label *java);
SIGNAL_UNSAFE uint32_t constants_virtual_thread(struct constants *constants,
                                                const struct java_label *java);
/* `thread` is a key from one of those. */
SIGNAL_UNSAFE uint32_t constants_thread_in_span(struct constants *constants, uint32_t thread,
                                                const struct trace_context *context);
/* The name need not end in NUL if it fills its room. */
SIGNAL_UNSAFE uint32_t constants_class(struct constants *constants, const char *name, size_t room);
SIGNAL_UNSAFE uint32_t constants_stack(struct constants *constants,
                                       const struct stack_record *stack);

/* A new one with each call. */
SIGNAL_UNSAFE uint32_t constants_old_object(struct constants *constants, uint64_t address,
                                            uint32_t class_key);

SIGNAL_UNSAFE void constants_use_module(struct constants *constants, unsigned id);
SIGNAL_SAFE size_t constants_footprint(const struct constants *constants);
SIGNAL_UNSAFE void constants_free(struct constants *constants);
