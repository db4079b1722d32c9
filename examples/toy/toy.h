/* A small JIT compiler, to show what a runtime tells flyrec. Its language:
 *
 *     program    = { "fn" name "(" [ name { "," name } ] ")" "=" expression }
 *     expression = "if" expression "then" expression "else" expression | sum { ("<" | "=") sum }
 *     sum        = product { ("+" | "-") product }
 *     product    = atom { ("*" | "/" | "%") atom }
 *     atom       = number | name [ "(" [ expression { "," expression } ] ")" ] | "(" expression ")"
 *
 * Values are 64-bit integers. A function may call itself and those before it. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { MAX_NAME = 32, MAX_PARAMETERS = 3, MAX_FUNCTIONS = 64, MAX_CODE = 4096 };

enum tier { BASELINE = 1, OPTIMISED };

struct node {
    enum { NUMBER, PARAMETER, BINARY, CHOICE, CALL } kind;
    int32_t value; /* The number, the parameter's index, or the operator's character. */
    struct function *callee;
    struct node *operands[MAX_PARAMETERS];
};

static inline bool is_leaf(const struct node *node)
{
    return node->kind == NUMBER || node->kind == PARAMETER;
}

struct function {
    char name[MAX_NAME];
    unsigned line;
    int parameter_count;
    struct node *body;

    uint8_t *code; /* Calls go through this pointer, so that the code can be replaced. */
    size_t code_size;
    enum tier tier;
    uint64_t calls; /* Counted by baseline code. */
};

struct program {
    struct function functions[MAX_FUNCTIONS];
    size_t count;
};

/* main.c */
_Noreturn void fail(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* parse.c */
void parse(const char *source, struct program *program);
struct function *find_function(struct program *program, const char *name);

/* generate_PROCESSOR.c: gives the size. The code runs at any address, and keeps a frame pointer. */
size_t generate(struct function *function, enum tier tier, uint8_t code[MAX_CODE]);

/* code_heap.c: in place of the function's present code, which must not be running. */
void install(struct function *function, enum tier tier, const uint8_t *code, size_t size);
