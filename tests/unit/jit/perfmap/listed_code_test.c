#include "jit/perfmap/listed_code.h"

#include "unit.h"
#include "unwind/code_index.h"

enum { BASE = 0x100000 };

static struct code_registry registry = { &own_code, .table = ONLY_IMPLICIT_HEAP };
static struct code_owner owner = { .registry = &registry };
static struct code_listing listing = { &owner, .source = "map" };

static void list(uint64_t start, uint64_t length)
{
    listed_code_add(&listing, &(struct listed_code){ start, length, "JS:a", .name_size = 4 });
}

static const char *compiler_at(uintptr_t address)
{
    return code_blob_compiler(code_index_find(&own_code, address));
}

static void code_from_elsewhere_is_never_replaced(UNUSED void **state)
{
    assert_int_equal(code_add(&registry,
                              FLYREC_CODE_SPEC(.start = (void *)BASE, .length = 0x100,
                                               .name = "own", .guest_name = "", .compiler = "api"),
                              NULL),
                     0);
    list(BASE + 0x100, 0x100);
    list(BASE, 0x200);
    assert_string_equal(compiler_at(BASE), "api");
    assert_string_equal(compiler_at(BASE + 0x100), "map");

    listed_code_move(&listing, BASE + 0x100, BASE - 0x40);
    assert_string_equal(compiler_at(BASE), "api");
}

int main(void)
{
    const struct CMUnitTest tests[] = { cmocka_unit_test(code_from_elsewhere_is_never_replaced) };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
