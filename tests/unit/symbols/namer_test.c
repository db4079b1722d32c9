#include "namer_support.h"

#include <sys/auxv.h>

static void names_are_the_same_by_scan_by_index_and_after_relaxing(void **state)
{
    (void)state;
    load(FIXTURES "plain.so");
    uint64_t outer = address_of("outer");
    for (int round = 0; round < 6; round++) {
        assert_string_equal(method_at(address_of("exported") + 1), "exported");
        assert_string_equal(method_at(address_in("hidden_address") + 1), "hidden");
        assert_string_equal(method_at(outer + 1), "inner");
        assert_string_equal(method_at(outer + 2), "outer");
        assert_string_equal(method_at(outer + 4), by_offset(outer + 4));
        assert_string_equal(method_at(address_of("unsized") + 2), "unsized");
        if (round == 3)
            namer_relax(namer);
    }
    assert_null(namer_problem(namer, module));
}

static void names_cxx_functions_without_parameters(void **state)
{
    (void)state;
    load(FIXTURES "cxx.so");
    assert_string_equal(method_at(address_in("total_address")), "shop::Cart<long>::total");
}

static void names_a_stripped_function_after_its_start(void **state)
{
    (void)state;
    load(FIXTURES "stripped.so");
    uint64_t hidden = address_in("hidden_address");
    assert_string_equal(method_at(hidden + 5), by_offset(hidden));
    assert_string_equal(method_at(address_of("exported") + 5), "exported");
    assert_null(namer_problem(namer, module));
}

static void names_exports_of_a_file_without_sections(void **state)
{
    (void)state;
    const char *const hash_styles[] = { FIXTURES "plain.so", FIXTURES "stripped.so" };
    for (size_t i = 0; i < COUNT_OF(hash_styles); i++) {
        load(hash_styles[i]);
        uint64_t exported = address_of("exported");
        uint64_t outer = address_of("outer");
        unload();
        struct buffer bytes = read_whole(LIBRARY);
        BUFFER_ITEMS(&bytes, Elf64_Ehdr)->e_shnum = 0;
        write_whole(LIBRARY, bytes.data, bytes.size);
        buffer_free(&bytes);
        assert_string_equal(method_at(exported), "exported");
        assert_string_equal(method_at(outer + 1), "outer");
    }
}

static void names_plt_stubs(void **state)
{
    (void)state;
    const char *const layouts[] = { FIXTURES "plain.so", FIXTURES "branch_tracking.so" };
    for (size_t i = 0; i < COUNT_OF(layouts); i++) {
        describe(layouts[i]);
        int bytes = 0;
        for (uint64_t address = 0; address < 0x2000; address++)
            bytes += text_equal(method_at(address), "getppid@plt");
        assert_int_equal(bytes, 16);
    }
}

static void follows_a_debuglink_only_to_the_same_build(void **state)
{
    (void)state;
    load(FIXTURES "plain_linked.so");
    uint64_t hidden = address_in("hidden_address");
    copy_file(FIXTURES "rebuilt.so", "plain.debug");
    assert_string_equal(method_at(hidden), by_offset(hidden));

    assert_int_equal(mkdir(".debug", 0700), 0);
    copy_file(FIXTURES "plain.debug", ".debug/plain.debug");
    renew_namer(false);
    assert_string_equal(method_at(hidden), "hidden");
}

static void checks_a_debuglink_by_crc_without_a_build_id(void **state)
{
    (void)state;
    load(FIXTURES "anonymous_linked.so");
    uint64_t hidden = address_in("hidden_address");
    copy_file(FIXTURES "anonymous_rebuilt.so", "anonymous.debug");
    assert_string_equal(method_at(hidden), by_offset(hidden));

    copy_file(FIXTURES "anonymous.debug", "anonymous.debug");
    renew_namer(false);
    assert_string_equal(method_at(hidden), "hidden");
}

static void names_a_missing_module_from_the_debuginfod_cache(void **state)
{
    (void)state;
    load(FIXTURES "plain_linked.so");
    struct buffer path = { 0 };
    for (size_t i = 0; i < module->build_id_size; i++)
        buffer_printf(&path, "%02x", module->build_id[i]);
    assert_int_equal(mkdir(buffer_text(&path), 0700), 0);
    buffer_add_text(&path, "/debuginfo");
    copy_file(FIXTURES "plain.debug", buffer_text(&path));
    buffer_free(&path);

    unlink(LIBRARY);
    assert_string_equal(method_at(address_in("hidden_address")), "hidden");
    assert_null(namer_problem(namer, module));
}

