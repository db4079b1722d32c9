#include "host/confinement.h"

#include "capture/notice.h"
#include "capture/process_spool.h"
#include "events/wait_events.h"
#include "host/collected.h"
#include "host/lifecycle.h"
#include "host/parts.h"
#include "host/seccomp.h"
#include "protocol/run.h"
#include "protocol/run_notes.h"
#include "recorder/address_limit.h"
#include "recorder/own_subject.h"
#include "recorder/own_thread.h"
#include "recorder/recorder.h"
#include "sampler/sample_signal.h"
#include "sampler/sampler.h"
#include "signals/actions.h"

#include <stdlib.h>
#include <sys/prctl.h>

enum thread_pause confinement_stop_threads(void)
{
    return thread_pause_extend(thread_pause_begin());
}

static void open_folder(void *unused)
{
    (void)unused;
    if (recordings_any_running(&own_subject.recordings))
        repository_open(&own_subject.repository, NULL);
}

/* Running any job ensures that the recorder's thread has its own root by now, so that the host's
 * change does not affect it. */
void confinement_before_new_root(void)
{
    if (!lifecycle_hold())
        return;
    recorder_call(open_folder, NULL, RECORDER_PATIENCE_NS);
    lifecycle_release();
}

void confinement_after_new_root(void)
{
    if (lifecycle_is_active())
        lifecycle_exclude_children(thread_pause_dir_is_hidden()
                                       ? "children are not recorded, because the process has "
                                         "changed its root and they could not reach the repository"
                                       : NULL);
}

/* A seccomp filter outlives exec, so keep flyrec out of later programs. The environment is edited
 * in place, because the host may have copied the pointers. */
static void keep_later_programs_out(void)
{
    char *folder = getenv(RUN_VARIABLE);
    if (folder && *folder)
        *folder = RUN_REVOKED;
    run_join("");
}

/* Gives signals back, since standing in for the host's actions takes system calls. A sample signal
 * may still be on its way, so keep one that was chosen in place of SIGURG: it might kill. */
static void release_signals(void)
{
    signals_relay_on_stack(false);
    signal_stack_detach();
    for (int number = 1; number < NSIG; number++)
        if (number != sample_signal_preferred() || number == DEFAULT_SAMPLE_SIGNAL)
            signal_release(number);
    signals_disown();
}

/* Making a spool takes calls that are otherwise those of our own threads. */
static void keep_host_threads_from_setting_up(void)
{
    process_spool();
    process_spool_forbid();
    own_threads_forbid();
}

static void withdraw(void)
{
    notice(NOTICE_SECCOMP,
           "recording ends here, because the program installs a seccomp filter that forbids "
           "system calls which flyrec needs",
           0);
    enum thread_pause paused = thread_pause_begin();
    if (paused != PAUSED_NONE)
        recorder_call(parts_exit, NULL, RECORDER_PATIENCE_NS);
    if (thread_pause_extend(paused) == PAUSED_ALL)
        recorder_admit_jobs();
    if (!recorder_is_running()) {
        collected_end();
        lock_acquire(sampler_lock());
        sampler_configure(&(struct sampler_settings){ 0 });
        lock_release(sampler_lock());
        release_signals();
    }
    wait_events_close_gates();
    lifecycle_withdraw();
    if (paused != PAUSED_NONE)
        lifecycle_release();
}

static void avoid(enum seccomp_harm harm, bool on_all_threads)
{
    if (harm == HARMS_NOTHING)
        return;
    keep_later_programs_out();
    if (harm == HARMS_HOST_THREADS || on_all_threads)
        withdraw();
    else
        keep_host_threads_from_setting_up();
}

/* A process that is not recorded may yet start programs that would be. */
static void avoid_in_later_programs(void)
{
    if (process_is_vfork_child())
        return;
    run_tell("some programs may have run unrecorded, because an unrecorded one installed a seccomp "
             "filter for them");
    keep_later_programs_out();
}

void confinement_before_seccomp_filter(const struct sock_fprog *program, bool on_all_threads)
{
    if (lifecycle_is_active())
        avoid(seccomp_judge(program), on_all_threads);
    else if (run_is_joined() && (lifecycle_refusal() || seccomp_judge(program) != HARMS_NOTHING))
        avoid_in_later_programs();
}

void confinement_before_seccomp_strict(void)
{
    if (lifecycle_is_active())
        avoid(HARMS_HOST_THREADS, false);
}

void confinement_avoid_counter(void)
{
    /* The last chance to measure the counter's rate. */
    if (tick_source.from_counter)
        ticks_anchor();
    ticks_avoid_counter();
    wait_gates.ticks_from_counter = false;
}

long confinement_set_dispatch(sys_call_function *libc_syscall, const long with[5])
{
    bool is_on = with[1] != PR_SYS_DISPATCH_OFF;
    /* The return from any handler is a system call, and would kill the thread. */
    if (is_on)
        collected_forbid_wake_ups();
    /* Sampling may begin later, so a thread is marked also before the recorder has started. */
    bool may_mark = lifecycle_may_lock() && !process_is_vfork_child();
    if (is_on && may_mark) {
        sampler_add_self(false);
        sample_signal_pause(true);
    }
    long result = libc_syscall(SYS_prctl, with[0], with[1], with[2], with[3], with[4]);
    if (result == 0)
        sys_set_dispatch((struct sys_dispatch){ is_on ? libc_syscall : NULL, (char *)with[4] });
    if (!sys_has_dispatch() && may_mark)
        sample_signal_pause(false);
    return result;
}

bool confinement_give_up_timers(void)
{
    return lifecycle_is_active() && sampler_give_up_timers();
}

void confinement_fit_address_space(void)
{
    if (lifecycle_is_active())
        address_limit_fit();
}
