#include "tools/jfr_reader/corpus.h"
#include "tools/jfr_reader/read_all.h"

#include "base/text.h"

#include <errno.h>
#include <float.h>
#include <stdio.h>
#include <zlib.h>

/* Adds a recording to `out`, unpacked if it is gzip. */
static void load(struct buffer *out, const char *name)
{
    struct buffer path = { 0 };
    buffer_printf(&path, "%s/%s", CORPUS_DIR, name);
    gzFile file = gzopen(buffer_text(&path), "rb");
    assert_non_null(file);
    for (int size; (size = gzread(file, buffer_reserve(out, MIB), MIB)) > 0;)
        out->size += (size_t)size;
    assert_int_equal(gzclose(file), Z_OK);
    buffer_free(&path);
}

static void check_listed_file(char *row)
{
    enum { NAME, VERSION = 5, CHUNKS = 7, EVENTS, COLUMNS };
    const char *columns[COLUMNS];
    for (int i = 0; i < COLUMNS; i++)
        columns[i] = strsep(&row, "\t");
    struct buffer bytes = { 0 };
    load(&bytes, columns[NAME]);
    struct reading reading = read_all(bytes.data, bytes.size);
    buffer_free(&bytes);
    if (text_equal(columns[VERSION], "0.9")) {
        assert_int_equal(reading.opened, -ENOTSUP);
        assert_mentions(reading.first_warning, "format 0.9");
        return;
    }
    /* The tool that stripped this one damaged its checkpoints; the JDK cannot read it. */
    bool damaged = text_equal(columns[NAME], "jafar-dd-stripped-MA.jfr");
    if (reading.chunks != strtoul(columns[CHUNKS], NULL, 10) ||
        reading.events != strtoul(columns[EVENTS], NULL, 10) || (reading.warnings > 0) != damaged)
        fail_msg("%s: %zu chunks, %zu events; %s", columns[NAME], reading.chunks, reading.events,
                 reading.first_warning);
}

static void every_file_gives_its_listed_count(void **state)
{
    (void)state;
    need_corpus();
    FILE *list = fopen(CORPUS_DIR "/SOURCES.tsv", "re");
    assert_non_null(list);
    size_t files = 0;
    for (char row[4096]; fgets(row, sizeof row, list);) {
        if (memmem(row, strcspn(row, "\t"), ".jfr", 4)) {
            check_listed_file(row);
            files++;
        }
    }
    fclose(list);
    assert_true(files > 0);
}

/* The expected values in this test and the next are what JDK 25's `jfr print` shows. */
static void reads_the_values_of_a_jdk_event(void **state)
{
    (void)state;
    need_corpus();
    struct buffer bytes = { 0 };
    load(&bytes, "analytics-data-types.jfr");
    struct opened opened;
    struct jfr_value event = open_first(&opened, &bytes, "test.DataTypes");
    assert_int_equal(jfr_nanoseconds(member(event, "startTime")), 1640707809724297956);
    assert_int_equal(jfr_nanoseconds(member(event, "duration")), 6773);
    assert_int_equal(jfr_integer(member(event, "someBoolean")), true);
    assert_int_equal(jfr_integer(member(event, "someChar")), 'X');
    assert_int_equal(jfr_integer(member(event, "someByte")), INT8_MAX);
    assert_int_equal(jfr_integer(member(event, "someShort")), INT16_MAX);
    assert_int_equal(jfr_integer(member(event, "someInt")), INT32_MAX);
    assert_int_equal(jfr_integer(member(event, "someLong")), INT64_MAX);
    assert_true(jfr_real(member(event, "someFloat")) == FLT_MAX);
    assert_true(jfr_real(member(event, "someDouble")) == DBL_MAX);
    assert_text(member(event, "someString"), "SQL rockz");

    struct jfr_value stack = member(event, "stackTrace");
    struct jfr_stack_fields fields = jfr_stack_fields_of(stack.field);
    struct jfr_items frames = jfr_frames_of(&fields, stack);
    struct jfr_frame frame;
    assert_true(jfr_is_truncated(&fields, stack));
    assert_true(jfr_next_frame(&fields, &frames, &frame));
    assert_text(jfr_method_of(&fields, frame.method).name, "setupTodos");
    assert_text(jfr_get_named(jfr_resolve(frame.method), "descriptor"), "()V");
    assert_int_equal(frame.line, 45);
    assert_true(jfr_next_frame(&fields, &frames, &frame));
    assert_text(jfr_method_of(&fields, frame.method).class_name,
                "jdk/internal/reflect/NativeMethodAccessorImpl");
    assert_text(frame.type, "Native");
    assert_int_equal(frame.line, -1);
    jfr_chunk_close(&opened.chunk);
    buffer_free(&bytes);
}

