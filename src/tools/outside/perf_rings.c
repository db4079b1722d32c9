#include "tools/outside/perf_rings.h"

#include "base/clock.h"
#include "base/file.h"
#include "tools/remote/perf_sample.h"

#include <errno.h>
#include <sched.h>
#include <sys/prctl.h>
#include <unistd.h>

/* A sample takes 64 kB however small its stack is, so the largest ring holds 64 of them. */
#define LARGEST_RING (4 * MIB)
#define SMALLEST_RING (256 * KIB)
#define ALL_RINGS (128 * MIB)

static int open_holder(int processor)
{
    struct perf_event_attr attributes = perf_sample_attributes(0, false);
    attributes.config = PERF_COUNT_SW_DUMMY;
    attributes.sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID;
    attributes.sample_id_all = attributes.comm = attributes.watermark = 1;
    attributes.wakeup_watermark = 1;
    return (int)sys_call(SYS_perf_event_open, &attributes, 0, processor, -1, PERF_FLAG_FD_CLOEXEC);
}

static void unmap_all(struct perf_rings *rings)
{
    for (struct perf_ring *ring = PERF_RINGS(rings);
         ring < PERF_RINGS(rings) + PERF_RING_COUNT(rings); ring++) {
        if (ring->page)
            munmap(ring->page, sys_page_bytes() + rings->bytes);
        ring->page = NULL;
    }
}

static bool map_all(struct perf_rings *rings)
{
    for (struct perf_ring *ring = PERF_RINGS(rings);
         ring < PERF_RINGS(rings) + PERF_RING_COUNT(rings); ring++) {
        void *page = mmap(NULL, sys_page_bytes() + rings->bytes, PROT_READ | PROT_WRITE, MAP_SHARED,
                          ring->fd, 0);
        if (page == MAP_FAILED) {
            unmap_all(rings);
            return false;
        }
        ring->page = page;
    }
    return true;
}

int perf_rings_open(struct perf_rings *rings)
{
    int failure = 0;
    for (int processor = 0, end = (int)sysconf(_SC_NPROCESSORS_CONF); processor < end && !failure;
         processor++) {
        struct perf_ring ring = { processor, .fd = open_holder(processor) };
        if (ring.fd >= 0)
            buffer_add(&rings->all, &ring, sizeof ring);
        else if (ring.fd != -ENODEV) /* It is offline. */
            failure = ring.fd;
    }
    if (!failure && (rings->all.failed || !rings->all.size))
        failure = -ENOMEM;
    for (rings->bytes = LARGEST_RING; !failure; rings->bytes /= 2) {
        bool is_last = rings->bytes == SMALLEST_RING;
        if ((is_last || rings->bytes * PERF_RING_COUNT(rings) <= ALL_RINGS) && map_all(rings))
            return 0;
        failure = is_last ? -ENOBUFS : 0;
    }
    perf_rings_close(rings);
    return failure;
}

static uint64_t head_of(const struct perf_ring *ring)
{
    return __atomic_load_n(&ring->page->data_head, __ATOMIC_ACQUIRE); /* Pairs with the kernel. */
}

static uint64_t most_waiting(const struct perf_rings *rings)
{
    uint64_t most = 0;
    for (size_t i = 0; i < PERF_RING_COUNT(rings); i++)
        most = MAX(most, head_of(&PERF_RINGS(rings)[i]) - PERF_RINGS(rings)[i].tail);
    return most;
}

bool perf_rings_have_news(const struct perf_rings *rings)
{
    return most_waiting(rings);
}

bool perf_rings_are_filling(const struct perf_rings *rings)
{
    return most_waiting(rings) > rings->bytes / 3;
}

/* The clock comes first. Whatever led to a record of before that instant is then in a ring too. */
void perf_rings_begin(struct perf_rings *rings)
{
    rings->until_ns = clock_monotonic_ns();
    for (size_t i = 0; i < PERF_RING_COUNT(rings); i++)
        PERF_RINGS(rings)[i].head = head_of(&PERF_RINGS(rings)[i]);
}

