#include "tools/remote/perf_sample.h"

#include "tools/remote/perf_registers.h"

#include <string.h>
#include <time.h>

struct perf_event_attr perf_sample_attributes(uint64_t period_ns, bool with_kernel)
{
    return (struct perf_event_attr){
        .type = PERF_TYPE_SOFTWARE,
        .size = sizeof(struct perf_event_attr),
        .config = PERF_COUNT_SW_TASK_CLOCK,
        .sample_period = period_ns,
        .sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID | PERF_SAMPLE_CALLCHAIN |
                       PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER,
        .exclude_kernel = !with_kernel,
        .exclude_callchain_kernel = !with_kernel,
        .exclude_hv = 1,
        .use_clockid = 1,
        .clockid = CLOCK_MONOTONIC,
        .sample_regs_user = perf_registers_mask(),
        /* The kernel takes less where the rest of the record needs the room. */
        .sample_stack_user = PERF_RECORD_LIMIT - sizeof(uint64_t),
    };
}

/* The chain has a part for the kernel and one for the program. Each starts with a mark and a pc. */
static void split_chain(const uint64_t *chain, size_t count, struct perf_sample *sample)
{
    for (size_t at = 0, end; at < count; at = end) {
        for (end = at + 1; end < count && chain[end] < PERF_CONTEXT_MAX;)
            end++;
        if (chain[at] == PERF_CONTEXT_KERNEL) {
            sample->kernel = chain + at + 1;
            sample->kernel_count = end - at - 1;
        } else if (chain[at] == PERF_CONTEXT_USER && end - at > 2) {
            sample->copy.returns = chain + at + 2;
            sample->copy.return_count = end - at - 2;
        }
    }
}

bool perf_sample_parse(const struct perf_event_header *record, struct perf_sample *sample)
{
    enum { IDS, TIME, EVENT_ID, CHAIN_LENGTH, CHAIN };
    const uint64_t *at = (const uint64_t *)(const void *)(record + 1);
    const uint64_t *end = at + record->size / sizeof *at - 1;
    if (end - at <= CHAIN || at[CHAIN_LENGTH] >= (uint64_t)(end - at - CHAIN))
        return false;
    *sample = (struct perf_sample){ (int)at[IDS], (int)(at[IDS] >> 32), at[TIME],
                                    .event_id = at[EVENT_ID] };
    split_chain(at + CHAIN, at[CHAIN_LENGTH], sample);
    at += CHAIN + at[CHAIN_LENGTH];
    if (*at++ != PERF_SAMPLE_REGS_ABI_64 || end - at <= CFI_REGISTERS)
        return true;
    struct stack_copy *copy = &sample->copy;
    copy->registers = perf_registers_read(at);
    copy->start = copy->registers.values[CFI_SP];
    at += CFI_REGISTERS;
    /* The room for the stack comes first, and after it how much of it is filled. */
    uint64_t room = *at++;
    copy->bytes = (const uint8_t *)at;
    if (room && room / sizeof *at < (uint64_t)(end - at))
        copy->size = MIN(at[room / sizeof *at], room);
    sample->has_user_stack = true;
    return true;
}

void perf_record_compact(const struct perf_event_header *record, struct perf_event_header *out)
{
    struct perf_sample sample;
    if (record->type != PERF_RECORD_SAMPLE || !perf_sample_parse(record, &sample) ||
        !sample.copy.size) {
        memmove(out, record, record->size);
        return;
    }
    size_t start = (size_t)(sample.copy.bytes - (const uint8_t *)record);
    uint64_t filled = sample.copy.size;
    uint64_t room = ALIGN_UP(filled, sizeof room);
    memmove(out, record, start + room);
    memcpy((uint8_t *)out + start - sizeof room, &room, sizeof room);
    memcpy((uint8_t *)out + start + room, &filled, sizeof filled);
    out->size = (uint16_t)(start + room + sizeof filled);
}
