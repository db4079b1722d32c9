/* Applies any rule or row. The common rules have a shortcut in walk.c. */
#include "unwind/walker.h"

#include "elf/cfi_evaluate.h"
#include "elf/cfi_row.h"

static struct lazy_register saved_at(uintptr_t slot)
{
    return (struct lazy_register){ .slot = slot > REGISTER_AT_START ? slot : REGISTER_LOST };
}

static struct lazy_register equal_to(uintptr_t value)
{
    return (struct lazy_register){ REGISTER_LOADED, value };
}

bool walker_load(struct walker *walker, struct lazy_register *lazy, uintptr_t *value)
{
    switch (lazy->slot) {
    case REGISTER_LOST:
        return false;
    case REGISTER_AT_START:
        if (walker->memo)
            walker->memo->depends_on_fp = true;
        break;
    case REGISTER_LOADED:
        break;
    default:
        if (!walker_read(walker, lazy->slot, &lazy->value))
            return false;
        lazy->slot = REGISTER_LOADED;
    }
    *value = lazy->value;
    return true;
}

struct lazy_register walker_locate(struct walker *walker, unsigned number)
{
    if (number == CFI_FP)
        return walker->fp;
    if (number == CFI_SP || number == CFI_PC)
        return equal_to(number == CFI_SP ? walker->sp : walker->pc);
    if (number >= CFI_REGISTERS)
        return saved_at(REGISTER_LOST);
    if (walker->given)
        return walker->given->known >> number & 1 ? equal_to(walker->given->values[number])
                                                  : saved_at(REGISTER_LOST);
    if (walker->context)
        return saved_at(registers_slot_in_context(walker->context, number));
    if (walker->others)
        return walker->others[number];
    walker->wants_others = walker->count;
    return saved_at(REGISTER_LOST);
}

bool walker_register(struct walker *walker, unsigned number, uintptr_t *value)
{
    struct lazy_register lazy = walker_locate(walker, number);
    return walker_load(walker, number == CFI_FP ? &walker->fp : &lazy, value);
}

static bool find_cfa(struct walker *walker, const struct cfi_cfa *rule, uintptr_t *cfa)
{
    uintptr_t index = 0;
    if (!walker_register(walker, rule->base, cfa) ||
        (rule->scale && !walker_register(walker, rule->index, &index)))
        return false;
    *cfa += (uintptr_t)rule->offset + index * rule->scale;
    if (rule->indirect && !walker_read(walker, *cfa, cfa))
        return false;
    *cfa += (uintptr_t)rule->addend;
    return true;
}

/* For any place but an expression. */
static struct lazy_register locate(struct walker *walker, struct cfi_place place, uintptr_t cfa,
                                   unsigned number)
{
    uintptr_t base = cfa;
    if (place.how == CFI_SAME)
        return number == CFI_SP ? equal_to(cfa) : walker_locate(walker, number);
    bool is_by_register = place.how == CFI_AT_REGISTER || place.how == CFI_IN_REGISTER;
    if (place.how == CFI_UNDEFINED ||
        (is_by_register && !walker_register(walker, place.base, &base)))
        return saved_at(REGISTER_LOST);
    base += (uintptr_t)place.offset;
    return place.how == CFI_AT_CFA || place.how == CFI_AT_REGISTER ? saved_at(base)
                                                                   : equal_to(base);
}

void walker_move(struct walker *walker, uintptr_t pc, uintptr_t sp, struct lazy_register fp,
                 const struct lazy_register *others)
{
    for (unsigned i = 0; walker->others && i < CFI_REGISTERS; i++)
        walker->others[i] = others ? others[i] : saved_at(REGISTER_LOST);
    walker->pc = pc;
    walker->sp = sp;
    walker->fp = fp;
    walker->context = 0;
    walker->given = NULL;
    walker->interrupted = walker->has_vague_sp = false;
}

static bool leave_signal_frame(struct walker *walker)
{
    uintptr_t context = registers_context_of_signal_frame(walker->sp);
    walker->memo = NULL;
    walker->context = context;
    walker->given = NULL;
    walker->interrupted = true;
    walker->has_vague_sp = false;
    walker->fp = saved_at(registers_slot_in_context(context, CFI_FP));
    return walker_read(walker, registers_slot_in_context(context, CFI_PC), &walker->pc) &&
           walker_read(walker, registers_slot_in_context(context, CFI_SP), &walker->sp);
}

/* Only an interrupted frame can have popped its return address (vfork), and only a rule for sp can
 * change stacks (longjmp, Erlang). Every other step must climb. */
