#include "proc/threads.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"
#include "proc/kernel_text.h"

#include <errno.h>
#include <string.h>

/* Room for an id in each of 32 nested namespaces. */
enum { STATUS_VALUE_SIZE = 288 };

int threads_list_in(int tasks, thread_filter *leaves_out, struct buffer *tids)
{
    buffer_clear(tids);
    struct listing listing = { .fd = tasks };
    uint64_t tid;
    for (const char *name; (name = listing_next(&listing));)
        if (text_read_number(&name, &tid) && !(leaves_out && leaves_out((int)tid)))
            buffer_add(tids, &(int){ (int)tid }, sizeof(int));
    return tids->failed ? -ENOMEM : listing.failure;
}

int threads_list(int pid, thread_filter *leaves_out, struct buffer *tids)
{
    char path[PROC_PATH_SIZE];
    buffer_clear(tids);
    int tasks = file_open_folder(AT_FDCWD, process_path(path, sizeof path, pid, "task"));
    int failure = tasks < 0 ? tasks : threads_list_in(tasks, leaves_out, tids);
    file_close(tasks);
    return failure;
}

bool thread_read_file(int pid, int tid, const char *name, char *out, size_t capacity)
{
    char path[PROC_PATH_SIZE];
    return file_read_text(AT_FDCWD, thread_path(path, sizeof path, pid, tid, name), out, capacity) >
           0;
}

void thread_read_name(int pid, int tid, char *out, size_t capacity)
{
    /* The kernel ends it with a newline, and the name itself may have more. */
    out[thread_read_file(pid, tid, "comm", out, capacity) ? strlen(out) - 1 : 0] = '\0';
}

/* The mode of a link in /proc/PID/fd is that of the descriptor. */
static bool is_open_for_writing(int descriptors, const char *name, const struct stat *file)
{
    struct stat status = { 0 };
    return sys_call(SYS_newfstatat, descriptors, name, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
           status.st_mode & S_IWUSR &&
           sys_call(SYS_newfstatat, descriptors, name, &status, 0) == 0 &&
           file_is_same(&status, file);
}

/* Asks the first thread that has descriptors: a main thread that has ended has none. */
bool threads_find_writer(int pid, thread_filter *leaves_out, const struct stat *file,
                         char link[PROC_PATH_SIZE])
{
    struct buffer tids = { 0 };
    threads_list(pid, leaves_out, &tids);
    bool has_table = false;
    bool found = false;
    for (size_t i = 0; !has_table && i < BUFFER_COUNT(&tids, int); i++) {
        thread_path(link, PROC_PATH_SIZE, pid, BUFFER_ITEMS(&tids, int)[i], "fd/");
        struct listing listing = { .fd = file_open_folder(AT_FDCWD, link) };
        for (const char *name; listing.fd >= 0 && !found && (name = listing_next(&listing));) {
            has_table = true;
            found = is_open_for_writing(listing.fd, name, file) &&
                    text_append(link, PROC_PATH_SIZE, name);
        }
        file_close(listing.fd);
    }
    buffer_free(&tids);
    return found;
}

/* A thread's CPU clock can be read only from its own process. */
uint64_t thread_cpu_ns(int pid, int tid)
{
    if (!pid)
        return clock_cpu_ns(clock_of_thread(tid));
    char text[STAT_TEXT_SIZE];
    int64_t exact = thread_read_file(pid, tid, "schedstat", text, sizeof text)
                        ? kernel_text_value(text, "", 1)
                        : 0;
    if (exact > 0)
        return (uint64_t)exact;
    thread_read_file(pid, tid, "stat", text, sizeof text);
    return (process_stat_number(text, STAT_USER) + process_stat_number(text, STAT_SYSTEM)) *
           STAT_STEP_NS;
}

static bool find_in_status(int pid, int tid, const char *key, char out[STATUS_VALUE_SIZE])
{
    char path[PROC_PATH_SIZE];
    return kernel_text_find(thread_path(path, sizeof path, pid, tid, "status"), key, out,
                            STATUS_VALUE_SIZE);
}

int64_t thread_status_number(int pid, int tid, const char *key)
{
    char value[STATUS_VALUE_SIZE];
    find_in_status(pid, tid, key, value);
    return kernel_text_number(&(const char *){ value });
}

uint64_t thread_status_signals(int pid, int tid, const char *key)
{
    char value[STATUS_VALUE_SIZE];
    return find_in_status(pid, tid, key, value) ? kernel_text_hex(&(const char *){ value })
                                                : UINT64_MAX;
}

/* It is the last of its line, which a kernel without namespaces leaves out. */
int thread_own_id(int pid, int tid)
{
    char ids[STATUS_VALUE_SIZE];
    if (!find_in_status(pid, tid, "NSpid:", ids) && !find_in_status(pid, tid, "Pid:", ids))
        return 0;
    for (const char *at = ids; *at == '\t';)
        tid = (int)kernel_text_number(&at);
    return tid;
}

int thread_inner_id(int pid, int tid)
{
    int own_id = pid ? thread_own_id(pid, tid) : 0;
    return own_id ? own_id : tid;
}
