#include "tools/launcher/run_summary.h"

#include "base/clock.h"
#include "base/output.h"
#include "base/text.h"
#include "base/units.h"
#include "frames/frame.h"
#include "libc/libc.h"
#include "protocol/run.h"
#include "protocol/run_patterns.h"
#include "tools/analysis/memory/heap_sites.h"
#include "tools/analysis/profile/crash_site.h"
#include "tools/analysis/profile/hot.h"
#include "tools/analysis/profile/processes.h"
#include "tools/analysis/profile/short_name.h"
#include "tools/analysis/waits/wait_rows.h"
#include "tools/cli/message.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/wait.h>

enum { HOTTEST_SHOWN = 10, SURVIVORS_SHOWN = 5, NOTES_SHOWN = 20, DEATHS_SHOWN = 10 };
enum { CRASHES_SHOWN = 3 };

#define LEAST_TIME_SHOWN_NS (100 * NS_PER_MS)

/* What is known of a run besides its files. */
struct run_outcome {
    uint64_t kernel_ns; /* The CPU time of the command and of what it waited for; 0 if unknown. */
    uint64_t command_pid;
    bool has_gaps; /* A loss has been named already. */
    bool has_unrecorded;
    bool has_allocations;
};

static double seconds(uint64_t ns)
{
    return (double)ns / (double)NS_PER_S;
}

static double percent(uint64_t part, uint64_t whole)
{
    return whole ? 100.0 * (double)part / (double)whole : 0;
}

static const char *signal_name(int number)
{
    const char *name = libc_signal_name(number);
    return name ? name : "RT";
}

static void print_deaths(const struct process_list *facts, uint64_t command_pid)
{
    const struct recorded_process *all = PROCESSES(facts);
    size_t count = 0;
    for (size_t i = 0; i < PROCESS_COUNT(facts); i++)
        if (all[i].pid && (uint64_t)all[i].pid != command_pid && all[i].ending == ENDING_KILLED &&
            signal_is_violent(all[i].code) && count++ < DEATHS_SHOWN)
            say("%s (process %" PRId64 ") was killed by signal %d (SIG%s)",
                all[i].name[0] ? all[i].name : "a child", all[i].pid, all[i].code,
                signal_name(all[i].code));
    if (count > DEATHS_SHOWN)
        say("so were %zu more processes", count - DEATHS_SHOWN);
}

static void print_crashes(const struct process_list *facts, struct input *input, const char *file)
{
    size_t count = 0;
    for (size_t i = 0; i < PROCESS_COUNT(facts); i++) {
        const struct recorded_process *each = &PROCESSES(facts)[i];
        struct buffer site = { 0 };
        if (each->has_crashed && count++ < CRASHES_SHOWN && crash_site_add(&site, input, each))
            say("%s (process %" PRId64 ") crashed in %s", each->name[0] ? each->name : "a child",
                each->pid, buffer_text(&site));
        buffer_free(&site);
    }
    if (count > CRASHES_SHOWN)
        say("%zu more crashed", count - CRASHES_SHOWN);
    if (count)
        say("for the whole stack: flyrec print --events flyrec.Crash --stack-depth 100 %s", file);
}

/* Samples stand for whole periods, so they never add up exactly. */
static uint64_t tolerance_ns(const struct cpu_profile *profile, uint64_t used_ns)
{
    uint64_t period_ns = profile->samples ? profile->sampled_ns / profile->samples : 0;
    return used_ns / 20 + MAX(2 * period_ns, 25 * NS_PER_MS);
}

static void explain_rest(const struct cpu_profile *profile, const struct process_list *facts,
                         const struct run_outcome *outcome, uint64_t rest_ns, uint64_t tolerance)
{
    const struct recorded_process *all = PROCESSES(facts);
    size_t unsampled = 0;
    uint64_t unsampled_ns = 0;
    for (size_t i = 0; i < PROCESS_COUNT(facts); i++) {
        if (all[i].has_samples || !all[i].has_own_total || !all[i].cpu_ns)
            continue;
        unsampled++;
        unsampled_ns += all[i].cpu_ns - MIN(all[i].recorder_ns, all[i].cpu_ns);
    }
    unsampled_ns = MIN(unsampled_ns, rest_ns);
    if (unsampled_ns > rest_ns / 20) {
        say("%.3f s went to %zu process%s that ended without a sample", seconds(unsampled_ns),
            unsampled, unsampled == 1 ? "" : "es");
        rest_ns -= unsampled_ns;
    }
    if (rest_ns > tolerance)
        say("no sample stands for %.3f s%s", seconds(rest_ns),
            profile->lost_samples || profile->lost_bytes ? ", which includes what was lost"
            : outcome->has_unrecorded                    ? ", which includes what ran unrecorded"
                                                         : "");
}

