#include "tools/outside/perf_events.h"

#include "base/clock.h"
#include "base/file.h"
#include "proc/threads.h"

#include <errno.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <unistd.h>

/* A thread that starts while the events are opened may have inherited all, some or none. So it gets
 * its own too, and `sources` keeps it from counting twice. */
enum { LISTINGS = 3, MAX_SOURCES = 1 << 16 };

enum { SPARED_PART = 4 }; /* Of the descriptors, for the rest of the collector. */

/* Of perf_event_attr's flags, since Linux 5.13. Older headers do not name it. */
#define ONLY_THREADS_INHERIT (UINT64_C(1) << 35)

struct owned_event {
    int fd;
    int pid; /* 0 once it is released. */
};

#define OWNED(fds) BUFFER_ITEMS(fds, struct owned_event)
#define OWNED_COUNT(fds) BUFFER_COUNT(fds, struct owned_event)

static int open_with(struct perf_event_attr *attributes, int tid, int processor)
{
    return (int)sys_call(SYS_perf_event_open, attributes, tid, processor, -1, PERF_FLAG_FD_CLOEXEC);
}

static int open_event(const struct perf_events *events, int tid, int processor)
{
    struct perf_event_attr attributes =
        perf_sample_attributes(events->period_ns, !events->lacks_kernel);
    attributes.inherit = attributes.inherit_stat = attributes.sample_id_all = 1;
    attributes.mmap = attributes.mmap2 = attributes.comm = attributes.comm_exec = 1;
    attributes.task = 1;
    if (events->follows_children)
        return open_with(&attributes, tid, processor);
    struct perf_event_attr narrow = attributes;
    uint64_t flags;
    void *place = (char *)&narrow + offsetof(struct perf_event_attr, read_format) + sizeof flags;
    memcpy(&flags, place, sizeof flags);
    memcpy(place, &(uint64_t){ flags | ONLY_THREADS_INHERIT }, sizeof flags);
    int fd = open_with(&narrow, tid, processor);
    return fd == -EINVAL ? open_with(&attributes, tid, processor) : fd;
}

static int add_thread(struct perf_events *events, int pid, int tid)
{
    struct rlimit limit = { 0 };
    getrlimit(RLIMIT_NOFILE, &limit);
    for (size_t i = 0; i < PERF_RING_COUNT(&events->queue.rings); i++) {
        const struct perf_ring *ring = &PERF_RINGS(&events->queue.rings)[i];
        int fd = buffer_reserve(&events->fds, sizeof(struct owned_event))
                     ? open_event(events, tid, ring->processor)
                     : -ENOMEM;
        if (fd < 0)
            return fd == -ESRCH ? 0 : fd;
        buffer_add(&events->fds, &(struct owned_event){ fd, pid }, sizeof(struct owned_event));
        if ((rlim_t)fd > limit.rlim_cur - limit.rlim_cur / SPARED_PART)
            return -EMFILE;
        if (ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, ring->fd))
            return -errno;
    }
    return 0;
}

static int probe(int tid, bool with_kernel)
{
    struct perf_event_attr attributes = perf_sample_attributes(NS_PER_S, with_kernel);
    attributes.disabled = 1;
    int fd = open_with(&attributes, tid, -1);
    file_close(fd);
    return MIN(fd, 0);
}

int perf_events_probe(int tid)
{
    return probe(tid, false);
}

int perf_events_add(struct perf_events *events, int pid)
{
    int failure = 0;
    if (!events->queue.rings.bytes && !(failure = perf_queue_open(&events->queue)))
        events->lacks_kernel = probe(0, true) != 0;
    perf_queue_pace(&events->queue, events->period_ns);
    size_t owned_before = OWNED_COUNT(&events->fds);
    struct map done = { 0 };
    struct buffer tids = { 0 };
    size_t done_before = SIZE_MAX;
    for (int i = 0; i < LISTINGS && !failure && done.count != done_before; i++) {
        done_before = done.count;
        buffer_clear(&tids);
        threads_list(pid, NULL, &tids);
        for (size_t at = 0; at < BUFFER_COUNT(&tids, int) && !failure; at++) {
            int tid = BUFFER_ITEMS(&tids, int)[at];
            if (!map_get(&done, (uint64_t)tid))
                failure = map_put(&done, (uint64_t)tid, 1) ? add_thread(events, pid, tid) : -ENOMEM;
        }
    }
    for (; failure && OWNED_COUNT(&events->fds) > owned_before;
         events->fds.size -= sizeof(struct owned_event))
        file_close(OWNED(&events->fds)[OWNED_COUNT(&events->fds) - 1].fd);
    map_free(&done);
    buffer_free(&tids);
    return failure;
}

struct buffer perf_events_take(struct perf_events *events)
{
    struct buffer fds = events->fds;
    events->fds = (struct buffer){ 0 };
    return fds;
}

void perf_events_close_taken(struct perf_events *events, struct buffer *fds)
{
    for (size_t i = 0; i < OWNED_COUNT(fds); i++)
        file_close(OWNED(fds)[i].fd);
    buffer_free(fds);
    map_free(&events->sources);
}

