/* A new program inherits the mask and SIG_IGN as the host set them, and our library only if it can
 * take it. libc's functions call each other directly, so each needs its own interposer. */
#include "libc/versions.h"
#include "preload/hooks.h"
#include "preload/next.h"
#include "preload/shell.h"
#include "preload/spawn_actions.h"

#include <fcntl.h>
#include <spawn.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* From glibc 2.39 on. */
typedef __typeof__(posix_spawn) spawn_function;
spawn_function pidfd_spawn, pidfd_spawnp;

DECLARE_NEXT(execve);
DECLARE_NEXT(execveat);
DECLARE_NEXT(fexecve);
DECLARE_NEXT(execvpe);
DECLARE_NEXT(posix_spawn);
DECLARE_NEXT(posix_spawnp);
DECLARE_NEXT(pidfd_spawn);
DECLARE_NEXT(pidfd_spawnp);
DECLARE_NEXT(system);
DECLARE_NEXT(popen);

struct disguise {
    uint64_t blocked, ignored;
};

static struct disguise drop_disguise(bool is_exec)
{
    if (is_exec)
        HOOK(executing);
    uint64_t blocked = HOOK(reveal_mask, UINT64_MAX);
    if (blocked && is_exec) {
        HOOK(conceal_mask, blocked);
        HOOK(stop_perf);
        blocked = HOOK(reveal_mask, UINT64_MAX);
    }
    return (struct disguise){ blocked, HOOK(expose_ignored) };
}

static void resume_disguise(const struct disguise *disguise)
{
    HOOK(cover_ignored, disguise->ignored);
    HOOK(conceal_mask, disguise->blocked);
}

/* Until the end of the block. */
#define UNDISGUISED(is_exec)                                                     \
    __attribute__((cleanup(resume_disguise), unused)) struct disguise disguise = \
        drop_disguise(is_exec)

/* Changes `envp`, on the stack: this may be a child of vfork. */
#define FIT_ENVIRONMENT(envp, ...)                                     \
    struct next_program next = { __VA_ARGS__, .environment = (envp) }; \
    size_t room_bytes = HOOK(examine, &next);                          \
    if (room_bytes)                                                    \
    (envp) = HOOK(environment, &next, __builtin_alloca(room_bytes))

#define BEFORE_EXEC(argv, ...)           \
    FIT_ENVIRONMENT(__VA_ARGS__);        \
    if (next.lacks_recorder)             \
        HOOK(hand_over, &next, 0, argv); \
    UNDISGUISED(true)

EXPORTED int execve(const char *path, char *const argv[], char *const envp[])
{
    BEFORE_EXEC(argv, envp, AT_FDCWD, path);
    return NEXT(execve)(path, argv, envp);
}

EXPORTED int execveat(int folder, const char *path, char *const argv[], char *const envp[],
                      int flags)
{
    BEFORE_EXEC(argv, envp, folder, path);
    return NEXT(execveat)(folder, path, argv, envp, flags);
}

EXPORT_VERSIONS_OF_execveat;

EXPORTED int fexecve(int fd, char *const argv[], char *const envp[])
{
    BEFORE_EXEC(argv, envp, fd, "");
    return NEXT(fexecve)(fd, argv, envp);
}

EXPORTED int execvpe(const char *file, char *const argv[], char *const envp[])
{
    BEFORE_EXEC(argv, envp, AT_FDCWD, file, .searches = true);
    return NEXT(execvpe)(file, argv, envp);
}

EXPORTED int execv(const char *path, char *const argv[])
{
    return execve(path, argv, environ);
}

EXPORTED int execvp(const char *file, char *const argv[])
{
    return execvpe(file, argv, environ);
}

static int exec_list(__typeof__(execve) *exec, const char *path, const char *first, va_list rest,
                     bool has_environment)
{
    size_t count = 0;
    va_list counted;
    va_copy(counted, rest);
    for (const char *word = first; word; word = va_arg(counted, const char *))
        count++;
    va_end(counted);

    char **argv = __builtin_alloca((count + 1) * sizeof *argv);
    argv[0] = (char *)first;
    for (size_t i = 1; i <= count; i++)
        argv[i] = va_arg(rest, char *);
    return exec(path, argv, has_environment ? va_arg(rest, char **) : environ);
}

#define DEFINE_LIST_EXEC(name, exec, has_environment)                     \
    EXPORTED int name(const char *path, const char *first, ...)           \
    {                                                                     \
        va_list rest;                                                     \
        va_start(rest, first);                                            \
        int result = exec_list(exec, path, first, rest, has_environment); \
        va_end(rest);                                                     \
        return result;                                                    \
    }

DEFINE_LIST_EXEC(execl, execve, false)
DEFINE_LIST_EXEC(execle, execve, true)
DEFINE_LIST_EXEC(execlp, execvpe, false)

#define DEFINE_SPAWN(definition, name, in_path, gives_pid)                                      \
    EXPORTED spawn_function definition;                                                         \
    int definition(pid_t *child, const char *path, const posix_spawn_file_actions_t *actions,   \
                   const posix_spawnattr_t *attributes, char *const argv[], char *const envp[]) \
    {                                                                                           \
        bool may_move = actions && (!(in_path) || strchr(path, '/'));                           \
        const char *found =                                                                     \
            may_move ? spawn_actions_resolve(actions, path, __builtin_alloca(PATH_MAX)) : path; \
        FIT_ENVIRONMENT(envp, AT_FDCWD, found, .searches = (in_path));                          \
        UNDISGUISED(false);                                                                     \
        pid_t own;                                                                              \
        child = child || !(gives_pid) ? child : &own;                                           \
        int failure = NEXT(name)(child, path, actions, attributes, argv, envp);                 \
        if (!failure && next.lacks_recorder)                                                    \
            HOOK(hand_over, &next, (gives_pid) ? *child : -1, argv);                            \
        return failure;                                                                         \
    }

DEFINE_SPAWN(posix_spawn, posix_spawn, false, true)
DEFINE_SPAWN(posix_spawnp, posix_spawnp, true, true)
DEFINE_SPAWN(flyrec_pidfd_spawn, pidfd_spawn, false, false)
DEFINE_SPAWN(flyrec_pidfd_spawnp, pidfd_spawnp, true, false)
EXPORT_VERSIONS_OF_pidfd_spawn;
EXPORT_VERSIONS_OF_pidfd_spawnp;

EXPORTED int system(const char *command)
{
    int status;
    if (HOOK(wants_endings) && next_is_only(&next_system) &&
        shell_run(command ? command : "exit 0", &status))
        return command ? status : status == 0;
    /* A failure to start is left to libc too, whose releases report it differently. */
    HOOK(prepare_shell);
    UNDISGUISED(false);
    return NEXT(system)(command);
}

EXPORTED FILE *popen(const char *command, const char *mode)
{
    HOOK(prepare_shell);
    UNDISGUISED(false);
    return NEXT(popen)(command, mode);
}
