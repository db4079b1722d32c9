/* Hand-written assembly often has no unwind entries, but on any way from here to its return it
 * undoes its own frame. So this follows one such way, and does on paper what touches the stack.
 * Conditions are not known: each branch goes one way, and the other way when it is met again. */
#include "arch/x86_64/unwind/code.h"

#include "arch/x86_64/unwind/decode.h"
#include "base/hash.h"

enum { RSP = 4, RBP = 5, REGISTERS = 16 };
enum { MAX_STEPS = 8192, MAX_WAYS = 8, WINDOW = 256, MAX_STORES = 16, BRANCH_BITS = 1024 };
enum { RED_ZONE = 128 };

static const uint8_t dwarf_numbers[REGISTERS] = { 0, 2, 1,  3,  7,  6,  4,  5,
                                                  8, 9, 10, 11, 12, 13, 14, 15 };
static const struct lazy_register unknown = { REGISTER_LOST, 0 };

enum outcome { GOES_ON, RETURNS, DEAD_END };

struct emulator {
    struct walker *walker;
    uintptr_t pc;
    struct lazy_register registers[CFI_REGISTERS]; /* By DWARF's numbers. */
    unsigned way, steps;
    /* What a prologue that has yet to run will save. */
    unsigned store_count;
    struct store {
        uintptr_t address;
        struct lazy_register value;
    } stores[MAX_STORES];
    uint64_t branches[BRANCH_BITS / 64]; /* Flipped at each visit. */
    uintptr_t
        not_taken; /* Where the last branch did not go, or 0 if the stack has changed since. */
    uintptr_t window_start;
    size_t window_size;
    uint8_t window[WINDOW + DECODE_BYTES];
};

static struct lazy_register *register_at(struct emulator *emulator, unsigned number)
{
    return &emulator->registers[dwarf_numbers[number]];
}

static struct lazy_register known(uintptr_t value)
{
    return (struct lazy_register){ REGISTER_LOADED, value };
}

static bool value_of(struct emulator *emulator, unsigned number, uintptr_t *value)
{
    return number < REGISTERS &&
           walker_load(emulator->walker, register_at(emulator, number), value);
}

/* Only the stack is followed, so nothing else is ever read. */
static bool find_address(struct emulator *emulator, unsigned base, int32_t displacement,
                         uintptr_t *address)
{
    if (!value_of(emulator, base, address))
        return false;
    *address += (uintptr_t)displacement;
    return *address - emulator->walker->sp + MAX_FRAME_BYTES < 2 * (uintptr_t)MAX_FRAME_BYTES &&
           *address >= MIN_PAGE_BYTES;
}

static struct store *find_store(struct emulator *emulator, uintptr_t address)
{
    for (unsigned i = 0; i < emulator->store_count; i++)
        if (emulator->stores[i].address == address)
            return &emulator->stores[i];
    return NULL;
}

static struct lazy_register load(struct emulator *emulator, unsigned base, int32_t displacement)
{
    uintptr_t address;
    if (!find_address(emulator, base, displacement, &address))
        return unknown;
    const struct store *store = find_store(emulator, address);
    if (store)
        return store->value;
    return address + RED_ZONE < emulator->walker->sp ? unknown
                                                     : (struct lazy_register){ .slot = address };
}

static void store(struct emulator *emulator, unsigned base, int32_t displacement,
                  struct lazy_register value)
{
    uintptr_t address;
    if (!find_address(emulator, base, displacement, &address))
        return;
    struct store *store = find_store(emulator, address);
    if (!store && emulator->store_count < MAX_STORES)
        store = &emulator->stores[emulator->store_count++];
    if (store)
        *store = (struct store){ address, value };
}

static struct lazy_register plus(struct emulator *emulator, unsigned number, int64_t addend)
{
    uintptr_t value;
    return value_of(emulator, number, &value) ? known(value + (uintptr_t)addend) : unknown;
}

static void push(struct emulator *emulator, struct lazy_register value)
{
    store(emulator, RSP, -8, value);
    *register_at(emulator, RSP) = plus(emulator, RSP, -8);
}