static void reads_a_sample_of_a_native_program(void **state)
{
    (void)state;
    need_corpus();
    struct buffer bytes = { 0 };
    load(&bytes, "rustagent-test.jfr");
    struct opened opened;
    struct jfr_value event = open_first(&opened, &bytes, "jdk.ExecutionSample");
    assert_int_equal(jfr_nanoseconds(member(event, "startTime")) / 1000000 % 60000, 15673);
    assert_text(member(event, "state"), "STATE_DEFAULT");

    struct jfr_value sampled = member(event, "sampledThread");
    struct jfr_thread_fields thread_fields = jfr_thread_fields_of(sampled.field);
    struct jfr_thread thread = jfr_thread_of(&thread_fields, sampled);
    assert_text(thread.os_name, "tokio-runtime-w");
    assert_int_equal(thread.os_id, 1879);

    struct jfr_value stack = member(event, "stackTrace");
    struct jfr_stack_fields fields = jfr_stack_fields_of(stack.field);
    struct jfr_items frames = jfr_frames_of(&fields, stack);
    struct jfr_frame frame;
    assert_true(jfr_next_frame(&fields, &frames, &frame));
    struct jfr_method method = jfr_method_of(&fields, frame.method);
    assert_text(method.class_name, "simple");
    assert_text(method.name, "tokio::runtime::time::next_wake_time");
    jfr_chunk_close(&opened.chunk);
    buffer_free(&bytes);
}

static const char *const small_files[] = {
    "jmc-9u0.jfr",
    "jmc-pid1.jfr",
    "analytics-data-types.jfr",
    "rustagent-test.jfr",
};

static void joined_files_give_the_sum_of_their_parts(void **state)
{
    (void)state;
    need_corpus();
    struct buffer bytes = { 0 };
    struct reading sum = { 0 };
    for (size_t i = 0; i < COUNT_OF(small_files); i++) {
        size_t start = bytes.size;
        load(&bytes, small_files[i]);
        struct reading part = read_all(bytes.data + start, bytes.size - start);
        sum.events += part.events;
        sum.digest += part.digest;
    }
    struct reading joined = read_all(bytes.data, bytes.size);
    assert_int_equal(joined.events, sum.events);
    assert_int_equal(joined.digest, sum.digest);
    assert_int_equal(joined.warnings, 0);
    buffer_free(&bytes);
}

/* This file was flushed often, so it is full of copies of its header. */
static void a_cut_chunk_stays_one_chunk_and_keeps_its_events(void **state)
{
    (void)state;
    need_corpus();
    enum { CUTS = 40 };
    struct buffer bytes = { 0 };
    load(&bytes, "jmc-jdk21.jfr");
    size_t whole = read_all(bytes.data, bytes.size).events;
    size_t saved = 0;
    for (size_t i = 1; i <= CUTS; i++) {
        struct reading cut = read_all(bytes.data, bytes.size * i / CUTS - 1);
        assert_int_equal(cut.chunks + cut.skipped_spans, 1);
        assert_mentions(cut.first_warning, cut.chunks ? "is cut" : "ends before its metadata");
        assert_true(cut.events >= saved);
        saved = cut.events;
    }
    assert_in_range(saved, whole - 1, whole);
    buffer_free(&bytes);
}

static void survives_corruption_of_real_files(void **state)
{
    (void)state;
    need_corpus();
    for (size_t i = 0; i < COUNT_OF(small_files); i++) {
        struct buffer bytes = { 0 };
        size_t noticed = 0;
        for (uint64_t seed = 0; seed < 150; seed++) {
            buffer_clear(&bytes);
            load(&bytes, small_files[i]);
            corrupt(bytes.data, bytes.size, seed);
            noticed += read_all(bytes.data, bytes.size).warnings > 0;
        }
        assert_true(noticed > 0);
        buffer_free(&bytes);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_file_gives_its_listed_count),
        cmocka_unit_test(reads_the_values_of_a_jdk_event),
        cmocka_unit_test(reads_a_sample_of_a_native_program),
        cmocka_unit_test(joined_files_give_the_sum_of_their_parts),
        cmocka_unit_test(a_cut_chunk_stays_one_chunk_and_keeps_its_events),
        cmocka_unit_test(survives_corruption_of_real_files),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
