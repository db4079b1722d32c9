/* The fall-back for code without call-frame information: known instruction sequences first, then
 * the way to the function's return, the frame pointer, and a short search of the stack. */
#include "arch/x86_64/encodings.h"
#include "arch/x86_64/unwind/code.h"
#include "arch/x86_64/unwind/decode.h"

#include <string.h>

enum {
    BEHIND = CODE_BEHIND, /* Bytes of code that are looked at, before and after the pc. */
    AHEAD = CODE_AHEAD,
    ENTRY_CODE_BYTES = 96,
    MAX_LEAF_BYTES = 4096,
    MAX_FUNCTION_BYTES = 64 << 10,
    SEARCHED_WORDS = 64,
    CALL_DIRECT = 0xe8,
    NO_MATCH = -1,
};

#define BND "\xf2"
#define RET "\xc3"
#define PUSH_NUMBER "\x68"
#define PUSH_FROM_GOT "\xff\x35"
#define JUMP "\xe9"
#define JUMP_THROUGH_GOT "\xff\x25"
#define SUB_8_FROM_RSP "\x48\x83\xec\x08"
#define ADD_8_TO_RSP "\x48\x83\xc4\x08"
#define SYSCALL "\x0f\x05"
#define TEST_RAX_JUMP_IF_LESS "\x48\x85\xc0\x7c"
#define CALL_RCX "\xff\xd1"
#define V8_DISPATCH "\x4b\x8b\x0c\xd7" CALL_RCX /* Through the table of bytecode handlers. */
#define SIGRETURN "\x48\xc7\xc0\x0f\x00\x00\x00" SYSCALL
#define PASS_INT "\x89\xc7" /* A result becomes the first argument. */
#define PASS_WIDENED "\x48\x63\xf8"
#define PASS_POINTER "\x48\x89\xc7"
#define CALL "\xe8"
#define EXIT_THREAD "\x31\xc0\xb0\x3c" SYSCALL

/* Reads the code around an address. What lies on an unreadable neighbouring page reads as zero. */
static bool read_window(const struct walker *walker, uint8_t window[BEHIND + AHEAD],
                        uintptr_t address, bool is_in_module)
{
    space_reader *read = is_in_module ? walker->space->read_code : walker->space->read;
    if (read(walker->space, window, address - BEHIND, BEHIND + AHEAD))
        return true;
    size_t behind = MIN(BEHIND, address % MIN_PAGE_BYTES);
    size_t ahead = MIN(AHEAD, MIN_PAGE_BYTES - address % MIN_PAGE_BYTES);
    memset(window, 0, BEHIND + AHEAD);
    return read(walker->space, window + BEHIND - behind, address - behind, behind + ahead);
}

static bool read_around(struct walker *walker, uint8_t window[BEHIND + AHEAD], uintptr_t address,
                        bool is_in_module)
{
    if (!address || address != walker->seen_address)
        walker->seen_address =
            read_window(walker, walker->seen_code, address, is_in_module) ? address : 0;
    if (walker->seen_address)
        memcpy(window, walker->seen_code, BEHIND + AHEAD);
    return walker->seen_address;
}

/* The length of an instruction with a one-byte opcode and these ModRM and SIB bytes. */
static int instruction_length(uint8_t modrm, uint8_t sib)
{
    int mode = modrm >> 6;
    bool has_sib = mode != 3 && (modrm & 7) == 4;
    bool has_no_base = mode == 0 && ((has_sib ? sib : modrm) & 7) == 5;
    return 2 + has_sib + (mode == 1 ? 1 : mode == 2 || has_no_base ? 4 : 0);
}

static bool follows_call(const uint8_t *code)
{
    for (int length = 2; length <= 7; length++) {
        const uint8_t *call = code - length;
        if (call[0] == 0xff && (call[1] >> 3 & 7) == 2 &&
            instruction_length(call[1], call[2]) == length)
            return true;
    }
    return code[-5] == CALL_DIRECT;
}

