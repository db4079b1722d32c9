#include "tools/tree/census.h"

#include "attach/children.h"
#include "base/clock.h"
#include "base/heap.h"
#include "base/map.h"
#include "base/text.h"
#include "protocol/run_notes.h"
#include "spool/process_dir.h"
#include "tools/merge/merge_checkpoint.h"
#include "tools/tree/liveness.h"

#include <errno.h>
#include <poll.h>
#include <sys/file.h>
#include <sys/resource.h>
#include <unistd.h>

/* Both hold pointers, and last for one update. */
struct index {
    struct map folders;   /* By the hash of the entry. */
    struct map processes; /* By the hash of the id. */
    bool found_new;
    bool has_doubts; /* An entry may yet become a process's folder. */
};

static bool is_link(const char *entry)
{
    return text_ends_with(entry, PROCESS_DIR_LINK_SUFFIX);
}

static void close_folder(struct census_folder *folder)
{
    file_close(folder->fd);
    free(folder->path);
    folder->fd = -1;
    folder->path = NULL;
}

/* Anyone can make a folder that looks like part of the run. So another user's folder is trusted
 * only if we are root, since only then can the run's processes change user. */
static bool open_folder(struct census_folder *folder, struct process_id *process)
{
    struct stat link;
    struct stat status;
    bool linked = is_link(folder->entry);
    folder->path = linked ? realpath(folder->entry, NULL) : strdup(folder->entry);
    if (!folder->path && errno == ENOENT)
        unlink(folder->entry);
    folder->fd = folder->path ? file_open_folder(AT_FDCWD, folder->path) : -1;
    uid_t user = geteuid();
    if (folder->fd >= 0 && fstat(folder->fd, &status) == 0 && (!user || status.st_uid == user) &&
        (!linked || (lstat(folder->entry, &link) == 0 &&
                     (link.st_uid == status.st_uid || link.st_uid == user))) &&
        process_dir_read_id(folder->fd, process))
        return true;
    close_folder(folder);
    return false;
}

static uint64_t hash_id(const struct process_id *id)
{
    return hash_bytes(id, sizeof *id);
}

static bool has_exited(int pidfd)
{
    return poll(&(struct pollfd){ pidfd, POLLIN, 0 }, 1, 0) > 0;
}

static void stop_watching(struct census_process *process)
{
    file_close(process->pidfd);
    process->pidfd = -1;
    process->visible_pid = 0;
    process->ended_ns = clock_monotonic_ns();
}

/* It is looked for twice, since its pid may have gone to another before the pidfd was opened. */
static void watch(const struct census *census, struct census_process *process)
{
    const struct process_id *launcher = &census->run->launcher;
    int pid = liveness_find(&process->id, launcher);
    process->visible_pid = pid;
    process->pidfd = pid ? (int)sys_call(SYS_pidfd_open, pid, 0) : -1;
    /* One without is looked for in /proc, which only costs time. */
    if (process->pidfd >= 0 && (uint64_t)process->pidfd > sys_limit(RLIMIT_NOFILE) / 2) {
        file_close(process->pidfd);
        process->pidfd = -1;
    }
    if (!pid || (liveness_find(&process->id, launcher) != pid || has_exited(process->pidfd)))
        stop_watching(process);
}

static struct census_process *add_process(struct census *census, struct index *index,
                                          const struct process_id *id)
{
    struct census_process *process = (void *)map_get(&index->processes, hash_id(id));
    if (process || !(process = heap_alloc(sizeof *process)))
        return process;
    process->id = *id;
    watch(census, process);
    *(census->last ? &census->last->next : &census->first) = process;
    census->last = process;
    map_put(&index->processes, hash_id(id), (uintptr_t)process);
    index->found_new = true;
    return process;
}

