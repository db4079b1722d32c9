#include "tools/watch/watch_options.h"

#include "base/clock.h"
#include "base/heap.h"
#include "base/output.h"
#include "base/text.h"
#include "base/units.h"
#include "tools/cli/message.h"

#include <unistd.h>

enum { OPTION_SERVER = DUMP_SETTINGS, OPTION_QUEUE = OPTION_SERVER + SERVER_OPTION_COUNT };

/* Pyroscope refuses what is an hour old. */
#define LONGEST_QUEUE_NS (3000 * NS_PER_S)

static int read_plan(struct dump_plan *plan, const struct arguments *arguments, size_t first,
                     struct watched_run run)
{
    char folder[PATH_MAX], beside[PATH_MAX];
    if (!getcwd(folder, sizeof folder))
        text_copy(folder, sizeof folder, "/");
    text_copy(beside, MAX((size_t)(text_base_name(run.output) - run.output), 2), run.output);
    bool is_device = output_is_special(run.output) || text_equal(beside, "/dev") ||
                     text_starts_with(beside, "/dev/") || text_starts_with(beside, "/proc/");
    dump_plan_init(plan, is_device && !text_starts_with(beside, "/dev/shm") ? folder : beside);

    struct error error;
    for (const struct given_option *given = arguments->given;
         given < arguments->given + arguments->given_count; given++) {
        if (given->index - first >= DUMP_SETTINGS)
            continue;
        plan->is_armed = true;
        if (dump_plan_set(plan, (enum dump_setting)(given->index - first), given->value, folder,
                          &error))
            return command_refuse(arguments->command, "--%s: %s",
                                  arguments->command->options[given->index].name, error.text);
    }
    if (plan->is_armed && run.max_age_ns && run.max_age_ns < plan->before_ns + plan->after_ns) {
        plan->after_ns = MIN(plan->after_ns, run.max_age_ns / 2);
        say("warning: --maxage is less than --dump-before and --dump-after together, so dumps "
            "will be shorter");
    }
    return plan->is_armed && dump_plan_make_folder(plan, &error)
               ? fail_with(STATUS_FAILED, "%s", error.text)
               : STATUS_OK;
}

static int read_queue(struct watch_request *request, const struct command *command,
                      const char *text)
{
    struct error error;
    request->queue_ns = 600 * NS_PER_S;
    if (text && !request->server.kind)
        return command_refuse(command, "--push-queue needs --pyroscope or --otlp");
    if (text && timespan_parse(text, &request->queue_ns, &error))
        return command_refuse(command, "--push-queue: %s", error.text);
    if (request->queue_ns < NS_PER_S || request->queue_ns > LONGEST_QUEUE_NS)
        return command_refuse(command, "--push-queue must be from 1s to 50m, not %s", text);
    return STATUS_OK;
}

/* With the texts, since the one with secrets is about to be overwritten. */
static char **copy_environment(void)
{
    size_t count = 0, bytes = 0;
    while (environ && environ[count])
        bytes += strlen(environ[count++]) + 1;
    char **copy = heap_alloc((count + 1) * sizeof *copy + bytes);
    char *text = copy ? (char *)(copy + count + 1) : NULL;
    for (size_t i = 0; copy && i < count; i++) {
        copy[i] = text;
        text = stpcpy(text, environ[i]) + 1;
    }
    return copy;
}

int watch_request_read(struct watch_request *request, const struct arguments *arguments,
                       size_t first, struct watched_run run)
{
    *request = (struct watch_request){ .environment = copy_environment() };
    int status = server_from_options(&request->server, arguments, first + OPTION_SERVER);
    if (!status)
        status = server_name_program(&request->server, run.program);
    if (!status)
        status = read_queue(request, arguments->command, arguments->values[first + OPTION_QUEUE]);
    if (!status)
        status = read_plan(&request->plan, arguments, first, run);
    if (!status && !request->environment)
        status = fail_with(STATUS_FAILED, "out of memory");
    return status;
}

void watch_request_free(struct watch_request *request)
{
    server_free(&request->server);
    heap_free(request->environment);
}
