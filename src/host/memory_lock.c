#include "host/memory_lock.h"

#include "base/buffer.h"
#include "capture/process_spool.h"
#include "host/lifecycle.h"
#include "proc/mapped_file.h"

#include <errno.h>
#include <sys/resource.h>

static bool is_in_spool(uintptr_t address, const struct spool *spool)
{
    for (unsigned i = 0; i < SPOOL_MAPPINGS; i++)
        if (address - (uintptr_t)spool_mapping(spool, i).start < spool_mapping(spool, i).size)
            return true;
    return false;
}

/* Fills `others` with a struct mapped_file for each. Returns their size, or 0 if they are unknown.
 */
static uint64_t list_other_mappings(const struct spool *spool, struct buffer *others)
{
    uint64_t total = 0;
    struct mapped_files files = { .with_anonymous = true };
    for (struct mapped_file each; mapped_files_next(&files, &each);) {
        if (!is_in_spool(each.start, spool)) {
            buffer_add(others, &each, sizeof each);
            total += each.end - each.start;
        }
    }
    buffer_free(&files.text);
    return others->failed ? 0 : total;
}

/* The kernel counts the whole spool against RLIMIT_MEMLOCK, and refuses. */
static bool may_lock(int flags, uint64_t size)
{
    long result = sys_call(SYS_mlockall, flags | MCL_ONFAULT);
    return result == 0 || (result == -ENOMEM && size <= sys_limit(RLIMIT_MEMLOCK));
}

bool memory_lock_all_but_spool(int flags)
{
    const struct spool *spool = lifecycle_is_active() ? process_spool() : NULL;
    struct buffer others = { 0 };
    uint64_t size = spool && !(flags & MCL_ONFAULT) ? list_other_mappings(spool, &others) : 0;
    bool locked = size && may_lock(flags, size);
    if (locked && flags & MCL_CURRENT) {
        for (unsigned i = 0; i < SPOOL_MAPPINGS; i++)
            sys_call(SYS_munlock, spool_mapping(spool, i).start, spool_mapping(spool, i).size);
        /* Like mlockall, it overlooks what cannot be brought in. */
        const struct mapped_file *each = BUFFER_ITEMS(&others, struct mapped_file);
        for (size_t i = 0; i < BUFFER_COUNT(&others, struct mapped_file); i++)
            sys_call(SYS_mlock, each[i].start, each[i].end - each[i].start);
    }
    /* By itself, this flag leaves the present mappings as they are. */
    if (locked && flags & MCL_FUTURE)
        sys_call(SYS_mlockall, MCL_FUTURE);
    buffer_free(&others);
    return locked;
}
