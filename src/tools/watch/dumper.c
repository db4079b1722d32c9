#include "tools/watch/dumper.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/heap.h"
#include "base/text.h"
#include "tools/analysis/profile/processes.h"
#include "tools/watch/dump_file.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

/* A pid that dies again after this long is another process's. */
#define SAME_DEATH_NS (600 * NS_PER_S)

#define CLOCK_SLACK_NS NS_PER_MS
#define LATEST_FLUSH_NS (60 * NS_PER_S)

enum { MAX_REMEMBERED_DEATHS = 4096 };

static uint64_t now_by_recording_ns(const struct dumper *dumper)
{
    return clock_wall_ns() + dumper->lead_ns;
}

void dumper_load(struct dumper *dumper)
{
    const struct dump_plan *plan = &dumper->state->plan;
    struct error error;
    memset(dumper->triggers, 0, sizeof dumper->triggers);
    dumper->has_gauges = false;
    dumper->triggers[SLOT_OF_PROGRAM].kind = plan->is_armed ? TRIGGER_PROGRAM : TRIGGER_NONE;
    for (size_t slot = FIRST_FREE_SLOT; slot < TRIGGER_SLOTS; slot++) {
        struct trigger *trigger = &dumper->triggers[slot];
        if (plan->triggers[slot][0])
            trigger_parse(trigger, plan->triggers[slot], &error);
        dumper->has_gauges |= trigger->kind == TRIGGER_CPU || trigger->kind == TRIGGER_RSS;
    }
}

static bool is_new_death(struct dumper *dumper, const struct firing *firing)
{
    uint64_t known_ns = map_get(&dumper->dead, firing->pid);
    if (dumper->dead.count >= MAX_REMEMBERED_DEATHS)
        map_free(&dumper->dead);
    map_put(&dumper->dead, firing->pid, firing->end_ns | 1);
    return !known_ns || firing->end_ns > known_ns + SAME_DEATH_NS;
}

/* A process may still flush what it recorded before the trigger was added. The bound keeps a clock
 * that was set back from silencing the trigger. */
static bool is_from_before(const struct firing *firing, uint64_t added_ns)
{
    return firing->end_ns + CLOCK_SLACK_NS < added_ns &&
           clock_wall_ns() - added_ns < LATEST_FLUSH_NS;
}

static struct firing *fire(struct dumper *dumper, unsigned slot, const struct firing *firing)
{
    struct watch_state *state = dumper->state;
    if (is_from_before(firing, state->added_ns[slot]) ||
        (dumper->triggers[slot].kind == TRIGGER_CRASH && !is_new_death(dumper, firing)))
        return NULL;
    state->firings++;
    state->fired[slot]++;
    return dump_window_join(&state->window, &state->plan, slot, firing, dumper->lead_ns);
}

static void test_event(struct dumper *dumper, uint32_t slots, struct jfr_value event, uint64_t pid,
                       struct firing *firing)
{
    for (; slots; slots &= slots - 1) {
        unsigned slot = (unsigned)__builtin_ctz(slots);
        const struct trigger *trigger = &dumper->triggers[slot];
        dumper->state->has_met_type[slot] = true;
        struct firing *named = trigger_test_event(trigger, event, pid, firing, &dumper->scratch)
                                   ? fire(dumper, slot, firing)
                                   : NULL;
        if (named)
            trigger_explain_event(trigger, event, named);
    }
}

void dumper_test_events(struct dumper *dumper, struct jfr_chunk *chunk, const uint8_t *first,
                        uint64_t pid)
{
    uint64_t end_ns = chunk->header.start_ns + chunk->header.duration_ns;
    dumper->lead_ns = end_ns - MIN(clock_wall_ns(), end_ns);
    uint32_t *slots = heap_alloc((chunk->types.count + 1) * sizeof *slots);
    dumper->state->missed_chunks += !slots;
    for (uint32_t type = 0; slots && type < chunk->types.count; type++)
        for (unsigned slot = 0; slot < TRIGGER_SLOTS; slot++)
            slots[type] |=
                (uint32_t)trigger_wants_type(&dumper->triggers[slot], &chunk->types.all[type])
                << slot;
    struct jfr_events events = jfr_events_of(chunk);
    struct firing firing = { 0 };
    events.in.at = first;
    for (struct jfr_event event; slots && jfr_next_event(&events, &event);)
        test_event(dumper, slots[event.value.type->index], event.value, pid, &firing);
    heap_free(slots);
}

void dumper_test_usage(struct dumper *dumper, struct usage_gauge *gauge, int visible_pid,
                       uint64_t pid)
{
    if (!dumper->has_gauges || !visible_pid)
        return;
    uint64_t tested_ns = gauge->tested_ns;
    gauge_read(gauge, visible_pid);
    gauge->tested_ns = clock_wall_ns();
    for (unsigned slot = FIRST_FREE_SLOT; slot < TRIGGER_SLOTS; slot++) {
        struct firing firing = { .end_ns = now_by_recording_ns(dumper), .pid = pid };
        if (dumper->state->added_ns[slot] > tested_ns)
            gauge->above &= ~(1U << slot);
        if (trigger_test_gauge(&dumper->triggers[slot], slot, gauge, &firing))
            fire(dumper, slot, &firing);
    }
}

void dumper_test_death(struct dumper *dumper, uint64_t pid, int signal)
{
    uint64_t now_ns = now_by_recording_ns(dumper);
    struct firing firing = { now_ns, now_ns, .pid = pid };
    for (unsigned slot = FIRST_FREE_SLOT; slot < TRIGGER_SLOTS && signal_is_violent(signal);
         slot++) {
        trigger_explain_death(&firing, signal);
        if (dumper->triggers[slot].kind == TRIGGER_CRASH)
            fire(dumper, slot, &firing);
    }
}

