#include "unit.h"

#include "base/clock.h"
#include "tools/outside/sampled_process.h"

#include <unistd.h>

#define PERIOD_NS NS_PER_MS

enum { PERIODS = 40 };

static struct spool spool;
static struct sampling sampling;
static struct sampled_process process;

static int watch_self(UNUSED void **state)
{
    sampling = (struct sampling){ .period_ns = PERIOD_NS };
    process = (struct sampled_process){ getpid(), &sampling, .spool = &spool };
    assert_int_equal(spool_create(&spool, -1, MIB), 0);
    spool_control(&spool)->settings.sample_period_ns = PERIOD_NS;
    sampled_process_begin(&process, false);
    return 0;
}

static int stop_watching(UNUSED void **state)
{
    sampled_process_end(&process);
    spool_close(&spool);
    return 0;
}

static void work(void)
{
    uint64_t end_ns = clock_cpu_ns(CLOCK_THREAD_CPUTIME_ID) + PERIODS * PERIOD_NS;
    while (clock_cpu_ns(CLOCK_THREAD_CPUTIME_ID) < end_ns)
        continue;
}

static void see_samples(uint64_t time_ns)
{
    struct observation sample = { SAW_SAMPLE, getpid(), getpid(), time_ns, .amount = PERIOD_NS };
    for (int i = 0; i < PERIODS; i++)
        sampled_process_see(&process, &sample, NULL);
}

static void later_samples_take_the_time_that_had_none(UNUSED void **state)
{
    work();
    sampled_process_balance(&process);
    see_samples(clock_monotonic_ns());
    assert_int_equal(sampling.sampled_ns, PERIODS * PERIOD_NS * 3 / 2);
}

static void samples_that_are_read_after_the_clock_count_once(UNUSED void **state)
{
    work();
    uint64_t taken_ns = clock_monotonic_ns();
    sampled_process_balance(&process);
    see_samples(taken_ns);
    assert_int_equal(sampling.sampled_ns, PERIODS * PERIOD_NS);
    see_samples(clock_monotonic_ns());
    assert_in_range(sampling.sampled_ns / PERIOD_NS, 2 * PERIODS, 2 * PERIODS + PERIODS / 4);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(later_samples_take_the_time_that_had_none, watch_self,
                                        stop_watching),
        cmocka_unit_test_setup_teardown(samples_that_are_read_after_the_clock_count_once,
                                        watch_self, stop_watching),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
