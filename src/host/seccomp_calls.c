#include "base/linux.h"
#include "host/seccomp.h"

#include <sys/syscall.h>

/* clang-format off */

/* flyrec cannot work if a filter refuses one of these. */
const int seccomp_vital_calls[] = {
    SYS_futex, SYS_getpid, SYS_gettid, SYS_rt_sigprocmask, SYS_rt_sigreturn, -1,
};

/* Made on the host's threads: in the sample signal's handler, a commit or a command, and as a
 * thread or the process starts or ends. */
const int seccomp_host_thread_calls[] = {
    SYS_capget, SYS_clock_gettime, SYS_close, SYS_faccessat, SYS_getcwd, SYS_getresgid,
    SYS_getresuid, SYS_madvise, SYS_mmap, SYS_mremap, SYS_munmap, SYS_openat, SYS_prctl,
    SYS_process_vm_readv, SYS_read, SYS_rt_sigaction, SYS_rt_tgsigqueueinfo, SYS_sched_yield,
    SYS_sigaltstack, SYS_tgkill, SYS_timer_create, SYS_timer_delete, SYS_timer_settime,
    SYS_mlock, SYS_munlock, SYS_flock, SYS_fstat, SYS_rt_sigtimedwait, SYS_write,
    SYS_mprotect, SYS_prlimit64, SYS_rt_sigqueueinfo, SYS_clock_getres, SYS_nanosleep,
    SYS_newfstatat, SYS_geteuid, SYS_pread64, SYS_dup3, SYS_getppid, SYS_getrusage,
    SYS_getpeername, SYS_getsockname, SYS_getsockopt, SYS_readlinkat, -1,
};

/* Made on flyrec's own threads. Includes the calls that libc makes to start and end a thread, and
 * those that examine the program of an exec. perf_event_open is never tried under a filter. */
const int seccomp_own_thread_calls[] = {
    SYS_accept4, SYS_bind, SYS_capset, SYS_chdir, SYS_clone, SYS_clone3,
    SYS_close_range, SYS_connect, SYS_copy_file_range, SYS_eventfd2, SYS_exit, SYS_fchmod,
    SYS_fchownat, SYS_fcntl, SYS_memfd_create, SYS_ftruncate, SYS_getdents64, SYS_getegid,
    SYS_getrandom, SYS_get_robust_list,
    SYS_getxattr, SYS_ioctl, SYS_linkat, SYS_listen, SYS_lseek, SYS_mkdirat,
    SYS_ppoll, SYS_pwrite64,
    SYS_renameat, SYS_rseq, SYS_sched_getaffinity, SYS_sendmsg,
    SYS_set_robust_list, SYS_shutdown, SYS_socket, SYS_symlinkat, SYS_sysinfo, SYS_uname,
    SYS_unlinkat, SYS_unshare, SYS_fallocate, SYS_fgetxattr, SYS_fstatfs, SYS_getgid,
    SYS_getuid, SYS_utimensat, SYS_epoll_ctl, SYS_fchown, -1,
};

/* clang-format on */
