#include "recorder/periodic.h"

#include "base/clock.h"
#include "capture/state.h"
#include "recorder/own_thread.h"

#define TRIGGER_PATIENCE_NS (100 * NS_PER_MS)

#define STOP_PATIENCE_NS NS_PER_S

static void run_host_callbacks(void);

static struct own_thread thread = { .name = "flyrec-periodic", .run = run_host_callbacks };

/* Entries are never removed from this list. */
static _Atomic(struct registration *) host_list;

static struct periodic {
    _Atomic bool thread_wanted;
    /* Whoever clears it first decides: the thread, which ends, or the caller, which gives up. */
    _Atomic uint32_t stop_asked;
    _Atomic uint32_t wake;
    _Atomic uint32_t triggers; /* Triggers that the host's callbacks have yet to get. */
    _Atomic uint32_t triggering;
    _Atomic(const struct registration *) running;
    _Atomic uint32_t calls_ended;
} periodic;

static void wake(_Atomic uint32_t *word)
{
    ++*word;
    futex_wake_all(word);
}

void periodic_note(struct registration *registration)
{
    if (!registration->event_options.periodic)
        return;
    if (!registration->in_periodic_list) {
        registration->in_periodic_list = true;
        registration->next_periodic = host_list;
        host_list = registration;
    }
    periodic_settings_changed();
}

static uint64_t run_due(unsigned triggers)
{
    uint64_t next_ns = UINT64_MAX;
    for (struct registration *each = host_list; each; each = each->next_periodic) {
        lock_acquire(&state_lock);
        struct event_options options = each->event_options;
        bool due = options.periodic && periodic_timer_is_due(&each->timer, triggers, 0, &next_ns);
        if (due)
            periodic.running = each;
        lock_release(&state_lock);
        if (!due)
            continue;
        options.periodic(&each->event->handle, options.periodic_context);
        periodic.running = NULL;
        wake(&periodic.calls_ended);
    }
    return next_ns;
}

static void run_host_callbacks(void)
{
    for (;;) {
        uint32_t wakes = periodic.wake;
        if (atomic_exchange(&periodic.stop_asked, false)) {
            futex_wake_all(&periodic.stop_asked);
            return;
        }
        unsigned triggers = atomic_exchange(&periodic.triggers, 0);
        uint64_t next_ns = run_due(triggers);
        if (triggers && !periodic.triggers) {
            periodic.triggering = false;
            futex_wake_all(&periodic.triggering);
        }
        uint64_t now_ns = clock_monotonic_ns();
        futex_wait(&periodic.wake, wakes,
                   next_ns == UINT64_MAX ? WAIT_FOREVER : next_ns - MIN(now_ns, next_ns));
    }
}

void periodic_start_thread(void)
{
    if (host_list && !atomic_exchange(&periodic.thread_wanted, true) &&
        own_thread_start(&thread, false))
        periodic.thread_wanted = false;
}

void periodic_stop_thread(void)
{
    if (!periodic.thread_wanted)
        return;
    periodic.stop_asked = true;
    wake(&periodic.wake);
    uint64_t deadline_ns = clock_monotonic_ns() + STOP_PATIENCE_NS;
    while (periodic.stop_asked && clock_monotonic_ns() < deadline_ns)
        futex_wait(&periodic.stop_asked, true, STOP_PATIENCE_NS / 8);
    if (atomic_exchange(&periodic.stop_asked, false))
        return;
    own_thread_join(&thread);
    periodic.thread_wanted = false;
}

void periodic_await(const struct registration *registration)
{
    for (;;) {
        uint32_t ended = periodic.calls_ended;
        if (periodic.running != registration || thread.tid == sys_tid())
            return;
        futex_wait(&periodic.calls_ended, ended, WAIT_FOREVER);
    }
}

static bool host_wants(unsigned triggers)
{
    bool wanted = false;
    lock_acquire(&state_lock);
    for (const struct registration *each = host_list; each && !wanted; each = each->next_periodic)
        wanted = each->timer.enabled && !each->timer.period_ns && each->timer.triggers & triggers;
    lock_release(&state_lock);
    return wanted && periodic.thread_wanted;
}

void periodic_trigger(unsigned triggers)
{
    if (!host_wants(triggers))
        return;
    periodic.triggering = true;
    periodic.triggers |= triggers;
    wake(&periodic.wake);
    uint64_t deadline_ns = clock_monotonic_ns() + TRIGGER_PATIENCE_NS;
    while (periodic.triggering && clock_monotonic_ns() < deadline_ns)
        futex_wait(&periodic.triggering, true, TRIGGER_PATIENCE_NS / 8);
}

void periodic_settings_changed(void)
{
    if (periodic.thread_wanted)
        wake(&periodic.wake);
}

void periodic_forget(void)
{
    periodic = (struct periodic){ 0 };
}
