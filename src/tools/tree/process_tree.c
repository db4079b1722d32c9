#include "tools/tree/process_tree.h"

#include "base/clock.h"
#include "base/text.h"
#include "protocol/run.h"
#include "protocol/run_notes.h"
#include "protocol/run_patterns.h"
#include "repository/output_mark.h"
#include "tools/client/client.h"
#include "tools/remote/remote_space.h"
#include "tools/tree/liveness.h"
#include "tools/tree/process_chunks.h"
#include "tools/tree/stale_files.h"
#include "tools/tree/surviving_jvms.h"
#include "tools/watch/watcher.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/file.h>
#include <unistd.h>

#define RETRY_NS (10 * NS_PER_S)
#define ADOPTION_NS (150 * NS_PER_MS)
#define EXIT_PATIENCE_NS (2 * NS_PER_S)

/* In retry_ns: it goes straight into the output at the end; it stays where it is. */
#define AT_THE_END (UINT64_MAX - 1)
#define NEVER UINT64_MAX

/* A folder that so many collectors died of is left alone. */
enum { MAX_ATTEMPTS = 5 };

static bool is_same(const struct process_id *a, const struct process_id *b)
{
    return memcmp(a, b, sizeof *a) == 0;
}

static void tell_kept(struct run *run, struct error *error, const char *folder, uint64_t processes)
{
    error_format(error, error->code, false, "%s; what was recorded is kept for 'flyrec recover %s'",
                 error->text, folder);
    if (!dict_find(&run->lists[RUN_MESSAGES], error->text, strlen(error->text)))
        run->ledger->unwritten_processes += processes;
    run_add(run, RUN_MESSAGES, error->text);
}

static void forget_deleted_output(struct process_tree *tree)
{
    struct ledger *ledger = tree->run->ledger;
    merged_output_close(&tree->output);
    ledger->deleted_processes += ledger->merged_processes;
    ledger->merged_processes = 0;
    ledger->merged_path[0] = '\0';
}

static int open_output(struct process_tree *tree, struct error *error)
{
    struct run *run = tree->run;
    char *path = run->ledger->merged_path;
    if (merged_output_is_deleted(&tree->output))
        forget_deleted_output(tree);
    if (tree->output.is_open)
        return 0;
    int failure = *path
                      ? 0
                      : merged_output_make(path, run->repository[0] ? run->repository : run->folder,
                                           &run->launcher, error);
    if (!failure && (failure = merged_output_open(&tree->output, path, error)) == -ENOENT)
        forget_deleted_output(tree);
    return failure;
}

static void remove_output(struct process_tree *tree)
{
    char path[PATH_MAX];
    text_copy(path, sizeof path, tree->run->ledger->merged_path);
    tree->run->ledger->merged_path[0] = '\0';
    merge_checkpoint_remove_folder(tree->output.folder, path);
    merged_output_close(&tree->output);
}

void process_tree_open(struct process_tree *tree, struct run *run)
{
    *tree = (struct process_tree){ .run = run,
                                   .census.run = run,
                                   .cache = remote_module_cache(),
                                   .output = { .max_age_ns = run->max_age_ns,
                                               .max_bytes = run->max_bytes } };
    run_load_lists(run);
    if (!run->ledger->merged_path[0] || open_output(tree, NULL))
        return;
    tree->merged_last = tree->output.mark.process;
    char path[PATH_MAX];
    if (output_mark_is_done(tree->output.folder, path)) {
        run_add(run, RUN_OUTPUTS, path);
        remove_output(tree);
    } else {
        run->ledger->merged_processes = tree->output.mark.processes;
    }
}

/* A pid may come again, as in a container after another. Its later files get -2, -3 and so on. */
static int choose_path(const struct run *run, uint64_t pid, char path[PATH_MAX],
                       struct error *error)
{
    struct buffer first = { 0 };
    bool fits = run_output_path(path, run->pattern, pid, false);
    run_escape(&first, path);
    for (uint64_t nth = 2; fits && dict_find(&run->lists[RUN_OUTPUTS], path, strlen(path)); nth++)
        fits = !first.failed && run_output_path(path, buffer_text(&first), nth, true);
    buffer_free(&first);
    return fits ? 0 : error_system(error, ENAMETOOLONG, "cannot write %s", run->pattern);
}

