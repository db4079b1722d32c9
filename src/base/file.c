#include "base/file.h"

#include "base/text.h"

#include <dirent.h>
#include <errno.h>
#include <sys/resource.h>
#include <sys/stat.h>

int file_open_regular(int folder, const char *path, int flags, uint64_t *size)
{
    int fd = file_open(folder, path, flags | O_NOFOLLOW | O_NONBLOCK, 0);
    if (fd < 0)
        return fd;
    struct stat status = { 0 };
    if (sys_call(SYS_fstat, fd, &status) < 0 || !S_ISREG(status.st_mode)) {
        file_close(fd);
        return -EINVAL;
    }
    *size = (uint64_t)status.st_size;
    return fd;
}

ssize_t file_read_text(int folder, const char *path, char *out, size_t capacity)
{
    out[0] = '\0';
    int fd = file_open(folder, path, O_RDONLY | O_NONBLOCK, 0);
    if (fd < 0)
        return fd;
    size_t length = 0;
    long got;
    while ((got = sys_call(SYS_read, fd, out + length, capacity - 1 - length)) > 0)
        length += (size_t)got;
    file_close(fd);
    out[length] = '\0';
    return got < 0 ? got : (ssize_t)length;
}

static int write_all(long call, int fd, const char *bytes, size_t size, uint64_t offset)
{
    for (size_t done = 0; done < size;) {
        long written = sys_call(call, fd, bytes + done, size - done, offset + done);
        if (written == -EINTR)
            continue;
        if (written <= 0)
            return written ? (int)written : -EIO;
        done += (size_t)written;
    }
    return 0;
}

int file_write_at(int fd, const void *bytes, size_t size, uint64_t offset)
{
    return write_all(SYS_pwrite64, fd, bytes, size, offset);
}

int file_write(int fd, const void *bytes, size_t size)
{
    return write_all(SYS_write, fd, bytes, size, 0);
}

uint64_t file_size_limit(void)
{
    return sys_limit(RLIMIT_FSIZE);
}

int file_make_private_folder(const char *path)
{
    struct stat status = { 0 };
    long result = sys_call(SYS_newfstatat, AT_FDCWD, path, &status, AT_SYMLINK_NOFOLLOW);
    if (result == -ENOENT) {
        result = sys_call(SYS_mkdirat, AT_FDCWD, path, 0700);
        if (result != -EEXIST)
            return (int)result;
        result = sys_call(SYS_newfstatat, AT_FDCWD, path, &status, AT_SYMLINK_NOFOLLOW);
    }
    if (result < 0)
        return (int)result;
    if (!S_ISDIR(status.st_mode))
        return -ENOTDIR;
    return status.st_uid == (uid_t)sys_call(SYS_geteuid) && !(status.st_mode & 077) ? 0 : -EPERM;
}

int file_make_folders(char *path, mode_t mode)
{
    if (!*path)
        return -ENOENT;
    for (char *end = path + 1;; end++) {
        char kept = *end;
        if (kept && kept != '/')
            continue;
        *end = '\0';
        long result = sys_call(SYS_mkdirat, AT_FDCWD, path, mode);
        *end = kept;
        if (result < 0 && result != -EEXIST)
            return (int)result;
        if (!kept)
            return 0;
    }
}

bool path_append(char path[PATH_MAX], const char *name)
{
    return (text_ends_with(path, "/") || text_append(path, PATH_MAX, "/")) &&
           text_append(path, PATH_MAX, name);
}

bool path_resolve(char out[PATH_MAX], const char *folder, const char *path)
{
    if (path[0] == '/')
        return text_copy(out, PATH_MAX, path);
    while (text_starts_with(path, "./"))
        path += 2;
    return text_copy(out, PATH_MAX, folder) && path_append(out, path);
}

const char *listing_next(struct listing *listing)
{
    if (!listing->started)
        sys_call(SYS_lseek, listing->fd, 0, SEEK_SET);
    listing->started = true;
    for (;;) {
        if (listing->next == listing->end) {
            long got =
                sys_call(SYS_getdents64, listing->fd, listing->entries, sizeof listing->entries);
            if (got <= 0) {
                listing->failure = (int)got;
                return NULL;
            }
            listing->next = 0;
            listing->end = (unsigned)got;
        }
        const char *entry = listing->entries + listing->next;
        unsigned short size;
        memcpy(&size, entry + offsetof(struct dirent64, d_reclen), sizeof size);
        listing->next += size;
        const char *name = entry + offsetof(struct dirent64, d_name);
        if (!text_equal(name, ".") && !text_equal(name, ".."))
            return name;
    }
}

/* The listing is for Linux before 5.9. */
int file_close_from(unsigned first)
{
    if (sys_call(SYS_close_range, first, UINT_MAX, 0) == 0)
        return 0;
    struct listing listing = { .fd = file_open_folder(AT_FDCWD, "/proc/thread-self/fd") };
    uint64_t fd;
    for (const char *name; listing.fd >= 0 && (name = listing_next(&listing));)
        if (text_read_number(&name, &fd) && fd >= first && fd != (uint64_t)listing.fd)
            file_close((int)fd);
    file_close(listing.fd);
    return listing.fd < 0 ? listing.fd : listing.failure;
}

bool file_is_deleted(int fd)
{
    struct stat status = { .st_nlink = 1 };
    sys_call(SYS_fstat, fd, &status);
    return !status.st_nlink;
}

const char *descriptor_path(char out[DESCRIPTOR_PATH_SIZE], int fd)
{
    text_copy(out, DESCRIPTOR_PATH_SIZE, "/proc/thread-self/fd/");
    text_append_number(out, DESCRIPTOR_PATH_SIZE, (unsigned)fd);
    return out;
}