static void add_folder(struct census *census, struct index *index, const char *entry, uint64_t hash)
{
    struct census_folder *folder = heap_alloc(sizeof *folder + strlen(entry) + 1);
    index->has_doubts |= !folder;
    if (!folder)
        return;
    text_copy(folder->entry, strlen(entry) + 1, entry);
    folder->hash = hash;
    folder->was_listed = true;
    struct process_id id;
    bool is_process = open_folder(folder, &id) && hash_id(&id) != hash_id(&census->run->launcher);
    struct stat status = { 0 };
    fstatat(folder->fd, PROCESS_DIR_ID_FILE, &status, AT_SYMLINK_NOFOLLOW);
    folder->made_ns =
        timespec_to_ns(status.st_mtim) + (strstr(entry, PROCESS_DIR_OUTSIDE_SUFFIX) != NULL);
    close_folder(folder);
    struct census_process *process = is_process ? add_process(census, index, &id) : NULL;
    if (!process) {
        index->has_doubts = true;
        heap_free(folder);
        return;
    }
    struct census_folder **link = &process->folders;
    while (*link && (*link)->made_ns <= folder->made_ns)
        link = &(*link)->next;
    folder->next = *link;
    *link = folder;
}

static void list_folder(struct census *census, struct index *index, const char *path)
{
    struct listing listing = { .fd = file_open_folder(AT_FDCWD, path) };
    uint64_t path_hash = hash_bytes(path, strlen(path));
    const char *merged = text_base_name(census->run->ledger->merged_path);
    bool has_notes = false;
    for (const char *name; (name = listing_next(&listing));) {
        uint64_t hash = hash_pair(path_hash, hash_bytes(name, strlen(name)));
        struct census_folder *known = (void *)map_get(&index->folders, hash);
        char entry[PATH_MAX];
        if (known)
            known->was_listed = true;
        else if (text_ends_with(name, RUN_NOTE_SUFFIX))
            has_notes = true;
        else if (text_is_digit(name[0]) && !text_equal(name, merged) &&
                 path_resolve(entry, path, name))
            add_folder(census, index, entry, hash);
    }
    file_close(listing.fd);
    if (has_notes) {
        run_take_notes(path, &census->run->lists[RUN_NOTES]);
        run_save_lists(census->run);
    }
}

/* Forgets the folders that were not listed, and the ended processes that then have none. */
static void prune(struct census *census)
{
    census->last = NULL;
    for (struct census_process **link = &census->first, *process; (process = *link);) {
        for (struct census_folder **at = &process->folders, *folder; (folder = *at);) {
            if (folder->was_listed) {
                at = &folder->next;
                continue;
            }
            *at = folder->next;
            census->stamp = 0;
            watched_close(&folder->watched);
            heap_free(folder);
        }
        if (process->folders || process->visible_pid) {
            census->last = process;
            link = &process->next;
            continue;
        }
        *link = process->next;
        file_close(process->pidfd);
        if (process->jvm_claim)
            file_close(process->jvm_claim);
        heap_free(process);
    }
}

static void notice_endings(const struct census *census)
{
    struct buffer waits = { 0 };
    for (struct census_process *each = census->first; each; each = each->next)
        buffer_add(&waits, &(struct pollfd){ each->pidfd, POLLIN, 0 }, sizeof(struct pollfd));
    struct pollfd *wait = BUFFER_ITEMS(&waits, struct pollfd);
    bool polled = !waits.failed && poll(wait, BUFFER_COUNT(&waits, struct pollfd), 0) >= 0;
    size_t at = 0;
    for (struct census_process *each = census->first; each; each = each->next, at++)
        if (polled && each->pidfd >= 0
                ? wait[at].revents != 0
                : each->visible_pid && !liveness_find(&each->id, &census->run->launcher))
            stop_watching(each);
    buffer_free(&waits);
}

/* Changes with the entries of the run's folders. 0 while one has changed so lately that the next
 * change could get the same time. */
static uint64_t stamp_of(const struct run_folders *folders)
{
    uint64_t stamp = 1;
    for (const struct dict_entry *path = folders->paths.first; path; path = path->next) {
        struct stat status = { 0 };
        stat(path->key, &status);
        if (timespec_to_ns(status.st_ctim) + NS_PER_S > clock_wall_ns())
            return 0;
        stamp = hash_pair(stamp, timespec_to_ns(status.st_ctim));
    }
    return stamp;
}

