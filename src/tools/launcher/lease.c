#include "tools/launcher/lease.h"

#include "base/clock.h"
#include "base/text.h"
#include "settings/setting.h"
#include "tools/cli/message.h"
#include "tools/client/attach_jvm.h"
#include "tools/launcher/attach_options.h"
#include "tools/merge/chunk_visit.h"
#include "tools/merge/jvm_join.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static int add_settings(struct lease *lease, const char *given)
{
    char path[PATH_MAX];
    bool is_name =
        text_equal(given, "default") || text_equal(given, "profile") || text_equal(given, "none");
    if (!is_name && !realpath(given, path))
        return fail_with(STATUS_FAILED, "cannot read %s: %s", given, error_describe(errno));
    if (!is_name && !target_shares(&lease->target, path))
        return fail_with(STATUS_FAILED,
                         "process %d has other mounts, and cannot read %s; use --set instead",
                         lease->target.pid, path);
    client_add_word(&lease->start, "settings=", is_name ? given : path);
    return STATUS_OK;
}

static bool sets_sample_period(const struct arguments *arguments)
{
    for (size_t i = 0; i < arguments->given_count; i++)
        if (arguments->given[i].index == ATTACH_SET &&
            strstr(arguments->given[i].value, EXECUTION_SAMPLE_EVENT "#period="))
            return true;
    return false;
}

static int compose_start(struct lease *lease, const struct arguments *arguments)
{
    snprintf(lease->name, sizeof lease->name, "attach-%d-%" PRIx32, getpid(),
             (uint32_t)clock_wall_ns());
    buffer_printf(&lease->start, "JFR.start name=%s", lease->name);
    /* The process keeps the time too, in case we are suspended. */
    if (lease->duration_ns)
        buffer_printf(&lease->start, " duration=%" PRIu64 "ns", MAX(lease->duration_ns, NS_PER_S));
    const char *cpu = arguments->values[ATTACH_CPU];
    if (cpu)
        client_add_word(&lease->start, CPU_SAMPLE_EVENT "#enabled=", "true");
    if (cpu || (!arguments->values[ATTACH_SETTINGS] && !sets_sample_period(arguments)))
        client_add_word(&lease->start, "+" CPU_SAMPLE_EVENT "#throttle=", cpu ? cpu : "10ms");
    const char *wall = arguments->values[ATTACH_WALL];
    bool is_off = wall && text_is_word(wall, "off");
    if (wall)
        client_add_word(&lease->start, WALL_SAMPLE_EVENT "#enabled=", is_off ? "false" : "true");
    if (!is_off && (wall || !arguments->values[ATTACH_SETTINGS]))
        client_add_word(&lease->start, "+" WALL_SAMPLE_EVENT "#period=", wall ? wall : "20ms");
    if (arguments->values[ATTACH_MAXAGE])
        client_add_word(&lease->start, "maxage=", arguments->values[ATTACH_MAXAGE]);
    if (arguments->values[ATTACH_MAXSIZE])
        client_add_word(&lease->start, "maxsize=", arguments->values[ATTACH_MAXSIZE]);
    int status = STATUS_OK;
    for (size_t i = 0; i < arguments->given_count && !status; i++) {
        const struct given_option *given = &arguments->given[i];
        if (given->index == ATTACH_SETTINGS)
            status = add_settings(lease, given->value);
        else if (given->index == ATTACH_SET && given->value[strcspn(given->value, "#=")] == '#')
            client_add_word(&lease->start, "", given->value);
        else if (given->index == ATTACH_SET)
            status = command_refuse(&attach_command, "--set takes EVENT#SETTING=VALUE, not '%s'",
                                    given->value);
    }
    return lease->start.failed ? fail_with(STATUS_FAILED, "out of memory") : status;
}

static int ask(const struct lease *lease, const struct request *request, struct reply *reply)
{
    struct error error;
    if (client_ask(&lease->target, request, reply, &error))
        return fail_with(STATUS_FAILED, "%s", error.text);
    if (reply->failed)
        reply_print(reply, STDERR_FILENO);
    return reply->failed ? STATUS_FAILED : STATUS_OK;
}

/* Says those lines of a reply that start with `mark`, without its first `skipped` bytes. */
static void pass_on(struct reply *reply, const char *mark, size_t skipped)
{
    char *rest = reply->text.size ? (char *)buffer_text(&reply->text) : NULL;
    for (const char *line; (line = strsep(&rest, "\n"));)
        if (text_starts_with(line, mark))
            say("%s", line + skipped);
}

