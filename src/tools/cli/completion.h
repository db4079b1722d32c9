/* What a shell's completion suggests for an operand, or for an option's value. */
#pragma once

#include "base/compiler.h"

enum completion_source {
    COMPLETE_ONLY_WORDS,
    COMPLETE_FILES,
    COMPLETE_FOLDERS,
    COMPLETE_PROCESSES,
    COMPLETE_LISTENERS, /* The processes that `flyrec ps` lists. */
    COMPLETE_PROGRAM,   /* Whatever the shell suggests for a command line of its own. */
    COMPLETE_REQUEST,   /* A command for a running process, and then its arguments. */
    COMPLETE_EVENTS,    /* The built-in types, between commas. */
    COMPLETE_SETTINGS,  /* EVENT#SETTING= and OPTION= */
    COMPLETE_SOURCES,
};

/* All three together. */
struct completion {
    enum completion_source source;
    const char *words;                  /* Between blanks. */
    const char *(*table)(size_t index); /* Gives a word, or NULL after the last. */
};

#define COMPLETE_WORDS(text) (&(const struct completion){ .words = (text) })
#define COMPLETE_TABLE(function) (&(const struct completion){ .table = (function) })

extern const struct completion complete_files;
extern const struct completion complete_folders;
extern const struct completion complete_processes;
extern const struct completion complete_listeners;
extern const struct completion complete_program;
extern const struct completion complete_request;
extern const struct completion complete_events;
extern const struct completion complete_settings;
extern const struct completion complete_jfc;
extern const struct completion complete_periods;
extern const struct completion complete_engines;
