#include "tools/collector/roster.h"

#include "unit.h"

#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <unistd.h>

/* In place of the real one, which needs a spool. */
void member_free(struct member *member)
{
    close(member->pidfd);
}

static void a_released_member_wakes_nobody_although_its_pidfd_has_a_duplicate(UNUSED void **state)
{
    struct roster roster = { .run.epoll = epoll_create1(0), .room = 1 };
    struct member member = { .pidfd = eventfd(1, 0), .watch = -1, .is_outside = true };
    int duplicate = dup(member.pidfd);
    struct epoll_event event;
    roster_enlist(&roster, &member);
    assert_int_equal(epoll_wait(roster.run.epoll, &event, 1, 0), 1);

    roster_release(&roster, &member);
    assert_int_equal(epoll_wait(roster.run.epoll, &event, 1, 0), 0);
    assert_null(roster.first);
    close(duplicate);
    close(roster.run.epoll);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_released_member_wakes_nobody_although_its_pidfd_has_a_duplicate),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
