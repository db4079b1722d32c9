/* Which events, and which of their frames, a command looks at. */
#pragma once

#include "tools/analysis/input/pass.h"
#include "tools/analysis/profile/cpu_samples.h"

/* The end of a stretch of time. It saturates. */
static inline int64_t time_after(int64_t ns, uint64_t span_ns)
{
    int64_t sum;
    return __builtin_add_overflow(ns, span_ns, &sum) ? INT64_MAX : sum;
}

/* Fill the first part, in which NULL leaves nothing out, and zero the rest. */
struct selection {
    const char *events;      /* As `jfr print --events` takes them. */
    const char *thread;      /* A glob for either name, or a thread's id. */
    const char *begin, *end; /* As base/time/instant.h reads them, or "+5s" from the start. */
    const char *filter;      /* See frames/filter.h. */
    const char *during;      /* TYPES, perhaps with all: before, {FIELD=GLOB} and >DURATION. */
    const char *process;     /* As process_matches takes it. */
    const char *trace;       /* The id of a trace or of a span, or a traceparent. */
    const char *fields;      /* Tests that selector_keeps applies; see selection_fields.h. */
    bool keeps_ongoing; /* An event that starts before `begin` counts if it lasts until then. */

    int64_t first_ns, last_ns; /* What the chunks' headers cover. */
    int64_t begin_ns, end_ns;  /* An event is kept if begin_ns <= its start < end_ns. */
    struct buffer spans;       /* Of `during`: by thread and time, and none overlaps another. */
    size_t during_events;
    bool spans_hold_for_threads, spans_hold_for_processes; /* For all, whichever had the event. */
    struct buffer processes;   /* Of `process`: struct recorded_process, without their texts. */
    struct buffer wide_filter; /* `filter` points here. */
    struct trace_context ids;  /* Of `trace`: one of the two. */
    struct selection_hits *hits;
};

/* Which parts of a prepared selection have matched anything so far. Relaxed. */
struct selection_hits {
    _Atomic bool types, thread, time, filter, trace;
    _Atomic bool any_trace; /* Some thread that was met has ids. */
};

static inline bool selection_narrows(const struct selection *selection)
{
    return selection->events || selection->thread || selection->begin || selection->end ||
           selection->during || selection->process || selection->trace;
}

#define SELECTION_HIT(selection, part)                                                      \
    ((selection)->hits && !(selection)->hits->part ? (void)((selection)->hits->part = true) \
                                                   : (void)0)

/* Adds a filter's patterns, and for each "NAME in HOST" of a table, its NAME. */
void selection_widen_filter(struct buffer *out, const char *filter);

/* Finds what is wrong with the texts, without reading any input. */
int selection_check(const struct selection *selection, struct error *error);

/* With `during` it makes a pass over the input. Free the selection either way. */
int selection_prepare(struct selection *selection, struct input *input, struct error *error);
void selection_free(struct selection *selection);

/* In place of `begin` and `end`, once it is prepared. */
void selection_set_range(struct selection *selection, int64_t begin_ns, int64_t end_ns);

/* Likewise in place of `process`, whose text may fit several. False when out of memory. */
struct recorded_process;
bool selection_set_process(struct selection *selection, const struct recorded_process *process);

/* The same in every chunk. */
struct thread_identity {
    int64_t process; /* Zero unless the recording was merged from several. */
    int64_t id;      /* The system's; for a virtual thread, Java's plus VIRTUAL_THREAD_IDS. */
};

#define VIRTUAL_THREAD_IDS (INT64_C(1) << 30)

struct chunk_thread {
    struct thread_identity identity;
    const char *name;             /* Java's if it has one. */
    struct trace_context context; /* A thread is met once more for each of its spans. */
    uint32_t number;              /* From 1, in the order in which the chunk's threads were met. */
    bool is_selected;
};

struct selected_type {
    const struct jfr_field *start, *thread, *process;
    bool is_selected;
};

/* A selection, applied to one chunk. */
struct selector {
    const struct selection *selection;
    struct jfr_chunk *chunk;
    struct map pids;             /* Of the selected processes that this chunk may tell of. */
    struct selected_type *types; /* By type index. */
    struct map threads;          /* Type and index of a constant to its number. */
    struct buffer met;           /* Pointers to struct chunk_thread, by number - 1. */
    struct arena arena;
    struct buffer scratch;
};

/* Close it either way. Later failures set the chunk's out_of_memory. */
int selector_open(struct selector *selector, const struct selection *selection,
                  struct chunk_job *job);
/* The same for a chunk of no input, and a selection without `process`. False when out of memory. */
bool selector_open_chunk(struct selector *selector, const struct selection *selection,
                         struct jfr_chunk *chunk);
void selector_close(struct selector *selector);

bool selector_keeps(struct selector *selector, struct jfr_value event);

bool selector_has_process(struct selector *selector, struct jfr_value event);

/* Whether its thread and time are selected, whatever its type. */
bool selector_covers(struct selector *selector, struct jfr_value event);

/* How much of an event's time is selected, from 0 to 1, if it is spread evenly over a stretch. */
double selector_share(struct selector *selector, struct jfr_value event, int64_t first_ns,
                      uint64_t span_ns);

/* Whether a better type for the same samples is selected. */
bool selector_repeats(const struct selector *selector, const struct sampling *sampling,
                      const struct scale *scale);

/* NULL for an event without one. It lives as long as the selector. */
const struct chunk_thread *selector_thread(struct selector *selector, struct jfr_value event);

/* The same for another field, such as a lock's owner. */
const struct chunk_thread *selector_thread_in(struct selector *selector, struct jfr_value event,
                                              const struct jfr_field *field);

/* In nanoseconds since the epoch. */
int64_t selector_start(const struct selector *selector, struct jfr_value event);
