#include "events/builtin_settings.h"

#include "alloc/alloc_sampler.h"
#include "base/text.h"
#include "capture/builtin.h"
#include "capture/notice.h"
#include "capture/state.h"
#include "capture/thread.h"
#include "event_types/scribe.h"
#include "events/crash.h"
#include "events/wait_events.h"
#include "protocol/spool_control.h"
#include "sampler/sampler.h"

#include <sys/utsname.h>

static bool samples_can_interrupt(void)
{
    /* Asked with the first settings. Later ones may come under a seccomp filter. */
    static struct utsname system;
    if (!system.sysname[0])
        sys_call(SYS_uname, &system);
    const char *release = system.release;
    uint64_t major, minor;
    return text_read_number(&release, &major) && *release++ == '.' &&
           text_read_number(&release, &minor) && (major < 5 || (major == 5 && minor < 9));
}

static void configure_events(const struct capture_settings *settings)
{
    const struct builtin_type *type;
    for (size_t i = 0; (type = builtin_type_at(i)); i++) {
        const struct capture_event *given = &settings->events[i];
        struct event_settings event = {
            .enabled = given->enabled,
            .stack_trace = given->stack_trace,
            .threshold_ns = given->threshold_ns,
            .throttle.rate = given->throttle,
            .skip = given->skip,
            .filter = given->filter < CAPTURE_FILTER_BYTES ? settings->filters + given->filter : "",
        };
        if (event_configure(builtin_event(type->declaration.id), &event, settings->stack_depth,
                            settings->raw_stacks))
            notice(NOTICE_NO_FILTER,
                   "some stacks are not filtered, because too many events have a filter", 0);
    }
}

/* The scribe's types come first in the settings. */
static void configure_sampler(const struct capture_settings *settings)
{
    static bool was_wanted;
    const struct capture_event *cpu_time = &settings->events[SCRIBE_CPU_TIME_SAMPLE];
    const struct capture_event *execution = &settings->events[SCRIBE_EXECUTION_SAMPLE];
    bool apart = capture_samples_differ(cpu_time, execution);
    struct event *cpu_time_event =
        builtin_event(scribe_types[SCRIBE_CPU_TIME_SAMPLE].declaration.id);
    struct event *execution_event =
        builtin_event(scribe_types[SCRIBE_EXECUTION_SAMPLE].declaration.id);
    bool can_interrupt = samples_can_interrupt();
    was_wanted |= settings->sample_period_ns || settings->will_sample;
    sampler_configure(&(struct sampler_settings){
        .period_ns = settings->sample_period_ns,
        .stands_by = (was_wanted || !can_interrupt) && process_page->is_collected,
        .kernel_frames = settings->kernel_frames,
        .cpu_time = cpu_time->enabled ? &cpu_time_event->trim : NULL,
        .execution = execution->enabled ? &(apart ? execution_event : cpu_time_event)->trim : NULL,
    });
    if (settings->sample_period_ns && can_interrupt)
        notice(
            NOTICE_SAMPLES_INTERRUPT,
            "a sample can end a call like poll with EINTR, because this is gVisor or Linux before "
            "5.9; if the program cannot take that, turn CPU sampling off",
            0);
}

static void apply_locked(const struct capture_settings *settings)
{
    ASSERT(lock_is_held(&state_lock));
    writer_busy_units = settings->thread_buffer_bytes / SPOOL_UNIT;
    configure_events(settings);
    configure_sampler(settings);
    crash_watch();
    wait_events_apply();
    alloc_sampler_configure(settings->events[SCRIBE_ALLOCATION_SAMPLE].enabled,
                            settings->allocation_interval);
    /* When the last recording stops, its last flush is still to come. */
    if (settings->is_recording)
        process_spool_silence(capture_silenced(settings, SCRIBE_EVENT_COUNT));
}

void builtin_settings_apply(const struct capture_settings *settings)
{
    lock_acquire(sampler_lock());
    apply_locked(settings);
    lock_release(sampler_lock());
}

/* A sequence lock. After a change in between, the gates that were just set may hide the collector's
 * opening of them, so they are opened again. */
static void take_up(struct spool_control *control)
{
    LARGE_STATIC static struct capture_settings copy;
    uint32_t generation = control->generation;
    memcpy(&copy, &control->settings, capture_settings_size(&control->settings));
    atomic_thread_fence(memory_order_acquire); /* Pairs with the fence in member_owner.c. */
    if (generation % 2 || generation != control->generation)
        return;
    apply_locked(&copy);
    control->applied = generation;
    for (size_t kind = 0; generation != control->generation && kind < WAIT_GATES; kind++)
        control->gates[kind] = GATE_OPEN;
}

void builtin_settings_follow(void)
{
    struct spool *spool = process_page->is_collected ? process_spool_if_made() : NULL;
    if (!spool || likely(spool_control(spool)->generation == spool_control(spool)->applied))
        return;
    /* A handler of the host's might jump away while the locks are held. */
    uint64_t host_mask = sys_block_signals();
    if (!lock_is_any_held() && lock_try(&state_lock)) {
        if (process_page->is_collected && lock_try(sampler_lock())) {
            take_up(spool_control(spool));
            lock_release(sampler_lock());
        }
        lock_release(&state_lock);
    }
    sys_restore_signals(host_mask);
}

bool builtin_settings_want_wall_samples(void)
{
    return event_is_enabled(builtin_event(scribe_types[SCRIBE_WALL_CLOCK_SAMPLE].declaration.id));
}
