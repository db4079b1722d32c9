/* flyrec attach. A process with a recorder in it records itself, and any other is recorded from
 * outside. */
#include "attach/children.h"
#include "base/clock.h"
#include "base/output.h"
#include "base/text.h"
#include "base/units.h"
#include "proc/threads.h"
#include "protocol/run.h"
#include "protocol/run_patterns.h"
#include "repository/chunk_files.h"
#include "tools/cli/message.h"
#include "tools/launcher/attach_options.h"
#include "tools/launcher/insiders.h"
#include "tools/launcher/lease_watch.h"
#include "tools/launcher/outside_run.h"
#include "tools/launcher/run_summary.h"
#include "tools/watch/watch_options.h"

#include <stdlib.h>

static const struct option_spec options[] = {
    [ATTACH_OUTPUT] = { "output", 'o', "FILE", "Where to write; %p is the pid (flyrec.jfr)",
                        &complete_files },
    [ATTACH_DURATION] = { "duration", 'd', "TIME", "How long to record; 0 for until Ctrl-C (30s)",
                          NULL },
    [ATTACH_CHILDREN] = { "children", 0, NULL, "Record its descendants too, present and future",
                          NULL },
    [ATTACH_CPU] = CPU_OPTION,
    [ATTACH_WALL] = WALL_OPTION,
    [ATTACH_SETTINGS] = SETTINGS_OPTION,
    [ATTACH_SET] = { "set", 0, "EVENT#SETTING=VALUE", "Change one setting; may be repeated",
                     &complete_settings },
    [ATTACH_MAXAGE] = MAXAGE_OPTION,
    [ATTACH_MAXSIZE] = MAXSIZE_OPTION,
    [ATTACH_ENGINE] = ENGINE_OPTION,
    [ATTACH_JVM_EVENTS] = JVM_EVENTS_OPTION,
    [ATTACH_JVM_SETTINGS] = JVM_SETTINGS_OPTION,
    [ATTACH_WATCH] = WATCH_OPTIONS,
};

struct session {
    struct target target;
    const char *output; /* As it was given. */
    char pattern[PATH_MAX];
    uint64_t duration_ns; /* 0 for no limit. */
    enum engine_choice engine;
    sigset_t usual_mask;
    uint64_t max_age_ns;
    struct watch_request watch;
};

static const int interruptions[] = { SIGINT, SIGTERM, SIGHUP };

static int read_watch(struct session *session, const struct arguments *arguments)
{
    char path[PATH_MAX], name[32] = "";
    struct error error;
    if (arguments->values[ATTACH_MAXAGE] &&
        timespan_parse(arguments->values[ATTACH_MAXAGE], &session->max_age_ns, &error))
        return command_refuse(&attach_command, "--maxage: %s", error.text);
    thread_read_name(session->target.pid, session->target.pid, name, sizeof name);
    run_output_path(path, session->pattern, (uint64_t)session->target.pid, false);
    return watch_request_read(&session->watch, arguments, ATTACH_WATCH,
                              (struct watched_run){ path, name, session->max_age_ns });
}

static int prepare(struct session *session, const struct arguments *arguments)
{
    int pid;
    struct error error;
    if (arguments->operand_count != 1 || !target_parse_pid(arguments->operands[0], &pid))
        return command_refuse(&attach_command, "attach needs one pid");
    const char *duration = arguments->values[ATTACH_DURATION];
    if (timespan_parse(duration ? duration : "30s", &session->duration_ns, &error))
        return command_refuse(&attach_command, "--duration: %s", error.text);
    if (session->duration_ns == TIMESPAN_FOREVER)
        session->duration_ns = 0;
    int status = record_engine_read(arguments, arguments->values[ATTACH_ENGINE], &session->engine);
    const char *output =
        arguments->values[ATTACH_OUTPUT] ? arguments->values[ATTACH_OUTPUT] : "flyrec.jfr";
    if (status || (status = command_refuse_stdout(&attach_command, output)))
        return status;
    session->output = output;
    if (record_resolve_output(output, session->pattern, &error) ||
        target_find(pid, &session->target, &error))
        return fail_with(STATUS_FAILED, "%s", error.text);
    return read_watch(session, arguments);
}

