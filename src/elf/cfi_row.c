/* Runs an entry's call-frame instructions (DWARF 5, section 6.4.2) up to one address. There are
 * no jumps among them, so the work is bounded by their size. */
#include "elf/cfi_row.h"

#include "elf/cfi_entry.h"
#include "elf/cfi_expression.h"

enum instruction {
    CFA_NOP = 0x00,
    CFA_SET_LOC = 0x01,
    CFA_ADVANCE_LOC1 = 0x02,
    CFA_ADVANCE_LOC2 = 0x03,
    CFA_ADVANCE_LOC4 = 0x04,
    CFA_OFFSET_EXTENDED = 0x05,
    CFA_RESTORE_EXTENDED = 0x06,
    CFA_UNDEFINED = 0x07,
    CFA_SAME_VALUE = 0x08,
    CFA_REGISTER = 0x09,
    CFA_REMEMBER_STATE = 0x0a,
    CFA_RESTORE_STATE = 0x0b,
    CFA_DEF_CFA = 0x0c,
    CFA_DEF_CFA_REGISTER = 0x0d,
    CFA_DEF_CFA_OFFSET = 0x0e,
    CFA_DEF_CFA_EXPRESSION = 0x0f,
    CFA_EXPRESSION = 0x10,
    CFA_OFFSET_EXTENDED_SF = 0x11,
    CFA_DEF_CFA_SF = 0x12,
    CFA_DEF_CFA_OFFSET_SF = 0x13,
    CFA_VAL_OFFSET = 0x14,
    CFA_VAL_OFFSET_SF = 0x15,
    CFA_VAL_EXPRESSION = 0x16,
    CFA_NEGATE_RA_STATE_WITH_PC = 0x2c,
    CFA_NEGATE_RA_STATE = 0x2d,
    CFA_GNU_ARGS_SIZE = 0x2e,
    CFA_GNU_NEGATIVE_OFFSET = 0x2f,
    /* These three carry an operand in their low bits. */
    CFA_ADVANCE_LOC = 0x40,
    CFA_OFFSET = 0x80,
    CFA_RESTORE = 0xc0,
    CFA_OPERAND = 0x3f,
};

/* Of the remembered states that are still open at the address. Each costs a look ahead. */
enum { MAX_OPEN_STATES = 16 };

struct machine {
    const struct cfi_tables *tables;
    const struct cfi_entry *entry;
    struct cfi_cursor in;
    uint64_t location, wanted;
    struct cfi_row *row;
    const struct cfi_row *initial; /* NULL while the common program runs. */
    int32_t cfa_offset;            /* It outlasts an expression. */
    unsigned open_states;
    unsigned skipped_states; /* While not 0, instructions only move the location. */
};

static uint16_t read_base(struct machine *machine)
{
    uint64_t number = cfi_uleb(&machine->in);
    return (uint16_t)MIN(number, CFI_REGISTERS);
}

static int32_t read_offset(struct machine *machine, bool is_signed, uint64_t factor)
{
    return cfi_narrow(&machine->in, cfi_leb(&machine->in, is_signed) * factor);
}

static struct cfi_place read_factored(struct machine *machine, enum cfi_how how, bool is_signed)
{
    return (struct cfi_place){ how, 0,
                               read_offset(machine, is_signed, machine->entry->data_factor) };
}

static struct cfi_place read_expression(struct machine *machine, enum cfi_how how)
{
    struct cfi_cursor block = cfi_take(&machine->in, cfi_uleb(&machine->in));
    if (block.end - block.at > UINT16_MAX)
        cfi_fail(&machine->in);
    return (
        struct cfi_place){ how, (uint16_t)(block.end - block.at),
                           cfi_narrow(&machine->in, (uint64_t)(block.at - machine->row->entry)) };
}

