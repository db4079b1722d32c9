/* flyrec top. It reads the process's repository in place: a dump each second would end a chunk each
 * time, and so shorten what the process's other recordings can keep. */
#include "base/clock.h"
#include "base/text.h"
#include "repository/chunk_files.h"
#include "spool/process_dir.h"
#include "tools/analysis/profile/recent.h"
#include "tools/analysis/profile/short_name.h"
#include "tools/cli/command.h"
#include "tools/cli/message.h"
#include "tools/cli/reading.h"
#include "tools/cli/screen.h"
#include "tools/client/attach_jvm.h"
#include "tools/client/client.h"
#include "tools/launcher/outside_run.h"

#include <errno.h>
#include <inttypes.h>
#include <poll.h>
#include <stdio.h>
#include <unistd.h>

enum { WINDOW_SECONDS = 5, REFRESH_MS = 1000, PLAIN_ROWS = 40, HEADING_ROWS = 8 };

struct watch {
    int pid;
    struct target target;        /* The process, or else the run that records it from outside. */
    const struct ledger *ledger; /* Of that run, or NULL. */
    bool lacks_cpu;
    int lease; /* The connection that keeps our recording going. */
};

static int ask(const struct watch *watch, const struct request *request, struct reply *reply,
               struct error *error)
{
    int failure = client_ask(&watch->target, request, reply, error);
    const char *text = buffer_text(&reply->text);
    return failure || !reply->failed
               ? failure
               : error_set(error, EINVAL, "%.*s", (int)strcspn(text, "\n"), text);
}

static int open_recent_chunks(const char *folder, struct input *input, struct error *error)
{
    struct buffer chunks = { 0 };
    int fd = file_open_folder(AT_FDCWD, folder);
    int failure = fd < 0 ? fd : chunk_files_list(fd, &chunks);
    file_close(fd);
    const struct chunk_file *all = BUFFER_ITEMS(&chunks, struct chunk_file);
    size_t count = BUFFER_COUNT(&chunks, struct chunk_file);
    for (size_t i = 0; i < count; i++) {
        char name[PROCESS_DIR_NAME_SIZE];
        char path[PATH_MAX];
        process_dir_chunk_name(name, all[i].number);
        /* It may have been dropped since. */
        if (all[i].end_ns + WINDOW_SECONDS * NS_PER_S > all[count - 1].end_ns &&
            path_resolve(path, folder, name))
            input_add(input, path, error);
    }
    buffer_free(&chunks);
    return failure ? error_system(error, -failure, "cannot read %s", folder) : 0;
}

/* Asked each time, since a repository can be moved. A tree has one for each process, and any of
 * those may end meanwhile. */
static int open_repositories(const struct watch *watch, struct input *input, struct error *error)
{
    struct reply reply;
    int failure =
        ask(watch, &(struct request){ OPERATION_RUN, .command = "JFR.configure" }, &reply, error);
    int unread = failure ? failure
                         : error_set(error, ENOENT,
                                     "process %d has no repository to read; use 'flyrec attach'",
                                     watch->pid);
    for (const char *path = buffer_text(&reply.text);
         !failure && (path = strstr(path, REPOSITORY_LABEL "/"));) {
        char folder[PATH_MAX];
        path += strlen(REPOSITORY_LABEL);
        snprintf(folder, PATH_MAX, "/proc/%d/root%.*s", watch->target.pid, (int)strcspn(path, "\n"),
                 path);
        int result = open_recent_chunks(folder, input, error);
        unread = unread ? result : 0;
    }
    reply_free(&reply);
    return unread;
}

static double percent_of_a_core(const struct recent *recent, uint64_t ns)
{
    return 100.0 * (double)ns / (double)MAX(recent->window_ns, 1);
}

static void add_ranking(struct buffer *out, const struct recent *recent, enum ranking ranking,
                        size_t most)
{
    static const char *const headings[] = { "    CPU  FUNCTION", "    CPU  THREAD",
                                            " WAITED  TIMES  ON     IN" };
    const struct buffer *list = &recent->rankings[ranking];
    buffer_printf(out, "\n%s\n", headings[ranking]);
    for (size_t i = 0; i < MIN(BUFFER_COUNT(list, struct ranked), most); i++) {
        const struct ranked *ranked = &BUFFER_ITEMS(list, struct ranked)[i];
        if (ranking == RANK_WAITS)
            buffer_printf(out, "%6.2fs %6" PRIu64 "  ", (double)ranked->ns / (double)NS_PER_S,
                          ranked->count);
        else
            buffer_printf(out, "%6.1f%%  ", percent_of_a_core(recent, ranked->ns));
        struct buffer name = { 0 };
        add_short_name(&name, ranked->name, strlen(ranked->name));
        const char *text = buffer_text(&name);
        text_add_printable(out, text, name.size);
        buffer_free(&name);
        buffer_add_byte(out, '\n');
    }
}

