#include "control/commands.h"

#include "base/text.h"

#include <errno.h>

const struct control_command *const control_commands[] = {
    &compiler_analytics_command,
    &compiler_codecache_command,
    &compiler_codelist_command,
    &compiler_perfmap_command,
    &jfr_check_command,
    &jfr_configure_command,
    &jfr_dump_command,
    &jfr_start_command,
    &jfr_stop_command,
    &jfr_trigger_command,
    &jfr_view_command,
    &thread_print_command,
    &vm_command_line_command,
    &vm_uptime_command,
    &vm_version_command,
    &help_command,
    NULL,
};

const struct control_command *commands_find(const char *name)
{
    const struct control_command *const *command = control_commands;
    while (*command && !text_equal((*command)->name, name))
        command++;
    return *command;
}

int commands_refuse_word(struct call *call, const struct control_command *command, const char *key)
{
    if (!command->parameter_count)
        return call_fail(call, EINVAL,
                         "The argument list of this diagnostic command should be empty.");
    struct buffer names = { 0 };
    for (size_t i = 0; i < command->parameter_count; i++)
        buffer_printf(&names, "%s%s", i ? ", " : "", command->parameters[i].name);
    call_line(call, "Unknown argument '%s' in diagnostic command. %s takes: %s.", key,
              command->name, buffer_text(&names));
    buffer_free(&names);
    return -EINVAL;
}

/* Gives each word that sets no parameter to the next positional one, as its value. */
static int name_positional_words(struct call *call, const struct control_command *command)
{
    struct word *word = BUFFER_ITEMS(&call->words, struct word);
    size_t taken = 0;
    for (size_t left = BUFFER_COUNT(&call->words, struct word); left; left--, word++) {
        const struct parameter *parameter = commands_parameter(command, word->key);
        if (parameter && (word->value || text_equal(parameter->type, "BOOLEAN")))
            continue;
        if (taken == command->positional_count)
            break;
        /* The value follows the key and its NUL, where the equals sign was. */
        size_t key_size = strlen(word->key);
        char *whole = arena_copy(&call->arena, word->key,
                                 key_size + (word->value ? 1 + strlen(word->value) : 0));
        if (!whole)
            return call_fail(call, ENOMEM, "Out of memory.");
        whole[key_size] = word->value ? '=' : '\0';
        *word = (struct word){ command->parameters[taken++].name, whole };
    }
    return 0;
}

static int check_words(struct call *call, const struct control_command *command)
{
    const struct word *words = BUFFER_ITEMS(&call->words, struct word);
    for (size_t i = 0; i < BUFFER_COUNT(&call->words, struct word); i++) {
        const struct parameter *parameter = commands_parameter(command, words[i].key);
        if (!parameter && !command->takes_any_word)
            return commands_refuse_word(call, command, words[i].key);
        if (parameter && !words[i].value && !text_equal(parameter->type, "BOOLEAN"))
            return call_fail(call, EINVAL, "The argument '%s' needs a value, as in %s=VALUE.",
                             words[i].key, words[i].key);
    }
    return 0;
}

const struct parameter *commands_parameter(const struct control_command *command, const char *name)
{
    for (size_t i = 0; i < command->parameter_count; i++)
        if (text_equal(command->parameters[i].name, name))
            return &command->parameters[i];
    return NULL;
}

int commands_parse(struct call *call, const struct control_command **command)
{
    int failure = call_split(call);
    if (failure)
        return failure;
    const char *name = call->command ? call->command : call_take_first_word(call);
    *command = commands_find(name);
    if (!*command)
        return call_fail(call, EINVAL, "Unknown diagnostic command '%s'. Use 'help' for a list.",
                         name);
    failure = name_positional_words(call, *command);
    return failure ? failure : check_words(call, *command);
}

int commands_run(struct call *call, const char *refusal)
{
    const struct control_command *command;
    call->result = commands_parse(call, &command);
    call->is_malformed = call->result != 0;
    if (!call->result)
        call->result = refusal ? call_fail(call, ESHUTDOWN, "%s", refusal) : command->run(call);
    return call->result;
}

int commands_no_such_recording(struct call *call, const char *name)
{
    call_line(call, "Could not find %s.", name);
    call_blank_line(call);
    return call_fail(call, ENOENT,
                     "Use JFR.check without options to see list of all available recordings.");
}
