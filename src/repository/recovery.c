#include "repository/recovery.h"

#include "base/heap.h"
#include "event_types/scribe.h"
#include "repository/chunk_files.h"
#include "scribe/end_events.h"
#include "scribe/scribe.h"
#include "spool/event_type.h"
#include "spool/log.h"
#include "spool/process_dir.h"

#include <errno.h>
#include <sys/stat.h>

#define FLUSH_BYTES (4 * MIB)

int recovery_open_spool(int folder, uint64_t spool_number, bool in_place, struct spool *spool,
                        struct error *error)
{
    char name[PROCESS_DIR_NAME_SIZE];
    process_dir_spool_name(name, spool_number);
    int fd = file_open(folder, name, (in_place ? O_RDWR : O_RDONLY) | O_NONBLOCK, 0);
    if (fd < 0)
        return error_system(error, -fd, "cannot open %s", name);

    struct stat owner = { 0 };
    struct stat file = { 0 };
    sys_call(SYS_fstat, folder, &owner);
    sys_call(SYS_fstat, fd, &file);
    int failure = S_ISREG(file.st_mode) && file.st_uid == owner.st_uid
                      ? spool_open(spool, fd, in_place, error)
                      : error_set(error, EPERM, "%s is not a file of the directory's owner", name);
    file_close(fd);
    struct process_id process;
    if (!failure && !spool->in_file && process_dir_read_id(folder, &process))
        spool->header->pid = (uint32_t)process.pid; /* Version 1 did not store it. */
    return failure;
}

static void replace_in_list(struct buffer *chunks, struct chunk_file chunk)
{
    struct chunk_file *all = BUFFER_ITEMS(chunks, struct chunk_file);
    size_t count = BUFFER_COUNT(chunks, struct chunk_file);
    size_t at = 0;
    while (at < count && all[at].number != chunk.number)
        at++;
    if (at == count)
        buffer_add(chunks, &chunk, sizeof chunk);
    else if (!all[at].memory_fd)
        all[at] = chunk;
}

/* The spool's last flush says what the newest chunk holds; the file's own header may lag behind. */
static void repair_newest_chunk(const struct recovery *recovery,
                                const struct spool_lineage *lineage)
{
    uint64_t size;
    struct jfr_chunk_writer chunk = { .published = lineage->chunk };
    chunk.fd = chunk_file_open(recovery->folder, lineage->chunk_number,
                               recovery->aside ? O_RDONLY : O_RDWR, &size);
    bool whole =
        chunk.fd >= 0 && lineage->chunk.size > JFR_HEADER_SIZE && size >= lineage->chunk.size;
    if (whole && recovery->aside)
        replace_in_list(recovery->aside,
                        chunk_file_of(recovery->folder, lineage->chunk_number, &lineage->chunk));
    else if (whole)
        jfr_chunk_finish(&chunk, false);
    file_close(chunk.fd);
}

static int drain_into(struct scribe *scribe, int fd, uint64_t start_ns)
{
    struct jfr_chunk_writer chunk = { 0 };
    scribe_begin_chunk(scribe, &chunk, fd, start_ns);
    int failure;
    do
        failure = scribe_flush(scribe, &chunk, FLUSH_BYTES);
    while (!failure && scribe_has_backlog(scribe));
    if (chunk.published.size)
        jfr_chunk_finish(&chunk, false);
    buffer_free(&chunk.pending);
    return failure;
}

static int drain(const struct recovery *recovery, struct scribe *scribe, uint64_t start_ns,
                 bool even_if_empty)
{
    int failure = scribe_survey(scribe);
    if (failure || (!scribe_has_backlog(scribe) && !even_if_empty))
        return failure;
    if (recovery->aside && !buffer_reserve(recovery->aside, sizeof(struct chunk_file)))
        return -ENOMEM;
    int fd = chunk_file_create(recovery->aside ? IN_MEMORY : recovery->folder,
                               scribe_lineage(scribe)->chunk_number + 1);
    failure = fd < 0 ? fd : drain_into(scribe, fd, start_ns);
    if (failure || !recovery->aside) {
        file_close(fd);
        return failure;
    }
    const struct spool_lineage *lineage = scribe_lineage(scribe);
    struct chunk_file chunk = chunk_file_of(IN_MEMORY, lineage->chunk_number, &lineage->chunk);
    chunk.memory_fd = fd;
    buffer_add(recovery->aside, &chunk, sizeof chunk);
    return 0;
}

