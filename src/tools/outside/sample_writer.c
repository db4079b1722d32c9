#include "tools/outside/sample_writer.h"

#include "base/clock.h"
#include "event_types/scribe.h"
#include "spool/stack_record.h"
#include "thread_dump/thread_stack.h"
#include "tools/remote/remote_memory.h"

enum { MOST_KERNEL_FRAMES = 128 };

static bool is_mapped(const struct remote_space *remote, uintptr_t address)
{
    return mappings_find(&remote->mappings, address, &(struct module_gap){ 0 });
}

/* The kernel's copy ends at a page that was never touched, as in a large array. Reading such a page
 * maps the shared page of zeros there, so that later copies go on. */
static void fill_holes_above(int pid, const struct stack_copy *copy)
{
    enum { REST_FACTOR = 200 };
    static uint8_t ignored[PERF_RECORD_LIMIT];
    static uint64_t next_ns;
    uintptr_t end = copy->start + copy->size;
    uint64_t began_ns = clock_monotonic_ns();
    if (end % MIN_PAGE_BYTES || copy->size >= sizeof ignored - MIN_PAGE_BYTES || began_ns < next_ns)
        return;
    uint64_t used_ns = clock_cpu_ns(CLOCK_THREAD_CPUTIME_ID);
    struct mappings now = { 0 };
    mappings_read(&now, pid);
    const struct mapped_file *stack = mappings_find(&now, copy->start, &(struct module_gap){ 0 });
    if (stack && !stack->inode && end < stack->end)
        remote_read_some(pid, ignored, end, MIN(sizeof ignored - copy->size, stack->end - end));
    mappings_free(&now);
    next_ns = began_ns + REST_FACTOR * (clock_cpu_ns(CLOCK_THREAD_CPUTIME_ID) - used_ns);
}

/* A thread that is ending, or amid an exec, has no stack but the kernel's. */
bool walked_stack_make(struct walked_stack *stack, struct remote_space *remote, struct spool *spool,
                       const struct perf_sample *sample)
{
    struct stack_room room;
    buffer_clear(&stack->frames);
    buffer_clear(&stack->notes);
    stack->is_truncated = false;
    for (size_t i = 0; i < MIN(sample->kernel_count, MOST_KERNEL_FRAMES); i++)
        buffer_add(&stack->frames, &(raw_frame){ frame_of_kernel(sample->kernel[i] - (i > 0)) },
                   sizeof(raw_frame));
    bool is_known = is_mapped(remote, sample->copy.registers.values[CFI_PC]);
    if (!sample->has_user_stack || (sample->kernel_count && !is_known))
        return !sample->has_user_stack;

    struct frame_notes notes = frame_notes_in(room.note_bytes, sizeof room.note_bytes);
    struct walk_result walk =
        remote_space_walk_copy(remote, &sample->copy, room.frames, MAX_STACK_DEPTH, &notes);
    for (raw_frame *frame = room.frames; frame < room.frames + walk.count; frame++) {
        struct remote_module *module = remote_space_module_at(remote, frame_module(*frame));
        if (module)
            *frame = frame_make(remote_module_spool_id(module, spool), frame_address(*frame)) |
                     (*frame & FRAME_INTERRUPTED);
    }
    buffer_add(&stack->frames, room.frames, walk.count * sizeof(raw_frame));
    buffer_add(&stack->notes, notes.start, (size_t)(notes.next - notes.start));
    stack->is_truncated = walk.end != WALK_ROOT;
    if (stack->is_truncated)
        fill_holes_above(remote->pid, &sample->copy);
    return is_known && walk.end != WALK_NO_RULE;
}

void walked_stack_free(struct walked_stack *stack)
{
    buffer_free(&stack->frames);
    buffer_free(&stack->notes);
}

static bool write_as(struct spool *spool, struct keeper_extent *extent,
                     const struct walked_stack *stack, const struct capture_event *event,
                     struct sample_record sample)
{
    const struct capture_settings *settings = &spool_control(spool)->settings;
    struct stack_trimming trimming = { settings->raw_stacks, event->skip, settings->stack_depth,
                                       settings->filters + event->filter };
    struct frame_notes notes = { stack->notes.data, .next = stack->notes.data };
    struct buffer record = { 0 };
    if (stack->notes.size)
        notes.next += stack->notes.size;
    if (event->stack_trace && stack->frames.size)
        stack_record_make(&record, &trimming, BUFFER_ITEMS(&stack->frames, raw_frame),
                          (uint32_t)BUFFER_COUNT(&stack->frames, raw_frame), stack->is_truncated,
                          &notes);
    sample.head.type |= event->stack_trace ? SAMPLE_WITH_STACK : 0;
    bool is_written =
        keeper_extent_add(spool, extent, record.size ? BUFFER_ITEMS(&record, struct record) : NULL,
                          NULL, &sample.head);
    buffer_free(&record);
    return is_written;
}

void sample_write(struct spool *spool, struct keeper_extent *extent,
                  const struct walked_stack *stack, uint64_t time_ns, uint64_t weight_ns)
{
    raw_frame in_kernel = frame_of_kernel(0);
    const struct walked_stack system_time = { .frames = { (uint8_t *)&in_kernel,
                                                          .size = sizeof in_kernel } };
    stack = stack ? stack : &system_time;
    struct spool_control *control = spool_control(spool);
    const struct capture_event *cpu_time = &control->settings.events[SCRIBE_CPU_TIME_SAMPLE];
    const struct capture_event *execution = &control->settings.events[SCRIBE_EXECUTION_SAMPLE];
    if (!control->settings.sample_period_ns || !weight_ns)
        return;
    uint64_t now_ns = clock_monotonic_ns();
    struct sample_record sample = { { sizeof sample, RECORD_SAMPLE, SAMPLE_AS_CPU_TIME, 0 },
                                    ticks_now() - ticks_from_ns(now_ns - MIN(time_ns, now_ns)),
                                    weight_ns,
                                    control->settings.sample_period_ns };
    bool is_apart = execution->enabled && capture_samples_differ(cpu_time, execution);
    sample.head.type |= execution->enabled && !is_apart ? SAMPLE_AS_EXECUTION : 0;
    bool is_written = !cpu_time->enabled || write_as(spool, extent, stack, cpu_time, sample);
    sample.head.type = SAMPLE_AS_EXECUTION;
    if (is_written && is_apart)
        is_written = write_as(spool, extent, stack, execution, sample) || cpu_time->enabled;
    if (is_written)
        control->sampled_ns += weight_ns;
    else
        spool_count_lost_samples(spool, &extent->thread, 1);
}
