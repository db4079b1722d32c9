#include "elf/cfi.h"

#include "elf/cfi_expression.h"
#include "elf/cfi_row.h"

static bool fit_place(const struct cfi_row *row, unsigned number, struct cfi_place *place)
{
    *place = row->places[number];
    if (place->how == CFI_FROM_CFA && number == CFI_SP && !place->offset)
        place->how = CFI_SAME;
    if (place->how == CFI_AT_EXPRESSION || place->how == CFI_IS_EXPRESSION)
        return cfi_expression_place(
            cfi_row_expression(row, *place),
            place->how == CFI_AT_EXPRESSION ? CFI_AT_REGISTER : CFI_IN_REGISTER, place);
    return place->how != CFI_FROM_CFA;
}

bool cfi_rule_of_row(const struct cfi_row *row, uint64_t address, struct cfi_rule *rule)
{
    *rule = (struct cfi_rule){ .pc.how = CFI_UNDEFINED };
    if (row->places[CFI_PC].how == CFI_UNDEFINED)
        return true;
    rule->cfa = row->cfa.how == CFI_IS_EXPRESSION
                    ? cfi_expression_cfa(cfi_row_expression(row, row->cfa), address)
                    : (struct cfi_cfa){ .base = (uint8_t)row->cfa.base, .offset = row->cfa.offset };
    /* Some other code is marked as a signal frame too, but has its own layout. Only a rule shaped
     * like that of the signal trampoline is accepted: glibc's, or before Linux 5.8 the vDSO's. */
    rule->is_signal_frame =
        row->is_signal_frame &&
        (CPU_HAS_LINK_REGISTER ? rule->cfa.base == CFI_FP && !rule->cfa.offset
                               : rule->cfa.indirect && rule->cfa.base == CFI_SP);
    return rule->cfa.base < CFI_REGISTERS && fit_place(row, CFI_PC, &rule->pc) &&
           fit_place(row, CFI_SP, &rule->sp) && fit_place(row, CFI_FP, &rule->fp);
}

enum cfi_status cfi_find_rule(const struct cfi_tables *tables, uint64_t address,
                              struct cfi_rule *rule)
{
    struct cfi_row row;
    enum cfi_status status = cfi_find_row(tables, address, &row);
    return status == CFI_FOUND && !cfi_rule_of_row(&row, address, rule) ? CFI_COMPLEX : status;
}
