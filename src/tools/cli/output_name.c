#include "tools/cli/output_name.h"

#include "base/text.h"

#include <stdlib.h>
#include <sys/stat.h>

static bool remove_ending(char *path, const char *ending)
{
    bool has_it = text_ends_with(path, ending) && strlen(path) > strlen(ending);
    if (has_it)
        path[strlen(path) - strlen(ending)] = '\0';
    return has_it;
}

/* Whatever they lead to, /dev/stdin and /dev/fd/N are links. */
static bool may_be_stream(const char *input)
{
    struct stat status;
    return lstat(input, &status) == 0 && !S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode);
}

bool output_name_after(const char *input, const char *ending, char path[PATH_MAX])
{
    static const char *const extensions[] = { ".gz", ".lz4", ".zip", ".jfr" };
    if (text_equal(input, "-") || !text_copy(path, PATH_MAX, input))
        return false;
    while (remove_ending(path, "/"))
        continue;
    const char *name = text_base_name(path);
    if ((text_equal(name, ".") || text_equal(name, "..")) && !realpath(input, path))
        return false;
    bool had_extension = false;
    for (size_t i = 0; i < COUNT_OF(extensions); i++)
        had_extension |= remove_ending(path, extensions[i]);
    return (had_extension || !may_be_stream(input)) && text_append(path, PATH_MAX, ending);
}

const char *output_title_of(const char *input)
{
    return *text_base_name(input) ? text_base_name(input) : input;
}
