#include "protocol/run_patterns.h"

#include "base/text.h"

#include <fnmatch.h>

bool run_output_has_pid(const char *pattern)
{
    for (const char *at = pattern; (at = strchr(at, '%')) && at[1]; at += 2)
        if (at[1] == 'p')
            return true;
    return false;
}

bool run_output_path(char out[PATH_MAX], const char *pattern, uint64_t pid, bool own)
{
    const char *suffix_at = NULL;
    if (own && !run_output_has_pid(pattern)) {
        suffix_at = strrchr(text_base_name(pattern), '.');
        suffix_at = suffix_at ? suffix_at : pattern + strlen(pattern);
    }
    bool fits = text_copy(out, PATH_MAX, "");
    for (const char *at = pattern;; at++) {
        if (suffix_at && at == suffix_at)
            fits &= text_append(out, PATH_MAX, "-") && text_append_number(out, PATH_MAX, pid);
        if (!*at)
            return fits;
        if (at[0] == '%' && at[1] == 'p')
            fits &= text_append_number(out, PATH_MAX, pid);
        else
            fits &= text_append(out, PATH_MAX, (char[]){ *at, '\0' });
        at += at[0] == '%' && (at[1] == 'p' || at[1] == '%');
    }
}

void run_escape(struct buffer *pattern, const char *path)
{
    for (const char *at = path; *at; at++)
        buffer_printf(pattern, *at == '%' ? "%c%%" : "%c", *at);
}

bool run_skips(const char *patterns, const char *path)
{
    for (size_t length; *patterns; patterns += length + (patterns[length] != '\0')) {
        char pattern[PATH_MAX];
        length = strcspn(patterns, "\n");
        text_copy(pattern, MIN(length + 1, sizeof pattern), patterns);
        if (fnmatch(pattern, strchr(pattern, '/') ? path : text_base_name(path), 0) == 0)
            return true;
    }
    return false;
}
