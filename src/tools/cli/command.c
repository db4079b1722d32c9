#include "tools/cli/command.h"

#include "base/heap.h"
#include "base/text.h"
#include "tools/cli/help.h"
#include "tools/cli/message.h"

enum { HELP_WANTED = -1 };

int command_refuse(const struct command *command, const char *format, ...)
{
    struct buffer text = { 0 };
    va_list arguments;
    va_start(arguments, format);
    buffer_vprintf(&text, format, arguments);
    va_end(arguments);
    say("%s", buffer_text(&text));
    say_more("Example: %s", command->example);
    say_more("See 'flyrec %s --help'.", command->name);
    buffer_free(&text);
    return STATUS_WRONG_CALL;
}

int command_refuse_repeats(const struct command *command, const struct arguments *arguments,
                           size_t count)
{
    bool seen[MAX_OPTIONS] = { 0 };
    for (size_t i = 0; i < arguments->given_count; i++) {
        size_t index = arguments->given[i].index;
        if (index < count && seen[index])
            return command_refuse(command, "--%s is given twice", command->options[index].name);
        seen[index] = true;
    }
    return STATUS_OK;
}

int command_refuse_stdout(const struct command *command, const char *path)
{
    return path && text_equal(path, "-")
               ? command_refuse(command, "%s writes to a file; -o cannot be -", command->name)
               : STATUS_OK;
}

/* *attached is the value in --name=VALUE or -nVALUE, or NULL. */
static const struct option_spec *find_option(const struct command *command, const char *word,
                                             const char **attached)
{
    for (size_t i = 0; i < command->option_count; i++) {
        const struct option_spec *option = &command->options[i];
        size_t length = strlen(option->name);
        if (word[1] == '-' && strncmp(word + 2, option->name, length) == 0 &&
            (!word[2 + length] || word[2 + length] == '=')) {
            *attached = word[2 + length] ? word + 3 + length : NULL;
            return option;
        }
        if (word[1] == option->letter) {
            *attached = word[2] ? word + 2 : NULL;
            return option;
        }
    }
    return NULL;
}

static int refuse_option(const struct command *command, const char *word)
{
    const char *meant = help_guess_option(command, word);
    if (meant)
        return command_refuse(command, "%s has no option %s; did you mean --%s?", command->name,
                              word, meant);
    return command_refuse(command, "%s has no option %s", command->name, word);
}

static int take_option(const struct command *command, char ***words, struct arguments *arguments)
{
    const char *word = **words;
    if (text_equal(word, "--help") || text_equal(word, "-h"))
        return HELP_WANTED;
    const char *value;
    const struct option_spec *option = find_option(command, word, &value);
    if (!option)
        return refuse_option(command, word);
    if (!option->value && value)
        return command_refuse(command, "--%s takes no value", option->name);
    if (option->value && !value && !(value = *++*words))
        return command_refuse(command, "%s needs a value: %s", word, option->value);

    size_t index = (size_t)(option - command->options);
    arguments->values[index] = value ? value : "";
    arguments->given[arguments->given_count++] = (struct given_option){ index, value };
    return STATUS_OK;
}

static int parse(const struct command *command, char **words, struct arguments *arguments)
{
    for (bool options_ended = false; *words; words++) {
        int status = STATUS_OK;
        if (!options_ended && text_equal(*words, "--")) {
            options_ended = true;
        } else if (!options_ended && (*words)[0] == '-' && (*words)[1]) {
            status = take_option(command, &words, arguments);
        } else {
            arguments->operands[arguments->operand_count++] = *words;
            options_ended |= command->wraps_command;
        }
        if (status)
            return status;
    }
    return STATUS_OK;
}

int command_run(const struct command *command, char **words)
{
    size_t count = 0;
    while (words[count])
        count++;
    struct arguments arguments = {
        .command = command,
        .given = heap_alloc(count * sizeof *arguments.given),
        .operands = heap_alloc((count + 1) * sizeof *arguments.operands),
    };
    int status = arguments.given && arguments.operands ? parse(command, words, &arguments)
                                                       : fail_with(STATUS_FAILED, "out of memory");
    if (status == STATUS_OK)
        status = command->run(&arguments);
    heap_free(arguments.given);
    heap_free(arguments.operands);
    return status == HELP_WANTED ? help_print_command(command) : status;
}