static struct lazy_register pop(struct emulator *emulator)
{
    struct lazy_register value = load(emulator, RSP, 0);
    *register_at(emulator, RSP) = plus(emulator, RSP, 8);
    return value;
}

static void assign(struct emulator *emulator, const struct instruction *step, unsigned number,
                   struct lazy_register value)
{
    *register_at(emulator, number) = step->is_wide ? value : unknown;
}

static void calculate(struct emulator *emulator, const struct instruction *step)
{
    enum { ADD = 0, AND = 4, SUB = 5, CMP = 7 };
    unsigned operation = step->reg % 8;
    uintptr_t value;
    if (step->is_memory || operation == CMP)
        return;
    struct lazy_register result = unknown;
    if (operation == ADD || operation == SUB)
        result = plus(emulator, step->rm, operation == ADD ? step->immediate : -step->immediate);
    else if (operation == AND && value_of(emulator, step->rm, &value))
        result = known(value & (uintptr_t)step->immediate);
    assign(emulator, step, step->rm, result);
}

/* Loops branch backwards. Forward branches tend to skip work, so the first way takes them all. They
 * may also lead to failures, so the second takes none, and further ways mix them. */
static void branch(struct emulator *emulator, int64_t distance)
{
    unsigned way = emulator->way;
    size_t bit = hash_word(emulator->pc) % BRANCH_BITS;
    uint64_t *word = &emulator->branches[bit / 64];
    bool is_first_choice = distance > 0 && (way < 2 ? !way : hash_pair(emulator->pc, way) >> 63);
    bool is_taken = (*word >> bit % 64 & 1) != is_first_choice;
    emulator->not_taken = emulator->pc + (is_taken ? 0 : (uintptr_t)distance);
    emulator->pc += is_taken ? (uintptr_t)distance : 0;
    *word ^= UINT64_C(1) << bit % 64;
}

static enum outcome execute_group(struct emulator *emulator, const struct instruction *step)
{
    enum { INC, DEC, JUMP = 4, FAR_JUMP, PUSH };
    unsigned operation = step->reg % 8;
    /* A jump through the GOT is a tail call. Any other could be a switch, which has just tested
     * for its default case. */
    if (operation == JUMP && !step->is_pc_relative && emulator->not_taken) {
        emulator->pc = emulator->not_taken;
        emulator->not_taken = 0;
        return GOES_ON;
    }
    if (operation == JUMP || operation == FAR_JUMP)
        return step->is_pc_relative ? RETURNS : DEAD_END;
    if (operation == PUSH)
        push(emulator, unknown);
    else if (operation <= DEC && !step->is_memory)
        *register_at(emulator, step->rm) = unknown;
    return GOES_ON;
}

/* Instructions that are not listed may write a register unnoticed. Code does not do that to one
 * that it is about to restore the stack pointer from. */
static enum outcome execute(struct emulator *emulator, const struct instruction *step)
{
    switch (step->map << 8 | step->opcode) {
    case 0x01:
    case 0x09:
    case 0x21:
    case 0x29:
    case 0x31:
    case 0xc1:
    case 0xc7: /* To r/m. */
        if (!step->is_memory)
            *register_at(emulator, step->rm) = unknown;
        break;
    case 0x03:
    case 0x0b:
    case 0x23:
    case 0x2b:
    case 0x33:
    case 0x63:
    case 0xb8 ... 0xbf:
        *register_at(emulator, step->reg) = unknown;
        break;
    case 0x50 ... 0x57:
        push(emulator, *register_at(emulator, step->reg));
        break;
    case 0x58 ... 0x5f: {
        struct lazy_register value = pop(emulator);
        *register_at(emulator, step->reg) = value;
        break;
    }
    case 0x68:
    case 0x6a:
    case 0x9c:
        push(emulator, unknown);
        break;
    case 0x8f:
    case 0x9d:
        pop(emulator);
        break;
    case 0x81:
    case 0x83:
        calculate(emulator, step);
        break;
    case 0x89:
        if (!step->is_memory)
            assign(emulator, step, step->rm, *register_at(emulator, step->reg));
        else if (step->is_wide)
            store(emulator, step->rm, step->displacement, *register_at(emulator, step->reg));
        break;
    case 0x8b:
        assign(emulator, step, step->reg,
               step->is_memory ? load(emulator, step->rm, step->displacement)
                               : *register_at(emulator, step->rm));
        break;
    case 0x8d:
        assign(emulator, step, step->reg, plus(emulator, step->rm, step->displacement));
        break;
    case 0xc9: /* leave */
        *register_at(emulator, RSP) = *register_at(emulator, RBP);
        *register_at(emulator, RBP) = pop(emulator);
        break;
    case 0x70 ... 0x7f:
    case 0xe0 ... 0xe3:
    case 0x180 ... 0x18f:
        branch(emulator, step->immediate);
        break;
    case 0xe9:
    case 0xeb:
        emulator->pc += (uintptr_t)step->immediate;
        break;
    case 0xff:
        return execute_group(emulator, step);
    case 0xc2:
    case 0xc3:
        return RETURNS;
    case 0xc8:
    case 0xcc:
    case 0xf4:
    case 0x10b: /* enter, int3, hlt and ud2 */
        return DEAD_END;
    default:
        break;
    }
    return GOES_ON;
}

