/* The records in an extent. Each starts on a multiple of 8. An event or sample refers only to a
 * stack record earlier in the same extent, so an extent is freed without regard to any other. */
#pragma once

#include "frames/frame.h"
#include "jfr/trace_context.h"
#include "spool/layout.h"

enum record_kind {
    RECORD_STACK = 1,
    RECORD_EVENT,
    RECORD_SAMPLE,
    RECORD_CONTEXT,
    RECORD_ALLOCATION,
    RECORD_FREE,
    RECORD_NAME,
};

struct record {
    uint32_t size : 24; /* Exact, with this header. */
    uint32_t kind : 8;
    uint16_t type;  /* An event's index; for a sample, see sample_type. */
    uint16_t stack; /* The stack record's offset in the extent, divided by 8; 0 for none. */
};

_Static_assert(MAX_EXTENT_BYTES / 8 - 1 <= UINT16_MAX, "every offset fits record.stack");

/* A stack's record.type. */
enum stack_kind { STACK_OF_ANY, STACK_OF_ALLOCATION };

/* A stack with the rule for trimming it that was in force. The filter's text follows the frames;
 * then, from the next multiple of 8, come the notes of frames/frame_note.h. */
struct stack_record {
    struct record head;
    uint16_t frame_count;
    uint16_t skip;
    uint16_t filter_size;
    uint16_t depth : 14;
    uint16_t truncated : 1;
    uint16_t untrimmed : 1;
    raw_frame frames[];
};

/* Its size without the notes, which its frames determine. */
SIGNAL_SAFE static inline size_t stack_record_key_size(const struct stack_record *stack)
{
    return sizeof *stack + stack->frame_count * sizeof(raw_frame) + stack->filter_size;
}

/* The type's fields for threads and classes follow as their labels, then the others in JFR's
 * encoding. */
struct event_record {
    struct record head;
    uint64_t start_ticks;
    uint64_t end_ticks;
    uint8_t fields[];
};

/* The events that a sample becomes. */
enum sample_form { SAMPLE_AS_CPU_TIME = 1, SAMPLE_AS_EXECUTION = 2, SAMPLE_WITH_STACK = 4 };

enum sample_kind { SAMPLE_OF_CPU_TIME, SAMPLE_OF_WALL_TIME };

enum sample_state {
    SAMPLE_RUNNING,
    SAMPLE_RUNNABLE,
    SAMPLE_THROTTLED,
    SAMPLE_SLEEPING,
    SAMPLE_UNINTERRUPTIBLE,
    SAMPLE_STOPPED,
};

/* A sample's record.type. With only forms set, it is of a running thread's CPU time. */
union sample_type {
    uint16_t bits;
    struct {
        uint16_t forms : 8;
        uint16_t kind : 4;
        uint16_t state : 4;
    };
};

/* A kind may add members after these. */
struct sample_record {
    struct record head;
    uint64_t ticks;
    uint64_t weight_ns; /* The time that it stands for. */
    uint64_t period_ns; /* The time that one counted sample stands for. */
};

enum wall_form { WALL_AS_CLOCK_SAMPLE = 1, WALL_AS_WAIT_SAMPLE = 2 };

/* A sample of wall time, which the keeper has taken of a thread. `ticks` is when that was first
 * seen so. */
struct wall_record {
    struct sample_record sample;
    uint64_t span_ns; /* From then until it was last seen so. */
    uint64_t address; /* Of a futex. */
    uint64_t java_id;
    struct thread_label thread, owner;
    uint32_t samples;
    uint16_t is_deadlocked, is_virtual;
    char texts[]; /* The Java name, the system call and what it waits on, each with a NUL. */
};

/* Applies to the next event, sample or allocation, with which it is published. */
struct context_record {
    struct record head;
    struct trace_context context;
};

SIGNAL_SAFE static inline struct context_record context_record_of(struct trace_context context)
{
    return (struct context_record){ { sizeof(struct context_record), RECORD_CONTEXT, 0, 0 },
                                    context };
}

enum allocation_call {
    CALL_MALLOC,
    CALL_CALLOC,
    CALL_REALLOC,
    CALL_MEMALIGN, /* And all others that take an alignment. */
    CALL_NEW,
    CALL_MMAP,
    CALL_MREMAP,
    CALL_POOL, /* flyrec_block_add. */
    ALLOCATION_CALLS,
};

/* A sampled block. Its record.type is an enum allocation_call. */
struct allocation_record {
    struct record head;
    uint64_t ticks;
    uint64_t address;
    uint64_t bytes;
    uint64_t weight_bytes; /* What it stands for. */
};

/* What is kept of a sampled block while it lives. */
struct live_block {
    uint64_t address;
    uint64_t bytes;
    uint64_t weight_bytes;
    uint64_t number;            /* Counts samples from 1. Parts and children's copies keep it. */
    uint64_t ticks;             /* Of its allocation, */
    struct thread_label thread; /* and by whom. */
    uint32_t call;
    uint32_t is_inherited; /* From the parent of a fork. */
};

/* The end of a sampled block, or of a part of a mapping. Its stack is that of the allocation. */
struct free_record {
    struct record head;
    uint64_t ticks;
    struct live_block block;
};

/* A name record's record.type. */
enum name_role { NAME_OF_VIRTUAL_THREAD, NAME_OF_CLASS };

/* Applies to the next event or sample, with which it is published: it is that of a virtual thread,
 * or this is the value of its class field. The record ends with the name. */
struct name_record {
    struct record head;
    struct java_label label;
};
