#include "unwind/code_blob.h"

#include <string.h>

bool code_blob_find_rule(const struct code_blob *blob, uintptr_t address, struct cfi_rule *rule)
{
    struct code_eh_frame origin;
    memcpy(&origin, code_blob_eh_frame(blob), sizeof origin);
    struct cfi_tables tables = { (const uint8_t *)code_blob_eh_frame(blob) + sizeof origin,
                                 blob->frame_size, origin.section, .has_no_header = true };
    return cfi_find_rule(&tables, origin.code + (address - code_blob_entry(blob)), rule) ==
           CFI_FOUND;
}
