#include "spool/spool.h"

#include "base/file.h"
#include "base/hash.h"
#include "spool/pool.h"

#include <errno.h>
#include <linux/futex.h>
#include <sys/resource.h>

/* A spool takes at most this part of the addresses that its process may have. */
enum { ADDRESS_SPACE_PART = 32 };

/* One call gives memory to the header, the control area, the maps and so much of the log. */
#define FIRST_LOG_BYTES (16 * KIB)

void spool_locate_parts(struct spool *spool, void *base, size_t pool_offset, size_t pool_bytes)
{
    spool->word_count = pool_bytes / MAX_EXTENT_BYTES;
    spool->header = base;
    spool->control = (uint8_t *)base + SPOOL_HEADER_BYTES;
    spool->maps = (struct unit_maps *)((uint8_t *)spool->control + SPOOL_CONTROL_BYTES);
    spool->log = (uint8_t *)(spool->maps + spool->word_count);
    spool->pool = (uint8_t *)base + pool_offset;
    spool->log_bytes = (size_t)(spool->pool - spool->log);
    spool->pool_bytes = pool_bytes;
}

static size_t log_offset(const struct spool *spool)
{
    return (size_t)(spool->log - (uint8_t *)spool->header);
}

/* Before Linux 5.14: the kernel's own write to a page without memory fails with EFAULT, and this
 * futex operation is a write that changes nothing. */
static bool back_by_touching(uint8_t *start, size_t size)
{
    enum { OR_WITH_ZERO = FUTEX_OP(FUTEX_OP_OR, 0, FUTEX_OP_CMP_EQ, 1) };
    uint32_t nobody = 0;
    for (size_t at = 0; at < size; at += sys_page_bytes())
        if (sys_call(SYS_futex, &nobody, FUTEX_WAKE_OP_PRIVATE, 0, 0, start + at, OR_WITH_ZERO) < 0)
            return false;
    return true;
}

bool spool_back(void *start, size_t size)
{
    size_t before = (uintptr_t)start % sys_page_bytes();
    start = (uint8_t *)start - before;
    size += before;
    long result = sys_call(SYS_madvise, start, size, MADV_POPULATE_WRITE);
    return result == 0 || (result != -EFAULT && back_by_touching(start, size));
}

/* False if even the least sizes pass the limit. */
static bool fit(uint64_t limit, size_t *pool_bytes, size_t *pool_offset)
{
    while (*pool_offset + *pool_bytes > limit) {
        if (*pool_bytes == SPOOL_MIN_POOL && *pool_offset <= SPOOL_MIN_POOL / 4)
            return false;
        *pool_bytes = MAX(ALIGN_UP(*pool_bytes / 2, MAX_EXTENT_BYTES), SPOOL_MIN_POOL);
        *pool_offset = MIN(*pool_offset, *pool_bytes / 4);
    }
    return true;
}

/* True if the sizes had to change. */
static bool fit_address_space(bool in_file, size_t *pool_bytes, size_t *pool_offset)
{
    size_t wanted = *pool_bytes + *pool_offset;
    uint64_t limit = MIN(sys_limit(RLIMIT_AS), in_file ? UINT64_MAX : sys_limit(RLIMIT_DATA));
    fit(limit / ADDRESS_SPACE_PART, pool_bytes, pool_offset);
    return *pool_bytes + *pool_offset < wanted;
}

static long map_new(int fd, size_t size)
{
    long result = fd < 0 ? 0 : sys_call(SYS_ftruncate, fd, size);
    if (result < 0)
        return result;
    int kind = fd < 0 ? MAP_PRIVATE | MAP_ANONYMOUS : MAP_SHARED;
    return sys_map_apart(size, PROT_READ | PROT_WRITE, kind | MAP_NORESERVE, fd);
}

/* The JDK assumes that a key means the same as in the chunk before. Scattering the first keys makes
 * it unlikely that files of two processes, joined with cat, share a key. */
static void scatter_keys(struct spool_lineage *lineage, uint64_t seed)
{
    for (unsigned space = 0; space < KEY_SPACES; space++)
        lineage->last_key[space] =
            hash_pair(seed, space) % (space == KEYS_THREAD ? 1U << 13 : 1U << 20);
}

