#include "elf/cfi_evaluate.h"

#include "arch/cpu.h"
#include "elf/cfi_operations.h"

enum { MAX_DEPTH = 32, MAX_STEPS = 1024 };

/* Any failure ends the cursor. */
struct evaluation {
    struct cfi_cursor in;
    const uint8_t *start;
    const struct cfi_frame *frame;
    unsigned depth;
    uint64_t stack[MAX_DEPTH];
};

static void push(struct evaluation *run, uint64_t value)
{
    if (run->depth < MAX_DEPTH)
        run->stack[run->depth++] = value;
    else
        cfi_fail(&run->in);
}

static uint64_t pop(struct evaluation *run)
{
    return run->depth ? run->stack[--run->depth] : cfi_fail(&run->in);
}

static uint64_t peek(struct evaluation *run, unsigned below)
{
    return below < run->depth ? run->stack[run->depth - 1 - below] : cfi_fail(&run->in);
}

/* Moves the top of the stack below the next `count`. */
static void sink(struct evaluation *run, unsigned count)
{
    if (count >= run->depth) {
        cfi_fail(&run->in);
        return;
    }
    uint64_t *at = &run->stack[run->depth - 1];
    uint64_t top = *at;
    for (; count; count--, at--)
        *at = at[-1];
    *at = top;
}

static uint64_t value_of_register(struct evaluation *run, uint64_t number)
{
    uintptr_t value = cpu_constant_register(number);
    bool is_known =
        value || (number < CFI_REGISTERS &&
                  run->frame->read_register(run->frame->context, (unsigned)number, &value));
    return is_known ? value : cfi_fail(&run->in);
}

static uint64_t load(struct evaluation *run, uint64_t address, unsigned size)
{
    uintptr_t word;
    if (run->in.failed || !size || size > sizeof word ||
        !run->frame->read_word(run->frame->context, address, &word))
        return cfi_fail(&run->in);
    return word & UINT64_MAX >> (64 - 8 * size);
}

static uint64_t read_constant(struct cfi_cursor *in, uint8_t operation)
{
    unsigned size = 1U << (operation - OP_CONST1U) / 2;
    unsigned unused = 64 - 8 * size;
    uint64_t value = cfi_fixed(in, size);
    return operation % 2 ? (uint64_t)((int64_t)(value << unused) >> unused) : value;
}

static void branch(struct evaluation *run, bool is_taken)
{
    int16_t distance = (int16_t)cfi_fixed(&run->in, 2);
    if (!is_taken || run->in.failed)
        return;
    if (distance < run->start - run->in.at || distance > run->in.end - run->in.at)
        cfi_fail(&run->in);
    else
        run->in.at += distance;
}

static uint64_t combine(struct evaluation *run, uint8_t operation)
{
    uint64_t right = pop(run);
    uint64_t left = pop(run);
    int64_t a = (int64_t)left;
    int64_t b = (int64_t)right;
    /* clang-format off */
    switch (operation) {
    case OP_AND:   return left & right;
    case OP_OR:    return left | right;
    case OP_XOR:   return left ^ right;
    case OP_PLUS:  return left + right;
    case OP_MINUS: return left - right;
    case OP_MUL:   return left * right;
    case OP_DIV:   return b == -1 ? -left : b ? (uint64_t)(a / b) : cfi_fail(&run->in);
    case OP_MOD:   return right ? left % right : cfi_fail(&run->in);
    case OP_SHL:   return right < 64 ? left << right : 0;
    case OP_SHR:   return right < 64 ? left >> right : 0;
    case OP_SHRA:  return (uint64_t)(a >> MIN(right, 63));
    case OP_EQ:    return a == b;
    case OP_NE:    return a != b;
    case OP_GE:    return a >= b;
    case OP_GT:    return a > b;
    case OP_LE:    return a <= b;
    case OP_LT:    return a < b;
    default:       return cfi_fail(&run->in);
    }
    /* clang-format on */
}

/* Every operation that ends by pushing one value. */
static uint64_t compute(struct evaluation *run, uint8_t operation)
{
    struct cfi_cursor *in = &run->in;
    uint64_t value;
    switch (operation) {
    case OP_LIT0 ... OP_LIT0 + OP_FAMILY - 1:
        return operation - OP_LIT0;
    case OP_CONST1U ... OP_CONST8S:
        return read_constant(in, operation);
    case OP_CONSTU:
    case OP_CONSTS:
        return cfi_leb(in, operation == OP_CONSTS);
    case OP_ADDR:
        return cfi_fixed(in, sizeof(uintptr_t)) + run->frame->load_bias;
    case OP_REG0 ... OP_REG0 + OP_FAMILY - 1:
        return value_of_register(run, operation - OP_REG0);
    case OP_REGX:
        return value_of_register(run, cfi_uleb(in));
    case OP_BREG0 ... OP_BREG0 + OP_FAMILY - 1:
    case OP_BREGX:
        value = value_of_register(run, operation == OP_BREGX ? cfi_uleb(in)
                                                             : (uint64_t)(operation - OP_BREG0));
        return value + cfi_sleb(in);
    case OP_DUP:
    case OP_OVER:
        return peek(run, operation == OP_OVER);
    case OP_PICK:
        return peek(run, cfi_byte(in));
    case OP_DEREF:
    case OP_DEREF_SIZE:
        value = pop(run);
        return load(run, value, operation == OP_DEREF ? sizeof(uintptr_t) : cfi_byte(in));
    case OP_ABS:
        value = pop(run);
        return (int64_t)value < 0 ? -value : value;
    case OP_NEG:
        return -pop(run);
    case OP_NOT:
        return ~pop(run);
    case OP_PLUS_UCONST:
        value = pop(run);
        return value + cfi_uleb(in);
    default:
        return combine(run, operation);
    }
}

bool cfi_evaluate(struct cfi_cursor expression, const struct cfi_frame *frame,
                  const uintptr_t *initial, uintptr_t *result)
{
    struct evaluation run = { .in = expression, .start = expression.at, .frame = frame };
    if (initial)
        push(&run, *initial);
    for (unsigned steps = 0; run.in.at < run.in.end; steps++) {
        uint8_t operation = cfi_byte(&run.in);
        if (steps == MAX_STEPS)
            return false;
        if (operation == OP_DROP)
            pop(&run);
        else if (operation == OP_SWAP || operation == OP_ROT)
            sink(&run, operation == OP_SWAP ? 1 : 2);
        else if (operation == OP_SKIP || operation == OP_BRA)
            branch(&run, operation == OP_SKIP || pop(&run));
        else if (operation != OP_NOP)
            push(&run, compute(&run, operation));
    }
    *result = pop(&run);
    return !run.in.failed;
}
