/* Rules for registered code. Its runtime says what the frame is like once it is built. A signal may
 * come before that, or after it is torn down, and then the instructions around the pc tell. */
#include "arch/x86_64/encodings.h"
#include "arch/x86_64/unwind/code.h"
#include "unwind/code_index.h"

enum { CODE_WINDOW = 32, NOT_AT_EDGE = -1 };
enum { PUSH_UNKNOWN, PUSHES_FP_FIRST, PUSHES_OTHER };
enum { REX_B = 0x41, PUSH = 0x50, POP = 0x58, RBP = 5, RET = 0xc3, RET_POPPING = 0xc2 };

/* What one instruction does to the stack. Its size is 0 if it is of any other kind. */
struct effect {
    size_t size;
    int32_t grows_by;
    bool moves_fp; /* It pushes or pops rbp. */
    bool sets_fp;
};

static struct effect effect_of(const uint8_t *code)
{
    size_t prefix = code[0] == REX_B;
    uint8_t kind = code[prefix] & ~7U;
    if (kind == PUSH || kind == POP)
        return (struct effect){ prefix + 1, kind == PUSH ? 8 : -8, !prefix && (code[0] & 7) == RBP,
                                false };
    if (HAS(code, ENDBR64))
        return (struct effect){ .size = 4 };
    if (HAS(code, MOV_RSP_TO_RBP) || HAS(code, MOV_RBP_FROM_RSP))
        return (struct effect){ .size = 3, .sets_fp = true };

    /* sub or add, with rsp and a number of one byte or four. */
    bool is_short = HAS(code, "\x48\x83");
    if ((!is_short && !HAS(code, "\x48\x81")) || (code[2] != 0xec && code[2] != 0xc4))
        return (struct effect){ 0 };
    int32_t amount = code[3] - (code[3] & 0x80 ? 0x100 : 0);
    if (!is_short)
        memcpy(&amount, code + 3, sizeof amount);
    amount %= 1 << 24;
    return (struct effect){ .size = is_short ? 4 : 7,
                            .grows_by = code[2] == 0xec ? amount : -amount };
}

/* The rest reads as zero, and so as no instruction that we know. */
static void read_code(const struct walker *walker, uint8_t window[CODE_WINDOW + 8],
                      const struct code_blob *blob, uintptr_t address)
{
    memset(window, 0, CODE_WINDOW + 8);
    walker->space->read_code(walker->space, window, address,
                             MIN(CODE_WINDOW, blob->start + blob->length - address));
}

static struct cfi_rule rule_at(int32_t depth, int32_t fp_below_cfa)
{
    struct cfi_rule rule = cfi_rule_at_depth(depth);
    if (fp_below_cfa)
        rule.fp = (struct cfi_place){ .how = CFI_AT_CFA, .offset = -fp_below_cfa };
    return rule;
}

static bool is_in_prologue(const struct walker *walker, const struct code_blob *blob, size_t offset,
                           struct cfi_rule *rule)
{
    if (offset > CODE_WINDOW)
        return false;
    uint8_t code[CODE_WINDOW + 8];
    read_code(walker, code, blob, code_blob_entry(blob));
    int32_t depth = 0;
    int32_t fp_below_cfa = 0;
    size_t at = 0;
    for (struct effect effect; at < offset && (effect = effect_of(code + at)).size;
         at += effect.size) {
        if (effect.grows_by < 0 || (effect.sets_fp && blob->unwind == UNWIND_BY_FRAME_POINTER))
            return false;
        depth += effect.grows_by;
        fp_below_cfa = effect.moves_fp ? depth + 8 : fp_below_cfa;
    }
    *rule = rule_at(depth, fp_below_cfa);
    return at == offset;
}

bool walker_rule_in_epilogue(const uint8_t *bytes, size_t size, struct cfi_rule *rule)
{
    uint8_t code[CODE_WINDOW + 8] = { 0 };
    memcpy(code, bytes, MIN(size, CODE_WINDOW));
    int32_t depth = 0;
    int32_t fp_depth = NOT_AT_EDGE;
    size_t at = 0;
    for (struct effect effect; at < CODE_WINDOW && (effect = effect_of(code + at)).grows_by < 0;
         at += effect.size) {
        fp_depth = effect.moves_fp ? depth : fp_depth;
        depth -= effect.grows_by;
    }
    *rule = rule_at(depth, fp_depth == NOT_AT_EDGE ? 0 : depth + 8 - fp_depth);
    return code[at] == RET || code[at] == RET_POPPING;
}