static void on_interruption(int signal)
{
    (void)signal;
}

/* From here on, the first Ctrl-C only ends the wait, and a second ends us as usual. */
static void announce(struct session *session, const char *whom)
{
    sigset_t held;
    sigemptyset(&held);
    for (size_t i = 0; i < COUNT_OF(interruptions); i++)
        sigaddset(&held, interruptions[i]);
    sigprocmask(SIG_BLOCK, &held, &session->usual_mask);
    for (size_t i = 0; i < COUNT_OF(interruptions); i++) {
        struct sigaction action;
        if (sigaction(interruptions[i], NULL, &action) == 0 && action.sa_handler != SIG_IGN)
            sigaction(
                interruptions[i],
                &(struct sigaction){ .sa_handler = on_interruption, .sa_flags = SA_RESETHAND },
                NULL);
    }
    char time[UNITS_TEXT_SIZE];
    if (session->duration_ns)
        say("recording process %d%s for %s; Ctrl-C ends it early", session->target.pid, whom,
            timespan_format(session->duration_ns, " ", time));
    else
        say("recording process %d%s until Ctrl-C", session->target.pid, whom);
}

static int save(const struct session *session, struct lease *lease)
{
    struct buffer chunks = { 0 };
    struct error error;
    char path[PATH_MAX];
    run_output_path(path, session->output, (uint64_t)session->target.pid, false);
    int status = lease_fetch(lease, &chunks);
    if (!status && chunk_files_write(&chunks, path, NULL, &error))
        status = fail_with(STATUS_FAILED, "%s", error.text);
    chunk_files_free(&chunks);
    if (!status)
        run_summary_print_file(path);
    return status;
}

static int follow_lease(struct session *session, struct lease *lease)
{
    static struct lease_watch watch;
    int status = lease_watch_open(&watch, lease, &session->watch, session->max_age_ns);
    if (!status) {
        announce(session, "");
        bool is_held = lease_watch_run(
            &watch, session->duration_ns ? clock_monotonic_ns() + session->duration_ns : 0,
            &session->usual_mask);
        sigprocmask(SIG_SETMASK, &session->usual_mask, NULL);
        status = is_held ? save(session, lease) : lease_tell_lost(lease);
    }
    lease_watch_close(&watch);
    return status;
}

static int record_inside(struct session *session, const struct arguments *arguments)
{
    struct lease lease = { session->target, .duration_ns = session->duration_ns };
    int status = lease_begin(&lease, arguments);
    if (!status)
        status = follow_lease(session, &lease);
    lease_end(&lease);
    return status;
}

/* Those that mean the same for `flyrec record`. `as_record->given` has room for all. */
static void translate_options(const struct arguments *arguments, struct arguments *as_record)
{
    static const enum record_option same[COUNT_OF(options)] = {
        [ATTACH_CPU] = RECORD_CPU,           [ATTACH_WALL] = RECORD_WALL,
        [ATTACH_SETTINGS] = RECORD_SETTINGS, [ATTACH_SET] = RECORD_SET,
        [ATTACH_MAXAGE] = RECORD_MAXAGE,     [ATTACH_MAXSIZE] = RECORD_MAXSIZE,
    };
    for (size_t i = 0; i < arguments->given_count; i++) {
        struct given_option given = { same[arguments->given[i].index], arguments->given[i].value };
        if (!given.index)
            continue;
        as_record->values[given.index] = given.value;
        as_record->given[as_record->given_count++] = given;
    }
}

/* %p is the pid that the user gave, which the process may not know itself by. */
static void plan_run(const struct session *session, const struct arguments *arguments,
                     struct run *run)
{
    run->engine = session->engine;
    run->is_partial = true;
    run->watch = &session->watch;
    run->target = (struct run_target){ session->target.pid,
                                       .with_children = arguments->values[ATTACH_CHILDREN] };
    char path[PATH_MAX];
    struct buffer escaped = { 0 };
    run_output_path(path, session->pattern, (uint64_t)session->target.pid, false);
    run_escape(&escaped, path);
    text_copy(run->pattern, PATH_MAX,
              run->target.with_children ? session->pattern : buffer_text(&escaped));
    buffer_free(&escaped);
}

