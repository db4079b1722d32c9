#include "tools/cli/completion.h"

const struct completion complete_files = { .source = COMPLETE_FILES };
const struct completion complete_folders = { .source = COMPLETE_FOLDERS };
const struct completion complete_processes = { .source = COMPLETE_PROCESSES };
const struct completion complete_listeners = { .source = COMPLETE_LISTENERS };
const struct completion complete_program = { .source = COMPLETE_PROGRAM };
const struct completion complete_request = { .source = COMPLETE_REQUEST };
const struct completion complete_events = { .source = COMPLETE_EVENTS };
const struct completion complete_settings = { .source = COMPLETE_SETTINGS };
const struct completion complete_jfc = { .source = COMPLETE_FILES,
                                         .words = "default profile none" };
const struct completion complete_periods = { .words = "1ms 10ms 500/s off" };
const struct completion complete_engines = { .words = "auto perf ptrace" };
