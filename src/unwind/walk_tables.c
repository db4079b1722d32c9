/* Finds an address's row among the tables of its module. */
#include "unwind/walker.h"

#include "elf/cfi_row.h"

enum cfi_status space_find_row(struct address_space *space, const struct module_site *site,
                               uint64_t address, struct cfi_row *row)
{
    struct cfi_tables tables;
    enum cfi_status status = space->find_tables(space, site, &tables)
                                 ? cfi_find_row(&tables, address, row)
                                 : CFI_NO_ENTRY;
    for (unsigned nth = 0; status == CFI_NO_ENTRY && space->find_more_tables &&
                           space->find_more_tables(space, site, nth, &tables);
         nth++)
        status = cfi_find_row(&tables, address, row);
    return status;
}

static bool has_row(struct address_space *space, const struct module_site *site, uintptr_t address,
                    struct cfi_row *row)
{
    return space_find_row(space, site, address - placement_bias(site->placement), row) == CFI_FOUND;
}

bool walker_look_up(struct walker *walker, uintptr_t address, struct function_extent *function,
                    struct cfi_rule *rule)
{
    struct module_site site;
    struct cfi_row row;
    if (!walker->space->find_module(walker->space, address, &site, NULL) ||
        !has_row(walker->space, &site, address, &row))
        return false;
    uintptr_t bias = placement_bias(site.placement);
    *function = (struct function_extent){ bias + row.start, row.length };
    return cfi_rule_of_row(&row, address - bias, rule);
}

bool walker_is_other_function(struct walker *walker, uintptr_t function)
{
    struct module_site site;
    struct cfi_row row;
    return walker->space->find_module(walker->space, function, &site, NULL) &&
           has_row(walker->space, &site, function, &row) &&
           !has_row(walker->space, &site, walker->pc, &row);
}
