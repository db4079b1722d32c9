#include "host/parts.h"

#include "alloc/address_filter.h"
#include "base/heap.h"
#include "base/text.h"
#include "capture/context.h"
#include "capture/prepared_tables.h"
#include "capture/state.h"
#include "capture/thread.h"
#include "host/collected.h"
#include "host/exit_messages.h"
#include "host/interpose.h"
#include "host/own_owner.h"
#include "jit/own/own_registry.h"
#include "libc/libc.h"
#include "recorder/listener.h"
#include "recorder/own_subject.h"
#include "recorder/own_thread.h"
#include "recorder/periodic.h"
#include "recorder/recorder.h"
#include "recorder/registry.h"
#include "recorder/thread_watch.h"
#include "runtimes/hotspot/adapter.h"
#include "runtimes/jvm_events/adapter.h"
#include "runtimes/node/node.h"
#include "runtimes/perfmap/adapter.h"
#include "runtimes/python/python.h"
#include "sampler/sampler.h"
#include "signals/stacks.h"
#include "subject/shutdown.h"
#include "unwind/code_index.h"
#include "unwind/memory.h"
#include "unwind/modules.h"
#include "unwind/own_space.h"

extern const char INTERPOSE_MARKER __attribute__((weak));       // NOLINT: only here is it weak.
extern struct address_filter HEAP_FILTER __attribute__((weak)); // NOLINT: likewise.

/* Only libflyrec.a has these; see static/libflyrec.ld. */
extern const char static_code_start[] __attribute__((weak, visibility("hidden")));
extern const char static_code_end[] __attribute__((weak, visibility("hidden")));

bool parts_are_linked_statically(void)
{
    return static_code_start;
}

static void init_libc(void)
{
    libc_init(libc_debugger_symbol(LIBC_THREAD_COUNT));
}

static void load_libc(void)
{
    if (!static_code_start)
        libc_bypass_sanitizer();
}

static int open_process_spool(struct error *error)
{
    if (!process_plan.temporary[0])
        text_copy(process_plan.temporary, PATH_MAX, temporary_folder());
    int failure = process_spool_init();
    return failure ? error_system(error, -failure, "cannot start the recorder") : 0;
}

static void disown_process_spool(void)
{
    process_spool_disown(thread_is_writing());
}

static void init_memory(void)
{
    if (!process_plan.run[0] && process_is_emulated())
        memory_suit_emulator();
}

SIGNAL_SAFE static void announce_module(const struct module_info *module)
{
    process_spool_log_module(module);
    RUNTIMES_CALL(module_found, module);
}

static void init_modules(void)
{
    modules_listen(announce_module);
    own_space.find_more_tables = prepared_tables_find;
    modules_init();
    if (static_code_start)
        modules_mark_recorder_code(static_code_start, static_code_end);
    else
        modules_mark(&own_subject, MODULE_RECORDER);
    if (&INTERPOSE_MARKER)
        modules_mark(&INTERPOSE_MARKER, MODULE_INTERPOSER);
    if (&HEAP_FILTER)
        modules_mark(&HEAP_FILTER, MODULE_INTERPOSER);
}

static void init_sampler(void)
{
    sampler_init(&INTERPOSE_MARKER);
}

/* Keep the count if the fork interrupted a write: that may be a reader, and will decrement it. */
static void forget_code_readers(void)
{
    if (!thread_is_writing())
        code_index_forget_readers(&own_code);
}

static struct lock *recorder_lock(void)
{
    return &state_lock;
}

static void load_subject(void)
{
    own_subject_init(&own_owner);
}

static void shut_down_subject(void)
{
    subject_shut_down(&own_subject);
}

static void load_runtimes(void)
{
    runtimes_add(&python_runtime);
    runtimes_add(&perf_map_runtime);
    runtimes_add(&node_runtime);
    runtimes_add(&hotspot_runtime);
    runtimes_add(&jvm_events_runtime);
}

static void fork_runtimes(void)
{
    RUNTIMES_CALL(forked);
}

