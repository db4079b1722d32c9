#include "wall/thread_files.h"

#include "base/clock.h"
#include "base/file.h"
#include "proc/kernel_text.h"
#include "proc/process.h"

#include <errno.h>

static int read_file(struct thread_files *files, enum thread_file which, char *text, size_t size)
{
    static const char *const names[] = { "schedstat", "syscall", "stat" };
    char path[PROC_PATH_SIZE];
    int fd = files->fds_plus_one[which] - 1;
    if (fd < 0) {
        fd = file_open(AT_FDCWD,
                       thread_path(path, sizeof path, files->pid, files->tid, names[which]),
                       O_RDONLY, 0);
        if (fd < 0)
            return fd;
        if (files->spare && *files->spare > 0) {
            --*files->spare;
            files->fds_plus_one[which] = fd + 1;
        }
    }
    long got = sys_call(SYS_pread64, fd, text, size - 1, 0);
    text[MAX(got, 0)] = '\0';
    if (!files->fds_plus_one[which])
        file_close(fd);
    return got > 0 ? 0 : got ? (int)got : -ESRCH;
}

int thread_files_counters(struct thread_files *files, struct sched_counters *counters)
{
    char text[72];
    const char *at = text;
    int failure = read_file(files, FILE_SCHEDSTAT, text, sizeof text);
    if (failure)
        return failure;
    counters->cpu_ns = (uint64_t)kernel_text_number(&at);
    counters->queued_ns = (uint64_t)kernel_text_number(&at);
    counters->slices = (uint64_t)kernel_text_number(&at);
    return 0;
}

int thread_files_call(struct thread_files *files, struct blocked_call *call)
{
    char text[BLOCKED_CALL_TEXT_SIZE];
    int failure = read_file(files, FILE_SYSCALL, text, sizeof text);
    return failure ? failure : blocked_call_parse(text, call) ? 0 : -EAGAIN;
}

int thread_files_status(struct thread_files *files, struct thread_status *status)
{
    char text[STAT_TEXT_SIZE];
    int failure = read_file(files, FILE_STAT, text, sizeof text);
    const char *letter = failure ? NULL : process_stat_field(text, STAT_STATE);
    const char *name = letter ? strchr(text, '(') : NULL;
    if (!name)
        return failure ? failure : -ESRCH;
    *status = (struct thread_status){
        .state = *letter == 'R'                     ? SAMPLE_RUNNABLE
                 : *letter == 'D'                   ? SAMPLE_UNINTERRUPTIBLE
                 : *letter == 'T' || *letter == 't' ? SAMPLE_STOPPED
                                                    : SAMPLE_SLEEPING,
        .is_dead = *letter == 'Z' || *letter == 'X',
        .start_ns = process_stat_number(text, STAT_START) * STAT_STEP_NS,
    };
    memcpy(status->name, name + 1,
           MIN((size_t)(strrchr(text, ')') - name - 1), THREAD_NAME_SIZE - 1));
    return 0;
}

void thread_files_close(struct thread_files *files)
{
    for (size_t i = 0; i < THREAD_FILES; i++) {
        if (files->fds_plus_one[i]) {
            file_close(files->fds_plus_one[i] - 1);
            ++*files->spare;
        }
        files->fds_plus_one[i] = 0;
    }
    files->spare = NULL;
}
