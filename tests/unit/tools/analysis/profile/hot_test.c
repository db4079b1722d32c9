#include "tools/analysis/profile/hot.h"

#include "tools/jfr_reader/corpus.h"
#include "tools/jfr_reader/hand_made.h"
#include "tools/jfr_reader/read_all.h"

#include <errno.h>
#include <stdio.h>
#include <sys/mman.h>

enum { FRAME_TYPE = 20, CLASS, METHOD, FRAME, STACK, TIMED, COUNTED, LOST, LOSS, USAGE, SETTING };
enum { INTERPRETED, NATIVE };
enum { MAIN, WORK, RUN, READ };
enum { NO_STACK, RECURSIVE, CUT_SHORT, JAVA };

static const char classes[] =
    "(class name=FrameType id=20 simpleType=true(field name=description class=10))"
    "(class name=Class id=21(field name=name class=10))"
    "(class name=Method id=22(field name=type class=21 constantPool=true)"
    "(field name=name class=10))"
    "(class name=Frame id=23(field name=method class=22 constantPool=true)"
    "(field name=type class=20 constantPool=true))"
    "(class name=Stack id=24(field name=truncated class=2)(field name=frames class=23 dimension=1))"
    "(class name=jdk.CPUTimeSample id=25(field name=stackTrace class=24 constantPool=true)"
    "(field name=samplingPeriod class=7(annotation class=11 value=TICKS)))"
    "(class name=jdk.ExecutionSample id=26(field name=stackTrace class=24 constantPool=true))"
    "(class name=jdk.CPUTimeSamplesLost id=27(field name=lostSamples class=6))"
    "(class name=jdk.DataLoss id=28(field name=amount class=7)(field name=total class=7))"
    "(class name=flyrec.CPUTimeUsage id=29"
    "(field name=used class=7(annotation class=11 value=NANOSECONDS))"
    "(field name=recorder class=7(annotation class=11 value=TICKS)))"
    "(class name=jdk.ActiveSetting id=30(field name=id class=7)(field name=name class=10)"
    "(field name=value class=10))";

static void put_names(struct maker *maker, int type, const char *const *names, int count)
{
    begin_pool(maker, type, count);
    for (int key = 0; key < count; key++) {
        put_long(maker, key);
        if (type == METHOD)
            put_long(maker, key >= RUN);
        put_string(maker, JFR_STRING_UTF8, names[key]);
    }
    end_event(maker);
}

static void put_stack(struct maker *maker, int key, const int *methods, int count)
{
    begin_pool(maker, STACK, 1);
    put_long(maker, key);
    put_fixed(maker, key == CUT_SHORT, 1);
    put_int(maker, count);
    for (int i = 0; i < count; i++) {
        put_long(maker, methods[i]);
        put_long(maker, methods[i] == RUN ? INTERPRETED : NATIVE);
    }
    end_event(maker);
}

/* An event of one field or, unless `second` is zero, two. */
static void put_event(struct maker *maker, int type, int64_t first, int64_t second)
{
    begin_event(maker, type);
    put_long(maker, first);
    if (second)
        put_long(maker, second);
    end_event(maker);
}

static void begin_recording(struct maker *maker)
{
    begin_chunk(maker, false);
    put_metadata(maker, classes);
    put_names(maker, FRAME_TYPE, (const char *[]){ "Interpreted", "Native" }, 2);
    put_names(maker, CLASS, (const char *[]){ "libdemo.so", "shop/Cart" }, 2);
    put_names(maker, METHOD, (const char *[]){ "main", "work", "run", "read0" }, 4);
    put_stack(maker, RECURSIVE, (int[]){ WORK, WORK, MAIN }, 3);
    put_stack(maker, CUT_SHORT, (int[]){ MAIN }, 1);
    put_stack(maker, JAVA, (int[]){ READ, RUN }, 2);
}

static void make_timed(struct maker *maker)
{
    begin_recording(maker);
    put_event(maker, COUNTED, JAVA, 0);
    put_event(maker, TIMED, RECURSIVE, 100);
    put_event(maker, TIMED, RECURSIVE, 300);
    put_event(maker, TIMED, CUT_SHORT, 50);
    put_event(maker, TIMED, NO_STACK, 5);
    put_event(maker, COUNTED, JAVA, 0);
    for (int i = 1; i <= 2; i++) {
        put_event(maker, LOST, i, 0);
        put_event(maker, LOSS, 64, 999);
        put_event(maker, USAGE, 500, 10);
    }
    end_chunk(maker);
}

static int read_path(const char *path, struct cpu_profile *profile, struct error *error)
{
    struct input input = { 0 };
    *profile = (struct cpu_profile){ 0 };
    int result = input_add(&input, path, error);
    result = result ? result : cpu_profile_read(profile, &input, error);
    input_free(&input);
    return result;
}

static int read_bytes(const void *bytes, size_t size, struct cpu_profile *profile,
                      struct error *error)
{
    int fd = memfd_create("recording", MFD_CLOEXEC);
    assert_int_equal(write(fd, bytes, size), size);
    char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", fd);
    int result = read_path(path, profile, error);
    close(fd);
    return result;
}

static void assert_function(const struct cpu_function *function, const char *name, uint64_t self_ns,
                            uint64_t total_ns)
{
    assert_string_equal(function->name, name);
    assert_int_equal(function->self_ns, self_ns);
    assert_int_equal(function->total_ns, total_ns);
}

