#include "sampler/handler.h"

#include "capture/context.h"
#include "capture/trace.h"
#include "protocol/spool_control.h"
#include "sampler/engine.h"
#include "sampler/kernel_stacks.h"
#include "sampler/pace.h"

/* Asking for the name costs more than the walk. The interposers see all renames but those by a raw
 * system call or through /proc, which may thus show about 100 ms late. */
#define ANNOUNCED_NAME_LIFE_NS (100 * NS_PER_MS)

LARGE_STATIC struct sampler_shared sampler_shared;
THREAD_LOCAL struct sampled_thread *this_sampled;
static THREAD_LOCAL struct pace pace;

static bool write_sample(struct thread *thread, struct writer *writer,
                         struct trace_request *request, struct sample_record sample)
{
    uint8_t *at = writer->next;
    uint16_t stack = 0;
    if (*request->rule) {
        sample.head.type |= SAMPLE_WITH_STACK;
        if (!(at = trace_write(thread, writer, request, &stack)))
            return false;
    }
    at = context_write(writer, at);
    if (!at || writer_room(writer, at) < sizeof sample)
        return false;
    sample.head.stack = stack;
    *(struct sample_record *)at = sample;
    writer_publish(writer, at + sizeof sample);
    return true;
}

static bool add_sample(struct thread *thread, struct writer *writer, struct trace_request request,
                       const _Atomic uint64_t *rule, struct sample_record sample)
{
    request.rule = rule;
    while (rule && !write_sample(thread, writer, &request, sample))
        if (!writer_renew(writer, &thread->label, &thread->java))
            return false;
    return true;
}

static bool take_sample(struct thread *thread, struct sampled_thread *sampled, const void *context,
                        uint64_t ticks, uint64_t weight_ns, uint64_t period_ns)
{
    struct write_mark mark;
    struct writer *writer = thread_enter(thread, &mark);
    if (!writer)
        return false;
    const _Atomic uint64_t *cpu_time = sampler_shared.cpu_time;
    const _Atomic uint64_t *execution = sampler_shared.execution;
    struct registers start = registers_from_context(registers_context_below_handlers(context));
    raw_frame in_kernel[MAX_KERNEL_FRAMES];
    struct trace_request request = { .start = &start,
                                     .interrupted = true,
                                     .callees = in_kernel,
                                     .callee_count =
                                         kernel_stacks_find(sampled, &start, in_kernel) };
    struct sample_record sample = {
        { sizeof sample, RECORD_SAMPLE, 0, 0 }, ticks, weight_ns, period_ns
    };
    if (!sampler_shared.has_interposers ||
        ticks_to_ns(ticks - MIN(thread->name_expires, ticks)) > ANNOUNCED_NAME_LIFE_NS)
        thread_refresh_name(thread, writer, sample.ticks);

    sample.head.type = SAMPLE_AS_CPU_TIME | (execution == cpu_time ? SAMPLE_AS_EXECUTION : 0);
    bool written = add_sample(thread, writer, request, cpu_time, sample);
    sample.head.type = SAMPLE_AS_EXECUTION;
    if (written && execution != cpu_time)
        written = add_sample(thread, writer, request, execution, sample) || cpu_time;
    thread_share_extent(thread, writer, sample.ticks);
    thread_leave(thread, writer);
    return written;
}

uint64_t sample_weigh_by_clock(struct sampled_thread *sampled, uint64_t least_ns)
{
    uint64_t used_ns = clock_cpu_ns(CLOCK_THREAD_CPUTIME_ID);
    uint64_t accounted_ns = sampled->accounted_ns;
    if (used_ns < accounted_ns + least_ns)
        return 0;
    sampled->accounted_ns = used_ns;
    return used_ns - accounted_ns;
}

static const struct engine *find_sender(const siginfo_t *info, struct sampled_thread **sampled)
{
    FOR_EACH_ENGINE (engine, has_sent)
        if (engine->has_sent(info, sampled))
            return engine;
    return NULL;
}

bool sample_on_signal(const siginfo_t *info, const void *context)
{
    struct sampled_thread *sampled;
    const struct engine *engine = find_sender(info, &sampled);
    if (!engine)
        return false;
    /* This may give the timer another period, whose first is then not over. */
    uint64_t period_ns = sampled ? sampled->period_ns : 0;
    if (sampler_shared.before_sample)
        sampler_shared.before_sample();
    int tid = sampled ? sampled->tid : 0;
    if (!tid || !period_ns || period_ns != sampled->period_ns ||
        (!sampler_shared.cpu_time && !sampler_shared.execution))
        return true;
    struct thread *thread = thread_current();
    if (thread && thread->label.tid != (uint32_t)tid)
        return true;

    uint64_t weight_ns = engine->weigh(sampled, info);
    uint64_t began = ticks_now();
    if (!weight_ns ||
        !(weight_ns = pace_admit(&pace, ticks_to_ns(began - tick_source.origin.ticks), weight_ns)))
        return true;
    context_follow_libraries(began);
    struct spool *spool = process_spool_if_made();
    if (spool && thread && take_sample(thread, sampled, context, began, weight_ns, period_ns))
        atomic_fetch_add_explicit(&spool_control(spool)->sampled_ns, weight_ns,
                                  memory_order_relaxed);
    else if (spool)
        spool_count_lost_samples(spool, thread ? &thread->label : &(struct thread_label){ 0 }, 1);
    pace_note_sample(&pace, ticks_to_ns(began - tick_source.origin.ticks), ticks_elapsed_ns());
    return true;
}