bool walker_can_return_to(struct walker *walker, uintptr_t address, bool is_in_module)
{
    uint8_t window[BEHIND + AHEAD];
    return read_around(walker, window, address, is_in_module) &&
           (follows_call(window + BEHIND) || HAS(window + BEHIND, SIGRETURN));
}

/* lld emits no entries for the PLT. A lazy stub pushes one word, and the first stub another. */
static int depth_in_plt(const uint8_t *code)
{
    const uint8_t *next = code + (HAS(code, ENDBR64) ? 4 : 0);
    next += HAS(next, BND);
    if (HAS(next, JUMP_THROUGH_GOT))
        return HAS(code - 6, PUSH_FROM_GOT) ? 16 : 0;
    if (HAS(next, PUSH_FROM_GOT))
        return 8;
    if (HAS(next, PUSH_NUMBER) && (HAS(next + 5, JUMP) || HAS(next + 5, BND JUMP)))
        return 0;
    return HAS(next, JUMP) && HAS(code - 5, PUSH_NUMBER) ? 8 : NO_MATCH;
}

static int depth_at_function_edge(const uint8_t *code)
{
    if (HAS(code, RET) || HAS(code, ENDBR64) || HAS(code, PUSH_RBP MOV_RSP_TO_RBP))
        return 0;
    return HAS(code - 1, PUSH_RBP MOV_RSP_TO_RBP) ? 8 : NO_MATCH;
}

/* A load of __gmon_start__, its test, and a call that depends on it. */
static bool is_like_init(const struct instruction *step)
{
    enum { RSP = 4, CALL_INDIRECT = 2 };
    uint8_t opcode = step->opcode;
    return !step->map &&
           (((opcode == 0x8b || opcode == 0x8d) && step->reg != RSP) ||
            (opcode == 0xc7 && step->rm != RSP) || opcode == 0x85 || opcode == 0x74 ||
            opcode == CALL_DIRECT || (opcode == 0xff && step->reg % 8 == CALL_INDIRECT));
}

/* _init and _fini are a few instructions between the two that align the stack. Other functions end
 * in the same way, after they have taken down more, or begin after this one's end. */
static int depth_in_init(const uint8_t *code)
{
    enum { LONGEST_BODY = 20 };
    uint8_t padded[LONGEST_BODY + DECODE_BYTES + 1] = { 0 };
    struct instruction step;
    memcpy(padded, code, MIN(sizeof padded, AHEAD));
    for (size_t at = 0; at <= LONGEST_BODY && decode_instruction(padded + at, &step);
         at += step.length) {
        if (HAS(padded + at, ADD_8_TO_RSP RET))
            return HAS(code, SUB_8_FROM_RSP) ? 0 : 8;
        if (!(at == 0 && HAS(code, SUB_8_FROM_RSP)) && !is_like_init(&step))
            break;
    }
    return NO_MATCH;
}

/* As CPython 3.12's: a call through a register, between two instructions that align the stack. */
static int depth_in_trampoline(const uint8_t *code)
{
    for (int past = 0; past <= 6; past += 2)
        if (HAS(code - past, SUB_8_FROM_RSP) && HAS(code - past + 6, ADD_8_TO_RSP RET))
            return past ? 8 : 0;
    return NO_MATCH;
}

/* glibc's entries for clone and clone3 leave out the system call and the test of its result. */
static bool guess_in_clone(struct walker *walker, const uint8_t *code, struct cfi_rule *rule)
{
    for (int past = 0; past <= 9; past++) {
        uintptr_t result;
        if (!HAS(code - past, SYSCALL TEST_RAX_JUMP_IF_LESS) ||
            !walker_register(walker, CFI_RESULT, &result))
            continue;
        *rule = cfi_rule_at_depth(0);
        if (past > 0 && result == 0)
            rule->pc.how = CFI_UNDEFINED;
        return true;
    }
    return false;
}

