#include "base/buffer.h"
#include "base/dict.h"
#include "base/map.h"
#include "base/sort.h"
#include "unit.h"

#include <stdlib.h>

static void buffer_formats_text_of_any_length(void **state)
{
    (void)state;
    for (int width = 1; width < 400; width++) {
        struct buffer buffer = { 0 };
        buffer_add_text(&buffer, "<");
        buffer_printf(&buffer, "%*d>", width, 7);
        assert_int_equal(buffer.size, width + 2);
        assert_string_equal(buffer_text(&buffer) + width, "7>");
        buffer_free(&buffer);
    }
}

static void buffer_keeps_its_contents_when_it_cannot_grow(void **state)
{
    (void)state;
    struct buffer buffer = { 0 };
    buffer_add_text(&buffer, "kept");
    assert_null(buffer_reserve(&buffer, SIZE_MAX));
    assert_true(buffer.failed);
    assert_string_equal(buffer_text(&buffer), "kept");
    buffer_clear(&buffer);
    assert_false(buffer.failed);
    assert_string_equal(buffer_text(&buffer), "");
    buffer_free(&buffer);
}

static void arena_objects_are_zeroed_aligned_and_never_move(void **state)
{
    (void)state;
    struct arena arena = { 0 };
    const char *first = arena_copy(&arena, "first and more", 5);
    for (size_t size = 1; size < MIB; size += 1 + size / 4) {
        uint8_t *object = arena_alloc(&arena, size);
        assert_int_equal((uintptr_t)object % 8, 0);
        assert_int_equal(object[0] | object[size - 1], 0);
        memset(object, 0xff, size);
    }
    assert_string_equal(first, "first");
    assert_true(arena.footprint > MIB);
    arena_free(&arena);
}

static void map_finds_and_replaces_values_as_it_grows(void **state)
{
    (void)state;
    struct map map = { 0 };
    assert_int_equal(map_get(&map, 0), 0);
    for (uint64_t i = 0; i < 5000; i++)
        assert_true(map_put(&map, i << 32, i + 1));
    assert_true(map_put(&map, 0, 99));
    assert_int_equal(map.count, 5000);
    assert_int_equal(map_get(&map, 0), 99);
    for (uint64_t i = 1; i < 5000; i++) {
        assert_int_equal(map_get(&map, i << 32), i + 1);
        assert_int_equal(map_get(&map, i), 0);
    }
    map_free(&map);
}

static void map_finds_the_rest_after_each_removal(void **state)
{
    (void)state;
    enum { COUNT = 300 };
    struct map map = { 0 };
    map_remove(&map, 1);
    for (uint64_t i = 0; i < COUNT; i++)
        assert_true(map_put(&map, i, i + 1));
    for (uint64_t gone = 0; gone < COUNT; gone++) {
        map_remove(&map, gone);
        map_remove(&map, gone);
        assert_int_equal(map.count, COUNT - gone - 1);
        for (uint64_t i = 0; i < COUNT; i++)
            assert_int_equal(map_get(&map, i), i > gone ? i + 1 : 0);
    }
    map_free(&map);
}

static void dict_keeps_one_entry_per_key_in_the_order_of_adding(void **state)
{
    (void)state;
    struct dict dict = { 0 };
    for (int round = 0; round < 2; round++)
        for (uint32_t key = 0; key < 5000; key++)
            dict_intern(&dict, &key, sizeof key)->value += key;
    uint32_t key = 0;
    for (const struct dict_entry *entry = dict.first; entry; entry = entry->next, key++) {
        assert_ptr_equal(dict_find(&dict, &key, sizeof key), entry);
        assert_int_equal(entry->value, 2 * key);
    }
    assert_int_equal(key, 5000);
    assert_null(dict_find(&dict, &key, sizeof key));
    dict_free(&dict);
}

static void dict_tells_keys_apart_by_their_length(void **state)
{
    (void)state;
    static const char zeros[40];
    struct dict dict = { 0 };
    for (size_t size = 0; size < sizeof zeros; size++)
        assert_int_equal(dict_intern(&dict, zeros, size)->size, size);
    assert_int_equal(dict.count, sizeof zeros);
    dict_free(&dict);
}

enum { ITEM_SIZE = 3 };

static int compare_items(const void *a, const void *b)
{
    return memcmp(a, b, ITEM_SIZE);
}

static void sort_agrees_with_qsort(void **state)
{
    (void)state;
    uint8_t ours[100 * ITEM_SIZE];
    uint8_t theirs[sizeof ours];
    for (size_t count = 0; count <= sizeof ours / ITEM_SIZE; count++) {
        for (size_t at = 0; at < sizeof ours; at++)
            ours[at] = theirs[at] = hash_pair(count, at) % 4;
        sort_items(ours, count, ITEM_SIZE, compare_items);
        qsort(theirs, count, ITEM_SIZE, compare_items);
        assert_memory_equal(ours, theirs, sizeof ours);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(buffer_formats_text_of_any_length),
        cmocka_unit_test(buffer_keeps_its_contents_when_it_cannot_grow),
        cmocka_unit_test(arena_objects_are_zeroed_aligned_and_never_move),
        cmocka_unit_test(map_finds_and_replaces_values_as_it_grows),
        cmocka_unit_test(map_finds_the_rest_after_each_removal),
        cmocka_unit_test(dict_keeps_one_entry_per_key_in_the_order_of_adding),
        cmocka_unit_test(dict_tells_keys_apart_by_their_length),
        cmocka_unit_test(sort_agrees_with_qsort),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