static void print_totals(const struct cpu_profile *profile, const struct process_list *facts,
                         const struct run_outcome *outcome)
{
    /* The kernel's figure lacks processes that nobody waited for, and their own reports lack their
     * last moments. */
    uint64_t used_ns = MAX(profile->used_ns, outcome->kernel_ns);
    uint64_t tolerance = tolerance_ns(profile, used_ns);
    uint64_t recorder_ns = 0;
    for (size_t i = 0; i < PROCESS_COUNT(facts); i++)
        recorder_ns += PROCESSES(facts)[i].recorder_ns;
    bool is_uncounted = profile->sampled_ns > used_ns + tolerance;
    if (is_uncounted)
        say("sampled %.3f s of CPU time, in %" PRIu64
            " samples; not all processes have reported what they used",
            seconds(profile->sampled_ns), profile->samples);
    else
        say("sampled %.3f s of the %.3f s of CPU time used (%.1f%%), in %" PRIu64 " samples",
            seconds(profile->sampled_ns), seconds(used_ns),
            percent(profile->sampled_ns, MAX(used_ns, profile->sampled_ns)), profile->samples);
    if (recorder_ns > tolerance ||
        (recorder_ns > tolerance / 4 && used_ns > profile->sampled_ns + tolerance))
        say("flyrec itself used %.3f s of that", seconds(recorder_ns));
    char size[UNITS_TEXT_SIZE];
    if (profile->lost_samples)
        say("lost %" PRIu64 " samples", profile->lost_samples);
    if (profile->lost_bytes)
        say("lost %s of events, because the buffers were full",
            size_format(profile->lost_bytes, " ", size));
    uint64_t rest_ns = used_ns - MIN(profile->sampled_ns + recorder_ns, used_ns);
    if (rest_ns > tolerance)
        explain_rest(profile, facts, outcome, rest_ns, tolerance);
    else if (!profile->lost_samples && !profile->lost_bytes && !outcome->has_gaps && !is_uncounted)
        say("nothing was lost");
    if (profile->truncated_ns)
        say("%.1f%% of the sampled time has stacks that do not reach their root",
            percent(profile->truncated_ns, profile->sampled_ns));
    if (profile->frozen_ns)
        say("%.1f%% lacks virtual threads' outer frames, which could not be read safely",
            percent(profile->frozen_ns, profile->sampled_ns));
    if (facts->has_coarse_jvm &&
        profile->compiled_ns > MAX(profile->sampled_ns / 10, LEAST_TIME_SHOWN_NS))
        say("for exact lines and inlined methods, start java with "
            "-XX:+UnlockDiagnosticVMOptions -XX:+DebugNonSafepoints");
}

static void print_hottest(const struct cpu_profile *profile)
{
    for (size_t i = 0; i < MIN(profile->function_count, HOTTEST_SHOWN); i++) {
        const struct cpu_function *function = &profile->functions[i];
        if (!function->self_ns)
            break;
        if (!i)
            say_more("    self   total  function");
        struct buffer name = { 0 };
        add_short_name(&name, function->name, strlen(function->name));
        say_more("  %5.1f%%  %5.1f%%  %s  (%s)", percent(function->self_ns, profile->sampled_ns),
                 percent(function->total_ns, profile->sampled_ns), buffer_text(&name),
                 function->class_name);
        buffer_free(&name);
    }
}

static void print_advice(const struct cpu_profile *profile)
{
    uint64_t kernel_ns = 0;
    uint64_t unknown_ns = 0;
    for (const struct cpu_function *each = profile->functions;
         each < profile->functions + profile->function_count; each++) {
        if (text_equal(each->class_name, "<unknown>"))
            unknown_ns += each->self_ns;
        else if (text_equal(each->class_name, "<kernel>") && !text_equal(each->name, SYSTEM_TIME))
            kernel_ns += each->self_ns;
    }
    if (unknown_ns > MAX(profile->sampled_ns / 10, LEAST_TIME_SHOWN_NS))
        say("[unknown] is generated code; its runtime must write a perf map, as with node "
            "--perf-basic-prof");
    if (kernel_ns > MAX(profile->sampled_ns / 4, LEAST_TIME_SHOWN_NS))
        say("to charge the kernel's time to its callers, view with --filter '[kernel]::*'");
}

