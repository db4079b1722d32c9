#include "tools/collector/outsider.h"

#include "base/text.h"
#include "event_types/system.h"
#include "libc/libc.h"
#include "proc/command_line.h"
#include "protocol/run.h"
#include "protocol/run_patterns.h"
#include "subject/cpu_usage.h"
#include "subject/wall_clock.h"
#include "tools/outside/access.h"

#include <errno.h>
#include <stdio.h>

static const char *program_of(const struct outsider *outsider)
{
    return outsider->sampled.remote.program ? outsider->sampled.remote.program : "";
}

static void read_command_line(struct outsider *outsider)
{
    char path[PROC_PATH_SIZE];
    struct buffer line = { 0 };
    process_path(path, sizeof path, outsider->pid, "cmdline");
    if (command_line_read(&line, outsider->pid, path) && line.size)
        text_copy(outsider->command_line, sizeof outsider->command_line, buffer_text(&line));
    else if (!outsider->command_line[0])
        text_copy(outsider->command_line, sizeof outsider->command_line, program_of(outsider));
    buffer_free(&line);
}

void outsider_look(struct outsider *outsider, bool is_new)
{
    char path[PROC_PATH_SIZE];
    stat(process_path(path, sizeof path, outsider->pid, "exe"), &outsider->program);
    remote_space_reread(&outsider->sampled.remote);
    if (outsider->has_account)
        return;
    outsider->has_account = true;
    outsider->since_ns = clock_monotonic_ns();
    sampled_process_begin(&outsider->sampled, is_new);
}

/* The subject would tell only of a process that still runs when its chunk begins. */
static void tell_of_program(struct outsider *outsider)
{
    struct member *member = outsider->member;
    subject_emit(
        &member->subject, BUILTIN_PROCESS,
        &(struct process_information){ (int64_t)outsider->id.pid,
                                       outsider->parent_pid,
                                       program_of(outsider),
                                       { outsider->command_line, strlen(outsider->command_line) },
                                       spool_process_start_ms(&member->spool),
                                       FLYREC_VERSION });
}

void outsider_tell_of_failure(const struct outsider *outsider)
{
    int failure = outsider->events_failure;
    struct error error;
    if (!outsider->member || !outsider->member->subject.sample_period_ns || !failure ||
        failure == -ENOTSUP || outsider->member->notices >> NOTICE_NO_OUTSIDE_SAMPLES & 1)
        return;
    /* Perf events may be allowed, but not for this process. */
    if (perf_events_probe(0) || !access_check(outsider->pid, &(struct process_id){ 0 }, &error) ||
        error.code == ESRCH)
        access_explain_perf(failure, &error);
    error_format(&error, 0, false, NO_CPU_SAMPLES "%s", error.text);
    subject_notice(&outsider->member->subject, NOTICE_NO_OUTSIDE_SAMPLES, error.text, 0);
}

static void tell_of_limits(const struct outsider *outsider, const struct run *run)
{
    struct subject *subject = &outsider->member->subject;
    struct error text;
    outsider_tell_of_failure(outsider);
    if (mappings_have_file(&outsider->sampled.remote.mappings, "libjvm.so"))
        subject_notice(
            subject, NOTICE_RUNTIME,
            "a JVM is recorded from outside, so its Java frames have no names; attach to "
            "it by its own pid",
            0);
    error_format(&text, 0, false, "--alloc sees nothing of %s, which is recorded from outside",
                 program_of(outsider));
    if (run->has_allocations)
        subject_notice(subject, NOTICE_ALLOCATOR, text.text, 0);
}

/* Its member from before the exec, if it only captured then; or else its parent's. */
static struct member *find_origin(const struct outsider *outsider, struct outsider_keeper keeper)
{
    struct member *former = roster_find(keeper.roster, outsider->id.pid, outsider->id.namespace);
    return former ? former : keeper.parent ? keeper.parent->member : NULL;
}

static int make_member(struct outsider *outsider, struct outsider_keeper keeper)
{
    struct roster *roster = keeper.roster;
    int pidfd = fcntl(outsider->pidfd, F_DUPFD_CLOEXEC, 0);
    bool runs = access_is_running(outsider->pid, &outsider->id);
    struct outside_member facts = { outsider->id,
                                    runs ? outsider->pid : 0,
                                    outsider->parent_pid,
                                    outsider->command_line,
                                    outsider->since_ns,
                                    outsider->sampled.base_ns,
                                    .is_command = outsider->pid == *roster->run.command_pid,
                                    .is_forked = outsider->is_forked };
    struct member *member;
    int failure =
        roster->room > 0 || facts.is_command ? member_make(&roster->run, &facts, &member) : -EMFILE;
    if (failure) {
        file_close(pidfd);
        return failure;
    }
    member->pidfd = pidfd;
    member->engine = !outsider->events_failure              ? "perf"
                     : outsider->events_failure == -ENOTSUP ? "ptrace"
                                                            : "none";
    struct member *origin = find_origin(outsider, keeper);
    if (member_adopt(member, origin) != ADOPTED) {
        member_free(member);
        return -EBUSY;
    }
    if (origin && !origin->is_outside) {
        roster_release(roster, origin);
        outsider->was_member = true;
        if (runs)
            attach_server_tend(&member->server);
    }
    roster_enlist(roster, member);
    outsider->member = member;
    return 0;
}

