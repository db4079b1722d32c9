/* flyrec record */
#include "base/text.h"
#include "protocol/run.h"
#include "protocol/run_patterns.h"
#include "tools/cli/command.h"
#include "tools/cli/install_tree.h"
#include "tools/cli/message.h"
#include "tools/client/jvm_lease.h"
#include "tools/launcher/collector_link.h"
#include "tools/launcher/program_check.h"
#include "tools/launcher/record_options.h"
#include "tools/launcher/run_summary.h"
#include "tools/watch/watch_options.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

static const struct option_spec options[] = {
    [RECORD_OUTPUT] = { "output", 'o', "FILE",
                        "Where to write; %p gives each process a file (flyrec.jfr)",
                        &complete_files },
    [RECORD_CPU] = CPU_OPTION,
    [RECORD_WALL] = WALL_OPTION,
    [RECORD_ALLOC_INTERVAL] = { "alloc-interval", 0, "SIZE",
                                "As --alloc, with so many bytes between samples; 0 for every call "
                                "(512k)",
                                NULL },
    [RECORD_SETTINGS] = SETTINGS_OPTION,
    [RECORD_SET] = { "set", 0, "EVENT#SETTING=VALUE",
                     "Change one setting, or an option as in wait-threshold=5ms; may be repeated",
                     &complete_settings },
    [RECORD_DELAY] = { "delay", 0, "TIME", "Start recording after this time", NULL },
    [RECORD_DURATION] = { "duration", 0, "TIME", "Stop recording after this time, and write FILE",
                          NULL },
    [RECORD_MAXAGE] = MAXAGE_OPTION,
    [RECORD_MAXSIZE] = MAXSIZE_OPTION,
    [RECORD_ALLOC] = { "alloc", 0, NULL, "Sample malloc, new and mmap, for 'flyrec view leaks'",
                       NULL },
    [RECORD_JVM_EVENTS] = JVM_EVENTS_OPTION,
    [RECORD_JVM_SETTINGS] = JVM_SETTINGS_OPTION,
    [RECORD_REPOSITORY] = { "repository", 0, "DIR",
                            "Keep chunks and spools here, such as on a volume", &complete_folders },
    [RECORD_RAW_STACKS] = { "raw-stacks", 0, NULL, "Trim nothing, and show flyrec's own frames",
                            NULL },
    [RECORD_IDLE] = { "idle", 0, NULL, "Only listen for commands; start no recording", NULL },
    [RECORD_PYTHON] = { "python", 0, NULL, "Show Python functions too; needs CPython 3.12 or later",
                        NULL },
    [RECORD_NO_NODE_FLAGS] = { "no-node-flags", 0, NULL,
                               "Leave Node's V8 as it is; JavaScript functions get no names",
                               NULL },
    [RECORD_SKIP] = { "skip", 0, "GLOB",
                      "Do not record programs whose name or path matches; may be repeated", NULL },
    [RECORD_ENGINE] = ENGINE_OPTION,
    [RECORD_WATCH] = WATCH_OPTIONS,
};

static int prepare_environment(const struct run *run, struct child_env *child_env,
                               struct error *error)
{
    char base[PATH_MAX];
    text_copy(base, (size_t)(text_base_name(run->folder) - run->folder), run->folder);
    int failure = child_env_export(child_env, run->folder, error);
    return failure ? failure : install_tree_preload(base, error);
}

static int launch(struct run *run, struct child_env *child_env, const char *program,
                  char *const *argv)
{
    struct error error;
    if (run_open(run, &error))
        return fail_with(STATUS_FAILED, "%s", error.text);
    struct child child = { .announced_pid = &run->ledger->command_pid };
    struct collector_link collector = { .run = run, .argv = argv, .socket = -1 };
    int status = STATUS_OK;
    if (prepare_environment(run, child_env, &error)) {
        status = fail_with(STATUS_FAILED, "%s", error.text);
    } else {
        collector_link_start(&collector);
        if (child_start(&child, program, argv, &error))
            status = fail_with(error.code == ENOENT ? STATUS_NOT_FOUND : STATUS_CANNOT_RUN, "%s",
                               error.text);
        else
            collector_link_supervise(&collector, &child);
    }
    collector_link_finish(&collector, &child);
    if (status)
        return status;
    run_summary_print(run, &child, text_base_name(argv[0]));
    status = child_pass_on_status(&child);
    bool wrote_nothing = run->ledger->unwritten_processes && !run->lists[RUN_OUTPUTS].count;
    return !status && wrote_nothing ? STATUS_FAILED : status;
}

