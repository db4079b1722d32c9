#include "tools/remote/mappings.h"

#include "base/hash.h"
#include "unit.h"

enum { PAGES = 64, PAGE = 4096 };

static void a_mapping_takes_the_place_of_what_it_overlaps(void **state)
{
    (void)state;
    struct mappings mappings = { 0 };
    uint64_t inodes[PAGES] = { 0 };
    uint64_t offsets[PAGES] = { 0 };
    for (uint64_t round = 1; round < 200; round++) {
        uint64_t first = 1 + hash_pair(round, 1) % (PAGES - 1);
        uint64_t end = MIN(first + 1 + hash_pair(round, 2) % 9, PAGES);
        mappings_add(&mappings,
                     (struct mapped_file){
                         .start = first * PAGE, .end = end * PAGE, .inode = round, .path = "/a" });
        for (uint64_t page = first; page < end; page++) {
            inodes[page] = round;
            offsets[page] = (page - first) * PAGE;
        }
        for (uint64_t page = 1; page < PAGES; page++) {
            struct module_gap bounds;
            const struct mapped_file *found = mappings_find(&mappings, page * PAGE, &bounds);
            assert_int_equal(found ? found->inode : 0, inodes[page]);
            assert_int_equal(found ? found->offset + page * PAGE - found->start : 0, offsets[page]);
            assert_in_range(page * PAGE, bounds.start, bounds.end - 1);
        }
    }
    mappings_free(&mappings);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_mapping_takes_the_place_of_what_it_overlaps),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
