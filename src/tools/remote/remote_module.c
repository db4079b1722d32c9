#include "tools/remote/remote_module.h"

#include "base/heap.h"
#include "base/text.h"
#include "proc/process.h"
#include "protocol/run.h"
#include "spool/log.h"
#include "tools/remote/mappings.h"
#include "tools/remote/remote_memory.h"

#include <inttypes.h>
#include <stdio.h>
#include <sys/auxv.h>

/* A host logs a library from dlopen only when one of its own walks meets it. Until then the
 * collector does, with an id above any of the host's. */
enum { FIRST_OWN_ID = 0x4000 };

/* The library's own name has a longer version than the link that it is loaded by. */
static uint8_t flags_of(const struct mapped_file *first, const char *path)
{
    if (mapping_is_vdso(first))
        return MODULE_VDSO;
    if (text_starts_with(text_base_name(path), RUN_LIBRARY_NAME))
        return MODULE_RECORDER;
    return text_equal(text_base_name(path), RUN_PRELOAD_NAME) ? MODULE_INTERPOSER : 0;
}

/* Reads by offsets in the file, wherever its mappings put them. The handle is the first mapping,
 * and a mapping without an end comes after the last. */
static bool read_mapped(const struct elf_source *source, uint64_t offset, void *out, size_t size)
{
    const struct mapped_file *first = (const struct mapped_file *)source->handle;
    for (const struct mapped_file *each = first; each->end; each++) {
        uint64_t into = offset - each->offset;
        if (each->inode && each->inode != first->inode)
            break;
        if (each->inode == first->inode && into < each->end - each->start &&
            remote_read(source->pid, out, each->start + into, size))
            return true;
    }
    return false;
}

static struct module_info *describe(const struct elf_image *image,
                                    const struct mapped_file *mapping, const Elf64_Phdr *segment)
{
    const char *path = mapping_is_vdso(mapping) ? "linux-vdso.so.1" : mapping->path;
    size_t length =
        strlen(path) - (text_ends_with(path, DELETED_SUFFIX) ? strlen(DELETED_SUFFIX) : 0);
    size_t size = ALIGN_UP(sizeof(struct module_info) + length + 1, 8);
    struct module_info *info = segment ? heap_alloc(size) : NULL;
    if (!info)
        return NULL;
    info->size = (uint32_t)size;
    info->fingerprint = image->fingerprint;
    info->load_bias = mapping->start - mapping->offset - (segment->p_vaddr - segment->p_offset);
    info->build_id_size = (uint8_t)image->build_id.size;
    memcpy(info->build_id, image->build_id.bytes, image->build_id.size);
    memcpy(info->path, path, length);
    info->flags = flags_of(mapping, info->path);
    return info;
}

void remote_module_read(struct remote_module *module, int pid, const struct mapped_file *first)
{
    struct elf_source source = { read_mapped, (uintptr_t)first, ELF_LARGEST_LOADED, .pid = pid };
    module->header = first->start;
    if (elf_image_open(&module->image, &source) == 0)
        module->info = describe(&module->image, first, elf_image_segment(&module->image, PT_LOAD));
    module->image.source = remote_source(pid, module->info ? module->info->load_bias : 0);
}

static bool open_if_mapped(struct elf_file *file, const char *path, const struct mapped_file *code)
{
    if (elf_file_open(file, path) == 0 && file->inode == code->inode)
        return true;
    elf_file_close(file);
    return false;
}

static bool open_in_root(struct elf_file *file, int pid, const struct mapped_file *code)
{
    char path[PATH_MAX];
    process_path(path, sizeof path, pid, "root");
    return text_append(path, sizeof path, code->path) && open_if_mapped(file, path, code);
}

/* Only a privileged process may follow the links in map_files, and they cannot lead it astray. */
static bool open_mapped(struct elf_file *file, int pid, int relative_pid,
                        const struct mapped_file *code)
{
    char program[PROC_PATH_SIZE];
    char link[PROC_PATH_SIZE];
    snprintf(link, sizeof link, "/proc/%d/map_files/%" PRIxPTR "-%" PRIxPTR, pid, code->start,
             code->end);
    return open_if_mapped(file, link, code) || open_in_root(file, pid, code) ||
           open_if_mapped(file, process_path(program, sizeof program, pid, "exe"), code) ||
           open_in_root(file, relative_pid, code) || open_in_root(file, 0, code);
}

