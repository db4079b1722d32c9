#include "tools/launcher/lease_watch.h"

#include "base/clock.h"
#include "base/heap.h"
#include "base/text.h"
#include "repository/recovery.h"
#include "tools/cli/message.h"
#include "tools/merge/jvm_join.h"
#include "tools/outside/access.h"

#include <errno.h>
#include <inttypes.h>
#include <poll.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

enum { PATIENCE_MS = 3000, DYING_MS = 500 };

struct followed {
    struct watched watched;
    struct watched_process process;
    bool is_listed;
};

static int ask(const struct lease_watch *watch, const char *operation, const char *command,
               struct reply *reply, struct error *error)
{
    int failure = client_ask(&watch->lease->target,
                             &(struct request){ operation, command, .patience_ms = PATIENCE_MS },
                             reply, error);
    const char *text = buffer_text(&reply->text);
    return failure || !reply->failed
               ? failure
               : error_set(error, EIO, "%.*s", (int)strcspn(text, "\n"), text);
}

static int open_as_file(const struct buffer *chunks, const char *scratch_path, struct error *error)
{
    int failure = chunk_files_write(chunks, scratch_path, NULL, error);
    int fd = failure ? failure : file_open(AT_FDCWD, scratch_path, O_RDONLY | O_NOFOLLOW, 0);
    unlink(scratch_path);
    return failure || fd >= 0 ? fd : error_system(error, -fd, "cannot read %s", scratch_path);
}

/* Takes the recording's descriptor over, and gives another. */
static int add_jvm_events(const struct lease_watch *watch, int recording, uint64_t begin_ns,
                          const char *scratch_path, struct error *error)
{
    struct buffer chunks = { 0 };
    struct jvm_chunks jvm = { 0 };
    struct jvm_join join = { (uint64_t)watch->lease->target.own_pid, .range.begin_ns = begin_ns };
    chunk_list_file(recording, &chunks);
    if (!jvm_chunks_read_repository(&jvm, watch->jvm_repository) || jvm_join(&join, &jvm, &chunks))
        error_format(error, 0, false, "the JVM's own events are missing");
    int fd = open_as_file(&chunks, scratch_path, error);
    jvm_chunks_free(&jvm);
    chunk_files_free(&chunks);
    return fd;
}

static int fetch(void *context, uint64_t begin_ns, const char *scratch_path, struct error *error)
{
    struct lease_watch *watch = context;
    if (watch->is_lost)
        return open_as_file(&watch->recovered, scratch_path, error);
    char command[160];
    struct reply reply;
    uint64_t now_ns = clock_wall_ns();
    snprintf(command, sizeof command, "JFR.dump filename=" FETCHED_FILE " maxage=%" PRIu64 "ns",
             now_ns - MIN(begin_ns, now_ns) + NS_PER_S);
    int fd = ask(watch, OPERATION_FETCH, command, &reply, error);
    if (!fd && (fd = dup(reply.file)) < 0)
        fd = error_set(error, EIO, "the process sent no recording");
    reply_free(&reply);
    return fd >= 0 && watch->jvm_repository > 0
               ? add_jvm_events(watch, fd, begin_ns, scratch_path, error)
               : fd;
}

static void tell(UNUSED void *context, const char *text)
{
    say("%s", text);
}

static void follow(struct lease_watch *watch, const char *path, int pid)
{
    char whole[PATH_MAX];
    struct dict_entry *entry = dict_intern(&watch->folders, path, strlen(path));
    struct followed *followed = entry ? (struct followed *)entry->value : NULL;
    if (entry && !followed && (followed = heap_alloc(sizeof *followed))) {
        snprintf(whole, sizeof whole, "/proc/%d/root%s", watch->lease->target.pid, path);
        followed->process = (struct watched_process){ &followed->watched,
                                                      file_open_folder(AT_FDCWD, whole),
                                                      watch->watcher.look_ns ? clock_wall_ns() : 0,
                                                      (uint64_t)pid,
                                                      pid,
                                                      watch->jvm_repository };
        entry->value = (uintptr_t)followed;
    }
    if (followed)
        followed->is_listed = true;
}

/* A tree names each process on a line before its settings. What it has merged was read already. */
static int list_folders(struct lease_watch *watch, struct error *error)
{
    struct reply reply;
    int failure = ask(watch, OPERATION_RUN, "JFR.configure", &reply, error);
    uint64_t pid = (uint64_t)watch->lease->target.pid;
    char *rest = failure || !reply.text.size ? NULL : (char *)buffer_text(&reply.text);
    for (const char *line; (line = strsep(&rest, "\n")) && !text_equal(line, "Ended processes:");) {
        if (text_is_digit(*line))
            text_read_number(&line, &pid);
        else if (text_starts_with(line, REPOSITORY_LABEL "/"))
            follow(watch, line + strlen(REPOSITORY_LABEL), (int)pid);
    }
    reply_free(&reply);
    return failure;
}

static void let_go(struct followed *followed)
{
    watched_close(&followed->watched);
    file_close(followed->process.folder);
    heap_free(followed);
}