static int draw(const struct watch *watch, unsigned rows, struct buffer *out, struct error *error)
{
    struct input input = { 0 };
    struct recent recent = { 0 };
    int failure = open_repositories(watch, &input, error);
    if (!failure && input.chunk_count)
        failure = recent_take(&recent, &input, WINDOW_SECONDS, error);

    size_t room = MAX(rows, HEADING_ROWS + 4) - HEADING_ROWS;
    buffer_clear(out);
    if (watch->lacks_cpu)
        buffer_printf(
            out, "Process %d has no CPU samples, as perf events are refused; try --engine ptrace\n",
            watch->pid);
    else
        buffer_printf(out, "Process %d used %.1f%% of a core in the last %.1f s\n", watch->pid,
                      percent_of_a_core(&recent, recent.cpu_ns),
                      (double)recent.window_ns / (double)NS_PER_S);
    for (enum ranking ranking = 0; ranking < (watch->ledger ? RANK_WAITS : RANKINGS); ranking++)
        add_ranking(out, &recent, ranking, room / (ranking == RANK_FUNCTIONS ? 2 : 4));
    if (watch->ledger)
        buffer_printf(out, "\nFor its waits and its children: flyrec attach --children %d\n",
                      watch->pid);
    recent_free(&recent);
    input_free(&input);
    return failure;
}

static int check_lease(const struct watch *watch, int timeout_ms, struct error *error)
{
    if (poll(&(struct pollfd){ .fd = watch->lease }, 1, timeout_ms) > 0 ||
        (watch->ledger && watch->ledger->has_no_targets))
        return error_set(error, ESRCH, "process %d has ended%s", watch->pid,
                         watch->ledger ? "" : ", or made an exec");
    return 0;
}

static int show_once(const struct watch *watch, struct buffer *out, struct error *error)
{
    int failure = check_lease(watch, 2 * REFRESH_MS, error);
    if (!failure)
        failure = draw(watch, PLAIN_ROWS, out, error);
    if (!failure && (failure = file_write(STDOUT_FILENO, out->data, out->size)))
        return error_system(error, -failure, "cannot write");
    return failure;
}

static int show_until_quit(const struct watch *watch, struct buffer *out, struct error *error)
{
    screen_enter();
    int failure = 0;
    while (!(failure = check_lease(watch, 0, error)) &&
           !(failure = draw(watch, screen_rows(), out, error))) {
        screen_show(buffer_text(out));
        if (screen_wait(watch->lease, REFRESH_MS))
            break;
    }
    screen_leave();
    return failure;
}

static int show(struct watch *watch)
{
    char start[128];
    char undo[UNDO_SIZE];
    snprintf(start, sizeof start, "JFR.start name=top-%d maxage=1m flush-interval=250ms%s",
             getpid(), watch->ledger ? " settings=profile" : "");
    snprintf(undo, sizeof undo, "JFR.stop name=top-%d", getpid());
    struct error error;
    struct reply lease;
    struct buffer out = { 0 };
    reading_open(&(struct input){ 0 }, NULL, 0);
    int failure =
        ask(watch, &(struct request){ OPERATION_RUN, start, .undo = undo }, &lease, &error);
    watch->lease = lease.connection;
    if (!failure)
        failure = (isatty(STDOUT_FILENO) ? show_until_quit : show_once)(watch, &out, &error);
    reply_free(&lease);
    buffer_free(&out);
    return failure ? fail_with(STATUS_FAILED, "%s", error.text) : STATUS_OK;
}

/* An idle run writes no file, and its collector answers for our own pid. */
static int show_from_outside(struct watch *watch, enum engine_choice engine, char *const *operands)
{
    struct outside_run outside = {
        .run = { .pattern = "/dev/null", .idle = true, .engine = engine, .target.pid = watch->pid }
    };
    struct error error;
    int status = outside_run_start(&outside, &(struct child_env){ 0 }, operands);
    if (!status) {
        watch->ledger = outside.run.ledger;
        watch->lacks_cpu = outside.warning.text[0];
        status = target_find(getpid(), &watch->target, &error)
                     ? fail_with(STATUS_FAILED, "%s", error.text)
                     : show(watch);
        outside_run_finish(&outside);
    }
    run_free(&outside.run);
    return status;
}

static int top(const struct arguments *arguments)
{
    struct watch watch = { 0 };
    struct error error;
    enum engine_choice engine;
    if (arguments->operand_count != 1 || !target_parse_pid(arguments->operands[0], &watch.pid))
        return command_refuse(&top_command, "top needs one pid");
    int status = record_engine_read(arguments, arguments->values[0], &engine);
    if (status)
        return status;
    if (target_find(watch.pid, &watch.target, &error))
        return fail_with(STATUS_FAILED, "%s", error.text);
    watch.pid = watch.target.pid;
    enum target_kind kind = target_classify(&watch.target);
    if (kind == TARGET_JVM && attach_jvm_load(&watch.target, &error))
        return fail_with(STATUS_FAILED, "%s", error.text);
    return kind == TARGET_PLAIN ? show_from_outside(&watch, engine, arguments->operands)
                                : show(&watch);
}

static const struct option_spec options[] = { ENGINE_OPTION };

const struct command top_command = {
    .name = "top",
    .operands = "PID",
    .summary = "Show a running process's hottest functions, threads and waits",
    .details = "Shows the last five seconds, and refreshes each second until q or Ctrl-C. When the "
               "output is not a terminal, it watches for two seconds and prints once.",
    .example = "flyrec top 4711",
    .operand_completions = { &complete_processes },
    COMMAND_OPTIONS(options),
    .run = top,
};
