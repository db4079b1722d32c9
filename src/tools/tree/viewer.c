#include "tools/tree/viewer.h"

#include "base/file.h"
#include "base/text.h"
#include "control/jfr_view.h"
#include "tools/remote/identity.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

/* What a view depends on. The rest would have the viewer recorded, or is none of its business. */
static const char *const variables[] = {
    "PATH=", "HOME=", "XDG_CACHE_HOME=", "DEBUGINFOD_CACHE_PATH=", "TMPDIR=", "TZ=", "TZDIR="
};

static void choose_environment(char *chosen[COUNT_OF(variables) + 1])
{
    for (size_t i = 0; i < COUNT_OF(variables); i++) {
        char **entry = environ;
        while (*entry && !text_starts_with(*entry, variables[i]))
            entry++;
        if ((*chosen = *entry))
            chosen++;
    }
    *chosen = NULL;
}

static _Noreturn void become_viewer(const char *pid, const char *line, int connection)
{
    static const char status[] = "0\n", excuse[] = "Could not start flyrec to show the view.\n";
    char *environment[COUNT_OF(variables) + 1];
    choose_environment(environment);
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    fcntl(connection, F_SETFL, 0);
    dup2(connection, STDOUT_FILENO);
    dup2(connection, STDERR_FILENO);
    file_close_from(STDERR_FILENO + 1);
    file_write(STDOUT_FILENO, status, sizeof status - 1);
    if (identity_keep_for_good())
        execle("/proc/self/exe", "flyrec", "cmd", pid, line, NULL, environment);
    file_write(STDOUT_FILENO, excuse, sizeof excuse - 1);
    _exit(EXIT_FAILURE);
}

bool viewer_start(const struct attach_service *service, const char *line, int connection)
{
    struct call call = { .line = line };
    bool is_view = jfr_view_is_asked(&call);
    call_free(&call);
    if (!is_view)
        return false;
    char pid[24] = "";
    text_append_number(pid, sizeof pid,
                       (uint64_t)(service_is_own(service) ? getpid() : service->visible_pid));

    /* Through a second fork, so that nobody here has to wait for it. */
    pid_t between = sys_fork();
    if (between == 0) {
        pid_t viewer = sys_fork();
        if (viewer == 0)
            become_viewer(pid, line, connection);
        _exit(viewer < 0);
    }
    /* With SIGCHLD ignored there is no status, and the fork is taken to have worked. */
    int status = 0;
    if (between > 0)
        waitpid(between, &status, 0);
    return between > 0 && status == 0;
}