void dumper_fire_by_command(struct dumper *dumper, const char *reason)
{
    uint64_t now_ns = now_by_recording_ns(dumper);
    struct firing firing = { now_ns, .end_ns = now_ns };
    snprintf(firing.cause, sizeof firing.cause, "a command asked for it: %s", reason);
    fire(dumper, SLOT_OF_COMMAND, &firing);
}

/* In UTC, so that the names of all machines sort by time. */
static void name_file(const struct dumper *dumper, uint64_t ms, char path[PATH_MAX])
{
    char stamp[32], name[80];
    struct tm parts;
    strftime(stamp, sizeof stamp, "%Y%m%dT%H%M%S",
             gmtime_r(&(time_t){ (time_t)(ms / 1000) }, &parts));
    snprintf(name, sizeof name, "flyrec-dump-%s.%03uZ-%" PRIu64 ".jfr", stamp,
             (unsigned)(ms % 1000), dumper->owner->pid);
    path_resolve(path, dumper->state->plan.folder, name);
}

/* The first files show how trouble began, and the latest how it stands. */
static void keep_file(struct dumper *dumper, uint64_t ms)
{
    struct watch_state *state = dumper->state;
    while (state->kept_count >= state->plan.max_files) {
        char path[PATH_MAX];
        uint64_t *victim = &state->kept_ms[state->plan.max_files / 2];
        name_file(dumper, *victim, path);
        state->deleted_files += unlink(path) == 0;
        memmove(victim, victim + 1,
                (size_t)(state->kept_ms + --state->kept_count - victim) * sizeof *victim);
    }
    state->kept_ms[state->kept_count++] = ms;
}

static void tell_of_trouble(struct dumper *dumper, uint64_t *count, const struct error *error)
{
    ++*count;
    text_copy(dumper->state->trouble, sizeof dumper->state->trouble, error->text);
    dumper->owner->tell(dumper->owner->context, error->text);
}

static int write_file(struct dumper *dumper, struct dump_file *file, struct error *error)
{
    struct dump_plan *plan = &dumper->state->plan;
    char name[64], scratch[PATH_MAX];
    /* Containers may share a folder, and have the same pid. */
    snprintf(name, sizeof name, ".flyrec-whole-%" PRIu64 "-%" PRIx64, dumper->owner->pid,
             clock_wall_ns());
    path_resolve(scratch, plan->folder, name);
    /* Someone may have removed the folder. */
    int failure = dump_plan_make_folder(plan, error);
    if (!failure)
        *error = (struct error){ 0 };
    int recording =
        failure ? failure
                : dumper->owner->fetch(dumper->owner->context,
                                       file->begin_ns - file->window->lead_ns, scratch, error);
    if (recording >= 0 && error->text[0])
        dump_file_remark(file, error->text);
    failure = recording < 0 ? recording : dump_file_write(file, recording, error);
    file_close(recording);
    return failure;
}

static const char *first_cause(const struct dump_window *window)
{
    const struct window_slot *slot = window->slots;
    while (slot + 1 < window->slots + TRIGGER_SLOTS &&
           !(slot->count && slot->first.end_ns == window->anchor_ns))
        slot++;
    return slot->first.cause;
}

void dumper_write(struct dumper *dumper)
{
    struct watch_state *state = dumper->state;
    const struct dump_plan *plan = &state->plan;
    const struct dump_window window = state->window;
    if (!window.due_ns)
        return;
    struct dump_file file = {
        &window, window.first_ns - MIN(plan->before_ns, window.first_ns),
        MIN(window.last_ns + plan->after_ns, MAX(clock_wall_ns() + window.lead_ns, window.last_ns)),
        plan->max_bytes, .passed_over = state->firings - state->files - state->failed_files - 1
    };
    uint64_t ms = MAX(window.anchor_ns / NS_PER_MS,
                      state->kept_count ? state->kept_ms[state->kept_count - 1] + 1 : 0);
    name_file(dumper, ms, file.path);
    /* Beforehand, so that a window which kills the collector is not tried again. */
    dump_window_close(&state->window);
    state->failed_files++;
    struct error error;
    int failure = write_file(dumper, &file, &error);
    state->failed_files--;
    state->window.last.closed_ns = clock_monotonic_ns();
    if (failure) {
        error_format(&error, -failure, false, "%s, but there is no dump: %s", first_cause(&window),
                     error.text);
        tell_of_trouble(dumper, &state->failed_files, &error);
        return;
    }
    state->files++;
    state->window.last.begin_ns = file.begin_ns;
    state->window.last.end_ns = file.end_ns;
    keep_file(dumper, ms);
    error_format(&error, 0, false, "%s; wrote %s%s%s", first_cause(&window), file.path,
                 file.remark[0] ? "; " : "", file.remark);
    dumper->owner->tell(dumper->owner->context, error.text);
    dumper_reap(dumper, 0);
    if (plan->command[0] &&
        dump_hooks_start(&dumper->hooks, plan, file.path, dumper->environment, &error))
        tell_of_trouble(dumper, &state->failed_hooks, &error);
}

void dumper_reap(struct dumper *dumper, uint64_t deadline_ns)
{
    for (struct error error;; usleep(2000)) {
        while (dump_hooks_reap(&dumper->hooks, &error))
            tell_of_trouble(dumper, &dumper->state->failed_hooks, &error);
        if (!dump_hooks_are_running(&dumper->hooks) || clock_monotonic_ns() >= deadline_ns)
            break;
    }
    dumper->state->is_hook_left_running = deadline_ns && dump_hooks_are_running(&dumper->hooks);
}

void dumper_free(struct dumper *dumper)
{
    map_free(&dumper->dead);
    buffer_free(&dumper->scratch);
}
