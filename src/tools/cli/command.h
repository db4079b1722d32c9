/* A command of `flyrec` and its options, declared once for parsing, help, the man pages and
 * completion. */
#pragma once

#include "tools/cli/completion.h"

enum { MAX_OPTIONS = 40 };

struct option_spec {
    const char *name;  /* Without its dashes. */
    char letter;       /* 0 for none. */
    const char *value; /* What help calls its value; NULL for a flag. */
    const char *help;
    const struct completion *completion; /* For its value; NULL for none. */
};

struct given_option {
    size_t index; /* In the command's options. */
    const char *value;
};

struct arguments {
    const struct command *command;
    const char *values[MAX_OPTIONS]; /* The last of each option: "" for a flag, NULL if absent. */
    struct given_option *given;      /* All of them, in order. */
    size_t given_count;
    char **operands; /* Ends in NULL. */
    size_t operand_count;
};

struct command {
    const char *name;
    const char *operands; /* As help shows them. */
    const char *summary;
    const char *details; /* Paragraphs, between line feeds. */
    const char *example;
    const struct completion *operand_completions[2]; /* For the first, and for all others. */
    const struct option_spec *options;
    size_t option_count;
    bool wraps_command; /* The first operand ends the options. */
    int (*run)(const struct arguments *arguments);
};

#define COMMAND_OPTIONS(array) .options = (array), .option_count = COUNT_OF(array)

/* Parses what follows the command's name, and runs it. Returns the exit status. */
int command_run(const struct command *command, char **words);

/* Says what is wrong and shows the command's example. Returns STATUS_WRONG_CALL. */
int command_refuse(const struct command *command, const char *format, ...) PRINTF_LIKE(2, 3);

/* Refuses a repeat of any of the first `count` options, since heeding only the last would quietly
 * give a wrong answer. Returns the exit status. */
int command_refuse_repeats(const struct command *command, const struct arguments *arguments,
                           size_t count);

/* For a command whose output must be a file: refuses "-". `path` may be NULL. Returns the exit
 * status. */
int command_refuse_stdout(const struct command *command, const char *path);

/* In the order that help lists them. Ends in NULL. */
extern const struct command *const commands[];

extern const struct command attach_command;
extern const struct command cmd_command;
extern const struct command metadata_command;
extern const struct command print_command;
extern const struct command summary_command;
extern const struct command ps_command;
extern const struct command view_command;
extern const struct command record_command;
extern const struct command top_command;
extern const struct command recover_command;
extern const struct command report_command;
extern const struct command clean_command;
extern const struct command configure_command;
extern const struct command convert_command;
extern const struct command diff_command;
extern const struct command merge_command;
extern const struct command push_command;
extern const struct command scrub_command;
extern const struct command trim_command;
extern const struct command symbolize_command;
extern const struct command assemble_command;
extern const struct command disassemble_command;
