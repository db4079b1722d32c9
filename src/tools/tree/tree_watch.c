#include "tools/tree/tree_watch.h"

#include "base/clock.h"
#include "base/text.h"
#include "tools/tree/process_chunks.h"
#include "tools/tree/tree_dump.h"

#include <errno.h>
#include <sys/socket.h>
#include <unistd.h>

/* A reply has a sentence on each line. */
static void pass_on_lacks(const char *reply, struct error *lacks)
{
    for (size_t size; (size = strcspn(reply, "\n")); reply += size + (reply[size] != '\0'))
        error_format(lacks, 0, false, "%s%s%.*s", lacks->text, lacks->text[0] ? " " : "", (int)size,
                     reply);
}

static int fetch(void *context, uint64_t begin_ns, const char *scratch_path, struct error *error)
{
    struct tree_watch *watch = context;
    struct tree_dump dump = { .range.begin_ns = begin_ns,
                              .asks_nobody = watch->is_ending,
                              .with_own_files = true };
    struct call call = { 0 };
    text_copy(dump.path, PATH_MAX, scratch_path);
    unlink(scratch_path);
    int fd = tree_dump_write(&dump, watch->tree, &call);
    const char *reply = buffer_text(&call.reply);
    if (fd)
        error_format(error, -fd, false, "%.*s", (int)strcspn(reply, "\n"), reply);
    else if ((fd = file_open(AT_FDCWD, scratch_path, O_RDONLY | O_NOFOLLOW, 0)) < 0)
        error_format(error, -fd, true, "cannot read %s", scratch_path);
    else
        pass_on_lacks(reply, error);
    unlink(scratch_path);
    call_free(&call);
    return fd;
}

/* The collector has no stderr. */
static void tell(void *context, const char *text)
{
    send(((struct tree_watch *)context)->launcher, text, strlen(text), MSG_NOSIGNAL | MSG_DONTWAIT);
}

/* A recording that stops takes its chunks with it. */
void tree_watch_open(struct tree_watch *watch, struct process_tree *tree, int launcher)
{
    struct run *run = tree->run;
    *watch = (struct tree_watch){
        .watcher = { &run->ledger->watch,
                     run->watch,
                     { fetch, tell, watch,
                       run->target.pid ? (uint64_t)run->target.pid : run->launcher.pid },
                     .longest_rest_ns =
                         run->is_partial && !run->target.pid ? NS_PER_S : run->max_age_ns / 2 },
        .tree = tree,
        .launcher = fcntl(launcher, F_DUPFD_CLOEXEC, 0),
    };
    run->ledger->watch.is_outside = run->target.pid;
    watcher_open(&watch->watcher, run->ledger->watch.watchers);
    tree->watcher = &watch->watcher;
}

void tree_watch_tend(struct tree_watch *watch)
{
    if (clock_monotonic_ns() < watcher_due_ns(&watch->watcher))
        return;
    /* A dump needs the processes that have come since the last sweep. */
    if (watch->watcher.state->window.due_ns)
        process_tree_sweep(watch->tree, true);
    for (struct census_process *each = watch->tree->census.first; each; each = each->next) {
        if (census_open(each))
            process_chunks_show(watch->tree, each);
        census_close(each);
    }
    watcher_act(&watch->watcher);
}

void tree_watch_read_rest(struct tree_watch *watch)
{
    struct process_tree *tree = watch->tree;
    watch->is_ending = true;
    if (watcher_is_active(&watch->watcher)) {
        process_tree_sweep(tree, true);
        for (struct census_process *each = tree->census.first; each; each = each->next) {
            if (census_open(each))
                process_tree_show_all(tree, each);
            census_close(each);
        }
    }
    dumper_write(&watch->watcher.dumper);
    tree->watcher = NULL;
}

void tree_watch_close(struct tree_watch *watch)
{
    watcher_close(&watch->watcher);
    file_close(watch->launcher);
}
