/* Steps a child through a piece of code, and walks from every instruction. The calls and returns
 * that the child makes on the way say what each walk should find. */
#include "unit.h"

#include "../../../programs/burn.h"
#include "jit/code_registry.h"
#include "tools/remote/remote_space.h"
#include "tools/remote/thread_stop.h"
#include "unwind/code_index.h"

#include <alloca.h>
#include <regex.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { DEPTH = 128, CALL_NUMBER = 8, SLOT_BYTES = 128 };

/* What the walker is not told. */
enum handicap { NO_HANDICAP, LIBC_WITHOUT_ENTRIES, ONLY_PC_AND_SP };

struct score {
    unsigned right, cut, wrong;
};

static struct remote_space remote;
static struct code_index code_index;
static uintptr_t callers[DEPTH]; /* Outermost first. */
static size_t caller_count;

static bool (*find_all_tables)(struct address_space *, const struct module_site *,
                               struct cfi_tables *);

static bool find_tables_but_libcs(struct address_space *space, const struct module_site *site,
                                  struct cfi_tables *tables)
{
    return !strstr(remote_space_module(&remote, placement_id(site->placement))->path, "/libc.so") &&
           find_all_tables(space, site, tables);
}

static bool is_frame_of(raw_frame frame, uintptr_t pc, enum handicap handicap)
{
    enum { LONGEST_FUNCTION = 16 * KIB };
    if (frame_module(frame) == NOTED_MODULE)
        return code_index_find(&code_index, pc - 1);
    const struct module_info *module = remote_space_module(&remote, frame_module(frame));
    uintptr_t address =
        (module ? module->load_bias : 0) + frame_address(frame) + !(frame & FRAME_INTERRUPTED);
    /* No call comes before the signal trampoline, so its frame has its first address. */
    address -= module && module->flags & MODULE_VDSO && address % 4 == 1;
    /* Without the link register, it may be another call in the same function. */
    return handicap == ONLY_PC_AND_SP ? address - pc + LONGEST_FUNCTION < 2 * LONGEST_FUNCTION
                                      : address == pc;
}

static void judge(struct register_set registers, enum handicap handicap, struct score *score)
{
    raw_frame frames[DEPTH];
    uint8_t note_bytes[KIB];
    struct frame_notes notes = frame_notes_in(note_bytes, sizeof note_bytes);
    if (handicap == ONLY_PC_AND_SP)
        registers.known = UINT64_C(1) << CFI_PC | UINT64_C(1) << CFI_SP;
    struct walk_result walk = walk_space(&remote.space, &registers, frames, DEPTH, &notes);
    bool agrees = walk.count > caller_count;
    for (size_t i = 1; agrees && i <= caller_count; i++)
        agrees = is_frame_of(frames[i], callers[caller_count - i], i == 1 ? handicap : NO_HANDICAP);
    ++*(walk.end != WALK_ROOT ? &score->cut : agrees ? &score->right : &score->wrong);
    if (walk.end == WALK_ROOT ? !agrees : handicap == NO_HANDICAP)
        print_error("%s at %s+%#lx\n", walk.end == WALK_ROOT ? "wrong" : "cut",
                    frame_module(frames[0]) % NOTED_MODULE
                        ? remote_space_module(&remote, frame_module(frames[0]))->path
                        : "",
                    frame_module(frames[0]) % NOTED_MODULE ? frame_address(frames[0])
                                                           : registers.values[CFI_PC]);
}

/* Returns the signal that the child is about to get, or 0. */
static int step(pid_t child, int signal, struct register_set *registers)
{
    uintptr_t pc = registers->values[CFI_PC];
    uint32_t word = (uint32_t)ptrace(PTRACE_PEEKTEXT, child, pc, NULL);
    bool leaves_handler = word == 0xd4000001 && registers->values[CALL_NUMBER] == SYS_rt_sigreturn;
    int status;
    assert_int_equal(ptrace(PTRACE_SINGLESTEP, child, NULL, (long)signal), 0);
    assert_true(waitpid(child, &status, 0) == child && WIFSTOPPED(status));
    assert_true(traced_registers_read(child, registers));
    if (WSTOPSIG(status) != SIGTRAP)
        return WSTOPSIG(status);
    if (registers->values[CFI_PC] == pc) /* A system call's end is reported twice. */
        return 0;
    if (signal)
        callers[caller_count++] = pc;
    if (signal || word >> 26 == 0x25 || word >> 10 == 0x358fc0) /* bl and blr */
        callers[caller_count++] = registers->values[CFI_LINK];
    else if (word >> 16 == 0xd65f || leaves_handler) /* ret */
        caller_count--;
    return 0;
}

