#include "settings/periodic_timer.h"

#include "base/clock.h"
#include "unit.h"

#define SLACK_NS (100 * NS_PER_MS)

/* How far from one period after `past_ms` of the last second it is due next. */
static int64_t drift_ms(uint64_t period_ns, uint64_t past_ms, uint64_t slack_ns)
{
    uint64_t due_ns = (clock_monotonic_ns() / NS_PER_S - 1) * NS_PER_S + past_ms * NS_PER_MS;
    uint64_t next_ns = UINT64_MAX;
    struct periodic_timer timer = { true, 0, period_ns, due_ns };
    assert_true(periodic_timer_is_due(&timer, 0, slack_ns, &next_ns));
    return (int64_t)(next_ns - due_ns - period_ns) / (int64_t)NS_PER_MS;
}

static void whole_seconds_drift_to_the_nearest_within_the_slack(UNUSED void **state)
{
    assert_int_equal(drift_ms(600 * NS_PER_S, 400, SLACK_NS), -100);
    assert_int_equal(drift_ms(600 * NS_PER_S, 970, SLACK_NS), 30);
    assert_int_equal(drift_ms(600 * NS_PER_S, 0, SLACK_NS), 0);
    assert_int_equal(drift_ms(600 * NS_PER_S, 400, 0), 0);
    assert_int_equal(drift_ms(600500 * NS_PER_MS, 400, SLACK_NS), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = { cmocka_unit_test(
        whole_seconds_drift_to_the_nearest_within_the_slack) };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
