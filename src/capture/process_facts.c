#include "capture/process_facts.h"

#include "capture/builtin.h"
#include "capture/commit.h"
#include "capture/process_spool.h"
#include "capture/thread.h"
#include "event_types/scribe.h"
#include "event_types/system.h"
#include "proc/process.h"
#include "protocol/outside_request.h"

#include <sys/wait.h>

LARGE_STATIC static char command_line[MAX_STRING_BYTES];
static size_t command_line_size;

void process_facts_keep_arguments(int count, char *const *arguments)
{
    command_line_size =
        command_line_join(command_line, sizeof command_line, (size_t)MAX(count, 0), arguments);
}

/* A new process runs nearly all the time until it gets here, so its CPU time is its age. */
static uint64_t estimate_start_ns(uint64_t start)
{
    uint64_t used_ns = clock_cpu_ns(CLOCK_PROCESS_CPUTIME_ID);
    uint64_t now_ns = clock_monotonic_ns();
    uint64_t since_boot_ns = clock_read_ns(CLOCK_BOOTTIME);
    uint64_t oldest_ns = since_boot_ns - MIN(start * STAT_STEP_NS, since_boot_ns);
    uint64_t youngest_ns = oldest_ns - MIN(STAT_STEP_NS, oldest_ns);
    uint64_t age_ns = start ? MIN(MAX(used_ns, youngest_ns), oldest_ns) : used_ns;
    return now_ns - MIN(age_ns, now_ns - 1);
}

void process_facts_begin(struct spool *spool, uint64_t start)
{
    spool->header->start_ns = estimate_start_ns(start);
    log_program(spool, (int)sys_call(SYS_getppid), command_line, command_line_size);
}

uint64_t process_facts_silenced(void)
{
    return (uint64_t)!event_is_enabled(builtin_event(BUILTIN_PROCESS)) << SILENCED_PROCESS |
           (uint64_t)!event_is_enabled(builtin_event(BUILTIN_CHILD_END)) << SILENCED_CHILD_END |
           (uint64_t)!event_is_enabled(builtin_event(BUILTIN_CPU_TIME_USAGE))
               << SILENCED_CPU_TIME_USAGE;
}

void process_facts_end(const int *status)
{
    struct spool *spool = process_spool_if_made();
    struct rusage usage = { 0 };
    if (!spool || sys_call(SYS_getrusage, RUSAGE_SELF, &usage) < 0)
        return;
    struct spool_ending *ending = &spool->header->ending;
    ending->user_ns = timeval_to_ns(usage.ru_utime);
    ending->system_ns = timeval_to_ns(usage.ru_stime);
    ending->peak_bytes = (uint64_t)usage.ru_maxrss * KIB;
    ending->wait_status = status ? W_EXITCODE(*status & 0xff, 0) : -1;
    ticks_check_counter();
    /* Pairs with the loads of `ticks` in end_events.c. */
    atomic_store_explicit(&ending->ticks, ticks_now(), memory_order_release);
}

void process_facts_child_reaped(int pid, int wait_status, const struct rusage *usage)
{
    struct child_end end = child_end_of(pid, wait_status, usage);
    commit_builtin(builtin_event(BUILTIN_CHILD_END), &end);
}

void process_facts_start_unrecorded(int child, const char *line)
{
    struct unrecorded_program program = { child ? child : sys_pid(),
                                          child ? sys_pid() : sys_call(SYS_getppid), line };
    struct event *event = builtin_event(BUILTIN_UNRECORDED_PROGRAM);
    if (event_is_enabled(event) && (!process_is_vfork_child() || thread_attach_in_vfork_child()))
        commit_builtin(event, &program);
}
