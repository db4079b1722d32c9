/* perf numbers them as DWARF does. */
#include "tools/remote/perf_registers.h"

#include <string.h>

uint64_t perf_registers_mask(void)
{
    return (UINT64_C(1) << CFI_REGISTERS) - 1;
}

struct register_set perf_registers_read(const uint64_t values[CFI_REGISTERS])
{
    struct register_set set = { .known = perf_registers_mask() };
    memcpy(set.values, values, sizeof set.values);
    return set;
}