static struct score score_steps(void (*code)(void), enum handicap handicap)
{
    pid_t child = fork();
    if (!child) {
        ptrace(PTRACE_TRACEME, 0, NULL, NULL);
        raw_call(SYS_kill, getpid(), SIGSTOP, 0, 0);
        code();
        _exit(0);
    }
    struct register_set registers;
    struct score score = { 0 };
    assert_true(waitpid(child, NULL, 0) == child && traced_registers_read(child, &registers));
    remote_space_open(&remote, child, &code_index);
    remote.space.tid = handicap == ONLY_PC_AND_SP ? child : 0;
    find_all_tables = remote.space.find_tables;
    if (handicap == LIBC_WITHOUT_ENTRIES)
        remote.space.find_tables = find_tables_but_libcs;
    for (caller_count = 0; registers.values[CFI_PC] != (uintptr_t)code;)
        step(child, 0, &registers);
    for (int signal = 0; caller_count; signal = step(child, signal, &registers))
        judge(registers, handicap, &score);
    kill(child, SIGKILL);
    waitpid(child, NULL, 0);
    remote_space_forget(&remote);
    print_message("%u right, %u cut, %u wrong\n", score.right, score.cut, score.wrong);
    return score;
}

static void assert_all_right(void (*code)(void))
{
    code();
    struct score score = score_steps(code, NO_HANDICAP);
    assert_true(score.right > 10);
    assert_int_equal(score.cut + score.wrong, 0);
}

FRAME static void leaf(void)
{
}

static void use_libc(void)
{
    static char text[64];
    snprintf(text, sizeof text, "%g %s", strtod("2.5e3", NULL), "x");
    free(strdup(text));
    leaf();
}

static void walks_through_libc_and_the_plt(UNUSED void **state)
{
    assert_all_right(use_libc);
}

static void bind_lazily(void)
{
    getsid(0);
    leaf();
}

/* Its entry is wrong at its first and last instruction. */
static void walks_through_the_lazy_binder(UNUSED void **state)
{
    struct score score = score_steps(bind_lazily, NO_HANDICAP);
    assert_true(score.right > 100);
    assert_in_range(score.cut + score.wrong, 0, 2);
}

/* The precise clocks would read their counter again for as long as it is stepped. */
static void read_clocks(void)
{
    struct timespec now;
    clock_getres(CLOCK_MONOTONIC, &now);
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    leaf();
}

static void walks_through_the_vdso(UNUSED void **state)
{
    assert_all_right(read_clocks);
}

FRAME static void on_signal(UNUSED int number)
{
    static volatile size_t size = 100;
    __asm__ volatile("" : : "r"(alloca(size)) : "memory");
    leaf();
}

static void take_signal(void)
{
    signal(SIGUSR1, on_signal);
    kill(getpid(), SIGUSR1);
    leaf();
}

static void walks_through_a_signal_frame(UNUSED void **state)
{
    assert_all_right(take_signal);
}

FRAME static __attribute__((target("branch-protection=pac-ret+leaf+b-key"))) void
sign_with_other_key(void)
{
    leaf();
    __asm__ volatile("");
}

static __attribute__((target("branch-protection=pac-ret"))) void sign(void)
{
    sign_with_other_key();
    leaf();
    __asm__ volatile("");
}

static void takes_signatures_off(UNUSED void **state)
{
    assert_all_right(sign);
}

/* Its frame has two vectors, so the CFA is sp + 16 + 16 * VG. */
void keep_vectors(void);
__asm__(".pushsection .text\n"
        ".arch_extension sve\n"
        "keep_vectors:\n"
        "    .cfi_startproc\n"
        "    str x30, [sp, -16]!\n"
        "    .cfi_def_cfa_offset 16\n"
        "    .cfi_offset x30, -16\n"
        "    addvl sp, sp, -2\n"
        "    .cfi_escape 0x0f, 8, 0x8f, 16, 0x92, 46, 0, 0x40, 0x1e, 0x22\n"
        "    .rept 10\n nop\n .endr\n"
        "    addvl sp, sp, 2\n"
        "    .cfi_def_cfa sp, 16\n"
        "    ldr x30, [sp], 16\n"
        "    .cfi_def_cfa_offset 0\n"
        "    .cfi_restore x30\n"
        "    ret\n"
        "    .cfi_endproc\n"
        ".popsection");

