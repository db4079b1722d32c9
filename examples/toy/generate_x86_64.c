/* Each node leaves its value in rax. Baseline code counts its calls and sends every operand through
 * the stack; optimised code does neither where it can help it. */
#include "toy.h"

#include <stdbool.h>
#include <string.h>

enum reg { RAX = 0, RCX = 1, RDX = 2, RSI = 6, RDI = 7 };

static const enum reg argument_registers[MAX_PARAMETERS] = { RDI, RSI, RDX };

struct assembler {
    uint8_t *code;
    size_t size;
    enum tier tier;
};

static void emit(struct assembler *out, const void *bytes, size_t size)
{
    if (size > MAX_CODE - out->size)
        fail("a function is too long");
    memcpy(out->code + out->size, bytes, size);
    out->size += size;
}

#define EMIT(out, ...) emit(out, (uint8_t[]){ __VA_ARGS__ }, sizeof((uint8_t[]){ __VA_ARGS__ }))

static void load_address(struct assembler *out, const void *address)
{
    EMIT(out, 0x48, 0xb8); /* mov rax, address */
    emit(out, (const void *)&address, sizeof address);
}

/* After a jump's opcode. Gives what land() needs. */
static size_t leave_distance_open(struct assembler *out)
{
    EMIT(out, 0, 0, 0, 0);
    return out->size;
}

static void land(struct assembler *out, size_t jump)
{
    int32_t distance = (int32_t)(out->size - jump);
    memcpy(out->code + jump - sizeof distance, &distance, sizeof distance);
}

static void load_leaf(struct assembler *out, enum reg to, const struct node *node)
{
    if (node->kind == PARAMETER) {
        EMIT(out, 0x48, 0x8b, 0x45 | to << 3, -8 * (node->value + 1)); /* mov to, [rbp - n] */
    } else {
        EMIT(out, 0xb8 | to); /* mov to, number */
        emit(out, &node->value, sizeof node->value);
    }
}

static void evaluate(struct assembler *out, const struct node *node);

static void binary(struct assembler *out, const struct node *node)
{
    evaluate(out, node->operands[0]);
    if (out->tier == OPTIMISED && is_leaf(node->operands[1])) {
        load_leaf(out, RCX, node->operands[1]);
    } else {
        EMIT(out, 0x50); /* push rax */
        evaluate(out, node->operands[1]);
        EMIT(out, 0x48, 0x89, 0xc1, 0x58); /* mov rcx, rax; pop rax */
    }
    switch (node->value) {
    case '+':
        EMIT(out, 0x48, 0x01, 0xc8); /* add rax, rcx */
        break;
    case '-':
        EMIT(out, 0x48, 0x29, 0xc8); /* sub rax, rcx */
        break;
    case '*':
        EMIT(out, 0x48, 0x0f, 0xaf, 0xc1); /* imul rax, rcx */
        break;
    case '/':
    case '%':
        EMIT(out, 0x48, 0x99, 0x48, 0xf7, 0xf9); /* cqo; idiv rcx */
        if (node->value == '%')
            EMIT(out, 0x48, 0x89, 0xd0); /* mov rax, rdx */
        break;
    default:
        EMIT(out, 0x48, 0x39, 0xc8);                             /* cmp rax, rcx */
        EMIT(out, 0x0f, node->value == '<' ? 0x9c : 0x94, 0xc0); /* setl or sete al */
        EMIT(out, 0x0f, 0xb6, 0xc0);                             /* movzx eax, al */
    }
}

static void choice(struct assembler *out, const struct node *node)
{
    evaluate(out, node->operands[0]);
    EMIT(out, 0x48, 0x85, 0xc0, 0x0f, 0x84); /* test rax, rax; jz */
    size_t to_else = leave_distance_open(out);
    evaluate(out, node->operands[1]);
    EMIT(out, 0xe9); /* jmp */
    size_t to_end = leave_distance_open(out);
    land(out, to_else);
    evaluate(out, node->operands[2]);
    land(out, to_end);
}

static void call(struct assembler *out, const struct node *node)
{
    int count = node->callee->parameter_count;
    for (int i = 0; i < count; i++) {
        evaluate(out, node->operands[i]);
        EMIT(out, 0x50); /* push rax */
    }
    for (int i = count - 1; i >= 0; i--)
        EMIT(out, 0x58 | argument_registers[i]); /* pop */
    load_address(out, (const void *)&node->callee->code);
    EMIT(out, 0xff, 0x10); /* call [rax] */
}

static void evaluate(struct assembler *out, const struct node *node)
{
    if (is_leaf(node))
        load_leaf(out, RAX, node);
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
    EMIT(&out, 0x55, 0x48, 0x89, 0xe5); /* push rbp; mov rbp, rsp */
    for (int i = 0; i < function->parameter_count; i++)
        EMIT(&out, 0x50 | argument_registers[i]); /* push */
    if (tier == BASELINE) {
        load_address(&out, &function->calls);
        EMIT(&out, 0x48, 0xff, 0x00); /* inc qword [rax] */
    }
    evaluate(&out, function->body);
    EMIT(&out, 0xc9, 0xc3); /* leave; ret */
    return out.size;
}
