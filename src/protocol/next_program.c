#include "protocol/next_program.h"

#include "base/file.h"
#include "base/text.h"
#include "elf/loaded_symbol.h"
#include "libc/libc.h"
#include "protocol/outside_request.h"
#include "protocol/run.h"

#include <errno.h>
#include <unistd.h>

#define PRELOAD_PREFIX "LD_PRELOAD="
#define SEPARATORS ": "

/* Follows an LD_PRELOAD entry that is meant for one program only. The loader ignores empty
 * entries. */
#define END_OF_OWN ": :"

struct entry {
    const char *start;
    size_t length;
};

static bool ends_with_library(struct entry entry)
{
    size_t length = strlen("/" RUN_PRELOAD_NAME);
    return entry.length >= length &&
           memcmp(entry.start + entry.length - length, "/" RUN_PRELOAD_NAME, length) == 0;
}

/* Its length is 0 if the list does not have it. */
static struct entry find_library(const char *list)
{
    struct entry entry = { list, 0 };
    do {
        entry.start += entry.length;
        entry.start += strspn(entry.start, SEPARATORS);
        entry.length = strcspn(entry.start, SEPARATORS);
    } while (entry.length && !ends_with_library(entry));
    return entry;
}

static void remove_library(char *list)
{
    for (struct entry entry; (entry = find_library(list)).length;) {
        char *start = list + (entry.start - list);
        const char *rest = start + entry.length;
        rest += strspn(rest, SEPARATORS);
        start -= !*rest && start > list;
        memmove(start, rest, strlen(rest) + 1);
    }
}

/* Finds the last definition, which is the one that the loader uses. SIZE_MAX if there is none. */
static size_t find_variable(char *const *environment, const char *prefix)
{
    size_t found = SIZE_MAX;
    for (size_t i = 0; environment && environment[i]; i++)
        found = text_starts_with(environment[i], prefix) ? i : found;
    return found;
}

/* After a change of user or of root folder, the library or the recorder beside it may be
 * unreadable. */
static NOINLINE bool can_load(struct entry library)
{
    char path[PATH_MAX];
    text_copy(path, MIN(library.length + 1, sizeof path), library.start);
    if (sys_call(SYS_faccessat, AT_FDCWD, path, R_OK) < 0)
        return false;
    path[text_base_name(path) - path] = '\0';
    return text_append(path, sizeof path, "../" RUN_LIBRARY_NAME) &&
           sys_call(SYS_faccessat, AT_FDCWD, path, R_OK) == 0;
}

/* qemu-user gives its guest its own environment. */
static bool is_emulator(const char *path)
{
    return text_starts_with(text_base_name(path), "qemu-");
}

/* The loader only warns of a missing one. Of the folders that it searches for a bare name, that of
 * libc is where distributions put allocators. */
static bool will_be_preloaded(const char *library)
{
    char path[2 * FIRST_LINE_BYTES] = "";
    for (const struct link_map *each = loaded_objects(); each && !strchr(library, '/');
         each = each->l_next) {
        size_t folder_size = (size_t)(text_base_name(each->l_name) - each->l_name);
        if (text_starts_with(each->l_name + folder_size, LIBC_FILE_PREFIX))
            text_copy(path, MIN(folder_size + 1, sizeof path), each->l_name);
    }
    text_append(path, sizeof path, library);
    return sys_call(SYS_faccessat, AT_FDCWD, path, R_OK) == 0;
}

/* It is chosen anew for each program, and goes before any allocator that a script has preloaded. */
static const char *alloc_library_for(const struct program *program, const char *preloaded)
{
    static const char *const names[] = {
        [ALLOCATOR_OF_LIBC] = "libflyrec-alloc.so",
        [ALLOCATOR_REPLACED] = "libflyrec-alloc-replaced.so",
        [ALLOCATOR_JEMALLOC] = "libflyrec-alloc-jemalloc.so",
        [ALLOCATOR_DEBUGGING] = NULL,
    };
    enum allocator_family family = program->allocator;
    for (size_t length; *(preloaded += strspn(preloaded, SEPARATORS)); preloaded += length) {
        char path[FIRST_LINE_BYTES];
        length = strcspn(preloaded, SEPARATORS);
        size_t kept = MIN(length, sizeof path - 1);
        text_copy(path, kept + 1, preloaded + length - kept);
        if (library_is_sanitizer(path))
            return NULL;
        enum allocator_family its = allocator_family_of(path);
        if (its > family && (its == ALLOCATOR_DEBUGGING || will_be_preloaded(path)))
            family = its;
    }
    return program->sanitizer[0] ? NULL : names[family];
}

static const char *preload_list(const struct next_program *next)
{
    return next->environment[next->preload_at] + strlen(PRELOAD_PREFIX);
}

static bool suits_outside(const struct program *program)
{
    return program->obstacle == PROGRAM_STATIC || program->obstacle == PROGRAM_MUSL;
}

static void judge(struct next_program *next, int folder, const char *path)
{
    next->program.asks_for_allocator =
        find_variable(next->environment, RUN_ALLOC_VARIABLE "=") != SIZE_MAX;
    program_examine(folder, path, &next->program);
    const struct program *program = &next->program;
    struct entry library = { 0 };
    if (next->preload_at != SIZE_MAX)
        library = find_library(preload_list(next));

    const char *why = program->obstacle ? program_obstacle_text(program->obstacle) : NULL;
    next->drops_library =
        library.length && (program_rejects_preload(program) || (why && is_emulator(path)));
    if (library.length && !why && !can_load(library)) {
        why = "cannot read flyrec's libraries, as its user or from its root";
        next->drops_library = true;
    } else if (!why && (!library.length ||
                        find_variable(next->environment, RUN_VARIABLE "=") == SIZE_MAX)) {
        why = "was started without LD_PRELOAD or " RUN_VARIABLE;
    }
    if (!library.length || why)
        next->program.sanitizer[0] = '\0';
    else if (program->asks_for_allocator)
        next->alloc_library = alloc_library_for(program, preload_list(next));
    next->lacks_recorder = why && sys_call(SYS_faccessat, folder, path, X_OK) == 0;
    if (next->lacks_recorder && !suits_outside(program))
        run_tell_unrecorded(
            program->obstacle && program->interpreter[0] ? program->interpreter : path, why);
}

