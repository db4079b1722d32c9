#include "spool/process_dir.h"

#include "base/hash.h"
#include "base/text.h"
#include "base/time/calendar.h"

#include <errno.h>
#include <sys/stat.h>

enum { CHUNK_DIGITS = 10, MAX_WAITING_SPOOLS = 1 << 16 };

void process_dir_spool_name(char out[PROCESS_DIR_NAME_SIZE], uint64_t spool_number)
{
    text_copy(out, PROCESS_DIR_NAME_SIZE, "spool.");
    text_append_number(out, PROCESS_DIR_NAME_SIZE, spool_number);
}

void process_dir_chunk_name(char out[PROCESS_DIR_NAME_SIZE], uint64_t number)
{
    char digits[24] = "";
    text_append_number(digits, sizeof digits, number);
    text_copy(out, CHUNK_DIGITS - MIN(strlen(digits), CHUNK_DIGITS) + 1, "0000000000");
    text_append(out, PROCESS_DIR_NAME_SIZE, digits);
    text_append(out, PROCESS_DIR_NAME_SIZE, ".jfr");
}

bool process_dir_parse_spool_name(const char *name, uint64_t *spool_number)
{
    if (!text_starts_with(name, "spool."))
        return false;
    name += strlen("spool.");
    return text_read_number(&name, spool_number) && !*name;
}

bool process_dir_parse_chunk_name(const char *name, uint64_t *number)
{
    const char *end = name;
    return text_read_number(&end, number) && end - name >= CHUNK_DIGITS && text_equal(end, ".jfr");
}

static char preferred_base[PROCESS_DIR_NAME_SIZE];

void process_dir_prefer_base_of(const char *run_folder)
{
    const char *end = strrchr(run_folder, '/');
    const char *slash = end ? memrchr(run_folder, '/', (size_t)(end - run_folder)) : NULL;
    if (slash)
        text_copy(preferred_base, MIN((size_t)(end - slash), PROCESS_DIR_NAME_SIZE), slash + 1);
}

static bool name_user_base(char out[PATH_MAX], const char *root)
{
    struct stat status = { 0 };
    if (preferred_base[0] && path_resolve(out, root, preferred_base) &&
        sys_call(SYS_newfstatat, AT_FDCWD, out, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
        status.st_uid == (uid_t)sys_call(SYS_geteuid))
        return true;
    return text_copy(out, PATH_MAX, root) && path_append(out, "flyrec-") &&
           text_append_number(out, PATH_MAX, (uint64_t)sys_call(SYS_geteuid));
}

static bool append_folder_name(char path[PATH_MAX], const struct process_id *process,
                               int64_t seconds)
{
    char name[PROCESS_DIR_NAME_SIZE];
    calendar_stamp(seconds, name);
    text_append(name, sizeof name, "_");
    text_append_number(name, sizeof name, process->pid);
    return path_append(path, name);
}

void process_dir_predict_path(char out[PATH_MAX], const struct process_dir_plan *plan)
{
    struct process_id process = process_self();
    if (plan->repository[0])
        text_copy(out, PATH_MAX, plan->repository);
    else if (name_user_base(out, plan->temporary))
        path_append(out, plan->run);
    append_folder_name(out, &process, process_start_seconds(&process));
}

int process_dir_make_base(char out[PATH_MAX], const char *root, const char *run)
{
    if (!name_user_base(out, root))
        return -ENAMETOOLONG;
    int failure = file_make_private_folder(out);
    if (failure || !*run)
        return failure;
    return path_append(out, run) ? file_make_private_folder(out) : -ENAMETOOLONG;
}

bool process_dir_read_id(int folder, struct process_id *process)
{
    char text[96];
    file_read_text(folder, PROCESS_DIR_ID_FILE, text, sizeof text);
    const char *at = text;
    return text_read_number(&at, &process->pid) && *at++ == ' ' &&
           text_read_number(&at, &process->start) && *at++ == ' ' &&
           text_read_number(&at, &process->namespace) && *at == '\n';
}

/* -EEXIST if the folder is another process's. */
static int claim_folder(int folder, const struct process_id *process)
{
    char text[96] = "";
    const uint64_t numbers[] = { process->pid, process->start, process->namespace };
    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        text_append_number(text, sizeof text, numbers[i]);
        text_append(text, sizeof text, i + 1 < COUNT_OF(numbers) ? " " : "\n");
    }
    if (strlen(text) > file_size_limit())
        return -EFBIG;

    int fd = file_open(folder, PROCESS_DIR_ID_FILE, O_WRONLY | O_CREAT | O_EXCL, 0600);
    if (fd == -EEXIST) {
        struct process_id owner;
        bool ours =
            process_dir_read_id(folder, &owner) && memcmp(&owner, process, sizeof owner) == 0;
        return ours ? 0 : -EEXIST;
    }
    int failure = fd < 0 ? fd : file_write(fd, text, strlen(text));
    file_close(fd);
    if (failure)
        file_remove(folder, PROCESS_DIR_ID_FILE);
    return failure;
}

