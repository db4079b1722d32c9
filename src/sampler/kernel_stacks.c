#include "sampler/kernel_stacks.h"

#include "base/file.h"
#include "capture/fd_thread.h"
#include "capture/notice.h"
#include "sampler/own_perf.h"

#include <errno.h>
#include <linux/perf_event.h>

/* In place of a ring's address, while its thread's handler reads it. */
enum { BEING_READ = 1 };

/* A fault is told from plain running less surely than a call, so only a fresh one counts. */
enum { RING_BYTES = 16 * KIB, FRESH_RECORDS = 8, TICKS_PER_SAMPLE = 2 };

static _Atomic bool wanted;
static _Atomic int failure;

static size_t ring_bytes(void)
{
    return MAX(RING_BYTES, sys_page_bytes());
}

/* The ring is read-only, so the kernel writes over it, from the end to the start. */
SIGNAL_SAFE static void start_event(void *thread)
{
    struct sampled_thread *sampled = thread;
    struct perf_event_attr attributes = {
        .type = PERF_TYPE_SOFTWARE,
        .size = sizeof attributes,
        .config = PERF_COUNT_SW_TASK_CLOCK,
        .sample_period = sampled->period_ns / TICKS_PER_SAMPLE + 1,
        .sample_type = PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_REGS_USER,
        .exclude_user = true,
        .exclude_hv = true,
        .exclude_callchain_user = true,
        .write_backward = true,
        .sample_regs_user = registers_perf_sp_and_pc(),
        .sample_max_stack = MAX_KERNEL_FRAMES,
    };
    int fd = own_perf_open(&attributes, sampled->tid);
    long ring =
        fd < 0 ? fd : sys_map_apart(sys_page_bytes() + ring_bytes(), PROT_READ, MAP_SHARED, fd);
    sampled->kernel_head = 0;
    if (sys_failed(ring))
        failure = ring == -ESRCH ? 0 : (int)ring;
    else
        sampled->kernel_ring = (uintptr_t)ring;
    file_close(fd);
}

static void unmap(uintptr_t ring)
{
    if (ring > BEING_READ)
        sys_unmap((void *)ring, sys_page_bytes() + ring_bytes());
}

SIGNAL_SAFE static void disarm(struct sampled_thread *sampled)
{
    unmap(atomic_exchange(&sampled->kernel_ring, 0));
}

bool kernel_stacks_need_tending(const struct sampled_thread *sampled)
{
    return sampled->kernel_ring ? !wanted : wanted && !failure && sampled->period_ns;
}

SIGNAL_SAFE static void tend(struct sampled_thread *sampled, UNUSED uint64_t period_ns)
{
    if (!kernel_stacks_need_tending(sampled))
        return;
    if (!wanted)
        disarm(sampled);
    else if (!fd_thread_run(start_event, sampled))
        failure = -EPERM;
    if (wanted && failure)
        notice(NOTICE_NO_KERNEL_FRAMES,
               "samples lack the kernel's frames, which need kernel.perf_event_paranoid below 2 or "
               "CAP_PERFMON, no seccomp filter, and memory that may be locked",
               -failure);
}

/* The next scan opens an event with the new period. */
SIGNAL_SAFE static void arm(struct sampled_thread *sampled, UNUSED uint64_t period_ns,
                            UNUSED bool is_new)
{
    disarm(sampled);
}

const struct engine kernel_stacks_engine = { .arm = arm, .tend = tend, .disarm = disarm };

void kernel_stacks_want(bool are_wanted)
{
    failure = wanted ? failure : 0;
    wanted = are_wanted;
}

static uint64_t word_at(const struct perf_event_mmap_page *page, uint64_t position, uint64_t number)
{
    size_t offset = (position + number * sizeof(uint64_t)) & (ring_bytes() - 1);
    return READ_ONCE(*(const uint64_t *)((uintptr_t)page + sys_page_bytes() + offset));
}

/* A record is its header, the chain's length, a mark, the frames, an ABI, the sp and the pc. */
static uint32_t search(const struct perf_event_mmap_page *page, const struct registers *start,
                       enum kernel_return from, uint64_t *last_head,
                       raw_frame frames[MAX_KERNEL_FRAMES])
{
    enum { LENGTH = 1, CHAIN, LONGEST_RECORD = (MAX_KERNEL_FRAMES + 8) * sizeof(uint64_t) };
    uint64_t head =
        __atomic_load_n(&page->data_head, __ATOMIC_ACQUIRE); /* Pairs with the kernel. */
    unsigned most_records = from == RETURN_FROM_CALL ? UINT_MAX : FRESH_RECORDS;
    /* A tick during the search writes over the oldest. */
    uint64_t most_bytes = ring_bytes() - 4 * LONGEST_RECORD;
    /* Code that has faulted once may run at the same place for long, and add no record. */
    if (from == RETURN_FROM_FAULT_OR_INTERRUPT)
        most_bytes = MIN(most_bytes, *last_head - head);
    *last_head = head;
    for (uint64_t at = head; most_records-- && at - head < most_bytes;) {
        union {
            uint64_t word;
            struct perf_event_header header;
        } first = { word_at(page, at, 0) };
        uint64_t length = word_at(page, at, LENGTH);
        if (!first.header.size)
            break;
        if (first.header.type == PERF_RECORD_SAMPLE && length - 2 < MAX_KERNEL_FRAMES &&
            word_at(page, at, CHAIN + length + 1) == start->sp &&
            word_at(page, at, CHAIN + length + 2) == start->pc) {
            for (uint32_t i = 0; i < length - 1; i++)
                frames[i] = frame_of_kernel(word_at(page, at, CHAIN + 1 + i) - (i > 0));
            return (uint32_t)length - 1;
        }
        at += first.header.size;
    }
    return 0;
}

uint32_t kernel_stacks_find(struct sampled_thread *sampled, const struct registers *start,
                            raw_frame frames[MAX_KERNEL_FRAMES])
{
    uintptr_t ring = likely(!wanted) ? 0 : sampled->kernel_ring;
    enum kernel_return from =
        ring > BEING_READ ? registers_kernel_return(start->context) : RETURN_FROM_INTERRUPT;
    if (from == RETURN_FROM_INTERRUPT ||
        !atomic_compare_exchange_strong(&sampled->kernel_ring, &ring, BEING_READ))
        return 0;
    uint32_t count = search((const void *)ring, start, from, &sampled->kernel_head, frames);
    if (!atomic_compare_exchange_strong(&sampled->kernel_ring, &(uintptr_t){ BEING_READ }, ring))
        unmap(ring);
    if (!count && from == RETURN_FROM_CALL)
        frames[count++] = frame_of_kernel(0);
    return count;
}
