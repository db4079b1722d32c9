/* The part of a recording that JFR.dump is asked for. */
#pragma once

#include "attach/call.h"
#include "base/time/instant.h"
#include "repository/archive.h"

/* From maxage, maxsize, begin and end. Returns 0, or -EINVAL with the call failed. */
SIGNAL_UNSAFE int dump_range_read(struct call *call, zone_function *zone,
                                  struct chunk_range *range);