static void exit_runtimes(void)
{
    RUNTIMES_CALL(exit);
}

struct part {
    void (*load)(void);
    int (*open)(struct error *error); /* Like `init`, for a part that can fail. */
    void (*init)(void);
    struct lock *(*lock)(void);
    void (*forked)(void);
    void (*close_files)(void);
    void (*exit)(void);
};

/* A part may use those before it. So locks are taken, and files closed, from the last row up; all
 * else goes from the first down. */
static const struct part parts[] = {
    { .load = load_libc, .init = init_libc },
    { .lock = heap_lock },
    /* Before the spool goes, because the gates may lie in it. */
    { .forked = collected_leave_parent },
    { .open = open_process_spool, .forked = disown_process_spool },
    { .init = init_memory },
    { .init = ticks_init },
    { .init = exit_messages_init },
    { .init = init_modules },
    { .init = context_init },
    { .forked = threads_forget_others },
    { .forked = signal_stacks_inherit },
    { .init = init_sampler, .lock = sampler_lock, .forked = sampler_forget_threads },
    { .lock = code_lock, .forked = forget_code_readers },
    { .forked = own_threads_forget },
    { .lock = recorder_lock, .forked = recorder_forget },
    { .forked = thread_watch_forget, .close_files = thread_watch_forget },
    { .forked = periodic_forget },
    { .open = registry_add_builtins },
    { .load = load_subject,
      .forked = own_subject_inherit,
      .close_files = own_subject_close_files,
      .exit = shut_down_subject },
    { .load = load_runtimes, .forked = fork_runtimes, .exit = exit_runtimes },
    /* The last to exit, because jcmd 17 sends SIGQUIT to a process that has no socket. */
    { .forked = listener_inherit, .exit = listener_exit },
};

#define DOWNWARDS(part, member)                                                         \
    for (const struct part *(part) = parts; (part) < parts + COUNT_OF(parts); (part)++) \
        if ((part)->member)
#define UPWARDS(part, member)                                                  \
    for (const struct part *(part) = parts + COUNT_OF(parts); (part) > parts;) \
        if ((--(part))->member)

/* Copied from the table, so that a signal handler reaches none of its other functions. */
static struct lock *locks[COUNT_OF(parts)];
static size_t lock_count;

void parts_load(void)
{
    UPWARDS (part, lock)
        locks[lock_count++] = part->lock();
    DOWNWARDS (part, load)
        part->load();
}

int parts_prepare(struct error *error)
{
    static size_t prepared;
    for (; prepared < COUNT_OF(parts); prepared++) {
        const struct part *part = &parts[prepared];
        int failure = part->open ? part->open(error) : 0;
        if (failure)
            return failure;
        if (part->init)
            part->init();
    }
    return 0;
}

void parts_lock(void)
{
    for (size_t i = 0; i < lock_count; i++)
        lock_acquire(locks[i]);
}

void parts_unlock(void)
{
    for (size_t i = lock_count; i--;)
        lock_release(locks[i]);
}

bool parts_locks_are_free(void)
{
    size_t free_count = 0;
    while (free_count < lock_count && !lock_is_taken(locks[free_count]))
        free_count++;
    return free_count == lock_count;
}

/* Once all locks were seen free in this process, the answer stays true. No thread takes one before
 * that check, so a lock that is taken here was inherited. */
bool parts_locks_are_sound(void)
{
    int pid = sys_pid();
    if (process_page->sound_pid != pid && parts_locks_are_free())
        process_page->sound_pid = pid;
    return process_page->sound_pid == pid;
}

void parts_forked(void)
{
    DOWNWARDS (part, forked)
        part->forked();
}

/* The descriptor table ends with the thread. A number that was kept would name another file in the
 * next one. */
void parts_close_files(UNUSED void *unused)
{
    UPWARDS (part, close_files)
        part->close_files();
}

void parts_exit(UNUSED void *unused)
{
    if (!recorder_retire())
        return;
    DOWNWARDS (part, exit)
        part->exit();
}
