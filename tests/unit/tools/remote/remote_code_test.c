#include "child.h"
#include "scribe/visit.h"

#include "base/file.h"
#include "tools/remote/remote_code.h"

#include <stdio.h>

/* No process has such a pid, so the maps' names are this test's own. */
#define INNER_PID(number) (100000000 * (number) + getpid())

enum { CODE = 0x500000 };

static char dump_path[64];

static const char *map_of(int number)
{
    static char path[32];
    snprintf(path, sizeof path, "/tmp/perf-%d.map", INNER_PID(number));
    return path;
}

static void list(int number, uintptr_t start, const char *name)
{
    FILE *map = fopen(map_of(number), "a");
    fprintf(map, "%lx 10 %s\n", (unsigned long)start, name);
    fclose(map);
}

static void idle(void)
{
    board->ready++;
    pause();
}

static int start(UNUSED void **state)
{
    start_child(idle, 1);
    return 0;
}

static int clear_away(void **state)
{
    unlink(map_of(1));
    unlink(map_of(2));
    unlink(dump_path);
    return end_child(state);
}

static struct remote_code_spec spec_of(int number)
{
    return (struct remote_code_spec){ child, INNER_PID(number), .user = geteuid() };
}

static struct remote_code *follow(struct remote_code_spec spec)
{
    return remote_code_new(&spec);
}

static const char *known_name(struct remote_code *code, uintptr_t address)
{
    const struct code_blob *blob = code_index_find(remote_code_index(code), address);
    return blob ? code_blob_name(blob) : "";
}

/* As the scribe asks. */
static const char *name_at(struct remote_code *code, uintptr_t address)
{
    remote_code_index(code)->before_naming(remote_code_index(code));
    return known_name(code, address);
}

static void each_process_has_its_own_names(UNUSED void **state)
{
    struct remote_code *first = follow(spec_of(1));
    struct remote_code *second = follow(spec_of(2));
    list(1, CODE, "one");
    list(1, (uintptr_t)idle, "in_a_module");
    list(2, CODE, "two");
    remote_code_poll(first);
    remote_code_poll(second);
    assert_string_equal(known_name(first, CODE), "one");
    assert_string_equal(known_name(first, (uintptr_t)idle), "");
    assert_string_equal(known_name(second, CODE), "two");
    list(1, CODE, "again");
    remote_code_catch_up(first);
    assert_string_equal(known_name(first, CODE), "again");
    remote_code_free(first);
    remote_code_free(second);
    assert_int_equal(access(map_of(1), F_OK), 0);
}

static void an_old_process_is_searched_only_when_a_name_is_needed(UNUSED void **state)
{
    struct remote_code *code = follow(spec_of(1));
    for (int i = 0; i < 100; i++) {
        if (i == 10)
            list(1, CODE, "late");
        remote_code_poll(code);
        remote_code_catch_up(code);
    }
    assert_string_equal(known_name(code, CODE), "");
    assert_string_equal(name_at(code, CODE), "late");
    remote_code_free(code);
}

static void a_child_keeps_what_its_parent_had_at_the_fork(UNUSED void **state)
{
    struct remote_code *parent = follow(spec_of(1));
    struct remote_code *forked = follow(spec_of(2));
    for (uintptr_t i = 0; i < 100; i++)
        list(1, CODE + 16 * i, "inherited");
    assert_int_equal(remote_code_inherit(forked, parent), 0);
    remote_code_free(parent);
    list(2, CODE, "own");
    assert_string_equal(name_at(forked, CODE), "own");
    assert_string_equal(name_at(forked, CODE + 16 * 99), "inherited");
    remote_code_free(forked);
}

static void an_ended_process_is_named_from_the_map_that_it_left(UNUSED void **state)
{
    struct remote_code_spec spec = spec_of(1);
    spec.has_ended = spec.python_map_is_ours = true;
    end_child(NULL);
    list(1, CODE, "py::main:/a.py");
    struct remote_code *code = follow(spec);
    assert_string_equal(name_at(code, CODE), "main (/a.py)");
    remote_code_free(code);
    assert_int_equal(access(map_of(1), F_OK), -1);
}

static void the_scribe_has_the_map_read_when_it_meets_a_bare_address(void **state)
{
    visit_set_up(state);
    struct visit *visit = *state;
    struct remote_code *code = follow(spec_of(1));
    scribe_name_with(visit->scribe, remote_code_index(code), NULL);
    list(1, CODE, "named_on_demand");

    struct extent *extent = visit_open_extent(visit, 1);
    struct stack_record stack = { { sizeof stack + sizeof(raw_frame), .kind = RECORD_STACK },
                                  .frame_count = 1,
                                  .depth = 1 };
    struct sample_record sample = { { sizeof sample, RECORD_SAMPLE,
                                      SAMPLE_AS_CPU_TIME | SAMPLE_WITH_STACK, sizeof *extent / 8 },
                                    ticks_now(),
                                    NS_PER_MS,
                                    NS_PER_MS };
    visit_add_record(extent, &stack, sizeof stack);
    visit_add_record(extent, &(raw_frame){ CODE }, sizeof(raw_frame));
    visit_add_record(extent, &sample, sizeof sample);
    visit_flush(visit);
    assert_true(visit_chunk_has(visit, "named_on_demand"));
    visit_tear_down(state);
    remote_code_free(code);
}