static NOINLINE void judge_in_path(struct next_program *next, const char *name)
{
    size_t at = find_variable(environ, "PATH=");
    const char *folders = at == SIZE_MAX ? "/bin:/usr/bin" : environ[at] + strlen("PATH=");
    for (char path[PATH_MAX];; folders++) {
        size_t length = strcspn(folders, ":");
        struct stat status = { 0 };
        text_copy(path, length ? MIN(length + 1, sizeof path) : sizeof path,
                  length ? folders : ".");
        if (path_append(path, name) && sys_call(SYS_faccessat, AT_FDCWD, path, X_OK) == 0 &&
            sys_call(SYS_newfstatat, AT_FDCWD, path, &status, 0) == 0 && S_ISREG(status.st_mode)) {
            judge(next, AT_FDCWD, path);
            return;
        }
        if (!*(folders += length))
            return;
    }
}

static size_t count_variables(char *const *environment)
{
    size_t count = 0;
    while (environment[count])
        count++;
    return count;
}

size_t next_program_examine(struct next_program *next)
{
    int folder = next->folder;
    const char *path = next->path;
    char *const *environment = next->environment;
    /* The kernel is asked first, since the host may pass a bad address and expect EFAULT. */
    long found = run_is_joined() ? sys_call(SYS_faccessat, folder, path, F_OK) : -EFAULT;
    if (found == -EFAULT)
        return 0;
    next->preload_at = find_variable(environment, PRELOAD_PREFIX);
    char descriptor[DESCRIPTOR_PATH_SIZE];
    if (next->searches && *path && !strchr(path, '/'))
        judge_in_path(next, path);
    else if (!*path && folder >= 0)
        judge(next, AT_FDCWD, descriptor_path(descriptor, folder));
    else if (found == 0)
        judge(next, folder, path);
    if (!next->drops_library && !next->program.sanitizer[0] && !next->alloc_library)
        return 0;
    size_t own_size = next->alloc_library
                          ? find_library(preload_list(next)).length + strlen(next->alloc_library)
                          : strlen(next->program.sanitizer);
    return (count_variables(environment) + 1) * sizeof(char *) +
           strlen(environment[next->preload_at]) + own_size + sizeof END_OF_OWN;
}

char *const *next_program_environment(const struct next_program *next, void *room)
{
    size_t count = count_variables(next->environment);
    char **copy = memcpy(room, next->environment, (count + 1) * sizeof *copy);
    const char *list = preload_list(next);
    char *variable = copy[next->preload_at] = (char *)(copy + count + 1);
    text_copy(variable, SIZE_MAX, PRELOAD_PREFIX);
    const char *own = next->alloc_library ? next->alloc_library : next->program.sanitizer;
    if (next->alloc_library) {
        struct entry library = find_library(list);
        text_copy(variable + strlen(PRELOAD_PREFIX), library.length - strlen(RUN_PRELOAD_NAME) + 1,
                  library.start);
    }
    if (*own) {
        text_append(variable, SIZE_MAX, own);
        text_append(variable, SIZE_MAX, END_OF_OWN);
    }
    text_append(variable, SIZE_MAX, list);
    if (next->drops_library)
        remove_library(variable + strlen(PRELOAD_PREFIX));
    if (!variable[strlen(PRELOAD_PREFIX)])
        memmove(copy + next->preload_at, copy + next->preload_at + 1,
                (count - next->preload_at) * sizeof *copy);
    return copy;
}

bool next_program_hand_over(const struct next_program *next, int child, char *const *arguments,
                            char line[RUN_NOTE_BYTES])
{
    const struct program *program = &next->program;
    line[command_line_join(line, RUN_NOTE_BYTES - 1, arguments ? SIZE_MAX : 0, arguments)] = '\0';
    if (!suits_outside(program))
        return false;
    if (outside_ask(child, child ? OUTSIDE_NOW : OUTSIDE_AT_EXEC, line))
        return true;
    run_tell_unrecorded(program->interpreter[0] ? program->interpreter : next->path,
                        child < 0 ? "was started by pidfd_spawn, and cannot load flyrec"
                                  : "cannot load flyrec, and the collector did not answer");
    return false;
}

static char *own_list(void)
{
    size_t at = find_variable(environ, PRELOAD_PREFIX);
    return at == SIZE_MAX ? NULL : environ[at] + strlen(PRELOAD_PREFIX);
}

/* In place, as the environment may be in use on other threads. */
void next_program_prepare_shell(void)
{
    struct next_program next = { .folder = AT_FDCWD, .path = "/bin/sh", .environment = environ };
    char *list = own_list();
    if (list && next_program_examine(&next) && next.drops_library)
        remove_library(list);
}

void next_program_tidy_environment(const char *path)
{
    char *list = own_list();
    const char *rest = list ? strstr(list, END_OF_OWN) : NULL;
    if (rest)
        memmove(list, rest + strlen(END_OF_OWN), strlen(rest + strlen(END_OF_OWN)) + 1);
    if (list && is_emulator(path))
        remove_library(list);
}
