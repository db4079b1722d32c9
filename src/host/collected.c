#include "host/collected.h"

#include "capture/notice.h"
#include "capture/process_spool.h"
#include "capture/state.h"
#include "events/builtin_settings.h"
#include "events/own_cpu_usage.h"
#include "events/wait_events.h"
#include "protocol/frame_rules.h"
#include "protocol/run.h"
#include "protocol/spool_control.h"
#include "recorder/address_limit.h"
#include "recorder/own_subject.h"
#include "recorder/recorder.h"
#include "runtimes/runtime.h"
#include "sampler/handler.h"
#include "sampler/perf_engine.h"
#include "sampler/sample_signal.h"
#include "sampler/sampler.h"
#include "sampler/thread_events.h"
#include "unwind/code_blob.h"
#include "unwind/modules.h"
#include "unwind/own_space.h"

#include <sys/prctl.h>

#define ADOPTION_PATIENCE_NS (200 * NS_PER_MS)
#define ANSWER_PATIENCE_NS (2 * NS_PER_S)
#define NOTABLE_CPU_NS (50 * NS_PER_MS)
#define NOTABLE_LIFE_NS NS_PER_S

/* A forked child inherits these. */
static struct {
    uint64_t started_ns;
    _Atomic int origin;
    bool is_forked, needs_ptracer;
    _Atomic bool forbids_wake_ups;
} lineage;

static struct spool_control *own_control(void)
{
    struct spool *spool = process_page->is_collected ? process_spool_if_made() : NULL;
    return spool ? spool_control(spool) : NULL;
}

/* Only a signal that is ignored by default, since it may arrive after an exec. */
static void publish_signal(struct spool_control *control)
{
    int number = sample_signal_number();
    if (control->signal != number &&
        (number == DEFAULT_SAMPLE_SIGNAL || number == SPARE_SAMPLE_SIGNAL) &&
        sample_signal_install(number))
        control->signal = number;
}

/* What the recorder's thread would do falls to a thread that is running anyway. */
SIGNAL_SAFE static void do_chores(void)
{
    struct spool_control *control = own_control();
    if (!control)
        return;
    builtin_settings_follow();
    if (unlikely(control->wants_scan) && !process_spool_is_forbidden() &&
        sampler_try_scan(thread_events_noticed))
        control->wants_scan = false;
    sampler_try_tend_self();
    int perf_state = perf_engine_failure() ? perf_engine_failure() : perf_engine_is_in_use();
    if (control->perf_state != perf_state)
        control->perf_state = perf_state;
    publish_signal(control);
}

/* Each link lies after its blob and after the next link, so the walk ends within what is mapped. */
SIGNAL_SAFE static struct code_blob *find_frame_rule(uintptr_t address)
{
    struct spool_control *control = own_control();
    size_t end = control ? control->frame_rules : 0;
    struct spool *spool = process_spool_if_made();
    if (!end || end + sizeof(struct frame_rule_table) > spool->log_bytes)
        return NULL;
    const struct frame_rule_table *table = (const struct frame_rule_table *)(spool->log + end);
    end = spool->log_bytes - sizeof(struct frame_rule_link);
    for (size_t at = table->chains[frame_rule_bucket(address)]; at && at < end;) {
        const struct frame_rule_link *link = (const struct frame_rule_link *)(spool->log + at);
        struct code_blob *blob = (struct code_blob *)(spool->log + link->blob);
        if (link->blob + sizeof *blob <= at && address - blob->start < blob->length)
            return blob->is_only_listed ? NULL : blob;
        end = at;
        at = link->next;
    }
    return NULL;
}

bool collected_suits(const struct module_info *module)
{
    FOR_EACH_RUNTIME (runtime, own_runtimes, needs_recorder)
        if (runtime->needs_recorder(module))
            return false;
    return true;
}

/* A program that is linked with the API may first call it when it can no longer take over, as after
 * a chroot. The one user that does not count is the preloaded library. */
static bool suits_all_modules(void)
{
    if (modules_count_recorder_users() > 1)
        return false;
    const struct module_info *module;
    for (unsigned id = 1; (module = modules_info(id)); id++)
        if (!collected_suits(module))
            return false;
    return true;
}

/* For Thread.print. Yama would let only our ancestors read us. */
static void let_collector_read(void)
{
    int collector = lineage.needs_ptracer
                        ? run_ptracer(own_subject.config.run_folder, process_dir.process.namespace)
                        : 0;
    if (collector)
        sys_call(SYS_prctl, PR_SET_PTRACER, collector);
}

/* A library's constructor may have started some before ours ran. */
static void find_early_threads(void)
{
    struct stat tasks = { 0 };
    sys_call(SYS_newfstatat, AT_FDCWD, "/proc/self/task", &tasks, 0);
    if (tasks.st_nlink > 2 + 1)
        sampler_try_scan(NULL);
}

/* Scripts count on the command's socket being there before its main. */
static void await_adoption(const struct spool_control *control)
{
    uint64_t deadline_ns = clock_monotonic_ns() + ADOPTION_PATIENCE_NS;
    while (!control->generation && clock_monotonic_ns() < deadline_ns)
        sys_call(SYS_nanosleep, &(struct timespec){ .tv_nsec = 100 * NS_PER_US }, NULL);
}

