/* flyrec ps */
#include "base/file.h"
#include "base/text.h"
#include "proc/command_line.h"
#include "tools/cli/command.h"
#include "tools/cli/message.h"
#include "tools/client/client.h"
#include "tools/merge/found_dirs.h"

#include <errno.h>
#include <pwd.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { PATIENCE_MS = 1000, COMMAND_LINE_BYTES = 256 };

/* From lines such as "Recording 2: name=a duration=1m (running)". */
static void add_recording(struct buffer *out, const char *line)
{
    static const char *const after_name[] = { " duration=", " maxsize=", " maxage=" };
    const char *name = strstr(line, ": name=");
    const char *state = strrchr(line, '(');
    if (!text_starts_with(line, "Recording ") || !name || !state ||
        state <= name + strlen(": name="))
        return;
    name += strlen(": name=");
    const char *end = state - 1;
    for (size_t i = 0; i < COUNT_OF(after_name); i++) {
        const char *option = strstr(name, after_name[i]);
        end = option && option < end ? option : end;
    }
    buffer_add_text(out, out->size ? "," : "");
    text_add_printable(out, name, (size_t)(end - name));
    if (!text_equal(state, "(running)"))
        text_add_printable(out, state, strlen(state));
}

static bool list_recordings(const struct target *target, struct buffer *out)
{
    const struct request request = { OPERATION_RUN, "JFR.check", .patience_ms = PATIENCE_MS };
    struct reply reply;
    struct error error;
    bool answered = client_ask(target, &request, &reply, &error) == 0 && !reply.failed;
    char *rest = answered && reply.text.size ? (char *)buffer_text(&reply.text) : NULL;
    for (const char *line; (line = strsep(&rest, "\n"));)
        add_recording(out, line);
    reply_free(&reply);
    return answered;
}

static void add_command_line(struct buffer *out, int pid)
{
    char path[PROC_PATH_SIZE];
    struct buffer line = { 0 };
    command_line_read(&line, pid, process_path(path, sizeof path, pid, "cmdline"));
    text_add_printable(out, buffer_text(&line), MIN(line.size, COMMAND_LINE_BYTES - 1));
    buffer_free(&line);
}

static void print_row(const struct target *target, const char *recordings, unsigned depth)
{
    struct buffer user = { 0 };
    struct buffer command_line = { 0 };
    const struct passwd *entry = getpwuid(target->user);
    if (entry)
        text_add_printable(&user, entry->pw_name, strlen(entry->pw_name));
    else
        buffer_printf(&user, "%u", target->user);
    if (depth)
        buffer_printf(&command_line, "%*s\\_ ", (int)(3 * depth - 3), "");
    add_command_line(&command_line, target->pid);
    printf("%7d  %-10s  %-16s  %s\n", target->pid, buffer_text(&user), recordings,
           buffer_text(&command_line));
    buffer_free(&user);
    buffer_free(&command_line);
}

struct listener {
    struct target target;
    struct buffer recordings;
    const struct listener *above; /* Its nearest ancestor among them. */
};

static int parent_of(int pid)
{
    return (int)process_read_stat_number(pid, STAT_PARENT);
}

static const struct listener *find_above(const struct listener *all, size_t count, int pid)
{
    while ((pid = parent_of(pid)))
        for (size_t i = 0; i < count; i++)
            if (all[i].target.pid == pid)
                return &all[i];
    return NULL;
}

// NOLINTNEXTLINE(misc-no-recursion): as deep as the tree of processes.
static void print_below(struct listener *all, size_t count, const struct listener *above,
                        unsigned depth)
{
    for (struct listener *each = all; each < all + count; each++) {
        if (each->above != above)
            continue;
        print_row(&each->target, each->recordings.size ? buffer_text(&each->recordings) : "-",
                  depth);
        print_below(all, count, each, depth + 1);
    }
}

static void print_trees(const struct buffer *pids)
{
    struct buffer listeners = { 0 };
    for (size_t i = 0; i < BUFFER_COUNT(pids, int); i++) {
        struct listener listener = { 0 };
        int pid = BUFFER_ITEMS(pids, int)[i];
        if (pid != getpid() && target_find(pid, &listener.target, NULL) == 0 &&
            list_recordings(&listener.target, &listener.recordings))
            buffer_add(&listeners, &listener, sizeof listener);
    }
    struct listener *all = BUFFER_ITEMS(&listeners, struct listener);
    size_t count = BUFFER_COUNT(&listeners, struct listener);
    for (size_t i = 0; i < count; i++)
        all[i].above = find_above(all, count, all[i].target.pid);
    if (count)
        print_below(all, count, NULL, 0);
    for (size_t i = 0; i < count; i++)
        buffer_free(&all[i].recordings);
    buffer_free(&listeners);
}

static int by_number(const void *a, const void *b)
{
    return *(const int *)a - *(const int *)b;
}

enum { ENDED };

static const struct option_spec options[] = {
    [ENDED] = { "ended", 0, NULL, "Only list what processes that have ended left behind", NULL },
};

static int print_listeners(void)
{
    struct listing listing = { .fd = file_open_folder(AT_FDCWD, "/proc") };
    if (listing.fd < 0)
        return fail_with(STATUS_FAILED, "cannot read /proc: %s", error_describe(-listing.fd));
    struct buffer pids = { 0 };
    int pid;
    for (const char *name; (name = listing_next(&listing));)
        if (target_parse_pid(name, &pid))
            buffer_add(&pids, &pid, sizeof pid);
    file_close(listing.fd);
    if (pids.size)
        qsort(pids.data, BUFFER_COUNT(&pids, int), sizeof pid, by_number);

    printf("%7s  %-10s  %-16s  %s\n", "PID", "USER", "RECORDINGS", "COMMAND");
    print_trees(&pids);
    buffer_free(&pids);
    return STATUS_OK;
}

static int ps(const struct arguments *arguments)
{
    if (arguments->operand_count)
        return command_refuse(&ps_command, "ps takes no arguments");
    int status = arguments->values[ENDED] ? STATUS_OK : print_listeners();
    if (status)
        return status;
    found_dirs_print();
    return fflush(stdout) ? fail_with(STATUS_FAILED, "cannot write: %s", error_describe(errno))
                          : STATUS_OK;
}

const struct command ps_command = {
    .name = "ps",
    .operands = "",
    .summary = "List the processes that listen for commands, and what they record",
    .details = "Lists the pid, user, recordings and command line of each process that answers "
               "within a second, with children below their parents. Only root sees other users' "
               "processes. Below them come the "
               "directories that ended processes have left.",
    .example = "flyrec ps",
    COMMAND_OPTIONS(options),
    .run = ps,
};
