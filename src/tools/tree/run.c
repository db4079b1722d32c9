#include "tools/tree/run.h"

#include "base/clock.h"
#include "base/text.h"
#include "protocol/run.h"
#include "protocol/run_patterns.h"
#include "tools/merge/merged_output.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <unistd.h>

/* Only the pages that are used take memory. */
#define LEDGER_BYTES (16 * MIB)
#define SMALLEST_LEDGER_BYTES MIB

static struct ledger *map_ledger(void)
{
    for (size_t bytes = LEDGER_BYTES; bytes >= SMALLEST_LEDGER_BYTES; bytes /= 4) {
        struct ledger *ledger = mmap(NULL, bytes, PROT_READ | PROT_WRITE,
                                     MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
        if (ledger != MAP_FAILED) {
            ledger->capacity = bytes - sizeof *ledger;
            return ledger;
        }
    }
    return NULL;
}

static int make_folder(struct run *run)
{
    char name[PROCESS_DIR_NAME_SIZE];
    char folder[PATH_MAX];
    snprintf(name, sizeof name, RUN_PREFIX "%" PRIu64 "-%" PRIu64, run->launcher.pid,
             run->launcher.start);
    int failure = process_dir_make_base(folder, run->temporary, name);
    int lock = failure ? failure : file_open_folder(AT_FDCWD, folder);
    if (lock < 0)
        return lock;
    if (!run->folder[0])
        text_copy(run->folder, PATH_MAX, folder);
    flock(lock, LOCK_EX);
    fchmod(lock, RUN_FOLDER_MODE);
    run->lock = lock;
    return 0;
}

static int make_folder_in(struct run *run, const char *root)
{
    return realpath(root, run->temporary) ? make_folder(run) : error_result(errno);
}

uint64_t run_output_changed_ns(const struct run *run)
{
    char path[PATH_MAX];
    struct stat status;
    bool exists = run_output_path(path, run->pattern, 0, false) && stat(path, &status) == 0 &&
                  S_ISREG(status.st_mode);
    return exists ? timespec_to_ns(status.st_ctim) : 0;
}

int run_open(struct run *run, struct error *error)
{
    if (!(run->ledger = map_ledger()))
        return error_set(error, ENOMEM, "out of memory");
    static const struct watch_request nothing;
    run->watch = run->watch ? run->watch : &nothing;
    run->ledger->watch.plan = run->watch->plan;
    run->launcher = process_self();
    run->ledger->output_changed_ns = run_output_changed_ns(run);
    int failure = make_folder_in(run, temporary_folder());
    /* With a repository, the run's folder holds only links and notes, and any place will do. */
    if (failure && (!run->repository[0] || (make_folder_in(run, SHARED_MEMORY_DIR) &&
                                            make_folder_in(run, run->repository))))
        return error_set(
            error, -failure,
            "cannot make a private directory flyrec-%u in %s: %s; set TMPDIR to a directory "
            "that you can write",
            geteuid(), temporary_folder(), error_describe(-failure));
    /* It tells `flyrec clean` that a run is using the repository. */
    if (run->repository[0])
        merged_output_make(run->ledger->merged_path, run->repository, &run->launcher, NULL);
    return 0;
}

bool run_restore_folder(struct run *run)
{
    int old = run->lock;
    char temporary[PATH_MAX];
    if (!file_is_deleted(old))
        return false;
    text_copy(temporary, sizeof temporary, run->temporary);
    if (file_make_folders(temporary, 0700) || make_folder(run))
        return false;
    close(old);
    return true;
}

void run_relock(struct run *run)
{
    flock(run->lock, LOCK_EX);
}

void run_unlock(struct run *run)
{
    flock(run->lock, LOCK_UN);
}

void run_add(struct run *run, enum run_list list, const char *text)
{
    dict_intern(&run->lists[list], text, strlen(text));
    run_save_lists(run);
}

static void append(struct ledger *ledger, enum run_list list, const char *text)
{
    size_t at = ledger->size;
    size_t size = 1 + strlen(text) + 1;
    if (size > ledger->capacity - at) {
        ledger->has_lost = true;
        return;
    }
    ledger->entries[at] = (char)list;
    memcpy(ledger->entries + at + 1, text, size - 1);
    ledger->size = at + size;
}

void run_save_lists(struct run *run)
{
    for (enum run_list list = 0; list < RUN_LISTS; list++) {
        const struct dict_entry *entry =
            run->saved[list] ? run->saved[list]->next : run->lists[list].first;
        for (; entry; entry = entry->next)
            append(run->ledger, list, entry->key);
        run->saved[list] = run->lists[list].last;
    }
}

void run_load_lists(struct run *run)
{
    const char *entries = run->ledger->entries;
    for (size_t at = 0; at < run->ledger->size; at += 1 + strlen(entries + at + 1) + 1)
        dict_intern(&run->lists[(uint8_t)entries[at]], entries + at + 1, strlen(entries + at + 1));
    for (enum run_list list = 0; list < RUN_LISTS; list++)
        run->saved[list] = run->lists[list].last;
}

void run_free(struct run *run)
{
    for (enum run_list list = 0; list < RUN_LISTS; list++)
        dict_free(&run->lists[list]);
    buffer_free(&run->target.insiders);
    if (run->ledger)
        munmap(run->ledger, sizeof *run->ledger + run->ledger->capacity);
}
