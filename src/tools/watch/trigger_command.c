#include "tools/watch/trigger_command.h"

#include "base/text.h"
#include "base/units.h"
#include "tools/watch/watcher.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>

static const char *const keys[DUMP_SETTINGS] = {
    [DUMP_ON] = "on",
    [DUMP_DIR] = "dir",
    [DUMP_BEFORE] = "before",
    [DUMP_AFTER] = "after",
    [DUMP_GAP] = "gap",
    [DUMP_MAXSIZE] = "maxsize",
    [DUMP_MAXFILES] = "maxfiles",
    [DUMP_COMMAND] = "command",
};

static int apply_word(struct dump_plan *plan, const struct word *word, struct call *call)
{
    struct error error;
    if (text_equal(word->key, "off"))
        return dump_plan_remove(plan, word->value)
                   ? 0
                   : call_fail(call, ENOENT,
                               "There is no trigger '%s'. Use JFR.trigger alone to see them.",
                               word->value);
    plan->is_armed |= !text_equal(word->key, "fire");
    for (enum dump_setting setting = 0; setting < DUMP_SETTINGS; setting++)
        if (text_equal(word->key, keys[setting]) &&
            dump_plan_set(plan, setting, word->value, call->folder, &error))
            return call_fail(call, EINVAL, "Could not set %s: %s.", word->key, error.text);
    return 0;
}

static void list_plan(const struct watch_state *state, struct call *call)
{
    const struct dump_plan *plan = &state->plan;
    char before[UNITS_TEXT_SIZE], after[UNITS_TEXT_SIZE], gap[UNITS_TEXT_SIZE],
        size[UNITS_TEXT_SIZE];
    if (!plan->is_armed && !state->window.due_ns) {
        call_line(call, "No triggers. Add one, as in JFR.trigger on=crash.");
        return;
    }
    for (size_t slot = 0; slot < TRIGGER_SLOTS; slot++)
        if (plan->triggers[slot][0] && (slot >= FIRST_FREE_SLOT || state->fired[slot]))
            call_line(call, "Trigger: %s (fired %" PRIu64 ")", plan->triggers[slot],
                      state->fired[slot]);
    call_line(call, "Dumps: before=%s after=%s gap=%s maxsize=%s maxfiles=%" PRIu64 " dir=%s",
              timespan_format(plan->before_ns, "", before),
              timespan_format(plan->after_ns, "", after),
              timespan_format(dump_plan_gap_ns(plan), "", gap),
              size_format(plan->max_bytes, "", size), plan->max_files, plan->folder);
    if (plan->command[0])
        call_line(call, "Command: %s", plan->command);
    if (state->window.due_ns)
        call_line(call, "A dump is pending.");
}

int trigger_command_run(struct watcher *watcher, struct call *call)
{
    struct dump_plan plan = watcher->state->plan;
    struct error error;
    const struct word *words = BUFFER_ITEMS(&call->words, struct word);
    size_t count = BUFFER_COUNT(&call->words, struct word);
    for (size_t i = 0; i < count; i++)
        if (apply_word(&plan, &words[i], call))
            return -EINVAL;
    if ((call_value(call, "fire") || (count && plan.is_armed)) &&
        dump_plan_make_folder(&plan, &error))
        return call_fail(call, error.code, "Could not set the triggers: %s.", error.text);
    if (count)
        watcher_change_plan(watcher, &plan);
    if (call_value(call, "fire"))
        dumper_fire_by_command(&watcher->dumper, call_value(call, "fire"));
    list_plan(watcher->state, call);
    if (!count)
        trigger_command_add_status(watcher, call);
    return 0;
}

void trigger_command_add_status(const struct watcher *watcher, struct call *call)
{
    struct buffer lines = { 0 };
    watch_describe(&lines, watcher->state, &watcher->request->server);
    const char *text = buffer_text(&lines);
    for (size_t at = 0; at < lines.size; at += strlen(text + at) + 1)
        call_line(call, "%c%s.", toupper((uint8_t)text[at]), text + at + 1);
    buffer_free(&lines);
}