static void print_wait(const struct wait_profile *profile, const struct wait_rows *rows)
{
    const struct wait_row *top = BUFFER_ITEMS(&rows->all, struct wait_row);
    if (rows->group_ns[GROUP_STALLS] <= MAX(profile->cpu_ns, LEAST_TIME_SHOWN_NS))
        return;
    struct buffer name = { 0 };
    wait_add_function(&name, profile, top->cause.function);
    if (top->target_count == 1 && *top->heaviest->target)
        buffer_printf(&name, ", on %s", top->heaviest->target);
    say("waiting outweighs CPU time, most of all %s, %.3f s in %s; see 'flyrec view waits'",
        wait_kind_names[top->cause.kind], seconds(top->ns), buffer_text(&name));
    buffer_free(&name);
}

/* A failure to read has been told already. */
static void print_biggest_wait(struct input *input)
{
    struct wait_profile profile = { 0 };
    struct wait_rows rows = { 0 };
    struct error error;
    if (!wait_profile_read(&profile, input, &(struct selection){ 0 }, &error) &&
        wait_rows_make(&rows, &profile))
        print_wait(&profile, &rows);
    wait_rows_free(&rows);
    wait_profile_free(&profile);
}

static void print_growth(struct input *input)
{
    struct heap_profile profile = { .table.marks_gaps = true };
    struct selection selection = { 0 };
    struct buffer text = { 0 };
    struct error error;
    if (!selection_prepare(&selection, input, &error) &&
        !heap_profile_read(&profile, input, &selection, &error)) {
        if (heap_add_main_growth(&text, &profile))
            say("memory grows, most of all %s; see 'flyrec view leaks'", buffer_text(&text));
        else
            say("for the memory, see 'flyrec view allocations' and 'flyrec view leaks'");
    }
    buffer_free(&text);
    selection_free(&selection);
    heap_profile_free(&profile);
}

static void print_profile(const char *const *paths, size_t count, const struct run_outcome *outcome)
{
    struct input input = { 0 };
    struct cpu_profile profile;
    struct process_list facts = { 0 };
    struct error error;
    int failure = 0;
    for (size_t i = 0; i < count && !failure; i++)
        failure = input_add(&input, paths[i], &error);
    if (failure || process_list_read(&facts, &input, &error) ||
        cpu_profile_read(&profile, &input, &error)) {
        say("%s", error.text);
    } else {
        print_deaths(&facts, outcome->command_pid);
        print_crashes(&facts, &input, count == 1 ? paths[0] : "FILE");
        print_totals(&profile, &facts, outcome);
        print_biggest_wait(&input);
        if (outcome->has_allocations)
            print_growth(&input);
        print_hottest(&profile);
        print_advice(&profile);
        if (profile.samples && count == 1)
            say("for the whole overview: flyrec view %s", paths[0]);
        cpu_profile_free(&profile);
    }
    process_list_free(&facts);
    input_free(&input);
}

static void print_file(const char *path)
{
    struct stat status;
    char size[UNITS_TEXT_SIZE];
    if (stat(path, &status) == 0 && S_ISREG(status.st_mode))
        say("wrote %s (%s)", path, size_format((uint64_t)status.st_size, " ", size));
    else
        say("wrote %s", path);
}

static void print_survivors(const struct run *run)
{
    size_t count = 0;
    for (const struct dict_entry *pid = run->lists[RUN_SURVIVORS].first; pid; pid = pid->next) {
        char path[PATH_MAX];
        run_output_path(path, run->pattern, strtoull(pid->key, NULL, 10), true);
        if (count++ < SURVIVORS_SHOWN)
            say("process %s is still running; it keeps recording, and writes %s when it exits",
                pid->key, path);
    }
    if (count > SURVIVORS_SHOWN)
        say("so do %zu more processes", count - SURVIVORS_SHOWN);
}

