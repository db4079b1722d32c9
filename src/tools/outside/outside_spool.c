#include "tools/outside/outside_spool.h"

#include "event_types/scribe.h"

#include <errno.h>

static bool log_type(struct spool *spool, const struct event_declaration *declaration, size_t index)
{
    struct type_info *type = type_info_new(declaration);
    if (type)
        type->index = (uint16_t)index;
    bool is_logged = type && log_append(spool, LOG_EVENT_TYPE, type, type->size);
    free(type);
    return is_logged;
}

static bool log_types(struct spool *spool)
{
    size_t index = 0;
    for (const struct builtin_type *type; (type = builtin_type_at(index)); index++)
        if (!log_type(spool, &type->declaration, index))
            return false;
    return log_type(spool, &function_source_type, index);
}

int outside_spool_create(struct process_dir *dir, const struct process_dir_plan *plan,
                         struct spool *spool, int parent_pid, const char *command_line,
                         uint64_t since_ns)
{
    int failure = process_dir_create_for(dir, plan, spool);
    if (failure)
        return failure;
    uint64_t now_ns = clock_monotonic_ns();
    uint64_t age_ns = clock_read_ns(CLOCK_BOOTTIME) - dir->process.start * STAT_STEP_NS;
    struct tick_anchor *anchor = &spool->header->progress[0].anchor;
    since_ns = MIN(since_ns, anchor->ns);
    *anchor =
        (struct tick_anchor){ anchor->ticks - ticks_from_ns(anchor->ns - since_ns), since_ns };
    spool->header->pid = (uint32_t)dir->process.pid;
    spool->header->start_ns = now_ns - MIN(age_ns - MIN(STAT_STEP_NS / 2, age_ns), now_ns - 1);
    if (log_program(spool, parent_pid, command_line, strlen(command_line)) && log_types(spool))
        return 0;
    spool_close(spool);
    return -ENOSPC;
}
