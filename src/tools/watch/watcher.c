#include "tools/watch/watcher.h"

#include "base/clock.h"
#include "base/text.h"
#include "tools/merge/jvm_chunks.h"

#include <stdatomic.h>

#define SHORTEST_REST_NS (100 * NS_PER_MS)
#define TRIGGERS_REST_NS NS_PER_S

/* Each look reads a whole chunk, so large ones are looked at less often. */
#define COSTLY_REST_NS (3 * NS_PER_S)
enum { REST_PER_COST = 200 };

struct reading {
    struct watcher *watcher;
    uint64_t pid;
    bool is_of_jvm;
};

bool watcher_is_active(const struct watcher *watcher)
{
    return watcher->state->plan.is_armed || watcher->pusher;
}

static void begin_spell(struct watcher *watcher, bool is_late)
{
    watcher->spell++;
    watcher->since_ns = is_late ? clock_wall_ns() : 0;
    watcher->rest_ns = SHORTEST_REST_NS;
    watcher->look_ns = 0;
}

void watcher_open(struct watcher *watcher, bool is_late)
{
    const struct watch_request *request = watcher->request;
    struct push_tally *tally = &watcher->state->pushes;
    watcher->dumper =
        (struct dumper){ watcher->state, &watcher->owner, .environment = request->environment };
    dumper_load(&watcher->dumper);
    for (size_t slot = 0; slot < TRIGGER_SLOTS && is_late && !watcher->state->watchers; slot++)
        watcher->state->added_ns[slot] = clock_wall_ns();
    watcher->state->watchers++;
    tally->dropped += atomic_exchange(&tally->waiting, 0);
    begin_spell(watcher, is_late);
    if (request->server.kind && !(watcher->pusher = pusher_open(&(struct upload_queue_spec){
                                      &request->server, request->queue_ns, tally,
                                      watcher->owner.tell, watcher->owner.context })))
        text_copy(tally->remark, sizeof tally->remark,
                  "there was no thread or memory to send them");
    watcher->push_ns =
        watcher->pusher ? clock_monotonic_ns() + request->server.interval_ns : UINT64_MAX;
}

uint64_t watcher_due_ns(const struct watcher *watcher)
{
    uint64_t dump_ns = watcher->state->window.due_ns ? watcher->state->window.due_ns : UINT64_MAX;
    return MIN(dump_ns,
               watcher_is_active(watcher) ? MIN(watcher->look_ns, watcher->push_ns) : UINT64_MAX);
}

static void read_chunk(void *context, struct jfr_chunk *chunk, const uint8_t *first)
{
    const struct reading *reading = context;
    struct watcher *watcher = reading->watcher;
    if (watcher->state->plan.is_armed)
        dumper_test_events(&watcher->dumper, chunk, first, reading->pid);
    if (watcher->pusher && !pusher_add(watcher->pusher, chunk, first, reading->is_of_jvm))
        watcher->state->missed_chunks++;
}

static void look_at_jvm(struct watcher *watcher, const struct watched_process *process, bool skips)
{
    struct reading reading = { watcher, process->pid, true };
    struct tail_reader reader = { read_chunk, &reading, .types = &watcher->types };
    struct jvm_chunks jvm = { 0 };
    if (process->jvm_repository > 0 ? jvm_chunks_read_repository(&jvm, process->jvm_repository)
                                    : jvm_chunks_read_folder(&jvm, process->folder))
        chunk_tail_take(&process->watched->of_jvm, BUFFER_ITEMS(&jvm.chunks, struct chunk_file),
                        BUFFER_COUNT(&jvm.chunks, struct chunk_file), skips ? NULL : &reader);
    watcher->state->missed_chunks += reader.missed;
    jvm_chunks_free(&jvm);
}

