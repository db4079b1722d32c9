#include "tools/analysis/input/input.h"

#include "base/file.h"
#include "base/text.h"
#include "jfr/format.h"
#include "tools/analysis/input/twins.h"
#include "tools/analysis/input/unpack.h"

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

/* A slice is larger only if one chunk is. */
enum { SLICE_BYTES = 4 * MIB };

static int open_temporary(const char *name, struct error *error)
{
    const char *folder = temporary_folder();
    char path[PATH_MAX];
    int fd = path_resolve(path, folder, "flyrec-XXXXXX") ? mkostemp(path, O_CLOEXEC) : -1;
    if (fd < 0)
        return error_system(error, errno, "cannot make a temporary file for %s in %s", name,
                            folder);
    unlink(path);
    return fd;
}

/* It looks at the first bytes, so that an endless stream of something else is refused at once. */
static int drain_stream(int from, int to, const char *name, struct error *error)
{
    uint8_t piece[64 * KIB];
    for (uint64_t total = 0;;) {
        ssize_t got = read(from, piece, sizeof piece);
        if (got < 0 && errno == EINTR)
            continue;
        if (got <= 0)
            return got ? error_system(error, errno, "cannot read %s", name) : 0;
        int failure = file_write(to, piece, (size_t)got);
        if (failure)
            return error_system(error, -failure,
                                "cannot keep %s in the directory for temporary files", name);
        if (!total && got >= JFR_HEADER_SIZE && !unpack_is_needed(piece, (size_t)got) &&
            jfr_check_header(piece, (size_t)got, NULL))
            return 0;
        total += (uint64_t)got;
    }
}

static int map_fd(int fd, const struct input_part *part, struct jfr_file *file, size_t *beyond,
                  struct error *error)
{
    struct stat status;
    if (fstat(fd, &status))
        return error_system(error, errno, "cannot read %s", part->name);
    if ((uint64_t)status.st_size <= part->origin)
        return error_set(error, EBADMSG, "cannot read %s: it %s", part->name,
                         part->origin ? "was cut short while being read" : "is empty");
    size_t left = (size_t)status.st_size - part->origin;
    size_t size = part->is_last ? left : MIN(part->size, left);
    *beyond = left - size;
    int failure = jfr_file_map_slice(file, fd, part->origin, size, &part->head);
    return failure ? error_system(error, -failure, "cannot read %s", part->name) : 0;
}

/* `beyond` is how much of the file follows. */
static int map_part(const struct input_part *part, struct jfr_file *file, size_t *beyond,
                    struct error *error)
{
    *file = (struct jfr_file){ 0 };
    int fd = part->fd >= 0 ? part->fd : file_open(AT_FDCWD, part->name, O_RDONLY | O_NONBLOCK, 0);
    if (fd < 0)
        return error_system(error, -fd, "cannot open %s", part->name);
    int failure = map_fd(fd, part, file, beyond, error);
    if (fd != part->fd)
        close(fd);
    return failure;
}

int input_map(const struct input_part *part, struct jfr_file *file, struct error *error)
{
    size_t beyond;
    return map_part(part, file, &beyond, error);
}

static int replace_by_content(struct input *input, struct input_part *part, struct error *error)
{
    int packed = part->fd >= 0 ? part->fd : file_open(AT_FDCWD, part->name, O_RDONLY, 0);
    if (packed < 0)
        return error_system(error, -packed, "cannot open %s", part->name);
    struct error cause;
    int fd = open_temporary(part->name, error);
    int result = fd < 0 ? fd : unpack(packed, fd, &cause);
    file_close(packed);
    part->fd = fd;
    if (result < 0)
        return fd < 0 ? fd
                      : error_set(error, cause.code, "cannot read %s: %s", part->name, cause.text);
    if (result && input->warn)
        input->warn(part->name, cause.text);
    return 0;
}

/* Unpacks the file if need be, and checks that it is a recording. */
static int open_content(struct input *input, struct input_part *part, struct error *error)
{
    struct jfr_file file;
    struct error cause;
    int failure = input_map(part, &file, error);
    if (!failure && unpack_is_needed(file.bytes, file.size)) {
        jfr_file_close(&file);
        failure = replace_by_content(input, part, error);
        if (!failure)
            failure = input_map(part, &file, error);
    }
    if (!failure && jfr_check_header(file.bytes, file.size, &cause))
        failure = error_set(error, cause.code, "cannot read %s: %s", part->name, cause.text);
    jfr_file_close(&file);
    return failure;
}

/* Measuring such a chunk would search all of it for another header. */
static bool reaches_beyond(const struct jfr_file *window, size_t offset, size_t beyond)
{
    size_t left = window->size - offset;
    struct jfr_header header;
    return left < JFR_HEADER_SIZE ||
           (jfr_header_decode(&header, window->bytes + offset) &&
            header.size > left - JFR_HEADER_SIZE && header.size <= left + beyond);
}

/* Moves to the next span, if that would be the same with the rest of the file mapped too. */
static bool next_settled_span(const struct jfr_file *window, struct jfr_span *span, size_t beyond)
{
    if (!beyond)
        return jfr_next_span(window, span);
    return !reaches_beyond(window, span->offset + span->size, beyond) &&
           jfr_next_span(window, span) &&
           span->offset + span->size + JFR_HEADER_SIZE <= window->size;
}

