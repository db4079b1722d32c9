#include "symbols/namer_module.h"

#include "base/sys.h"
#include "base/text.h"
#include "elf/cfi_sections.h"
#include "proc/process.h"

#include <errno.h>
#include <limits.h>
#include <sys/auxv.h>

static struct elf_build_id build_id_of(const struct module_info *info)
{
    struct elf_build_id id = { .size = MIN(info->build_id_size, sizeof id.bytes) };
    memcpy(id.bytes, info->build_id, id.size);
    return id;
}

static int adopt(struct namer_module *module, const struct module_info *info,
                 const struct elf_source *source)
{
    int result = elf_image_open(&module->image, source);
    if (result < 0)
        return result;
    struct elf_build_id id = build_id_of(info);
    if (id.size ? elf_build_id_equal(&id, &module->image.build_id)
                : info->fingerprint == module->image.fingerprint)
        return 0;
    elf_image_close(&module->image);
    return -ESTALE;
}

static int open_path(struct namer_module *module, const struct module_info *info, const char *path)
{
    int result = elf_file_open(&module->file, path);
    if (result == 0)
        result = adopt(module, info, &module->file.source);
    if (result < 0)
        elf_file_close(&module->file);
    return result;
}

/* The kernel maps the vDSO as a whole file, the same in every process until it is upgraded. */
static int open_vdso(struct namer_module *module, const struct module_info *info)
{
    const Elf64_Ehdr *header = (const Elf64_Ehdr *)getauxval(AT_SYSINFO_EHDR);
    if (!header)
        return -ENOENT;
    size_t size = header->e_shoff + header->e_shnum * sizeof(Elf64_Shdr);
    struct elf_source source = elf_source_of_bytes(header, MAX(size, sys_page_bytes()));
    return adopt(module, info, &source);
}

/* Another process may have another root, and may have changed it after it loaded the module. */
static int open_named(struct namer_module *module, const struct module_info *info,
                      const struct live_modules *live)
{
    char path[PATH_MAX];
    process_path(path, sizeof path, live->pid, "root");
    if (live->pid && text_append(path, sizeof path, info->path) &&
        open_path(module, info, path) == 0)
        return 0;
    return open_path(module, info, info->path);
}

static int open_library(struct namer_module *module, const struct module_info *info,
                        const struct live_modules *live)
{
    /* Without a build id, a rebuilt file at the same path can have the same headers. So the path is
     * tried first only if there is a build id. */
    int result = info->build_id_size ? open_named(module, info, live) : -ESTALE;
    if (result == 0)
        return 0;

    uintptr_t bias;
    struct loaded_file mapped = { 0 };
    bool loaded = live->locate(live, info, &bias);
    if (loaded && live_modules_find_file(live->pid, bias, &mapped) &&
        open_path(module, info, mapped.link) == 0)
        return 0;
    if (!info->build_id_size && !mapped.deleted)
        result = open_named(module, info, live);
    if (result == 0 || !loaded)
        return result;

    struct elf_source memory = live->memory_at(live, bias);
    return adopt(module, info, &memory) == 0 ? 0 : result;
}

static int open_live(struct namer_module *module, const struct module_info *info,
                     const struct live_modules *live)
{
    char link[PROC_PATH_SIZE];
    process_path(link, sizeof link, live->pid, "exe");
    /* /proc/PID/exe is gone once the main thread has ended. */
    if ((info->flags & MODULE_PROGRAM) &&
        (open_path(module, info, link) == 0 ||
         (!live->pid && open_path(module, info, "/proc/thread-self/exe") == 0)))
        return 0;
    return open_library(module, info, live);
}

void namer_module_open(struct namer_module *module, const struct module_info *info,
                       const struct live_modules *live)
{
    if (module->state != MODULE_CLOSED)
        return;
    module->state = MODULE_OPENED;
    if (info->flags & MODULE_VDSO)
        module->failure = open_vdso(module, info);
    else if (live)
        module->failure = open_live(module, info, live);
    else
        module->failure = open_path(module, info, info->path);
    /* Running out of descriptors or memory is temporary, and does not mean that the file is bad. */
    if (module->failure == -EMFILE || module->failure == -ENFILE || module->failure == -ENOMEM)
        module->state = MODULE_CLOSED;
}

void namer_module_read_tables(struct namer_module *module, const struct module_info *info,
                              const char *cache)
{
    if (module->state != MODULE_OPENED)
        return;
    module->state = MODULE_TABLES_READ;
    struct elf_tables *tables = &module->tables;
    elf_tables_read(tables, &module->image);
    bool stripped = tables->symtab.symbols.size <= tables->dynsym.symbols.size;
    elf_symbols_init(&module->symbols, &module->image, &tables->symtab);
    if (tables->from_go)
        go_table_open(&module->go, &module->image);

    if (!stripped)
        return;
    struct elf_debug_query query = { info->path, build_id_of(info), .cache = cache };
    elf_debug_read_link(&query, &module->image, tables);
    if (elf_debug_open(&module->debug, &query))
        return;
    /* MiniDebugInfo leaves out what .dynsym has. */
    elf_debug_open_packed(&module->debug, &module->image, tables);
    elf_symbols_init(&module->exports, &module->image, &tables->dynsym);
}

bool namer_module_add_frames(struct namer_module *module, const struct module_info *info,
                             size_t limit, struct buffer *sections)
{
    bool is_whole = cfi_sections_add(&module->image, limit, sections);
    struct elf_image debug;
    namer_module_read_tables(module, info, "");
    if (!module->debug.file.source.read || elf_image_open(&debug, &module->debug.file.source))
        return is_whole;
    is_whole &= cfi_sections_add(&debug, limit, sections);
    elf_image_close(&debug);
    return is_whole;
}

bool namer_module_unchanged(const struct namer_module *module, const struct module_info *info,
                            const struct live_modules *live)
{
    const struct elf_source *source = &module->image.source;
    uintptr_t bias;
    if (source->loaded && (!live->locate(live, info, &bias) || bias != source->handle))
        return false;
    return elf_file_unchanged(&module->file) && elf_file_unchanged(&module->debug.file);
}

size_t namer_module_index_bytes(const struct namer_module *module)
{
    return (module->debug.symbols.count + module->symbols.count + module->exports.count) *
               ELF_INDEX_ENTRY_BYTES +
           block_cache_bytes(&module->go.file);
}

void namer_module_release(struct namer_module *module)
{
    elf_symbols_release(&module->debug.symbols);
    elf_symbols_release(&module->symbols);
    elf_symbols_release(&module->exports);
    block_cache_release(&module->go.file);
}

void namer_module_close(struct namer_module *module)
{
    namer_module_release(module);
    elf_debug_close(&module->debug);
    elf_image_close(&module->image);
    elf_file_close(&module->file);
    *module = (struct namer_module){ 0 };
}
