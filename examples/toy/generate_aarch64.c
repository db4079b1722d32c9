/* Each node leaves its value in x0. Baseline code counts its calls and sends every operand through
 * the stack; optimised code does neither where it can help it. */
#include "toy.h"

#include <stdbool.h>
#include <string.h>

/* Arguments come in the first three. */
enum reg { X0, X1, X9 = 9 };

enum { INSTRUCTION = 4, SLOT = 16 };

struct assembler {
    uint8_t *code;
    size_t size;
    enum tier tier;
};

static void emit(struct assembler *out, uint32_t instruction)
{
    if (INSTRUCTION > MAX_CODE - out->size)
        fail("a function is too long");
    memcpy(out->code + out->size, &instruction, INSTRUCTION);
    out->size += INSTRUCTION;
}

static void push(struct assembler *out, unsigned from)
{
    emit(out, 0xf81f0fe0 | from); /* str from, [sp, -16]! */
}

static void pop(struct assembler *out, unsigned to)
{
    emit(out, 0xf84107e0 | to); /* ldr to, [sp], 16 */
}

static void load_number(struct assembler *out, enum reg to, uint64_t number)
{
    emit(out, 0xd2800000 | (uint32_t)(number & 0xffff) << 5 | to); /* movz */
    for (uint32_t part = 1; number >>= 16; part++)
        emit(out, 0xf2800000 | part << 21 | (uint32_t)(number & 0xffff) << 5 | to); /* movk */
}

/* Completes the jump that ends at `jump`, whose distance begins at this bit. */
static void land(struct assembler *out, size_t jump, unsigned lowest_bit)
{
    uint32_t instruction;
    memcpy(&instruction, out->code + jump - INSTRUCTION, INSTRUCTION);
    instruction |= (uint32_t)((out->size - jump) / INSTRUCTION + 1) << lowest_bit;
    memcpy(out->code + jump - INSTRUCTION, &instruction, INSTRUCTION);
}

static void load_leaf(struct assembler *out, enum reg to, const struct node *node)
{
    if (node->kind == PARAMETER) /* ldur to, [x29, -n] */
        emit(out, 0xf84003a0 | ((uint32_t)(-SLOT * (node->value + 1)) & 0x1ff) << 12 | to);
    else
        load_number(out, to, (uint32_t)node->value);
}

static void evaluate(struct assembler *out, const struct node *node);

static void binary(struct assembler *out, const struct node *node)
{
    evaluate(out, node->operands[0]);
    if (out->tier == OPTIMISED && is_leaf(node->operands[1])) {
        load_leaf(out, X1, node->operands[1]);
    } else {
        push(out, X0);
        evaluate(out, node->operands[1]);
        emit(out, 0xaa0003e1); /* mov x1, x0 */
        pop(out, X0);
    }
    switch (node->value) {
    case '+':
        emit(out, 0x8b010000); /* add x0, x0, x1 */
        break;
    case '-':
        emit(out, 0xcb010000); /* sub x0, x0, x1 */
        break;
    case '*':
        emit(out, 0x9b017c00); /* mul x0, x0, x1 */
        break;
    case '/':
        emit(out, 0x9ac10c00); /* sdiv x0, x0, x1 */
        break;
    case '%':
        emit(out, 0x9ac10c09); /* sdiv x9, x0, x1 */
        emit(out, 0x9b018120); /* msub x0, x9, x1, x0 */
        break;
    default:
        emit(out, 0xeb01001f);                                   /* cmp x0, x1 */
        emit(out, node->value == '<' ? 0x9a9fa7e0 : 0x9a9f17e0); /* cset x0, lt or eq */
    }
}

static void choice(struct assembler *out, const struct node *node)
{
    evaluate(out, node->operands[0]);
    emit(out, 0xb4000000); /* cbz x0 */
    size_t to_else = out->size;
    evaluate(out, node->operands[1]);
    emit(out, 0x14000000); /* b */
    size_t to_end = out->size;
    land(out, to_else, 5);
    evaluate(out, node->operands[2]);
    land(out, to_end, 0);
}

static void call(struct assembler *out, const struct node *node)
{
    unsigned count = (unsigned)node->callee->parameter_count;
    for (unsigned i = 0; i < count; i++) {
        evaluate(out, node->operands[i]);
        push(out, X0);
    }
    while (count--)
        pop(out, count);
    load_number(out, X9, (uintptr_t)&node->callee->code);
    emit(out, 0xf9400129); /* ldr x9, [x9] */
    emit(out, 0xd63f0120); /* blr x9 */
}

static void evaluate(struct assembler *out, const struct node *node)
{
    if (is_leaf(node))
        load_leaf(out, X0, node);
    else if (node->kind == BINARY)
        binary(out, node);
    else if (node->kind == CHOICE)
        choice(out, node);
    else
        call(out, node);
}

size_t generate(struct function *function, enum tier tier, uint8_t code[MAX_CODE])
{
    struct assembler out = { .tier = tier };
    out.code = code;
    emit(&out, 0xa9bf7bfd); /* stp x29, x30, [sp, -16]! */
    emit(&out, 0x910003fd); /* mov x29, sp */
    for (int i = 0; i < function->parameter_count; i++)
        push(&out, (unsigned)i);
    if (tier == BASELINE) {
        load_number(&out, X9, (uintptr_t)&function->calls);
        emit(&out, 0xf9400120); /* ldr x0, [x9] */
        emit(&out, 0x91000400); /* add x0, x0, 1 */
        emit(&out, 0xf9000120); /* str x0, [x9] */
    }
    evaluate(&out, function->body);
    emit(&out, 0x910003bf); /* mov sp, x29 */
    emit(&out, 0xa8c17bfd); /* ldp x29, x30, [sp], 16 */
    emit(&out, 0xd65f03c0); /* ret */
    return out.size;
}