bool collected_begin(const struct capture_settings *settings)
{
    lineage.is_forked = !settings;
    if (settings) {
        lineage.started_ns = clock_monotonic_ns();
        lineage.needs_ptracer = run_needs_ptracer();
    }
    if (settings && !suits_all_modules())
        return false;
    /* In this order: the collector looks for new folders once more after it has given up its lock.
     */
    struct spool *spool = process_spool();
    if (!spool || !spool->in_file || !run_is_collecting(own_subject.config.run_folder))
        return false;

    struct spool_control *control = spool_control(spool);
    control->started_ns = lineage.started_ns;
    control->context_root = own_space.context_root;
    control->origin = lineage.origin;
    control->is_forked = lineage.is_forked;
    process_page->is_collected = true;
    if (lineage.forbids_wake_ups)
        control->wake_up = WAKE_UP_FORBIDDEN;
    RUNTIMES_CALL(collected, control);
    sampler_shared.before_sample = do_chores;
    own_space.find_nameless_code = find_frame_rule;
    sampler_add_self(false);
    if (settings) {
        lock_acquire(&state_lock);
        builtin_settings_apply(settings);
        lock_release(&state_lock);
        find_early_threads();
    }
    let_collector_read();
    wait_events_share_gates(control->gates);
    publish_signal(control);
    address_limit_tell();
    control->keeper = KEEPER_COLLECTOR;
    if (settings && run_is_command(own_subject.config.run_folder))
        await_adoption(control);
    return true;
}

uint64_t collected_started_ns(void)
{
    return lineage.started_ns;
}

bool collected_was_adopted(void)
{
    struct spool *spool = process_spool_if_made();
    return spool && spool_control(spool)->generation;
}

bool collected_is_forked(void)
{
    return lineage.is_forked;
}

void collected_before_fork(void)
{
    builtin_settings_follow();
    struct spool_control *control = own_control();
    if (control && control->generation)
        lineage.origin = sys_pid();
}

void collected_leave_parent(void)
{
    wait_events_share_gates(NULL);
}

/* The kernel forgets how long a thread has waited when it ends. */
SIGNAL_SAFE static void notice_if_missed(const struct spool_control *control)
{
    uint64_t began_ns = MAX(control->started_ns, process_spool_if_made()->header->start_ns);
    if (!control->was_polled && builtin_settings_want_wall_samples() &&
        clock_monotonic_ns() >= began_ns + NOTABLE_LIFE_NS)
        notice(NOTICE_LATE_COLLECTOR,
               "some waiting time has no samples, because the collector did not get to a "
               "program that ran for over a second",
               0);
}

void collected_before_exec(void)
{
    struct spool_control *control = own_control();
    if (!control)
        return;
    notice_if_missed(control);
    control->exec_ns = clock_monotonic_ns();
    control->signal = 0;
}

void collected_forbid_wake_ups(void)
{
    lineage.forbids_wake_ups = true;
    struct spool_control *control = own_control();
    if (!control || control->wake_up == WAKE_UP_FORBIDDEN)
        return;
    uint64_t deadline_ns = clock_monotonic_ns() + ANSWER_PATIENCE_NS;
    while (!atomic_compare_exchange_strong(&control->wake_up, &(uint32_t){ WAKE_UP_ALLOWED },
                                           WAKE_UP_FORBIDDEN) &&
           control->wake_up != WAKE_UP_FORBIDDEN && clock_monotonic_ns() < deadline_ns)
        sys_call(SYS_nanosleep, &(struct timespec){ .tv_nsec = 250 * NS_PER_US }, NULL);
    control->wake_up = WAKE_UP_FORBIDDEN;
    /* A signal that has just been sent arrives when this returns. */
    sys_call(SYS_sched_yield);
}

void collected_announce_threads(bool are_coming)
{
    struct spool_control *control = own_control();
    if (control)
        control->is_taking_over = are_coming;
}

void collected_hand_back(void)
{
    struct spool_control *control = own_control();
    if (!control)
        return;
    lock_acquire(&state_lock);
    wait_events_share_gates(NULL);
    control->keeper = KEEPER_HOST;
    process_ring_doorbell();
    process_page->is_collected = false;
    lock_release(&state_lock);
}

void collected_end(void)
{
    struct spool_control *control = own_control();
    if (!control)
        return;
    control->signal = 0;
    process_page->is_collected = false;
    sampler_try_stop();
    /* Recovery makes a program's only report, which spares most short ones their first extent. */
    if (control->generation || process_spool_if_made()->header->cpu_reported_ns)
        own_cpu_usage_report();
}

static void await_change(const struct spool_control *control, enum exit_dump from,
                         uint64_t patience_ns)
{
    uint64_t deadline_ns = clock_monotonic_ns() + patience_ns;
    while (control->exit_dump == from && clock_monotonic_ns() < deadline_ns)
        sys_call(SYS_nanosleep, &(struct timespec){ .tv_nsec = 250 * NS_PER_US }, NULL);
}

void collected_exit(void)
{
    struct spool_control *control = own_control();
    collected_end();
    process_spool_if_made()->header->exiting = true;
    if (!control)
        return;
    notice_if_missed(control);
    /* Once it has gone, so may its program, its libraries in memory and their names. */
    bool has_files = control->exit_dump;
    if (!has_files &&
        (!control->generation || clock_cpu_ns(CLOCK_PROCESS_CPUTIME_ID) < NOTABLE_CPU_NS))
        return;
    control->exit_dump = EXIT_DUMP_WANTED;
    if (!process_spool_is_forbidden())
        sys_call(SYS_utimensat, AT_FDCWD, process_dir.folder, NULL, 0);
    await_change(control, EXIT_DUMP_WANTED, has_files ? ANSWER_PATIENCE_NS : ADOPTION_PATIENCE_NS);
    await_change(control, EXIT_DUMP_BEGUN, RECORDER_PATIENCE_NS);
}
