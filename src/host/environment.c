#include "host/environment.h"

#include "base/heap.h"
#include "base/text.h"
#include "control/commands.h"
#include "host/api_commands.h"
#include "host/collected.h"
#include "protocol/run.h"
#include "protocol/run_notes.h"
#include "recorder/listener.h"
#include "recorder/own_subject.h"
#include "recorder/recorder.h"
#include "subject/saved_state.h"
#include "subject/wall_clock.h"

#include <stdlib.h>
#include <unistd.h>

static struct {
    const char *options, *start;
} launcher;

/* While the library loads, descriptor 2 is still what the user gave the process, and without a
 * launcher whoever set the variable has no other way to hear of a mistake. */
void environment_complain(const char *source, const char *reply, bool all_of_it)
{
    for (size_t length; *reply; reply += length + (reply[length] != '\0')) {
        length = strcspn(reply, "\n");
        if (!length || !(all_of_it || text_starts_with(reply, "Warning!")))
            continue;
        struct buffer line = { 0 };
        buffer_printf(&line,
                      own_subject.config.is_under_launcher ? "%s: %.*s" : "flyrec: %s: %.*s\n",
                      source, (int)length, reply);
        if (own_subject.config.is_under_launcher)
            run_tell(buffer_text(&line));
        else
            file_write(STDERR_FILENO, line.data, line.size);
        buffer_free(&line);
    }
}

static void obey(const char *variable, const char *value, const char *command, bool from_launcher)
{
    struct call call = { command, value, ',', .from_launcher = from_launcher };
    if (!value)
        return;
    /* The launcher has given its warnings once, for all processes. */
    int failure = api_run_command(&call);
    /* Without a thread, a notice has told it. */
    if (!from_launcher || (failure && recorder_is_running()))
        environment_complain(variable, buffer_text(&call.reply), call.result);
    call_free(&call);
}

void environment_obey_user(const char *variable, const char *command)
{
    obey(variable, secure_getenv(variable), command, false);
}

static const char *copy_of(const char *variable)
{
    const char *value = secure_getenv(variable);
    char *copy = value ? heap_alloc(strlen(value) + 1) : NULL;
    return copy ? memcpy(copy, value, strlen(value) + 1) : value;
}

void environment_remember(void)
{
    launcher.options = copy_of(RUN_OPTIONS_VARIABLE);
    launcher.start = copy_of(RUN_START_VARIABLE);
    own_subject.config.run_is_idle = !launcher.start;
}

void environment_configure_here(void)
{
    struct call call = { "JFR.configure", launcher.options,      ',',
                         .folder = "/",   .from_launcher = true, .subject = &own_subject };
    if (launcher.options)
        commands_run(&call, NULL);
    call_free(&call);
}

void environment_obey_launcher(void)
{
    obey(RUN_OPTIONS_VARIABLE, launcher.options, "JFR.configure", true);
    obey(RUN_START_VARIABLE, launcher.start, "JFR.start", true);
}

static void resume(UNUSED void *unused)
{
    repository_open(&own_subject.repository, NULL);
    if (saved_state_load(&own_subject))
        return;
    struct call call = { "JFR.start",   launcher.start,        ',',
                         .folder = "/", .from_launcher = true, .subject = &own_subject };
    commands_run(&call, NULL);
    call_free(&call);
    recordings_backdate(&own_subject.recordings, collected_started_ns(), collected_is_forked());
    if (!collected_was_adopted())
        wall_clock_backdate(&own_subject, collected_started_ns());
}

void environment_resume_launcher(void)
{
    recorder_call(resume, NULL, WAIT_FOREVER);
    listener_start_soon();
}
