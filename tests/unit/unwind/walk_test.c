#include "unit.h"

#include "base/hash.h"
#include "base/sys.h"
#include "unwind/memo.h"
#include "unwind/modules.h"
#include "unwind/walk.h"

#include <dlfcn.h>
#include <execinfo.h>
#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>
#include <ucontext.h>

enum { DEPTH = 256 };

static _Thread_local struct walk_thread thread;
static struct walk_memo memo;
static uint32_t capacity = DEPTH;
static unsigned announcements;

static struct {
    struct walk_result walk;
    raw_frame frames[DEPTH];
    void *expected[DEPTH];
    uint32_t expected_count;
    bool memo_matched;
} last;

static NOINLINE int capture(void)
{
    struct registers here = registers_here();
    last.memo_matched = walk_memo_matches(&thread, &memo, &here);
    last.walk = walk_stack(&thread, &here, false, last.frames, capacity, &memo, NULL);
    last.expected_count = (uint32_t)backtrace(last.expected, DEPTH);
    return 0;
}

/* From the root down, since the two were called from different places in capture(). */
static void assert_agrees_with_backtrace(void)
{
    assert_int_equal(last.walk.end, WALK_ROOT);
    assert_in_range(last.expected_count - last.walk.count, 0, 1); /* A sanitizer adds its own. */
    for (uint32_t i = 1; i < last.walk.count; i++) {
        raw_frame frame = last.frames[last.walk.count - i];
        uintptr_t bias;
        assert_true(modules_locate(frame_module(frame), &bias));
        uintptr_t address = bias + frame_address(frame) + !(frame & FRAME_INTERRUPTED);
        /* AArch64's signal trampoline has its first address, since no call comes before it. */
        address -= CPU_HAS_LINK_REGISTER && address % 4 == 1 &&
                   *(const uint32_t *)(address - 1) == 0xd2801168;
        assert_int_equal(address, (uintptr_t)last.expected[last.expected_count - i]);
    }
}

static NOINLINE void recurse(unsigned depth) /* NOLINT(misc-no-recursion) */
{
    if (depth)
        recurse(depth - 1);
    else
        capture();
    __asm__ volatile("");
}

static void *recurse_on_thread(void *unused)
{
    recurse(20);
    return unused;
}

static void reaches_root_of_each_thread(void **state)
{
    recurse(20);
    assert_agrees_with_backtrace();
    pthread_t other;
    assert_int_equal(pthread_create(&other, NULL, recurse_on_thread, state), 0);
    pthread_join(other, NULL);
    assert_agrees_with_backtrace();
}

static void is_too_deep_only_when_frames_are_left(void **state)
{
    (void)state;
    for (volatile int round = 0; round < 3; round++) {
        recurse(5);
        assert_int_equal(last.walk.end, round < 2 ? WALK_ROOT : WALK_TOO_DEEP);
        capacity = round < 2 ? last.walk.count - (uint32_t)round : DEPTH;
    }
}

static void on_signal(int signo)
{
    recurse((unsigned)signo);
}

static void continues_from_alternate_stack_into_interrupted_code(void **state)
{
    (void)state;
    static char stack[256 * KIB];
    stack_t before;
    sigaltstack(&(stack_t){ .ss_sp = stack, .ss_size = sizeof stack }, &before);
    sigaction(SIGUSR1, &(struct sigaction){ .sa_handler = on_signal, .sa_flags = SA_ONSTACK },
              NULL);
    raise(SIGUSR1);
    sigaltstack(&before, NULL);
    assert_agrees_with_backtrace();
    assert_int_equal(memo.pc, 0);
}

static void run_fiber(void)
{
    recurse(3);
}

static void fiber_has_root(void **state)
{
    (void)state;
    static char stack[256 * KIB];
    static ucontext_t fiber, dir;
    getcontext(&fiber);
    fiber.uc_stack = (stack_t){ .ss_sp = stack, .ss_size = sizeof stack };
    fiber.uc_link = &dir;
    makecontext(&fiber, run_fiber, 0);
    swapcontext(&dir, &fiber);
    assert_int_equal(last.walk.end, WALK_ROOT);
    assert_in_range(last.walk.count, 6, 7);
}

