#include "tools/demangler/cxxfilt.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"

#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#define PATIENCE_NS (5 * NS_PER_S)
#define MOST_MEMORY (768 * MIB)
#define LONGEST_ANSWER (16 * MIB)
#define PIECE_BYTES (64 * KIB)

/* Both would split a symbol at any other character. */
#define SYMBOL_CHARACTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_$."

/* LLVM 18 brought both the new manglings and --no-params. */
enum { OLDEST_LLVM = 18, NEWEST_LLVM = 40 };

/* A filter that fails this often is left alone, so that bad symbols cannot stall a collector. */
enum { MOST_FAILURES = 3 };

struct filter {
    const char *name;
    bool has_versions; /* Debian's are named NAME-19 and so on. */
    const char *options[3];
    size_t longest_symbol;

    pid_t pid; /* 0 unless it runs. */
    int socket;
    unsigned failures;
};

/* It goes first, because it spells names as our libiberty does. It splits longer symbols. */
static struct filter binutils = {
    .name = "c++filt",
    .options = { "--no-params", "--no-verbose", "--no-recurse-limit" },
    .longest_symbol = 32000,
};

static struct filter llvm = {
    .name = "llvm-cxxfilt",
    .has_versions = true,
    .options = { "--no-params" },
    .longest_symbol = SIZE_MAX,
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

/* Relative folders are passed over: the working directory may be anyone's. */
static bool find_on_path(const char *name, char path[PATH_MAX])
{
    const char *folder = getenv("PATH");
    for (folder = folder ? folder : "/usr/bin"; *folder; folder += *folder == ':') {
        size_t size = strcspn(folder, ":");
        int needed = snprintf(path, PATH_MAX, "%.*s/%s", (int)size, folder, name);
        if (*folder == '/' && needed < PATH_MAX && access(path, X_OK) == 0)
            return true;
        folder += size;
    }
    return false;
}

static bool find_program(const struct filter *filter, char path[PATH_MAX])
{
    for (int version = NEWEST_LLVM; filter->has_versions && version >= OLDEST_LLVM; version--) {
        char name[32];
        snprintf(name, sizeof name, "%s-%d", filter->name, version);
        if (find_on_path(name, path))
            return true;
    }
    return find_on_path(filter->name, path);
}

/* Without an environment, so that a flyrec that is itself recorded passes no preload on. */
static void become_filter(const struct filter *filter, const char *path, int socket)
{
    setrlimit(RLIMIT_AS, &(struct rlimit){ MOST_MEMORY, MOST_MEMORY });
    setrlimit(RLIMIT_CORE, &(struct rlimit){ 0, 0 });
    dup2(socket, STDIN_FILENO);
    dup2(socket, STDOUT_FILENO);
    dup2(open("/dev/null", O_WRONLY | O_CLOEXEC), STDERR_FILENO);
    file_close_from(STDERR_FILENO + 1);
    const char *words[] = { path, filter->options[0], filter->options[1], filter->options[2],
                            NULL };
    execve(path, (char **)words, (char *[]){ NULL });
    _exit(EXIT_FAILURE);
}

static bool start(struct filter *filter)
{
    char path[PATH_MAX];
    int ends[2];
    if (!find_program(filter, path) || socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
        return false;
    pid_t pid = sys_fork();
    if (pid == 0)
        become_filter(filter, path, ends[1]);
    close(ends[1]);
    if (pid < 0) {
        close(ends[0]);
        return false;
    }
    filter->pid = pid;
    filter->socket = ends[0];
    return true;
}

static void stop(struct filter *filter)
{
    if (waitpid(filter->pid, NULL, WNOHANG) == 0) {
        kill(filter->pid, SIGKILL);
        waitpid(filter->pid, NULL, 0);
    }
    close(filter->socket);
    filter->pid = 0;
}

static bool await(int socket, short event, uint64_t deadline_ns)
{
    for (uint64_t now_ns; (now_ns = clock_monotonic_ns()) < deadline_ns;)
        if (poll(&(struct pollfd){ socket, event, 0 }, 1,
                 (int)((deadline_ns - now_ns) / NS_PER_MS) + 1) > 0)
            return true;
    return false;
}

static bool send_text(int socket, const char *text, uint64_t deadline_ns)
{
    while (*text && await(socket, POLLOUT, deadline_ns)) {
        ssize_t sent = send(socket, text, strlen(text), MSG_NOSIGNAL | MSG_DONTWAIT);
        if (sent < 0)
            return false;
        text += sent;
    }
    return !*text;
}

static bool receive_line(int socket, struct buffer *line, uint64_t deadline_ns)
{
    while (line->size < LONGEST_ANSWER && await(socket, POLLIN, deadline_ns)) {
        uint8_t *room = buffer_reserve(line, PIECE_BYTES);
        ssize_t got = room ? recv(socket, room, PIECE_BYTES, MSG_DONTWAIT) : 0;
        if (got <= 0)
            return false;
        bool is_whole = room[got - 1] == '\n';
        line->size += (size_t)got - is_whole;
        if (is_whole)
            return true;
    }
    return false;
}

static bool converse(struct filter *filter, const char *symbol, struct buffer *answer)
{
    if (!filter->pid && !start(filter))
        return false;
    uint64_t deadline_ns = clock_monotonic_ns() + PATIENCE_NS;
    if (send_text(filter->socket, symbol, deadline_ns) &&
        send_text(filter->socket, "\n", deadline_ns) &&
        receive_line(filter->socket, answer, deadline_ns))
        return true;
    stop(filter);
    return false;
}

static bool ask(struct filter *filter, const char *symbol, struct buffer *out)
{
    if (filter->failures == MOST_FAILURES || strlen(symbol) > filter->longest_symbol)
        return false;
    struct buffer answer = { 0 };
    bool has_answered = converse(filter, symbol, &answer);
    filter->failures += !has_answered;
    bool is_demangled = has_answered && answer.size && !text_equal(buffer_text(&answer), symbol);
    if (is_demangled)
        buffer_add(out, answer.data, answer.size);
    buffer_free(&answer);
    return is_demangled;
}

bool cxxfilt_demangle(const char *symbol, struct buffer *out)
{
    if (symbol[strspn(symbol, SYMBOL_CHARACTERS)])
        return false;
    pthread_mutex_lock(&lock);
    bool is_demangled = ask(&binutils, symbol, out) || ask(&llvm, symbol, out);
    pthread_mutex_unlock(&lock);
    return is_demangled;
}