static uint8_t *byte_at(const struct perf_rings *rings, const struct perf_ring *ring,
                        uint64_t position)
{
    return (uint8_t *)ring->page + sys_page_bytes() + (position & (rings->bytes - 1));
}

/* Other records than samples end with the time and the event's id. */
static size_t place_of_time(const struct perf_event_header *record)
{
    return record->type == PERF_RECORD_SAMPLE ? 2 * sizeof(uint64_t)
                                              : record->size - 2 * sizeof(uint64_t);
}

uint64_t perf_record_time_ns(const struct perf_event_header *record)
{
    uint64_t time_ns;
    memcpy(&time_ns, (const uint8_t *)record + place_of_time(record), sizeof time_ns);
    return time_ns;
}

/* The kernel reports a loss only before its next record, and none may come. Renaming this thread on
 * that processor makes one. */
static void ask_for_losses(const struct perf_ring *ring)
{
    cpu_set_t usual;
    cpu_set_t only;
    char name[16] = "";
    CPU_ZERO(&only);
    CPU_SET((size_t)ring->processor, &only);
    if (sched_getaffinity(0, sizeof usual, &usual) || sched_setaffinity(0, sizeof only, &only))
        return;
    prctl(PR_GET_NAME, name);
    prctl(PR_SET_NAME, name);
    sched_setaffinity(0, sizeof usual, &usual);
}

void perf_rings_ask_for_losses(struct perf_rings *rings)
{
    for (size_t i = 0; i < PERF_RING_COUNT(rings); i++) {
        if (PERF_RINGS(rings)[i].was_full)
            ask_for_losses(&PERF_RINGS(rings)[i]);
        PERF_RINGS(rings)[i].was_full = false;
    }
}

static struct perf_ring *find_earliest(struct perf_rings *rings)
{
    struct perf_ring *first = NULL;
    uint64_t first_ns = rings->until_ns + 1;
    for (size_t i = 0; i < PERF_RING_COUNT(rings); i++) {
        struct perf_ring *ring = &PERF_RINGS(rings)[i];
        if (ring->tail == ring->head)
            continue;
        const struct perf_event_header *record = (void *)byte_at(rings, ring, ring->tail);
        uint64_t time_ns;
        memcpy(&time_ns, byte_at(rings, ring, ring->tail + place_of_time(record)), sizeof time_ns);
        /* In a time namespace, the kernel's clock may be ahead of ours. */
        if (time_ns < first_ns || (!first && time_ns > rings->until_ns + NS_PER_S)) {
            first = ring;
            first_ns = time_ns;
        }
    }
    return first;
}

struct perf_ring *perf_rings_take(struct perf_rings *rings, struct perf_event_header *record)
{
    struct perf_ring *ring = find_earliest(rings);
    if (!ring)
        return NULL;
    const struct perf_event_header *first = (void *)byte_at(rings, ring, ring->tail);
    size_t size = first->size;
    size_t room = rings->bytes - (ring->tail & (rings->bytes - 1));
    if (size > room) {
        memcpy(record, first, room);
        memcpy((uint8_t *)record + room, byte_at(rings, ring, 0), size - room);
    }
    perf_record_compact(size > room ? record : first, record);
    ring->was_full |= head_of(ring) - ring->tail + PERF_RECORD_LIMIT > rings->bytes;
    ring->tail += size;
    __atomic_store_n(&ring->page->data_tail, ring->tail, __ATOMIC_RELEASE); /* Likewise. */
    return ring;
}

void perf_rings_close(struct perf_rings *rings)
{
    unmap_all(rings);
    for (size_t i = 0; i < PERF_RING_COUNT(rings); i++)
        file_close(PERF_RINGS(rings)[i].fd);
    buffer_free(&rings->all);
    *rings = (struct perf_rings){ 0 };
}