static void add_notice(const struct recovery *recovery, const char *text)
{
    if (recovery->notices)
        dict_intern(recovery->notices, text, strlen(text));
}

static void notice_module(const char *path, const char *problem, void *recovery)
{
    struct error text;
    error_format(&text, 0, false, "some frames have no names, because %s %s", path, problem);
    add_notice(recovery, text.text);
}

static void collect_notices(const struct recovery *recovery, const struct spool *spool)
{
    struct log_item item;
    struct buffer copy = { 0 };
    for (size_t offset = 0; recovery->notices && log_copy_next(spool, &offset, &item, &copy);) {
        if (log_notice_of(&item))
            add_notice(recovery, log_notice_of(&item)->text);
        else if (item.kind == LOG_EARLIER_NOTICE && memchr(item.content, '\0', item.size))
            add_notice(recovery, item.content);
    }
    buffer_free(&copy);
    if (spool->header->pool.starved)
        add_notice(recovery, SPOOL_STARVED_NOTICE);
}

static void add_notes(struct recovery *recovery, struct spool *spool)
{
    for (uint64_t kind = FIRST_LAUNCHER_NOTICE; recovery->notes && kind < NOTICE_KINDS; kind++) {
        if (!log_add_notice(spool, spool_progress(spool)->anchor.ticks, kind, recovery->notes->key,
                            0))
            return;
        recovery->notes = recovery->notes->next;
    }
}

static int recover_spool(struct recovery *recovery, struct spool *spool, bool is_last)
{
    struct scribe *scribe = scribe_new(spool, NULL);
    if (!scribe)
        return -ENOMEM;
    scribe_name_with(scribe, recovery->code, recovery->cache);
    scribe_describe_with(scribe, recovery->descriptions);
    if (scribe_lineage(scribe)->chunk_number < recovery->lineage.chunk_number)
        scribe_inherit(scribe, &recovery->lineage);
    recovery->cpu_reported_ns = MAX(recovery->cpu_reported_ns, spool->header->cpu_reported_ns);
    recovery->setup_ns += spool->header->setup_ns;
    if (recovery->start_ns)
        spool->header->start_ns = recovery->start_ns;
    recovery->start_ns = spool->header->start_ns;
    /* A report of CPU time comes with each flush and before an exec, and covers earlier samples. */
    bool has_reported = spool->header->cpu_reported_ns;
    if (has_reported)
        recovery->reported_sampled_ns = scribe_lineage(scribe)->sampled_ns;
    struct program_end ended = { is_last, recovery->cpu_reported_ns, recovery->reported_sampled_ns,
                                 recovery->setup_ns, recovery->reaping };
    scribe_give_program_end(scribe, &ended);
    collect_notices(recovery, spool);

    if (is_last) {
        add_notes(recovery, spool);
        scribe_list_live_set(scribe, true);
    }
    repair_newest_chunk(recovery, scribe_lineage(scribe));
    if (is_last && (recovery->aside->size || !spool->header->exiting))
        scribe_tell_of_exit(scribe, recovery->wait_status);
    int failure =
        drain(recovery, scribe, spool_progress(spool)->anchor.ns,
              is_last && !scribe_lineage(scribe)->chunk_number && !spool->header->exiting);
    scribe_visit_problems(scribe, notice_module, recovery);
    recovery->lineage = *scribe_lineage(scribe);
    if (has_reported)
        recovery->reported_sampled_ns = recovery->lineage.sampled_ns;
    scribe_free(scribe);
    return failure;
}

static void notice_missing_spool(const struct recovery *recovery)
{
    add_notice(recovery,
               "a spool is gone, as after a restart, and with it what came after the last flush");
}

