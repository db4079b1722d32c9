#include "tools/merge/jvm_chunks.h"

#include "base/file.h"
#include "base/text.h"
#include "repository/jvm_folder.h"
#include "tools/merge/chunk_visit.h"

/* An exiting JVM has a chunk both in its repository and in its recording. */
static void choose(struct jvm_chunks *jvm)
{
    chunk_files_sort(&jvm->files);
    buffer_clear(&jvm->chunks);
    const struct chunk_file *all = BUFFER_ITEMS(&jvm->files, struct chunk_file);
    for (size_t i = 0, count = BUFFER_COUNT(&jvm->files, struct chunk_file); i < count;) {
        const struct chunk_file *best = &all[i];
        for (; i < count && all[i].start_ns == best->start_ns; i++)
            best = all[i].size > best->size ? &all[i] : best;
        buffer_add(&jvm->chunks, best, sizeof *best);
    }
    jvm->chunks.failed |= jvm->files.failed;
}

/* Whether it is there, and has nothing but whole chunks. */
static bool add_file(struct jvm_chunks *jvm, int folder, const char *name)
{
    uint64_t size;
    int fd = file_open_regular(folder, name, O_RDONLY | O_NOFOLLOW, &size);
    return fd >= 0 && chunk_list_file(fd, &jvm->files) && size;
}

static void add_repository(struct jvm_chunks *jvm, int folder, const char *name)
{
    struct listing listing = { .fd = file_open(folder, name, O_RDONLY | O_DIRECTORY, 0) };
    for (const char *each; (each = listing_next(&listing));)
        if (text_ends_with(each, ".jfr"))
            add_file(jvm, listing.fd, each);
    file_close(listing.fd);
}

/* The recording is read last: the JVM writes it before it empties its repository. */
bool jvm_chunks_read_folder(struct jvm_chunks *jvm, int folder)
{
    struct listing listing = { .fd = file_open_folder(folder, JVM_FOLDER) };
    if (listing.fd < 0)
        return false;
    for (const char *name; (name = listing_next(&listing));)
        if (name[0] != '.')
            add_repository(jvm, listing.fd, name);
    jvm->is_complete = add_file(jvm, listing.fd, JVM_FOLDER_RECORDING);
    file_close(listing.fd);
    choose(jvm);
    return true;
}

bool jvm_chunks_read_repository(struct jvm_chunks *jvm, int repository)
{
    add_repository(jvm, repository, ".");
    choose(jvm);
    return jvm->chunks.size;
}

void jvm_chunks_read_file(struct jvm_chunks *jvm, int fd)
{
    jvm->is_complete = chunk_list_file(fd, &jvm->files);
    choose(jvm);
}

void jvm_chunks_free(struct jvm_chunks *jvm)
{
    chunk_files_free(&jvm->files);
    buffer_free(&jvm->chunks);
}