/* Endings are noticed before the listing, so that it has every folder of an ended process. */
bool census_update(struct census *census, bool thorough)
{
    const struct run *run = census->run;
    prune(census);
    notice_endings(census);
    dict_intern(&census->folders.paths, run->folder, strlen(run->folder));
    if (thorough || run_folders_are_due(&census->folders))
        run_folders_search(&census->folders, run->temporary, text_base_name(run->folder));
    uint64_t stamp = stamp_of(&census->folders);
    if (stamp && stamp == census->stamp && !thorough)
        return false;

    struct index index = { 0 };
    for (struct census_process *each = census->first; each; each = each->next) {
        map_put(&index.processes, hash_id(&each->id), (uintptr_t)each);
        for (struct census_folder *folder = each->folders; folder; folder = folder->next)
            folder->was_listed = !map_put(&index.folders, folder->hash, (uintptr_t)folder);
    }
    for (const struct dict_entry *path = census->folders.paths.first; path; path = path->next)
        list_folder(census, &index, path->key);
    prune(census);
    census->stamp = index.has_doubts ? 0 : stamp;
    map_free(&index.folders);
    map_free(&index.processes);
    return index.found_new;
}

void census_add_listeners(struct census *census)
{
    struct index index = { 0 };
    for (struct census_process *each = census->first; each; each = each->next)
        map_put(&index.processes, hash_id(&each->id), (uintptr_t)each);
    struct buffer pids = { 0 };
    int pid = census->run->ledger->command_pid;
    buffer_add(&pids, &pid, pid ? sizeof pid : 0);
    for (size_t i = 0; i < BUFFER_COUNT(&pids, int); i++) {
        pid = BUFFER_ITEMS(&pids, int)[i];
        children_list(pid, &pids);
        struct process_id id = liveness_identify(pid, &census->run->launcher);
        if (children_listens(pid))
            add_process(census, &index, &id);
    }
    buffer_free(&pids);
    map_free(&index.processes);
}

bool census_open(struct census_process *process)
{
    for (struct census_folder *folder = process->folders; folder; folder = folder->next) {
        struct process_id id;
        if (folder->was_listed && open_folder(folder, &id) && hash_id(&id) == hash_id(&process->id))
            continue;
        /* The next update takes a new look at whatever has this name now. */
        folder->was_listed = false;
        census_close(process);
        return false;
    }
    return process->folders != NULL;
}

void census_close(struct census_process *process)
{
    for (struct census_folder *folder = process->folders; folder; folder = folder->next)
        close_folder(folder);
}

/* A free lock alone proves nothing: nobody holds it during an exec or just after a fork. */
bool census_lock_if_ended(struct census *census, struct census_process *process)
{
    const struct run *run = census->run;
    bool has_detached = run->target.pid && run->ledger->command_has_ended;
    if (process->visible_pid && (has_detached || has_exited(process->pidfd) ||
                                 !liveness_find(&process->id, &run->launcher)))
        stop_watching(process);
    uint64_t seen_ns = run->ledger->outside_seen_ns;
    if (process->visible_pid || (seen_ns && seen_ns < process->ended_ns))
        return false;
    for (struct census_folder *folder = process->folders; folder; folder = folder->next)
        if (flock(folder->fd, LOCK_EX | LOCK_NB))
            return false;
    return true;
}

void census_remove(struct census_process *process)
{
    for (struct census_folder *folder = process->folders; folder; folder = folder->next) {
        merge_checkpoint_remove_folder(folder->fd, folder->path);
        if (is_link(folder->entry))
            unlink(folder->entry);
        folder->was_listed = false;
    }
}

bool census_is_command(const struct census *census, const struct census_process *process)
{
    if (census->run->target.pid)
        return hash_id(&process->id) == hash_id(&census->run->target.id);
    return process->id.pid == (uint64_t)census->run->ledger->command_pid &&
           process->id.namespace == census->run->launcher.namespace;
}

void census_free(struct census *census)
{
    for (struct census_process *each = census->first; each; each = each->next) {
        stop_watching(each);
        for (struct census_folder *folder = each->folders; folder; folder = folder->next)
            folder->was_listed = false;
    }
    prune(census);
    dict_free(&census->folders.paths);
}
