#include "tools/remote/remote_memory.h"

#include "base/sys.h"
#include "elf/fingerprint.h"
#include "proc/mapped_file.h"
#include "proc/threads.h"

#include <errno.h>
#include <sys/fsuid.h>
#include <sys/uio.h>

#define MAX_INDEX_BYTES (64 * MIB)

static long copy_from(int tid, void *to, uintptr_t from, size_t size)
{
    struct iovec local = { to, size };
    struct iovec remote = { (void *)from, size };
    return sys_call(SYS_process_vm_readv, tid, &local, 1, &remote, 1, 0);
}

int remote_newest_thread(int pid)
{
    struct buffer tids = { 0 };
    threads_list(pid, NULL, &tids);
    int tid = tids.size ? BUFFER_ITEMS(&tids, int)[BUFFER_COUNT(&tids, int) - 1] : pid;
    buffer_free(&tids);
    return tid;
}

long remote_read_some(int pid, void *to, uintptr_t from, size_t size)
{
    long copied = copy_from(pid, to, from, size);
    return copied == -ESRCH ? copy_from(remote_newest_thread(pid), to, from, size) : copied;
}

int remote_check(int pid)
{
    char byte;
    long copied = remote_read_some(pid, &byte, 0, 1);
    return copied >= 0 || copied == -EFAULT ? 0 : (int)copied;
}

static bool read_source(const struct elf_source *source, uint64_t offset, void *out, size_t size)
{
    return remote_read(source->pid, out, source->handle + offset, size);
}

struct elf_source remote_source(int pid, uintptr_t load_bias)
{
    return (struct elf_source){ read_source, load_bias, ELF_LARGEST_LOADED, .loaded = true,
                                .pid = pid };
}

bool remote_has_loaded(int pid, const struct module_info *module, uintptr_t header)
{
    uint8_t first[ELF_FINGERPRINT_BYTES];
    return remote_read(pid, first, header, sizeof first) &&
           elf_fingerprint(first) == module->fingerprint;
}

/* A library may have been unloaded, and loaded again elsewhere. */
static bool locate(const struct live_modules *live, const struct module_info *module,
                   uintptr_t *load_bias)
{
    *load_bias = module->load_bias;
    bool found = remote_has_loaded(live->pid, module, *load_bias);
    struct mapped_files files = { .pid = live->pid };
    for (struct mapped_file file; !found && mapped_files_next(&files, &file);) {
        *load_bias = file.start;
        found = !file.offset && remote_has_loaded(live->pid, module, file.start);
    }
    buffer_free(&files.text);
    return found;
}

static struct elf_source memory_at(const struct live_modules *live, uintptr_t load_bias)
{
    return remote_source(live->pid, load_bias);
}

static uint64_t file_rights(void)
{
    return (uint64_t)(uid_t)setfsuid((uid_t)-1) << 32 | (gid_t)setfsgid((gid_t)-1);
}

struct module_cache remote_module_cache(void)
{
    return (struct module_cache){ file_rights, .index_limit = MAX_INDEX_BYTES };
}

struct live_modules remote_modules(int pid)
{
    return (struct live_modules){ pid, locate, memory_at };
}