/* A process gives each notice once, which may have been in an earlier recording. */
static void pass_on_notices(const struct lease *lease)
{
    struct reply reply;
    struct error error;
    if (!client_ask(&lease->target, &(struct request){ OPERATION_RUN, .command = "JFR.check" },
                    &reply, &error))
        pass_on(&reply, "Notice: ", strlen("Notice: "));
    reply_free(&reply);
}

static void tell_of_missing_events(const struct error *error)
{
    say("the JVM's own events are missing: %s", error->text);
}

static void add_jvm_events(struct lease *lease, struct buffer *chunks)
{
    struct error error;
    int fd = jvm_lease_fetch(&lease->jvm, &error);
    if (fd < 0) {
        tell_of_missing_events(&error);
        return;
    }
    struct jvm_chunks jvm = { 0 };
    struct jvm_join join = { .pid = (uint64_t)lease->target.own_pid };
    for (size_t i = 0; i < BUFFER_COUNT(chunks, struct chunk_file); i++)
        join.stop_ns = BUFFER_ITEMS(chunks, struct chunk_file)[i].end_ns;
    jvm_chunks_read_file(&jvm, fd);
    int failure = jvm_join(&join, &jvm, chunks);
    if (failure)
        say("cannot add the JVM's own events: %s", error_describe(-failure));
    else if (join.damaged_chunks || !jvm.is_complete)
        say("some chunks were damaged, so events may be missing");
    jvm_chunks_free(&jvm);
}

/* Any other failure to connect is told by the first request. */
static int load_if_absent(const struct target *target)
{
    struct error error;
    int fd = target_connect(target, &error);
    if (fd >= 0)
        close(fd);
    bool is_absent = fd == -ENOENT || fd == -ECONNREFUSED || fd == -ENOTSOCK;
    return is_absent && attach_jvm_load(target, &error) ? fail_with(STATUS_FAILED, "%s", error.text)
                                                        : STATUS_OK;
}

int lease_begin(struct lease *lease, const struct arguments *arguments)
{
    struct error error;
    char jvm_settings[PATH_MAX] = "";
    const char *given = arguments->values[ATTACH_JVM_SETTINGS];
    if ((given || arguments->values[ATTACH_JVM_EVENTS]) &&
        jvm_lease_find_settings(given, jvm_settings, &error))
        return fail_with(STATUS_FAILED, "%s", error.text);
    int status = compose_start(lease, arguments);
    if (status || (status = load_if_absent(&lease->target)))
        return status;
    /* First, so that its start is not in the profile. */
    if (jvm_settings[0] &&
        jvm_lease_start(&lease->jvm, &lease->target, lease->name, jvm_settings, &error))
        tell_of_missing_events(&error);
    char undo[UNDO_SIZE];
    snprintf(undo, sizeof undo, "JFR.stop name=%s", lease->name);
    lease->is_held = true;
    status =
        ask(lease, &(struct request){ OPERATION_RUN, buffer_text(&lease->start), .undo = undo },
            &lease->reply);
    if (!status)
        pass_on(&lease->reply, "Warning!", 0);
    return status;
}

int lease_fetch(struct lease *lease, struct buffer *chunks)
{
    char stop[UNDO_SIZE];
    snprintf(stop, sizeof stop, "JFR.stop name=%s filename=" FETCHED_FILE, lease->name);
    struct reply reply;
    int status = ask(lease, &(struct request){ OPERATION_FETCH, .command = stop }, &reply);
    if (!status && reply.file < 0)
        status = fail_with(STATUS_FAILED, "process %d sent no recording", lease->target.pid);
    if (!status) {
        if (!chunk_list_file(reply.file, chunks))
            say("some chunks were damaged, so events may be missing");
        reply.file = -1;
        if (lease->jvm.guard)
            add_jvm_events(lease, chunks);
        pass_on_notices(lease);
    }
    reply_free(&reply);
    return status;
}

int lease_tell_lost(const struct lease *lease)
{
    return fail_with(STATUS_FAILED,
                     "process %d has ended or made an exec, and the recording with it; "
                     "'flyrec record' follows a process to its end",
                     lease->target.pid);
}

void lease_end(struct lease *lease)
{
    if (lease->is_held)
        reply_free(&lease->reply);
    lease->is_held = false;
    jvm_lease_end(&lease->jvm);
    buffer_free(&lease->start);
}