static int make_process_folder(struct process_dir *dir, int64_t seconds, bool is_outside)
{
    if (!append_folder_name(dir->folder, &dir->process, seconds) ||
        (is_outside && !text_append(dir->folder, PATH_MAX, PROCESS_DIR_OUTSIDE_SUFFIX)))
        return -ENAMETOOLONG;

    int failure = file_make_private_folder(dir->folder);
    if (failure)
        return failure == -EPERM || failure == -ENOTDIR ? -EEXIST : failure;
    int folder = file_open_folder(AT_FDCWD, dir->folder);
    failure = folder < 0 ? folder : claim_folder(folder, &dir->process);
    file_close(folder);
    if (failure && failure != -EEXIST)
        sys_call(SYS_unlinkat, AT_FDCWD, dir->folder, AT_REMOVEDIR);
    return failure;
}

static int make_named_base(char out[PATH_MAX], const char *path)
{
    text_copy(out, PATH_MAX, path);
    return file_make_folders(out, 0700);
}

/* The launcher looks only in its run's folder. */
static void link_into_run(const struct process_dir *dir, const struct process_dir_plan *plan)
{
    LARGE_STATIC static char link[PATH_MAX]; /* Too large for a handler's stack. */
    if (process_dir_make_base(link, plan->temporary, plan->run) == 0 &&
        path_append(link, text_base_name(dir->folder)) &&
        text_append(link, PATH_MAX, PROCESS_DIR_LINK_SUFFIX)) {
        file_remove(AT_FDCWD, link);
        sys_call(SYS_symlinkat, dir->folder, AT_FDCWD, link);
    }
}

int process_dir_make(struct process_dir *dir, const struct process_dir_plan *plan)
{
    int failure = plan->repository[0]
                      ? make_named_base(dir->folder, plan->repository)
                      : process_dir_make_base(dir->folder, plan->temporary, plan->run);
    /* Processes in two containers may have one pid and start in one second. */
    size_t base_length = strlen(dir->folder);
    int64_t seconds = process_start_seconds(&dir->process);
    for (int later = 0; !failure; later++) {
        failure = make_process_folder(dir, seconds + later, plan->is_outside);
        if (failure != -EEXIST || later == 60)
            break;
        dir->folder[base_length] = '\0';
        failure = 0;
    }
    if (failure)
        dir->folder[0] = '\0';
    else if (plan->repository[0] && plan->run[0])
        link_into_run(dir, plan);
    return failure;
}

void process_dir_find_spools(struct listing *listing, uint64_t *first, uint64_t *end)
{
    *first = UINT64_MAX;
    *end = 0;
    uint64_t spool_number;
    for (const char *name; (name = listing_next(listing));) {
        if (process_dir_parse_spool_name(name, &spool_number) && spool_number < UINT64_MAX) {
            *first = MIN(*first, spool_number);
            *end = MAX(*end, spool_number + 1);
        }
    }
    *first = MAX(MIN(*first, *end), *end - MIN(*end, MAX_WAITING_SPOOLS));
}

