#include "unit.h"

#include "base/hash.h"
#include "elf/cfi.h"

#include <stdlib.h>

enum { FUNCTION = 0x100, FUNCTION_BYTES = 0x20 };

/* clang-format off */
static const uint8_t sections[] = {
    /* The header, with one row. */
    1, 0x1b, 0x03, 0x3b,  16, 0, 0, 0,  1, 0, 0, 0,  0, 1, 0, 0,  42, 0, 0, 0,
    /* At 20, the CIE: CFA = sp + 8, return address at CFA - 8. */
    18, 0, 0, 0,  0, 0, 0, 0,  1, 'z', 'R', 0,  1, 0x78, CFI_PC,  1, 0x1b,  0x0c, CFI_SP, 8,  0x80 | CFI_PC, 1,
    /* At 42, the FDE. */
    25, 0, 0, 0,  26, 0, 0, 0,  FUNCTION - 50, 0, 0, 0,  FUNCTION_BYTES, 0, 0, 0,  0,
    0x41, 0x0e, 16, 0x80 | CFI_FP, 2,   /* +1: the frame pointer is pushed. */
    0x48, 0x0a, 0x0e, 8, 0xc0 | CFI_FP, /* +9: remember; an early return has popped it. */
    0x41, 0x0b,                         /* +10: restore. */
};
/* clang-format on */

static enum cfi_status find(const uint8_t *bytes, size_t size, uint64_t at, struct cfi_rule *rule)
{
    return cfi_find_rule(&(struct cfi_tables){ .bytes = bytes, .size = size }, at, rule);
}

static void follows_prologue_and_remembered_state(void **state)
{
    (void)state;
    for (unsigned at = 0; at < FUNCTION_BYTES; at++) {
        struct cfi_rule rule;
        bool is_pushed = at != 0 && at != 9;
        assert_int_equal(find(sections, sizeof sections, FUNCTION + at, &rule), CFI_FOUND);
        assert_int_equal(rule.cfa.base, CFI_SP);
        assert_int_equal(rule.cfa.offset, is_pushed ? 16 : 8);
        assert_int_equal(rule.fp.how, is_pushed ? CFI_AT_CFA : CFI_SAME);
    }
}

static void has_no_entry_outside_function(void **state)
{
    (void)state;
    struct cfi_rule rule;
    assert_int_equal(find(sections, sizeof sections, FUNCTION - 1, &rule), CFI_NO_ENTRY);
    assert_int_equal(find(sections, sizeof sections, FUNCTION + FUNCTION_BYTES, &rule),
                     CFI_NO_ENTRY);
}

static void refuses_a_long_augmentation(void **state)
{
    (void)state;
    enum { LETTERS_AT = 31, MORE = 100 };
    uint8_t longer[sizeof sections + MORE];
    memset(longer, 'S', sizeof longer);
    memcpy(longer, sections, LETTERS_AT);
    memcpy(longer + LETTERS_AT + MORE, sections + LETTERS_AT, sizeof sections - LETTERS_AT);
    /* The header's row, the CIE's length, and the FDE's distances to the CIE and to its code. */
    longer[16] += MORE;
    longer[20] += MORE;
    longer[46 + MORE] += MORE;
    longer[50 + MORE] -= MORE;
    struct cfi_rule rule;
    assert_int_not_equal(find(longer, sizeof longer, FUNCTION, &rule), CFI_FOUND);
}

static void refuses_cut_tables(void **state)
{
    (void)state;
    struct cfi_rule rule;
    for (size_t size = 0; size < sizeof sections; size++)
        assert_int_not_equal(find(sections, size, FUNCTION, &rule), CFI_FOUND);
}

static void damage_gives_no_rule_or_valid_one(void **state)
{
    (void)state;
    uint8_t *copy = malloc(sizeof sections); /* So that a sanitizer guards both ends. */
    for (uint64_t seed = 0; seed < 200000; seed++) {
        memcpy(copy, sections, sizeof sections);
        for (uint64_t i = 0; i <= seed % 4; i++)
            copy[hash_pair(seed, i) % sizeof sections] = (uint8_t)(hash_pair(seed, i) >> 32);
        struct cfi_rule rule;
        if (find(copy, sizeof sections, FUNCTION + 20, &rule) == CFI_FOUND)
            assert_true(rule.cfa.base < CFI_REGISTERS || rule.pc.how == CFI_UNDEFINED);
    }
    free(copy);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(follows_prologue_and_remembered_state),
        cmocka_unit_test(has_no_entry_outside_function),
        cmocka_unit_test(refuses_a_long_augmentation),
        cmocka_unit_test(refuses_cut_tables),
        cmocka_unit_test(damage_gives_no_rule_or_valid_one),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
