#include "tools/tree/tree_commands.h"

#include "base/clock.h"
#include "base/text.h"
#include "tools/tree/tree_ask.h"
#include "tools/tree/viewer.h"
#include "tools/watch/trigger_command.h"

#include <errno.h>
#include <inttypes.h>
#include <unistd.h>

enum { PATIENCE_MS = 3000, CHECK_PATIENCE_MS = 400 };

static const char *const no_keys[] = { NULL };

static struct census_process *first_process(const struct tree_commands *commands)
{
    return commands->tree->census.first;
}

/* Each reply follows its process's pid, as when jcmd is given several. */
static int ask_each(struct tree_commands *commands, struct call *call, const char *name,
                    bool only_one)
{
    struct buffer command = { 0 };
    struct round round = { .patience_ms = PATIENCE_MS };
    client_add_word(&command, "", name);
    tree_copy_words(&command, call, no_keys);
    const struct request request = { OPERATION_RUN, buffer_text(&command), .folder = call->folder };
    for (const struct census_process *each = first_process(commands);
         each && !(only_one && round.answered); each = each->next) {
        struct reply reply;
        if (round_ask(&round, each, request, &reply)) {
            if (!only_one)
                call_line(call, "%d:", each->visible_pid);
            reply_add_printable(&call->reply, &reply.text);
        }
        reply_free(&reply);
    }
    int failure = round.answered ? 0 : round_fail(&round, call);
    if (!failure && !only_one)
        round_tell_of_silent(&round, call, "");
    if (!failure && round.refused) {
        call_line(call, "%zu processes refused; the first said:", round.refused);
        reply_add_printable(&call->reply, &round.refusal);
    }
    round_free(&round);
    buffer_free(&command);
    return failure;
}

/* Counts lines such as "Recording 2: name=a maxage=1m (running)", without their ids. */
static void count_recordings(struct reply *reply, struct dict *lines)
{
    char *rest = reply->text.size ? (char *)buffer_text(&reply->text) : NULL;
    for (const char *line; (line = strsep(&rest, "\n"));) {
        const char *name = text_starts_with(line, "Recording ") ? strstr(line, ": name=") : NULL;
        name = name ? name + strlen(": name=") : NULL;
        struct dict_entry *entry = name ? dict_intern(lines, name, strlen(name)) : NULL;
        if (entry)
            entry->value++;
    }
}

static uint64_t id_in_line(const struct tree_commands *commands, const char *line)
{
    char name[PATH_MAX];
    text_copy(name, sizeof name, line);
    uint64_t id = 0;
    for (char *end; !id && (end = strrchr(name, ' '));) {
        *end = '\0';
        id = tree_recordings_id(commands->tree, name);
    }
    return id;
}

static int check(struct tree_commands *commands, struct call *call)
{
    static const char *const own[] = { "name", NULL };
    bool verbose = false;
    if (call_flag(call, "verbose", &verbose))
        return -EINVAL;
    if (verbose)
        return ask_each(commands, call, "JFR.check", false);
    const char *name = tree_recordings_name(commands->tree, call_value(call, "name"));
    struct buffer command = { 0 };
    buffer_add_text(&command, "JFR.check");
    tree_copy_words(&command, call, own);
    if (name)
        client_add_word(&command, "name=", name);
    struct dict lines = { 0 };
    struct round round = { .patience_ms = CHECK_PATIENCE_MS };
    for (const struct census_process *each = first_process(commands); each; each = each->next) {
        struct reply reply;
        if (round_ask(&round, each,
                      (struct request){ OPERATION_RUN, .command = buffer_text(&command) }, &reply))
            count_recordings(&reply, &lines);
        reply_free(&reply);
    }
    int failure = round.refused && !round.answered ? round_fail(&round, call) : 0;
    for (const struct dict_entry *line = lines.first; line; line = line->next) {
        uint64_t id = id_in_line(commands, line->key);
        if (id)
            call_line(call, "Recording %" PRIu64 ": name=%s", id, line->key);
        else
            call_line(call, "Recording -: name=%s", line->key);
        call_line(call, " in %" PRIu64 " of %zu processes", line->value,
                  round.answered + round.refused + round.silent);
    }
    if (!failure && !lines.count && !round.silent)
        call_line(call, "No available recordings.");
    round_tell_of_silent(&round, call, "");
    if (!name)
        trigger_command_add_status(commands->tree->watcher, call);
    round_free(&round);
    dict_free(&lines);
    buffer_free(&command);
    return failure;
}

