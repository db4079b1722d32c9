#include "sampler/sampled_threads.h"

#include "base/sys.h"
#include "sampler/sample_signal.h"

enum { BUCKETS = 1024 };

static _Atomic uint32_t end;
static uint32_t count;

/* Chains of sampled_thread.next, each an index + 1: by tid, and of the free places. */
LARGE_STATIC static uint32_t buckets[BUCKETS];
static uint32_t first_free;

static int tid_at(uint32_t index)
{
    return atomic_load_explicit(&sampled_thread_at(index)->tid, memory_order_relaxed);
}

static uint32_t *link_to(int tid)
{
    uint32_t *link = &buckets[(unsigned)tid % BUCKETS];
    while (*link && tid_at(*link - 1) != tid)
        link = &sampled_thread_at(*link - 1)->next;
    return link;
}

struct sampled_thread *sampled_threads_find(int tid)
{
    uint32_t found = *link_to(tid);
    return found ? sampled_thread_at(found - 1) : NULL;
}

struct sampled_thread *sampled_threads_next(const struct sampled_thread *previous)
{
    for (uint32_t index = previous ? previous->index + 1 : 0, limit = end; index < limit; index++)
        if (tid_at(index))
            return sampled_thread_at(index);
    return NULL;
}

static struct sampled_thread *take_place(void)
{
    uint32_t index = first_free ? first_free - 1 : end;
    if (index == SAMPLED_BLOCKS * SAMPLED_PER_BLOCK)
        return NULL;
    if (!sampled_thread_at(index))
        sampler_shared.blocks[index / SAMPLED_PER_BLOCK] =
            sys_map(SAMPLED_PER_BLOCK * sizeof(struct sampled_thread));
    struct sampled_thread *sampled = sampled_thread_at(index);
    if (sampled && first_free) {
        first_free = sampled->next;
    } else if (sampled) {
        sampled->index = index;
        end = index + 1;
    }
    return sampled;
}

struct sampled_thread *sampled_threads_add(int tid)
{
    struct sampled_thread *sampled = take_place();
    if (!sampled)
        return NULL;
    sampled->timer = NO_TIMER;
    sampled->signal = sample_signal_number();
    sampled->is_moving = false;
    sampled->is_paused = false;
    sampled->period_ns = 0;
    sampled->perf_fd = -1;
    sampled->perf_page = NULL;
    sampled->kernel_ring = 0;
    sampled->by_clock = false;
    sampled->next = 0;
    *link_to(tid) = sampled->index + 1;
    sampled->tid = tid;
    count++;
    return sampled;
}

void sampled_threads_remove(struct sampled_thread *sampled)
{
    *link_to(sampled->tid) = sampled->next;
    sampled->tid = 0;
    sampled->next = first_free;
    first_free = sampled->index + 1;
    count--;
}

uint32_t sampled_threads_count(void)
{
    return count;
}
