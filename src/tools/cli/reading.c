#include "tools/cli/reading.h"

#include "base/clock.h"
#include "base/file.h"
#include "tools/analysis/input/twins.h"
#include "tools/analysis/rewrite/native_image.h"
#include "tools/analysis/rewrite/trim.h"
#include "tools/cli/message.h"

#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#define QUIET_NS (500 * NS_PER_MS)
#define ERASE_LINE "\r\033[K"

static uint64_t began_ns;
static bool progress_is_shown;

static void erase_progress(void)
{
    if (progress_is_shown)
        fputs(ERASE_LINE, stderr);
    progress_is_shown = false;
}

static void show_warning(const char *name, const char *text)
{
    erase_progress();
    say("warning: %s: %s", name, text);
}

static void show_progress(uint64_t done_bytes, uint64_t total_bytes)
{
    erase_progress();
    if (done_bytes >= total_bytes || clock_monotonic_ns() - began_ns < QUIET_NS)
        return;
    fprintf(stderr, "flyrec: %u%% read", (unsigned)(done_bytes * 100 / total_bytes));
    progress_is_shown = true;
}

static void on_shrunken_file(int number)
{
    static const char text[] = "flyrec: an input file was cut short while it was being read\n";
    (void)number;
    file_write(STDERR_FILENO, text, sizeof text - 1);
    _exit(STATUS_FAILED);
}

static int open_paths(struct input *input, char *const *paths, size_t count,
                      const struct input_editor *editor)
{
    /* Input is mapped. */
    signal(SIGBUS, on_shrunken_file);
    /* A closed pipe ends the command quietly, even if whoever started it ignores the signal. */
    signal(SIGPIPE, SIG_DFL);
    began_ns = clock_monotonic_ns();
    *input = (struct input){ .warn = show_warning,
                             .progress = isatty(STDERR_FILENO) ? show_progress : NULL,
                             .editor = editor };
    struct error error;
    for (size_t i = 0; i < count; i++)
        if (input_add(input, paths[i], &error))
            return fail_with(STATUS_FAILED, "%s", error.text);
    return STATUS_OK;
}

int reading_open(struct input *input, char *const *paths, size_t count)
{
    return open_paths(input, paths, count, NULL);
}

static int find_twins(struct input *input)
{
    struct error error;
    int64_t pid = twins_find(input, &error);
    if (pid > 0)
        say("process %" PRId64
            " is in a JVM's recording and in flyrec's; what both have counts once",
            pid);
    return pid < 0 ? fail_with(STATUS_FAILED, "%s", error.text) : STATUS_OK;
}

int reading_open_to_count(struct input *input, char *const *paths, size_t count)
{
    int status = reading_open(input, paths, count);
    return status ? status : find_twins(input);
}

static int write_trimmed(void *changed_stacks, struct input *file, int fd, struct error *error)
{
    struct trimming trimming = {
        .rule = { 0, SIZE_MAX, NATIVE_IMAGE_FILTER, .filter_size = strlen(NATIVE_IMAGE_FILTER) },
        .is_native_image = true,
        .spares_others = true,
    };
    int failure = rewrite_trimmed_into(&trimming, file, fd, error);
    *(size_t *)changed_stacks += failure ? 0 : trimming.changed_stacks;
    return failure;
}

int reading_open_stacks(struct input *input, char *const *paths, size_t count, bool raw)
{
    size_t changed_stacks = 0;
    const struct input_editor editor = { native_image_wrote_file, write_trimmed, &changed_stacks };
    int status = open_paths(input, paths, count, raw ? NULL : &editor);
    input->editor = NULL;
    if (!status && changed_stacks)
        say("applied the preset native-image: %zu stack%s lost the VM's own top frames; "
            "--raw-stacks keeps them",
            changed_stacks, changed_stacks == 1 ? "" : "s");
    return status ? status : find_twins(input);
}

void reading_say_remarks(const struct lines *lines)
{
    for (const struct dict_entry *remark = lines->remarks.first; remark; remark = remark->next)
        say("%s", remark->key);
}

void reading_writes_as_it_goes(struct input *input)
{
    if (isatty(STDOUT_FILENO))
        input->progress = NULL;
}

bool reading_is_input(const char *path, const struct input *input)
{
    struct stat output, part;
    if (stat(path, &output) || !S_ISREG(output.st_mode))
        return false;
    for (size_t i = 0; i < INPUT_PART_COUNT(input); i++)
        if (!stat(INPUT_PARTS(input)[i].name, &part) && file_is_same(&part, &output))
            return true;
    return !fstat(STDIN_FILENO, &part) && file_is_same(&part, &output);
}