static void weighs_by_period_and_ignores_the_twin_events(void **state)
{
    (void)state;
    struct maker maker;
    make_timed(&maker);
    struct cpu_profile profile;
    assert_int_equal(read_bytes(maker.bytes.data, maker.bytes.size, &profile, &(struct error){ 0 }),
                     0);
    assert_int_equal(profile.samples, 4);
    assert_int_equal(profile.sampled_ns, 910);
    assert_int_equal(profile.truncated_ns, 100);
    assert_int_equal(profile.stackless_ns, 10);
    assert_int_equal(profile.lost_samples, 3);
    assert_int_equal(profile.lost_bytes, 128);
    assert_int_equal(profile.used_ns, 1000);
    assert_int_equal(profile.function_count, 2);
    assert_function(&profile.functions[0], "work", 800, 800);
    assert_function(&profile.functions[1], "main", 100, 900);
    assert_string_equal(profile.functions[0].class_name, "libdemo.so");
    cpu_profile_free(&profile);
    buffer_free(&maker.bytes);
}

static void each_chunk_chooses_its_kind_of_sample(void **state)
{
    (void)state;
    struct maker timed, counted;
    make_timed(&timed);
    begin_recording(&counted);
    put_event(&counted, COUNTED, JAVA, 0);
    put_event(&counted, COUNTED, JAVA, 0);
    put_event(&counted, COUNTED, RECURSIVE, 0);
    begin_event(&counted, SETTING);
    put_long(&counted, COUNTED);
    put_string(&counted, JFR_STRING_UTF8, "period");
    put_string(&counted, JFR_STRING_UTF8, "3 us");
    end_event(&counted);
    end_chunk(&counted);
    buffer_add(&timed.bytes, counted.bytes.data, counted.bytes.size);

    struct cpu_profile profile;
    assert_int_equal(read_bytes(timed.bytes.data, timed.bytes.size, &profile, &(struct error){ 0 }),
                     0);
    assert_int_equal(profile.samples, 7);
    assert_int_equal(profile.function_count, 4);
    assert_function(&profile.functions[0], "shop.Cart.read0", 6000, 6000);
    assert_function(&profile.functions[1], "work", 3800, 3800);
    assert_function(&profile.functions[3], "shop.Cart.run", 0, 6000);
    assert_string_equal(profile.functions[3].class_name, "shop.Cart");
    cpu_profile_free(&profile);
    buffer_free(&timed.bytes);
    buffer_free(&counted.bytes);
}

static void reads_up_to_a_cut_and_fails_if_nothing_is_left(void **state)
{
    (void)state;
    struct maker maker;
    make_timed(&maker);
    struct cpu_profile profile;
    struct error error;
    assert_int_equal(read_bytes(maker.bytes.data, maker.bytes.size - 1, &profile, &error), 0);
    assert_int_equal(profile.sampled_ns, 910);
    cpu_profile_free(&profile);
    assert_int_equal(read_bytes(maker.bytes.data, 100, &profile, &error), -EBADMSG);
    assert_mentions(error.text, "ends before its metadata");
    assert_int_equal(read_path("no such file.jfr", &profile, &error), -ENOENT);
    buffer_free(&maker.bytes);
}

static void times_add_up_even_in_a_corrupt_file(void **state)
{
    (void)state;
    struct maker maker;
    make_timed(&maker);
    struct buffer copy = { 0 };
    for (uint64_t seed = 0; seed < 5000; seed++) {
        buffer_clear(&copy);
        buffer_add(&copy, maker.bytes.data, maker.bytes.size);
        corrupt(copy.data, copy.size, seed);
        struct cpu_profile profile;
        if (read_bytes(copy.data, copy.size, &profile, &(struct error){ 0 }) < 0)
            continue;
        uint64_t sum = profile.stackless_ns;
        for (size_t i = 0; i < profile.function_count; i++)
            sum += profile.functions[i].self_ns;
        assert_true(sum == profile.sampled_ns || profile.sampled_ns == UINT64_MAX);
        cpu_profile_free(&profile);
    }
    buffer_free(&copy);
    buffer_free(&maker.bytes);
}

/* The counts are those of JDK 25's `jfr view hot-methods`. */
static void agrees_with_the_jdk_on_hot_methods(void **state)
{
    (void)state;
    need_corpus();
    const uint64_t period_ns = 10000000;
    struct cpu_profile profile;
    assert_int_equal(read_path(CORPUS_DIR "/jmc-hotmethods.jfr", &profile, &(struct error){ 0 }),
                     0);
    assert_int_equal(profile.samples, 24526);
    assert_string_equal(profile.functions[0].name, "java.lang.Integer.equals");
    assert_int_equal(profile.functions[0].self_ns, 17906 * period_ns);
    assert_string_equal(profile.functions[1].name, "java.util.LinkedList.indexOf");
    assert_int_equal(profile.functions[1].self_ns, 3261 * period_ns);
    cpu_profile_free(&profile);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(weighs_by_period_and_ignores_the_twin_events),
        cmocka_unit_test(each_chunk_chooses_its_kind_of_sample),
        cmocka_unit_test(reads_up_to_a_cut_and_fails_if_nothing_is_left),
        cmocka_unit_test(times_add_up_even_in_a_corrupt_file),
        cmocka_unit_test(agrees_with_the_jdk_on_hot_methods),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
