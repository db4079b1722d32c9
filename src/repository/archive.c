#include "repository/archive.h"

#include "spool/process_dir.h"

#include <errno.h>

enum { MOST_IN_MEMORY = 128 };

void archive_open(struct archive *archive, int folder, uint64_t newest)
{
    archive->folder = folder;
    archive->newest = newest;
    archive->has_unlisted = newest != 0 && folder != IN_MEMORY;
}

bool archive_close(struct archive *archive)
{
    bool had_chunks_in_memory = archive->folder == IN_MEMORY && archive->finished.size;
    chunk_files_free(&archive->finished);
    archive->has_unlisted = false;
    return had_chunks_in_memory;
}

static void trim_memory(struct archive *archive)
{
    struct chunk_file *chunks = BUFFER_ITEMS(&archive->finished, struct chunk_file);
    size_t count = BUFFER_COUNT(&archive->finished, struct chunk_file);
    size_t first = count - 1;
    for (uint64_t bytes = chunks[first].size; first && count - first < MOST_IN_MEMORY; first--)
        if ((bytes += chunks[first - 1].size) > MEMORY_ARCHIVE_BYTES)
            break;
    for (size_t i = 0; i < first; i++)
        file_close(chunks[i].memory_fd);
    archive->finished.size -= first * sizeof *chunks;
    memmove(chunks, chunks + first, archive->finished.size);
}

void archive_add(struct archive *archive, uint64_t number, const struct jfr_header *header, int fd)
{
    struct chunk_file file = chunk_file_of(archive->folder, number, header);
    bool in_memory = archive->folder == IN_MEMORY;
    bool fits = buffer_reserve(&archive->finished, sizeof file);
    if (in_memory && fits)
        file.memory_fd = fd;
    else
        file_close(fd);
    buffer_add(&archive->finished, &file, sizeof file);
    archive->has_unlisted |= !fits && !in_memory;
    archive->newest = number;
    if (in_memory && fits)
        trim_memory(archive);
}

static struct chunk_file *finished_chunks(struct archive *archive, size_t *count)
{
    if (archive->has_unlisted) {
        buffer_clear(&archive->finished);
        archive->has_unlisted = chunk_files_list(archive->folder, &archive->finished) != 0;
    }
    struct chunk_file *chunks = BUFFER_ITEMS(&archive->finished, struct chunk_file);
    *count = BUFFER_COUNT(&archive->finished, struct chunk_file);
    if (*count && chunks[*count - 1].number > archive->newest)
        archive->finished.size = --*count * sizeof *chunks;
    return chunks;
}

static bool is_too_late(const struct chunk_file *chunk, struct chunk_range range)
{
    return chunk->number > range.last || (range.end_ns && chunk->start_ns > range.end_ns);
}

static uint64_t first_within(const struct chunk_file *chunks, size_t count,
                             struct chunk_range range)
{
    uint64_t bytes = 0;
    while (count--) {
        const struct chunk_file *chunk = &chunks[count];
        if (chunk->number < range.first)
            break;
        if (is_too_late(chunk, range))
            continue;
        if (chunk->end_ns < range.begin_ns ||
            (bytes && range.max_bytes && bytes + chunk->size > range.max_bytes))
            return chunk->number + 1;
        bytes += chunk->size;
    }
    return range.first;
}

uint64_t archive_first_within(struct archive *archive, struct chunk_range range)
{
    size_t count;
    const struct chunk_file *chunks = finished_chunks(archive, &count);
    return first_within(chunks, count, range);
}

void archive_keep_only(struct archive *archive, bool (*is_wanted)(uint64_t number, void *context),
                       void *context)
{
    size_t count;
    struct chunk_file *chunks = finished_chunks(archive, &count);
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        if (is_wanted(chunks[i].number, context))
            chunks[kept++] = chunks[i];
        else if (chunks[i].memory_fd)
            file_close(chunks[i].memory_fd);
        else
            chunk_file_remove(archive->folder, chunks[i].number);
    }
    archive->finished.size = kept * sizeof *chunks;
}

bool archive_drop_missing(struct archive *archive, struct spool *losses)
{
    size_t count;
    struct chunk_file *chunks = finished_chunks(archive, &count);
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        uint64_t size = chunks[i].size;
        int fd = chunks[i].memory_fd
                     ? -EEXIST
                     : chunk_file_open(archive->folder, chunks[i].number, O_RDONLY, &size);
        file_close(fd);
        if (fd != -ENOENT && size >= chunks[i].size) {
            chunks[kept++] = chunks[i];
            continue;
        }
        spool_count_lost_event(losses, chunks[i].size);
    }
    archive->finished.size = kept * sizeof *chunks;
    return kept < count;
}

int chunk_range_export(const struct buffer *all, struct chunk_range range, const char *path,
                       uint64_t *bytes, void (*between)(void), struct error *error)
{
    const struct chunk_file *chunks = BUFFER_ITEMS(all, struct chunk_file);
    size_t count = BUFFER_COUNT(all, struct chunk_file);
    struct buffer chosen = { 0 };
    range.first = first_within(chunks, count, range);
    *bytes = 0;
    for (size_t i = 0; i < count; i++) {
        if (chunks[i].number >= range.first && !is_too_late(&chunks[i], range)) {
            buffer_add(&chosen, &chunks[i], sizeof chunks[i]);
            *bytes += chunks[i].size;
        }
    }
    int failure = chunk_files_write(&chosen, path, between, error);
    buffer_free(&chosen);
    return failure;
}

int archive_export(struct archive *archive, struct chunk_range range, const char *path,
                   uint64_t *bytes, void (*between)(void), struct error *error)
{
    finished_chunks(archive, &(size_t){ 0 });
    /* For chunks in memory `between` is not called: its flush could close chunks that are still to
     * be copied. */
    return chunk_range_export(&archive->finished, range, path, bytes,
                              archive->folder == IN_MEMORY ? NULL : between, error);
}

int archive_move(struct archive *archive, int folder, const char *to, struct error *error)
{
    size_t count;
    struct chunk_file *chunks = finished_chunks(archive, &count);
    int failure = 0;
    for (size_t i = 0; i < count && !failure; i++) {
        char name[PROCESS_DIR_NAME_SIZE];
        char path[PATH_MAX];
        process_dir_chunk_name(name, chunks[i].number);
        path_resolve(path, to, name);
        struct buffer one = { .data = (uint8_t *)&chunks[i], .size = sizeof chunks[i] };
        if (sys_call(SYS_linkat, archive->folder, name, AT_FDCWD, path, 0) < 0)
            failure = chunk_files_write(&one, path, NULL, error);
    }
    if (!failure) {
        chunk_files_free(&archive->finished);
        archive_open(archive, folder, archive->newest);
    }
    return failure;
}