int spool_create(struct spool *spool, int fd, size_t pool_bytes)
{
    size_t pool_offset = SPOOL_POOL_OFFSET;
    pool_bytes = ALIGN_UP(MIN(MAX(pool_bytes, SPOOL_MIN_POOL), SPOOL_MAX_POOL), MAX_EXTENT_BYTES);
    spool->is_cramped = fit_address_space(fd >= 0, &pool_bytes, &pool_offset);
    if (fd >= 0 && !fit(file_size_limit(), &pool_bytes, &pool_offset))
        return -EFBIG;
    size_t size = pool_offset + pool_bytes;
    long base = map_new(fd, size);
    if (sys_failed(base))
        return (int)base;

    spool_locate_parts(spool, (void *)base, pool_offset, pool_bytes);
    spool->in_file = fd >= 0;
    /* A core dump would give memory to every hole, and read-ahead would on a disk. */
    sys_call(SYS_madvise, base, size, MADV_DONTDUMP);
    sys_call(SYS_madvise, base, size, MADV_RANDOM);
    size_t backed = ALIGN_UP(log_offset(spool) + FIRST_LOG_BYTES, MIN_PAGE_BYTES);
    if (!spool_back(spool->header, backed)) {
        spool_close(spool);
        return -ENOSPC;
    }

    struct spool_header *header = spool->header;
    struct tick_anchor now = ticks_anchor();
    memcpy(header->magic, SPOOL_MAGIC, sizeof header->magic);
    header->pool_offset = pool_offset;
    header->pool_bytes = pool_bytes;
    header->log_backed = backed - log_offset(spool);
    header->pid = (uint32_t)sys_pid();
    header->wall_offset_ns = clock_wall_offset_ns();
    header->tick_scale = atomic_load(&tick_source.scale);
    header->progress[0].anchor = now;
    scatter_keys(&header->progress[0].lineage, now.ticks);
    atomic_store(&header->version, SPOOL_VERSION);
    return 0;
}

struct spool_mapping spool_mapping(const struct spool *spool, unsigned number)
{
    return number ? (struct spool_mapping){ spool->pool, spool->pool_bytes }
                  : (struct spool_mapping){ spool->header, log_offset(spool) + spool->log_bytes };
}

void spool_fit_address_space(struct spool *spool)
{
    size_t pool_bytes = spool->pool_bytes;
    size_t before = log_offset(spool) + spool->log_bytes;
    size_t log_end = before;
    if (!fit_address_space(spool->in_file, &pool_bytes, &log_end))
        return;
    spool->is_cramped = true;
    pool_cut(spool, pool_bytes);
    spool->log_bytes = log_end - log_offset(spool);
    /* A writer stores `log_wanted` before it reads `log_bytes`, and we do the reverse. So either it
     * sees the smaller size, or we see its entry and keep that mapped. */
    size_t wanted_end = ALIGN_UP(log_offset(spool) + spool->log_wanted, SPOOL_MAX_PAGE);
    log_end = MIN(MAX(log_end, wanted_end), before);
    spool->log_bytes = log_end - log_offset(spool);
    sys_unmap((uint8_t *)spool->header + log_end, before - log_end);
}

void spool_close(struct spool *spool)
{
    spool_forget_opened(spool);
    for (unsigned i = 0; spool->header && i < SPOOL_MAPPINGS; i++)
        sys_unmap(spool_mapping(spool, i).start, spool_mapping(spool, i).size);
    spool->header = NULL;
}

void spool_count_lost_event(struct spool *spool, size_t bytes)
{
    atomic_fetch_add_explicit(&spool->header->losses.bytes, bytes, memory_order_relaxed);
    atomic_fetch_add_explicit(&spool->header->losses.events, 1, memory_order_relaxed);
}

void spool_count_lost_samples(struct spool *spool, const struct thread_label *thread,
                              uint64_t count)
{
    struct spool_thread_loss *slots = spool->header->losses.threads;
    struct spool_thread_loss *slot = slots;
    for (unsigned i = 1; i < LOSS_SLOTS && slot == slots && thread->tid; i++) {
        uint32_t owner = 0;
        if (atomic_compare_exchange_strong(&slots[i].tid, &owner, thread->tid)) {
            memcpy(slots[i].name, thread->name, THREAD_NAME_SIZE);
            owner = thread->tid;
        }
        if (owner == thread->tid)
            slot = &slots[i];
    }
    /* Pairs with the scribe's load of the count, before it reads the name. */
    atomic_fetch_add_explicit(&slot->samples, count, memory_order_release);
}

bool spool_has_new_losses(const struct spool_progress *progress, const struct spool_losses *losses)
{
    bool any = losses->events > progress->lost_events;
    for (size_t i = 0; i < LOSS_SLOTS; i++)
        any |= losses->threads[i].samples > progress->lost_samples[i];
    return any;
}
