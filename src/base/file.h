/* Files and folders through base/sys.h. Failures are a negative errno. */
#pragma once

#include "base/sys.h"

#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/types.h>

/* Always close-on-exec, and never a controlling terminal. */
SIGNAL_SAFE static inline int file_open(int folder, const char *path, int flags, mode_t mode)
{
    return (int)sys_call(SYS_openat, folder, path, flags | O_CLOEXEC | O_NOCTTY, mode);
}

/* Does not follow a link in the last part of the path. */
SIGNAL_SAFE static inline int file_open_folder(int folder, const char *path)
{
    return file_open(folder, path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW, 0);
}

/* Ignores a negative descriptor. */
SIGNAL_SAFE static inline void file_close(int fd)
{
    if (fd >= 0)
        sys_call(SYS_close, fd);
}

/* Closes that descriptor and all higher ones. */
SIGNAL_SAFE int file_close_from(unsigned first);

SIGNAL_SAFE static inline int file_remove(int folder, const char *path)
{
    return (int)sys_call(SYS_unlinkat, folder, path, 0);
}

/* Opens a regular file that someone else may have planted: no link, and no waiting on a FIFO. */
SIGNAL_SAFE int file_open_regular(int folder, const char *path, int flags, uint64_t *size);

/* Reads the start of a file, adds a NUL, and returns the length. */
SIGNAL_SAFE ssize_t file_read_text(int folder, const char *path, char *out, size_t capacity);

SIGNAL_SAFE int file_write_at(int fd, const void *bytes, size_t size, uint64_t offset);

/* Writes at the descriptor's own position. */
SIGNAL_SAFE int file_write(int fd, const void *bytes, size_t size);

/* Its link in /proc. It goes through the thread, because the main thread may have ended. */
enum { DESCRIPTOR_PATH_SIZE = 32 };
SIGNAL_SAFE const char *descriptor_path(char out[DESCRIPTOR_PATH_SIZE], int fd);

/* False for a descriptor that is not open. */
SIGNAL_SAFE bool file_is_deleted(int fd);

/* RLIMIT_FSIZE. A thread that writes past it gets SIGXFSZ. */
SIGNAL_SAFE uint64_t file_size_limit(void);

/* Makes a folder if need be, and checks that it is no link, is ours, and is closed to others. */
SIGNAL_SAFE int file_make_private_folder(const char *path);

/* As mkdir -p. `path` is changed meanwhile. */
SIGNAL_SAFE int file_make_folders(char *path, mode_t mode);

/* Appends a slash and `name`. False if that is too long. */
SIGNAL_SAFE bool path_append(char path[PATH_MAX], const char *name);

/* `path` as it is if it is absolute, else within `folder`. False if that is too long. */
SIGNAL_SAFE bool path_resolve(char out[PATH_MAX], const char *folder, const char *path);

/* $TMPDIR, or /tmp. A relative one is passed over, since processes must agree on the place. */
SIGNAL_UNSAFE static inline const char *temporary_folder(void)
{
    const char *folder = secure_getenv("TMPDIR");
    return folder && folder[0] == '/' ? folder : "/tmp";
}

/* The names in a folder but for . and .., from its start. Set `fd` and zero the rest. */
struct listing {
    int fd;
    int failure;
    bool started;
    unsigned next, end;
    _Alignas(8) char entries[1024];
};

SIGNAL_SAFE const char *listing_next(struct listing *listing);

SIGNAL_SAFE static inline bool file_is_same(const struct stat *a, const struct stat *b)
{
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}
