#include "proc/kernel_text.h"
#include "proc/processors.h"
#include "proc/threads.h"

#include "unit.h"

#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

static void a_key_is_found_at_any_depth(UNUSED void **state)
{
    char path[PROC_PATH_SIZE], value[8];
    for (int width = 8000; width < 8600; width += 3) {
        int fd = memfd_create("status", 0);
        dprintf(fd, "Groups:%*s\nnonkey: 1\nke\nkey: 42\nlong: 123456789\nlast: 7", width,
                "key: 0");
        snprintf(path, sizeof path, "/proc/self/fd/%d", fd);
        assert_true(kernel_text_find(path, "key:", value, sizeof value));
        assert_string_equal(value, " 42");
        assert_true(kernel_text_find(path, "long:", value, sizeof value));
        assert_string_equal(value, " 123456");
        assert_true(kernel_text_find(path, "last:", value, sizeof value));
        assert_string_equal(value, " 7");
        assert_false(kernel_text_find(path, "missing:", value, sizeof value));
        assert_string_equal(value, "");
        close(fd);
    }
}

static void a_status_gives_ids_and_signals(UNUSED void **state)
{
    sigset_t one, before;
    sigemptyset(&one);
    sigaddset(&one, SIGUSR1);
    sigprocmask(SIG_SETMASK, &one, &before);
    assert_int_equal(thread_status_signals(0, getpid(), "SigBlk:") & 0x7fffffff,
                     1 << (SIGUSR1 - 1));
    sigprocmask(SIG_SETMASK, &before, NULL);
    assert_int_equal(thread_status_number(0, getpid(), "Tgid:"), getpid());
    assert_int_equal(thread_own_id(getpid(), getpid()), getpid());
    assert_int_equal(thread_own_id(getpid(), INT32_MAX), 0);
    assert_int_equal(thread_inner_id(getpid(), INT32_MAX), INT32_MAX);
    assert_int_equal(thread_status_number(0, INT32_MAX, "Tgid:"), -1);
}

static unsigned asked;

static bool count_asking(UNUSED int tid)
{
    asked++;
    return false;
}

static void a_forked_child_still_leaves_threads_out(UNUSED void **state)
{
    struct processors_watch watch = { .affinity.leaves_out = count_asking };
    processors_forget(&watch);
    processors_look(&watch);
    assert_int_not_equal(asked, 0);
    processors_close(&watch);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_key_is_found_at_any_depth),
        cmocka_unit_test(a_status_gives_ids_and_signals),
        cmocka_unit_test(a_forked_child_still_leaves_threads_out),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