/* Whether the top of the stack returns from a direct call of this code, and it builds no frame. */
static bool is_frameless_leaf(struct walker *walker)
{
    uintptr_t caller;
    uint8_t code[8];
    int32_t distance;
    if (!walker_read(walker, walker->sp, &caller) ||
        !walker_read_bytes(walker, code, caller - 5, 5) || code[0] != CALL_DIRECT)
        return false;
    memcpy(&distance, code + 1, sizeof distance);
    uintptr_t start = caller + (uintptr_t)distance;
    return walker->pc - start < MAX_LEAF_BYTES &&
           walker_read_bytes(walker, code, start, sizeof code) &&
           (walker->pc == start || !(HAS(code, PUSH_RBP) || HAS(code, ENDBR64 PUSH_RBP)));
}

/* V8's bytecode handlers run in the interpreted function's frame, so going by the frame pointer
 * would miss that function. Such a frame starts with a tagged pointer, and a stub's with a number.
 */
static bool is_in_javascript_frame(struct walker *walker)
{
    uintptr_t fp;
    uintptr_t first;
    return walker_register(walker, CFI_FP, &fp) && fp > walker->sp &&
           fp - walker->sp <= MAX_FRAME_BYTES && walker_read(walker, fp - 8, &first) && (first & 1);
}

bool walker_is_frameless(struct walker *walker, uintptr_t start)
{
    uintptr_t caller;
    uint8_t call[sizeof V8_DISPATCH - 1];
    int32_t distance;
    if (!walker->interrupted || !walker_read(walker, walker->sp, &caller) ||
        !walker_read_bytes(walker, call, caller - sizeof call, sizeof call))
        return false;
    if (HAS(call, V8_DISPATCH))
        return is_in_javascript_frame(walker);
    memcpy(&distance, call + 2, sizeof distance);
    return call[1] == CALL_DIRECT && caller + (uintptr_t)distance == start;
}

static bool guess_from_code(struct walker *walker, bool is_in_module, struct cfi_rule *rule)
{
    uint8_t window[BEHIND + AHEAD];
    const uint8_t *code = window + BEHIND;
    if (!read_around(walker, window, walker->pc, is_in_module))
        return false;
    if (HAS(code, SIGRETURN)) {
        *rule = (struct cfi_rule){ .is_signal_frame = true };
        return true;
    }
    int depth = NO_MATCH;
    if (walker->interrupted) {
        if (guess_in_clone(walker, code, rule))
            return true;
        depth = is_in_module ? depth_in_plt(code) : NO_MATCH;
        if (depth == NO_MATCH)
            depth = depth_at_function_edge(code);
    }
    if (depth == NO_MATCH)
        depth = is_in_module ? depth_in_init(code) : depth_in_trampoline(code);
    if (depth == NO_MATCH && !is_in_module && walker_rule_in_epilogue(code, AHEAD, rule))
        return true;
    if (depth == NO_MATCH && walker->interrupted && !is_in_module &&
        (is_frameless_leaf(walker) || walker_is_frameless(walker, 0)))
        depth = 0;
    *rule = cfi_rule_at_depth(depth);
    rule->is_frameless = true;
    return depth != NO_MATCH;
}

static bool guess_from_frame_pointer(struct walker *walker, bool is_in_module,
                                     struct cfi_rule *rule)
{
    uintptr_t fp;
    uintptr_t caller;
    if (!walker_register(walker, CFI_FP, &fp) || fp % 8 || fp - walker->sp > MAX_FRAME_BYTES ||
        !walker_read(walker, fp + 8, &caller) ||
        (caller != walker->space->context_root && !walker_can_return_to(walker, caller, false)))
        return false;
    /* Code that keeps no frame pointer has its caller's. */
    uintptr_t callee = is_in_module ? walker_direct_callee(walker, caller) : 0;
    if (callee && walker_is_other_function(walker, callee))
        return false;
    *rule = cfi_rule_at_depth(8);
    rule->cfa.base = CFI_FP;
    rule->fp = (struct cfi_place){ .how = CFI_AT_CFA, .offset = -16 };
    return true;
}

