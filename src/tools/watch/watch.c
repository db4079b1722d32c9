#include "tools/watch/watch.h"

#include "tools/cli/message.h"
#include "tools/watch/trigger.h"

#include <inttypes.h>

static const char *plural(uint64_t count)
{
    return count == 1 ? "" : "s";
}

static void describe_dumps(struct buffer *out, const struct watch_state *state)
{
    const struct dump_plan *plan = &state->plan;
    uint64_t passed_over =
        state->firings - state->files - state->failed_files - (state->window.due_ns != 0);
    if (state->firings)
        buffer_printf(out, "wrote %" PRIu64 " dump%s to %s, for %" PRIu64 " trigger%s",
                      state->files, plural(state->files), plan->folder, state->firings,
                      plural(state->firings));
    else
        buffer_add_text(out, "no trigger has fired");
    if (passed_over)
        buffer_printf(out, "; %" PRIu64 " passed over, and share another's file", passed_over);
    if (state->deleted_files)
        buffer_printf(out, "; deleted %" PRIu64 " dump%s again, for --dump-maxfiles",
                      state->deleted_files, plural(state->deleted_files));
    buffer_add_byte(out, '\0');
    if (state->failed_files)
        buffer_printf(out, "%" PRIu64 " dump%s could not be written%c", state->failed_files,
                      plural(state->failed_files), '\0');
    if (state->failed_hooks)
        buffer_printf(out, "--on-dump failed for %" PRIu64 " dump%s%c", state->failed_hooks,
                      plural(state->failed_hooks), '\0');
    if (state->trouble[0])
        buffer_printf(out, "the last trouble with dumps: %s%c", state->trouble, '\0');
    if (state->is_hook_left_running)
        buffer_printf(out, "--on-dump is still running, and is left to finish%c", '\0');
    for (size_t slot = FIRST_FREE_SLOT; slot < TRIGGER_SLOTS; slot++) {
        struct trigger trigger;
        struct error error;
        const char *text = plan->triggers[slot];
        if (*text && !state->has_met_type[slot] && !trigger_parse(&trigger, text, &error) &&
            trigger.kind == TRIGGER_EVENT)
            buffer_printf(
                out, "no event of the trigger '%s' has been recorded; %s%c", text,
                state->is_outside
                    ? "from outside, there are no waits, and none of a program's own events"
                    : "check its type and fields, and that the settings enable it with a threshold "
                      "that is low enough",
                '\0');
    }
}

void watch_describe(struct buffer *out, const struct watch_state *state,
                    const struct server *server)
{
    if (!state->plan.is_armed && !state->firings && !server->kind)
        return;
    if (state->plan.is_armed || state->firings)
        describe_dumps(out, state);
    if (server->kind) {
        push_tally_describe(out, &state->pushes, server);
        buffer_add_byte(out, '\0');
    }
    if (state->missed_chunks)
        buffer_printf(
            out,
            "triggers and profiles have missed %" PRIu64
            " chunk%s, dropped or damaged before being read; raise --maxage or --maxsize%c",
            state->missed_chunks, plural(state->missed_chunks), '\0');
    if (state->watchers > 1)
        buffer_printf(
            out,
            "triggers and profiles have missed the seconds before each death of the collector%c",
            '\0');
}

void watch_print_summary(const struct watch_state *state, const struct server *server)
{
    struct buffer lines = { 0 };
    watch_describe(&lines, state, server);
    const char *text = buffer_text(&lines);
    for (size_t at = 0; at < lines.size; at += strlen(text + at) + 1)
        say("%s", text + at);
    buffer_free(&lines);
}