static bool may_stay(const struct walker *walker, struct cfi_place pc, struct cfi_place sp)
{
    return sp.how != CFI_SAME || (walker->interrupted && pc.how != CFI_AT_CFA);
}

static bool climb(struct walker *walker, struct lazy_register pc, struct lazy_register sp,
                  struct lazy_register fp, const struct lazy_register *others, bool stays)
{
    uintptr_t caller_pc;
    uintptr_t caller_sp;
    if (!walker_load(walker, &pc, &caller_pc) || !walker_load(walker, &sp, &caller_sp))
        return false;
    if (caller_sp <= walker->sp && !stays) {
        walker->end = WALK_OFF_STACK;
        return false;
    }
    walker_move(walker, cpu_return_address(caller_pc), caller_sp, fp, others);
    return true;
}

/* A function that saves the frame pointer beside its return address has it point there, and the
 * rule says how far that is from the stack pointer. */
static bool settle_sp(struct walker *walker, const struct cfi_rule *rule)
{
    uintptr_t fp;
    if (rule->pc.how != CFI_AT_CFA || rule->fp.how != CFI_AT_CFA ||
        rule->pc.offset != rule->fp.offset + CFI_WORD || !walker_register(walker, CFI_FP, &fp))
        return false;
    uintptr_t sp = fp - (uintptr_t)rule->fp.offset - (uintptr_t)rule->cfa.offset;
    if (sp - walker->sp >= MAX_FRAME_BYTES)
        return false;
    walker->sp = sp;
    return true;
}

bool walker_step(struct walker *walker, const struct cfi_rule *rule)
{
    if (rule->pc.how == CFI_UNDEFINED) {
        walker->end = WALK_ROOT;
        return false;
    }
    if (rule->is_signal_frame)
        return leave_signal_frame(walker);

    uintptr_t cfa;
    if (walker_has_vague_sp(walker) && rule->cfa.base == CFI_SP && !settle_sp(walker, rule))
        walker_doubt(walker);
    if (!find_cfa(walker, &rule->cfa, &cfa))
        return false;
    struct lazy_register pc = locate(walker, rule->pc, cfa, CFI_PC);
#if CPU_HAS_LINK_REGISTER
    if (pc.slot == REGISTER_LOST && walker->given)
        return walker_step_without_link(walker, cfa);
#endif
    struct lazy_register sp = locate(walker, rule->sp, cfa, CFI_SP);
    struct lazy_register fp = locate(walker, rule->fp, cfa, CFI_FP);
    bool keeps_others = walker->others && rule->is_frameless;
    for (unsigned i = 0; keeps_others && i < CFI_REGISTERS; i++)
        walker->others[i] = walker_locate(walker, i);
    bool goes_on = climb(walker, pc, sp, fp, keeps_others ? walker->others : NULL,
                         may_stay(walker, rule->pc, rule->sp));
    walker->has_vague_sp = rule->is_vague;
    return goes_on;
}

SIGNAL_SAFE static bool read_register(void *walker, unsigned number, uintptr_t *value)
{
    return walker_register(walker, number, value);
}

SIGNAL_SAFE static bool read_word(void *walker, uintptr_t address, uintptr_t *value)
{
    return walker_read(walker, address, value);
}

bool walker_step_by_row(struct walker *walker, const struct cfi_row *row, uintptr_t load_bias)
{
    struct cfi_frame frame = { read_register, read_word, walker, load_bias };
    uintptr_t cfa;
    if (walker_has_vague_sp(walker))
        walker_doubt(walker);
    struct lazy_register located = locate(walker, row->cfa, 0, CFI_SP);
    if (row->cfa.how == CFI_IS_EXPRESSION
            ? !cfi_evaluate(cfi_row_expression(row, row->cfa), &frame, NULL, &cfa)
            : !walker_load(walker, &located, &cfa))
        return false;
    struct lazy_register caller[CFI_REGISTERS];
    for (unsigned i = 0; i < CFI_REGISTERS; i++) {
        struct cfi_place place = row->places[i];
        uintptr_t value;
        if (place.how != CFI_AT_EXPRESSION && place.how != CFI_IS_EXPRESSION)
            caller[i] = locate(walker, place, cfa, i);
        else if (cfi_evaluate(cfi_row_expression(row, place), &frame, &cfa, &value))
            caller[i] = place.how == CFI_AT_EXPRESSION ? saved_at(value) : equal_to(value);
        else
            caller[i] = saved_at(REGISTER_LOST);
    }
    return climb(walker, caller[CFI_PC], caller[CFI_SP], caller[CFI_FP], caller,
                 may_stay(walker, row->places[CFI_PC], row->places[CFI_SP]));
}
