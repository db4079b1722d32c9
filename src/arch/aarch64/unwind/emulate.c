/* Follows a function's instructions to its return, and keeps track of what becomes of the stack
 * pointer, the frame pointer and the link register. That gives the rule for where it started. */
#include "arch/aarch64/unwind/code.h"

enum { WINDOW = 32, STEPS_TO_A_CALL = 48, STEPS_TO_THE_RETURN = 1024, JUMPS_REMEMBERED = 16 };

/* In terms of the first frame: equal to a register plus an offset, or saved there. */
typedef struct cfi_place value;

static const value unknown = { .how = CFI_UNDEFINED };

struct emulation {
    struct walker *walker;
    uintptr_t pc;
    value registers[3]; /* CFI_FP, CFI_LINK and CFI_SP. */
    struct {
        value address, content;
    } saved[2]; /* The first two, if they were stored on the way. */

    uintptr_t window_start;
    size_t window_count;
    uint32_t window[WINDOW];

    uintptr_t
        jumps[JUMPS_REMEMBERED]; /* A loop is left by its next branch, once it is met again. */
    size_t jump_count;
    bool takes_branch;
};

static bool is_followed(unsigned number)
{
    return number >= CFI_FP && number <= CFI_SP;
}

static value get(const struct emulation *run, unsigned number)
{
    return is_followed(number) ? run->registers[number - CFI_FP] : unknown;
}

static void set(struct emulation *run, unsigned number, value content)
{
    if (is_followed(number))
        run->registers[number - CFI_FP] = content;
}

static bool is_same(value a, value b)
{
    return a.how == b.how && a.base == b.base && a.offset == b.offset;
}

static value plus(value address, int32_t offset)
{
    int64_t sum = (int64_t)address.offset + offset;
    return address.how == CFI_IN_REGISTER && sum > -MAX_FRAME_BYTES && sum < MAX_FRAME_BYTES
               ? (value){ address.how, address.base, (int32_t)sum }
               : unknown;
}

static value load(const struct emulation *run, value address)
{
    if (address.how != CFI_IN_REGISTER)
        return unknown;
    for (size_t i = 0; i < COUNT_OF(run->saved); i++)
        if (is_same(run->saved[i].address, address))
            return run->saved[i].content;
    return (value){ CFI_AT_REGISTER, address.base, address.offset };
}

static void transfer(struct emulation *run, struct instruction step)
{
    value base = get(run, step.base);
    const uint8_t numbers[] = { step.first, step.second };
    for (int i = 0; i < 2; i++) {
        value address = plus(base, step.offset + i * CFI_WORD);
        if (step.effect == EFFECT_LOAD) {
            set(run, numbers[i], load(run, address));
        } else if (is_followed(numbers[i]) && !run->saved[numbers[i] - CFI_FP].address.how) {
            run->saved[numbers[i] - CFI_FP].address = address;
            run->saved[numbers[i] - CFI_FP].content = get(run, numbers[i]);
        }
    }
    if (step.base_change)
        set(run, step.base, plus(base, step.base_change));
}

static struct instruction fetch(struct emulation *run)
{
    if (run->pc - run->window_start >= run->window_count * INSTRUCTION_BYTES) {
        bool is_on_first_page = run->pc / MIN_PAGE_BYTES == run->walker->pc / MIN_PAGE_BYTES;
        run->window_start = run->pc;
        run->window_count =
            walker_read_code(run->walker, run->window, WINDOW, run->pc, is_on_first_page);
    }
    return decode_instruction(
        run->window_count ? run->window[(run->pc - run->window_start) / INSTRUCTION_BYTES] : 0);
}

static void jump(struct emulation *run, int32_t offset)
{
    for (size_t i = 0; i < MIN(run->jump_count, JUMPS_REMEMBERED); i++)
        run->takes_branch |= run->jumps[i] == run->pc;
    run->jumps[run->jump_count++ % JUMPS_REMEMBERED] = run->pc;
    run->pc += (uintptr_t)offset - INSTRUCTION_BYTES;
}

static bool make_rule(value link, value fp, value sp, struct cfi_rule *rule)
{
    bool keeps_fp = is_same(fp, (value){ CFI_IN_REGISTER, CFI_FP, 0 });
    *rule = (struct cfi_rule){ .cfa = { .base = (uint8_t)sp.base, .offset = sp.offset },
                               .pc = link,
                               .fp = keeps_fp ? (value){ .how = CFI_SAME } : fp };
    if (sp.how != CFI_IN_REGISTER) {
        rule->cfa = (struct cfi_cfa){ .base = CFI_SP };
        rule->is_vague = true;
    }
    return link.how != CFI_UNDEFINED;
}

