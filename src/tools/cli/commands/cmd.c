/* flyrec cmd */
#include "base/file.h"
#include "base/output.h"
#include "base/text.h"
#include "control/commands.h"
#include "tools/cli/command.h"
#include "tools/cli/commands/view.h"
#include "tools/cli/message.h"
#include "tools/client/client.h"
#include "tools/launcher/record_options.h"
#include "tools/outside/access.h"
#include "tools/remote/remote_code.h"
#include "tools/remote/remote_threads.h"

#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#define FILENAME "filename="

/* A shell has split the words and taken their quotes. Two habits from jcmd still work: the whole
 * command as one word, and a value in quotes of its own. */
static void add_argument(struct buffer *line, const char *word)
{
    const char *value = strchr(word, '=');
    size_t length = value ? strlen(++value) : 0;
    bool quoted =
        length > 1 && strchr("\"'", *value) && strchr(value + 1, *value) == value + length - 1;
    if (!line->size || quoted)
        buffer_printf(line, "%s%s", line->size ? " " : "", word);
    else
        client_add_word(line, "", word);
}

/* The word that names a file which the command writes at once, in our own directory. */
static char *const *find_deliverable(char *const *words)
{
    char *const *found = NULL;
    if (!*words || (!text_equal(*words, "JFR.dump") && !text_equal(*words, "JFR.stop")))
        return NULL;
    for (; *words; words++)
        found = text_starts_with(*words, FILENAME) ? words : found;
    const char *name = found ? *found + strlen(FILENAME) : "";
    return *name && *name != '/' && !strpbrk(name, "%\"'") && !output_is_special(name) ? found
                                                                                       : NULL;
}

/* A reply that names a file has it alone on its last line. NULL for any other. */
static char *find_path(struct reply *reply)
{
    char *path = strstr(buffer_text(&reply->text), "written to:\n\n/");
    return path ? strchr(path, '/') : NULL;
}

static int deliver(struct reply *reply, const char *path, struct error *error)
{
    const char *theirs = find_path(reply);
    if (theirs) {
        reply->text.size = (size_t)(theirs - (char *)reply->text.data);
        buffer_printf(&reply->text, "%s\n", path);
    }
    return reply_save(reply, path, error);
}

static void say_where(const struct target *target, struct reply *reply)
{
    char *path = find_path(reply);
    if (!path)
        return;
    path[strcspn(path, "\n")] = '\0';
    char folder[PATH_MAX];
    text_copy(folder, MIN(sizeof folder, (size_t)(text_base_name(path) - path) + 1), path);
    if (!target_shares(target, folder))
        say("that is the process's own path; from here it is /proc/%d/root%s", target->pid, path);
}

/* With `destination`, the command's file is fetched and goes there. */
static int ask(const struct target *target, const struct request *request, const char *destination)
{
    struct error error;
    struct reply reply;
    int status = STATUS_OK;
    int failure = client_ask(target, request, &reply, &error);
    if (failure || (destination && !reply.failed && deliver(&reply, destination, &error))) {
        status = fail_with(STATUS_FAILED, "%s", error.text);
    } else if (reply.failed) {
        reply_print(&reply, STDERR_FILENO);
        status = STATUS_FAILED;
    } else if ((failure = reply_print(&reply, STDOUT_FILENO))) {
        status = fail_with(STATUS_FAILED, "cannot write the reply: %s", error_describe(-failure));
    } else if (!destination) {
        say_where(target, &reply);
    }
    reply_free(&reply);
    return status;
}

/* What a dump's reply says before it names its file, such as which processes are left out. */
static void say_remarks(struct reply *reply)
{
    const char *line = buffer_text(&reply->text);
    for (int size; *line && !text_starts_with(line, "Dumped "); line += size + (line[size] != '\0'))
        if ((size = (int)strcspn(line, "\n")))
            say("%.*s", size, line);
}

static int show_view(const struct target *target, struct call *call)
{
    struct view_wish wish;
    if (jfr_view_read(call, &wish)) {
        fputs(buffer_text(&call->reply), stderr);
        return STATUS_FAILED;
    }
    char command[128];
    snprintf(command, sizeof command,
             "JFR.dump " FILENAME FETCHED_FILE " maxage=%" PRIu64 "ns maxsize=%" PRIu64,
             wish.max_age_ns, wish.max_bytes);
    struct error error;
    struct reply reply;
    int status = STATUS_FAILED;
    if (client_ask(target, &(struct request){ OPERATION_FETCH, .command = command }, &reply,
                   &error)) {
        say("%s", error.text);
    } else if (reply.failed) {
        reply_print(&reply, STDERR_FILENO);
    } else {
        say_remarks(&reply);
        status = view_process(&wish, target->pid, reply.file);
    }
    reply_free(&reply);
    return status;
}

