#include "tools/outside/engines.h"

#include "base/file.h"

#include <errno.h>
#include <sys/epoll.h>

/* A thread that lives less than a period never gets a tick. Where such threads have a twentieth of
 * the time, ticks come more often for a while, as far as a ring still holds so much time. */
enum { MISSED_PART = 20, HASTE_FACTOR = 4, MOST_HASTE = 2 };
#define NOTABLE_NS (20 * NS_PER_MS)
#define HASTE_NS (60 * NS_PER_S)
#define LEAST_RING_NS (40 * NS_PER_MS)

#define LONGEST_PATIENCE_NS (100 * NS_PER_MS)

static void listen_to(const struct engines *engines, int fd)
{
    epoll_ctl(engines->epoll, EPOLL_CTL_ADD, fd, &(struct epoll_event){ .events = EPOLLIN });
}

static uint64_t samples_in_ring(const struct engines *engines)
{
    return MAX(engines->perf.queue.rings.bytes / PERF_RECORD_LIMIT, 1);
}

static uint64_t period_for(const struct engines *engines)
{
    uint64_t period_ns = engines->wanted_ns ? MAX(engines->wanted_ns, SHORTEST_PERIOD_NS) : 0;
    for (unsigned i = 0; i < engines->haste; i++)
        period_ns =
            MIN(period_ns, MAX(period_ns / HASTE_FACTOR, LEAST_RING_NS / samples_in_ring(engines)));
    return period_ns;
}

void engines_open(struct engines *engines, uint64_t wanted_ns)
{
    engines->epoll = epoll_create1(EPOLL_CLOEXEC);
    engines->wanted_ns = wanted_ns;
    if (engines->choice != ENGINE_PTRACE)
        engines->sampling.period_ns = engines->perf.period_ns = period_for(engines);
    else if ((engines->ptrace = ptrace_engine_start()))
        listen_to(engines, ptrace_engine_fd(engines->ptrace));
}

int engines_add(struct engines *engines, int pid)
{
    if (engines->choice == ENGINE_PTRACE)
        return engines->ptrace ? -ENOTSUP : -ENOMEM;
    const struct perf_rings *rings = &engines->perf.queue.rings;
    bool had_rings = rings->bytes;
    int failure = perf_events_add(&engines->perf, pid);
    for (size_t i = 0; !had_rings && i < PERF_RING_COUNT(rings); i++)
        listen_to(engines, PERF_RINGS(rings)[i].fd);
    engines->sampling.lacks_kernel = engines->perf.lacks_kernel;
    return failure;
}

static void judge_haste(struct engines *engines)
{
    struct sampling *sampling = &engines->sampling;
    uint64_t now_ns = clock_monotonic_ns();
    bool misses = sampling->missed_ns > NOTABLE_NS &&
                  sampling->missed_ns > (sampling->missed_ns + sampling->sampled_ns) / MISSED_PART;
    if (misses) {
        engines->haste = MIN(engines->haste + 1, MOST_HASTE);
        engines->haste_ends_ns = now_ns + HASTE_NS;
    } else if (engines->haste && now_ns > engines->haste_ends_ns) {
        engines->haste--;
        engines->haste_ends_ns = now_ns + HASTE_NS;
    }
    if (misses || now_ns > engines->judged_ns + 2 * NS_PER_S) {
        sampling->missed_ns = sampling->sampled_ns = 0;
        engines->judged_ns = now_ns;
    }
}

bool engines_adjust(struct engines *engines, uint64_t wanted_ns)
{
    engines->wanted_ns = wanted_ns;
    if (engines->choice == ENGINE_PTRACE)
        return false;
    judge_haste(engines);
    perf_events_tidy(&engines->perf);
    uint64_t before_ns = engines->perf.period_ns;
    engines->sampling.period_ns = engines->perf.period_ns = period_for(engines);
    return engines->perf.period_ns != before_ns;
}

bool engines_begin(struct engines *engines)
{
    return engines->ptrace || perf_queue_begin(&engines->perf.queue);
}

bool engines_next(struct engines *engines, struct observation *seen)
{
    return engines->ptrace ? ptrace_engine_next(engines->ptrace, seen)
                           : perf_events_next(&engines->perf, seen);
}

uint64_t engines_patience_ns(const struct engines *engines)
{
    uint64_t ring_ns = engines->perf.queue.ring_ns;
    return ring_ns ? MIN(ring_ns / 4, LONGEST_PATIENCE_NS) : 0;
}

void engines_close(struct engines *engines)
{
    ptrace_engine_stop(engines->ptrace);
    perf_events_close(&engines->perf);
    file_close(engines->epoll);
}
