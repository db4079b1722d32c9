#include "tools/outside/ptrace_engine.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/map.h"
#include "tools/outside/running_threads.h"
#include "tools/remote/thread_stop.h"

#include <errno.h>
#include <pthread.h>
#include <sys/eventfd.h>

#define SHORTEST_PERIOD_NS NS_PER_MS
#define IDLE_NS (10 * NS_PER_MS)
#define LAST_WAIT_NS (200 * NS_PER_MS)
#define MAX_QUEUED_BYTES (32 * MIB)

/* An observation, whose copy's return addresses and bytes follow. */
struct queued {
    struct queued *next;
    struct observation seen;
    uint64_t rest[];
};

struct watched {
    struct ptrace_target target;
    struct running_threads threads;
    struct map spared; /* Threads that a stop has disturbed. */
    uint64_t lost;
    int refusal;
};

/* A thread that is to stop. */
struct awaited {
    struct running_thread thread;
    int pid;
    bool is_go;
};

struct ptrace_engine {
    pthread_t thread;
    int fd;
    struct queued *given; /* The caller's last. */

    pthread_mutex_t lock; /* For the next group. It is never held for long. */
    struct buffer targets;
    struct queued *first, **end;
    size_t queued_bytes;
    bool is_stopping;

    struct buffer watched, awaited; /* These are the thread's own. */
    struct stop_room room;
};

static bool queue(struct ptrace_engine *engine, const struct observation *seen)
{
    const struct stack_copy *copy = &seen->sample.copy;
    size_t returns_size = copy->return_count * sizeof *copy->returns;
    struct queued *queued = malloc(sizeof *queued + returns_size + copy->size);
    if (!queued)
        return false;
    *queued = (struct queued){ .seen = *seen };
    if (seen->kind == SAW_SAMPLE) {
        queued->seen.sample.copy.returns = memcpy(queued->rest, copy->returns, returns_size);
        queued->seen.sample.copy.bytes =
            memcpy(queued->rest + copy->return_count, copy->bytes, copy->size);
    }
    pthread_mutex_lock(&engine->lock);
    bool fits = engine->queued_bytes < MAX_QUEUED_BYTES;
    if (fits) {
        *engine->end = queued;
        engine->end = &queued->next;
        engine->queued_bytes += sizeof *queued + copy->size;
    }
    pthread_mutex_unlock(&engine->lock);
    if (fits)
        eventfd_write(engine->fd, 1);
    else
        free(queued);
    return fits;
}

static struct watched *find_watched(const struct buffer *watched, int pid)
{
    for (size_t i = 0; i < BUFFER_COUNT(watched, struct watched); i++)
        if (BUFFER_ITEMS(watched, struct watched)[i].target.pid == pid)
            return &BUFFER_ITEMS(watched, struct watched)[i];
    return NULL;
}

static struct awaited *find_awaited(const struct ptrace_engine *engine, int tid)
{
    for (size_t i = 0; i < BUFFER_COUNT(&engine->awaited, struct awaited); i++)
        if (BUFFER_ITEMS(&engine->awaited, struct awaited)[i].thread.tid == tid)
            return &BUFFER_ITEMS(&engine->awaited, struct awaited)[i];
    return NULL;
}

static void drop_awaited(struct ptrace_engine *engine, struct awaited *awaited)
{
    engine->awaited.size -= sizeof *awaited;
    *awaited = BUFFER_ITEMS(&engine->awaited,
                            struct awaited)[BUFFER_COUNT(&engine->awaited, struct awaited)];
}

/* A thread that was in an exec stops under its process's id. One that was about to sleep, or was
 * waking, used no CPU time where it is found. */
static void take_sample(struct ptrace_engine *engine, const struct thread_stop *stop)
{
    struct awaited *awaited = find_awaited(engine, stop->tid);
    struct observation seen = { SAW_SAMPLE, .tid = stop->tid, .time_ns = clock_monotonic_ns() };
    bool was_idle =
        stop->call == TRACED_WAITING || (awaited && stop->call == TRACED_AFTER_WAIT &&
                                         running_thread_was_waking(awaited->pid, &awaited->thread));
    seen.sample.has_user_stack =
        awaited && !was_idle &&
        thread_stop_copy(stop, awaited->is_go, &engine->room, &seen.sample.copy);
    thread_stop_end(stop);
    if (!awaited)
        return;
    seen.pid = awaited->pid;
    seen.amount = awaited->thread.weight_ns;
    drop_awaited(engine, awaited);
    struct watched *watched = find_watched(&engine->watched, seen.pid);
    if (stop->call == TRACED_CUT_SHORT && watched)
        map_put(&watched->spared, (uint64_t)seen.tid, 1);
    if (was_idle && watched)
        running_threads_give_back(&watched->threads, seen.tid, seen.amount);
    if (seen.sample.has_user_stack && !queue(engine, &seen) && watched)
        watched->lost++;
}

static void stop_running_threads(struct ptrace_engine *engine, struct watched *watched)
{
    const struct ptrace_target *target = &watched->target;
    running_threads_begin(&watched->threads);
    struct awaited next = { .pid = target->pid, .is_go = target->is_go };
    while (buffer_reserve(&engine->awaited, sizeof next) &&
           running_threads_next(&watched->threads, target->period_ns, &next.thread)) {
        struct awaited *awaited = find_awaited(engine, next.thread.tid);
        int failure = map_get(&watched->spared, (uint64_t)next.thread.tid) ? -EINTR
                      : awaited                                            ? 0
                                : thread_stop_begin(next.thread.tid);
        if (awaited)
            awaited->thread.weight_ns += next.thread.weight_ns;
        else if (!failure)
            buffer_add(&engine->awaited, &next, sizeof next);
        /* One that is ending is refused too. */
        else if (failure != -ESRCH && running_threads_has(&watched->threads, next.thread.tid)) {
            watched->lost++;
            watched->refusal = failure;
        }
        for (struct thread_stop stop; thread_stop_wait(&stop, 0);)
            take_sample(engine, &stop);
    }
    if (watched->lost &&
        queue(engine, &(struct observation){ SAW_LOSS, target->pid, watched->refusal,
                                             .amount = watched->lost }))
        watched->lost = 0;
}

