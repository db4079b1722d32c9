#include "tools/tree/process_chunks.h"

#include "base/text.h"
#include "repository/recovery.h"
#include "tools/merge/jvm_join.h"
#include "tools/remote/identity.h"
#include "tools/remote/remote_code.h"
#include "tools/watch/watcher.h"

#include <errno.h>

enum { NOBODY = 65534 };

void process_chunks_note_losses(struct process_tree *tree, bool dropped_old, size_t damaged_chunks)
{
    tree->run->ledger->dropped_old |= dropped_old;
    tree->run->ledger->has_lost |= damaged_chunks > 0;
    if (damaged_chunks)
        run_add(tree->run, RUN_MESSAGES, "some chunks were damaged, so events may be missing");
}

/* What the perf map of an ended process names, if it left one. */
static struct remote_code *find_code(const struct process_tree *tree,
                                     const struct census_process *process)
{
    struct stat folder;
    if (process->visible_pid || process->id.namespace != tree->run->launcher.namespace ||
        fstat(process->folders->fd, &folder))
        return NULL;
    int pid = (int)process->id.pid;
    return remote_code_new(
        &(struct remote_code_spec){ pid, pid, folder.st_uid, .has_ended = true });
}

/* A spool names the files to read, so a root collector reads them as the user who made its entry in
 * the run. */
static void assume_maker(const struct census_folder *folder, struct identity *maker)
{
    char parent[PATH_MAX];
    struct stat status;
    text_copy(parent, (size_t)(text_base_name(folder->entry) - folder->entry), folder->entry);
    if (lstat(parent, &status))
        status = (struct stat){ .st_uid = NOBODY, .st_gid = NOBODY };
    *maker = (struct identity){ status.st_uid, status.st_gid, .capabilities = UINT64_MAX };
    identity_assume(maker);
}

void process_chunks_join_jvm(struct process_tree *tree, const struct census_process *process,
                             struct chunk_range range, struct buffer *chunks)
{
    struct run *run = tree->run;
    const struct census_folder *last = process->folders;
    while (last && last->next)
        last = last->next;
    if (!last)
        return;
    struct jvm_join join = { process->id.pid, .range = range };
    if (run->is_partial || run->ledger->stopped_at)
        join.stop_ns = jvm_join_find_stop(last->fd);
    struct identity maker;
    assume_maker(last, &maker);
    int failure = jvm_join_folder(&join, last->fd, chunks);
    identity_resume_own();
    process_chunks_note_losses(tree, join.dropped_old && !process->visible_pid,
                               join.damaged_chunks);
    struct error error;
    if (failure) {
        error_format(&error, -failure, true, "cannot add a JVM's own events");
        run_add(run, RUN_MESSAGES, error.text);
    } else if (process->visible_pid) {
        tree->unflushed_ns = MAX(tree->unflushed_ns, join.unflushed_ns);
    } else if (join.unflushed_ns) {
        run_add(run, RUN_MESSAGES, jvm_join_tell_unflushed(join.unflushed_ns, &error));
    }
}

static struct watched_process as_watched(const struct census_process *process,
                                         struct census_folder *folder)
{
    return (struct watched_process){ &folder->watched, folder->fd, folder->made_ns, process->id.pid,
                                     .visible_pid = folder->next ? 0 : process->visible_pid };
}

void process_chunks_show(struct process_tree *tree, struct census_process *process)
{
    for (struct census_folder *each = process->folders; each && tree->watcher; each = each->next) {
        struct watched_process watched = as_watched(process, each);
        struct identity maker;
        assume_maker(each, &maker);
        watcher_look(tree->watcher, &watched);
        identity_resume_own();
    }
}

/* `watcher` may be NULL. */
static int recover_folders(struct process_tree *tree, const struct census_process *process,
                           struct watcher *watcher, struct buffer *chunks, struct error *error)
{
    struct run *run = tree->run;
    int failure = 0;
    uint64_t cpu_reported_ns = 0;
    for (struct census_folder *each = process->folders; each && !failure; each = each->next) {
        if (each->fd < 0)
            continue;
        bool ends_run = !each->next && census_is_command(&tree->census, process);
        bool has_status = ends_run && run->ledger->command_has_ended && !run->target.pid;
        struct identity maker;
        assume_maker(each, &maker);
        struct remote_code *code = find_code(tree, process);
        struct recovery recovery = { .folder = each->fd,
                                     .cpu_reported_ns = cpu_reported_ns,
                                     .notices =
                                         process->visible_pid ? NULL : &run->lists[RUN_MESSAGES],
                                     .wait_status =
                                         has_status ? &run->ledger->command_status : NULL,
                                     .reaping = has_status ? &run->ledger->command_reaping : NULL,
                                     .notes = ends_run ? run->lists[RUN_NOTES].first : NULL,
                                     .code = code ? remote_code_index(code) : NULL,
                                     .cache = &tree->cache,
                                     .descriptions = &tree->descriptions };
        struct buffer own = { 0 };
        struct watched_process watched = as_watched(process, each);
        failure = recover_process(&recovery, &own, error);
        if (watcher)
            watcher_take(watcher, &watched, BUFFER_ITEMS(&own, struct chunk_file),
                         BUFFER_COUNT(&own, struct chunk_file));
        buffer_add(chunks, own.data, own.size);
        buffer_free(&own);
        cpu_reported_ns = recovery.cpu_reported_ns;
        remote_code_free(code);
        identity_resume_own();
    }
    run_save_lists(run);
    chunk_files_sort(chunks);
    return failure || !chunks->failed ? failure : error_set(error, ENOMEM, "out of memory");
}

int process_chunks_recover(struct process_tree *tree, const struct census_process *process,
                           struct watcher *watcher, struct chunk_range range, struct buffer *chunks,
                           struct error *error)
{
    struct run *run = tree->run;
    int failure = recover_folders(tree, process, watcher, chunks, error);
    if (failure)
        chunk_files_free(chunks);
    else if (chunks->size)
        run->ledger->dropped_old |= BUFFER_ITEMS(chunks, struct chunk_file)->number > 1;
    if (!failure && run->has_jvm_events)
        process_chunks_join_jvm(tree, process, range, chunks);
    return failure;
}

void process_chunks_show_rest(struct process_tree *tree, struct census_process *process, int file)
{
    struct buffer chunks = { 0 };
    struct error error;
    if (file >= 0) {
        struct watched_process watched = as_watched(process, process->folders);
        chunk_list_file(file, &chunks);
        watcher_take(tree->watcher, &watched, BUFFER_ITEMS(&chunks, struct chunk_file),
                     BUFFER_COUNT(&chunks, struct chunk_file));
        chunk_files_free(&chunks);
    }
    recover_folders(tree, process, tree->watcher, &chunks, &error);
    chunk_files_free(&chunks);
}
