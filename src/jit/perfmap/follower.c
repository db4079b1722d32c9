#include "jit/perfmap/follower.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"
#include "proc/mapped_file.h"

#define KEPT_OF_PROVIDED_MAP (64 * KIB)

/* The list of mappings may be long, so after reading it we wait this many times as long as that
 * took. */
enum { SEARCH_REST = 1000 };

void follower_init(struct follower *follower, const struct code_owner *owner, const char *tmp)
{
    *follower = (struct follower){ owner, .map_file.owner = owner, .dump_file.owner = owner,
                                   .map.listing = { owner, .source = "perf map" },
                                   .dump.listing = { owner, .source = "jitdump" } };
    char *path = follower->map_path;
    text_copy(path, sizeof follower->map_path, tmp);
    text_append(path, sizeof follower->map_path, "/perf-");
    text_append_number(path, sizeof follower->map_path, (uint64_t)code_owner_inner_pid(owner));
    text_append(path, sizeof follower->map_path, ".map");
}

/* Frees the disk space of what was read, or a server that compiles for months would fill the
 * disk. */
static void free_what_was_read(struct follower *follower)
{
    const struct followed_file *file = &follower->map_file;
    uint64_t end = file->offset - MIN(file->offset, KEPT_OF_PROVIDED_MAP);
    if (!file->is_open || end < follower->freed + MIB)
        return;
    sys_call(SYS_fallocate, file->fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, 0, end);
    follower->freed = end;
}

bool follower_sees_map(const struct follower *follower, struct stat *named)
{
    return file_is_trusted(follower->owner, follower->map_path, named) &&
           !code_map_file_is_ours(&follower->owner->registry->written, named);
}

void follower_read_map(struct follower *follower, uint64_t budget, bool python_map_is_ours)
{
    struct followed_file *file = &follower->map_file;
    struct stat named;
    bool is_named = follower_sees_map(follower, &named);
    if (is_named && !(file->is_open && file_is_same(&named, &file->seen))) {
        follow_read(file, budget, perf_map_read, &follower->map);
        is_named = follow_open(file, follower->map_path, follower->is_provided ? O_RDWR : O_RDONLY);
        follower->map.listing.has_python = false;
    }
    if (!is_named && file_is_same(&named, &file->seen))
        return;
    follow_read(file, budget, perf_map_read, &follower->map);

    /* Only a name that we caused is removed, and only after the runtime has opened the file. */
    bool is_provided = follower->is_provided && file_is_same(&file->seen, &follower->provided);
    bool is_ours = is_provided ? file->seen.st_size > 0
                               : follower->map.listing.has_python && python_map_is_ours;
    if (is_named && is_ours)
        file_remove(AT_FDCWD, follower->map_path);
    if (is_provided)
        free_what_was_read(follower);
}

/* The kernel gives a path from our root where it can, and else from the owner's. */
static bool reach(const struct code_owner *owner, const char *mapped, char path[PATH_MAX])
{
    struct stat status;
    process_path(path, PATH_MAX, owner->pid, "root");
    if (owner->pid && text_append(path, PATH_MAX, mapped) && file_is_trusted(owner, path, &status))
        return true;
    return text_copy(path, PATH_MAX, mapped) && file_is_trusted(owner, path, &status);
}

/* Where the owner has its jitdump mapped from. */
static bool find_dump(const struct code_owner *owner, char path[PATH_MAX])
{
    char name[32] = "/jit-";
    text_append_number(name, sizeof name, (uint64_t)code_owner_inner_pid(owner));
    text_append(name, sizeof name, ".dump");
    bool found = false;
    struct mapped_files files = { .pid = owner->pid };
    for (struct mapped_file file; owner->space && !found && mapped_files_next(&files, &file);)
        found = text_ends_with(file.path, name) && reach(owner, file.path, path);
    buffer_free(&files.text);
    return found;
}

static void search_for_dump(struct follower *follower)
{
    char path[PATH_MAX];
    uint64_t cpu_ns = clock_cpu_ns(CLOCK_THREAD_CPUTIME_ID);
    if (find_dump(follower->owner, path))
        follow_open(&follower->dump_file, path, O_RDONLY);
    cpu_ns = clock_cpu_ns(CLOCK_THREAD_CPUTIME_ID) - cpu_ns;
    follower->next_search_ns = clock_monotonic_ns() + SEARCH_REST * cpu_ns;
    follower->wants_dump = false;
}

void follower_read_dump(struct follower *follower, uint64_t budget, bool search)
{
    follower->wants_dump |= search;
    if (follower->wants_dump && !follower->dump_file.is_open &&
        clock_monotonic_ns() >= follower->next_search_ns)
        search_for_dump(follower);
    follow_read(&follower->dump_file, budget, jitdump_read, &follower->dump);
}

const char *follower_name_unlisted(struct follower *follower, uintptr_t address)
{
    bool is_dotnet = follower->map.listing.has_dotnet || follower->dump.listing.has_dotnet;
    return is_dotnet ? dotnet_stubs_name(&follower->stubs, follower->owner, address) : NULL;
}

void follower_close(struct follower *follower)
{
    dotnet_stubs_free(&follower->stubs);
    follow_close(&follower->map_file);
    follow_close(&follower->dump_file);
    buffer_free(&follower->map.listing.name);
    buffer_free(&follower->dump.listing.name);
    buffer_free(&follower->dump.file);
    buffer_free(&follower->dump.eh_frame);
}
