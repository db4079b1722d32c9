/* The one table of commands. */
#pragma once

#include "attach/call.h"

/* In the order of their names. Ends in NULL. */
extern const struct control_command *const control_commands[];

extern const struct control_command compiler_analytics_command;
extern const struct control_command compiler_codecache_command;
extern const struct control_command compiler_codelist_command;
extern const struct control_command compiler_perfmap_command;
extern const struct control_command jfr_check_command;
extern const struct control_command jfr_configure_command;
extern const struct control_command jfr_dump_command;
extern const struct control_command jfr_start_command;
extern const struct control_command jfr_stop_command;
extern const struct control_command jfr_trigger_command;
extern const struct control_command jfr_view_command;
extern const struct control_command thread_print_command;
extern const struct control_command vm_command_line_command;
extern const struct control_command vm_uptime_command;
extern const struct control_command vm_version_command;
extern const struct control_command help_command;

SIGNAL_UNSAFE const struct control_command *commands_find(const char *name);

SIGNAL_SAFE const struct parameter *commands_parameter(const struct control_command *command,
                                                       const char *name);

/* Finds the call's command, and splits and checks its words. It needs no subject. */
SIGNAL_UNSAFE int commands_parse(struct call *call, const struct control_command **command);

/* Says that the command has no such argument, and which it has. Returns -EINVAL. */
SIGNAL_UNSAFE int commands_refuse_word(struct call *call, const struct control_command *command,
                                       const char *key);

/* Runs the call on its subject, or answers a well-formed one with `refusal` unless that is NULL.
 * Sets and returns its result. */
SIGNAL_UNSAFE int commands_run(struct call *call, const char *refusal);

/* Adds the JFR commands' error message for an unknown recording. Returns -ENOENT. */
SIGNAL_UNSAFE int commands_no_such_recording(struct call *call, const char *name);
