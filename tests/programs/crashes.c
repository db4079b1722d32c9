/* crashes HOW: ends by a fatal signal, or survives one. crashes watch HOW: does so in a child, and
 * prints what a debugger sees of its end. */
#include "burn.h"

#include <signal.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

static volatile int zero;

FRAME static void touch(uintptr_t address)
{
    *(volatile int *)address = 1;
}

FRAME static int recurse(int depth)
{
    volatile char room[256] = { 0 };
    return zero ? 0 : recurse(depth + 1) + room[depth & 1];
}

static void *overflow(void *unused)
{
    recurse(0);
    return unused;
}

static void reraise(int number)
{
    puts("handled"); // NOLINT: the fault is not inside stdio
    signal(number, SIG_DFL);
    raise(number);
}

static void mention(int number)
{
    printf("handled %d\n", number);
}

static void leave(int number)
{
    _exit(number);
}

static void prepare(const char *how)
{
    if (strcmp(how, "reraise") == 0)
        REQUIRE(signal(SIGSEGV, reraise) == SIG_DFL);
    else if (strcmp(how, "oneshot") == 0)
        REQUIRE(sysv_signal(SIGSEGV, mention) == SIG_DFL);
    else if (strcmp(how, "handled") == 0)
        REQUIRE(signal(SIGSEGV, leave) == SIG_DFL);
}

FRAME static void crash(const char *how)
{
    if (strcmp(how, "abort") == 0)
        abort();
    else if (strcmp(how, "divide") == 0)
        zero = 7 / zero;
    else if (strcmp(how, "illegal") == 0)
        __builtin_trap();
    else if (strcmp(how, "trap") == 0)
        __asm__ volatile(BREAKPOINT);
    else if (strcmp(how, "bus") == 0)
        touch((uintptr_t)mmap((void *)0x10000000, 4096, PROT_WRITE, MAP_SHARED,
                              memfd_create("empty", 0), 0));
    else if (strcmp(how, "sent") == 0)
        kill(getpid(), SIGSYS);
    else if (strcmp(how, "overflow") == 0)
        pthread_join(start_thread(overflow, NULL), NULL);
    else
        touch(0x1234);
    KEEP_FRAME();
}

/* The last stop shows what a core dump would hold. */
static int watch(const char *how)
{
    pid_t child = fork();
    if (child == 0) {
        if (ptrace(PTRACE_TRACEME, 0, NULL, NULL) != 0)
            _exit(77);
        prepare(how);
        crash(how);
        _exit(0);
    }
    int status;
    siginfo_t info = { 0 };
    struct __ptrace_syscall_info stop = { 0 };
    while (waitpid(child, &status, 0) == child && WIFSTOPPED(status)) {
        REQUIRE(ptrace(PTRACE_GETSIGINFO, child, NULL, &info) == 0);
        REQUIRE(ptrace(PTRACE_GET_SYSCALL_INFO, child, sizeof stop, &stop) > 0);
        REQUIRE(ptrace(PTRACE_CONT, child, NULL, (void *)(long)WSTOPSIG(status)) == 0);
    }
    printf("status %x, signal %d, code %d, ", (unsigned)status, info.si_signo, info.si_code);
    printf("address in page %lx, instruction in page %llx\n",
           info.si_code > 0 ? (uintptr_t)info.si_addr % 4096 : (uintptr_t)(info.si_pid - child),
           (unsigned long long)stop.instruction_pointer % 4096);
    return WIFEXITED(status) ? WEXITSTATUS(status) : 0;
}

int main(int argc, char **argv)
{
    REQUIRE(argc >= 2);
    setlinebuf(stdout);
    if (argc == 3)
        return watch(argv[2]);
    prepare(argv[1]);
    crash(argv[1]);
    puts("survived");
    return 0;
}