static void announce(const struct census_process *process, const char *path, uint64_t bytes)
{
    for (const struct census_folder *each = process->folders; each; each = each->next)
        output_mark_announce(each->fd, path, bytes);
}

/* The chunks of two folders may overlap in time, and so cannot just follow each other. */
static int write_joined(const struct census_process *process, struct buffer *chunks,
                        const char *path, struct error *error)
{
    struct assembly assembly = { 0 };
    struct output output;
    uint64_t bytes;
    assembly_add_chunks(&assembly, chunks, process->id.pid);
    int failure = assembly_write(&assembly, path, &output, &bytes, error);
    assembly_free(&assembly);
    if (failure)
        return failure;
    announce(process, path, bytes);
    return output_commit(&output, error);
}

static int write_chunks(const struct census_process *process, struct buffer *chunks,
                        const char *path, struct error *error)
{
    if (process->folders->next)
        return write_joined(process, chunks, path, error);
    announce(process, path, chunk_files_bytes(chunks));
    return chunk_files_write(chunks, path, NULL, error);
}

static int write_alone(struct process_tree *tree, const struct census_process *process,
                       struct buffer *chunks, struct error *error)
{
    char path[PATH_MAX];
    int failure = choose_path(tree->run, process->id.pid, path, error);
    if (failure)
        return failure;
    failure = write_chunks(process, chunks, path, error);
    if (!failure)
        run_add(tree->run, RUN_OUTPUTS, path);
    return failure;
}

static int merge(struct process_tree *tree, const struct census_process *process,
                 const struct buffer *chunks, struct error *error)
{
    struct merged_output *output = &tree->output;
    int failure = open_output(tree, error);
    if (!failure && !(failure = merged_output_add(output, chunks, &process->id, error)))
        tree->run->ledger->merged_processes = output->mark.processes;
    process_chunks_note_losses(tree, output->dropped_old, output->damaged_chunks);
    return failure;
}

static bool has_company(const struct process_tree *tree)
{
    const struct census_process *each = tree->census.first;
    while (each && each->retry_ns != AT_THE_END)
        each = each->next;
    return each || tree->output.mark.processes;
}

static struct chunk_range own_range(const struct run *run)
{
    return (struct chunk_range){ .max_bytes = run->max_bytes };
}

/* False if its folders have to stay. */
static bool deliver(struct process_tree *tree, struct census_process *process, bool last_time)
{
    struct run *run = tree->run;
    struct buffer chunks = { 0 };
    struct error error;
    bool is_command = census_is_command(&tree->census, process);
    int failure =
        run->ledger->attempts > MAX_ATTEMPTS
            ? error_set(&error, EIO, "the collector kept dying of one process")
            : process_chunks_recover(tree, process, tree->watcher, own_range(run), &chunks, &error);
    bool is_unread = failure;
    run->ledger->has_merged_command |= is_command && chunks.size;
    /* The command comes last, so it is known by then whether it was alone. */
    bool merges = !run_output_has_pid(run->pattern) && (!is_command || has_company(tree));
    bool is_waived = output_mark_is_waived(process->folders->fd);
    run->ledger->has_merged_wanted |= merges && !is_waived && chunks.size;
    merges |= is_waived;
    if (chunks.size)
        failure = merges ? merge(tree, process, &chunks, &error)
                         : write_alone(tree, process, &chunks, &error);
    chunk_files_free(&chunks);
    if (!failure)
        return true;
    if (run->ledger->attempts > MAX_ATTEMPTS || (last_time && (is_unread || !merges))) {
        process->retry_ns = NEVER;
        tell_kept(run, &error, process->folders->path, 1);
    } else {
        process->retry_ns = last_time ? AT_THE_END : clock_monotonic_ns() + RETRY_NS;
    }
    return false;
}

