#include "attach/request.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"

#include <errno.h>

#define MAX_REQUEST_BYTES (MAX_COMMAND_BYTES + 2 * (size_t)PATH_MAX)

/* The JDK's statuses. */
#define REFUSED "-1\n"
#define WRONG_VERSION "101\n"

struct exchange {
    const struct attach_service *service;
    const struct ucred *client;
    struct answer *answer;
    int connection;
};

/* Our threads have a working directory of their own, so this asks for the main thread's. */
static void run_in(const struct attach_service *service, struct call *call, const char *folder)
{
    char link[32] = "/proc/";
    char hosts[PATH_MAX] = "";
    if (!*folder) {
        if (service_is_own(service))
            text_append(link, sizeof link, "self");
        else
            text_append_number(link, sizeof link, (uint64_t)service->visible_pid);
        text_append(link, sizeof link, "/cwd");
        sys_call(SYS_readlinkat, AT_FDCWD, link, hosts, sizeof hosts - 1);
        folder = hosts[0] == '/' ? hosts : link;
    }
    call->folder = folder;
    service->run(service->context, call);
    call->folder = NULL;
}

static void finish(struct answer *answer, const char *start, struct call *call)
{
    buffer_add_text(&answer->bytes, start);
    buffer_add(&answer->bytes, call->reply.data, call->reply.size);
    answer->bytes.failed |= call->reply.failed;
    call_free(call);
}

/* As in the JDK, a command that ran and failed has status 0, and only its text shows the
 * failure. */
static void answer_jdk(const struct exchange *exchange, const char *command, const char *line)
{
    struct call call = { .command = command, .line = line };
    run_in(exchange->service, &call, "");
    finish(exchange->answer,
           call.is_malformed ? REFUSED "java.lang.IllegalArgumentException: " : "0\n", &call);
}

static void answer_run(const struct exchange *exchange, const char *const fields[FIELD_COUNT])
{
    struct answer *answer = exchange->answer;
    struct call call = { .line = fields[FIELD_COMMAND] };
    if (text_copy(answer->undo, UNDO_SIZE, fields[FIELD_UNDO]))
        run_in(exchange->service, &call, fields[FIELD_FOLDER]);
    else
        call.result = call_fail(&call, E2BIG, "The command that ends the lease is too long.");
    if (call.result)
        answer->undo[0] = '\0';
    finish(answer, call.result ? "1\n" : "0\n", &call);
}

static int make_folder_in(char folder[PATH_MAX], const char *parent)
{
    text_copy(folder, PATH_MAX, parent);
    path_append(folder, "flyrec-fetch-");
    text_append_number(folder, PATH_MAX, clock_wall_ns());
    int failure = file_make_private_folder(folder);
    return failure ? failure : file_open_folder(AT_FDCWD, folder);
}

/* The client may have put anything into its folder. */
static int open_fetched(const struct exchange *exchange, int folder, bool is_lent)
{
    uint64_t size;
    struct stat status = { 0 };
    int file = file_open_regular(folder, FETCHED_FILE, O_RDONLY, &size);
    if (file < 0 || !is_lent ||
        (sys_call(SYS_fstat, file, &status) == 0 && status.st_uid == exchange->client->uid))
        return file;
    file_close(file);
    return -EPERM;
}

static int fetch(const struct exchange *exchange, struct call *call)
{
    char folder[PATH_MAX];
    int fd = make_folder_in(folder, exchange->service->temporary);
    /* Fall back on the socket's folder, which must exist since the client connected through it. */
    if (fd < 0 && (fd = make_folder_in(folder, SOCKET_FOLDER)) < 0)
        return call_fail(call, -fd, "Could not make %s: %s.", folder, error_describe(-fd));
    const struct ucred *client = exchange->client;
    bool is_lent = client->uid && client->uid != (uid_t)sys_call(SYS_geteuid);
    if (is_lent)
        sys_call(SYS_fchown, fd, client->uid, client->gid);
    run_in(exchange->service, call, folder);
    int file = call->result ? call->result : open_fetched(exchange, fd, is_lent);
    file_remove(fd, FETCHED_FILE);
    file_close(fd);
    sys_call(SYS_unlinkat, AT_FDCWD, folder, AT_REMOVEDIR);
    return file;
}

static void answer_fetch(const struct exchange *exchange, const char *line)
{
    struct call call = { .line = line };
    int file = fetch(exchange, &call);
    exchange->answer->file = MAX(file, -1);
    finish(exchange->answer, file < 0 ? "1\n" : "0\n", &call);
}

static void dispatch(const struct exchange *exchange, const char *const fields[FIELD_COUNT])
{
    struct answer *answer = exchange->answer;
    const struct attach_service *service = exchange->service;
    const char *operation = fields[FIELD_OPERATION];
    if (text_equal(operation, "jcmd")) {
        if (!service->pass_on ||
            !service->pass_on(service, fields[FIELD_COMMAND], exchange->connection))
            answer_jdk(exchange, NULL, fields[FIELD_COMMAND]);
    } else if (text_equal(operation, "threaddump")) {
        answer_jdk(exchange, "Thread.print", fields[FIELD_COMMAND]);
    } else if (text_equal(operation, OPERATION_RUN)) {
        answer_run(exchange, fields);
    } else if (text_equal(operation, OPERATION_FETCH)) {
        answer_fetch(exchange, fields[FIELD_COMMAND]);
    } else {
        /* To jcmd 25's getversion, this says that version 1 is all there is. */
        buffer_add_text(&answer->bytes, REFUSED "Operation ");
        text_add_printable(&answer->bytes, operation, strnlen(operation, 64));
        buffer_add_text(&answer->bytes, " not recognized!");
    }
}

static size_t split(const struct buffer *request, const char *fields[FIELD_COUNT])
{
    size_t count = 0;
    for (size_t at = 0; count < FIELD_COUNT && at < request->size;) {
        const char *field = (const char *)request->data + at;
        at += strnlen(field, request->size - at) + 1;
        if (at <= request->size)
            fields[count++] = field;
    }
    return count;
}

bool request_answer(const struct attach_service *service, const struct ucred *client,
                    int connection, const struct buffer *request, struct answer *answer)
{
    const char *fields[FIELD_COUNT];
    size_t count = split(request, fields);
    if (count && !text_equal(fields[FIELD_VERSION], PROTOCOL_VERSION))
        buffer_add_text(&answer->bytes, WRONG_VERSION);
    else if (count == FIELD_COUNT)
        dispatch(&(struct exchange){ service, client, answer, connection }, fields);
    else if (request->size > MAX_REQUEST_BYTES)
        buffer_add_text(&answer->bytes,
                        REFUSED "The request is longer than the limit of 256 kB.\n");
    else
        return false;
    return true;
}

void request_undo(const struct attach_service *service, const char *command)
{
    struct call call = { .line = command };
    run_in(service, &call, "/");
    call_free(&call);
}