static bool is_dangling(int folder, uint64_t spool_number)
{
    char name[PROCESS_DIR_NAME_SIZE];
    char linked;
    process_dir_spool_name(name, spool_number);
    return sys_call(SYS_readlinkat, folder, name, &linked, 1) > 0;
}

static int recover_numbered(struct recovery *recovery, uint64_t spool_number, bool is_last,
                            struct error *error)
{
    struct spool *spool = &(struct spool){ 0 };
    int failure =
        recovery_open_spool(recovery->folder, spool_number, !recovery->aside, spool, error);
    if (failure == -ENOENT && is_dangling(recovery->folder, spool_number))
        notice_missing_spool(recovery);
    if (failure == -ENOENT || failure == -ENODATA)
        failure = 0;
    else if (!failure && (failure = recover_spool(recovery, spool, is_last)))
        error_format(error, -failure, true, "cannot write a chunk");
    if (spool->in_file && !spool->header->version)
        add_notice(recovery, "events are lost, because a spool was cut short while it was read");
    spool_close(spool);
    return failure;
}

/* Where the spool was deleted, an empty one gives a chunk that tells how the process ended. */
static int recover_exit(struct recovery *recovery, uint64_t last_chunk)
{
    struct process_id process;
    struct spool spool = { 0 };
    if (!process_dir_read_id(recovery->folder, &process) || spool_create(&spool, -1, 0))
        return 0;
    spool.header->pid = (uint32_t)process.pid;
    struct type_info *type = type_info_new(&scribe_types[SCRIBE_EXIT].declaration);
    struct scribe *scribe = type && log_append(&spool, LOG_EVENT_TYPE, type, type->size)
                                ? scribe_new(&spool, NULL)
                                : NULL;
    heap_free(type);
    int failure = -ENOMEM;
    if (scribe) {
        struct spool_lineage lineage = *scribe_lineage(scribe);
        lineage.chunk_number = last_chunk;
        scribe_inherit(scribe, &lineage);
        scribe_tell_of_exit(scribe, recovery->wait_status);
        failure = drain(recovery, scribe, spool_progress(&spool)->anchor.ns, true);
        scribe_free(scribe);
    }
    spool_close(&spool);
    return failure;
}

int recover_earlier_spool(struct recovery *recovery, uint64_t spool_number, struct error *error)
{
    return recover_numbered(recovery, spool_number, false, error);
}

int recover_process(struct recovery *recovery, struct buffer *chunks, struct error *error)
{
    struct buffer own = { 0 };
    int failure = chunk_files_list(recovery->folder, &own);
    if (failure)
        error_format(error, -failure, true, "cannot read the chunks");

    uint64_t spool_number;
    uint64_t end;
    process_dir_find_spools(&(struct listing){ .fd = recovery->folder }, &spool_number, &end);
    /* A process finishes its chunk before it removes its spool. */
    size_t count = BUFFER_COUNT(&own, struct chunk_file);
    if (!end && count && !recovery->is_merged &&
        BUFFER_ITEMS(&own, struct chunk_file)[count - 1].header.state != JFR_STATE_FINISHED)
        notice_missing_spool(recovery);
    recovery->aside = &own;
    for (; spool_number < end && !failure; spool_number++)
        failure = recover_numbered(recovery, spool_number, spool_number + 1 == end, error);
    if (!failure && !end && count && recovery->wait_status &&
        (failure = recover_exit(recovery, BUFFER_ITEMS(&own, struct chunk_file)[count - 1].number)))
        error_format(error, -failure, true, "cannot write a chunk");
    recovery->aside = NULL;

    if (!failure && (own.failed || !buffer_reserve(chunks, own.size)))
        failure = error_set(error, ENOMEM, "out of memory");
    if (failure) {
        chunk_files_free(&own);
        return failure;
    }
    buffer_add(chunks, own.data, own.size);
    buffer_free(&own);
    chunk_files_sort(chunks);
    return 0;
}
