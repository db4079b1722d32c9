/* The client's side of protocol/attach.h. It never sends a signal. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"
#include "protocol/attach.h"

#include <limits.h>
#include <sys/types.h>

/* In the reply to JFR.configure, a JVM's or ours. */
#define REPOSITORY_LABEL "Repository path: "

struct target {
    int pid;
    int own_pid; /* In its own namespace. */
    uid_t user;  /* The effective one. */
    bool stopped;

    /* The caller's to set. */
    bool skips_waiting; /* Do not wait for a young process to listen. */
    int collector;      /* If not 0, no other may answer for the process. */
};

struct request {
    const char *operation;
    const char *command;
    const char *folder; /* This and `undo` may be NULL. */
    const char *undo;
    int patience_ms; /* 0 waits for as long as the process runs. */
    bool is_for_jvm; /* It goes to the JVM's own socket. */
};

struct reply {
    bool failed;
    struct buffer text; /* As the process sent it. */
    int file;           /* What was fetched, or -1. */
    int connection;     /* Open until reply_free, and with it any lease. */
};

/* False unless `text` is a positive number that can be a pid. */
bool target_parse_pid(const char *text, int *pid);

int target_find(int pid, struct target *target, struct error *error);

/* Whether an absolute path is the same file for the process as for us. */
bool target_shares(const struct target *target, const char *path);

/* Returns a connection, once the kernel has confirmed that the target is at its other end, or a
 * collector of its user or of root. */
int target_connect(const struct target *target, struct error *error);

/* Whether a collector is at the other end, which answers also while the process is stopped. */
bool target_is_proxied(const struct target *target, int connection);

enum target_kind {
    TARGET_PLAIN, /* It has no recorder in it, though a collector may be recording it from outside.
                   */
    TARGET_LISTENER,
    TARGET_LAUNCHER, /* A collector answers for its whole tree. */
    TARGET_JVM,      /* It does not listen yet. */
};

enum target_kind target_classify(const struct target *target);

/* As target_connect, for a JVM's own socket. */
int target_connect_jvm(const struct target *target, struct error *error);

int target_refuse_if_stopped(const struct target *target, struct error *error);

/* For a process that has ended: removes its socket if it could not. */
void target_remove_socket(int own_pid);

/* Adds one word to a command, quoted as attach/call.h reads it. */
void client_add_word(struct buffer *command, const char *start, const char *rest);
void client_add_separated(struct buffer *command, const char *separator, const char *start,
                          const char *rest);

/* Succeeds if there was a reply, whatever it says. Free the reply either way. */
int client_ask(const struct target *target, const struct request *request, struct reply *reply,
               struct error *error);

/* Writes the text so that it is safe on a terminal. */
int reply_print(struct reply *reply, int fd);

/* Adds a reply's text to another buffer in the same way. */
void reply_add_printable(struct buffer *out, struct buffer *text);

/* Copies what was fetched to `path`. */
int reply_save(const struct reply *reply, const char *path, struct error *error);

void reply_free(struct reply *reply);
