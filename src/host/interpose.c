#include "host/interpose.h"

#include "capture/process_facts.h"
#include "capture/thread.h"
#include "events/own_cpu_usage.h"
#include "host/collected.h"
#include "host/confinement.h"
#include "host/credentials.h"
#include "host/lifecycle.h"
#include "host/memory_lock.h"
#include "protocol/run_notes.h"
#include "recorder/own_subject.h"
#include "recorder/own_thread.h"
#include "runtimes/runtime.h"
#include "sampler/handler.h"
#include "sampler/sample_signal.h"
#include "signals/delivery.h"
#include "signals/stacks.h"
#include "unwind/modules.h"
#include "unwind/modules_loader.h"

/* Go sets masks and handlers where no interposer sees it, so a thread of ours has to watch. */
static bool needs_recorder(const void *routine)
{
    struct module_site site;
    const struct module_info *module =
        modules_discover(memory_peek, (uintptr_t)routine, &site, &(struct module_gap){ 0 })
            ? modules_info(placement_id(site.placement))
            : NULL;
    if (module && !collected_suits(module))
        return true;
    static _Atomic(const struct module_info *) harmless;
    bool is_go = module != harmless && modules_code_is_go((uintptr_t)routine);
    harmless = module;
    return is_go;
}

static bool wants_thread(const void *routine)
{
    bool is_wanted = lifecycle_is_active() && !own_thread_is_being_created();
    if (is_wanted && process_page->is_collected && needs_recorder(routine))
        lifecycle_take_over();
    if (is_wanted)
        signals_wrap_handlers();
    return is_wanted;
}

static void adopt_self(void)
{
    signal_stack_attach();
    signal_mask_adopt();
}

static void thread_started(int parent_tid)
{
    lifecycle_thread_started(parent_tid);
    if (this_sampled)
        adopt_self();
}

static void adopt_main_thread(void)
{
    if (!this_sampled)
        return;
    uint64_t began_ns = clock_cpu_ns(CLOCK_THREAD_CPUTIME_ID);
    signals_relay_on_stack(true);
    adopt_self();
    own_cpu_usage_charge_setup(began_ns);
}

static void prepare_runtimes(char **argv)
{
    lifecycle_take_over();
    FOR_EACH_RUNTIME (runtime, own_runtimes, wants_main)
        if (runtime->wants_main())
            runtime->before_main(argv);
}

static main_preparation *before_main(void)
{
    FOR_EACH_RUNTIME (runtime, own_runtimes, wants_main)
        if (runtime->wants_main() && own_subject.config.run_folder[0] && lifecycle_is_active())
            return prepare_runtimes;
    return NULL;
}

static bool discards_tmpfile(const void *caller)
{
    FOR_EACH_RUNTIME (runtime, own_runtimes, discards_tmpfile)
        if (runtime->discards_tmpfile(caller))
            return true;
    return false;
}

static void executing(void)
{
    if (!lifecycle_is_active())
        return;
    own_cpu_usage_report_if_sampled();
    collected_before_exec();
}

static void ended(const int *status)
{
    if (lifecycle_is_active())
        process_facts_end(status);
}

struct examination {
    struct next_program *next;
    size_t room_bytes;
};

static void examine_there(int number, siginfo_t *info, void *context)
{
    (void)number, (void)info;
    struct examination *examination = context;
    examination->room_bytes = next_program_examine(examination->next);
}

/* A crash handler may make an exec on the smallest of stacks. */
static size_t examine(struct next_program *next)
{
    if (!run_is_joined())
        return 0;
    struct examination examination = { next, 0 };
    uint64_t host_mask = sys_block_signals();
    signal_stack_run(0, NULL, &examination, examine_there);
    sys_restore_signals(host_mask);
    return examination.room_bytes;
}

struct handing_over {
    const struct next_program *next;
    int child;
    char *const *arguments;
};

static void hand_over_there(int number, siginfo_t *info, void *context)
{
    (void)number, (void)info;
    const struct handing_over *start = context;
    char line[RUN_NOTE_BYTES];
    if (!next_program_hand_over(start->next, start->child, start->arguments, line))
        process_facts_start_unrecorded(start->child, line);
}

static void hand_over(const struct next_program *next, int child, char *const *arguments)
{
    uint64_t host_mask = sys_block_signals();
    signal_stack_run(0, NULL, &(struct handing_over){ next, child, arguments }, hand_over_there);
    sys_restore_signals(host_mask);
}

static bool exchange_action(int number, const struct sigaction *action, struct sigaction *old)
{
    /* Tell the sampler first, so that the host's handler is never installed without it knowing. */
    if (action && action->sa_handler != SIG_DFL && action->sa_handler != SIG_IGN)
        signal_mask_handled(number);
    return signal_exchange_action(number, action, old);
}

static int exchange_stack(const stack_t *wanted, stack_t *old)
{
    return signal_stack_exchange(wanted, old, signals_are_ours());
}

const struct interpose INTERPOSE_TABLE = {
    .wants_thread = wants_thread,
    .thread_started = thread_started,
    .thread_renamed = threads_expire_names,
    .before_main = before_main,
    .discards_tmpfile = discards_tmpfile,
    .executing = executing,
    .exiting = lifecycle_exit,

    .wants_endings = lifecycle_is_active,
    .ended = ended,
    .child_reaped = process_facts_child_reaped,
    .hand_over = hand_over,

    .examine = examine,
    .environment = next_program_environment,
    .prepare_shell = next_program_prepare_shell,

    .adopt_main_thread = adopt_main_thread,
    .exchange_action = exchange_action,
    .handled_by_host = signals_handled_by_host,
    .expose_ignored = signals_expose_ignored,
    .cover_ignored = signals_cover_ignored,
    .change_mask = signal_mask_change,
    .reveal_mask = signal_mask_reveal,
    .conceal_mask = signal_mask_conceal,
    .awaited = signal_mask_awaited,
    .is_sample_signal = sample_signal_is_ours,
    .stop_perf = sample_signal_stop_perf,
    .exchange_stack = exchange_stack,
    .is_on_hosts_stack = signal_stack_is_on_hosts,
    .note_waiting = signal_note_waiting,

    .gates = &wait_gates,
    .ticks_by_clock = ticks_by_clock,
    .report_wait = wait_report,

    .before_ids = credentials_before_change,
    .after_ids = credentials_after_change,
    .after_capset = credentials_follow_caller,
    .stop_threads = confinement_stop_threads,
    .start_threads = thread_pause_end,
    .before_new_root = confinement_before_new_root,
    .after_new_root = confinement_after_new_root,
    .before_seccomp_filter = confinement_before_seccomp_filter,
    .before_seccomp_strict = confinement_before_seccomp_strict,
    .avoid_counter = confinement_avoid_counter,
    .set_dispatch = confinement_set_dispatch,
    .give_up_timers = confinement_give_up_timers,
    .fit_address_space = confinement_fit_address_space,
    .lock_memory = memory_lock_all_but_spool,
};
