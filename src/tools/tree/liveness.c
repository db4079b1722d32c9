#include "tools/tree/liveness.h"

#include "base/heap.h"
#include "base/text.h"
#include "proc/threads.h"
#include "repository/recovery.h"
#include "spool/process_dir.h"

#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

bool liveness_is_exiting(int folder)
{
    uint64_t first;
    uint64_t end;
    process_dir_find_spools(&(struct listing){ .fd = folder }, &first, &end);
    struct spool *spool = heap_alloc(sizeof *spool);
    bool exiting = spool && end && recovery_open_spool(folder, end - 1, false, spool, NULL) == 0 &&
                   spool->header->exiting;
    if (spool)
        spool_close(spool);
    heap_free(spool);
    return exiting;
}

/* In another pid namespace the process has another pid, but the same start time. Its siblings
 * may have that too. */
static int find_in_other_namespace(const struct process_id *process)
{
    struct listing listing = { .fd = file_open_folder(AT_FDCWD, "/proc") };
    struct process_id seen = *process;
    bool runs = false;
    for (const char *name; !runs && (name = listing_next(&listing));) {
        char path[64];
        struct stat namespace;
        if (!text_read_number(&name, &seen.pid))
            continue;
        snprintf(path, sizeof path, "%" PRIu64 "/ns/pid", seen.pid);
        runs = fstatat(listing.fd, path, &namespace, 0) == 0 &&
               namespace.st_ino == process->namespace && process_is_running(&seen) &&
               (uint64_t)thread_own_id((int)seen.pid, (int)seen.pid) == process->pid;
    }
    file_close(listing.fd);
    return runs ? (int)seen.pid : 0;
}

struct process_id liveness_identify(int pid, const struct process_id *launcher)
{
    return (struct process_id){ (uint64_t)pid, process_read_stat_number(pid, STAT_START),
                                launcher->namespace };
}

/* A process that has no /proc knows only its pid. Whatever has that and is not older than the run
 * is taken for it. */
static bool has_likely_owner(int pid, const struct process_id *launcher)
{
    struct process_id owner = liveness_identify(pid, launcher);
    if (!owner.start)
        return kill(pid, 0) == 0 || errno == EPERM;
    return owner.start >= launcher->start && process_is_running(&owner);
}

int liveness_find(const struct process_id *process, const struct process_id *launcher)
{
    int pid = process->pid <= INT_MAX ? (int)process->pid : 0;
    if (!pid)
        return 0;
    if (!process->start || !launcher->start)
        return has_likely_owner(pid, launcher) ? pid : 0;
    if (process->namespace != launcher->namespace)
        return find_in_other_namespace(process);
    return process_is_running(process) ? pid : 0;
}
