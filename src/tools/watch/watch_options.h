/* The options for triggers and servers, which `record` and `attach` share. */
#pragma once

#include "tools/cli/command.h"
#include "tools/watch/watch.h"

/* clang-format off */
/* First comes one for each enum dump_setting. */
#define WATCH_OPTIONS \
    { "dump-on", 0, "TRIGGER", "Write a dump on TYPE, 'TYPE>50ms', 'cpu>90%', 'rss>2G' or crash; may be repeated", &complete_events }, \
    { "dump-dir", 0, "DIR", "Where dumps go (the output's directory)", &complete_folders }, \
    { "dump-before", 0, "TIME", "How much a dump has of the time before its trigger (30s)", NULL }, \
    { "dump-after", 0, "TIME", "And of the time after it (5s)", NULL }, \
    { "dump-gap", 0, "TIME", "The least time between two dumps (those two together)", NULL }, \
    { "dump-maxsize", 0, "SIZE", "Shorten a dump that would be larger (50M)", NULL }, \
    { "dump-maxfiles", 0, "N", "Keep so many dumps, half the first and half the latest (20)", NULL }, \
    { "on-dump", 0, "COMMAND", "Run this for each dump, with its path as an argument", &complete_files }, \
    SERVER_OPTIONS, \
    { "push-queue", 0, "TIME", "How long profiles wait for a server that is down, in 16M at most (10m)", NULL }
/* clang-format on */

struct watched_run {
    const char *output;  /* An absolute path. */
    const char *program; /* Its name. */
    uint64_t max_age_ns; /* 0 for no limit. */
};

/* The command has WATCH_OPTIONS from index `first` on. Complains, and returns the exit status. Free
 * the request either way. */
int watch_request_read(struct watch_request *request, const struct arguments *arguments,
                       size_t first, struct watched_run run);

void watch_request_free(struct watch_request *request);
