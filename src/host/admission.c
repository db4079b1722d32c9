#include "host/admission.h"

#include "base/file.h"
#include "base/text.h"
#include "elf/loaded_symbol.h"
#include "libc/libc.h"
#include "proc/process.h"
#include "protocol/next_program.h"
#include "protocol/outside_request.h"
#include "protocol/run.h"
#include "protocol/run_notes.h"
#include "protocol/run_patterns.h"
#include "unwind/modules.h"

#include <sys/auxv.h>
#include <sys/stat.h>

static bool is_skipped_file(const char *patterns, const char *path)
{
    char folder[PATH_MAX];
    char absolute[PATH_MAX];
    return run_skips(patterns, path) ||
           (sys_call(SYS_getcwd, folder, sizeof folder) > 0 &&
            path_resolve(absolute, folder, path + (text_starts_with(path, "./") ? 2 : 0)) &&
            run_skips(patterns, absolute));
}

/* The script that this program is the interpreter of, or NULL. After `#!/usr/bin/env NAME`, only
 * the arguments say which that is. */
static const char *find_script(char *arguments, size_t capacity)
{
    ssize_t size = file_read_text(AT_FDCWD, "/proc/self/cmdline", arguments, capacity);
    const char *word = arguments;
    do
        word += strlen(word) + 1;
    while (word < arguments + size && *word == '-');
    struct stat status = { 0 };
    char line[256];
    if (word >= arguments + size || sys_call(SYS_newfstatat, AT_FDCWD, word, &status, 0) < 0 ||
        !S_ISREG(status.st_mode) || file_read_text(AT_FDCWD, word, line, sizeof line) < 0)
        return NULL;
    line[strcspn(line, "\n")] = '\0';
    return text_starts_with(line, "#!") && strstr(line, text_base_name(arguments)) ? word : NULL;
}

/* The name by which the program matches --skip, or NULL. */
static const char *skipped_as(const char *patterns, const char *started_as, char room[PATH_MAX])
{
    memset(room, 0, PATH_MAX);
    sys_call(SYS_readlinkat, AT_FDCWD, "/proc/self/exe", room, PATH_MAX - 1);
    if (is_skipped_file(patterns, started_as) || run_skips(patterns, room))
        return started_as;
    const char *script = find_script(room, PATH_MAX);
    return script && is_skipped_file(patterns, script) ? script : NULL;
}

/* Go has stacks and signals of its own. A program that calls flyrec's API needs it inside, though.
 */
static bool is_left_to_collector(const char *path)
{
    return modules_program_is_go() && !loaded_mentions(loaded_objects(), "libflyrec.so") &&
           outside_ask(0, OUTSIDE_IF_SAMPLED, path);
}

bool admission_is_granted(void)
{
    const char *path = (const char *)getauxval(AT_EXECFN);
    path = path ? path : "";
    next_program_tidy_environment(path);

    char room[PATH_MAX];
    const char *patterns = libc_is_fit() ? getenv(RUN_SKIP_VARIABLE) : NULL;
    const char *skipped = patterns ? skipped_as(patterns, path, room) : NULL;
    if (!libc_is_fit()) {
        if (!outside_ask(0, OUTSIDE_NOW, path))
            run_tell_unrecorded(path,
                                "has another C library, or a glibc that lacks what flyrec needs");
        return false;
    }
    if (skipped)
        run_tell_unrecorded(skipped, "matches --skip");
    else if (process_is_emulated())
        run_tell_unrecorded(path, "runs under valgrind or another emulator");
    else
        return !is_left_to_collector(path);
    return false;
}
