#include "tools/remote/remote_code.h"

#include "base/clock.h"
#include "base/file.h"
#include "jit/perfmap/follower.h"
#include "tools/remote/remote_space.h"

/* A process may end before its first flush, and then nothing shows where its jitdump is. So a young
 * one is searched unasked, in the polls 1, 2, 4 and so on up to this one. */
enum { LAST_UNASKED_POLL = 8 };

/* The files of an ended process get only one reading. */
#define ENDED_BUDGET (256 * MIB)

struct remote_code {
    struct code_index index; /* First, so that its callbacks find the rest. */
    struct compiler_view view;
    struct code_owner owner;
    struct remote_space remote;
    struct follower follower;
    bool python_map_is_ours;
    bool has_searched;     /* Since the last catching up. */
    bool has_needed_names; /* Stacks that were named without any are not asked about again. */
    unsigned polls;
    void (*on_change)(void *context, const struct code_blob *blob, bool is_added);
    void *context;
    struct code_registry registry;
};

static void read_files(struct remote_code *code, uint64_t budget, bool search)
{
    if (!code->owner.space)
        budget = ENDED_BUDGET;
    if (search || code->follower.map_file.is_open)
        follower_read_map(&code->follower, budget, code->python_map_is_ours);
    follower_read_dump(&code->follower, budget, search);
    remote_space_forget(&code->remote);
}

static void search_now(struct remote_code *code)
{
    code->follower.next_search_ns = 0;
    read_files(code, FOLLOWER_FLUSH_BUDGET, true);
}

static void search_once(struct code_index *index)
{
    struct remote_code *code = (struct remote_code *)index;
    if (!code->has_searched)
        read_files(code, FOLLOWER_FLUSH_BUDGET, true);
    code->has_searched = code->has_needed_names = true;
}

static const char *name_unlisted(struct code_index *index, uintptr_t address)
{
    return follower_name_unlisted(&((struct remote_code *)index)->follower, address);
}

static void update_view(struct compiler_view *view)
{
    search_now((struct remote_code *)view->owner->registry->index);
}

static void pass_change_on(struct code_registry *registry, const struct code_blob *blob,
                           UNUSED const struct code_heap *heap, bool is_added)
{
    const struct remote_code *code = (const struct remote_code *)registry->index;
    if (code->on_change)
        code->on_change(code->context, blob, is_added);
}

/* The plain path is preferred, because it still leads to the map after the process has ended. */
static const char *find_tmp(int pid, char path[PROC_PATH_SIZE])
{
    struct stat theirs;
    struct stat ours;
    bool is_private = stat(process_path(path, PROC_PATH_SIZE, pid, "root/tmp"), &theirs) == 0 &&
                      (stat("/tmp", &ours) != 0 || !file_is_same(&theirs, &ours));
    return is_private ? path : "/tmp";
}

struct remote_code *remote_code_new(const struct remote_code_spec *spec)
{
    struct remote_code *code = aligned_alloc(_Alignof(struct remote_code), sizeof *code);
    if (!code)
        return NULL;
    *code = (struct remote_code){
        .index.before_naming = search_once,
        .index.name_unlisted = name_unlisted,
        .view = { &code->owner, .update = update_view },
        .owner = { &code->registry, spec->has_ended ? NULL : &code->remote.space, .pid = spec->pid,
                   .inner_pid = spec->inner_pid, .user = spec->user },
        .python_map_is_ours = spec->python_map_is_ours,
        .on_change = spec->on_change,
        .context = spec->context,
        .registry = { &code->index, pass_change_on, .table = ONLY_IMPLICIT_HEAP },
    };
    char tmp[PROC_PATH_SIZE];
    remote_space_open(&code->remote, spec->pid, NULL);
    follower_init(&code->follower, &code->owner,
                  spec->has_ended ? "/tmp" : find_tmp(spec->pid, tmp));
    follow_from_mark(&code->follower.map_file, code->follower.map_path, spec->stale);
    return code;
}

void remote_code_free(struct remote_code *code)
{
    if (!code)
        return;
    if (code->python_map_is_ours)
        follower_read_map(&code->follower, FOLLOWER_POLL_BUDGET, code->python_map_is_ours);
    follower_close(&code->follower);
    compiler_discard_snapshot(&code->view);
    remote_space_forget(&code->remote);
    code_index_free(&code->index);
    free(code);
}

struct code_index *remote_code_index(struct remote_code *code)
{
    return &code->index;
}

struct compiler_view *remote_code_view(struct remote_code *code)
{
    return &code->view;
}

void remote_code_poll(struct remote_code *code)
{
    code->polls += code->polls <= LAST_UNASKED_POLL;
    read_files(code, FOLLOWER_POLL_BUDGET, (code->polls & (code->polls - 1)) == 0);
}

void remote_code_catch_up(struct remote_code *code)
{
    code->has_searched = code->has_needed_names;
    read_files(code, FOLLOWER_FLUSH_BUDGET, code->has_needed_names);
}

int remote_code_inherit(struct remote_code *code, struct remote_code *parent)
{
    read_files(parent, FOLLOWER_FLUSH_BUDGET, true);
    return code_inherit(&code->registry, &parent->registry);
}

void remote_code_set_user(struct remote_code *code, uid_t user)
{
    code->owner.user = user;
}
