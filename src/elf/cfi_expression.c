#include "elf/cfi_expression.h"

#include "elf/cfi_operations.h"

static bool accept_register(struct cfi_cursor *in, uint8_t *number, int32_t *offset)
{
    if (in->at == in->end || *in->at < OP_BREG0 ||
        *in->at >= OP_BREG0 + MIN((int)CFI_REGISTERS, OP_FAMILY))
        return false;
    *number = cfi_byte(in) - OP_BREG0;
    *offset = cfi_narrow(in, cfi_sleb(in));
    return true;
}

static uint8_t read_literal(struct cfi_cursor *in)
{
    uint8_t value = cfi_byte(in) - OP_LIT0;
    return value < 32 ? value : (uint8_t)cfi_fail(in);
}

static void expect(struct cfi_cursor *in, uint8_t operation)
{
    if (!cfi_accept(in, operation))
        cfi_fail(in);
}

/* "+ (((pc & 15) >= n) << 3)": each 16-byte PLT stub has pushed a word from its nth byte on. */
static void read_plt_term(struct cfi_cursor *in, uint64_t address, struct cfi_cfa *cfa)
{
    uint8_t mask = read_literal(in);
    expect(in, OP_AND);
    uint8_t pushed_from = read_literal(in);
    expect(in, OP_GE);
    expect(in, OP_LIT0 + 3);
    expect(in, OP_SHL);
    if ((address & mask) >= pushed_from)
        cfa->offset = cfi_narrow(in, (uint64_t)cfa->offset + 8);
}

struct cfi_cfa cfi_expression_cfa(struct cfi_cursor expression, uint64_t address)
{
    struct cfi_cursor *in = &expression;
    struct cfi_cfa cfa = { 0 };
    if (!accept_register(in, &cfa.base, &cfa.offset))
        cfi_fail(in);

    uint8_t second;
    int32_t second_offset;
    if (accept_register(in, &second, &second_offset)) {
        if (second_offset) {
            cfi_fail(in);
        } else if (second == CFI_PC) {
            read_plt_term(in, address, &cfa);
        } else {
            cfa.index = second;
            cfa.scale = read_literal(in);
            expect(in, OP_MUL);
        }
        expect(in, OP_PLUS);
    }
    cfa.indirect = cfi_accept(in, OP_DEREF);
    if (cfa.indirect && cfi_accept(in, OP_PLUS_UCONST))
        cfa.addend = cfi_narrow(in, cfi_uleb(in));
    return in->failed || in->at != in->end ? (struct cfi_cfa){ .base = CFI_REGISTERS } : cfa;
}

bool cfi_expression_place(struct cfi_cursor expression, enum cfi_how how, struct cfi_place *place)
{
    uint8_t base;
    int32_t offset;
    if (!accept_register(&expression, &base, &offset) || expression.failed ||
        expression.at != expression.end)
        return false;
    *place = (struct cfi_place){ (uint16_t)how, base, offset };
    return true;
}
