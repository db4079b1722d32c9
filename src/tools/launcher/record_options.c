#include "tools/launcher/record_options.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/output.h"
#include "base/text.h"
#include "base/units.h"
#include "protocol/run.h"
#include "protocol/run_notes.h"
#include "protocol/run_patterns.h"
#include "repository/recording.h"
#include "tools/cli/message.h"
#include "tools/client/jvm_lease.h"
#include "tools/launcher/record_settings.h"
#include "tools/outside/access.h"
#include "tools/outside/perf_events.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

static void add_argument(struct buffer *child_env, const char *start, const char *rest)
{
    client_add_separated(child_env, ",", start, rest);
}

static int add_settings(const struct arguments *arguments, struct child_env *child_env)
{
    struct buffer words = { 0 };
    int status = record_settings_read(arguments, &words, &child_env->capture);
    const char *text = buffer_text(&words);
    for (size_t at = 0; at < words.size; at += strlen(text + at) + 1)
        add_argument(&child_env->start, "", text + at);
    buffer_free(&words);
    return status;
}

static int add_limit(const struct arguments *arguments, enum record_option option,
                     struct child_env *child_env)
{
    const char *name = record_command.options[option].name;
    const char *text = arguments->values[option];
    if (!text)
        return STATUS_OK;
    uint64_t value;
    struct error error;
    if ((option == RECORD_MAXSIZE ? size_parse : timespan_parse)(text, &value, &error))
        return command_refuse(arguments->command, "--%s: %s", name, error.text);
    if ((option == RECORD_DELAY || option == RECORD_DURATION) && value && value < NS_PER_S)
        return command_refuse(arguments->command, "--%s must be at least 1s, not %s", name, text);
    char key[16];
    text_copy(key, sizeof key, name);
    text_append(key, sizeof key, "=");
    add_argument(&child_env->start, key, text);
    return STATUS_OK;
}

static int add_repository(const char *given, struct child_env *child_env)
{
    char path[PATH_MAX];
    char resolved[PATH_MAX] = "";
    int failure =
        text_copy(path, sizeof path, given) ? file_make_folders(path, 0700) : -ENAMETOOLONG;
    if (!failure &&
        (!path_append(path, ".") || access(path, W_OK | X_OK) || !realpath(path, resolved)))
        failure = error_result(errno);
    if (failure)
        return fail_with(STATUS_FAILED, "cannot use %s as the repository: %s", given,
                         error_describe(-failure));
    add_argument(&child_env->options, "repositorypath=", resolved);
    return STATUS_OK;
}

static int add_recording(const struct arguments *arguments, const char *pattern,
                         struct child_env *child_env)
{
    add_argument(&child_env->start, "name=record", "");
    add_argument(&child_env->start, "filename=", pattern);
    int status = add_settings(arguments, child_env);
    for (enum record_option option = RECORD_DELAY; option <= RECORD_MAXSIZE && !status; option++)
        status = add_limit(arguments, option, child_env);
    return status;
}

static int check_idle(const struct arguments *arguments)
{
    if (record_wants_jvm_events(arguments))
        return command_refuse(arguments->command,
                              "--idle starts no recording, so none of the JVM's "
                              "either; use 'flyrec attach --jvm-events' later");
    for (enum record_option option = RECORD_CPU; option <= RECORD_MAXSIZE; option++)
        if (arguments->values[option])
            return command_refuse(
                &record_command,
                "--idle starts no recording, so --%s has nothing to apply to; give it to JFR.start",
                record_command.options[option].name);
    return STATUS_OK;
}

static int add_skips(const struct arguments *arguments, struct child_env *child_env)
{
    for (size_t i = 0; i < arguments->given_count; i++) {
        const char *pattern = arguments->given[i].value;
        if (arguments->given[i].index != RECORD_SKIP)
            continue;
        if (!*pattern || strchr(pattern, '\n') || strlen(pattern) >= PATH_MAX)
            return command_refuse(arguments->command,
                                  "--skip needs a pattern of one line, such as 'python*'");
        buffer_printf(&child_env->skip, "%s\n", pattern);
    }
    return STATUS_OK;
}

uint64_t record_time_of(const struct arguments *arguments, enum record_option option)
{
    uint64_t ns = 0;
    if (arguments->values[option])
        timespan_parse(arguments->values[option], &ns, NULL);
    return ns == TIMESPAN_FOREVER ? 0 : ns;
}

uint64_t record_max_bytes(const struct arguments *arguments)
{
    const char *const *values = arguments->values;
    uint64_t bytes =
        values[RECORD_DURATION] || values[RECORD_MAXAGE] ? 0 : RECORDING_DEFAULT_MAX_BYTES;
    if (values[RECORD_MAXSIZE])
        size_parse(values[RECORD_MAXSIZE], &bytes, NULL);
    return bytes;
}

