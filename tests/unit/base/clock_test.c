#include "base/clock.h"

#include "unit.h"

#define OFFSET_NS (1000 * NS_PER_S)

static uint64_t now_ns;
static int readings_until_pause;

/* In place of libc's. The thread loses the processor once, between two readings. */
int clock_gettime(clockid_t clock, struct timespec *time) // NOLINT(readability-inconsistent-*)
{
    now_ns += readings_until_pause-- ? 30 : 5 * NS_PER_MS;
    *time = timespec_from_ns(now_ns + (clock == CLOCK_REALTIME ? OFFSET_NS : 0));
    return 0;
}

static void a_pause_between_the_readings_does_not_shift_the_wall_clock(UNUSED void **state)
{
    for (int readings = 0; readings < 6; readings++) {
        readings_until_pause = readings;
        assert_in_range(clock_wall_offset_ns(), OFFSET_NS - NS_PER_US, OFFSET_NS + NS_PER_US);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_pause_between_the_readings_does_not_shift_the_wall_clock),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