static bool is_wanted(struct process_tree *tree, const struct census_process *process)
{
    char path[PATH_MAX];
    if (output_mark_is_done(process->folders->fd, path)) {
        run_add(tree->run, RUN_OUTPUTS, path);
        return false;
    }
    if (!tree->run->ledger->recordings && output_mark_is_waived(process->folders->fd))
        return false;
    uint64_t stopped_at = tree->run->ledger->stopped_at;
    return !is_same(&process->id, &tree->merged_last) &&
           (!stopped_at || process->id.start < stopped_at);
}

static void collect(struct process_tree *tree, struct census_process *process, bool last_time)
{
    struct ledger *ledger = tree->run->ledger;
    ledger->attempts = is_same(&ledger->in_hand, &process->id) ? ledger->attempts + 1 : 1;
    ledger->in_hand = process->id;
    if (ledger->attempts <= MAX_ATTEMPTS && tree->watcher && watcher_is_active(tree->watcher))
        process_chunks_show(tree, process);
    if (!is_wanted(tree, process) || deliver(tree, process, last_time)) {
        stale_files_remove_of_process((int)process->id.pid);
        census_remove(process);
    }
    if (ledger->attempts <= MAX_ATTEMPTS)
        ledger->attempts = 0;
}

/* One that has written its last chunk may have seen the run's lock still held, and then counts on
 * the collector. */
static bool await_end(struct process_tree *tree, struct census_process *process, bool patiently)
{
    bool ended = census_lock_if_ended(&tree->census, process);
    if (ended || !patiently || !liveness_is_exiting(process->folders->fd))
        return ended;
    uint64_t deadline_ns = clock_monotonic_ns() + EXIT_PATIENCE_NS;
    while (!(ended = census_lock_if_ended(&tree->census, process)) &&
           clock_monotonic_ns() < deadline_ns)
        usleep(1000);
    return ended;
}

static bool visit(struct process_tree *tree, struct census_process *process, bool last_time)
{
    bool is_due = last_time ? process->retry_ns != NEVER
                            : !process->visible_pid && process->retry_ns <= clock_monotonic_ns();
    /* A file of its own needs the events that only the members' thread emits. */
    if (is_due && !last_time && !process->retry_ns && run_output_has_pid(tree->run->pattern)) {
        process->retry_ns = clock_monotonic_ns() + ADOPTION_NS;
        return true;
    }
    if (!is_due || !census_open(process))
        return false;
    bool ended = await_end(tree, process, last_time);
    char pid[24];
    if (ended) {
        collect(tree, process, last_time);
    } else if (last_time) {
        snprintf(pid, sizeof pid, "%" PRIu64, process->id.pid);
        run_add(tree->run, RUN_SURVIVORS, pid);
    }
    census_close(process);
    return ended;
}

static void repair(struct process_tree *tree)
{
    struct run *run = tree->run;
    if (run_restore_folder(run)) {
        run->ledger->has_lost = true;
        run_add(run, RUN_MESSAGES, "the run's directory was deleted, and with it what it held");
        run_name_collector(run->folder, run->ledger->collector_pid);
    }
    if (!merged_output_is_deleted(&tree->output))
        return;
    run->ledger->has_lost = true;
    if (run->repository[0])
        run_add(run, RUN_MESSAGES, "the repository was deleted, and with it what it held");
    open_output(tree, NULL);
}

/* The checkpoint names only one process, so its folders must go before another is merged. */
static bool visit_all(struct process_tree *tree, bool last_time)
{
    struct census *census = &tree->census;
    bool collected = false;
    for (struct census_process *each = census->first; each; each = each->next)
        if (is_same(&each->id, &tree->merged_last) && census_open(each)) {
            stale_files_remove_of_process((int)each->id.pid);
            census_remove(each);
            census_close(each);
        }
    for (struct census_process *each = census->first; each; each = each->next)
        if (!census_is_command(census, each))
            collected |= visit(tree, each, last_time);
    return collected;
}

bool process_tree_sweep(struct process_tree *tree, bool thorough)
{
    repair(tree);
    bool found_new = census_update(&tree->census, thorough || tree->merged_last.pid);
    bool collected = visit_all(tree, false);
    tree->merged_last = (struct process_id){ 0 };
    return found_new || collected;
}

void process_tree_relax(struct process_tree *tree)
{
    module_cache_relax(&tree->cache);
    descriptions_free(&tree->descriptions);
}

