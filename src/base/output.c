#include "base/output.h"

#include "base/clock.h"
#include "base/text.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

static mode_t mode_of(const char *path)
{
    struct stat status = { 0 };
    return sys_call(SYS_newfstatat, AT_FDCWD, path, &status, 0) < 0 ? 0 : status.st_mode;
}

bool output_is_special(const char *path)
{
    mode_t mode = mode_of(path);
    return mode && !S_ISREG(mode);
}

static void folder_of(char out[PATH_MAX], const char *path)
{
    size_t length = (size_t)(text_base_name(path) - path);
    text_copy(out, length ? length + 1 : PATH_MAX, length ? path : ".");
}

/* A link is written through, as the shell's > does. The kernel opens it, so that its protection
 * of links in shared folders applies. */
static void follow_link(char path[PATH_MAX])
{
    int fd = file_open(AT_FDCWD, path, O_PATH, 0);
    if (fd < 0)
        return;
    char link[DESCRIPTOR_PATH_SIZE];
    char linked[PATH_MAX] = "";
    descriptor_path(link, fd);
    sys_call(SYS_readlinkat, AT_FDCWD, link, linked, sizeof linked - 1);
    if (linked[0] == '/' && mode_of(linked))
        text_copy(path, PATH_MAX, linked);
    file_close(fd);
}

static int name_temporary(struct output *output)
{
    char name[64];
    snprintf(name, sizeof name, ".flyrec-%d-%" PRIx64, sys_tid(), clock_monotonic_ns());
    folder_of(output->temporary, output->path);
    return path_append(output->temporary, name) ? 0 : -ENAMETOOLONG;
}

/* A file without a name leaves nothing behind when we are killed. Naming it takes /proc. */
static int open_temporary(struct output *output, mode_t mode)
{
    char folder[PATH_MAX];
    folder_of(folder, output->path);
    int fd = -1;
    if (mode_of("/proc/thread-self/fd"))
        fd = file_open(AT_FDCWD, folder, O_RDWR | O_TMPFILE, mode);
    if (fd >= 0)
        return fd;
    fd = name_temporary(output);
    if (fd == 0)
        fd = file_open(AT_FDCWD, output->temporary, O_RDWR | O_CREAT | O_EXCL, mode);
    if (fd < 0)
        output->temporary[0] = '\0';
    return fd;
}

static int check_existing(const char *path)
{
    mode_t mode = mode_of(path);
    if (S_ISDIR(mode) || text_ends_with(path, "/"))
        return -EISDIR;
    if (!*path)
        return -ENOENT;
    if (strlen(path) >= PATH_MAX || strlen(text_base_name(path)) > NAME_MAX)
        return -ENAMETOOLONG;
    return mode ? (int)sys_call(SYS_faccessat, AT_FDCWD, path, W_OK) : 0;
}

int output_open(struct output *output, const char *path, struct error *error)
{
    output->temporary[0] = '\0';
    output->keeps_existing = false;
    output->in_place = output_is_special(path);
    text_copy(output->path, PATH_MAX, path);
    output->fd = check_existing(path);
    if (output->fd == 0 && output->in_place) {
        output->fd = file_open(AT_FDCWD, path, O_WRONLY, 0);
    } else if (output->fd == 0) {
        mode_t replaced = mode_of(path);
        follow_link(output->path);
        output->fd = open_temporary(output, replaced ? replaced & 0777 : 0666);
    }
    return output->fd < 0 ? error_system(error, -output->fd, "cannot write %s", path) : 0;
}

int output_open_private(struct output *output, const char *path, struct error *error)
{
    *output = (struct output){ 0 };
    output->fd =
        text_copy(output->path, PATH_MAX, path) ? open_temporary(output, 0600) : -ENAMETOOLONG;
    return output->fd < 0 ? error_system(error, -output->fd, "cannot write %s", path) : 0;
}

int output_check(const char *path, struct error *error)
{
    if (output_is_special(path)) {
        int failure = check_existing(path);
        return failure ? error_system(error, -failure, "cannot write %s", path) : 0;
    }
    struct output output;
    int failure = output_open(&output, path, error);
    if (!failure)
        output_discard(&output);
    return failure;
}

static long copy_through_memory(int to, int from, uint64_t *offset, uint64_t size)
{
    char bytes[32 * KIB];
    long got = sys_call(SYS_pread64, from, bytes, MIN(size, sizeof bytes), *offset);
    if (got <= 0)
        return got;
    *offset += (uint64_t)got;
    int failure = file_write(to, bytes, (size_t)got);
    return failure ? failure : got;
}

int output_copy(struct output *output, int from, uint64_t offset, uint64_t size)
{
    bool by_kernel = true;
    for (uint64_t end = offset + size; offset < end;) {
        long copied = 0;
        if (by_kernel)
            copied =
                sys_call(SYS_copy_file_range, from, &offset, output->fd, NULL, end - offset, 0);
        by_kernel = copied > 0;
        if (!by_kernel)
            copied = copy_through_memory(output->fd, from, &offset, end - offset);
        if (copied <= 0)
            return copied ? (int)copied : -EIO;
    }
    return 0;
}

static int publish(struct output *output)
{
    if (!output->temporary[0]) {
        char link[DESCRIPTOR_PATH_SIZE];
        descriptor_path(link, output->fd);
        long result =
            sys_call(SYS_linkat, AT_FDCWD, link, AT_FDCWD, output->path, AT_SYMLINK_FOLLOW);
        if (result != -EEXIST || output->keeps_existing)
            return (int)result;
        result = name_temporary(output);
        if (result == 0)
            result = sys_call(SYS_linkat, AT_FDCWD, link, AT_FDCWD, output->temporary,
                              AT_SYMLINK_FOLLOW);
        if (result < 0)
            return (int)result;
    } else if (output->keeps_existing && mode_of(output->path)) {
        return -EEXIST;
    }
    int failure = (int)sys_call(SYS_renameat, AT_FDCWD, output->temporary, AT_FDCWD, output->path);
    if (!failure)
        output->temporary[0] = '\0';
    return failure;
}

int output_commit(struct output *output, struct error *error)
{
    int failure = output->in_place ? 0 : publish(output);
    output_discard(output);
    return failure ? error_system(error, -failure, "cannot write %s", output->path) : 0;
}

void output_discard(struct output *output)
{
    if (output->temporary[0])
        file_remove(AT_FDCWD, output->temporary);
    output->temporary[0] = '\0';
    file_close(output->fd);
    output->fd = -1;
}

int output_end(struct output *output, int failure, struct error *error)
{
    if (!failure)
        return output_commit(output, error);
    output_discard(output);
    return failure;
}