static int follow_run(struct session *session, struct outside_run *outside,
                      struct insiders *insiders)
{
    struct run *run = &outside->run;
    announce(session, run->target.with_children ? " and its descendants" : " from outside");
    struct buffer children = { 0 };
    children_list(session->target.pid, &children);
    if (children.size && !run->target.with_children)
        say("it has children, which only --children records");
    buffer_free(&children);
    if (insiders->leases.size && watch_is_wanted(run->watch))
        say("triggers and profiles leave out its JVMs and its processes with flyrec in them; "
            "attach to each of those");
    uint64_t end_ns = session->duration_ns ? clock_monotonic_ns() + session->duration_ns : 0;
    run->ledger->end_ns = end_ns;
    bool has_ended = outside_run_wait(outside, end_ns, &session->usual_mask);
    sigprocmask(SIG_SETMASK, &session->usual_mask, NULL);
    outside_run_finish(outside);
    if (has_ended && outside->wait_status <= 0)
        say("process %d has ended", session->target.pid);
    insiders_collect(insiders, run);
    run_summary_print_attached(run, MAX(outside->wait_status, 0), outside->warning.text);
    return run->lists[RUN_OUTPUTS].count ? STATUS_OK : STATUS_FAILED;
}

static int record_outside(struct session *session, const struct arguments *arguments)
{
    struct outside_run outside = { 0 };
    struct child_env child_env = { 0 };
    struct insiders insiders = { 0 };
    struct arguments as_record = { &attach_command, .given = calloc(arguments->given_count + 1,
                                                                    sizeof *arguments->given) };
    if (!as_record.given)
        return fail_with(STATUS_FAILED, "out of memory");
    translate_options(arguments, &as_record);
    struct run *run = &outside.run;
    plan_run(session, arguments, run);
    int status = child_env_read(&as_record, run->pattern, &child_env);
    run->max_age_ns = record_time_of(&as_record, RECORD_MAXAGE);
    run->max_bytes = record_max_bytes(&as_record);
    if (!status && run->target.with_children)
        insiders_begin(&insiders, &run->target, arguments, session->duration_ns);
    else if (!status &&
             (arguments->values[ATTACH_JVM_EVENTS] || arguments->values[ATTACH_JVM_SETTINGS]))
        say("the JVM's own events are missing: process %d is no JVM", session->target.pid);
    if (!status && !(status = outside_run_start(&outside, &child_env, arguments->operands)))
        status = follow_run(session, &outside, &insiders);
    insiders_free(&insiders);
    run_free(run);
    child_env_free(&child_env);
    free(as_record.given);
    return status;
}

static int attach(const struct arguments *arguments)
{
    static struct session session;
    int status = prepare(&session, arguments);
    if (!status) {
        enum target_kind kind = target_classify(&session.target);
        bool is_outside =
            kind == TARGET_PLAIN || (kind != TARGET_LAUNCHER && arguments->values[ATTACH_CHILDREN]);
        status = (is_outside ? record_outside : record_inside)(&session, arguments);
    }
    watch_request_free(&session.watch);
    return status;
}

const struct command attach_command = {
    .name = "attach",
    .operands = "PID",
    .summary = "Record a running process for a while",
    .details =
        "Any process that you may inspect is recorded from outside, with nothing put into it. One "
        "that has flyrec in it records itself, and a HotSpot JVM is made to load flyrec.\n"
        "Ctrl-C ends it early, and the file is still written. A recording from outside is also "
        "written when the process ends.",
    .example = "flyrec attach 4711 --duration 10s -o busy.jfr",
    .operand_completions = { &complete_processes },
    COMMAND_OPTIONS(options),
    .run = attach,
};
