#include "tools/cli/selection_options.h"

#include "tools/cli/message.h"

int selection_from_options(struct selection *selection, const struct command *command,
                           const struct arguments *arguments)
{
    *selection = (struct selection){
        .events = arguments->values[SELECT_EVENTS],
        .thread = arguments->values[SELECT_THREAD],
        .begin = arguments->values[SELECT_BEGIN],
        .end = arguments->values[SELECT_END],
        .filter = arguments->values[SELECT_FILTER],
        .during = arguments->values[SELECT_DURING],
        .process = arguments->values[SELECT_PROCESS],
        .trace = arguments->values[SELECT_TRACE],
    };
    if (command_refuse_repeats(command, arguments, SELECTION_OPTION_COUNT))
        return STATUS_WRONG_CALL;
    struct error error;
    return selection_check(selection, &error) ? command_refuse(command, "%s", error.text)
                                              : STATUS_OK;
}

int selection_apply(struct selection *selection, struct input *input)
{
    struct error error;
    if (selection_prepare(selection, input, &error))
        return fail_with(STATUS_FAILED, "%s", error.text);
    if (selection->during && !selection->during_events)
        say("warning: no thread has an event that matches --during '%s'", selection->during);
    if (selection->process && !selection->processes.size)
        say("warning: no process matches --process '%s'; 'flyrec view processes' lists them",
            selection->process);
    return STATUS_OK;
}

void selection_warn(const struct selection *selection, const struct arguments *arguments)
{
    const struct selection_hits *hits = selection->hits;
    if (!hits)
        return;
    bool has_time = hits->time || (!selection->begin && !selection->end);
    if (selection->events && !hits->types)
        say("warning: no event type matches --events '%s'", selection->events);
    else if (selection->trace && !hits->trace && has_time)
        say(hits->any_trace
                ? "warning: no selected event has the id %s"
                : "warning: no selected event has an id, so none has %s; they come from "
                  "flyrec_context_set or otel_thread_ctx_v1, in a program that has flyrec in it",
            selection->trace);
    else if (selection->thread && !hits->thread && has_time)
        say("warning: no thread with such events matches --thread '%s'", selection->thread);
    else if (!has_time && (!selection->thread || hits->thread))
        say("warning: no such event lies between --begin and --end");
    else if (selection->filter && !hits->filter)
        say("warning: --filter '%s' has removed no frame", arguments->values[SELECT_FILTER]);
}