FRAME static void use_vectors(void)
{
    keep_vectors();
    leaf();
}

static void walks_through_a_frame_of_scalable_vectors(UNUSED void **state)
{
    if (!(getauxval(AT_HWCAP) & HWCAP_SVE))
        skip();
    assert_all_right(use_vectors);
}

/* Each calls its argument. */
static const struct {
    uint32_t frame_size;
    uint32_t code[12];
} pieces[] = {
    /* As CPython's: stp x29, x30, [sp, -16]!; mov x29, sp; blr x0; ldp x29, x30, [sp], 16; ret */
    { 0, { 0xa9bf7bfd, 0x910003fd, 0xd63f0000, 0xa8c17bfd, 0xd65f03c0 } },
    /* As gcc's, with the record at the bottom of 64 bytes, and signed. */
    { 0, { 0xd503233f, 0xa9bc7bfd, 0x910003fd, 0xd63f0000, 0xa8c47bfd, 0xd50323bf, 0xd65f03c0 } },
    /* As HotSpot's: sub sp, sp, 48; stp x29, x30, [sp, 32]; mov x29, 7; blr x0; and back. */
    { 48, { 0xd100c3ff, 0xa9027bfd, 0xd28000fd, 0xd63f0000, 0xa9427bfd, 0x9100c3ff, 0xd65f03c0 } },
    /* With no frame pointer: str x30, [sp, -32]!; blr x0; ldr x30, [sp], 32; ret */
    { 32, { 0xf81e0ffe, 0xd63f0000, 0xf84207fe, 0xd65f03c0 } },
};

static char *generated;
static size_t piece_count;

static void run_generated_code(void)
{
    for (size_t i = 0; i < piece_count; i++)
        ((void (*)(void (*)(void)))(uintptr_t)(generated + i * SLOT_BYTES))(leaf);
    leaf();
}

static struct code_registry registry = { &code_index, .table = ONLY_IMPLICIT_HEAP };

static void walks_through_generated_code(UNUSED void **state)
{
    generated = mmap(NULL, MIN_PAGE_BYTES, PROT_READ | PROT_WRITE | PROT_EXEC,
                     MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    for (size_t i = 0; i < COUNT_OF(pieces); i++)
        place_code(generated + i * SLOT_BYTES, (const char *)pieces[i].code, sizeof pieces[i].code);
    /* Unless it is registered, the last is taken for a part of its caller. */
    piece_count = COUNT_OF(pieces) - 1;
    assert_all_right(run_generated_code);
    for (piece_count = 0; piece_count < COUNT_OF(pieces); piece_count++)
        assert_int_equal(code_add(&registry,
                                  FLYREC_CODE_SPEC(.start = generated + piece_count * SLOT_BYTES,
                                                   .length = sizeof pieces->code, .name = "piece",
                                                   .guest_name = "", .compiler = "",
                                                   .frame_size = pieces[piece_count].frame_size),
                                  NULL),
                         0);
    assert_all_right(run_generated_code);
}

static void compile_pattern(void)
{
    regex_t pattern;
    regcomp(&pattern, "2", 0);
    use_libc();
    leaf();
}

static void guesses_well_without_entries(UNUSED void **state)
{
    compile_pattern();
    struct score score = score_steps(compile_pattern, LIBC_WITHOUT_ENTRIES);
    assert_true(score.cut < score.right / 50 && score.wrong < score.right / 100);
}

FRAME static void call_the_kernel(void)
{
    char room[100];
    __asm__ volatile("" : : "r"(room) : "memory");
    syscall(SYS_getppid);
    leaf();
}

static void sleep_in_leaf(void)
{
    call_the_kernel();
    __asm__ volatile("");
}

static void finds_the_caller_of_a_sleeping_leaf(UNUSED void **state)
{
    sleep_in_leaf();
    struct score score = score_steps(sleep_in_leaf, ONLY_PC_AND_SP);
    assert_true(score.right > 20);
    assert_int_equal(score.wrong, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(walks_through_libc_and_the_plt),
        cmocka_unit_test(walks_through_the_lazy_binder),
        cmocka_unit_test(walks_through_the_vdso),
        cmocka_unit_test(walks_through_a_signal_frame),
        cmocka_unit_test(takes_signatures_off),
        cmocka_unit_test(walks_through_a_frame_of_scalable_vectors),
        cmocka_unit_test(walks_through_generated_code),
        cmocka_unit_test(guesses_well_without_entries),
        cmocka_unit_test(finds_the_caller_of_a_sleeping_leaf),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