static int create_file(struct process_dir *dir, size_t pool_bytes, struct spool *spool)
{
    int fd = file_open(AT_FDCWD, dir->spool, O_RDWR | O_CREAT | O_EXCL, 0600);
    if (fd < 0)
        return fd;
    int failure = spool_create(spool, fd, pool_bytes);
    file_close(fd);
    if (failure)
        file_remove(AT_FDCWD, dir->spool);
    return failure;
}

/* ext4 keeps a link of under 60 bytes in its inode, and gives a longer one a block. So in a run's
 * folder, whose path is long already, a few letters stand for the process. */
static bool append_owner(struct process_dir *dir, bool briefly)
{
    if (!briefly)
        return path_append(dir->spool, text_base_name(dir->folder)) &&
               text_append(dir->spool, PATH_MAX, ".") &&
               text_append_number(dir->spool, PATH_MAX, dir->process.namespace);
    char letters[9] = "";
    uint64_t hash = hash_pair(hash_bytes(dir->folder, strlen(dir->folder)), dir->process.namespace);
    for (size_t i = 0; i < sizeof letters - 1; i++, hash /= 26)
        letters[i] = (char)('a' + hash % 26);
    return path_append(dir->spool, letters);
}

/* The link is made first, so that a kill never leaves a spool with no link to it. */
static int create_elsewhere(struct process_dir *dir, const struct process_dir_plan *plan,
                            int folder, const char *link, struct spool *spool)
{
    int failure = plan->spools[0] ? make_named_base(dir->spool, plan->spools)
                                  : process_dir_make_base(dir->spool, SHARED_MEMORY_DIR, plan->run);
    if (failure)
        return failure;
    if (!append_owner(dir, plan->run[0] && !plan->spools[0]) ||
        !text_append(dir->spool, PATH_MAX, ".") || !text_append(dir->spool, PATH_MAX, link))
        return -ENAMETOOLONG;
    failure = (int)sys_call(SYS_symlinkat, dir->spool, folder, link);
    if (!failure && (failure = create_file(dir, plan->pool_bytes, spool)))
        file_remove(folder, link);
    return failure;
}

static int create_spool_file(struct process_dir *dir, const struct process_dir_plan *plan,
                             struct spool *spool)
{
    int folder = file_open_folder(AT_FDCWD, dir->folder);
    if (folder < 0)
        return folder;
    static struct listing listing; /* Too large for a handler's stack. */
    listing = (struct listing){ .fd = folder };
    process_dir_find_spools(&listing, &dir->oldest_spool_number, &dir->spool_number);
    char name[PROCESS_DIR_NAME_SIZE];
    process_dir_spool_name(name, dir->spool_number);

    bool in_folder = plan->repository[0] && !plan->spools[0];
    int failure = in_folder ? -1 : create_elsewhere(dir, plan, folder, name, spool);
    file_close(folder);
    if (!failure)
        return 0;
    return path_resolve(dir->spool, dir->folder, name) ? create_file(dir, plan->pool_bytes, spool)
                                                       : -ENAMETOOLONG;
}

int process_dir_create_for(struct process_dir *dir, const struct process_dir_plan *plan,
                           struct spool *spool)
{
    dir->spool_number = dir->oldest_spool_number = 0;
    int failure = process_dir_make(dir, plan);
    return failure ? failure : create_spool_file(dir, plan, spool);
}

int process_dir_create(struct process_dir *dir, const struct process_dir_plan *plan,
                       struct spool *spool)
{
    dir->process = process_self();
    dir->failure = process_dir_create_for(dir, plan, spool);
    /* Without a file it would be out of the collector's reach. */
    if ((dir->failure == -ENOSPC || dir->failure == -EDQUOT) && plan->repository[0] &&
        plan->run[0]) {
        LARGE_STATIC static struct process_dir_plan usual; /* Too large for a handler's stack. */
        usual = *plan;
        usual.repository[0] = '\0';
        dir->failure = process_dir_create_for(dir, &usual, spool);
    }
    if (!dir->failure)
        return 0;
    dir->spool[0] = '\0';
    return spool_create(spool, -1, plan->pool_bytes);
}
