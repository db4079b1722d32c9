#include "recorder/own_wall.h"

#include "base/sys.h"
#include "unwind/own_space.h"

#include <sys/resource.h>

/* They are in the recorder's own table, but count against the same limit. */
enum { KEPT_DESCRIPTORS = 96 };

static struct {
    struct wall_host host;
    struct wall_shared keeper;
    struct sibling_space sibling;
    bool is_open;
} own;

static struct address_space *space(UNUSED struct wall_host *host)
{
    if (!own.is_open)
        sibling_space_open(&own.sibling);
    own.is_open = true;
    return &own.sibling.space;
}

static void forget(UNUSED struct wall_host *host)
{
    if (own.is_open)
        sibling_space_close(&own.sibling);
    own.is_open = false;
}

static bool has_lost_library(UNUSED struct wall_host *host)
{
    return own.is_open && sibling_space_has_lost_library(&own.sibling);
}

struct wall_host *own_wall_host(void)
{
    memset(&own, 0, sizeof own);
    own.keeper.spare_descriptors = (int)MIN(sys_limit(RLIMIT_NOFILE) / 8, KEPT_DESCRIPTORS);
    own.host =
        (struct wall_host){ &own.keeper, space, forget, .has_lost_library = has_lost_library };
    return &own.host;
}
