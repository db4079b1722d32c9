#include "sampler/perf_engine.h"

#include "base/clock.h"
#include "base/file.h"
#include "capture/fd_thread.h"
#include "sampler/own_perf.h"
#include "sampler/sampled_threads.h"
#include "signals/actions.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <sys/ioctl.h>

static struct {
    _Atomic size_t count;
    _Atomic int failure;
    uint64_t period_ns; /* That `failure` is for. */
    _Atomic bool was_used;
} perf;

/* Sends `signal` to the thread after each period that it spends in user mode. Returns the
 * descriptor, or a negative errno. */
static int open_event(int tid, uint64_t period_ns, int signal)
{
    /* A signal from kernel mode could interrupt a call that was about to sleep. */
    struct perf_event_attr attributes = {
        .type = PERF_TYPE_SOFTWARE,
        .size = PERF_ATTR_SIZE_VER0,
        .config = PERF_COUNT_SW_TASK_CLOCK,
        .sample_period = period_ns,
        .disabled = true,
        .exclude_kernel = true,
        .exclude_hv = true,
    };
    int fd = own_perf_open(&attributes, tid);
    if (fd < 0)
        return fd;
    struct f_owner_ex owner = { F_OWNER_TID, tid };
    long result = sys_call(SYS_fcntl, fd, F_SETOWN_EX, &owner);
    if (!result)
        result = sys_call(SYS_fcntl, fd, F_SETSIG, signal);
    if (!result)
        result = sys_call(SYS_fcntl, fd, F_SETFL, O_ASYNC);
    if (result)
        file_close(fd);
    return result ? (int)result : fd;
}

bool perf_engine_is_missing(const struct sampled_thread *sampled)
{
    uint64_t period_ns = sampled->period_ns;
    return period_ns && period_ns < jiffy_ns() && !sampled->by_clock && !perf.failure &&
           !sampled->is_paused && signal_is_held(sampled->signal);
}

SIGNAL_SAFE static void start_event(void *thread)
{
    struct sampled_thread *sampled = thread;
    int fd = open_event(sampled->tid, sampled->period_ns, sampled->signal);
    long page = fd < 0 ? fd : sys_map_apart(sys_page_bytes(), PROT_READ, MAP_SHARED, fd);
    if (sys_failed(page)) {
        perf.failure = page == -ESRCH ? 0 : (int)page;
    } else {
        perf.count++;
        sampled->perf_page = (void *)page;
        sampled->perf_fd = fd;
        sampled->by_clock = perf.was_used = true;
        /* Only now would the handler know its signal. */
        sys_call(SYS_ioctl, fd, PERF_EVENT_IOC_ENABLE, 0);
    }
    file_close(fd);
}

SIGNAL_SAFE static void tend(struct sampled_thread *sampled, UNUSED uint64_t period_ns)
{
    if (perf_engine_is_missing(sampled) && !fd_thread_run(start_event, sampled))
        perf.failure = -EPERM;
}

SIGNAL_SAFE static void disarm(struct sampled_thread *sampled)
{
    if (!sampled->perf_page)
        return;
    sys_unmap(sampled->perf_page, sys_page_bytes());
    sampled->perf_page = NULL;
    sampled->perf_fd = -1;
    perf.count--;
}

/* The event for the new period comes when the thread is next tended. */
SIGNAL_SAFE static void arm(struct sampled_thread *sampled, uint64_t period_ns, UNUSED bool is_new)
{
    disarm(sampled);
    if (period_ns != perf.period_ns)
        perf.failure = 0;
    perf.period_ns = period_ns;
}

/* The kernel leaves such mappings out of a child. */
static void forked(void)
{
    perf.count = 0;
}

/* The signal names the descriptor that the event once had. */
SIGNAL_SAFE static bool has_sent(const siginfo_t *info, struct sampled_thread **sampled)
{
    static THREAD_LOCAL struct sampled_thread *known;
    if (info->si_code != POLL_IN || !perf.was_used)
        return false;
    int tid = sys_tid();
    if (!known || known->tid != tid)
        for (known = sampled_threads_next(NULL); known && known->tid != tid;)
            known = sampled_threads_next(known);
    *sampled = known;
    return known && known->perf_fd == info->si_fd;
}

/* The event does not fire in the kernel, so the time there goes to the next sample. */
SIGNAL_SAFE static uint64_t weigh(struct sampled_thread *sampled, UNUSED const siginfo_t *info)
{
    return sampled->by_clock ? sample_weigh_by_clock(sampled, sampled->period_ns / 2) : 0;
}

const struct engine perf_engine = {
    .arm = arm,
    .tend = tend,
    .disarm = disarm,
    .forked = forked,
    .has_sent = has_sent,
    .weigh = weigh,
};

bool perf_engine_is_in_use(void)
{
    return perf.count;
}

int perf_engine_failure(void)
{
    return perf.failure;
}

bool perf_engine_was_ever_used(void)
{
    return perf.was_used;
}