static uint64_t source_key(const struct perf_ring *ring, int tid)
{
    return (uint64_t)tid << 32 | (uint32_t)ring->processor;
}

/* The newer event wins, since the older may have been closed. */
static bool counts(struct perf_events *events, const struct perf_ring *ring, int tid, uint64_t id)
{
    uint64_t key = source_key(ring, tid);
    uint64_t known = map_get(&events->sources, key);
    if (events->sources.count >= MAX_SOURCES)
        map_free(&events->sources);
    if (id > known)
        map_put(&events->sources, key, id);
    return id >= known;
}

static void forget_sources(struct perf_events *events, int tid)
{
    for (size_t i = 0; i < PERF_RING_COUNT(&events->queue.rings); i++)
        map_remove(&events->sources, source_key(&PERF_RINGS(&events->queue.rings)[i], tid));
}

struct task_record {
    uint32_t pid, parent_pid, tid, parent_tid;
};

struct mapping_record {
    uint32_t pid, tid;
    uint64_t start, size, offset;
    uint32_t major, minor;
    uint64_t inode, generation;
    uint32_t protection, flags;
    char path[];
};

/* The start of a name's record and of a reading's. */
struct thread_record {
    uint32_t pid, tid;
};

static bool read_other(struct perf_events *events, const struct perf_ring *ring,
                       const struct perf_event_header *record, struct observation *seen)
{
    const void *body = record + 1;
    const uint64_t *words = body;
    const struct thread_record *thread = body;
    const struct task_record *task = body;
    const struct mapping_record *mapping = body;
    seen->pid = (int)thread->pid;
    seen->tid = (int)thread->tid;
    switch (record->type) {
    case PERF_RECORD_MMAP2:
        seen->kind = SAW_MAPPING;
        seen->mapping = (struct mapped_file){
            mapping->start, mapping->start + mapping->size, mapping->offset, mapping->inode, true,
            mapping->path
        };
        return true;
    case PERF_RECORD_COMM:
        seen->kind = record->misc & PERF_RECORD_MISC_COMM_EXEC ? SAW_EXEC : SAW_NAME;
        seen->name = (const char *)(thread + 1);
        return true;
    case PERF_RECORD_FORK:
    case PERF_RECORD_EXIT:
        seen->kind = record->type == PERF_RECORD_FORK ? SAW_BIRTH : SAW_DEATH;
        seen->tid = (int)task->tid;
        seen->parent.pid = (int)task->parent_pid;
        seen->parent.tid = (int)task->parent_tid;
        if (seen->kind == SAW_BIRTH)
            forget_sources(events, seen->tid);
        return true;
    case PERF_RECORD_READ:
        seen->kind = SAW_CPU_TIME;
        seen->amount = words[1];
        return counts(events, ring, seen->tid, words[record->size / sizeof *words - 2]);
    case PERF_RECORD_LOST:
        *seen = (struct observation){ SAW_LOSS, ring->sampled_pid, .time_ns = seen->time_ns,
                                      .amount = words[1] };
        return true;
    default:
        return false;
    }
}

bool perf_events_next(struct perf_events *events, struct observation *seen)
{
    struct perf_ring *ring;
    for (const struct perf_event_header *record;
         (record = perf_queue_next(&events->queue, &ring));) {
        *seen = (struct observation){ SAW_SAMPLE, .time_ns = perf_record_time_ns(record),
                                      .amount = events->period_ns };
        if (record->type != PERF_RECORD_SAMPLE) {
            if (read_other(events, ring, record, seen))
                return true;
        } else if (perf_sample_parse(record, &seen->sample) &&
                   counts(events, ring, seen->sample.tid, seen->sample.event_id)) {
            seen->pid = ring->sampled_pid = seen->sample.pid;
            seen->tid = seen->sample.tid;
            return true;
        }
    }
    return false;
}

uint64_t perf_events_release(struct perf_events *events, int pid)
{
    uint64_t sum_ns = 0;
    for (struct owned_event *each = OWNED(&events->fds);
         each < OWNED(&events->fds) + OWNED_COUNT(&events->fds); each++) {
        uint64_t count_ns;
        if (each->pid == pid && read(each->fd, &count_ns, sizeof count_ns) == sizeof count_ns)
            sum_ns += count_ns;
        each->pid = each->pid == pid ? 0 : each->pid;
    }
    events->has_released = true;
    return sum_ns;
}

void perf_events_tidy(struct perf_events *events)
{
    if (!events->has_released)
        return;
    events->has_released = false;
    struct owned_event *all = OWNED(&events->fds);
    size_t kept = 0;
    for (size_t i = 0; i < OWNED_COUNT(&events->fds); i++) {
        struct pollfd wait = { .fd = all[i].fd };
        if (!all[i].pid && poll(&wait, 1, 0) > 0 && wait.revents & POLLHUP)
            file_close(all[i].fd);
        else
            all[kept++] = all[i];
    }
    events->fds.size = kept * sizeof *all;
}

void perf_events_close(struct perf_events *events)
{
    perf_events_close_taken(events, &events->fds);
    perf_queue_close(&events->queue);
}
