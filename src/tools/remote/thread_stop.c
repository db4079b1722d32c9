#include "tools/remote/thread_stop.h"

#include "base/clock.h"
#include "base/file.h"
#include "tools/remote/remote_memory.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#define ANY_TRACEE (WNOHANG | __WALL | __WNOTHREAD)

/* Another thread may take the SIGCHLD. */
#define LONGEST_REST_NS NS_PER_MS

int thread_stop_begin(int tid)
{
    if (ptrace(PTRACE_SEIZE, tid, 0, 0))
        return -errno;
    ptrace(PTRACE_INTERRUPT, tid, 0, 0);
    return 0;
}

/* The parent of one that has ended hears of that only after its tracer has. */
static bool find_stopped(struct thread_stop *stop)
{
    siginfo_t info = { 0 };
    if (waitid(P_ALL, 0, &info, WEXITED | WSTOPPED | WNOWAIT | ANY_TRACEE) || !info.si_pid)
        return false;
    bool is_for_signal = info.si_code == CLD_TRAPPED && info.si_status >> 8 != PTRACE_EVENT_STOP;
    *stop = (struct thread_stop){ info.si_pid, is_for_signal ? info.si_status : 0,
                                  traced_call_resume(info.si_pid) };
    if (info.si_code != CLD_TRAPPED)
        waitid(P_PID, (id_t)info.si_pid, &info, WEXITED | ANY_TRACEE);
    return true;
}

bool thread_stop_wait(struct thread_stop *stop, uint64_t patience_ns)
{
    sigset_t children;
    sigemptyset(&children);
    sigaddset(&children, SIGCHLD);
    for (uint64_t deadline_ns = clock_monotonic_ns() + patience_ns; !find_stopped(stop);) {
        uint64_t now_ns = clock_monotonic_ns();
        if (now_ns >= deadline_ns)
            return false;
        struct timespec rest = timespec_from_ns(MIN(deadline_ns - now_ns, LONGEST_REST_NS));
        sigtimedwait(&children, NULL, &rest);
    }
    return true;
}

static void follow_frame_pointers(int tid, uint64_t *returns, struct stack_copy *copy)
{
    uintptr_t link[2] = { copy->registers.values[CFI_FP] };
    while (link[0] && copy->return_count < STOPPED_RETURNS) {
        if (stack_copy_holds(copy, link[0], sizeof link))
            memcpy(link, copy->bytes + (link[0] - copy->start), sizeof link);
        else if (!remote_read(tid, link, link[0], sizeof link))
            return;
        returns[copy->return_count++] = cpu_return_address(link[1]);
    }
}

bool thread_stop_copy(const struct thread_stop *stop, bool with_returns, struct stop_room *room,
                      struct stack_copy *copy)
{
    *copy = (struct stack_copy){ .bytes = room->stack, .returns = room->returns };
    if (!traced_registers_read(stop->tid, &copy->registers))
        return false;
    copy->start = copy->registers.values[CFI_SP];
    long size = remote_read_some(stop->tid, room->stack, copy->start, sizeof room->stack);
    copy->size = (size_t)MAX(size, 0);
    if (with_returns)
        follow_frame_pointers(stop->tid, room->returns, copy);
    return true;
}

/* One whose process is stopping stops again by itself. */
void thread_stop_end(const struct thread_stop *stop)
{
    ptrace(PTRACE_DETACH, stop->tid, 0, (long)stop->signal);
}

bool traced_file_blocks(int tid, int fd)
{
    char path[64];
    char text[128];
    snprintf(path, sizeof path, "/proc/%d/fdinfo/%d", tid, fd);
    const char *flags =
        file_read_text(AT_FDCWD, path, text, sizeof text) > 0 ? strstr(text, "flags:") : NULL;
    return flags && !(strtoul(flags + strlen("flags:"), NULL, 8) & O_NONBLOCK);
}

bool traced_call_is_wait(uint64_t call)
{
    static const unsigned waits[] = { SYS_epoll_pwait, SYS_ppoll,          SYS_pselect6,
                                      SYS_futex,       SYS_nanosleep,      SYS_clock_nanosleep,
                                      SYS_wait4,       SYS_waitid,         SYS_accept,
                                      SYS_accept4,     SYS_rt_sigtimedwait };
    for (size_t i = 0; i < COUNT_OF(waits); i++)
        if (call == waits[i])
            return true;
    return false;
}
