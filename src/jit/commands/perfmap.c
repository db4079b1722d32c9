/* Compiler.perfmap. Its usual name is in /tmp, where others may plant things, and is also the name
 * that a runtime would write its own map to. */
#include "base/output.h"
#include "base/text.h"
#include "jit/commands/listing.h"
#include "protocol/run_patterns.h"

#include <errno.h>
#include <stdio.h>

struct map_writer {
    struct output output;
    struct buffer lines;
    int failure;
};

/* A runtime may close its map between lines. An older file is that of an earlier process. */
static bool is_map_of_runtime(const struct code_owner *owner, const char *path,
                              const struct stat *file)
{
    char usual[32];
    snprintf(usual, sizeof usual, "perf-%d.map", code_owner_inner_pid(owner));
    struct process_id process = { .start = process_read_stat_number(owner->pid, STAT_START) };
    return text_equal(text_base_name(path), usual) &&
           !code_map_file_is_ours(&owner->registry->written, file) &&
           file->st_mtim.tv_sec + 1 >= process_start_seconds(&process);
}

static int check_destination(const struct code_owner *owner, const char *path, bool *is_new,
                             struct error *error)
{
    struct stat file = { 0 };
    char link[PROC_PATH_SIZE];
    *is_new = sys_call(SYS_newfstatat, AT_FDCWD, path, &file, AT_SYMLINK_NOFOLLOW) != 0;
    if (*is_new)
        return 0;
    if (!S_ISREG(file.st_mode))
        return error_set(error, EINVAL, "it is a link, or no regular file");
    if (is_map_of_runtime(owner, path, &file) ||
        threads_find_writer(owner->pid, owner->leaves_out, &file, link))
        return error_set(error, EBUSY, "the program itself writes that file; give another name");
    return 0;
}

static void add_line(const struct code_blob *blob, void *context)
{
    struct buffer *lines = &((struct map_writer *)context)->lines;
    listing_add_address(lines, blob->start);
    buffer_add_byte(lines, ' ');
    listing_add_address(lines, blob->length);
    buffer_add_byte(lines, ' ');
    listing_add_names(lines, blob);
    buffer_add_byte(lines, '\n');
}

static bool write_lines(void *context)
{
    struct map_writer *writer = context;
    writer->failure = writer->lines.failed
                          ? -ENOMEM
                          : file_write(writer->output.fd, writer->lines.data, writer->lines.size);
    buffer_clear(&writer->lines);
    return !writer->failure;
}

static int write_map(const struct compiler_view *view, const char *path, struct error *error)
{
    struct map_writer writer = { 0 };
    int failure = output_open_private(&writer.output, path, error);
    if (failure)
        return failure;
    listing_visit(view, add_line, write_lines, &writer);
    buffer_free(&writer.lines);

    /* Check as late as possible, since the runtime may begin its own map at any time. */
    failure = writer.failure
                  ? error_system(error, -writer.failure, "cannot write it")
                  : check_destination(view->owner, path, &writer.output.keeps_existing, error);
    if (failure) {
        output_discard(&writer.output);
        return failure;
    }
    struct stat written = { 0 };
    sys_call(SYS_fstat, writer.output.fd, &written);
    code_map_file_remember(&view->owner->registry->written, &written);
    return output_commit(&writer.output, error);
}

int compiler_perfmap(struct call *call, struct compiler_view *view)
{
    const char *given = call_value(call, "filename");
    char expanded[PATH_MAX];
    char path[PATH_MAX];
    if (given && !*given)
        return call_fail(call, EINVAL, "Parsing error in filename: it needs a path.");
    if (!run_output_path(expanded, given ? given : COMPILER_DEFAULT_MAP,
                         (uint64_t)code_owner_inner_pid(view->owner), false) ||
        !path_resolve(path, call->folder, expanded))
        return call_fail(call, ENAMETOOLONG, "Parsing error in filename: the path is too long.");
    view->update(view);
    struct error error;
    if (write_map(view, path, &error))
        return call_fail(call, error.code, "Warning: Failed to create %s for perf map: %s.", path,
                         error.text);
    return 0;
}