void watcher_look(struct watcher *watcher, const struct watched_process *process)
{
    struct watched *watched = process->watched;
    if (!watcher_is_active(watcher))
        return;
    bool skips = watched->spell != watcher->spell && process->made_ns < watcher->since_ns;
    watched->spell = watcher->spell;
    if (skips) {
        chunk_tail_close(&watched->own);
        chunk_tail_skip(&watched->own, process->folder);
    }
    struct reading reading = { watcher, process->pid, false };
    struct tail_reader reader = { read_chunk, &reading, .types = &watcher->types };
    uint64_t began_ns = clock_cpu_ns(CLOCK_THREAD_CPUTIME_ID);
    chunk_tail_follow(&watched->own, process->folder, &reader);
    watcher->state->missed_chunks += reader.missed;
    if (reader.finished + reader.missed > 1)
        watcher->rest_ns = SHORTEST_REST_NS;
    look_at_jvm(watcher, process, skips);
    watcher->cost_ns += clock_cpu_ns(CLOCK_THREAD_CPUTIME_ID) - began_ns;
    dumper_test_usage(&watcher->dumper, &watched->gauge, process->visible_pid, process->pid);
}

void watcher_take(struct watcher *watcher, const struct watched_process *process,
                  const struct chunk_file *chunks, size_t count)
{
    struct reading reading = { watcher, process->pid, false };
    struct tail_reader reader = { read_chunk, &reading, .types = &watcher->types };
    if (watcher_is_active(watcher))
        chunk_tail_take(&process->watched->own, chunks, count, &reader);
    watcher->state->missed_chunks += reader.missed;
}

/* Without triggers, looks get rarer until there is one for each push, unless chunks come fast. */
static void schedule_look(struct watcher *watcher)
{
    uint64_t longest_ns =
        watcher->state->plan.is_armed
            ? MIN(MAX(REST_PER_COST * watcher->cost_ns, TRIGGERS_REST_NS), COSTLY_REST_NS)
            : watcher->request->server.interval_ns;
    watcher->cost_ns = 0;
    if (watcher->longest_rest_ns)
        longest_ns = MIN(longest_ns, watcher->longest_rest_ns);
    watcher->look_ns = clock_monotonic_ns() + MIN(watcher->rest_ns, longest_ns);
    watcher->rest_ns = MIN(2 * watcher->rest_ns, MAX(longest_ns, SHORTEST_REST_NS));
}

void watcher_act(struct watcher *watcher)
{
    uint64_t now_ns = clock_monotonic_ns();
    uint64_t interval_ns = watcher->request->server.interval_ns;
    if (now_ns >= watcher->push_ns) {
        pusher_push(watcher->pusher);
        watcher->push_ns = now_ns + interval_ns - (now_ns - watcher->push_ns) % interval_ns;
    }
    if (now_ns >= watcher->state->window.due_ns)
        dumper_write(&watcher->dumper);
    dumper_reap(&watcher->dumper, 0);
    schedule_look(watcher);
}

void watcher_change_plan(struct watcher *watcher, const struct dump_plan *plan)
{
    struct watch_state *state = watcher->state;
    if (!watcher_is_active(watcher))
        begin_spell(watcher, true);
    if (!text_equal(plan->folder, state->plan.folder))
        state->kept_count = 0;
    for (size_t slot = 0; slot < TRIGGER_SLOTS; slot++) {
        bool is_other = !text_equal(plan->triggers[slot], state->plan.triggers[slot]);
        if (is_other || !state->plan.is_armed)
            state->added_ns[slot] = clock_wall_ns();
        if (is_other) {
            state->fired[slot] = 0;
            state->has_met_type[slot] = false;
        }
    }
    state->plan = *plan;
    watcher->look_ns = 0;
    dumper_load(&watcher->dumper);
}

void watcher_close(struct watcher *watcher)
{
    uint64_t deadline_ns = clock_monotonic_ns() + WATCHER_PATIENCE_NS;
    if (watcher->pusher)
        pusher_close(watcher->pusher, deadline_ns);
    dumper_reap(&watcher->dumper, deadline_ns);
    dumper_free(&watcher->dumper);
    jfr_types_cache_free(&watcher->types);
}
