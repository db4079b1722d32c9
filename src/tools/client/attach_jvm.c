#include "tools/client/attach_jvm.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"
#include "proc/threads.h"
#include "tools/cli/install_tree.h"
#include "tools/client/proc_search.h"

#include <errno.h>
#include <glob.h>
#include <inttypes.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/sendfile.h>
#include <unistd.h>

#define INSTEAD "start it under 'flyrec record', or with -agentpath"

enum { PATIENCE_S = 20, LOOK_AGAIN_MS = 20, TARGET_PATH_SIZE = 96 };

static bool is_jvm(int pid)
{
    return proc_mentions(pid, "maps", '\n', "/libjvm.so\n") ||
           proc_mentions(pid, "maps", '\n', "/libjvm.so (deleted)\n");
}

static bool catches_sigquit(int pid)
{
    uint64_t caught = thread_status_signals(pid, pid, "SigCgt:");
    return caught != UINT64_MAX && caught >> (SIGQUIT - 1) & 1;
}

/* The first character of this counter says whether the JVM can be attached to. */
static bool counters_forbid_attach(const char *path)
{
    static const char name[] = "sun.rt.jvmCapabilities";
    char bytes[64 * KIB];
    uint64_t file_size;
    int fd = file_open_regular(AT_FDCWD, path, O_RDONLY | O_NOFOLLOW, &file_size);
    ssize_t size = fd < 0 ? 0 : read(fd, bytes, sizeof bytes);
    file_close(fd);
    const char *at = size > 0 ? memmem(bytes, (size_t)size, name, sizeof name) : NULL;
    return at && at + sizeof name < bytes + size && at[sizeof name] == '0';
}

/* A JVM that forbids attaching would answer SIGQUIT by printing its threads. */
static bool forbids_attach(const struct target *target)
{
    static const char option[] = "-XX:+DisableAttachMechanism";
    char pattern[TARGET_PATH_SIZE];
    snprintf(pattern, sizeof pattern, "/proc/%d/root/tmp/hsperfdata_*/%d", target->pid,
             target->own_pid);
    glob_t counters = { 0 };
    bool forbids = false;
    if (glob(pattern, GLOB_NOSORT, NULL, &counters) == 0)
        for (size_t i = 0; i < counters.gl_pathc; i++)
            forbids |= counters_forbid_attach(counters.gl_pathv[i]);
    globfree(&counters);
    return forbids || proc_mentions(target->pid, "cmdline", '\0', option) ||
           proc_mentions(target->pid, "environ", '\0', option);
}

static bool has_socket(const struct target *target)
{
    int fd = target_connect_jvm(target, &(struct error){ 0 });
    file_close(fd);
    return fd >= 0;
}

static int signal_and_wait(const struct target *target, struct error *error)
{
    if (kill(target->pid, SIGQUIT))
        return error_system(error, errno, "cannot signal process %d", target->pid);
    uint64_t deadline_ns = clock_monotonic_ns() + PATIENCE_S * NS_PER_S;
    while (!has_socket(target)) {
        int failure = target_find(target->pid, &(struct target){ 0 }, error);
        if (failure)
            return failure;
        if (clock_monotonic_ns() > deadline_ns)
            return error_set(error, ETIMEDOUT, "the JVM %d did not open its socket within %d s",
                             target->pid, PATIENCE_S);
        poll(NULL, 0, LOOK_AGAIN_MS);
    }
    return 0;
}

/* SIGQUIT means "listen" while a file of this name is there. */
static int ask_for_socket(const struct target *target, struct error *error)
{
    if (forbids_attach(target))
        return error_set(error, EPERM, "the JVM %d runs with -XX:+DisableAttachMechanism; " INSTEAD,
                         target->pid);
    if (!catches_sigquit(target->pid))
        return error_set(error, EPERM,
                         "the JVM %d has no socket and does not handle SIGQUIT: it is still "
                         "starting, or runs with -Xrs; try again, or " INSTEAD,
                         target->pid);
    char trigger[TARGET_PATH_SIZE];
    snprintf(trigger, sizeof trigger, "/proc/%d/root/tmp/.attach_pid%d", target->pid,
             target->own_pid);
    int fd = file_open(AT_FDCWD, trigger, O_WRONLY | O_CREAT | O_EXCL, 0600);
    if (fd < 0 && fd != -EEXIST)
        return error_system(error, -fd, "cannot make %s", trigger);
    file_close(fd);
    int failure = signal_and_wait(target, error);
    if (fd >= 0)
        unlink(trigger);
    return failure;
}

/* The status does not tell: newer JVMs give 0 for a library that they could not load. */
static int load(const struct target *target, const char *library, struct error *error)
{
    const struct request request = { "load", library, "true", .is_for_jvm = true };
    struct reply reply;
    int failure = client_ask(target, &request, &reply, error);
    char *text = (char *)buffer_text(&reply.text);
    /* JDK 8 gives the agent's result without words. */
    bool is_loaded = text_starts_with(text, "return code: 0") || text_equal(text, "0\n");
    if (!failure && (reply.failed || !is_loaded)) {
        for (char *at = text; (at = strchr(at, '\n'));)
            *at = at[1] ? ' ' : '\0';
        failure = error_set(error, EPERM, "the JVM %d did not load flyrec: %s", target->pid, text);
    }
    reply_free(&reply);
    return failure;
}

/* For a container without flyrec. The JVM keeps its mapping when the file is gone. */
static int load_copy(const struct target *target, const char *library, struct error *error)
{
    char path[TARGET_PATH_SIZE];
    int root = snprintf(path, sizeof path, "/proc/%d/root", target->pid);
    snprintf(path + root, sizeof path - (size_t)root, "/tmp/libflyrec.so.%" PRIx64,
             clock_wall_ns());
    uint64_t size = 0;
    int from = file_open_regular(AT_FDCWD, library, O_RDONLY, &size);
    int to = from < 0 ? from : file_open(AT_FDCWD, path, O_WRONLY | O_CREAT | O_EXCL, 0400);
    int failure = MIN(to, 0);
    for (ssize_t sent; !failure && (sent = sendfile(to, from, NULL, size));)
        failure = sent < 0 ? -errno : 0;
    if (!failure)
        fchmod(to, 0444);
    file_close(from);
    file_close(to);
    failure = failure ? error_system(error, -failure, "cannot copy %s into the /tmp of the JVM %d",
                                     library, target->pid)
                      : load(target, path + root, error);
    if (to >= 0)
        unlink(path);
    return failure
               ? error_set(error, -failure, "%s; mount %s into its container", error->text, library)
               : 0;
}

int attach_jvm_open(const struct target *target, struct error *error)
{
    if (!is_jvm(target->pid))
        return error_set(error, ENOTSUP, "process %d is no JVM", target->pid);
    int failure = target_refuse_if_stopped(target, error);
    return failure || has_socket(target) ? failure : ask_for_socket(target, error);
}

int attach_jvm_load(const struct target *target, struct error *error)
{
    if (!is_jvm(target->pid))
        return error_set(error, ENOTSUP,
                         "process %d is not listening, and is no JVM; start it under 'flyrec "
                         "record --idle', or have it call flyrec_listen()",
                         target->pid);
    char library[PATH_MAX];
    int failure = install_tree_library(library, error);
    if (failure)
        return failure;
    failure = attach_jvm_open(target, error);
    return failure ? failure
                   : (target_shares(target, library) ? load : load_copy)(target, library, error);
}