/* The next page may not be there, so a window ends with its page unless an instruction crosses. */
static bool fetch(struct emulator *emulator, struct instruction *step)
{
    enum { LONGEST = 15 };
    struct address_space *space = emulator->walker->space;
    uintptr_t pc = emulator->pc;
    if (pc < emulator->window_start ||
        pc - emulator->window_start + LONGEST > emulator->window_size) {
        size_t size = MIN(WINDOW, MIN_PAGE_BYTES - pc % MIN_PAGE_BYTES);
        if (size < WINDOW && space->read_code(space, emulator->window, pc, WINDOW))
            size = WINDOW;
        else if (!space->read_code(space, emulator->window, pc, size))
            return false;
        emulator->window_start = pc;
        emulator->window_size = size;
    }
    size_t offset = pc - emulator->window_start;
    return decode_instruction(emulator->window + offset, step) &&
           offset + step->length <= emulator->window_size;
}

static bool is_call(const struct instruction *step)
{
    return !step->map && (step->opcode == 0xe8 || (step->opcode == 0xff && step->reg % 8 == 2));
}

/* What follows a call that never returns is another function, whose return must not count. It
 * shows, because the ABI has the stack aligned at a call, and misaligned at a function's start. */
static bool follow_one_way(struct emulator *emulator, uintptr_t *caller)
{
    struct walker *walker = emulator->walker;
    for (unsigned i = 0; i < CFI_REGISTERS; i++)
        emulator->registers[i] = walker_locate(walker, i);
    emulator->pc = walker->pc;
    emulator->store_count = 0;
    emulator->not_taken = 0;
    memset(emulator->branches, 0, sizeof emulator->branches);
    bool has_called = !walker->interrupted;
    unsigned last_step = (emulator->steps + MAX_STEPS) / 2;
    enum outcome outcome = GOES_ON;
    for (struct instruction step; outcome == GOES_ON;) {
        if (emulator->steps++ >= last_step || !fetch(emulator, &step))
            return false;
        emulator->pc += step.length;
        has_called |= is_call(&step);
        uintptr_t sp_before = register_at(emulator, RSP)->value;
        outcome = execute(emulator, &step);
        if (register_at(emulator, RSP)->value != sp_before)
            emulator->not_taken = 0;
    }
    uintptr_t sp;
    struct lazy_register top = pop(emulator);
    return outcome == RETURNS && value_of(emulator, RSP, &sp) && sp > walker->sp &&
           !(has_called && sp % 16) && walker_load(walker, &top, caller) &&
           walker_can_return_to(walker, *caller, false);
}

bool walker_step_by_emulation(struct walker *walker)
{
    struct emulator emulator = { .walker = walker };
    uintptr_t caller;
    for (; emulator.way < MAX_WAYS; emulator.way++) {
        if (!follow_one_way(&emulator, &caller))
            continue;
        walker_move(walker, caller, emulator.registers[CFI_SP].value, emulator.registers[CFI_FP],
                    emulator.registers);
        return true;
    }
    return false;
}
