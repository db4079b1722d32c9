#include "proc/process.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"

#include <sys/stat.h>

const char *process_path(char *out, size_t capacity, int pid, const char *name)
{
    text_copy(out, capacity, pid ? "/proc/" : "/proc/self");
    if (pid)
        text_append_number(out, capacity, (uint64_t)pid);
    text_append(out, capacity, "/");
    text_append(out, capacity, name);
    return out;
}

const char *thread_path(char *out, size_t capacity, int pid, int tid, const char *name)
{
    process_path(out, capacity, pid, "task/");
    text_append_number(out, capacity, (uint64_t)tid);
    text_append(out, capacity, "/");
    text_append(out, capacity, name);
    return out;
}

const char *process_stat_field(const char *stat, unsigned number)
{
    /* Field 2 is the name, which may itself hold blanks and parentheses. */
    const char *at = strrchr(stat, ')');
    for (unsigned field = 2; at && field < number; field++) {
        at = strchr(at, ' ');
        at = at ? at + 1 : NULL;
    }
    return at;
}

uint64_t process_stat_number(const char *stat, unsigned number)
{
    const char *field = process_stat_field(stat, number);
    uint64_t value;
    return field && text_read_number(&field, &value) ? value : 0;
}

bool process_read_stat(int pid, char stat[STAT_TEXT_SIZE])
{
    char path[PROC_PATH_SIZE];
    return file_read_text(AT_FDCWD, process_path(path, sizeof path, pid, "stat"), stat,
                          STAT_TEXT_SIZE) > 0;
}

uint64_t process_read_stat_number(int pid, unsigned number)
{
    char stat[STAT_TEXT_SIZE];
    process_read_stat(pid, stat);
    return process_stat_number(stat, number);
}

struct process_id process_self(void)
{
    struct stat namespace = { 0 };
    sys_call(SYS_newfstatat, AT_FDCWD, "/proc/self/ns/pid", &namespace, 0);
    return (struct process_id){ (uint64_t)sys_pid(), process_read_stat_number(0, STAT_START),
                                namespace.st_ino };
}

uint64_t process_mount_namespace(void)
{
    struct stat namespace = { 0 };
    sys_call(SYS_newfstatat, AT_FDCWD, "/proc/self/ns/mnt", &namespace, 0);
    return namespace.st_ino;
}

int64_t process_start_seconds(const struct process_id *process)
{
    uint64_t age_ns =
        process->start ? clock_read_ns(CLOCK_BOOTTIME) - process->start * STAT_STEP_NS : 0;
    return (int64_t)((clock_wall_ns() - age_ns) / NS_PER_S);
}

bool process_is_running(const struct process_id *process)
{
    char stat[STAT_TEXT_SIZE];
    process_read_stat((int)process->pid, stat);
    const char *state = process_stat_field(stat, STAT_STATE);
    if (!state || process_stat_number(stat, STAT_START) != process->start)
        return false;
    /* A main thread that left by pthread_exit is a zombie among living threads. */
    return (*state != 'Z' && *state != 'X') || process_stat_number(stat, STAT_THREADS) > 1;
}

/* An emulator fakes /proc/self/exe to give its guest's path, but only when it is spelled just so.
 * Another spelling gives the emulator's. */
bool process_is_emulated(void)
{
    char told[128] = "";
    char real[128] = "";
    return sys_call(SYS_readlinkat, AT_FDCWD, "/proc/self/exe", told, sizeof told - 1) > 0 &&
           sys_call(SYS_readlinkat, AT_FDCWD, "/proc/self/./exe", real, sizeof real - 1) > 0 &&
           !text_equal(told, real);
}
