/* A profile: the selected events of all chunks, summed by named stack and thread. Without a choice
 * of events they are the CPU samples. Memory grows with the distinct stacks, not with the events.
 */
#pragma once

#include "tools/analysis/profile/cpu_samples.h"
#include "tools/analysis/profile/selection.h"
#include "tools/analysis/profile/stacks_reader.h"

struct named_stack {
    const uint32_t *frames; /* Numbers in the table's frames, leaf first. */
    uint32_t depth;
    bool truncated;
    struct weight weight; /* On all threads. */
};

struct named_thread {
    struct thread_identity identity;
    const char *name; /* A thread that was renamed is listed for each name. Empty for no thread. */
    struct trace_context context; /* With `keeps_spans`, it is listed for each span too. */
};

struct stack_row {
    uint32_t stack, thread;
    struct weight weight;
};

struct module_note {
    const char *path, *build_id;
};

/* What the samples do not show, whatever the selection. */
struct profile_gaps {
    uint64_t lost_samples; /* jdk.CPUTimeSamplesLost. */
    uint64_t lost_bytes;   /* jdk.DataLoss. */
    uint64_t used_ns;      /* flyrec.CPUTimeUsage. */
};

/* Set the first three, and zero the rest. All names are the recording's own bytes. */
struct stack_table {
    bool keeps_places; /* Otherwise frames have no file, line or address; more stacks are one. */
    bool marks_gaps;   /* See struct stack_reader. */
    bool keeps_spans;

    struct function_list functions;
    struct buffer frames;  /* struct stack_frame */
    struct buffer stacks;  /* struct named_stack */
    struct buffer threads; /* struct named_thread */
    struct buffer rows;    /* struct stack_row */

    struct weight total;
    unsigned natural_measures; /* A bit for that of each type that had events. */
    bool has_other_than_cpu, has_other_than_samples;
    struct profile_gaps gaps;

    struct dict frame_numbers, stack_numbers, thread_numbers, module_notes;
    struct map row_numbers;
    struct buffer key, modules;
};

/* The selection is prepared, or else zeroed. Free the table either way. */
int stack_table_read(struct stack_table *table, struct input *input,
                     const struct selection *selection, struct error *error);
void stack_table_free(struct stack_table *table);

/* The one that suits all its events, or else their count. */
enum measure stack_table_measure(const struct stack_table *table);

/* The weight of the stacks that do not reach their root. */
uint64_t stack_table_truncated(const struct stack_table *table, enum measure measure);

/* What flyrec.Module says of the class of a native frame, or NULL. */
const struct module_note *stack_table_module(const struct stack_table *table,
                                             const char *class_name);

#define TABLE_ITEMS(table, list) BUFFER_ITEMS(&(table)->list, TABLE_TYPE_##list)
#define TABLE_COUNT(table, list) BUFFER_COUNT(&(table)->list, TABLE_TYPE_##list)
#define TABLE_TYPE_frames struct stack_frame
#define TABLE_TYPE_stacks struct named_stack
#define TABLE_TYPE_threads struct named_thread
#define TABLE_TYPE_rows struct stack_row
