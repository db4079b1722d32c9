#include "repository/repository.h"

#include "base/text.h"
#include "repository/jvm_folder.h"
#include "repository/recovery.h"
#include "scribe/scribe.h"
#include "spool/log.h"
#include "spool/pool.h"

#include <errno.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define FLUSH_BYTES MIB
#define KEPT_POOL_BYTES MIB

#define NOTICE(repository, ...) (repository)->owner->notice(repository, __VA_ARGS__)

static void adopt_earlier_spools(struct repository *repository)
{
    struct process_dir *dir = repository->dir;
    struct dict notices = { 0 };
    struct recovery recovery = { .folder = repository->folder, .notices = &notices };
    struct error error;
    for (uint64_t spool_number = dir->oldest_spool_number; spool_number < dir->spool_number;
         spool_number++)
        if (recover_earlier_spool(&recovery, spool_number, &error))
            NOTICE(repository, NOTICE_EARLIER_SPOOL, "the last events before an exec are lost",
                   error.code);
    for (const struct dict_entry *notice = notices.first; notice; notice = notice->next)
        log_append(repository->spool, LOG_EARLIER_NOTICE, notice->key, notice->size + 1);
    dict_free(&notices);
    if (recovery.lineage.chunk_number)
        scribe_inherit(repository->scribe, &recovery.lineage);
    repository->spool->header->cpu_reported_ns = recovery.cpu_reported_ns;
    repository->spool->header->setup_ns += recovery.setup_ns;
    if (recovery.start_ns)
        repository->spool->header->start_ns = recovery.start_ns;
    for (; dir->oldest_spool_number < dir->spool_number; dir->oldest_spool_number++)
        folder_remove_spool(repository->folder, dir->oldest_spool_number);
}

/* Whoever has the lock may be stopped, so only the first attempt waits, and not for ever. */
static int open_locked(struct repository *repository)
{
    int folder = file_open_folder(AT_FDCWD, repository->dir->folder);
    uint64_t deadline_ns =
        clock_monotonic_ns() + (repository->was_locked_out ? 0 : repository->lock_patience_ns);
    while (folder >= 0 && sys_call(SYS_flock, folder, LOCK_EX | LOCK_NB) == -EWOULDBLOCK) {
        if ((repository->was_locked_out = clock_monotonic_ns() >= deadline_ns)) {
            file_close(folder);
            return -EBUSY;
        }
        sys_call(SYS_nanosleep, &(struct timespec){ .tv_nsec = 200 * NS_PER_US }, NULL);
    }
    return folder;
}

/* False if someone else has it. */
static bool take_up_folder(struct repository *repository, int cause)
{
    struct process_dir *dir = repository->dir;
    repository->folder = dir->folder[0] ? open_locked(repository) : -cause;
    if (dir->folder[0] && (repository->folder >= 0 || repository->folder == -EBUSY))
        return repository->folder >= 0;
    NOTICE(repository, NOTICE_NO_FOLDER,
           "only the last 32 MB are kept, in memory, and nothing survives a kill, because there is "
           "no directory to write to",
           -repository->folder);
    repository->folder = IN_MEMORY;
    dir->folder[0] = '\0';
    return true;
}

int repository_folder(const struct repository *repository)
{
    return repository->scribe ? repository->folder : -EBADF;
}

void repository_close(struct repository *repository)
{
    if (repository->growing)
        file_close(repository->chunk.fd);
    repository->growing = false;
    if (archive_close(&repository->archive))
        NOTICE(repository, NOTICE_MEMORY_DROPPED,
               "what was kept in memory is lost, because the recorder's thread had to stop", 0);
    if (!repository->scribe || repository->folder == IN_MEMORY)
        return;
    file_close(repository->folder);
    repository->folder = -EBADF;
}

/* If the folder cannot be opened, the events stay in the spool, because they belong with the chunks
 * in that folder. */
static int reopen(struct repository *repository, struct error *error)
{
    int folder = open_locked(repository);
    if (folder < 0)
        return error_system(error, -folder, "cannot open %s", repository->dir->folder);
    repository->folder = folder;
    archive_open(&repository->archive, folder, repository_next_chunk(repository) - 1);
    return 0;
}

int repository_open(struct repository *repository, struct error *error)
{
    if (repository->scribe)
        return repository->folder == -EBADF ? reopen(repository, error) : 0;
    struct spool *spool = repository->spool = repository->owner->spool(repository);
    struct process_dir *dir = repository->dir;
    if (!spool)
        return error_set(error, ENOMEM, "out of memory");
    if (!take_up_folder(repository, -dir->failure))
        return error_set(error, EBUSY, "another process has %s locked", dir->folder);
    if (repository->folder != IN_MEMORY && !spool->in_file)
        NOTICE(
            repository, NOTICE_NO_SPOOL_FILE,
            "the last second is lost if this process is killed, because no spool file can be made",
            -dir->failure);
    repository->scribe = scribe_new(spool, repository->source);
    if (!repository->scribe) {
        file_close(repository->folder);
        return error_set(error, ENOMEM, "out of memory");
    }
    repository->not_before_ns = spool_progress(spool)->anchor.ns;
    if (dir->oldest_spool_number < dir->spool_number)
        adopt_earlier_spools(repository);
    archive_open(&repository->archive, repository->folder,
                 scribe_lineage(repository->scribe)->chunk_number);
    return 0;
}