static int add_jvm_request(const struct arguments *arguments, struct child_env *child_env)
{
    char settings[PATH_MAX];
    struct error error;
    if (jvm_lease_find_settings(arguments->values[RECORD_JVM_SETTINGS], settings, &error))
        return fail_with(STATUS_FAILED, "%s", error.text);
    buffer_printf(&child_env->jvm, "%" PRIu64 " %" PRIu64 " %" PRIu64 " %" PRIu64 "\n%s",
                  record_max_bytes(arguments), record_time_of(arguments, RECORD_MAXAGE),
                  record_time_of(arguments, RECORD_DURATION),
                  record_time_of(arguments, RECORD_DELAY), settings);
    return STATUS_OK;
}

int child_env_read(const struct arguments *arguments, const char *pattern,
                   struct child_env *child_env)
{
    int status = arguments->values[RECORD_IDLE] ? check_idle(arguments)
                                                : add_recording(arguments, pattern, child_env);
    child_env->python = arguments->values[RECORD_PYTHON] != NULL;
    if (record_wants_allocations(arguments))
        buffer_add_text(&child_env->alloc, "1");
    if (arguments->values[RECORD_RAW_STACKS])
        add_argument(&child_env->options, "rawstacks=true", "");
    if (arguments->values[RECORD_NO_NODE_FLAGS])
        add_argument(&child_env->options, "nodeflags=false", "");
    if (!status && record_wants_jvm_events(arguments))
        status = add_jvm_request(arguments, child_env);
    if (!status)
        status = add_skips(arguments, child_env);
    if (!status && arguments->values[RECORD_REPOSITORY])
        status = add_repository(arguments->values[RECORD_REPOSITORY], child_env);
    return status;
}

void child_env_free(struct child_env *child_env)
{
    buffer_free(&child_env->options);
    buffer_free(&child_env->start);
    buffer_free(&child_env->skip);
    buffer_free(&child_env->capture);
    buffer_free(&child_env->jvm);
    buffer_free(&child_env->alloc);
}

static int export(const char *variable, struct buffer *value)
{
    return value->failed ||
           (value->size ? setenv(variable, buffer_text(value), true) : unsetenv(variable));
}

static int request_python_map(void)
{
    const char *present = getenv("PYTHONPERFSUPPORT");
    if (present && *present && !text_equal(present, "0"))
        return setenv(RUN_PYTHON_VARIABLE, RUN_PYTHON_KEEP_MAP, false);
    return setenv("PYTHONPERFSUPPORT", "1", true) ||
           setenv(RUN_PYTHON_VARIABLE, RUN_PYTHON_REMOVE_MAP, true);
}

int child_env_export(struct child_env *child_env, const char *run_folder, struct error *error)
{
    run_join(run_folder);
    if (setenv(RUN_VARIABLE, run_folder, true) || export(RUN_SKIP_VARIABLE, &child_env->skip) ||
        export(RUN_OPTIONS_VARIABLE, &child_env->options) ||
        export(RUN_CAPTURE_VARIABLE, &child_env->capture) ||
        export(RUN_START_VARIABLE, &child_env->start) ||
        export(RUN_ALLOC_VARIABLE, &child_env->alloc) ||
        export(RUN_JVM_VARIABLE, &child_env->jvm) || (child_env->python && request_python_map()))
        return error_set(error, ENOMEM, "out of memory");
    return 0;
}

int record_engine_read(const struct arguments *arguments, const char *value,
                       enum engine_choice *choice)
{
    if ((*choice = engine_choice_of(value)) == ENGINE_CHOICES)
        return command_refuse(arguments->command,
                              "--engine cannot be '%s': it takes auto, perf or ptrace", value);
    struct error error;
    int failure = *choice == ENGINE_PERF ? perf_events_probe(0) : 0;
    return failure && access_explain_perf(failure, &error)
               ? fail_with(STATUS_FAILED, "%s", error.text)
               : STATUS_OK;
}

int record_resolve_output(const char *given, char pattern[PATH_MAX], struct error *error)
{
    char folder[PATH_MAX] = "";
    if (given[0] != '/' && !getcwd(folder, sizeof folder))
        return error_system(error, errno, "cannot write %s", given);
    struct buffer escaped = { 0 };
    run_escape(&escaped, folder);
    char example[PATH_MAX];
    bool fits = path_resolve(pattern, buffer_text(&escaped), given) &&
                run_output_path(example, pattern, (uint64_t)getpid(), false);
    buffer_free(&escaped);
    return fits ? output_check(example, error)
                : error_system(error, ENAMETOOLONG, "cannot write %s", given);
}