static void print_notices(const struct run *run, const char *told)
{
    const struct dict *messages = &run->lists[RUN_MESSAGES];
    for (const struct dict_entry *message = messages->first; message; message = message->next)
        if (!text_equal(message->key, told))
            say("%s", message->key);
    size_t count = 0;
    for (const struct dict_entry *note = run->lists[RUN_NOTES].first; note; note = note->next)
        if (!dict_find(messages, note->key, strlen(note->key)) && count++ < NOTES_SHOWN)
            say("%s", note->key);
    if (count > NOTES_SHOWN)
        say("there are %zu more such notices", count - NOTES_SHOWN);
    uint64_t deleted = run->ledger->deleted_processes;
    if (deleted)
        say("lost the deleted data of %" PRIu64 " process%s", deleted, deleted == 1 ? "" : "es");
    unsigned deaths = run->ledger->dead_collectors;
    if (deaths)
        say("the collector died %u time%s and was replaced; samples of waiting threads may be "
            "missing",
            deaths, deaths == 1 ? "" : "s");
}

/* A notice tells of something that is missing, unless that is only a name. */
static bool has_noticed_gap(const struct run *run)
{
    const struct dict_entry *message = run->lists[RUN_MESSAGES].first;
    while (message && text_starts_with(message->key, "some frames have no names"))
        message = message->next;
    return message != NULL;
}

static void print_outputs(const struct run *run, const struct child *child)
{
    const struct ledger *ledger = run->ledger;
    const struct dict *outputs = &run->lists[RUN_OUTPUTS];
    if (outputs->count > 1)
        say("wrote %zu files, %s", outputs->count, run->pattern);
    else
        print_file(outputs->first->key);
    if (ledger->merged_processes > 1)
        say("it merges %" PRIu64 " processes", ledger->merged_processes);
    bool dropped_old = ledger->dropped_old && !run->idle;
    if (dropped_old)
        say("only the latest data is kept; see --maxage and --maxsize");

    bool is_whole = !ledger->dropped_old && !run->is_partial && !ledger->stopped_at;
    struct run_outcome outcome = { .kernel_ns = is_whole ? child->cpu_ns : 0,
                                   .command_pid = (uint64_t)child->pid,
                                   .has_allocations = run->has_allocations,
                                   .has_unrecorded = run->lists[RUN_NOTES].count };
    outcome.has_gaps = outcome.has_unrecorded || has_noticed_gap(run) || dropped_old ||
                       ledger->has_lost || ledger->dead_collectors || ledger->deleted_processes ||
                       ledger->unwritten_processes;
    struct buffer paths = { 0 };
    for (const struct dict_entry *output = outputs->first; output; output = output->next)
        if (!output_is_special(output->key))
            buffer_add(&paths, (const void *)&(const char *){ output->key }, sizeof(const char *));
    if (paths.size)
        print_profile(BUFFER_ITEMS(&paths, const char *), BUFFER_COUNT(&paths, const char *),
                      &outcome);
    buffer_free(&paths);
}

static void print_ending(const char *name, int status)
{
    if (WIFSIGNALED(status))
        say("%s was killed by signal %d (SIG%s)%s", name, WTERMSIG(status),
            signal_name(WTERMSIG(status)), WCOREDUMP(status) ? ", and dumped core" : "");
    else if (WEXITSTATUS(status))
        say("%s exited with status %d", name, WEXITSTATUS(status));
}

void run_summary_print(const struct run *run, const struct child *child, const char *command_name)
{
    print_ending(command_name, child->status);
    print_notices(run, "");
    print_survivors(run);
    if (run->lists[RUN_OUTPUTS].count)
        print_outputs(run, child);
    else if (!run->idle && (run->lists[RUN_NOTES].count || run->ledger->has_lost))
        say("nothing was recorded");
    else if (!run->idle && !run->ledger->unwritten_processes)
        say("nothing was recorded: %s ended before its recording began", command_name);
    watch_print_summary(&run->ledger->watch, &run->watch->server);
}

void run_summary_print_attached(const struct run *run, int wait_status, const char *told)
{
    char name[32];
    snprintf(name, sizeof name, "process %d", run->target.pid);
    print_ending(name, wait_status);
    print_notices(run, told);
    if (run->lists[RUN_OUTPUTS].count)
        print_outputs(run, &(struct child){ .pid = (pid_t)run->target.id.pid });
    else if (!run->ledger->unwritten_processes)
        say("nothing was recorded");
    watch_print_summary(&run->ledger->watch, &run->watch->server);
}

void run_summary_print_file(const char *path)
{
    print_file(path);
    if (!output_is_special(path))
        print_profile(&path, 1, &(struct run_outcome){ 0 });
}