static int check_and_launch(const char *pattern, struct child_env *child_env,
                            const struct arguments *arguments)
{
    char *const *argv = arguments->operands;
    struct error error;
    char program[PATH_MAX];
    if (child_find(argv[0], program, &error))
        return fail_with(error.code == ENOENT ? STATUS_NOT_FOUND : STATUS_CANNOT_RUN, "%s",
                         error.text);
    if (program_check(program, &error))
        return fail_with(STATUS_FAILED, "%s", error.text);

    struct run run = { .max_age_ns = record_time_of(arguments, RECORD_MAXAGE),
                       .max_bytes = record_max_bytes(arguments),
                       .has_jvm_events = record_wants_jvm_events(arguments),
                       .has_allocations = record_wants_allocations(arguments),
                       .idle = arguments->values[RECORD_IDLE],
                       .is_partial = arguments->values[RECORD_IDLE] ||
                                     arguments->values[RECORD_DELAY] ||
                                     arguments->values[RECORD_DURATION] };
    int status = record_engine_read(arguments, arguments->values[RECORD_ENGINE], &run.engine);
    if (status)
        return status;
    text_copy(run.pattern, sizeof run.pattern, pattern);
    if (arguments->values[RECORD_REPOSITORY] &&
        !realpath(arguments->values[RECORD_REPOSITORY], run.repository))
        run.repository[0] = '\0';
    static struct watch_request watch;
    char output[PATH_MAX];
    run_output_path(output, pattern, (uint64_t)getpid(), false);
    run.watch = &watch;
    status =
        watch_request_read(&watch, arguments, RECORD_WATCH,
                           (struct watched_run){ output, text_base_name(argv[0]), run.max_age_ns });
    if (!status)
        status = launch(&run, child_env, program, argv);
    run_free(&run);
    watch_request_free(&watch);
    return status;
}

static int record(const struct arguments *arguments)
{
    if (!arguments->operand_count)
        return command_refuse(&record_command, "record needs a command to run");
    char pattern[PATH_MAX];
    struct error error;
    const char *output = arguments->values[RECORD_OUTPUT];
    if (command_refuse_stdout(&record_command, output))
        return STATUS_WRONG_CALL;
    if (record_resolve_output(output ? output : "flyrec.jfr", pattern, &error))
        return fail_with(STATUS_FAILED,
                         "%s; name a file that you can write, such as -o /tmp/out.jfr", error.text);

    struct child_env child_env = { 0 };
    int status = child_env_read(arguments, pattern, &child_env);
    if (!status)
        status = check_and_launch(pattern, &child_env, arguments);
    child_env_free(&child_env);
    return status;
}

const struct command record_command = {
    .name = "record",
    .operands = "-- COMMAND [ARG]...",
    .summary = "Run a command and record where its CPU time goes",
    .details =
        "COMMAND runs unmodified, with its children. It keeps its stdin, stdout, terminal and exit "
        "status, and gets the signals that are sent to flyrec. Static, Go and musl programs are "
        "recorded from outside.\n"
        "When it ends, also by a crash or a kill, flyrec writes the recording and prints the "
        "hottest functions on stderr. Until then, 'flyrec cmd PID JFR.dump' with flyrec's own pid "
        "saves what there is.",
    .example = "flyrec record -o server.jfr --cpu 10ms -- ./server --port 8080",
    .operand_completions = { &complete_program, &complete_program },
    COMMAND_OPTIONS(options),
    .wraps_command = true,
    .run = record,
};
