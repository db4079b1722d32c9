#include "sampler/stack_request.h"

#include "base/clock.h"
#include "base/lock.h"
#include "libc/libc.h"
#include "proc/threads.h"
#include "sampler/sample_signal.h"
#include "sampler/sampled_threads.h"
#include "sampler/sampler.h"

/* 0 if it cannot be asked. A request that stayed pending could end a later sigsuspend or ppoll. */
static int signal_for(int tid)
{
    lock_acquire(sampler_lock());
    const struct sampled_thread *sampled = sampled_threads_find(tid);
    int signal = !sampled ? sample_signal_number() : sampled->is_paused ? 0 : sampled->signal;
    lock_release(sampler_lock());
    return thread_status_signals(0, tid, "SigBlk:") & signal_bit(signal) ? 0 : signal;
}

struct stack_request *stack_request_open(unsigned slot, int tid)
{
    if (!stack_requests)
        stack_requests = sys_map(STACK_REQUESTS * sizeof(struct stack_request));
    struct stack_request *request = stack_requests ? &stack_requests[slot] : NULL;
    int signal = signal_for(tid);
    if (!request || request->state == REQUEST_ANSWERING || !signal ||
        !sample_signal_install(signal))
        return NULL;
    struct sigevent event = libc_thread_sigevent(tid, signal, STACK_REQUEST_MARK | slot);
    if (sys_call(SYS_timer_create, clock_of_thread(tid), &event, &request->timer) < 0)
        return NULL;
    request->state = tid;
    sys_call(SYS_timer_settime, request->timer, 0, &(struct itimerspec){ .it_value.tv_nsec = 1 });
    return request;
}

/* A thread that is in the middle of its answer keeps the slot until it has finished. */
void stack_request_close(struct stack_request *request, int tid)
{
    sys_call(SYS_timer_delete, request->timer);
    atomic_compare_exchange_strong(&request->state, &tid, REQUEST_IDLE);
}
