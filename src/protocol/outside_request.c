#include "protocol/outside_request.h"

#include "base/clock.h"
#include "base/text.h"
#include "protocol/run.h"
#include "protocol/run_notes.h"

#include <sys/prctl.h>

#define PREFIX "outside"

/* The first perf event of a machine makes the kernel patch its scheduler. */
#define PATIENCE_NS (500 * NS_PER_MS)

enum { NUMBERS = 5, NAME_BYTES = 128 };

static bool await_answer(const char *path, const char *unanswered)
{
    uint64_t deadline_ns = clock_monotonic_ns() + PATIENCE_NS;
    struct stat status = { 0 };
    while (sys_call(SYS_newfstatat, AT_FDCWD, path, &status, AT_SYMLINK_NOFOLLOW) == 0) {
        if (!status.st_mtim.tv_sec) {
            file_remove(AT_FDCWD, path);
            return false;
        }
        if (clock_monotonic_ns() > deadline_ns)
            return sys_call(SYS_renameat, AT_FDCWD, path, AT_FDCWD, unanswered) < 0;
        sys_call(SYS_nanosleep, &(struct timespec){ .tv_nsec = 100 * NS_PER_US }, NULL);
    }
    return true;
}

/* A process that has become another user cannot wake the collector, and so does not wait. */
bool outside_ask(int child, enum outside_occasion occasion, const char *command_line)
{
    struct process_id self = process_self();
    const uint64_t numbers[NUMBERS] = { self.pid, self.start, self.namespace, (uint64_t)child,
                                        occasion };
    char name[NAME_BYTES] = PREFIX;
    for (size_t i = 0; i < NUMBERS; i++) {
        text_append(name, sizeof name, "-");
        text_append_number(name, sizeof name, numbers[i]);
    }
    text_append(name, sizeof name, OUTSIDE_REQUEST_SUFFIX);

    const char *folder = run_joined_folder();
    char path[PATH_MAX];
    char unanswered[PATH_MAX];
    if (!path_resolve(unanswered, folder, OUTSIDE_UNANSWERED) ||
        sys_call(SYS_newfstatat, AT_FDCWD, unanswered, &(struct stat){ 0 }, AT_SYMLINK_NOFOLLOW) ==
            0)
        return false;
    if (child < 0 || !self.start || !run_leave_link(path, name, *command_line ? command_line : " "))
        return false;
    int collector = child ? 0 : run_ptracer(folder, self.namespace);
    if (collector)
        sys_call(SYS_prctl, PR_SET_PTRACER, collector);
    return !text_starts_with(path, folder) ||
           sys_call(SYS_utimensat, AT_FDCWD, folder, NULL, 0) < 0 || await_answer(path, unanswered);
}

bool outside_request_parse(const char *name, struct outside_request *request)
{
    uint64_t numbers[NUMBERS];
    if (!text_starts_with(name, PREFIX))
        return false;
    name += strlen(PREFIX);
    for (size_t i = 0; i < NUMBERS; i++)
        if (*name++ != '-' || !text_read_number(&name, &numbers[i]))
            return false;
    *request = (struct outside_request){ { numbers[0], numbers[1], numbers[2] },
                                         (int)numbers[3],
                                         (enum outside_occasion)numbers[4] };
    return text_equal(name, OUTSIDE_REQUEST_SUFFIX) && numbers[3] <= INT_MAX &&
           numbers[4] < OUTSIDE_OCCASIONS;
}

void outside_request_answer(const char *path, bool is_granted)
{
    if (is_granted)
        file_remove(AT_FDCWD, path);
    else
        sys_call(SYS_utimensat, AT_FDCWD, path, &(struct timespec[2]){ 0 }, AT_SYMLINK_NOFOLLOW);
}

size_t command_line_join(char *out, size_t room, size_t count, char *const *arguments)
{
    size_t size = 0;
    for (size_t i = 0; i < count && arguments[i] && size < room; i++) {
        if (i)
            out[size++] = ' ';
        size_t length = strnlen(arguments[i], room - size);
        memcpy(out + size, arguments[i], length);
        size += length;
    }
    return size;
}