static void list_merged(struct process_tree *tree, struct buffer *chunks)
{
    if (merged_output_list(&tree->output, chunks))
        return;
    tree->run->ledger->has_lost = true;
    run_add(tree->run, RUN_MESSAGES, "some chunks of ended processes were deleted");
}

void process_tree_assemble_merged(struct process_tree *tree, struct assembly *assembly)
{
    struct buffer chunks = { 0 };
    list_merged(tree, &chunks);
    assembly_add_chunks(assembly, &chunks, 0);
}

static bool assemble_open(struct process_tree *tree, struct census_process *process,
                          struct assembly *assembly)
{
    struct buffer chunks = { 0 };
    struct error error;
    bool is_read =
        process_chunks_recover(tree, process, NULL, assembly->range, &chunks, &error) == 0;
    assembly_add_chunks(assembly, &chunks, process->id.pid);
    for (struct census_folder *each = process->folders; each; each = each->next) {
        assembly_hold(assembly, each->fd);
        each->fd = -1;
    }
    census_close(process);
    return is_read;
}

bool process_tree_assemble(struct process_tree *tree, struct census_process *process,
                           struct assembly *assembly)
{
    return process->retry_ns != NEVER && census_open(process) &&
           assemble_open(tree, process, assembly);
}

/* Its present keeper has the lock of the one that it answers for. */
void process_tree_assemble_former(struct process_tree *tree, struct census_process *process,
                                  struct assembly *assembly)
{
    if (!process->folders || !process->folders->next || assembly->has_jvm_events ||
        !census_open(process))
        return;
    for (struct census_folder *each = process->folders; each; each = each->next) {
        if (flock(each->fd, LOCK_SH | LOCK_NB) == 0 && flock(each->fd, LOCK_UN) == 0)
            continue;
        file_close(each->fd);
        each->fd = -1;
    }
    assemble_open(tree, process, assembly);
}

/* A command whose recording stopped early has written the file itself. */
static int open_commands_file(const struct process_tree *tree, const char *path)
{
    const struct ledger *ledger = tree->run->ledger;
    uint64_t changed_ns = run_output_changed_ns(tree->run);
    return !ledger->has_merged_command && changed_ns && changed_ns != ledger->output_changed_ns
               ? file_open(AT_FDCWD, path, O_RDONLY, 0)
               : -1;
}

void process_tree_show_all(struct process_tree *tree, struct census_process *process)
{
    char path[PATH_MAX];
    process_chunks_show(tree, process);
    int file = census_is_command(&tree->census, process) &&
                       run_output_path(path, tree->run->pattern, 0, false)
                   ? open_commands_file(tree, path)
                   : -1;
    process_chunks_show_rest(tree, process, file);
}

static int copy_merged(struct process_tree *tree, const char *path, struct error *error)
{
    struct buffer chunks = { 0 };
    list_merged(tree, &chunks);
    output_mark_announce(tree->output.folder, path, chunk_files_bytes(&chunks));
    int failure = chunk_files_write(&chunks, path, NULL, error);
    buffer_free(&chunks);
    return failure;
}

/* The processes that there was no room to merge go straight into the output. */
static int assemble(struct process_tree *tree, int commands_file, const char *path,
                    struct error *error)
{
    struct run *run = tree->run;
    struct assembly assembly = { own_range(run), .has_jvm_events = run->has_jvm_events };
    if (commands_file >= 0)
        assembly_add_file(&assembly, commands_file, (uint64_t)run->ledger->command_pid);
    process_tree_assemble_merged(tree, &assembly);
    for (struct census_process *each = tree->census.first; each; each = each->next)
        if (each->retry_ns == AT_THE_END && !process_tree_assemble(tree, each, &assembly)) {
            each->retry_ns = NEVER;
            tell_kept(run, &(struct error){ EIO, "cannot read a process" }, each->folders->entry,
                      1);
        }

