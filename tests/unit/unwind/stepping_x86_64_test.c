/* Walks from every instruction of a piece of code, by the processor's trap flag. Each walk must
 * reach the root through the function that started the stepping, and agree with backtrace(). */
#include "unit.h"

#include "unwind/modules.h"
#include "unwind/walk.h"

#include <alloca.h>
#include <dlfcn.h>
#include <execinfo.h>
#include <regex.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <ucontext.h>
#include <unistd.h>

enum { DEPTH = 128, TRAP_FLAG = 0x100 };

void odd_scratch_rbp(void);
void odd_frame_pointer(int (*callback)(void));
void odd_saved_stack_pointer(int (*callback)(void));

static _Thread_local struct walk_thread thread;
static pid_t main_thread;
static volatile bool is_stepping, asks_oracle;
static uintptr_t anchor; /* A return address that every stack of the main thread holds. */
static _Atomic unsigned steps, failures;
static _Atomic uintptr_t failed_pc;

static uintptr_t pc_of(raw_frame frame)
{
    uintptr_t bias = 0;
    modules_locate(frame_module(frame), &bias);
    return bias + frame_address(frame) + !(frame & FRAME_INTERRUPTED);
}

static bool agrees_with_oracle(const raw_frame *frames, uint32_t count)
{
    void *expected[DEPTH];
    uint32_t expected_count = (uint32_t)backtrace(expected, DEPTH);
    for (uint32_t i = 1; i <= count; i++)
        if (i > expected_count ||
            pc_of(frames[count - i]) != (uintptr_t)expected[expected_count - i])
            return false;
    return true;
}

static bool holds_anchor(const raw_frame *frames, uint32_t count)
{
    while (count > 0 && pc_of(frames[count - 1]) != anchor)
        count--;
    return count > 0;
}

static void on_step(int signo, siginfo_t *info, void *context)
{
    (void)signo, (void)info;
    greg_t *flags = &((ucontext_t *)context)->uc_mcontext.gregs[REG_EFL];
    *flags = is_stepping ? *flags | TRAP_FLAG : *flags & ~TRAP_FLAG;
    raw_frame frames[DEPTH];
    struct registers start = registers_from_context(context);
    struct walk_result walk = walk_stack(&thread, &start, true, frames, DEPTH, NULL, NULL);
    steps++;
    if (walk.end != WALK_ROOT || (asks_oracle && !agrees_with_oracle(frames, walk.count)) ||
        (gettid() == main_thread && !holds_anchor(frames, walk.count))) {
        failures++;
        failed_pc = start.pc;
    }
}

static NOINLINE void step_through(void (*code)(void), bool with_oracle)
{
    anchor = (uintptr_t)__builtin_return_address(0);
    steps = failures = 0;
    asks_oracle = with_oracle;
    is_stepping = true;
    raise(SIGTRAP);
    code();
    is_stepping = false;
    assert_true(steps > 10);
    Dl_info where;
    if (failures && dladdr((void *)failed_pc, &where))
        print_error("last failure at %s+%#lx\n", where.dli_fname,
                    failed_pc - (uintptr_t)where.dli_fbase);
    assert_int_equal(failures, 0);
}

#define STEPPING_TEST(name, with_oracle)        \
    static void name##_code(void);              \
    static void name(void **state)              \
    {                                           \
        (void)state;                            \
        step_through(name##_code, with_oracle); \
    }                                           \
    static void name##_code(void)

static NOINLINE int leaf(void)
{
    __asm__ volatile("");
    return 1;
}

STEPPING_TEST(walks_through_libc, true)
{
    char text[64];
    snprintf(text, sizeof text, "%g %s", strtod("2.5e3", NULL), "x");
    regex_t pattern;
    if (regcomp(&pattern, "2", 0) == 0)
        regfree(&pattern);
}

STEPPING_TEST(walks_through_vdso, true)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
}

STEPPING_TEST(walks_through_realigned_frame_with_alloca, true)
{
    static volatile size_t size = 100;
    _Alignas(64) char aligned[64];
    char *dynamic = alloca(size);
    __asm__ volatile("" : : "r"(aligned), "r"(dynamic) : "memory");
    leaf();
}

STEPPING_TEST(walks_through_cfa_saved_on_stack, true)
{
    odd_saved_stack_pointer(leaf);
}

STEPPING_TEST(follows_frame_pointer_without_entry, false)
{
    odd_frame_pointer(leaf);
}

STEPPING_TEST(passes_assembly_that_uses_rbp_for_data, false)
{
    odd_scratch_rbp();
    leaf();
}

static void call_plugin(void *plugin)
{
    int (*call)(int (*)(void)) = (int (*)(int (*)(void)))dlsym(plugin, "plugin_call");
    call(leaf);
}

