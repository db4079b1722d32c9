#include "tools/watch/dump_hook.h"

#include "base/file.h"
#include "base/text.h"

#include <errno.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

enum { CANNOT_RUN = 127 };

/* The script is the user's own text. The path is only ever an argument. */
static _Noreturn void become_hook(const struct dump_plan *plan, const char *script,
                                  const char *path, char *const *environment)
{
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    int null = open("/dev/null", O_RDWR);
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        dup2(null, fd);
    file_close_from(STDERR_FILENO + 1);
    sys_call(SYS_chdir, plan->command_folder);
    if (strchr(plan->command, '/'))
        execle(plan->command, plan->command, path, NULL, environment);
    execle("/bin/sh", "sh", "-c", script, "sh", path, NULL, environment);
    _exit(CANNOT_RUN);
}

/* After the end of a command, the shell would try to run the file. */
static bool wants_path_added(const char *command)
{
    size_t size = strlen(command);
    while (size && (command[size - 1] == ' ' || command[size - 1] == '\t'))
        size--;
    return size && !strchr("&;\n", command[size - 1]) && !strstr(command, "$1") &&
           !strstr(command, "${1") && !strstr(command, "$@");
}

int dump_hooks_start(struct dump_hooks *hooks, const struct dump_plan *plan, const char *path,
                     char *const *environment, struct error *error)
{
    pid_t *slot = hooks->running;
    while (slot < hooks->running + MAX_RUNNING_HOOKS && *slot)
        slot++;
    if (slot == hooks->running + MAX_RUNNING_HOOKS)
        return error_set(error, EBUSY,
                         "--on-dump was not run, since it is still running for %d earlier files",
                         MAX_RUNNING_HOOKS);
    char script[PATH_MAX + 8];
    text_copy(script, sizeof script, plan->command);
    text_append(script, sizeof script, wants_path_added(plan->command) ? " \"$@\"" : "");
    pid_t pid = sys_fork();
    if (pid == 0)
        become_hook(plan, script, path, environment);
    *slot = MAX(pid, 0);
    return pid < 0 ? error_system(error, -pid, "cannot run --on-dump") : 0;
}

int dump_hooks_reap(struct dump_hooks *hooks, struct error *error)
{
    for (pid_t *slot = hooks->running; slot < hooks->running + MAX_RUNNING_HOOKS; slot++) {
        int status = 0;
        if (!*slot || waitpid(*slot, &status, WNOHANG) == 0)
            continue;
        *slot = 0;
        if (WIFSIGNALED(status))
            return error_set(error, ECHILD, "--on-dump was killed by signal %d", WTERMSIG(status));
        if (WEXITSTATUS(status))
            return error_set(
                error, ECHILD, "--on-dump exited with status %d%s", WEXITSTATUS(status),
                WEXITSTATUS(status) == CANNOT_RUN ? ", as when its program is not found" : "");
    }
    return 0;
}

bool dump_hooks_are_running(const struct dump_hooks *hooks)
{
    return memcmp(hooks, &(struct dump_hooks){ 0 }, sizeof *hooks) != 0;
}