    struct output output;
    uint64_t bytes;
    int failure = assembly_write(&assembly, path, &output, &bytes, error);
    process_chunks_note_losses(tree, assembly.dropped_old, assembly.damaged_chunks);
    assembly_free(&assembly);
    if (failure)
        return failure;
    if (tree->output.is_open)
        output_mark_announce(tree->output.folder, path, bytes);
    for (struct census_process *each = tree->census.first; each; each = each->next) {
        if (each->retry_ns == AT_THE_END && census_open(each))
            announce(each, path, bytes);
        census_close(each);
    }
    return output_commit(&output, error);
}

static void write_merged(struct process_tree *tree)
{
    struct run *run = tree->run;
    struct error error = { 0 };
    char path[PATH_MAX];
    size_t unmerged = 0;
    for (const struct census_process *each = tree->census.first; each; each = each->next)
        unmerged += each->retry_ns == AT_THE_END;
    bool is_wanted = has_company(tree) && (!run->idle || run->ledger->has_merged_wanted);
    int failure = is_wanted ? choose_path(run, 0, path, &error) : -ENODATA;
    int commands_file = failure ? -1 : open_commands_file(tree, path);
    /* Before the file is there, since a collector that finds it so counts no more. */
    uint64_t merged_before = run->ledger->merged_processes;
    run->ledger->merged_processes += unmerged + (commands_file >= 0);
    if (!failure)
        failure = unmerged || commands_file >= 0 || tree->output.is_resumed || run->has_jvm_events
                      ? assemble(tree, commands_file, path, &error)
                      : copy_merged(tree, path, &error);
    bool is_kept = failure && failure != -ENODATA;
    if (!failure)
        run_add(run, RUN_OUTPUTS, path);
    for (struct census_process *each = tree->census.first; each; each = each->next) {
        struct error copy = error;
        if (each->retry_ns != AT_THE_END || !census_open(each))
            continue;
        if (is_kept)
            tell_kept(run, &copy, each->folders->path, 1);
        else
            census_remove(each);
        census_close(each);
    }
    if (is_kept && tree->output.mark.processes)
        tell_kept(run, &error, run->ledger->merged_path, tree->output.mark.processes);
    else if (tree->output.is_open)
        remove_output(tree);
    if (failure)
        run->ledger->merged_processes = merged_before;
}

void process_tree_finish(struct process_tree *tree)
{
    struct run *run = tree->run;
    struct census *census = &tree->census;
    repair(tree);
    if (run->has_jvm_events)
        surviving_jvms_claim(tree);
    run_unlock(run);
    tree->output.max_bytes = run->max_bytes;
    struct run_folders in_memory = { 0 };
    run_folders_search(&in_memory, SHARED_MEMORY_DIR, text_base_name(run->folder));
    run_folders_take_notes(&in_memory, &run->lists[RUN_NOTES]);
    census_update(census, true);
    visit_all(tree, true);
    for (struct census_process *each = census->first; each; each = each->next)
        if (census_is_command(census, each))
            visit(tree, each, true);
    write_merged(tree);

    /* If it never recorded, it has no folder. */
    if (run->ledger->command_pid)
        stale_files_remove_of_process(run->ledger->command_pid);
    /* A process that was still ending may have left one more. */
    run_folders_take_notes(&in_memory, &run->lists[RUN_NOTES]);
    run_folders_take_notes(&census->folders, &run->lists[RUN_NOTES]);
    run_save_lists(run);
    stale_files_remove_of_run(run, &census->folders, &in_memory);
    dict_free(&in_memory.paths);
}

void process_tree_collect_survivor(struct process_tree *tree, struct census_process *process)
{
    char path[PATH_MAX];
    struct buffer chunks = { 0 };
    struct error error;
    if (!run_output_path(path, tree->run->pattern, process->id.pid, true) ||
        process_chunks_recover(tree, process, NULL, own_range(tree->run), &chunks, &error))
        return;
    if (!chunks.size || !write_chunks(process, &chunks, path, &error)) {
        stale_files_remove_of_process((int)process->id.pid);
        census_remove(process);
    }
    chunk_files_free(&chunks);
}

void process_tree_free(struct process_tree *tree)
{
    merged_output_close(&tree->output);
    census_free(&tree->census);
    module_cache_free(&tree->cache);
    descriptions_free(&tree->descriptions);
}
