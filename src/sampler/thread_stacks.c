#include "sampler/thread_stacks.h"

#include "base/clock.h"
#include "base/heap.h"
#include "sampler/stack_request.h"
#include "unwind/own_space.h"

#include <errno.h>

/* A running thread answers only after it gets a processor and a jiffy ends. */
#define PATIENCE_NS (500 * NS_PER_MS)

struct inquiry {
    struct thread_stack stack;
    struct stack_request *request;
    struct stack_room room;
};

static void advance(struct inquiry *inquiry, unsigned slot, struct address_space *space)
{
    struct thread_stack *stack = &inquiry->stack;
    const struct stack_request *request = inquiry->request;
    if (request && request->state == REQUEST_ANSWERED) {
        stack->finding = THREAD_RUNNING;
        stack->walk = request->walk;
        stack->frames = request->frames;
        stack->notes = request->notes;
    } else if (sys_call(SYS_tgkill, sys_pid(), stack->tid, 0) == -ESRCH) {
        stack->finding = THREAD_GONE;
    } else if (!thread_stack_walk_blocked(stack, &inquiry->room, 0, space) && !request) {
        inquiry->request = stack_request_open(slot, stack->tid);
    }
}

static void inquire(struct inquiry *inquiries, unsigned count, struct address_space *space)
{
    uint64_t deadline_ns = clock_monotonic_ns() + PATIENCE_NS;
    for (bool is_last = false; !is_last;) {
        is_last = clock_monotonic_ns() >= deadline_ns;
        unsigned silent = 0;
        for (unsigned i = 0; i < count; i++) {
            struct inquiry *inquiry = &inquiries[i];
            if (inquiry->stack.finding != THREAD_SILENT)
                continue;
            advance(inquiry, i, space);
            silent += inquiry->stack.finding == THREAD_SILENT;
            if (inquiry->request && (is_last || inquiry->stack.finding != THREAD_SILENT))
                stack_request_close(inquiry->request, inquiry->stack.tid);
        }
        if (!silent)
            return;
        sys_call(SYS_nanosleep, &(struct timespec){ .tv_nsec = NS_PER_MS });
    }
}

int thread_stacks_visit(thread_filter *leaves_out, thread_stack_visitor *visit, void *context)
{
    struct buffer tids = { 0 };
    struct sibling_space sibling;
    sibling_space_open(&sibling);
    struct inquiry *inquiries = heap_alloc(STACK_REQUESTS * sizeof *inquiries);
    int failure = inquiries ? threads_list(0, leaves_out, &tids) : -ENOMEM;
    size_t total = inquiries && !failure ? BUFFER_COUNT(&tids, int) : 0;
    for (size_t first = 0; first < total; first += STACK_REQUESTS) {
        unsigned count = (unsigned)MIN(total - first, STACK_REQUESTS);
        for (unsigned i = 0; i < count; i++) {
            inquiries[i].request = NULL;
            inquiries[i].stack = (struct thread_stack){ BUFFER_ITEMS(&tids, int)[first + i],
                                                        THREAD_SILENT, .system_call = -1 };
        }
        inquire(inquiries, count, &sibling.space);
        for (unsigned i = 0; i < count; i++)
            if (inquiries[i].stack.finding != THREAD_GONE)
                visit(&inquiries[i].stack, context);
    }
    heap_free(inquiries);
    sibling_space_close(&sibling);
    buffer_free(&tids);
    return failure;
}
