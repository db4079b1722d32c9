#include "proc/command_line.h"

#include "base/file.h"
#include "proc/kernel_text.h"
#include "proc/process.h"

/* The kernel reads on into the environment to find the end of a title. The arguments' own length
 * keeps that out, but only those who may trace the process can see it. */
static uint64_t arguments_length(int pid)
{
    enum { STAT_ARGUMENTS_START = 48, STAT_ARGUMENTS_END = 49 };
    char path[PROC_PATH_SIZE];
    char stat[2 * STAT_TEXT_SIZE];
    file_read_text(AT_FDCWD, process_path(path, sizeof path, pid, "stat"), stat, sizeof stat);
    return process_stat_number(stat, STAT_ARGUMENTS_END) -
           process_stat_number(stat, STAT_ARGUMENTS_START);
}

bool command_line_read(struct buffer *line, int pid, const char *path)
{
    uint64_t length = arguments_length(pid);
    kernel_text_load(line, AT_FDCWD, path);
    line->size = length ? MIN(line->size, length) : line->size;
    while (line->size && !line->data[line->size - 1])
        line->size--;
    for (size_t i = 0; i < line->size; i++)
        line->data[i] = line->data[i] ? line->data[i] : ' ';
    return length;
}