static void what_a_former_program_listed_names_nothing(UNUSED void **state)
{
    list(1, CODE, "stale");
    struct followed_file former = { .owner = &(struct code_owner){ 0 } };
    follow_from_end(&former, map_of(1));
    list(1, CODE + 16, "fresh");
    struct remote_code_spec spec = spec_of(1);
    spec.stale = (struct file_mark){ former.offset, former.tail_hash };
    struct remote_code *code = follow(spec);
    assert_string_equal(name_at(code, CODE), "");
    assert_string_equal(name_at(code, CODE + 16), "fresh");
    remote_code_free(code);
}

static void the_map_of_another_user_is_not_read(UNUSED void **state)
{
    list(1, CODE, "planted");
    struct remote_code *code = follow(spec_of(1));
    remote_code_set_user(code, geteuid() + 1);
    assert_string_equal(name_at(code, CODE), "");
    remote_code_free(code);
}

static void a_jitdump_is_found_by_its_mapping_or_by_its_path(UNUSED void **state)
{
    struct {
        uint32_t header[10], record[4];
        uint64_t load[5];
        char name[8];
    } dump = { { 0x4a695444, 1, 40 }, { 0, 64 }, { 0, 0, CODE, 16 }, "dumped" };
    snprintf(dump_path, sizeof dump_path, "/tmp/jit-%d.dump", INNER_PID(1));
    int fd = open(dump_path, O_RDWR | O_CREAT, 0600);
    assert_int_equal(file_write(fd, &dump, sizeof dump), 0);
    void *mapped = mmap(NULL, 1, PROT_READ, MAP_PRIVATE, fd, 0);
    close(fd);
    start_child(idle, 1);
    munmap(mapped, 1);

    struct remote_code_spec spec = spec_of(1);
    struct remote_code *code = follow(spec);
    assert_string_equal(name_at(code, CODE), "dumped");
    remote_code_free(code);

    spec.has_ended = true;
    code = follow(spec);
    assert_string_equal(name_at(code, CODE), "");
    remote_code_free(code);
}

static void the_compiler_commands_answer_for_it(UNUSED void **state)
{
    struct remote_code *code = follow(spec_of(1));
    struct compiler_view *view = remote_code_view(code);
    list(1, CODE, "listed");
    struct call call = { .line = "function=aggregate", .folder = "/" };
    assert_int_equal(call_split(&call), 0);
    assert_int_equal(compiler_codelist(&call, view), 0);
    assert_non_null(strstr(buffer_text(&call.reply), "1 0 0 listed [0x0000000000500000,"));
    assert_int_equal(compiler_codecache(&call, view), 0);
    assert_non_null(strstr(buffer_text(&call.reply), "total_blobs=1,"));
    assert_int_equal(compiler_analytics(&call, view), 0);
    assert_int_not_equal(compiler_perfmap(&call, view), 0);
    assert_non_null(strstr(buffer_text(&call.reply), "the program itself writes that file"));
    unlink(map_of(1));
    assert_int_equal(compiler_perfmap(&call, view), 0);
    char text[128];
    file_read_text(AT_FDCWD, map_of(1), text, sizeof text);
    assert_string_equal(text, "0x0000000000500000 0x0000000000000010 listed\n");
    call_free(&call);
    remote_code_free(code);
}

#define WITH_CHILD(test) cmocka_unit_test_setup_teardown(test, start, clear_away)

int main(void)
{
    const struct CMUnitTest tests[] = {
        WITH_CHILD(each_process_has_its_own_names),
        WITH_CHILD(an_old_process_is_searched_only_when_a_name_is_needed),
        WITH_CHILD(a_child_keeps_what_its_parent_had_at_the_fork),
        WITH_CHILD(an_ended_process_is_named_from_the_map_that_it_left),
        WITH_CHILD(the_scribe_has_the_map_read_when_it_meets_a_bare_address),
        WITH_CHILD(what_a_former_program_listed_names_nothing),
        WITH_CHILD(the_map_of_another_user_is_not_read),
        cmocka_unit_test_teardown(a_jitdump_is_found_by_its_mapping_or_by_its_path, clear_away),
        WITH_CHILD(the_compiler_commands_answer_for_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
