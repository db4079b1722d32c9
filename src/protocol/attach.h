/* What a listening process and its clients agree on: version 1 of HotSpot's attach protocol.
 *
 * A connection carries one request, which is five texts that each end in NUL: the version, an
 * operation, and three arguments. The reply is a decimal status, a newline, and text up to the end
 * of the stream. */
#pragma once

#include "base/compiler.h"

/* The process's pid in its own namespace follows. Where the first name is taken, a dot and a number
 * follow that. Both names are links to one socket. */
#define SOCKET_FOLDER "/tmp"
#define SOCKET_PREFIX SOCKET_FOLDER "/.flyrec_pid"
#define JDK_SOCKET_PREFIX SOCKET_FOLDER "/.java_pid"

/* A collector answers for other processes. It binds their sockets to a name that ends in this and
 * the process's start time, which a client reads with getpeername. */
#define SOCKET_PROXY_MARK "-for-"
#define SOCKET_OUTSIDE_MARK "-outside" /* Follows that, if the process has no recorder in it. */

#define PROTOCOL_VERSION "1"

/* COMMAND, FOLDER, UNDO. The status is 1 if the command failed. Relative paths belong to FOLDER, or
 * if that is empty to the process's working directory. With UNDO the connection is a lease: that
 * command runs when the client closes it, or dies. */
#define OPERATION_RUN "flyrec"

/* COMMAND, which is to write FETCHED_FILE. An open descriptor of it comes with the reply, so the
 * two sides need share neither a file system nor a user. */
#define OPERATION_FETCH "flyrec-fetch"
#define FETCHED_FILE "fetched.jfr"

enum { FIELD_VERSION, FIELD_OPERATION, FIELD_COMMAND, FIELD_FOLDER, FIELD_UNDO, FIELD_COUNT };
enum { SOCKET_PATH_SIZE = 108, UNDO_SIZE = 128 };

/* A client that finds a thread of this name knows that the process may still open its socket. */
#define RECORDER_THREAD_NAME "flyrec"
