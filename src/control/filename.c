#include "control/filename.h"

#include "base/clock.h"
#include "base/output.h"
#include "base/text.h"
#include "base/time/zone.h"
#include "protocol/run_patterns.h"
#include "subject/subject.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/stat.h>

static void add_local_time(struct buffer *out, zone_function *zone)
{
    int64_t now = (int64_t)(clock_wall_ns() / NS_PER_S);
    char stamp[CALENDAR_STAMP_SIZE];
    calendar_stamp(now + zone(now), stamp);
    buffer_add_text(out, stamp);
}

static bool is_folder(const char *pattern, uint64_t pid)
{
    char path[PATH_MAX];
    struct stat status = { 0 };
    return run_output_path(path, pattern, pid, false) &&
           sys_call(SYS_newfstatat, AT_FDCWD, path, &status, 0) == 0 && S_ISDIR(status.st_mode);
}

void filename_compose(struct buffer *out, const char *folder, const char *given, uint64_t pid,
                      uint64_t recording_id, zone_function *zone)
{
    if (given[0] != '/') {
        run_escape(out, folder);
        buffer_add_text(out, text_ends_with(folder, "/") ? "" : "/");
    }
    while (text_starts_with(given, "./"))
        given += 2;
    for (const char *at = given; *at; at++) {
        if (at[0] == '%' && at[1] == 't')
            add_local_time(out, zone);
        else
            buffer_add(out, at, at[0] == '%' && at[1] == '%' ? 2 : 1);
        at += at[0] == '%' && (at[1] == 't' || at[1] == '%');
    }
    if (!is_folder(buffer_text(out), pid))
        return;
    buffer_printf(out, "%sflyrec-pid-%%p-", text_ends_with(buffer_text(out), "/") ? "" : "/");
    if (recording_id)
        buffer_printf(out, "id-%" PRIu64 "-", recording_id);
    add_local_time(out, zone);
    buffer_add_text(out, ".jfr");
}

/* Opening a FIFO, or writing to one, could hold up the keeper for ever. */
int filename_expand(struct buffer *pattern, uint64_t pid, char path[PATH_MAX], struct error *error)
{
    if (pattern->failed)
        return error_set(error, ENOMEM, "out of memory");
    if (!run_output_path(path, buffer_text(pattern), pid, false))
        return error_set(error, ENAMETOOLONG, "the file name is too long");
    if (output_is_special(path) && !text_equal(path, "/dev/null"))
        return error_set(error, EINVAL, "cannot write %s: it is not a regular file", path);
    return output_check(path, error);
}

int filename_pattern(struct call *call, uint64_t recording_id, const char *failure_text,
                     char pattern[PATH_MAX])
{
    const char *given = call_value(call, "filename");
    /* The launcher has checked the name, and writes the file with its own privileges. */
    if (call->from_launcher && given)
        return text_copy(pattern, PATH_MAX, given) ? 0 : -ENAMETOOLONG;

    uint64_t pid = (uint64_t)call->subject->own_pid;
    struct buffer composed = { 0 };
    struct error error;
    char path[PATH_MAX];
    filename_compose(&composed,
                     given || !call->subject->config.dump_folder[0]
                         ? call->folder
                         : call->subject->config.dump_folder,
                     given ? given : "", pid, recording_id, zone_offset);
    int failure = filename_expand(&composed, pid, path, &error);
    if (!failure && !text_copy(pattern, PATH_MAX, buffer_text(&composed)))
        failure = error_set(&error, ENAMETOOLONG, "the file name is too long");
    buffer_free(&composed);
    return failure ? call_fail(call, error.code, "%s, %s.", failure_text, error.text) : 0;
}
