#include "control/dump_range.h"

#include "base/clock.h"

#include <errno.h>

static int read_instant(struct call *call, const char *key, zone_function *zone, uint64_t now_ns,
                        uint64_t *ns)
{
    struct error error;
    const char *text = call_value(call, key);
    if (text && instant_parse(text, now_ns, zone, ns, &error))
        return call_fail(call, EINVAL, "Dump failed, not a valid %s time: %s.", key, error.text);
    if (text)
        *ns = MAX(*ns, 1);
    return 0;
}

int dump_range_read(struct call *call, zone_function *zone, struct chunk_range *range)
{
    uint64_t max_age_ns = 0;
    uint64_t now_ns = clock_wall_ns();
    if (call_timespan(call, "maxage", &max_age_ns) ||
        call_size(call, "maxsize", &range->max_bytes) ||
        read_instant(call, "begin", zone, now_ns, &range->begin_ns) ||
        read_instant(call, "end", zone, now_ns, &range->end_ns))
        return -EINVAL;
    if (max_age_ns && (range->begin_ns || range->end_ns))
        return call_fail(call, EINVAL, "Dump failed, maxage can't be combined with begin or end.");
    if (range->end_ns && range->end_ns < range->begin_ns)
        return call_fail(call, EINVAL, "Dump failed, begin must precede end.");
    if (max_age_ns)
        range->begin_ns = now_ns - MIN(max_age_ns, now_ns);
    return 0;
}