static void memo_matches_only_same_stack(void **state)
{
    (void)state;
    for (volatile int round = 0; round < 2; round++)
        recurse(30);
    assert_true(last.memo_matched);
    recurse(30); /* As deep, but from another line. */
    assert_false(last.memo_matched);
    for (volatile int round = 0; round < 2; round++)
        recurse(MEMO_SLOTS);
    assert_false(last.memo_matched);
    assert_agrees_with_backtrace();
}

static NOINLINE unsigned capture_in(void *plugin)
{
    assert_non_null(plugin);
    ((int (*)(int (*)(void)))dlsym(plugin, "plugin_call"))(capture);
    assert_agrees_with_backtrace();
    dlclose(plugin);
    return frame_module(last.frames[1]);
}

static void count_announcement(const struct module_info *module)
{
    announcements += module->path[0] == '/';
}

static void library_keeps_id_and_rules_across_reuse_of_addresses(void **state)
{
    (void)state;
    const char *paths[] = { PLUGIN_A, PLUGIN_B, PLUGIN_BARE };
    unsigned ids[COUNT_OF(paths)];
    modules_listen(count_announcement);
    for (size_t round = 0; round < 30; round++) {
        size_t which = round % COUNT_OF(paths);
        unsigned id = capture_in(dlopen(paths[which], RTLD_LAZY));
        if (round == which)
            ids[which] = id;
        assert_int_equal(id, ids[which]);
        assert_false(last.memo_matched);
    }
    assert_int_equal(announcements, COUNT_OF(paths));
    uintptr_t bias;
    assert_false(modules_locate(ids[0], &bias));
}

static void garbage_never_faults(void **state)
{
    (void)state;
    enum { WORDS = MIN_PAGE_BYTES / sizeof(uintptr_t) };
    size_t page = sys_page_bytes();
    uint8_t *pages = mmap(NULL, 3 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    uintptr_t *stack = (uintptr_t *)(pages + 2 * page - MIN_PAGE_BYTES);
    assert_int_equal(mprotect(pages + page, page, PROT_READ | PROT_WRITE), 0);
    recurse(3);
    uint64_t random = 1;
    unsigned off_stack = 0;
    for (unsigned round = 0; round < 3000; round++) {
        for (size_t i = 0; i < WORDS; i++) {
            random = hash_pair(random, i);
            uintptr_t code = (uintptr_t)last.expected[(random >> 8) % last.expected_count];
            uintptr_t kinds[] = { random, (uintptr_t)stack + (random >> 51), code,
                                  code + (random >> 48) };
            stack[i] = kinds[random % COUNT_OF(kinds)];
        }
        struct registers start = { stack[0], (uintptr_t)&stack[random % WORDS], stack[1], NULL };
        struct walk_result walk =
            walk_stack(&thread, &start, round % 2, last.frames, DEPTH, &memo, NULL);
        off_stack += walk.end == WALK_OFF_STACK;
        assert_int_equal(memo.pc, 0);
    }
    assert_true(off_stack > 0);
    uintptr_t word;
    assert_false(memory_read(&word, (uintptr_t)&stack[WORDS] - 1, sizeof word));
    assert_false(memory_peek(&word, (uintptr_t)&stack[WORDS] - 1, sizeof word));
    munmap(pages, 3 * MIN_PAGE_BYTES);
}

int main(void)
{
    modules_init();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reaches_root_of_each_thread),
        cmocka_unit_test(is_too_deep_only_when_frames_are_left),
        cmocka_unit_test(continues_from_alternate_stack_into_interrupted_code),
        cmocka_unit_test(fiber_has_root),
        cmocka_unit_test(memo_matches_only_same_stack),
        cmocka_unit_test(library_keeps_id_and_rules_across_reuse_of_addresses),
        cmocka_unit_test(garbage_never_faults),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