/* Returns the shortest period, or 0 once the engine is to stop. */
static uint64_t take_up_targets(struct ptrace_engine *engine)
{
    struct buffer before = engine->watched;
    uint64_t period_ns = UINT64_MAX;
    engine->watched = (struct buffer){ 0 };
    pthread_mutex_lock(&engine->lock);
    bool is_stopping = engine->is_stopping;
    for (size_t i = 0; !is_stopping && i < BUFFER_COUNT(&engine->targets, struct ptrace_target);
         i++) {
        struct ptrace_target target = BUFFER_ITEMS(&engine->targets, struct ptrace_target)[i];
        struct watched *known = find_watched(&before, target.pid);
        struct watched each = known ? *known : (struct watched){ .threads.pid = target.pid };
        each.target = target;
        buffer_add(&engine->watched, &each, sizeof each);
        if (known && !engine->watched.failed)
            *known = (struct watched){ 0 };
        period_ns = MIN(period_ns, MAX(target.period_ns, SHORTEST_PERIOD_NS));
    }
    pthread_mutex_unlock(&engine->lock);
    for (size_t i = 0; i < BUFFER_COUNT(&before, struct watched); i++) {
        running_threads_free(&BUFFER_ITEMS(&before, struct watched)[i].threads);
        map_free(&BUFFER_ITEMS(&before, struct watched)[i].spared);
    }
    buffer_free(&before);
    return is_stopping ? 0 : engine->watched.size ? period_ns : IDLE_NS;
}

/* Rounds are irregular, or a program with a period of its own would always be found at one place.
 * When this thread ends, the kernel lets go of those that have not stopped yet. */
static void *run(void *argument)
{
    struct ptrace_engine *engine = argument;
    for (uint64_t period_ns; (period_ns = take_up_targets(engine));) {
        uint64_t now_ns = clock_monotonic_ns();
        uint64_t next_ns = now_ns + period_ns * 3 / 4 + hash_word(now_ns) % (period_ns / 2);
        for (size_t i = 0; i < BUFFER_COUNT(&engine->watched, struct watched); i++)
            stop_running_threads(engine, &BUFFER_ITEMS(&engine->watched, struct watched)[i]);
        for (struct thread_stop stop; engine->awaited.size &&
                                      (now_ns = clock_monotonic_ns()) < next_ns &&
                                      thread_stop_wait(&stop, next_ns - now_ns);)
            take_sample(engine, &stop);
        for (size_t i = BUFFER_COUNT(&engine->awaited, struct awaited); i--;) {
            struct awaited *each = &BUFFER_ITEMS(&engine->awaited, struct awaited)[i];
            if (sys_call(SYS_tgkill, each->pid, each->thread.tid, 0) == -ESRCH)
                drop_awaited(engine, each);
        }
        struct timespec until = timespec_from_ns(next_ns);
        clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &until, NULL);
        for (struct thread_stop stop; thread_stop_wait(&stop, 0);)
            take_sample(engine, &stop);
    }
    for (struct thread_stop stop; engine->awaited.size && thread_stop_wait(&stop, LAST_WAIT_NS);)
        take_sample(engine, &stop);
    return NULL;
}

struct ptrace_engine *ptrace_engine_start(void)
{
    struct ptrace_engine *engine = calloc(1, sizeof *engine);
    if (!engine)
        return NULL;
    signal(SIGCHLD, SIG_DFL);
    engine->end = &engine->first;
    engine->fd = eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC);
    pthread_mutex_init(&engine->lock, NULL);
    if (engine->fd >= 0 && pthread_create(&engine->thread, NULL, run, engine) == 0)
        return engine;
    file_close(engine->fd);
    free(engine);
    return NULL;
}

int ptrace_engine_fd(const struct ptrace_engine *engine)
{
    return engine->fd;
}

void ptrace_engine_aim(struct ptrace_engine *engine, const struct ptrace_target *targets,
                       size_t count)
{
    pthread_mutex_lock(&engine->lock);
    buffer_clear(&engine->targets);
    buffer_add(&engine->targets, targets, count * sizeof *targets);
    pthread_mutex_unlock(&engine->lock);
}

bool ptrace_engine_next(struct ptrace_engine *engine, struct observation *seen)
{
    free(engine->given);
    pthread_mutex_lock(&engine->lock);
    struct queued *first = engine->given = engine->first;
    if (first) {
        *seen = first->seen;
        engine->queued_bytes -= sizeof *first + seen->sample.copy.size;
        if (!(engine->first = first->next))
            engine->end = &engine->first;
    } else {
        eventfd_read(engine->fd, &(eventfd_t){ 0 });
    }
    pthread_mutex_unlock(&engine->lock);
    return first != NULL;
}

void ptrace_engine_stop(struct ptrace_engine *engine)
{
    if (!engine)
        return;
    pthread_mutex_lock(&engine->lock);
    engine->is_stopping = true;
    pthread_mutex_unlock(&engine->lock);
    pthread_join(engine->thread, NULL);
    while (ptrace_engine_next(engine, &(struct observation){ 0 }))
        continue;
    buffer_free(&engine->targets);
    buffer_free(&engine->awaited);
    file_close(engine->fd);
    free(engine);
}
