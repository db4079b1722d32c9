/* The encodings are those of Arm's Architecture Reference Manual, chapter C4. */
#include "arch/aarch64/decode.h"

enum { SP_OR_ZERO = 31, POST_INDEX = 1, PRE_INDEX = 3 };

static uint32_t bits(uint32_t word, unsigned lowest, unsigned count)
{
    return word >> lowest & ((1U << count) - 1);
}

static int32_t signed_bits(uint32_t word, unsigned lowest, unsigned count)
{
    return (int32_t)(word << (32 - lowest - count)) >> (32 - count);
}

static uint8_t register_or_sp(uint32_t word, unsigned lowest)
{
    return (uint8_t)bits(word, lowest, 5);
}

static uint8_t register_or_none(uint32_t word, unsigned lowest)
{
    return register_or_sp(word, lowest) == SP_OR_ZERO ? NO_REGISTER : register_or_sp(word, lowest);
}

static struct instruction plain(enum effect effect, uint8_t first)
{
    return (struct instruction){ effect, first, NO_REGISTER, NO_REGISTER, 0, 0 };
}

static struct instruction relative(enum effect effect, int32_t instructions)
{
    struct instruction step = plain(effect, NO_REGISTER);
    step.offset = instructions * INSTRUCTION_BYTES;
    return step;
}

static struct instruction decode_control(uint32_t word)
{
    static const enum effect by_register[] = { EFFECT_JUMP, EFFECT_CALL, EFFECT_RETURN,
                                               EFFECT_TRAP };
    if ((word & 0x7c000000) == 0x14000000)
        return relative(word >> 31 ? EFFECT_CALL : EFFECT_JUMP, signed_bits(word, 0, 26));
    if ((word & 0xff000000) == 0x54000000 || (word & 0x7e000000) == 0x34000000)
        return relative(EFFECT_BRANCH, signed_bits(word, 5, 19));
    if ((word & 0x7e000000) == 0x36000000)
        return relative(EFFECT_BRANCH, signed_bits(word, 5, 14));
    if ((word & 0xff000000) == 0xd4000000)
        return plain(word == SYSTEM_CALL ? EFFECT_NONE : EFFECT_TRAP, NO_REGISTER);
    if ((word & 0xfe000000) != 0xd6000000)
        return plain(EFFECT_NONE, NO_REGISTER);
    struct instruction step = plain(by_register[bits(word, 21, 2)], NO_REGISTER);
    /* retaa and retab name no register. */
    step.base = register_or_sp(word, 5) == SP_OR_ZERO ? CFI_LINK : register_or_sp(word, 5);
    return step;
}

static struct instruction indexed(struct instruction step, unsigned mode, int32_t offset)
{
    step.offset = mode == POST_INDEX ? 0 : offset;
    step.base_change = mode == POST_INDEX || mode == PRE_INDEX ? offset : 0;
    return step;
}

static struct instruction decode_transfer(uint32_t word)
{
    unsigned size = bits(word, 30, 2);
    bool is_vector = bits(word, 26, 1);
    struct instruction step = plain(bits(word, 22, 1) ? EFFECT_LOAD : EFFECT_STORE, NO_REGISTER);
    step.base = register_or_sp(word, 5);
    if ((word & 0x3a000000) == 0x28000000) {
        if (!is_vector && size == 2) {
            step.first = register_or_none(word, 0);
            step.second = register_or_none(word, 10);
        }
        return indexed(step, bits(word, 23, 2),
                       signed_bits(word, 15, 7) * (4 << (is_vector ? size : size / 2)));
    }
    if (!is_vector && size == 3 && !bits(word, 23, 1))
        step.first = register_or_none(word, 0);
    if ((word & 0x3b000000) == 0x39000000)
        return indexed(step, 0, (int32_t)(bits(word, 10, 12) << size));
    if ((word & 0x3b200000) == 0x38000000)
        return indexed(step, bits(word, 10, 2), signed_bits(word, 12, 9));
    bool loads = step.effect == EFFECT_LOAD || (word & 0x3b000000) == 0x18000000;
    return plain(loads && !is_vector ? EFFECT_SET : EFFECT_NONE, register_or_none(word, 0));
}

static struct instruction decode_arithmetic(uint32_t word)
{
    if ((word & 0xbf800000) == 0x91000000) {
        int32_t amount = (int32_t)(bits(word, 10, 12) << 12 * bits(word, 22, 1));
        return (struct instruction){ EFFECT_ADD,
                                     register_or_sp(word, 0),
                                     NO_REGISTER,
                                     register_or_sp(word, 5),
                                     bits(word, 30, 1) ? -amount : amount,
                                     0 };
    }
    /* Only an extended sum and a mask may go to sp, and only if they set no flags. */
    bool may_be_sp = (word & 0x3f200000) == 0x0b200000 ||
                     ((word & 0x1f800000) == 0x12000000 && bits(word, 29, 2) != 3);
    return plain(EFFECT_SET, may_be_sp ? register_or_sp(word, 0) : register_or_none(word, 0));
}

struct instruction decode_instruction(uint32_t word)
{
    if ((word & 0x1c000000) == 0x14000000)
        return decode_control(word);
    if ((word & 0x0a000000) == 0x08000000)
        return decode_transfer(word);
    if ((word & 0x1c000000) == 0x10000000 || (word & 0x0e000000) == 0x0a000000)
        return decode_arithmetic(word);
    return plain(word >> 16 ? EFFECT_NONE : EFFECT_TRAP, NO_REGISTER);
}

static void note_saved(int32_t *place, struct instruction step, unsigned number, int32_t depth)
{
    if (!*place && step.base == CFI_SP && instruction_moves(step, EFFECT_STORE, number))
        *place = depth - step.offset - (step.first == number ? 0 : (int32_t)sizeof(uint64_t));
}

struct prologue prologue_measure(const uint32_t *code, size_t count)
{
    struct prologue prologue = { 0 };
    for (size_t i = 0; i < count; i++) {
        struct instruction step = decode_instruction(code[i]);
        struct prologue before = prologue;
        if (step.effect > EFFECT_BRANCH || instruction_growth(step) < 0 ||
            instruction_moves(step, EFFECT_SET, CFI_SP))
            break;
        note_saved(&prologue.link_saved, step, CFI_LINK, prologue.bytes);
        note_saved(&prologue.fp_saved, step, CFI_FP, prologue.bytes);
        if (instruction_moves(step, EFFECT_ADD, CFI_FP) && step.base == CFI_SP)
            prologue.fp_points = prologue.bytes - step.offset;
        prologue.bytes += instruction_growth(step);
        if (prologue.bytes != before.bytes || prologue.link_saved != before.link_saved ||
            prologue.fp_saved != before.fp_saved || prologue.fp_points != before.fp_points)
            prologue.length = i + 1;
    }
    return prologue;
}
