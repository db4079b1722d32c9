#include "unit.h"

#include "elf/program.h"
#include "tools/launcher/program_check.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#define SCRATCH FIXTURES "scratch"

static void assert_refused(const char *path, const char *kind)
{
    struct error error;
    assert_int_equal(program_check(path, &error), -ENOTSUP);
    assert_non_null(strstr(error.text, path));
    if (!strstr(error.text, kind))
        fail_msg("no \"%s\" in: %s", kind, error.text);
}

/* Makes SCRATCH a copy of `original`, if there is one, with `bytes` written at `offset`. */
static const char *make_file(const char *original, off_t offset, const char *bytes)
{
    unlink(SCRATCH);
    int fd = open(SCRATCH, O_WRONLY | O_CREAT, 0755);
    if (original) {
        int from = open(original, O_RDONLY);
        assert_true(sendfile(fd, from, NULL, MIB) > 0);
        close(from);
    }
    assert_int_equal(pwrite(fd, bytes, strlen(bytes), offset), strlen(bytes));
    close(fd);
    return SCRATCH;
}

static void dynamic_programs_and_the_loader_pass(void **state)
{
    (void)state;
    assert_int_equal(program_check(FIXTURES "dynamic", NULL), 0);
    assert_int_equal(program_check(LOADER, NULL), 0);
}

static void programs_that_are_recorded_from_outside_pass(void **state)
{
    (void)state;
    assert_int_equal(program_check(FIXTURES "static", NULL), 0);
    assert_int_equal(program_check(FIXTURES "static_pie", NULL), 0);
    assert_int_equal(program_check(FIXTURES "go", NULL), 0);
}

static void assert_runs_unrecorded(const char *path, enum program_obstacle obstacle)
{
    struct program program = { 0 };
    program_examine(AT_FDCWD, path, &program);
    assert_int_equal(program.obstacle, obstacle);
    assert_true(program_rejects_preload(&program));
    assert_int_equal(program_check(path, NULL), 0);
}

static void knows_the_kinds_whose_loader_would_refuse_the_library(void **state)
{
    (void)state;
    assert_runs_unrecorded(FIXTURES "musl", PROGRAM_MUSL);
    assert_runs_unrecorded(make_file(FIXTURES "dynamic", EI_CLASS, "\1"), PROGRAM_32_BIT);
    assert_runs_unrecorded(make_file(FIXTURES "dynamic", offsetof(Elf64_Ehdr, e_machine), "\xf3"),
                           PROGRAM_FOREIGN);
}

static void judges_a_script_by_its_interpreter(void **state)
{
    (void)state;
    assert_int_equal(chdir(FIXTURES), 0);
    assert_int_equal(program_check(make_file(NULL, 0, "#!dynamic\n"), NULL), 0);
    struct program program = { 0 };
    program_examine(AT_FDCWD, make_file(NULL, 0, "#! static -x\n"), &program);
    assert_int_equal(program.obstacle, PROGRAM_STATIC);
    assert_string_equal(program.interpreter, "static");
    assert_int_equal(program_check(make_file(NULL, 0, "#!scratch"), NULL), 0);
}

static void leaves_to_exec_what_it_cannot_judge(void **state)
{
    (void)state;
    assert_int_equal(program_check(make_file(NULL, 0, "echo hello\n"), NULL), 0);
    assert_int_equal(program_check(make_file(NULL, 0, ""), NULL), 0);
    assert_int_equal(program_check(make_file(NULL, 0, ELFMAG), NULL), 0);
    assert_int_equal(program_check(FIXTURES "absent", NULL), 0);
    assert_int_equal(program_check(FIXTURES, NULL), 0);
}

static void set_id_matters_only_if_it_changes_the_user(void **state)
{
    (void)state;
    make_file(FIXTURES "dynamic", 0, "");
    assert_int_equal(chmod(SCRATCH, S_ISUID | 0700), 0);
    assert_int_equal(program_check(SCRATCH, NULL), 0);

    struct statvfs mount;
    assert_int_equal(statvfs(SCRATCH, &mount), 0);
    if ((mount.f_flag & ST_NOSUID) || prctl(PR_GET_NO_NEW_PRIVS, 0, 0, 0, 0) == 1 ||
        chown(SCRATCH, getuid() + 1, getgid() + 1) != 0)
        skip();
    assert_int_equal(chmod(SCRATCH, S_ISUID | 0700), 0);
    assert_refused(SCRATCH, "set-user-id");
    assert_int_equal(chmod(SCRATCH, S_ISGID | 0710), 0);
    assert_refused(SCRATCH, "set-group-id");
}

static int remove_scratch(void **state)
{
    (void)state;
    return unlink(SCRATCH);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(dynamic_programs_and_the_loader_pass),
        cmocka_unit_test(programs_that_are_recorded_from_outside_pass),
        cmocka_unit_test(knows_the_kinds_whose_loader_would_refuse_the_library),
        cmocka_unit_test(judges_a_script_by_its_interpreter),
        cmocka_unit_test(leaves_to_exec_what_it_cannot_judge),
        cmocka_unit_test(set_id_matters_only_if_it_changes_the_user),
    };
    return cmocka_run_group_tests(tests, NULL, remove_scratch);
}