/* The kernel gives each process the same one. */
static struct elf_source own_vdso(const struct mapped_file *code)
{
    const Elf64_Ehdr *header = (const Elf64_Ehdr *)getauxval(AT_SYSINFO_EHDR);
    size_t size = header ? header->e_shoff + header->e_shnum * sizeof(Elf64_Shdr) : 0;
    return elf_source_of_bytes(header, MIN(size, code->end - code->start));
}

static const Elf64_Phdr *find_code_segment(const struct elf_image *image,
                                           const struct mapped_file *code)
{
    for (size_t i = 0; i < image->segment_count; i++) {
        const Elf64_Phdr *each = &image->segments[i];
        if (each->p_type == PT_LOAD && each->p_flags & PF_X &&
            each->p_offset < code->offset + (code->end - code->start) &&
            code->offset < each->p_offset + each->p_filesz)
            return each;
    }
    return NULL;
}

void remote_module_open(struct remote_module *module, int pid, int relative_pid,
                        const struct mapped_file *code, struct table_cache *cache)
{
    struct namer_module opened = { .state = MODULE_OPENED };
    if (!mapping_is_vdso(code) && !open_mapped(&opened.file, pid, relative_pid, code))
        return;
    struct elf_source source = mapping_is_vdso(code) ? own_vdso(code) : opened.file.source;
    if (elf_image_open(&opened.image, &source) == 0 && elf_image_open(&module->image, &source) == 0)
        module->info = describe(&module->image, code, find_code_segment(&module->image, code));
    module->image.source = (struct elf_source){ 0 };
    if (module->info)
        module->copy = table_copy_for(cache, &opened, NULL, true);
    else
        namer_module_close(&opened);
}

bool remote_module_has_code_at(const struct remote_module *module, const struct mapped_file *code,
                               uintptr_t address)
{
    for (size_t i = 0; module->info && i < module->image.segment_count; i++) {
        const Elf64_Phdr *segment = &module->image.segments[i];
        uintptr_t start = module->info->load_bias + segment->p_vaddr;
        if (segment->p_type == PT_LOAD && segment->p_flags & PF_X &&
            address - start < segment->p_memsz &&
            start - segment->p_offset == code->start - code->offset)
            return true;
    }
    return false;
}

static unsigned log_module(struct spool *spool, const struct module_info *module, unsigned id)
{
    struct module_info *copy = id < KERNEL_MODULE ? log_reserve(spool, module->size) : NULL;
    if (!copy)
        return MAX_MODULE_ID;
    memcpy(copy, module, module->size);
    copy->id = (uint16_t)id;
    log_publish(copy, LOG_MODULE);
    return id;
}

static unsigned find_in_log(struct spool *spool, const struct module_info *module)
{
    unsigned found = 0;
    unsigned free_id = FIRST_OWN_ID;
    struct log_item item;
    for (size_t offset = 0; log_next(spool, &offset, &item);) {
        if (item.kind != LOG_MODULE || item.size < sizeof *module)
            continue;
        const struct module_info *logged = item.content;
        unsigned id = READ_ONCE(logged->id);
        free_id = MAX(free_id, id + 1);
        /* Copies of one file differ only in where they are. */
        if (logged->fingerprint == module->fingerprint &&
            (!found || (logged->load_bias == module->load_bias && id < FIRST_OWN_ID)))
            found = id;
    }
    return found && found <= MAX_MODULE_ID ? found : log_module(spool, module, free_id);
}

unsigned remote_module_spool_id(struct remote_module *module, struct spool *spool)
{
    if (!module->spool_id)
        module->spool_id = find_in_log(spool, module->info);
    return module->spool_id;
}

void remote_module_close(struct remote_module *module)
{
    heap_free(module->info);
    table_copy_leave(module->copy);
    elf_image_close(&module->image);
    *module = (struct remote_module){ 0 };
}
