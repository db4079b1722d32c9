#include "tools/watch/watch_options.h"

#include "unit.h"

#include <unistd.h>

static void assert_dumps_go_to(const char *output, const char *folder)
{
    static const struct option_spec options[] = { WATCH_OPTIONS };
    static const struct command command = { "test", COMMAND_OPTIONS(options) };
    struct watch_request request;
    assert_int_equal(watch_request_read(&request, &(struct arguments){ .command = &command }, 0,
                                        (struct watched_run){ output, "program", 0 }),
                     0);
    assert_string_equal(request.plan.folder, folder);
    watch_request_free(&request);
}

static void dumps_go_beside_an_output_that_is_no_device(UNUSED void **state)
{
    assert_int_equal(chdir("/usr"), 0);
    assert_dumps_go_to("/devel/out.jfr", "/devel");
    assert_dumps_go_to("/dev/shm/out.jfr", "/dev/shm");
    assert_dumps_go_to("/dev/stdout", "/usr");
    assert_dumps_go_to("/dev/fd/7", "/usr");
}

int main(void)
{
    const struct CMUnitTest tests[] = { cmocka_unit_test(
        dumps_go_beside_an_output_that_is_no_device) };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