static bool is_in_epilogue(const struct walker *walker, const struct code_blob *blob, uintptr_t pc,
                           struct cfi_rule *rule)
{
    uint8_t code[CODE_WINDOW + 8];
    read_code(walker, code, blob, pc);
    return walker_rule_in_epilogue(code, CODE_WINDOW, rule);
}

static bool pushes_fp_first(const struct walker *walker, struct code_blob *blob)
{
    if (atomic_load_explicit(&blob->first_push, memory_order_relaxed) == PUSH_UNKNOWN) {
        uint8_t code[CODE_WINDOW + 8];
        read_code(walker, code, blob, code_blob_entry(blob));
        struct effect first = effect_of(code + (HAS(code, ENDBR64) ? 4 : 0));
        blob->first_push = first.moves_fp && first.grows_by > 0 ? PUSHES_FP_FIRST : PUSHES_OTHER;
    }
    return atomic_load_explicit(&blob->first_push, memory_order_relaxed) == PUSHES_FP_FIRST;
}

static struct cfi_rule rule_by_frame_pointer(void)
{
    struct cfi_rule rule = rule_at(8, 16);
    rule.cfa.base = CFI_FP;
    return rule;
}

/* Where the function starts is not known, so its prologue counts only by the bytes at the pc. */
static bool is_at_edge_of_frame(const struct walker *walker, const struct code_blob *blob,
                                struct cfi_rule *rule)
{
    uint8_t code[CODE_WINDOW + 8];
    read_code(walker, code, blob, walker->pc);
    struct effect first = effect_of(code);
    if (first.sets_fp)
        *rule = rule_at(8, 16);
    else if (first.moves_fp && first.grows_by > 0 && effect_of(code + first.size).sets_fp)
        *rule = rule_at(0, 0);
    else
        return walker_rule_in_epilogue(code, CODE_WINDOW, rule);
    return true;
}

/* An Erlang process has its stack in its heap. Its code moves rsp to the thread's stack to call C,
 * so the caller's rsp may lie anywhere. The first frame of a process saves 0 as its rbp. */
static struct cfi_rule rule_for_erlang(struct walker *walker)
{
    struct cfi_rule rule = rule_by_frame_pointer();
    rule.sp = (struct cfi_place){ .how = CFI_IN_REGISTER, .base = CFI_FP, .offset = 16 };
    uintptr_t fp;
    uintptr_t callers_fp;
    if (walker_register(walker, CFI_FP, &fp) && walker_read(walker, fp, &callers_fp) && !callers_fp)
        rule.pc.how = CFI_UNDEFINED;
    return rule;
}

bool walker_rule_for_code(struct walker *walker, struct code_blob *blob, struct cfi_rule *rule)
{
    if (blob->unwind == UNWIND_BY_EH_FRAME)
        return code_blob_find_rule(blob, walker->pc - !walker->interrupted, rule);
    if (blob->unwind == UNWIND_AS_ROOT) {
        *rule = (struct cfi_rule){ .pc.how = CFI_UNDEFINED };
    } else if (blob->unwind == UNWIND_AS_BLOCK || blob->unwind == UNWIND_AS_ERLANG) {
        if (!walker->interrupted || !is_at_edge_of_frame(walker, blob, rule))
            *rule = blob->unwind == UNWIND_AS_ERLANG ? rule_for_erlang(walker)
                                                     : rule_by_frame_pointer();
    } else if (!walker->interrupted ||
               (!is_in_prologue(walker, blob, walker->pc - code_blob_entry(blob), rule) &&
                !is_in_epilogue(walker, blob, walker->pc, rule))) {
        bool by_fp = blob->unwind == UNWIND_BY_FRAME_POINTER;
        *rule = rule_at(by_fp ? 8 : (int32_t)blob->frame_size - 8,
                        by_fp || pushes_fp_first(walker, blob) ? 16 : 0);
        rule->cfa.base = by_fp ? CFI_FP : CFI_SP;
    }
    return true;
}