static int configure(struct tree_commands *commands, struct call *call)
{
    const char *merged = commands->tree->run->ledger->merged_path;
    int failure = ask_each(commands, call, "JFR.configure", false);
    if (!failure && *merged && !call->words.size) {
        call_line(call, "Ended processes:");
        call_line(call, "Repository path: %s", merged);
    }
    return failure;
}

static int allow_only(struct call *call, const char *name, const char *keys)
{
    const struct word *words = BUFFER_ITEMS(&call->words, struct word);
    for (size_t i = 0; i < BUFFER_COUNT(&call->words, struct word); i++) {
        const char *at = keys;
        size_t size = strlen(words[i].key);
        while (*at && (strcspn(at, ",") != size || strncmp(at, words[i].key, size) != 0))
            at += strcspn(at, " ") + (strchr(at, ' ') != NULL);
        call->is_malformed = !*at || (!words[i].value && !text_starts_with(at, "path-to"));
        if (call->is_malformed)
            return call_fail(
                call, EINVAL,
                "Unknown argument '%s' in diagnostic command. %s takes a value for: %s.",
                words[i].key, name, keys);
    }
    return 0;
}

static int dispatch(struct tree_commands *commands, struct call *call)
{
    int failure = call_split(call);
    call->is_malformed = failure;
    if (failure)
        return failure;
    const char *name = call->command ? call->command : call_take_first_word(call);
    struct process_tree *tree = commands->tree;
    /* `ps` and `top` ask these often. */
    process_tree_sweep(tree, !text_equal(name, "JFR.configure") && !text_equal(name, "JFR.check"));
    if (tree->run->idle)
        census_add_listeners(&tree->census);
    if (text_equal(name, "JFR.check"))
        return check(commands, call);
    if (text_equal(name, "JFR.configure"))
        return configure(commands, call);
    if (text_equal(name, "JFR.start"))
        return tree_recordings_start(tree, call);
    if (text_equal(name, "JFR.trigger"))
        return allow_only(call, name,
                          "on, off, fire, dir, before, after, gap, maxsize, maxfiles, command")
                   ? -EINVAL
                   : trigger_command_run(tree->watcher, call);
    if (text_equal(name, "JFR.stop"))
        return allow_only(call, name, "name, filename") ? -EINVAL
                                                        : tree_recordings_stop(tree, call);
    if (text_equal(name, "JFR.dump"))
        return allow_only(call, name,
                          "name, filename, begin, end, maxage, maxsize, path-to-gc-roots")
                   ? -EINVAL
                   : tree_recordings_dump(tree, call);
    return ask_each(commands, call, name, text_equal(name, "help"));
}

static void run_call(void *commands, struct call *call)
{
    call->result = dispatch(commands, call);
}

void tree_commands_open(struct tree_commands *commands, struct process_tree *tree)
{
    const struct run *run = tree->run;
    *commands = (struct tree_commands){ .server.service = { .process = run->launcher,
                                                            .visible_pid = (int)run->launcher.pid,
                                                            .user = geteuid(),
                                                            .group = getegid(),
                                                            .temporary = run->temporary,
                                                            .run = run_call,
                                                            .context = commands,
                                                            .pass_on = viewer_start },
                                        .tree = tree };
    attach_server_tend(&commands->server);
}

void tree_commands_tend(struct tree_commands *commands)
{
    tree_recordings_tend(commands->tree);
    if (clock_monotonic_ns() < commands->tend_ns)
        return;
    attach_server_tend(&commands->server);
    commands->tend_ns = clock_monotonic_ns() + NS_PER_S / 2;
}

void tree_commands_take_own_pid(struct tree_commands *commands)
{
    attach_server_close(&commands->server);
    commands->server.service.process = (struct process_id){ 0 };
    attach_server_tend(&commands->server);
}

void tree_commands_close(struct tree_commands *commands)
{
    attach_server_close(&commands->server);
    tree_recordings_close(commands->tree);
}
