#include "protocol/run_notes.h"

#include "base/hash.h"
#include "base/text.h"
#include "protocol/run.h"
#include "spool/process_dir.h"

#include <errno.h>

LARGE_STATIC static char joined_folder[PATH_MAX];
LARGE_STATIC static char temporary[PATH_MAX];

void run_join(const char *run_folder)
{
    text_copy(joined_folder, sizeof joined_folder, run_folder);
    run_find_temporary(temporary, run_folder);
}

bool run_is_joined(void)
{
    return joined_folder[0];
}

const char *run_joined_folder(void)
{
    return joined_folder;
}

static bool leave_link(char path[PATH_MAX], const char *name, const char *text)
{
    long result = path_append(path, name) ? sys_call(SYS_symlinkat, text, AT_FDCWD, path) : -1;
    return result == 0 || result == -EEXIST;
}

/* Falls back on other folders, because the process may have become another user, or the disk may be
 * full. */
bool run_leave_link(char path[PATH_MAX], const char *name, const char *text)
{
    if (!text_copy(path, PATH_MAX, joined_folder) || !*path || !run_is_collecting(path))
        return false;
    const char *run = text_base_name(joined_folder);
    return leave_link(path, name, text) ||
           (process_dir_make_base(path, temporary, run) == 0 && leave_link(path, name, text)) ||
           (process_dir_make_base(path, SHARED_MEMORY_DIR, run) == 0 &&
            leave_link(path, name, text));
}

void run_tell(const char *text)
{
    char path[PATH_MAX];
    char name[32] = "";
    text_append_number(name, sizeof name, hash_bytes(text, strlen(text)));
    text_append(name, sizeof name, RUN_NOTE_SUFFIX);
    run_leave_link(path, name, text);
}

void run_tell_unrecorded(const char *path, const char *why)
{
    char text[RUN_NOTE_BYTES];
    text_copy(text, sizeof text / 2, path);
    text_append(text, sizeof text, " ran unrecorded, because it ");
    text_append(text, sizeof text, why);
    run_tell(text);
}

/* Anyone can make a folder that looks like part of the run. So another user's folder is trusted
 * only if we are root, since only then can the run's processes change user. */
static bool is_trusted(int folder)
{
    struct stat status = { 0 };
    uid_t user = (uid_t)sys_call(SYS_geteuid);
    return sys_call(SYS_fstat, folder, &status) == 0 && (!user || status.st_uid == user);
}

void run_take_notes(const char *run_folder, struct dict *notes)
{
    struct listing listing = { .fd = file_open_folder(AT_FDCWD, run_folder) };
    char text[RUN_NOTE_BYTES];
    bool trusted = is_trusted(listing.fd);
    for (const char *name; trusted && (name = listing_next(&listing));) {
        long size = text_ends_with(name, RUN_NOTE_SUFFIX)
                        ? sys_call(SYS_readlinkat, listing.fd, name, text, sizeof text)
                        : 0;
        if (size > 0 && file_remove(listing.fd, name) == 0 && notes)
            dict_intern(notes, text, (size_t)size);
    }
    file_close(listing.fd);
}