/* The function is about to call, and has stored its return address only on the way here. Some of
 * the frame may have been there before. */
static bool rule_before_prologue(const struct emulation *run, struct cfi_rule *rule)
{
    value record_end = plus(run->saved[CFI_LINK - CFI_FP].address, CFI_WORD);
    *rule = cfi_rule_at_entry();
    rule->cfa.offset = record_end.base == CFI_SP ? MAX(record_end.offset, 0) : 0;
    rule->is_vague = rule->cfa.offset > 0;
    return is_same(run->saved[CFI_LINK - CFI_FP].content, rule->pc);
}

/* It has stored the link register, and only now points the frame pointer at that. */
static bool rule_before_linking(struct instruction step, value record, struct cfi_rule *rule)
{
    *rule = cfi_rule_at_depth(record.offset + CFI_WORD);
    rule->is_vague = true;
    return step.base == CFI_SP && record.how == CFI_IN_REGISTER && record.base == CFI_SP;
}

/* A jump through a register ends the function if that has just restored the link register, or if it
 * is a veneer's or a PLT stub's. Any other may be a switch. */
static bool is_tail_call(const struct emulation *run, struct instruction step, size_t steps)
{
    enum { FIRST_SCRATCH = 16, SECOND_SCRATCH = 17, LONGEST_STUB = 8 };
    uint32_t before[2];
    if (get(run, CFI_LINK).how == CFI_AT_REGISTER)
        return true;
    return (step.base == FIRST_SCRATCH || step.base == SECOND_SCRATCH) && steps < LONGEST_STUB &&
           walker_read_bytes(run->walker, before, run->pc - sizeof before, sizeof before) &&
           (instruction_moves(decode_instruction(before[0]), EFFECT_ADD, FIRST_SCRATCH) ||
            instruction_moves(decode_instruction(before[1]), EFFECT_ADD, FIRST_SCRATCH));
}

bool walker_rule_by_emulation(struct walker *walker, enum reach reach, struct cfi_rule *rule)
{
    struct emulation run = { walker, walker->pc,
                             .registers = { { CFI_IN_REGISTER, CFI_FP, 0 },
                                            { CFI_IN_REGISTER, CFI_LINK, 0 },
                                            { CFI_IN_REGISTER, CFI_SP, 0 } } };
    size_t most = reach == UP_TO_A_CALL ? STEPS_TO_A_CALL : STEPS_TO_THE_RETURN;
    if (!walker->interrupted)
        set(&run, CFI_LINK, unknown);
    for (size_t steps = 0; steps < most; steps++, run.pc += INSTRUCTION_BYTES) {
        struct instruction step = fetch(&run);
        bool has_saved_link = run.saved[CFI_LINK - CFI_FP].address.how;
        switch (step.effect) {
        case EFFECT_ADD:
            if (step.first == CFI_FP && reach == UP_TO_A_CALL)
                return has_saved_link
                           ? rule_before_prologue(&run, rule)
                           : rule_before_linking(step, plus(get(&run, CFI_SP), step.offset), rule);
            set(&run, step.first, plus(get(&run, step.base), step.offset));
            break;
        case EFFECT_SET:
            set(&run, step.first, unknown);
            break;
        case EFFECT_LOAD:
        case EFFECT_STORE:
            transfer(&run, step);
            break;
        case EFFECT_BRANCH:
            if (run.takes_branch && step.offset > 0) {
                run.takes_branch = false;
                run.pc += (uintptr_t)step.offset - INSTRUCTION_BYTES;
            }
            break;
        case EFFECT_CALL:
            if (reach == UP_TO_A_CALL)
                return has_saved_link && rule_before_prologue(&run, rule);
            set(&run, CFI_LINK, unknown);
            break;
        case EFFECT_JUMP:
            if (step.base == NO_REGISTER) {
                jump(&run, step.offset);
                break;
            }
            return is_tail_call(&run, step, steps) &&
                   make_rule(get(&run, CFI_LINK), get(&run, CFI_FP), get(&run, CFI_SP), rule);
        case EFFECT_RETURN:
            return make_rule(get(&run, step.base), get(&run, CFI_FP), get(&run, CFI_SP), rule);
        case EFFECT_TRAP:
            return false;
        case EFFECT_NONE:
            break;
        }
    }
    return false;
}
