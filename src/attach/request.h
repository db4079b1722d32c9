/* Turns a request of protocol/attach.h into a call, and its reply into bytes. */
#pragma once

#include "attach/service.h"
#include "protocol/attach.h"

#include <sys/socket.h>

struct answer {
    struct buffer bytes;
    int file;             /* A descriptor that goes with them, or -1. */
    char undo[UNDO_SIZE]; /* Empty unless the connection is a lease. */
};

/* False while more of the request has to come. */
SIGNAL_UNSAFE bool request_answer(const struct attach_service *service, const struct ucred *client,
                                  int connection, const struct buffer *request,
                                  struct answer *answer);

SIGNAL_UNSAFE void request_undo(const struct attach_service *service, const char *command);
