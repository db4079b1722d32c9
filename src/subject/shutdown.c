#include "subject/shutdown.h"

#include "protocol/run.h"
#include "protocol/run_patterns.h"
#include "repository/jvm_folder.h"
#include "repository/output_mark.h"
#include "repository/rotation.h"

/* `is_last`: the folder is removed afterwards. */
static bool dump(struct subject *subject, const struct recording *recording, bool is_last)
{
    char path[PATH_MAX];
    uint64_t bytes;
    struct error error;
    const struct recording_options *options = &recording->options;
    /* The name without a pid is the launcher's, for the command's own process. */
    if (!options->dump_on_exit || recording->closed || recording->first_chunk == UINT64_MAX ||
        !run_output_path(path, options->filename, (uint64_t)subject->own_pid,
                         recording->inherited || options->for_launcher))
        return true;
    if (is_last && subject->repository.dir->folder[0])
        output_mark_announce(repository_folder(&subject->repository), path, 0);
    if (recording_dump(&subject->recordings, recording, (struct chunk_range){ 0 }, path, &bytes,
                       &error) == 0)
        return true;
    subject_notice(subject, NOTICE_CANNOT_DUMP, error.text, 0);
    return false;
}

static bool only_joins_commands_file(struct subject *subject)
{
    const struct recording *only = subject->recordings.first;
    return only && !only->next && only->options.for_launcher &&
           !run_output_has_pid(only->options.filename) && !subject->owner->is_command(subject) &&
           run_is_collecting(subject->config.run_folder);
}

static bool has_collector(struct subject *subject)
{
    return subject->repository.dir->folder[0] &&
           (run_is_collecting(subject->config.run_folder) ||
            jvm_folder_is_claimed(repository_folder(&subject->repository)));
}

void subject_shut_down(struct subject *subject)
{
    /* Emitting the machine's events once more would be much of a short process's cost. */
    if (only_joins_commands_file(subject))
        subject->leaves_out_machine = true;
    recordings_stop_all(&subject->recordings);
    struct spool *spool = subject->owner->spool(subject);
    if (!spool)
        return;

    const struct config *config = &subject->config;
    bool is_collected = has_collector(subject);
    /* There, a recording may be one of the whole tree's. */
    bool keeps_all = is_collected && config->run_is_idle && !config->preserve_repository;
    bool all_written = true;
    struct recording *launchers = NULL;
    for (struct recording *recording = subject->recordings.first, *next; recording;
         recording = next) {
        next = recording->next;
        if (recording->options.for_launcher)
            launchers = recording;
        else if (!dump(subject, recording, false))
            all_written = false;
        else if (!config->preserve_repository && !keeps_all)
            recording_close(&subject->recordings, recording);
    }
    rotation_drop_old_chunks(&subject->recordings);
    bool may_remove = all_written && !config->preserve_repository;
    spool->header->exiting = true;
    /* The lock is looked at again, now that the collector can see that we are exiting. */
    if (is_collected && (launchers || (keeps_all && subject->recordings.first)) &&
        has_collector(subject)) {
        if (!launchers && may_remove)
            output_mark_waive(repository_folder(&subject->repository));
        return;
    }
    if ((!launchers || dump(subject, launchers, may_remove)) && may_remove)
        repository_remove(&subject->repository);
    else if (config->preserve_repository)
        repository_remove_spool(&subject->repository);
    if (launchers) {
        run_remove_if_empty(subject->config.run_folder, subject->repository.dir->folder);
        run_remove_if_empty(subject->config.run_folder, subject->repository.dir->spool);
    }
}
