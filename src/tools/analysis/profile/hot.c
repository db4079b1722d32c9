#include "tools/analysis/profile/hot.h"

#include "base/heap.h"
#include "base/text.h"
#include "frames/frame.h"
#include "tools/analysis/profile/function_times.h"

#include <errno.h>
#include <stdlib.h>

static int hotter_first(const void *left, const void *right)
{
    const struct cpu_function *a = left;
    const struct cpu_function *b = right;
    if (a->self_ns != b->self_ns)
        return a->self_ns > b->self_ns ? -1 : 1;
    if (a->total_ns != b->total_ns)
        return a->total_ns > b->total_ns ? -1 : 1;
    int by_name = strcmp(a->name, b->name);
    return by_name ? by_name : strcmp(a->class_name, b->class_name);
}

static bool is_compiled_java(const struct stack_table *table, uint32_t number)
{
    const struct stack_frame *frame = &TABLE_ITEMS(table, frames)[number];
    return (frame->kind == FRAME_COMPILED || frame->kind == FRAME_INLINED) &&
           function_at(&table->functions, frame->function)->is_java;
}

static bool lacks_frozen_frames(const struct stack_table *table, const struct named_stack *stack)
{
    for (uint32_t i = 0; stack->truncated && i < stack->depth; i++) {
        uint32_t function = TABLE_ITEMS(table, frames)[stack->frames[i]].function;
        if (text_equal(function_at(&table->functions, function)->stored, FROZEN_FRAMES))
            return true;
    }
    return false;
}

/* Takes the table's names. */
static int sum_up(struct cpu_profile *profile, struct stack_table *table, struct error *error)
{
    size_t count = table->functions.names.count;
    *profile = (struct cpu_profile){
        .samples = table->total.of[MEASURE_COUNT],
        .sampled_ns = table->total.of[MEASURE_TIME],
        .lost_samples = table->gaps.lost_samples,
        .lost_bytes = table->gaps.lost_bytes,
        .used_ns = table->gaps.used_ns,
        .functions = heap_alloc((count + 1) * sizeof *profile->functions),
        .function_count = count,
        .names = table->functions.names,
    };
    table->functions.names = (struct dict){ 0 };
    struct function_time *times = function_times_of(table, NULL);
    if (!profile->functions || !times) {
        heap_free(times);
        cpu_profile_free(profile);
        return error_set(error, ENOMEM, "out of memory");
    }
    for (uint32_t i = 0; i < count; i++) {
        const struct function_name *name = function_at(&table->functions, i);
        profile->functions[i] = (struct cpu_function){ name->shown, name->class_name,
                                                       times[i].self_ns, times[i].total_ns };
    }
    heap_free(times);
    profile->truncated_ns = stack_table_truncated(table, MEASURE_TIME);
    for (size_t i = 0; i < TABLE_COUNT(table, stacks); i++) {
        const struct named_stack *stack = &TABLE_ITEMS(table, stacks)[i];
        add_saturating(&profile->stackless_ns, stack->depth ? 0 : stack->weight.of[MEASURE_TIME]);
        if (lacks_frozen_frames(table, stack))
            add_saturating(&profile->frozen_ns, stack->weight.of[MEASURE_TIME]);
        if (stack->depth && is_compiled_java(table, stack->frames[0]))
            add_saturating(&profile->compiled_ns, stack->weight.of[MEASURE_TIME]);
    }
    if (count)
        qsort(profile->functions, count, sizeof *profile->functions, hotter_first);
    return 0;
}

int cpu_profile_read(struct cpu_profile *profile, struct input *input, struct error *error)
{
    *profile = (struct cpu_profile){ 0 };
    struct stack_table table = { 0 };
    int failure = stack_table_read(&table, input, &(struct selection){ 0 }, error);
    if (!failure)
        failure = sum_up(profile, &table, error);
    stack_table_free(&table);
    return failure;
}

void cpu_profile_free(struct cpu_profile *profile)
{
    heap_free(profile->functions);
    dict_free(&profile->names);
    *profile = (struct cpu_profile){ 0 };
}