void outsider_adopt(struct outsider *outsider, struct outsider_keeper keeper)
{
    if (outsider->member || outsider->state != OUTSIDER_RECORDED)
        return;
    int failure = make_member(outsider, keeper);
    if (failure) {
        struct error why;
        error_format(&why, -failure, true, "needs files of the collector's");
        run_tell_unrecorded(program_of(outsider), why.text);
        outsider->state = OUTSIDER_PASSED;
        return;
    }
    outsider->sampled.spool = &outsider->member->spool;
    outsider->sampled.remote.space.code = outsider->member->source.code;
    tell_of_program(outsider);
    tell_of_limits(outsider, keeper.run);
}

static void pass_over(struct outsider *outsider, struct outsider_keeper keeper)
{
    outsider->state = OUTSIDER_PASSED;
    keeper.roster->wants_review |=
        outsider->was_member || outsider->pid == *keeper.roster->run.command_pid;
    outsider_let_go(outsider, keeper);
    remote_space_forget(&outsider->sampled.remote);
}

void outsider_record(struct outsider *outsider, struct outsider_keeper keeper)
{
    const char *patterns = keeper.run->target.pid ? NULL : getenv(RUN_SKIP_VARIABLE);
    read_command_line(outsider);
    if (patterns && run_skips(patterns, program_of(outsider))) {
        run_tell_unrecorded(program_of(outsider), "matches --skip");
        pass_over(outsider, keeper);
        return;
    }
    outsider->state = OUTSIDER_RECORDED;
    if (!outsider->has_account) {
        outsider->has_account = true;
        outsider->since_ns = clock_monotonic_ns();
        sampled_process_begin(&outsider->sampled, false);
    }
    if (!outsider->member)
        return;
    wall_clock_flush(&outsider->member->subject, false);
    wall_clock_forget(&outsider->member->subject);
    tell_of_program(outsider);
    tell_of_limits(outsider, keeper.run);
}

/* The kernel maps the vDSO after the loader, and glibc's loader maps what is preloaded before libc.
 */
void outsider_decide(struct outsider *outsider, struct outsider_keeper keeper)
{
    const struct mappings *mappings = &outsider->sampled.remote.mappings;
    if (outsider->state != OUTSIDER_UNDECIDED || !mappings_have_file(mappings, "[vdso]"))
        return;
    bool has_glibc_loader =
        mappings_have_file(mappings, "ld-linux") || mappings_have_file(mappings, "ld-2.");
    if (!keeper.run->target.pid && has_glibc_loader && mappings_have_file(mappings, "libflyrec"))
        pass_over(outsider, keeper);
    else if (keeper.run->target.pid || !has_glibc_loader ||
             mappings_have_file(mappings, LIBC_FILE_PREFIX) ||
             mappings_have_file(mappings, "libc-2."))
        outsider_record(outsider, keeper);
}

/* A parent with a recorder in it tells of its children itself, and the launcher of its command.
 * What came before an attach is left out. */
static void tell_of_end(const struct outsider *outsider, struct member *member,
                        struct outsider_keeper keeper, uint64_t used_ns)
{
    int status = access_wait_status(outsider->pid, &outsider->id, outsider->pidfd);
    if (!keeper.run->target.pid && (!keeper.parent || keeper.parent->state == OUTSIDER_PASSED))
        return;
    struct child_end end =
        child_end_of((int)outsider->id.pid, MAX(status, 0), &(struct rusage){ 0 });
    end.status = status < 0 ? -1 : end.status;
    end.systemTime = (uint64_t)((double)used_ns * outsider->sampled.system_share);
    end.userTime = used_ns - end.systemTime;
    subject_emit(&member->subject, BUILTIN_CHILD_END, &end);
}

void outsider_let_go(struct outsider *outsider, struct outsider_keeper keeper)
{
    outsider_adopt(outsider, keeper);
    struct member *member = outsider->member;
    uint64_t used_ns = outsider->has_account ? sampled_process_end(&outsider->sampled) : 0;
    outsider->has_account = false;
    outsider->member = NULL;
    outsider->sampled.remote.space.code = NULL;
    if (!member)
        return;
    outsider->let_go_ns = MIN(clock_monotonic_ns(), wall_clock_due_ns(&member->subject));
    struct cpu_usage usage = cpu_usage_take(&member->spool, used_ns, 0);
    if (usage.used)
        subject_emit(&member->subject, BUILTIN_CPU_TIME_USAGE, &usage);
    bool runs = access_is_running(outsider->pid, &outsider->id);
    if (!runs)
        tell_of_end(outsider, member, keeper,
                    used_ns -
                        (keeper.run->target.pid ? MIN(outsider->sampled.base_ns, used_ns) : 0));
    /* Its files may be in a root that only its relatives still lead to. */
    if (!runs && outsider->sampled.remote.relative_pid)
        member->modules.pid = outsider->sampled.remote.relative_pid;
    member->has_ended = true;
    outsider->reported_ns = used_ns;
    roster_release(keeper.roster, member);
}