static struct cfi_place read_place(struct machine *machine, uint8_t instruction, uint64_t number)
{
    switch (instruction) {
    case CFA_OFFSET_EXTENDED:
    case CFA_OFFSET_EXTENDED_SF:
        return read_factored(machine, CFI_AT_CFA, instruction == CFA_OFFSET_EXTENDED_SF);
    case CFA_GNU_NEGATIVE_OFFSET:
        return (struct cfi_place){ CFI_AT_CFA, 0,
                                   read_offset(machine, false, -machine->entry->data_factor) };
    case CFA_VAL_OFFSET:
    case CFA_VAL_OFFSET_SF:
        return read_factored(machine, CFI_FROM_CFA, instruction == CFA_VAL_OFFSET_SF);
    case CFA_RESTORE_EXTENDED:
        return machine->initial && number < CFI_REGISTERS ? machine->initial->places[number]
                                                          : (struct cfi_place){ .how = CFI_SAME };
    case CFA_UNDEFINED:
        return (struct cfi_place){ .how = CFI_UNDEFINED };
    case CFA_SAME_VALUE:
        return (struct cfi_place){ .how = CFI_SAME };
    case CFA_REGISTER:
        return (struct cfi_place){ .how = CFI_IN_REGISTER, .base = read_base(machine) };
    case CFA_EXPRESSION:
        return read_expression(machine, CFI_AT_EXPRESSION);
    case CFA_VAL_EXPRESSION:
        return read_expression(machine, CFI_IS_EXPRESSION);
    default:
        cfi_fail(&machine->in);
        return (struct cfi_place){ .how = CFI_UNDEFINED };
    }
}

static void set_place(struct machine *machine, uint8_t instruction, uint64_t number)
{
    struct cfi_place place = read_place(machine, instruction, number);
    if (number < CFI_REGISTERS && !machine->skipped_states)
        machine->row->places[number] = place;
}

static void set_cfa(struct machine *machine, uint8_t instruction)
{
    struct cfi_place cfa = { CFI_IN_REGISTER, machine->row->cfa.base, machine->cfa_offset };
    bool is_factored = instruction == CFA_DEF_CFA_SF || instruction == CFA_DEF_CFA_OFFSET_SF;
    if (instruction != CFA_DEF_CFA_OFFSET && instruction != CFA_DEF_CFA_OFFSET_SF)
        cfa.base = read_base(machine);
    else if (machine->row->cfa.how != CFI_IN_REGISTER)
        cfa.base = CFI_REGISTERS;
    if (instruction != CFA_DEF_CFA_REGISTER)
        cfa.offset =
            read_offset(machine, is_factored, is_factored ? machine->entry->data_factor : 1);
    if (machine->skipped_states)
        return;
    machine->row->cfa = cfa;
    machine->cfa_offset = cfa.offset;
}

/* OpenSSL sets the CFA's register after an expression, and expects the expression's addend to
 * become the offset. */
static void set_cfa_expression(struct machine *machine)
{
    struct cfi_place cfa = read_expression(machine, CFI_IS_EXPRESSION);
    if (machine->skipped_states || machine->in.failed)
        return;
    machine->row->cfa = cfa;
    struct cfi_cfa shape =
        cfi_expression_cfa(cfi_row_expression(machine->row, cfa), machine->wanted);
    if (shape.indirect)
        machine->cfa_offset = shape.addend;
}

/* Returns true at the start of an outermost remembered state. */
static bool execute(struct machine *machine, uint8_t instruction)
{
    struct cfi_cursor *in = &machine->in;
    uint8_t operand = instruction & CFA_OPERAND;
    switch (instruction > CFA_OPERAND ? instruction - operand : instruction) {
    case CFA_NOP:
    case CFA_NEGATE_RA_STATE: /* A signature is taken off whether or not there is one. */
    case CFA_NEGATE_RA_STATE_WITH_PC:
        break;
    case CFA_SET_LOC:
        machine->location = cfi_read_pointer(machine->tables, in, machine->entry->pointer_encoding);
        break;
    case CFA_ADVANCE_LOC:
        machine->location += operand * machine->entry->code_factor;
        break;
    case CFA_ADVANCE_LOC1:
    case CFA_ADVANCE_LOC2:
    case CFA_ADVANCE_LOC4:
        machine->location +=
            cfi_fixed(in, 1U << (instruction - CFA_ADVANCE_LOC1)) * machine->entry->code_factor;
        break;
    case CFA_OFFSET:
        set_place(machine, CFA_OFFSET_EXTENDED, operand);
        break;
    case CFA_RESTORE:
        set_place(machine, CFA_RESTORE_EXTENDED, operand);
        break;
    case CFA_REMEMBER_STATE:
        return machine->skipped_states++ == 0;
    case CFA_RESTORE_STATE:
        if (machine->skipped_states)
            machine->skipped_states--;
        else
            cfi_fail(in);
        break;
    case CFA_DEF_CFA:
    case CFA_DEF_CFA_SF:
    case CFA_DEF_CFA_REGISTER:
    case CFA_DEF_CFA_OFFSET:
    case CFA_DEF_CFA_OFFSET_SF:
        set_cfa(machine, instruction);
        break;
    case CFA_DEF_CFA_EXPRESSION:
        set_cfa_expression(machine);
        break;
    case CFA_GNU_ARGS_SIZE:
        cfi_uleb(in);
        break;
    default:
        set_place(machine, instruction, cfi_uleb(in));
    }
    return false;
}