static int begin_chunk(struct repository *repository)
{
    int fd =
        chunk_file_create(repository->folder, scribe_lineage(repository->scribe)->chunk_number + 1);
    if (fd < 0)
        return fd;
    scribe_begin_chunk(repository->scribe, &repository->chunk, fd, repository->not_before_ns);
    repository->growing = true;
    return 0;
}

static void finish_chunk(struct repository *repository, bool last)
{
    const struct jfr_header *header = &repository->chunk.published;
    if (!repository->growing || !header->size)
        return;
    jfr_chunk_finish(&repository->chunk, last);
    repository->growing = false;
    archive_add(&repository->archive, scribe_lineage(repository->scribe)->chunk_number, header,
                repository->chunk.fd);
    /* One flush can fill several chunks, and the JDK's streams tell them apart by their start. */
    repository->not_before_ns = header->start_ticks + 1;
}

void repository_drop_missing(struct repository *repository)
{
    if (archive_drop_missing(&repository->archive, repository->spool))
        NOTICE(repository, NOTICE_CHUNKS_DELETED,
               "some of the recording is lost, because its chunks were deleted", 0);
}

static void remake_folder(struct repository *repository)
{
    struct process_dir *dir = repository->dir;
    repository_drop_missing(repository);
    file_close(repository->folder);
    take_up_folder(repository, -process_dir_make(dir, repository->plan));
    archive_open(&repository->archive, repository->folder, repository_next_chunk(repository) - 1);

    char name[PROCESS_DIR_NAME_SIZE];
    process_dir_spool_name(name, dir->spool_number);
    int failure = (int)sys_call(SYS_faccessat, AT_FDCWD, dir->spool, F_OK);
    if (failure)
        NOTICE(repository, NOTICE_NO_SPOOL_FILE,
               "the last second is lost if this process is killed, because its spool was deleted",
               0);
    else
        sys_call(SYS_symlinkat, dir->spool, repository->folder, name);
}

/* Chunks that someone has deleted are lost, except for the growing one, which we still have
 * open. */
static void replace_deleted_files(struct repository *repository)
{
    if (repository->folder == IN_MEMORY ||
        !file_is_deleted(repository->growing ? repository->chunk.fd : repository->folder))
        return;
    remake_folder(repository);
    int fd = repository->growing
                 ? chunk_file_create(repository->folder, repository_next_chunk(repository))
                 : -1;
    if (fd >= 0 && output_copy(&(struct output){ .fd = fd }, repository->chunk.fd, 0,
                               repository->chunk.published.size) == 0) {
        file_close(repository->chunk.fd);
        repository->chunk.fd = fd;
    } else {
        file_close(fd);
    }
}

/* Each chunk repeats the metadata, and settings of about that size. With very many types these
 * alone would fill one chunk after another, and push out all events. */
static uint64_t chunk_limit(const struct repository *repository)
{
    uint64_t limit = repository->max_chunk_bytes ? repository->max_chunk_bytes : UINT64_MAX;
    limit = MAX(limit, 3 * scribe_metadata_bytes(repository->scribe));
    limit = MIN(limit, file_size_limit() / 2);
    return repository->folder == IN_MEMORY ? MIN(limit, MEMORY_ARCHIVE_BYTES / 8) : limit;
}

static int flush_backlog(struct repository *repository)
{
    replace_deleted_files(repository);
    int failure = scribe_survey(repository->scribe);
    for (bool more = true; !failure && more; more = scribe_has_backlog(repository->scribe)) {
        uint64_t limit = chunk_limit(repository);
        if (repository->chunk.header.size >= limit)
            finish_chunk(repository, false);
        failure = repository->growing ? 0 : begin_chunk(repository);
        if (!failure)
            failure = scribe_flush(repository->scribe, &repository->chunk,
                                   MIN(FLUSH_BYTES, limit / 4 + 1));
    }
    repository->is_behind = failure != 0;
    return failure;
}

void repository_resume(struct repository *repository)
{
    if (!repository->growing)
        repository->not_before_ns = clock_monotonic_ns();
}

int repository_flush(struct repository *repository)
{
    repository->owner->before_flush(repository);
    int failure = repository_open(repository, NULL);
    if (!failure)
        failure = flush_backlog(repository);
    if (failure)
        NOTICE(repository, NOTICE_CANNOT_WRITE,
               "events are held back, and lost once the buffers are full, while no chunk can be "
               "written",
               -failure);
    return failure;
}

int repository_end_chunk(struct repository *repository, bool last)
{
    if (repository->scribe)
        scribe_list_live_set(repository->scribe, last);
    int failure = repository_flush(repository);
    finish_chunk(repository, last);
    return failure;
}

