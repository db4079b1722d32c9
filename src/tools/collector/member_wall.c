#include "tools/collector/member_wall.h"

#include "proc/process.h"

static struct address_space *space(struct wall_host *host)
{
    return &((struct member_wall *)host)->remote.space;
}

static void forget(struct wall_host *host)
{
    remote_space_forget(&((struct member_wall *)host)->remote);
}

static bool has_lost_library(struct wall_host *host)
{
    return remote_space_has_lost_library(&((struct member_wall *)host)->remote);
}

static unsigned spool_module(struct wall_host *host, unsigned id)
{
    struct member_wall *wall = (struct member_wall *)host;
    return remote_module_spool_id(remote_space_module_at(&wall->remote, id), wall->spool);
}

static bool stat_program(int pid, struct stat *program)
{
    char link[PROC_PATH_SIZE];
    return stat(process_path(link, sizeof link, pid, "exe"), program) == 0;
}

bool member_wall_has_same_program(const struct member_wall *wall)
{
    struct stat now;
    /* A process that has ended, or whose main thread has, shows none. */
    return !stat_program(wall->remote.pid, &now) || file_is_same(&now, &wall->program);
}

void member_wall_init(struct member_wall *wall, int pid, struct spool *spool,
                      struct code_index *code, struct wall_shared *shared,
                      struct table_cache *tables)
{
    *wall = (struct member_wall){
        { shared, space, forget, has_lost_library, .spool_module = spool_module }, .spool = spool
    };
    stat_program(pid, &wall->program);
    remote_space_open(&wall->remote, pid, code);
    wall->remote.shared = tables;
}
