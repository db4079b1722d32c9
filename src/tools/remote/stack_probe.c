#include "tools/remote/stack_probe.h"

#include "base/clock.h"
#include "base/file.h"
#include "tools/remote/perf_sample.h"

#include <errno.h>
#include <sys/ioctl.h>

#define RING_BYTES PERF_RECORD_LIMIT
#define PERIOD_NS (100 * NS_PER_US)

static int open_event(int tid, bool with_kernel)
{
    struct perf_event_attr attributes = perf_sample_attributes(PERIOD_NS, with_kernel);
    attributes.disabled = attributes.exclude_callchain_kernel = 1;
    attributes.sample_stack_user = RING_BYTES - 4 * KIB;
    return (int)sys_call(SYS_perf_event_open, &attributes, tid, -1, -1, PERF_FLAG_FD_CLOEXEC);
}

int stack_probe_open(struct stack_probe *probe, int tid)
{
    int fd = open_event(tid, true);
    if (fd == -EACCES || fd == -EPERM)
        fd = open_event(tid, false);
    if (fd < 0)
        return fd;
    /* A ring that is writable is never overwritten. */
    void *ring =
        mmap(NULL, sys_page_bytes() + RING_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (ring == MAP_FAILED) {
        file_close(fd);
        return -ENOMEM;
    }
    *probe = (struct stack_probe){ ring, fd };
    int failure = (int)sys_call(SYS_ioctl, fd, PERF_EVENT_IOC_REFRESH, 1);
    if (failure)
        stack_probe_close(probe);
    return failure;
}

bool stack_probe_read(const struct stack_probe *probe, struct stack_copy *copy)
{
    /* Pairs with the kernel. */
    uint64_t head = probe->ring ? __atomic_load_n(&probe->ring->data_head, __ATOMIC_ACQUIRE) : 0;
    for (uint64_t at = 0; at < MIN(head, RING_BYTES);) {
        const struct perf_event_header *record =
            (const void *)((char *)probe->ring + sys_page_bytes() + at);
        struct perf_sample sample;
        at += MAX(record->size, sizeof *record);
        if (record->type == PERF_RECORD_SAMPLE && at <= RING_BYTES &&
            perf_sample_parse(record, &sample) && sample.has_user_stack) {
            *copy = sample.copy;
            return true;
        }
    }
    return false;
}

void stack_probe_close(struct stack_probe *probe)
{
    if (probe->ring) {
        munmap(probe->ring, sys_page_bytes() + RING_BYTES);
        file_close(probe->fd);
    }
    probe->ring = NULL;
}