/* This covers _init, _fini, the start-up files' helpers and the lazy binder. */
STEPPING_TEST(walks_through_life_of_library, false)
{
    void *plugin = dlopen(PLUGIN_A, RTLD_LAZY);
    call_plugin(plugin);
    dlclose(plugin);
}

static void *loaded_plugin;

static void call_loaded_plugin(void)
{
    call_plugin(loaded_plugin);
}

static void walks_through_plt_without_entries(void **state)
{
    (void)state;
    const char *paths[] = { PLUGIN_BARE, PLUGIN_IBT };
    for (size_t i = 0; i < COUNT_OF(paths); i++) {
        assert_non_null(loaded_plugin = dlopen(paths[i], RTLD_LAZY));
        step_through(call_loaded_plugin, false);
        dlclose(loaded_plugin);
    }
}

STEPPING_TEST(walks_through_vfork, false)
{
    pid_t child = vfork(); /* NOLINT(clang-analyzer-security.insecureAPI.vfork) */
    if (child == 0)
        _exit(0);
    waitpid(child, NULL, 0);
}

static int run_child(void *unused)
{
    (void)unused;
    return leaf();
}

STEPPING_TEST(walks_both_sides_of_clone, false)
{
    static char stack[256 * KIB];
    waitpid(clone(run_child, stack + sizeof stack, CLONE_VM | CLONE_VFORK | SIGCHLD, NULL), NULL,
            0);
}

/* Generated code that is registered nowhere. Each piece calls its first argument. */
static const char trampolines[][32] = {
    /* As CPython's: sub rsp, 8; call; add rsp, 8; ret. Then the same after endbr64. */
    "\x48\x83\xec\x08\xff\xd7\x48\x83\xc4\x08\xc3",
    "\xf3\x0f\x1e\xfa\x48\x83\xec\x08\xff\xd7\x48\x83\xc4\x08\xc3",
    /* push rbp; mov rbp, rsp; call; pop rbp; ret. Then the same with locals, and leave. */
    "\x55\x48\x89\xe5\xff\xd7\x5d\xc3",
    "\x55\x48\x89\xe5\x48\x83\xec\x20\xff\xd7\xc9\xc3",
};
static char (*generated)[64];

static void run_trampolines(void)
{
    for (size_t i = 0; i < COUNT_OF(trampolines); i++)
        ((int (*)(int (*)(void)))(uintptr_t)generated[i + 1])(leaf);
}

static int walk_from_here(void)
{
    raw_frame frames[DEPTH];
    struct registers start = registers_here();
    struct walk_result walk = walk_stack(&thread, &start, false, frames, DEPTH, NULL, NULL);
    return walk.end == WALK_ROOT && holds_anchor(frames, walk.count);
}

static void walks_through_code_that_is_not_registered(void **state)
{
    (void)state;
    generated = mmap(NULL, MIN_PAGE_BYTES, PROT_READ | PROT_WRITE | PROT_EXEC,
                     MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    for (size_t i = 0; i < COUNT_OF(trampolines); i++)
        memcpy(generated[i + 1], trampolines[i], sizeof trampolines[i]);
    step_through(run_trampolines, false);

    /* push rbx; sub rsp, 32; call; add rsp, 32; pop rbx; ret */
    static const char fixed_frame[] = "\x53\x48\x83\xec\x20\xff\xd7\x48\x83\xc4\x20\x5b\xc3";
    anchor = (uintptr_t)__builtin_return_address(0);
    memcpy(generated[1], fixed_frame, sizeof fixed_frame);
    assert_true(((int (*)(int (*)(void)))(uintptr_t)generated[1])(walk_from_here));
}

int main(void)
{
#ifdef __SANITIZE_ADDRESS__
    /* Its runtime would be entered again from the handler, at any of its instructions. */
    puts("skipped: stepping cannot run under AddressSanitizer");
    return 0;
#endif
    modules_init();
    main_thread = gettid();
    void *warm_up[1];
    backtrace(warm_up, 1);
    sigaction(SIGTRAP, &(struct sigaction){ .sa_sigaction = on_step, .sa_flags = SA_SIGINFO },
              NULL);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(walks_through_libc),
        cmocka_unit_test(walks_through_vdso),
        cmocka_unit_test(walks_through_realigned_frame_with_alloca),
        cmocka_unit_test(walks_through_cfa_saved_on_stack),
        cmocka_unit_test(follows_frame_pointer_without_entry),
        cmocka_unit_test(passes_assembly_that_uses_rbp_for_data),
        cmocka_unit_test(walks_through_life_of_library),
        cmocka_unit_test(walks_through_plt_without_entries),
        cmocka_unit_test(walks_through_code_that_is_not_registered),
        cmocka_unit_test(walks_through_vfork),
        cmocka_unit_test(walks_both_sides_of_clone),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
