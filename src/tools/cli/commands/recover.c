/* flyrec recover */
#include "base/units.h"
#include "protocol/run_patterns.h"
#include "repository/chunk_files.h"
#include "repository/recovery.h"
#include "tools/cli/command.h"
#include "tools/cli/message.h"
#include "tools/merge/found_dirs.h"
#include "tools/merge/jvm_join.h"
#include "tools/merge/merge.h"
#include "tools/merge/merge_checkpoint.h"

#include <inttypes.h>
#include <unistd.h>

enum { OUTPUT };

static const struct option_spec options[] = {
    [OUTPUT] = { "output", 'o', "FILE", "Where to write; %p gives each process a file",
                 &complete_files },
};

struct job {
    const char *pattern;
    struct buffer chunks; /* Of the next file. */
    size_t processes;     /* Likewise. */
    struct dict notices;
    size_t files;
    bool failed;
};

static void report_file(struct job *job, const char *path, uint64_t bytes)
{
    char size[UNITS_TEXT_SIZE];
    say("wrote %s (%s), from %zu process%s", path, size_format(bytes, " ", size), job->processes,
        job->processes == 1 ? "" : "es");
    job->files++;
}

static void write_file(struct job *job, uint64_t pid)
{
    char path[PATH_MAX];
    struct error error;
    uint64_t bytes = chunk_files_bytes(&job->chunks);
    run_output_path(path, job->pattern, pid, false);
    if (bytes && chunk_files_write(&job->chunks, path, NULL, &error)) {
        job->failed = fail_with(true, "%s", error.text);
    } else if (bytes) {
        report_file(job, path, bytes);
    }
    chunk_files_free(&job->chunks);
    job->processes = 0;
}

static size_t count_processes(const struct found_dir *dir)
{
    struct merge_checkpoint mark;
    return merge_checkpoint_read(dir->fd, &mark) ? MAX(mark.processes, 1) : 1;
}

static void join_jvm(struct job *job, const struct found_dir *dir, struct buffer *chunks)
{
    struct jvm_join join = { .pid = dir->process.pid };
    int failure = jvm_join_folder(&join, dir->fd, chunks);
    if (failure)
        job->failed = fail_with(true, "cannot add the JVM's own events in %s: %s", dir->path,
                                error_describe(-failure));
    if (join.damaged_chunks)
        say("some chunks were damaged, so events may be missing");
    struct error words;
    const char *notice = jvm_join_tell_unflushed(join.unflushed_ns, &words);
    if (join.unflushed_ns)
        dict_intern(&job->notices, notice, strlen(notice));
}

static void take(struct job *job, const struct found_dir *dir)
{
    struct error error;
    struct buffer chunks = { 0 };
    struct recovery recovery = { .folder = dir->fd, .notices = &job->notices };
    recovery.is_merged = merge_checkpoint_read(dir->fd, &(struct merge_checkpoint){ 0 });
    if (dir->is_running) {
        say("process %" PRIu64
            " is still running, and is left out; ask it with 'flyrec cmd %" PRIu64 " JFR.dump'",
            dir->process.pid, dir->process.pid);
    } else if (recover_process(&recovery, &chunks, &error)) {
        job->failed = fail_with(true, "cannot recover %s: %s", dir->path, error.text);
    } else {
        job->processes += count_processes(dir);
        merge_checkpoint_apply(dir->fd, &chunks);
        join_jvm(job, dir, &chunks);
    }
    buffer_add(&job->chunks, chunks.data, chunks.size);
    chunk_files_sort(&job->chunks);
    buffer_free(&chunks);
}

/* A pid may have several folders, if it was reused or was the first of one container after another.
 */
static void copy_each(struct job *job, struct found_dir *found, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        uint64_t pid = found[i].process.pid;
        for (size_t same = i; pid && same < count; same++) {
            if (found[same].process.pid == pid) {
                take(job, &found[same]);
                found[same].process.pid = 0;
            }
        }
        write_file(job, pid);
    }
}

static int write_draft(void *output, struct jfr_draft *draft)
{
    return jfr_draft_write(draft, ((struct output *)output)->fd);
}