/* Gives the part at least one span. */
static int measure_slice(struct input_part *part, struct jfr_run *run, struct error *error)
{
    part->chunk_count = 0;
    for (size_t reach = SLICE_BYTES; !part->chunk_count; reach *= 2) {
        struct input_part trial = { part->name, part->fd, .origin = part->origin, .size = reach };
        struct jfr_file window;
        size_t beyond = 0;
        int failure = map_part(&trial, &window, &beyond, error);
        if (failure)
            return failure;
        for (struct jfr_span span = { 0 }; next_settled_span(&window, &span, beyond);) {
            jfr_run_follow(run, &window, span);
            if (!part->chunk_count++)
                part->head = run->first.offset < part->origin ? run->first : (struct jfr_span){ 0 };
            part->size = span.offset + span.size;
            jfr_release_span(&window, span);
        }
        part->is_last = !beyond;
        jfr_file_close(&window);
    }
    return 0;
}

static int add_slices(struct input *input, struct input_part part, struct error *error)
{
    part.first = INPUT_PART_COUNT(input);
    for (struct jfr_run run = { 0 }; !part.is_last;) {
        int failure = measure_slice(&part, &run, error);
        if (failure)
            return failure;
        if (!buffer_reserve(&input->parts, sizeof part))
            return error_set(error, ENOMEM, "out of memory");
        buffer_add(&input->parts, &part, sizeof part);
        input->size += part.size;
        input->chunk_count += part.chunk_count;
        part.origin += part.size;
    }
    return 0;
}

/* If that fails, the file is read as it is. */
static void replace_by_edited(const struct input *input, struct input_part *part)
{
    const struct input_editor *editor = input->editor;
    struct input file = { .warn = input->warn, .progress = input->progress };
    struct error error, warning;
    if (!add_slices(&file, *part, &error) && editor->wants(&file)) {
        int fd = open_temporary(part->name, &error);
        if (fd >= 0 && !editor->write(editor->context, &file, fd, &error)) {
            file_close(part->fd);
            part->fd = fd;
        } else {
            file_close(fd);
            error_format(&warning, error.code, false, "its stacks stay raw: %s", error.text);
            if (input->warn)
                input->warn(part->name, warning.text);
        }
    }
    buffer_free(&file.parts);
}

/* Takes over `fd`, which is negative for a regular file. */
static int add_part(struct input *input, const char *name, int fd, struct error *error)
{
    const struct input before = *input;
    struct input_part part = { .name = strdup(name), .fd = fd, .size = SLICE_BYTES };
    int failure =
        part.name ? open_content(input, &part, error) : error_set(error, ENOMEM, "out of memory");
    if (!failure && input->editor)
        replace_by_edited(input, &part);
    if (!failure)
        failure = add_slices(input, part, error);
    if (failure) {
        free(part.name);
        file_close(part.fd);
        input->parts.size = before.parts.size;
        input->size = before.size;
        input->chunk_count = before.chunk_count;
    }
    return failure;
}

static int add_stream(struct input *input, const char *name, int from, struct error *error)
{
    int fd = open_temporary(name, error);
    int failure = fd < 0 ? fd : drain_stream(from, fd, name, error);
    if (!failure)
        return add_part(input, name, fd, error);
    file_close(fd);
    return failure;
}

static int by_name(const struct dirent **a, const struct dirent **b)
{
    return strcmp((*a)->d_name, (*b)->d_name);
}

/* A live repository has chunks that are still empty, and loses old ones at any time. */
// NOLINTNEXTLINE(misc-no-recursion): one level, from a repository into its processes' folders.
static void add_folder(struct input *input, const char *path, bool into_folders)
{
    struct dirent **entries;
    int count = scandir(path, &entries, NULL, by_name);
    for (int i = 0; i < count; i++) {
        const char *name = entries[i]->d_name;
        char inside[PATH_MAX];
        struct stat status;
        struct error error;
        bool exists =
            name[0] != '.' && path_resolve(inside, path, name) && stat(inside, &status) == 0;
        if (exists && S_ISDIR(status.st_mode) && into_folders)
            add_folder(input, inside, false);
        else if (exists && S_ISREG(status.st_mode) && status.st_size > JFR_HEADER_SIZE &&
                 (text_ends_with(name, ".jfr") || text_ends_with(name, ".part")) &&
                 add_part(input, inside, -1, &error) && input->warn)
            input->warn(path, error.text);
        free(entries[i]);
    }
    if (count >= 0)
        free(entries);
}

int input_add(struct input *input, const char *path, struct error *error)
{
    if (text_equal(path, "-"))
        return isatty(STDIN_FILENO)
                   ? error_set(error, EINVAL,
                               "standard input is a terminal; pipe a recording into it")
                   : add_stream(input, "standard input", STDIN_FILENO, error);
    struct stat status;
    if (stat(path, &status) || access(path, R_OK))
        return error_system(error, errno, "cannot open %s", path);
    if (S_ISREG(status.st_mode))
        return add_part(input, path, -1, error);
    if (S_ISDIR(status.st_mode)) {
        size_t before = input->parts.size;
        add_folder(input, path, true);
        return input->parts.size > before
                   ? 0
                   : error_set(error, ENOENT, "the directory %s holds no recordings named *.jfr",
                               path);
    }
    int fd = file_open(AT_FDCWD, path, O_RDONLY, 0);
    int failure = fd < 0 ? error_system(error, -fd, "cannot open %s", path)
                         : add_stream(input, path, fd, error);
    file_close(fd);
    return failure;
}

void input_free(struct input *input)
{
    for (size_t i = 0; i < INPUT_PART_COUNT(input); i++) {
        const struct input_part *part = &INPUT_PARTS(input)[i];
        if (!part->origin) {
            free(part->name);
            file_close(part->fd);
        }
    }
    buffer_free(&input->parts);
    twins_free(&input->twins);
}
