/* The structs of flyrec.h that start with their size, and so may be older or newer than ours. */
#pragma once

#include "base/compiler.h"

#include <string.h>

/* No version of any of them will be larger, so a size past this was never set. */
enum { MAX_STRUCT_BYTES = 4096 };

/* False if `from` has a member that `to` lacks, and it is not zero. */
SIGNAL_SAFE static inline bool copy_struct(void *to, size_t to_size, const void *from,
                                           size_t from_size)
{
    memset(to, 0, to_size);
    memcpy(to, from, MIN(to_size, from_size));
    for (size_t i = to_size; i < from_size; i++)
        if (((const uint8_t *)from)[i])
            return false;
    return true;
}

/* A size between two multiples would cut a pointer in half. */
SIGNAL_SAFE static inline bool is_struct_size(size_t size, size_t least)
{
    return size >= least && size <= MAX_STRUCT_BYTES && size % sizeof(void *) == 0;
}
