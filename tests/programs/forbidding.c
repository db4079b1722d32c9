/* Hosts that forbid their threads what a sample takes: the time stamp counter, or system calls. */
#include "scenario.h"

#include <link.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

BURNER(before)
BURNER(after)

/* Without reading any clock. */
FRAME static void meanwhile(void)
{
    for (int i = 0; i < 10000; i++)
        work_a_little();
}

static void *compute(void *unused)
{
    meanwhile();
    return unused;
}

static void counter(void)
{
    before();
    REQUIRE(prctl(PR_SET_TSC, PR_TSC_SIGSEGV) == 0);
    meanwhile();
    usleep(30000);
    pthread_join(start_thread(compute, NULL), NULL);
    run_in_child(meanwhile);
    REQUIRE(prctl(PR_SET_TSC, PR_TSC_ENABLE) == 0);
    after();
}

/* No interposer sees this one. */
static void counter_unseen(void)
{
    before();
    REQUIRE(raw_call(SYS_prctl, PR_SET_TSC, PR_TSC_SIGSEGV, 0, 0) == 0);
    meanwhile();
}

static volatile char selector;
static volatile int traps;
static int rounds = 1;
static unsigned long exempt_start, exempt_size;

static int find_libc(struct dl_phdr_info *object, size_t size, void *unused)
{
    (void)size, (void)unused;
    for (int i = 0; strstr(object->dlpi_name, "libc.so") && i < object->dlpi_phnum; i++) {
        if (object->dlpi_phdr[i].p_type == PT_LOAD && object->dlpi_phdr[i].p_flags & PF_X) {
            exempt_start = object->dlpi_addr + object->dlpi_phdr[i].p_vaddr;
            exempt_size = object->dlpi_phdr[i].p_memsz;
        }
    }
    return 0;
}

static void on_trap(int number)
{
    selector = SYSCALL_DISPATCH_FILTER_ALLOW;
    traps += number == SIGSYS;
}

static void dispatch(void)
{
    sigaction(SIGSYS, &(struct sigaction){ .sa_handler = on_trap, .sa_flags = SA_ONSTACK }, NULL);
    before();
    if (exempt_size)
        REQUIRE(prctl(PR_SET_SYSCALL_USER_DISPATCH, PR_SYS_DISPATCH_ON, exempt_start, exempt_size,
                      &selector) == 0);
    else
        REQUIRE(syscall(SYS_prctl, PR_SET_SYSCALL_USER_DISPATCH, PR_SYS_DISPATCH_ON, 0L, 0L,
                        &selector) == 0);
    selector = SYSCALL_DISPATCH_FILTER_BLOCK;
    for (int i = 0; i < rounds; i++)
        meanwhile();
    if (exempt_size)
        usleep(30000);
    raw_call(SYS_getppid, 0, 0, 0, 0);
    REQUIRE(prctl(PR_SET_SYSCALL_USER_DISPATCH, PR_SYS_DISPATCH_OFF, 0L, 0L, 0L) == 0);
    printf("%d traps\n", traps);
    after();
}

/* Until the collector misses the samples. */
static void dispatch_for_long(void)
{
    rounds = 8;
    dispatch();
}

/* As Wine has it. */
static void dispatch_but_libc(void)
{
    dl_iterate_phdr(find_libc, NULL);
    dispatch();
}

SCENARIOS(SCENARIO(counter), SCENARIO(counter_unseen), SCENARIO(dispatch),
          SCENARIO(dispatch_for_long), SCENARIO(dispatch_but_libc))
