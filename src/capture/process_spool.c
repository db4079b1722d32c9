#include "capture/process_spool.h"

#include "base/lock.h"
#include "capture/context.h"
#include "capture/event.h"
#include "capture/process_facts.h"
#include "protocol/spool_control.h"
#include "unwind/modules.h"

#include <errno.h>

#define MAKER_PATIENCE_NS (100 * NS_PER_MS)

static struct process_page before_init;
struct process_page *process_page = &before_init;
struct process_dir_plan process_plan = { .pool_bytes = 64 * MIB };

/* Two, so that a write which a fork interrupted can finish with the one that it began in. */
static struct spool spools[2];
static struct spool *spool = spools;
LARGE_STATIC struct process_dir process_dir;
static uint32_t last_generation;
static _Atomic uint64_t silenced;
static _Atomic bool forbidden;

bool process_spool_log(enum log_kind kind, const void *content, size_t size)
{
    struct spool *log_spool = atomic_load(&process_page->log_spool);
    return !log_spool || log_append(log_spool, kind, content, size);
}

void process_spool_log_module(const struct module_info *module)
{
    process_spool_log(LOG_MODULE, module, module->size);
}

int process_spool_init(void)
{
    struct process_page *page = sys_map(sizeof *page);
    if (!page)
        return -ENOMEM;
    sys_call(SYS_madvise, page, sys_page_bytes(), MADV_WIPEONFORK);
    page->pid = sys_pid();
    page->sound_pid = process_page->sound_pid;
    process_page = page;
    return 0;
}

static void let_go_of_spool(bool in_use)
{
    if (!spool->header)
        return;
    if (in_use) {
        /* The interposers may still be reading their gates from here. */
        uint64_t gates[WAIT_GATES];
        for (unsigned i = 0; i < WAIT_GATES; i++)
            gates[i] = spool_control(spool)->gates[i];
        for (unsigned i = 0; i < SPOOL_MAPPINGS; i++)
            sys_call(SYS_mmap, spool_mapping(spool, i).start, spool_mapping(spool, i).size,
                     PROT_READ | PROT_WRITE,
                     MAP_FIXED | MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
        for (unsigned i = 0; i < WAIT_GATES; i++)
            spool_control(spool)->gates[i] = gates[i];
        spool = &spools[spool == spools];
    } else {
        spool_close(spool);
    }
    *spool = (struct spool){ 0 };
}

void process_spool_disown(bool in_use)
{
    /* The kernel has done this, unless it is older than MADV_WIPEONFORK. */
    memset(process_page, 0, sizeof *process_page);
    process_page->pid = sys_pid();
    let_go_of_spool(in_use);
}

bool process_is_vfork_child(void)
{
    return process_page->pid && process_page->pid != sys_pid();
}

static void make_spool(void)
{
    process_page->pid = sys_pid();
    let_go_of_spool(true);
    if (process_dir_create(&process_dir, &process_plan, spool))
        return;
    spool->header->silenced = silenced;
    process_facts_begin(spool, process_dir.process.start);
    context_publish(spool);
    atomic_store(&process_page->log_spool, spool);
    modules_for_each(process_spool_log_module);
    events_log_types();
    atomic_store(&process_page->generation, ++last_generation);
}

static bool is_made(void)
{
    return atomic_load(&process_page->generation);
}

struct spool *process_spool_if_made(void)
{
    return is_made() ? spool : NULL;
}

/* Waits for the thread that is making the spool. Blocking once in a process is better than dropping
 * the event. */
static void await_maker(void)
{
    uint64_t deadline = clock_monotonic_ns() + MAKER_PATIENCE_NS;
    for (uint32_t maker; (maker = process_page->maker) && clock_monotonic_ns() < deadline;)
        futex_wait(&process_page->maker, maker, MAKER_PATIENCE_NS);
}

struct spool *process_spool(void)
{
    if (is_made())
        return spool;
    if (forbidden || process_is_vfork_child())
        return NULL;

    uint64_t host_mask = sys_block_signals();
    uint32_t nobody = 0;
    if (atomic_compare_exchange_strong(&process_page->maker, &nobody, (uint32_t)sys_tid())) {
        if (!is_made())
            make_spool();
        atomic_store(&process_page->maker, 0);
        futex_wake_all(&process_page->maker);
    } else {
        await_maker();
    }
    sys_restore_signals(host_mask);
    return process_spool_if_made();
}

void process_spool_silence(uint64_t events)
{
    events |= process_facts_silenced();
    silenced = events;
    if (is_made())
        spool->header->silenced = events;
}

void process_spool_forbid(void)
{
    forbidden = true;
}

bool process_spool_is_forbidden(void)
{
    return forbidden;
}

void process_ring_doorbell(void)
{
    if (process_page->is_collected && !forbidden)
        sys_call(SYS_utimensat, AT_FDCWD, process_dir.folder, NULL, 0);
    atomic_fetch_add(&process_page->doorbell, 1);
    futex_wake_all(&process_page->doorbell);
}