/* A signal handler has no room for a stack of rows. What lies between remembering a state and
 * restoring it has no effect, so it is skipped, and run again if the address comes first. */
static bool run(struct machine *machine, struct cfi_cursor program)
{
    struct cfi_cursor resume = machine->in = program;
    uint64_t resume_location = 0;
    for (;;) {
        while (machine->in.at < machine->in.end && machine->location <= machine->wanted) {
            if (execute(machine, cfi_byte(&machine->in))) {
                resume = machine->in;
                resume_location = machine->location;
            }
        }
        if (machine->in.failed || !machine->skipped_states)
            return !machine->in.failed;
        if (++machine->open_states > MAX_OPEN_STATES)
            return false;
        machine->in = resume;
        machine->location = resume_location;
        machine->skipped_states = 0;
    }
}

/* The entry of glibc's lazy binder leaves out the two words that the PLT has pushed, of which the
 * second is the link register. */
static void take_in_pushed_link(struct cfi_row *row, struct cfi_place link)
{
    if (link.how != CFI_AT_CFA || link.offset != CFI_WORD || row->cfa.how != CFI_IN_REGISTER ||
        row->cfa.base != CFI_SP)
        return;
    row->cfa.offset = (int32_t)((uint32_t)row->cfa.offset + 2 * CFI_WORD);
    for (struct cfi_place *place = row->places; place < row->places + CFI_REGISTERS; place++)
        if (place->how == CFI_AT_CFA)
            place->offset = (int32_t)((uint32_t)place->offset - 2 * CFI_WORD);
}

enum cfi_status cfi_find_row(const struct cfi_tables *tables, uint64_t address, struct cfi_row *row)
{
    struct cfi_entry entry;
    enum cfi_status status = cfi_find_entry(tables, address, &entry);
    if (status != CFI_FOUND)
        return status;

    *row = (struct cfi_row){ .cfa = { CFI_IN_REGISTER, CFI_REGISTERS, 0 },
                             .entry = entry.program.at,
                             .start = entry.start,
                             .length = entry.length,
                             .is_signal_frame = entry.is_signal_frame };
    struct machine machine = { tables, &entry, .location = entry.start, .wanted = address,
                               .row = row };
    if (!run(&machine, entry.common_program))
        return CFI_UNUSABLE;
    struct cfi_row initial = *row;
    machine.initial = &initial;
    if (!run(&machine, entry.program))
        return CFI_UNUSABLE;

    if (CPU_HAS_LINK_REGISTER)
        take_in_pushed_link(row, row->places[entry.return_register]);
    struct cfi_place *pc = &row->places[CFI_PC];
    *pc = row->places[entry.return_register];
    if (pc->how == CFI_SAME && entry.return_register != CFI_PC)
        *pc = (struct cfi_place){ CFI_IN_REGISTER, entry.return_register, 0 };
    bool has_cfa = row->cfa.how == CFI_IS_EXPRESSION || row->cfa.base < CFI_REGISTERS;
    return pc->how == CFI_UNDEFINED || (has_cfa && pc->how != CFI_SAME) ? CFI_FOUND : CFI_UNUSABLE;
}