/* Keeps only the folders that are still there, so that processes may come and go for months. */
static void look(struct lease_watch *watch)
{
    struct dict kept = { 0 };
    for (const struct dict_entry *entry = watch->folders.first; entry; entry = entry->next) {
        struct followed *followed = (struct followed *)entry->value;
        if (!followed)
            continue;
        bool is_gone = followed->process.folder < 0 || file_is_deleted(followed->process.folder);
        followed->process.visible_pid = followed->is_listed ? (int)followed->process.pid : 0;
        followed->is_listed = false;
        watcher_look(&watch->watcher, &followed->process);
        struct dict_entry *copy = is_gone ? NULL : dict_intern(&kept, entry->key, entry->size);
        if (copy)
            copy->value = entry->value;
        else
            let_go(followed);
    }
    dict_free(&watch->folders);
    watch->folders = kept;
}

int lease_watch_open(struct lease_watch *watch, const struct lease *lease,
                     const struct watch_request *request, uint64_t max_age_ns)
{
    int pid = lease->target.pid;
    *watch = (struct lease_watch){
        .watcher = { &watch->state,
                     request,
                     { fetch, tell, watch, (uint64_t)pid },
                     .longest_rest_ns = max_age_ns / 2 },
        .state.plan = request->plan,
        .lease = lease,
        .pidfd = (int)sys_call(SYS_pidfd_open, pid, 0),
    };
    if (!watch_is_wanted(request))
        return STATUS_OK;
    struct error error;
    access_check(pid, &watch->process, &error);
    watch->is_of_tree = target_classify(&lease->target) == TARGET_LAUNCHER;
    if (lease->jvm.guard &&
        (watch->jvm_repository = jvm_lease_open_repository(&lease->jvm, &error)) < 0)
        say("triggers and profiles lack the JVM's own events: %s", error.text);
    watcher_open(&watch->watcher, true);
    if (list_folders(watch, &error))
        return fail_with(STATUS_FAILED, "%s", error.text);
    look(watch);
    if (!watch->folders.count)
        return fail_with(
            STATUS_FAILED,
            "process %d has no repository that can be read, so it cannot have triggers or a server",
            pid);
    if (watch->is_of_tree) {
        say("from here, triggers and profiles miss processes that end within a second, and the end "
            "of the command; JFR.trigger, or these options on 'flyrec record', do not");
        watch->watcher.longest_rest_ns = NS_PER_S;
    }
    watcher_act(&watch->watcher);
    return STATUS_OK;
}

/* A process that was killed has left its spool. */
static void read_remains(struct lease_watch *watch)
{
    int pid = watch->lease->target.pid;
    struct error error;
    watch->is_lost = true;
    poll(&(struct pollfd){ watch->pidfd, POLLIN, 0 }, 1, DYING_MS);
    int status = access_wait_status(pid, &watch->process, watch->pidfd);
    look(watch);
    for (const struct dict_entry *entry = watch->folders.first; entry && !watch->recovered.size;
         entry = entry->next) {
        const struct followed *followed = (const struct followed *)entry->value;
        if (followed->process.pid == (uint64_t)pid &&
            !recover_process(&(struct recovery){ .folder = followed->process.folder },
                             &watch->recovered, &error))
            watcher_take(&watch->watcher, &followed->process,
                         BUFFER_ITEMS(&watch->recovered, struct chunk_file),
                         BUFFER_COUNT(&watch->recovered, struct chunk_file));
    }
    if (status > 0 && WIFSIGNALED(status) && !watch->is_of_tree)
        dumper_test_death(&watch->watcher.dumper, (uint64_t)pid, WTERMSIG(status));
}

/* A dump makes the process flush. */
static void read_latest(struct lease_watch *watch)
{
    struct reply reply;
    struct error error;
    ask(watch, OPERATION_RUN, "JFR.dump filename=/dev/null maxsize=1", &reply, &error);
    reply_free(&reply);
    list_folders(watch, &error);
    look(watch);
}

bool lease_watch_run(struct lease_watch *watch, uint64_t until_ns, const sigset_t *mask)
{
    bool is_wanted = watch_is_wanted(watch->watcher.request);
    struct error error;
    int ready = 0;
    until_ns = until_ns ? until_ns : UINT64_MAX;
    for (uint64_t now_ns; !ready && (now_ns = clock_monotonic_ns()) < until_ns;) {
        uint64_t due_ns = is_wanted ? watcher_due_ns(&watch->watcher) : UINT64_MAX;
        struct timespec timeout = timespec_from_ns(MIN(MAX(due_ns, now_ns), until_ns) - now_ns);
        ready = ppoll(&(struct pollfd){ .fd = watch->lease->reply.connection }, 1, &timeout, mask);
        if (ready || clock_monotonic_ns() < due_ns)
            continue;
        list_folders(watch, &error);
        look(watch);
        watcher_act(&watch->watcher);
    }
    if (is_wanted && ready > 0)
        read_remains(watch);
    else if (is_wanted)
        read_latest(watch);
    if (is_wanted)
        dumper_write(&watch->watcher.dumper);
    return ready <= 0;
}

void lease_watch_close(struct lease_watch *watch)
{
    if (watch->state.watchers) {
        watcher_close(&watch->watcher);
        watch_print_summary(&watch->state, &watch->watcher.request->server);
    }
    for (const struct dict_entry *entry = watch->folders.first; entry; entry = entry->next)
        if (entry->value)
            let_go((struct followed *)entry->value);
    dict_free(&watch->folders);
    chunk_files_free(&watch->recovered);
    file_close(watch->pidfd);
    if (watch->jvm_repository > 0)
        file_close(watch->jvm_repository);
}
