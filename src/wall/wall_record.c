#include "wall/wall_record.h"

#include "base/clock.h"
#include "base/heap.h"
#include "base/ticks.h"
#include "runtimes/runtime.h"
#include "spool/keeper_writes.h"

struct java_identity *wall_java_identity(const struct wall_thread *thread,
                                         const struct wall_process *process)
{
    if (process->pid)
        return NULL;
    FOR_EACH_RUNTIME (runtime, own_runtimes, name_thread) {
        struct java_identity found = { 0 };
        found.is_virtual = runtime->name_virtual_thread(thread->files.tid, &found.label);
        if (!found.is_virtual)
            found.label = (struct java_label){ 0 };
        if (!found.is_virtual && !runtime->name_thread(thread->files.tid, &found.label))
            continue;
        struct java_identity *copy = heap_alloc(sizeof *copy);
        return copy ? memcpy(copy, &found, sizeof found) : NULL;
    }
    return NULL;
}

static uint32_t count_periods(struct wall_thread *thread, uint64_t weight_ns, uint64_t period_ns)
{
    thread->uncounted_ns += (int64_t)weight_ns;
    int64_t count = (thread->uncounted_ns + (int64_t)period_ns / 2) / (int64_t)period_ns;
    thread->uncounted_ns -= count * (int64_t)period_ns;
    return (uint32_t)MAX(count, 0);
}

void wall_record_write(struct wall_thread *thread, struct wall_process *process,
                       const struct wall_wait *wait)
{
    const struct wall_settings *settings = &process->settings;
    const struct java_identity *java = wait->java ? wait->java : &(struct java_identity){ 0 };
    union sample_type type = { .forms = settings->forms & 0xff,
                               .kind = SAMPLE_OF_WALL_TIME,
                               .state = wait->state & 15 };
    struct wall_record record = {
        .sample = { { 0, RECORD_SAMPLE, type.bits, 0 },
                    ticks_now() - ticks_from_ns(clock_monotonic_ns() - wait->first_ns),
                    wait->weight_ns,
                    settings->period_ns },
        .span_ns = wait->last_ns - wait->first_ns,
        .address = wait->futex,
        .java_id = java->label.id,
        .is_virtual = java->is_virtual,
        .thread = thread->label,
        .owner = wait->owner_label,
        .samples = count_periods(thread, wait->weight_ns, settings->period_ns),
        .is_deadlocked = wait->is_deadlocked,
    };
    struct buffer *out = &process->record;
    buffer_clear(out);
    buffer_add(out, &record, sizeof record);
    buffer_add(out, java->label.name, java->label.name_size);
    buffer_add_byte(out, '\0');
    if (wait->texts) {
        size_t call_size = strlen(wait->texts) + 1;
        buffer_add(out, wait->texts, call_size + strlen(wait->texts + call_size) + 1);
    }
    if (out->failed) {
        spool_count_lost_event(process->spool, sizeof record);
        return;
    }
    struct record *head = BUFFER_ITEMS(out, struct record);
    head->size = out->size & 0xffffff;
    spool_add_sample(process->spool, settings->has_stacks ? wait->stack : NULL, &wait->context,
                     head);
}
