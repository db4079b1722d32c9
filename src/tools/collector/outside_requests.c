#include "tools/collector/outside_requests.h"

#include "attach/children.h"
#include "base/text.h"
#include "proc/threads.h"
#include "tools/tree/liveness.h"

#include <unistd.h>

/* As our /proc has it, or 0. */
static int find_child(int parent, int own_pid)
{
    struct buffer children = { 0 };
    int found = 0;
    children_list(parent, &children);
    for (size_t i = BUFFER_COUNT(&children, int); i-- && !found;) {
        int child = BUFFER_ITEMS(&children, int)[i];
        found = thread_own_id(child, child) == own_pid ? child : 0;
    }
    buffer_free(&children);
    return found;
}

/* Anyone can make a folder that looks like part of the run. */
static bool may_ask_for(uid_t asker, int pid)
{
    struct identity identity;
    return !asker || !identity_read(pid, &identity) || identity.user == asker;
}

void outside_request_take(struct outsiders *outsiders, const char *path, bool is_late)
{
    struct outside_request request;
    struct stat link;
    char line[RUN_NOTE_BYTES] = "";
    if (text_equal(text_base_name(path), OUTSIDE_UNANSWERED))
        unlink(path);
    if (outsiders->run->target.pid || !outside_request_parse(text_base_name(path), &request) ||
        lstat(path, &link) || (geteuid() && link.st_uid != geteuid()) ||
        readlink(path, line, sizeof line - 1) < 0)
        return;
    /* One that was declined is the asker's to remove. */
    if (!link.st_mtime) {
        if (is_late)
            unlink(path);
        return;
    }
    int pid = liveness_find(&request.asker, &outsiders->run->launcher);
    if (pid && request.child)
        pid = find_child(pid, request.child);
    /* The asker has waited only if it could wake us. */
    if (!text_starts_with(path, outsiders->run->folder))
        request.occasion = request.occasion == OUTSIDE_AT_EXEC ? OUTSIDE_AFTER_EXEC : OUTSIDE_NOW;
    outside_request_answer(path, may_ask_for(link.st_uid, pid) &&
                                     outsiders_take(outsiders, pid ? pid : SUBJECT_ENDED,
                                                    request.occasion, request.child, line));
}

void outside_requests_take(struct outsiders *outsiders, const char *folder)
{
    struct listing listing = { .fd = file_open_folder(AT_FDCWD, folder) };
    char path[PATH_MAX];
    for (const char *name; (name = listing_next(&listing));)
        if (text_ends_with(name, OUTSIDE_REQUEST_SUFFIX) && path_resolve(path, folder, name))
            outside_request_take(outsiders, path, false);
    file_close(listing.fd);
}
