#include "protocol/run.h"

#include "base/text.h"

#include <errno.h>
#include <sys/file.h>

struct process_id run_launcher(const char *run_folder)
{
    struct process_id launcher = { 0 };
    const char *at = text_base_name(run_folder);
    at += text_starts_with(at, RUN_PREFIX) ? strlen(RUN_PREFIX) : 0;
    if (text_read_number(&at, &launcher.pid) && *at++ == '-')
        text_read_number(&at, &launcher.start);
    return launcher;
}

void run_find_temporary(char out[PATH_MAX], const char *run_folder)
{
    text_copy(out, PATH_MAX, run_folder);
    for (int level = 0; level < 2 && strchr(out, '/'); level++)
        *strrchr(out, '/') = '\0';
}

bool run_is_command(const char *run_folder)
{
    return run_launcher(run_folder).pid == (uint64_t)sys_call(SYS_getppid);
}

bool run_needs_ptracer(void)
{
    char scope[8];
    return file_read_text(AT_FDCWD, "/proc/sys/kernel/yama/ptrace_scope", scope, sizeof scope) >
               0 &&
           scope[0] == '1';
}

void run_name_collector(const char *run_folder, int pid)
{
    if (!run_needs_ptracer())
        return;
    char text[48] = "";
    text_append_number(text, sizeof text, (uint64_t)pid);
    text_append(text, sizeof text, " ");
    text_append_number(text, sizeof text, process_self().namespace);
    int folder = file_open_folder(AT_FDCWD, run_folder);
    file_remove(folder, RUN_COLLECTOR_LINK);
    sys_call(SYS_symlinkat, text, folder, RUN_COLLECTOR_LINK);
    file_close(folder);
}

int run_ptracer(const char *run_folder, uint64_t namespace)
{
    char path[PATH_MAX];
    char text[48] = "";
    const char *at = text;
    uint64_t pid;
    uint64_t its_namespace;
    if (path_resolve(path, run_folder, RUN_COLLECTOR_LINK))
        sys_call(SYS_readlinkat, AT_FDCWD, path, text, sizeof text - 1);
    bool is_named = text_read_number(&at, &pid) && *at++ == ' ' &&
                    text_read_number(&at, &its_namespace) && its_namespace == namespace;
    return is_named ? (int)pid : 0;
}

bool run_is_collecting(const char *run_folder)
{
    int fd = file_open_folder(AT_FDCWD, run_folder);
    /* A process that has become another user cannot open the folder. */
    struct process_id launcher = run_launcher(run_folder);
    if (fd == -EMFILE || fd == -ENFILE)
        return sys_call(SYS_tgkill, launcher.pid, launcher.pid, 0) != -ESRCH;
    if (fd < 0)
        return (fd == -EACCES || fd == -ENOENT) && process_is_running(&launcher);
    struct stat status = { 0 };
    bool held = sys_call(SYS_flock, fd, LOCK_SH | LOCK_NB) == -EWOULDBLOCK;
    if (!held && sys_call(SYS_fstat, fd, &status) == 0 && !(status.st_mode & S_ISVTX))
        held = process_is_running(&launcher);
    file_close(fd);
    return held;
}

void run_remove_if_empty(const char *run_folder, const char *path_in_run)
{
    char parent[PATH_MAX];
    text_copy(parent, (size_t)MAX(text_base_name(path_in_run) - path_in_run, 1), path_in_run);
    if (*run_folder && text_equal(text_base_name(parent), text_base_name(run_folder)))
        sys_call(SYS_unlinkat, AT_FDCWD, parent, AT_REMOVEDIR);
}