bool repository_is_behind(const struct repository *repository)
{
    return repository->is_behind && repository->folder != IN_MEMORY;
}

/* Exports the way recovery does, which leaves the spool unchanged. So no events are lost if this
 * file cannot be written either. */
int repository_export_by_recovery(struct repository *repository, struct chunk_range range,
                                  const char *path, uint64_t *bytes, struct error *error)
{
    struct buffer chunks = { 0 };
    int failure =
        recover_process(&(struct recovery){ .folder = repository->folder }, &chunks, error);
    *bytes = 0;
    if (!failure)
        failure = chunk_range_export(&chunks, range, path, bytes, NULL, error);
    chunk_files_free(&chunks);
    return failure;
}

static bool growing_has_data(const struct repository *repository)
{
    return repository->growing && repository->chunk.published.size;
}

uint64_t repository_next_chunk(const struct repository *repository)
{
    return repository->scribe
               ? scribe_lineage(repository->scribe)->chunk_number + !growing_has_data(repository)
               : 1;
}

uint64_t repository_chunk_age_ns(const struct repository *repository)
{
    return growing_has_data(repository)
               ? clock_monotonic_ns() - repository->chunk.header.start_ticks
               : 0;
}

void repository_relax(struct repository *repository)
{
    if (!repository->scribe)
        return;
    scribe_relax(repository->scribe);
    if (!repository->chunk.pending.size)
        buffer_free(&repository->chunk.pending);
    pool_shrink(repository->spool, KEPT_POOL_BYTES);
}

void repository_remove(struct repository *repository)
{
    if (repository->scribe && repository->folder != IN_MEMORY)
        folder_remove(repository->folder, repository->dir->folder);
    else if (repository->dir->spool[0])
        file_remove(AT_FDCWD, repository->dir->spool);
}

void repository_remove_spool(struct repository *repository)
{
    if (repository->scribe)
        folder_remove_spool(repository->folder, repository->dir->spool_number);
}

/* The old folder is removed only when the new one is complete, so a kill always leaves one complete
 * folder. */
int repository_move(struct repository *repository, const struct process_dir_plan *plan,
                    struct error *error)
{
    struct process_dir *dir = repository->dir;
    struct process_dir moved = *dir;
    int failure = repository_open(repository, error);
    if (failure)
        return failure;
    if (jvm_folder_exists(repository->folder))
        return error_set(error, EBUSY,
                         "cannot move the repository, since --jvm-events has the JVM write there");
    int folder = (failure = process_dir_make(&moved, plan))
                     ? failure
                     : file_open_folder(AT_FDCWD, moved.folder);
    if (folder < 0)
        return error_system(error, -folder, "cannot make a directory in %s", plan->repository);
    /* Only we can hold this lock, so a failure means that this is our present folder by another
     * path. */
    bool is_same = sys_call(SYS_flock, folder, LOCK_EX | LOCK_NB) < 0;
    if (is_same || (failure = archive_move(&repository->archive, folder, moved.folder, error))) {
        if (failure)
            folder_remove(folder, moved.folder);
        file_close(folder);
        return failure;
    }

    char spool_name[PROCESS_DIR_NAME_SIZE];
    process_dir_spool_name(spool_name, dir->spool_number);
    sys_call(SYS_symlinkat, dir->spool, folder, spool_name);
    if (repository->growing)
        file_close(repository->chunk.fd);
    folder_vacate(repository->folder, dir->folder);
    file_close(repository->folder);
    repository->folder = folder;
    repository->growing = false;
    text_copy(dir->folder, PATH_MAX, moved.folder);
    return 0;
}

void repository_free(struct repository *repository)
{
    repository_close(repository);
    buffer_free(&repository->chunk.pending);
    scribe_free(repository->scribe);
    repository->scribe = NULL;
}

/* The old owner may have put anything in the folder, so chown only its own regular files that have
 * one link. */
static void give_file(int folder, const char *path, uid_t owner, uid_t heir)
{
    struct stat status = { 0 };
    int fd = file_open(folder, path, O_PATH | O_NOFOLLOW, 0);
    if (sys_call(SYS_fstat, fd, &status) == 0 && S_ISREG(status.st_mode) && status.st_nlink == 1 &&
        status.st_uid == owner)
        sys_call(SYS_fchownat, fd, "", heir, -1, AT_EMPTY_PATH);
    file_close(fd);
}

/* The folders above stay closed to the new owner, who works through the open descriptor. */
void repository_give_to(struct repository *repository, uid_t heir)
{
    struct stat status = { 0 };
    struct listing listing = { .fd = repository_folder(repository) };
    if (sys_call(SYS_fstat, listing.fd, &status) < 0 || status.st_uid == heir)
        return;
    for (const char *name; (name = listing_next(&listing));)
        give_file(listing.fd, name, status.st_uid, heir);
    give_file(AT_FDCWD, repository->dir->spool, status.st_uid, heir);
    sys_call(SYS_fchownat, listing.fd, "", heir, -1, AT_EMPTY_PATH);
}
