/* JFR.trigger. A collector answers it for its whole tree; a single process only says where to ask.
 */
#include "control/commands.h"
#include "protocol/run.h"
#include "subject/subject.h"

#include <errno.h>
#include <inttypes.h>

/* clang-format off */
static const struct parameter parameters[] = {
    { "on", "STRING", NULL, "Add a trigger: TYPE, TYPE>DURATION, cpu>90%, rss>2G or crash; may be repeated" },
    { "off", "STRING", NULL, "Remove the trigger with this text, or all" },
    { "fire", "STRING", NULL, "Fire one now, for this reason" },
    { "dir", "FILE", NULL, "Where dumps go; the output's directory by default" },
    { "before", "NANOTIME", "30s", "How much a dump has of the time before its trigger" },
    { "after", "NANOTIME", "5s", "And of the time after it" },
    { "gap", "NANOTIME", NULL, "The least time between two dumps; those two together by default" },
    { "maxsize", "MEMORY SIZE", "50M", "Shorten a dump that would be larger" },
    { "maxfiles", "INT", "20", "Keep so many dumps, half the first and half the latest" },
    { "command", "STRING", NULL, "Run this for each dump, with its path as an argument" },
};
/* clang-format on */

static int refer_to_collector(struct call *call)
{
    struct process_id launcher = run_launcher(call->subject->config.run_folder);
    if (process_is_running(&launcher))
        return call_fail(
            call, ENOTSUP,
            "Triggers hold for a whole tree. Give the same arguments to: flyrec cmd %" PRIu64
            " JFR.trigger",
            launcher.pid);
    return call_fail(call, ENOTSUP,
                     "This process records itself, so its triggers are options of: flyrec attach "
                     "%d --duration 0 --maxage 10m --dump-on TRIGGER",
                     call->subject->own_pid);
}

const struct control_command jfr_trigger_command = {
    "JFR.trigger",
    "Lists or changes what dumps are written for, under flyrec record or attach",
    CONTROL_PARAMETERS(parameters),
    .run = refer_to_collector,
};