/* For code whose way out passes a computed jump. Stale return addresses lead to the root too, so
 * one counts only if it called a function before this code that makes a frame of just that size. */
static bool guess_by_search(struct walker *walker, struct cfi_rule *rule)
{
    for (int32_t depth = 0; depth < 8 * SEARCHED_WORDS; depth += 8) {
        uintptr_t word;
        struct module_site site;
        if (!walker_read(walker, walker->sp + (uintptr_t)depth, &word))
            return false;
        /* The ABI aligns the stack to 16 bytes at a call. */
        if ((walker->sp + (uintptr_t)depth) % 16 != 8 ||
            !walker->space->find_module(walker->space, word, &site, NULL) ||
            !walker_can_return_to(walker, word, false))
            continue;
        uintptr_t callee = walker_direct_callee(walker, word);
        if (walker->pc - callee > MAX_FUNCTION_BYTES ||
            walker_measure_prologue(walker, callee).bytes != (uintptr_t)depth ||
            walker_is_other_function(walker, callee))
            continue;
        *rule = cfi_rule_at_depth(depth);
        return true;
    }
    return false;
}

/* The loader's _start, under which constructors run, has no entry. Nor has musl's clone. */
static bool returns_to_root(struct walker *walker, const struct module_site *site,
                            uintptr_t address)
{
    uint8_t window[BEHIND + AHEAD];
    if (site->entry && address - placement_bias(site->placement) - site->entry < ENTRY_CODE_BYTES)
        return true;
    return site->placement && read_around(walker, window, address, true) &&
           HAS(window + BEHIND, PASS_INT EXIT_THREAD);
}

/* musl calls main, or a thread's function, and passes the result to exit or pthread_exit. There is
 * no return to follow from there, but the root is just above. */
static bool guess_below_root(struct walker *walker, struct cfi_rule *rule)
{
    enum { LARGEST_FRAME = 96 };
    uint8_t window[BEHIND + AHEAD];
    const uint8_t *code = window + BEHIND;
    if (walker->interrupted || !read_around(walker, window, walker->pc, true) ||
        !(HAS(code, PASS_INT CALL) || HAS(code, PASS_WIDENED CALL) || HAS(code, PASS_POINTER CALL)))
        return false;
    uintptr_t word;
    for (int32_t depth = 8;
         depth < LARGEST_FRAME && walker_read(walker, walker->sp + (uintptr_t)depth, &word);
         depth += 16) {
        struct module_site site;
        if (!walker->space->find_module(walker->space, word, &site, NULL) ||
            !walker_can_return_to(walker, word, true))
            continue;
        *rule = cfi_rule_at_depth(depth);
        return returns_to_root(walker, &site, word);
    }
    return false;
}

bool walker_step_by_guess(struct walker *walker, const struct module_site *site)
{
    placement place = site->placement;
    if (!walker->interrupted && returns_to_root(walker, site, walker->pc)) {
        walker->end = WALK_ROOT;
        return false;
    }
    if (!place)
        atomic_store_explicit(&walker->space->has_unnamed_code, true, memory_order_relaxed);
    struct cfi_rule rule;
    bool is_guessed =
        guess_from_code(walker, place != 0, &rule) || (place && guess_below_root(walker, &rule));
    if (!is_guessed && place && walker_step_by_emulation(walker)) {
        walker_doubt(walker);
        return true;
    }
    if (!is_guessed && place && walker->interrupted &&
        (is_frameless_leaf(walker) || walker_is_frameless(walker, 0))) {
        rule = cfi_rule_at_depth(0);
        is_guessed = true;
    }
    is_guessed = is_guessed || guess_from_frame_pointer(walker, place != 0, &rule);
    if (!is_guessed && place && walker->interrupted &&
        (is_guessed = guess_by_search(walker, &rule)))
        walker_doubt(walker);
    walker->end = WALK_NO_RULE; /* A failed guess says nothing about the stack. */
    return is_guessed && walker_step(walker, &rule);
}
