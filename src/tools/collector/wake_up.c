#include "tools/collector/wake_up.h"

#include "proc/kernel_text.h"
#include "proc/threads.h"

#include <signal.h>

enum { LEAST_USER_JIFFIES = 2 };

/* One that stayed pending could end a later sigsuspend or ppoll. */
static bool would_handle(int pid, int tid, int signal)
{
    uint64_t caught = thread_status_signals(pid, tid, "SigCgt:");
    return caught != UINT64_MAX &&
           (caught & ~thread_status_signals(pid, tid, "SigBlk:")) >> (signal - 1) & 1;
}

static bool send(struct spool_control *control, int pid, int tid, int signal)
{
    uint32_t state = control->wake_up;
    if (state == WAKE_UP_FORBIDDEN ||
        !atomic_compare_exchange_strong(&control->wake_up, &state, WAKE_UP_BEGUN))
        return false;
    siginfo_t info = { .si_signo = signal, .si_code = SI_TIMER };
    info.si_value.sival_ptr = (void *)CONTROL_SIGNAL_VALUE;
    bool is_sent = sys_call(SYS_rt_tgsigqueueinfo, pid, tid, signal, &info) == 0;
    atomic_compare_exchange_strong(&control->wake_up, &(uint32_t){ WAKE_UP_BEGUN },
                                   WAKE_UP_ALLOWED);
    return is_sent;
}

void wake_up_try(struct wake_up *wake_up, int pid, struct spool_control *control)
{
    int signal = control->signal;
    struct buffer tids = { 0 };
    struct map times = { 0 };
    /* The host names the signal, and is not trusted with a deadly one. */
    if ((signal == SIGURG || signal == SIGWINCH) && control->wake_up != WAKE_UP_FORBIDDEN)
        threads_list(pid, NULL, &tids);
    for (size_t i = 0; i < BUFFER_COUNT(&tids, int); i++) {
        int tid = BUFFER_ITEMS(&tids, int)[i];
        char stat[STAT_TEXT_SIZE];
        thread_read_file(pid, tid, "stat", stat, sizeof stat);
        const char *state = process_stat_field(stat, STAT_STATE);
        if (!state || *state != 'R')
            continue;
        uint64_t now = (process_stat_number(stat, STAT_SYSTEM) + 1) << 32 |
                       (uint32_t)process_stat_number(stat, STAT_USER);
        uint64_t before = map_get(&wake_up->times, (uint64_t)tid);
        bool only_computed = now >> 32 == before >> 32 && now - before >= LEAST_USER_JIFFIES;
        if (only_computed && would_handle(pid, tid, signal) && send(control, pid, tid, signal))
            break;
        map_put(&times, (uint64_t)tid, now >> 32 == before >> 32 ? before : now);
    }
    buffer_free(&tids);
    map_free(&wake_up->times);
    wake_up->times = times;
}

void wake_up_forget(struct wake_up *wake_up)
{
    map_free(&wake_up->times);
}
