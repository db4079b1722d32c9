#include "tools/client/jvm_lease.h"

#include "base/file.h"
#include "base/text.h"
#include "protocol/run.h"
#include "tools/client/attach_jvm.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

/* For `%s` and the lease's name. */
#define FILE_IN_TARGET "/tmp/.flyrec-%s.jfr"

int jvm_lease_find_settings(const char *given, char settings[PATH_MAX], struct error *error)
{
    given = given ? given : "profile";
    if (!strchr(given, '/') && !text_ends_with(given, ".jfc") && *given)
        return text_copy(settings, PATH_MAX, given)
                   ? 0
                   : error_system(error, ENAMETOOLONG, "cannot use those settings");
    return realpath(given, settings) ? 0 : error_system(error, errno, "cannot read %s", given);
}

/* A JFR command that fails has the status of one that succeeds, so only its words tell. */
static int ask(const struct jvm_lease *lease, struct buffer *command, const char *success,
               struct error *error)
{
    const struct request request = { "jcmd", buffer_text(command), .is_for_jvm = true };
    struct reply reply;
    int failure = client_ask(lease->target, &request, &reply, error);
    const char *text = buffer_text(&reply.text);
    if (!failure && (reply.failed || !strstr(text, success)))
        failure =
            strstr(text, "Unknown diagnostic command") || strstr(text, "jdk.jfr not found")
                ? error_set(error, ENOTSUP, "it has no JFR, or lacks the module jdk.jfr")
                : error_set(error, EINVAL, "it answered: %.*s", (int)strcspn(text, "\n"), text);
    reply_free(&reply);
    buffer_free(command);
    return failure;
}

/* The JVM's parser has no escapes. */
static int start(const struct jvm_lease *lease, const char *settings, bool takes_events,
                 struct error *error)
{
    static const char *const unwanted[] = { JVM_UNWANTED_EVENTS };
    size_t count = settings[0] == '/' ? JVM_SAMPLE_EVENTS : COUNT_OF(unwanted);
    struct buffer command = { 0 };
    char quote = strchr(settings, '"') ? '\'' : '"';
    buffer_printf(&command, "JFR.start name=%s maxsize=250M settings=%c%s%c", lease->name, quote,
                  settings, quote);
    for (size_t i = 0; takes_events && i < count; i++)
        buffer_printf(&command, " +%s#enabled=false", unwanted[i]);
    return ask(lease, &command, "Started recording", error);
}

static int open_and_remove(const struct jvm_lease *lease, struct error *error)
{
    char path[PATH_MAX];
    uint64_t size;
    snprintf(path, sizeof path, "/proc/%d/root" FILE_IN_TARGET, lease->target->pid, lease->name);
    int fd = file_open_regular(AT_FDCWD, path, O_RDONLY | O_NOFOLLOW, &size);
    unlink(path);
    return fd < 0 ? error_system(error, -fd, "cannot read %s", path) : fd;
}

/* Others may read /tmp, and the file has the JVM's environment. */
static int make_private_file(const struct jvm_lease *lease, struct error *error)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "/proc/%d/root" FILE_IN_TARGET, lease->target->pid, lease->name);
    int fd = file_open(AT_FDCWD, path, O_RDWR | O_CREAT | O_EXCL, 0600);
    if (fd < 0)
        return error_system(error, -fd, "cannot make %s", path);
    sys_call(SYS_fchown, fd, lease->target->user, -1);
    file_close(fd);
    return 0;
}

static int stop(const struct jvm_lease *lease, bool with_file, struct error *error)
{
    struct buffer command = { 0 };
    buffer_printf(&command, "JFR.stop name=%s", lease->name);
    if (with_file)
        buffer_printf(&command, " filename=" FILE_IN_TARGET, lease->name);
    return ask(lease, &command, "Stopped recording", error);
}

/* It acts at the end of its pipe, and is out of reach of the terminal's signals. */
static void guard(const struct jvm_lease *lease, int pipe)
{
    struct error error;
    char byte;
    setsid();
    /* It must not hold the pipes of other guards open. */
    dup2(pipe, STDIN_FILENO);
    file_close_from(STDIN_FILENO + 1);
    if (read(STDIN_FILENO, &byte, 1) == 0) {
        stop(lease, false, &error);
        open_and_remove(lease, &error);
    }
    _exit(0);
}

int jvm_lease_start(struct jvm_lease *lease, const struct target *target, const char *name,
                    const char *settings, struct error *error)
{
    int ends[2];
    int failure = attach_jvm_open(target, error);
    if (failure)
        return failure;
    if (settings[0] == '/' && !target_shares(target, settings))
        return error_set(error, ENOENT, "it has other mounts, and cannot read %s", settings);
    if (pipe2(ends, O_CLOEXEC))
        return error_system(error, errno, "cannot make a pipe");
    *lease = (struct jvm_lease){ target, name, .guard_pipe = ends[1] };
    if (!(lease->guard = fork()))
        guard(lease, ends[0]);
    /* Before JDK 17, the command takes no settings of events. */
    if (lease->guard < 0)
        failure = error_system(error, errno, "cannot start a process");
    else if ((failure = start(lease, settings, true, error)) == -EINVAL)
        failure = start(lease, settings, false, error);
    close(ends[0]);
    if (failure)
        jvm_lease_end(lease);
    return failure;
}

int jvm_lease_open_repository(const struct jvm_lease *lease, struct error *error)
{
    const struct request request = { "jcmd", "JFR.configure", .is_for_jvm = true };
    struct reply reply;
    char path[PATH_MAX];
    int fd = client_ask(lease->target, &request, &reply, error);
    const char *told = fd ? NULL : strstr(buffer_text(&reply.text), REPOSITORY_LABEL);
    if (told) {
        told += strlen(REPOSITORY_LABEL);
        snprintf(path, sizeof path, "/proc/%d/%s/%.*s", lease->target->pid,
                 *told == '/' ? "root" : "cwd", (int)strcspn(told, "\n"), told);
        if ((fd = file_open_folder(AT_FDCWD, path)) < 0)
            error_format(error, -fd, true, "cannot read %s", path);
    } else if (!fd) {
        fd = error_set(error, ENOENT, "it names no repository");
    }
    reply_free(&reply);
    return fd;
}

int jvm_lease_fetch(struct jvm_lease *lease, struct error *error)
{
    int failure = make_private_file(lease, error);
    if (failure)
        return failure;
    failure = stop(lease, true, error);
    int fd = open_and_remove(lease, failure ? NULL : error);
    if (failure)
        file_close(fd);
    else
        kill(lease->guard, SIGKILL);
    return failure ? failure : fd;
}

void jvm_lease_end(struct jvm_lease *lease)
{
    if (lease->guard)
        close(lease->guard_pipe);
    if (lease->guard > 0)
        waitpid(lease->guard, NULL, 0);
    *lease = (struct jvm_lease){ 0 };
}