static void names_the_vdso_only_if_it_is_ours(void **state)
{
    (void)state;
    const void *header = (const void *)getauxval(AT_SYSINFO_EHDR);
    library = dlopen("linux-vdso.so.1", RTLD_NOW | RTLD_NOLOAD);
    if (!header || !library)
        skip();
    struct elf_source source = elf_source_of_bytes(header, MIN_PAGE_BYTES);
    describe_source(&source);
    module->flags = MODULE_VDSO;
    text_copy(module->path, PATH_MAX, "linux-vdso.so.1");
    /* x86-64's has each function under libc's name too. */
    const char *name = dlsym(library, "clock_gettime") ? "clock_gettime" : "__kernel_clock_gettime";
    uint64_t address = address_of(name);
    assert_string_equal(method_at(address), name);

    module->build_id[0]++;
    module->fingerprint++;
    assert_true(text_starts_with(method_at(address), "linux-vdso.so.1+0x"));
}

static void a_frame_without_a_module_is_unknown(void **state)
{
    (void)state;
    struct frame_name name;
    namer_name(namer, NULL, 0x1234, &name);
    assert_string_equal(name.class_name, "[unknown]");
    assert_string_equal(name.method, "[unknown]");
}

static void open_libc(void)
{
    library = dlopen("libc.so.6", RTLD_NOW | RTLD_NOLOAD);
    struct link_map *map;
    assert_int_equal(dlinfo(library, RTLD_DI_LINKMAP, &map), 0);
    describe(map->l_name);
}

static void prefers_the_alias_that_users_call(void **state)
{
    (void)state;
    open_libc();
    const char *const names[] = { "malloc",
                                  "free",
                                  "calloc",
                                  "read",
                                  "open",
                                  "puts",
                                  "printf",
                                  "raise",
                                  "fork",
                                  "pthread_mutex_lock",
                                  "__libc_start_main" };
    for (size_t i = 0; i < COUNT_OF(names); i++)
        assert_string_equal(method_at(address_of(names[i])), names[i]);
}

/* nm's lines for libc's exports, and for its debug file where that is installed. */
static struct buffer list_symbols(void)
{
    struct buffer text = { 0 };
    buffer_printf(&text, "nm -SD --without-symbol-versions '%s'; nm -S /usr/lib/debug/.build-id/",
                  module->path);
    for (size_t i = 0; i < module->build_id_size; i++)
        buffer_printf(&text, "%02x%s", module->build_id[i], i ? "" : "/");
    buffer_add_text(&text, ".debug 2>/dev/null");
    FILE *nm = popen(buffer_text(&text), "r"); /* NOLINT(cert-env33-c) */
    buffer_clear(&text);
    for (int c; (c = getc(nm)) != EOF;)
        buffer_add_byte(&text, (uint8_t)c);
    pclose(nm);
    return text;
}

static bool lists(const char *listing, const char *start, const char *name)
{
    size_t length = strlen(name);
    for (const char *line = listing; (line = strstr(line, start)); line++) {
        const char *found = line + strlen("0000000000000000 0000000000000000 T ");
        if (text_starts_with(found, name) && strchr(".@\n", found[length]))
            return true;
    }
    return false;
}

static void agrees_with_nm_on_libc(void **state)
{
    (void)state;
    enum { EVERY = 7, NUMBER = 17 };
    open_libc();
    struct buffer text = list_symbols();
    const char *listing = buffer_text(&text);
    size_t functions = 0;
    for (const char *line = listing; *line; line = strchr(line, '\n') + 1) {
        if (*line != '0' || line[NUMBER] != '0' || !strchr("TtWi", line[NUMBER + NUMBER]) ||
            functions++ % EVERY)
            continue;
        char start[NUMBER + 2];
        text_copy(start, sizeof start, line);
        const char *name = method_at(strtoull(line, NULL, 16));
        if (!lists(listing, start, name))
            fail_msg("nm has no %s at %s", name, start);
    }
    assert_true(functions > 1000);
    buffer_free(&text);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(names_are_the_same_by_scan_by_index_and_after_relaxing),
        SCRATCH_TEST(names_cxx_functions_without_parameters),
        SCRATCH_TEST(names_a_stripped_function_after_its_start),
        SCRATCH_TEST(names_exports_of_a_file_without_sections),
        SCRATCH_TEST(names_plt_stubs),
        SCRATCH_TEST(follows_a_debuglink_only_to_the_same_build),
        SCRATCH_TEST(checks_a_debuglink_by_crc_without_a_build_id),
        SCRATCH_TEST(names_a_missing_module_from_the_debuginfod_cache),
        SCRATCH_TEST(names_the_vdso_only_if_it_is_ours),
        SCRATCH_TEST(a_frame_without_a_module_is_unknown),
        SCRATCH_TEST(prefers_the_alias_that_users_call),
        SCRATCH_TEST(agrees_with_nm_on_libc),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
