#include "arch/cpu.h"
#include "host/seccomp.h"

#include <errno.h>
#include <linux/audit.h>
#include <linux/seccomp.h>
#include <setjmp.h>
#include <stdarg.h>
#include <sys/syscall.h>

#include <cmocka.h>

#define LOAD(field) BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, field))
#define ANSWER(action) BPF_STMT(BPF_RET | BPF_K, action)
#define VERDICT(code, call) seccomp_verdict(code, COUNT_OF(code), call)

static void follows_the_architecture_and_the_number(void **state)
{
    (void)state;
    const struct sock_filter code[] = {
        LOAD(arch),
        BPF_JUMP(BPF_JMP | BPF_JEQ, CPU_AUDIT_ARCHITECTURE, 0, 5),
        LOAD(nr),
        BPF_JUMP(BPF_JMP | BPF_JGT, 20, 3, 0),
        BPF_JUMP(BPF_JMP | BPF_JGE, 10, 1, 0),
        ANSWER(SECCOMP_RET_ALLOW),
        ANSWER(SECCOMP_RET_ERRNO | EPERM),
        ANSWER(SECCOMP_RET_TRAP),
    };
    assert_int_equal(VERDICT(code, 9), VERDICT_ALLOWED);
    assert_int_equal(VERDICT(code, 10), VERDICT_REFUSED);
    assert_int_equal(VERDICT(code, 20), VERDICT_REFUSED);
    assert_int_equal(VERDICT(code, 21), VERDICT_FATAL);
}

static void expects_the_worst_of_arguments(void **state)
{
    (void)state;
    const struct sock_filter code[] = {
        LOAD(nr),
        BPF_JUMP(BPF_JMP | BPF_JEQ, SYS_mmap, 0, 3),
        LOAD(args[2]),
        BPF_JUMP(BPF_JMP | BPF_JSET, 4, 0, 1),
        ANSWER(SECCOMP_RET_KILL_PROCESS),
        ANSWER(SECCOMP_RET_ALLOW),
    };
    assert_int_equal(VERDICT(code, SYS_mmap), VERDICT_FATAL);
    assert_int_equal(VERDICT(code, SYS_read), VERDICT_ALLOWED);
}

static void cannot_bear_a_refused_return_from_a_signal(void **state)
{
    (void)state;
    struct sock_filter code[] = {
        LOAD(nr),
        BPF_JUMP(BPF_JMP | BPF_JEQ, SYS_rt_sigreturn, 0, 1),
        ANSWER(SECCOMP_RET_ERRNO | EPERM),
        ANSWER(SECCOMP_RET_ALLOW),
    };
    assert_int_equal(seccomp_judge(&(struct sock_fprog){ 4, code }), HARMS_HOST_THREADS);
}

static void leaves_a_bad_program_to_the_kernel(void **state)
{
    (void)state;
    struct sock_filter leap[] = { BPF_STMT(BPF_JMP | BPF_JA, UINT32_MAX) };
    assert_int_equal(seccomp_judge(&(struct sock_fprog){ 1, leap }), HARMS_NOTHING);
    assert_int_equal(seccomp_judge(&(struct sock_fprog){ 1, (void *)MIN_PAGE_BYTES }),
                     HARMS_NOTHING);
    assert_int_equal(seccomp_judge((void *)MIN_PAGE_BYTES), HARMS_NOTHING);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(follows_the_architecture_and_the_number),
        cmocka_unit_test(expects_the_worst_of_arguments),
        cmocka_unit_test(cannot_bear_a_refused_return_from_a_signal),
        cmocka_unit_test(leaves_a_bad_program_to_the_kernel),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