static bool asks_for_threads(const char *line)
{
    const char *name = "Thread.print";
    return text_starts_with(line, name) &&
           (!line[strlen(name)] || text_is_blank(line[strlen(name)]));
}

static int print_threads_from_outside(const struct target *target, const char *line,
                                      enum engine_choice engine)
{
    struct error error;
    if (access_check(target->pid, &(struct process_id){ 0 }, &error) ||
        access_check_memory(target->pid, &error))
        return fail_with(STATUS_FAILED, "%s", error.text);
    struct call call = { "Thread.print", .line = line + strlen("Thread.print") };
    struct remote_code *code = remote_code_new(
        &(struct remote_code_spec){ target->pid, target->own_pid, .user = target->user });
    int failure = commands_parse(&call, &(const struct control_command *){ NULL });
    if (!failure)
        failure = remote_thread_print(
            &call, &(struct remote_process){ target->pid, code ? remote_code_index(code) : NULL,
                                             .may_stop = engine == ENGINE_PTRACE });
    int unwritten =
        file_write(failure ? STDERR_FILENO : STDOUT_FILENO, call.reply.data, call.reply.size);
    remote_code_free(code);
    call_free(&call);
    if (unwritten)
        return fail_with(STATUS_FAILED, "cannot write the reply: %s", error_describe(-unwritten));
    return failure ? STATUS_FAILED : STATUS_OK;
}

static int send_words(const struct target *target, char *const *words, enum engine_choice engine)
{
    char folder[PATH_MAX];
    char destination[PATH_MAX];
    bool has_folder = getcwd(folder, sizeof folder);
    bool shared = has_folder && target_shares(target, folder);
    bool out_of_its_reach = has_folder && (!shared || target->user != geteuid());
    char *const *fetched = out_of_its_reach ? find_deliverable(words) : NULL;
    if (fetched && !path_resolve(destination, folder, *fetched + strlen(FILENAME)))
        fetched = NULL;
    struct error error;
    if (fetched && output_check(destination, &error))
        return fail_with(STATUS_FAILED, "%s", error.text);

    struct buffer line = { 0 };
    for (; *words; words++)
        add_argument(&line, words == fetched ? FILENAME FETCHED_FILE : *words);
    struct request request = { fetched ? OPERATION_FETCH : OPERATION_RUN, buffer_text(&line),
                               .folder = shared ? folder : NULL };
    struct call call = { .line = request.command };
    enum target_kind kind =
        asks_for_threads(request.command) ? target_classify(target) : TARGET_LISTENER;
    if (kind == TARGET_JVM)
        say("process %d is a JVM without flyrec in it, so only jcmd shows its Java frames",
            target->pid);
    int status = line.failed ? fail_with(STATUS_FAILED, "out of memory")
                 : kind == TARGET_PLAIN || kind == TARGET_JVM
                     ? print_threads_from_outside(target, request.command, engine)
                 : jfr_view_is_asked(&call) ? show_view(target, &call)
                                            : ask(target, &request, fetched ? destination : NULL);
    call_free(&call);
    buffer_free(&line);
    return status;
}

static int cmd(const struct arguments *arguments)
{
    int pid;
    if (!arguments->operand_count)
        return command_refuse(&cmd_command, "cmd needs a pid; 'flyrec ps' lists them");
    if (!target_parse_pid(arguments->operands[0], &pid))
        return command_refuse(&cmd_command, "'%s' is not a pid", arguments->operands[0]);
    struct target target;
    struct error error;
    enum engine_choice engine;
    int status = record_engine_read(arguments, arguments->values[0], &engine);
    if (status)
        return status;
    if (target_find(pid, &target, &error))
        return fail_with(STATUS_FAILED, "%s", error.text);
    return send_words(&target, arguments->operands + 1, engine);
}

static const struct option_spec options[] = { ENGINE_OPTION };

const struct command cmd_command = {
    .name = "cmd",
    .operands = "PID COMMAND [ARG]...",
    .summary = "Give a running process a command; 'help' lists them",
    .details =
        "Thread.print works on any process that you may inspect. For other commands, it must be "
        "under 'flyrec record' or 'flyrec attach', or have flyrec linked in and listen. "
        "Most arguments have the form KEY=VALUE. Relative paths belong to your directory, "
        "and no signal is sent.",
    .example = "flyrec cmd 4711 JFR.dump maxage=10m filename=last.jfr",
    .operand_completions = { &complete_listeners, &complete_request },
    COMMAND_OPTIONS(options),
    .wraps_command = true,
    .run = cmd,
};
