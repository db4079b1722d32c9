#include "tools/merge/merge_checkpoint.h"

#include <sys/stat.h>
#include <unistd.h>

#define MARK_FILE "gathered"

int merge_checkpoint_write(int folder, const struct merge_checkpoint *mark)
{
    int fd = file_open(folder, MARK_FILE, O_WRONLY | O_CREAT | O_NOFOLLOW, 0600);
    int failure = fd < 0 ? fd : file_write_at(fd, mark, sizeof *mark, 0);
    file_close(fd);
    return failure;
}

void merge_checkpoint_remove(int folder)
{
    file_remove(folder, MARK_FILE);
}

bool merge_checkpoint_read(int folder, struct merge_checkpoint *mark)
{
    uint64_t size;
    int fd = file_open_regular(folder, MARK_FILE, O_RDONLY, &size);
    mark->processes = 0;
    bool is_whole = fd >= 0 && read(fd, mark, sizeof *mark) >=
                                   (ssize_t)offsetof(struct merge_checkpoint, processes);
    file_close(fd);
    return is_whole;
}

void merge_checkpoint_apply(int folder, struct buffer *chunks)
{
    struct merge_checkpoint mark;
    if (!merge_checkpoint_read(folder, &mark))
        return;
    struct chunk_file *all = BUFFER_ITEMS(chunks, struct chunk_file);
    size_t kept = 0;
    for (size_t i = 0; i < BUFFER_COUNT(chunks, struct chunk_file); i++) {
        struct chunk_file chunk = all[i];
        struct jfr_header header;
        if (chunk.folder == folder && chunk.number == mark.chunk_number &&
            jfr_header_decode(&header, mark.header) && header.size > JFR_HEADER_SIZE &&
            header.size <= chunk.size)
            chunk = chunk_file_of(folder, chunk.number, &header);
        if (chunk.folder != folder || chunk.number <= mark.chunk_number)
            all[kept++] = chunk;
    }
    chunks->size = kept * sizeof *all;
}

void merge_checkpoint_remove_folder(int folder, const char *path)
{
    folder_remove(folder, path);
    if (file_is_deleted(folder))
        return;
    merge_checkpoint_remove(folder);
    rmdir(path);
}