static int foresee_jvm(struct merge *merge, const struct found_dir *dir)
{
    struct jvm_chunks jvm = { 0 };
    if (dir->is_merged)
        chunk_files_list(dir->fd, &jvm.chunks);
    else if (!dir->is_running)
        jvm_chunks_read_folder(&jvm, dir->fd);
    int failure = 0;
    for (size_t i = 0; i < BUFFER_COUNT(&jvm.chunks, struct chunk_file) && !failure; i++)
        failure = merge_foresee(merge, BUFFER_ITEMS(&jvm.chunks, struct chunk_file)[i]);
    jvm_chunks_free(&jvm);
    return failure;
}

/* One process at a time, so that only its recovered chunks are in memory. */
static void merge_all(struct job *job, const struct found_dir *found, size_t count)
{
    char path[PATH_MAX];
    struct error error;
    struct output output;
    run_output_path(path, job->pattern, 0, false);
    if (output_open(&output, path, &error)) {
        job->failed = fail_with(true, "%s", error.text);
        return;
    }
    struct merge merge = { .end_draft = write_draft, .sink = &output };
    size_t damaged = 0;
    int failure = 0;
    for (size_t i = 0; i < count && !failure; i++)
        failure = foresee_jvm(&merge, &found[i]);
    for (size_t i = 0; i < count && !failure; i++) {
        take(job, &found[i]);
        failure = merge_add_chunks(&merge, &job->chunks, found[i].process.pid, &damaged);
        chunk_files_free(&job->chunks);
    }
    if (!failure)
        failure = merge_finish(&merge);
    if (damaged)
        say("%zu chunks were damaged, so events may be missing", damaged);
    off_t bytes = lseek(output.fd, 0, SEEK_CUR);
    if (failure || !merge.rewriter.drafts)
        output_discard(&output);
    if (failure)
        job->failed = fail_with(true, "cannot write %s: %s", path, error_describe(-failure));
    else if (merge.rewriter.drafts && output_commit(&output, &error))
        job->failed = fail_with(true, "%s", error.text);
    else if (merge.rewriter.drafts)
        report_file(job, path, (uint64_t)MAX(bytes, 0));
    merge_free(&merge);
}

static int recover(const struct arguments *arguments)
{
    struct job job = { .pattern = arguments->values[OUTPUT] };
    if (arguments->operand_count != 1 || !job.pattern)
        return command_refuse(&recover_command, "recover needs one directory, and -o FILE");
    if (command_refuse_stdout(&recover_command, job.pattern))
        return STATUS_WRONG_CALL;
    const char *folder = arguments->operands[0];
    char example[PATH_MAX];
    struct buffer found = { 0 };
    struct error error;
    if (!run_output_path(example, job.pattern, UINT32_MAX, false))
        return fail_with(STATUS_FAILED, "the name of the output is too long");
    if (output_check(example, &error) || found_dirs_find(folder, &found, &error))
        return fail_with(STATUS_FAILED, "%s", error.text);

    struct dict written = { 0 };
    found_dirs_forget_collected(&found, &written);
    for (const struct dict_entry *file = written.first; file; file = file->next)
        say("what is in %s already is left out", file->key);
    dict_free(&written);
    size_t count = BUFFER_COUNT(&found, struct found_dir);
    /* The chunks of a merged output disagree on keys if its collector was replaced. */
    bool merges = count > 1 || (count && BUFFER_ITEMS(&found, struct found_dir)->is_merged);
    if (merges && !run_output_has_pid(job.pattern))
        merge_all(&job, BUFFER_ITEMS(&found, struct found_dir), count);
    else
        copy_each(&job, BUFFER_ITEMS(&found, struct found_dir), count);
    for (const struct dict_entry *notice = job.notices.first; notice; notice = notice->next)
        say("%s", notice->key);
    if (!found.size)
        say("%s holds nothing that a recorded process left; give the directory that --repository "
            "or "
            "repositorypath named, or one that 'flyrec ps' lists",
            folder);
    else if (!job.files && !job.failed)
        say("there is nothing to recover in %s", folder);
    dict_free(&job.notices);
    found_dirs_free(&found);
    return job.files && !job.failed ? STATUS_OK : STATUS_FAILED;
}

const struct command recover_command = {
    .name = "recover",
    .operands = "DIR -o FILE",
    .summary = "Write the recording that a killed process left behind",
    .details = "DIR is a repository, or one process's directory in it; 'flyrec ps --ended' lists "
               "those in the default place. Several processes are merged, and one that still runs "
               "is left out. DIR is not changed.",
    .example = "flyrec recover /var/lib/server/flyrec -o last.jfr",
    .operand_completions = { &complete_folders },
    COMMAND_OPTIONS(options),
    .run = recover,
};
