/* How a process under `flyrec record` asks the collector to record a program from outside.
 *
 * A request is a link in the run's folder, as a note is. Its name says who asks and for whom, and
 * its content is the command line. The collector removes it once it is watching, or marks it as
 * declined. */
#pragma once

#include "proc/process.h"

#define OUTSIDE_REQUEST_SUFFIX ".request"

/* A request that got no answer in time is renamed to this. Nobody asks until it is removed. */
#define OUTSIDE_UNANSWERED "unanswered" OUTSIDE_REQUEST_SUFFIX

enum outside_occasion {
    OUTSIDE_AT_EXEC,    /* For the program that the asker is about to run. */
    OUTSIDE_NOW,        /* For the present one. */
    OUTSIDE_IF_SAMPLED, /* The same, unless that would give no CPU samples. */
    OUTSIDE_AFTER_EXEC, /* The first, where the asker may have gone on meanwhile. */
    OUTSIDE_OCCASIONS,
};

struct outside_request {
    struct process_id asker;
    int child; /* As the asker knows it; 0 if it asks for itself. */
    enum outside_occasion occasion;
};

/* It waits for the answer, with a deadline. False if the program will not be recorded so. */
SIGNAL_SAFE bool outside_ask(int child, enum outside_occasion occasion, const char *command_line);

SIGNAL_SAFE bool outside_request_parse(const char *name, struct outside_request *request);

SIGNAL_SAFE void outside_request_answer(const char *path, bool is_granted);

/* Joins the words with blanks, as far as they fit, and returns the size. It adds no NUL. */
SIGNAL_SAFE size_t command_line_join(char *out, size_t room, size_t count, char *const *arguments);
