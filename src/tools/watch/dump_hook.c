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
    dup2(open("/dev/null", O_RDONLY), STDIN_FILENO);
    closefrom(STDERR_FILENO + 1);
    sys_call(SYS_chdir, plan->command_folder);
    if (strchr(plan->command, '/'))
        execle(plan->command, plan->command, path, NULL, environment);
    execle("/bin/sh", "sh", "-c", script, "sh", path, NULL, environment);
    _exit(CANNOT_RUN);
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
    const char *command = plan->command;
    bool takes_path = strstr(command, "$1") || strstr(command, "${1") || strstr(command, "$@");
    char script[PATH_MAX + 8];
    text_copy(script, sizeof script, command);
    text_append(script, sizeof script, takes_path ? "" : " \"$@\"");
    pid_t pid = _Fork();
    if (pid == 0)
        become_hook(plan, script, path, environment);
    *slot = MAX(pid, 0);
    return pid < 0 ? error_system(error, errno, "cannot run --on-dump") : 0;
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
