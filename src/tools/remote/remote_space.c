#include "tools/remote/remote_space.h"

#include "base/file.h"
#include "base/heap.h"
#include "base/text.h"
#include "libc/libc.h"
#include "proc/process.h"
#include "tools/remote/go_walk.h"
#include "unwind/rule_cache.h"

#include <sys/fsuid.h>

#define MODULES(remote) BUFFER_ITEMS(&(remote)->modules, struct remote_module)
#define MODULE_COUNT(remote) BUFFER_COUNT(&(remote)->modules, struct remote_module)

enum { SPARE_PATHS = 4096 }; /* Of files that are no longer mapped. */

/* A module's slot is its id. */
struct known_rules {
    struct rule_cache cache;
    _Atomic placement placements[MAX_PLACEMENTS];
};

static struct known_rules *known_rules_of(const struct remote_space *remote)
{
    return (struct known_rules *)remote->space.rules;
}

static const struct mapped_file *mapping_at(struct remote_space *remote, uintptr_t address,
                                            struct module_gap *bounds)
{
    if (!remote->has_looked && !remote->follows)
        mappings_read(&remote->mappings, remote->pid);
    remote->has_looked = true;
    return mappings_find(&remote->mappings, address, bounds);
}

/* With the paths of the mappings, which is where the program's is kept. */
static const char *read_program(struct remote_space *remote)
{
    char link[PROC_PATH_SIZE];
    char path[PATH_MAX] = "";
    sys_call(SYS_readlinkat, AT_FDCWD, process_path(link, sizeof link, remote->pid, "exe"), path,
             sizeof path - 1);
    const struct dict_entry *entry = dict_intern(&remote->mappings.paths, path, strlen(path));
    return entry ? entry->key : "";
}

static struct remote_module *add_module(struct remote_space *remote, const struct mapped_file *code)
{
    struct remote_module *module = (void *)buffer_reserve(&remote->modules, sizeof *module);
    if (!module || MODULE_COUNT(remote) + 1 == MAX_REMOTE_MODULES)
        return NULL;
    remote->modules.size += sizeof *module;
    *module = (struct remote_module){ .inode = code->inode, .origin = code->start - code->offset };
    return module;
}

static void finish_module(struct remote_space *remote, struct remote_module *module,
                          const struct mapped_file *code)
{
    if (!module->info)
        return;
    module->info->id = (uint16_t)(module - MODULES(remote) + 1);
    if (!remote->program)
        remote->program = read_program(remote);
    if (text_equal(remote->program, code->path))
        module->info->flags = MODULE_PROGRAM;
}

static struct remote_module *module_from(struct remote_space *remote,
                                         const struct mapped_file *first,
                                         const struct mapped_file *code)
{
    for (size_t i = 0; i < MODULE_COUNT(remote); i++)
        if (MODULES(remote)[i].header == first->start && !MODULES(remote)[i].is_gone)
            return &MODULES(remote)[i];
    struct remote_module *module = add_module(remote, code);
    if (module) {
        remote_module_read(module, remote->pid, first);
        finish_module(remote, module, code);
    }
    return module;
}

/* A file may be mapped from its start more than once, as when lld begins its code in the first
 * page. The mapping that counts is the one that puts code at the address. */
static struct remote_module *module_in_memory(struct remote_space *remote,
                                              const struct mappings *mappings, uintptr_t address)
{
    const struct mapped_file *code = mappings_find(mappings, address, &(struct module_gap){ 0 });
    const struct mapped_file *all = BUFFER_ITEMS(&mappings->list, struct mapped_file);
    for (size_t at = code ? (size_t)(code - all) + 1 : 0; at--;) {
        if (all[at].offset || all[at].inode != code->inode || all[at].path != code->path)
            continue;
        struct remote_module *module = module_from(remote, &all[at], code);
        if (module && remote_module_has_code_at(module, code, address))
            return module;
    }
    return NULL;
}

static bool is_mapped_by(const struct remote_module *module, const struct mapped_file *code)
{
    return module->inode == code->inode && module->origin == code->start - code->offset;
}

/* A file that cannot be opened, such as a deleted library, is still in the process's memory. */
static struct remote_module *followed_module(struct remote_space *remote,
                                             const struct mapped_file *code, uintptr_t address)
{
    bool was_tried = false;
    for (size_t i = 0; i < MODULE_COUNT(remote); i++) {
        struct remote_module *each = &MODULES(remote)[i];
        if (each->is_gone || !is_mapped_by(each, code))
            continue;
        if (remote_module_has_code_at(each, code, address))
            return each;
        was_tried = true;
    }
    struct remote_module *module = was_tried ? NULL : add_module(remote, code);
    if (!module)
        return NULL;
    remote_module_open(module, remote->pid, remote->relative_pid, code, remote->shared);
    finish_module(remote, module, code);
    if (module->info)
        return remote_module_has_code_at(module, code, address) ? module : NULL;
    struct mappings now = { 0 };
    module = mappings_read(&now, remote->pid) ? module_in_memory(remote, &now, address) : NULL;
    mappings_free(&now);
    return module && is_mapped_by(module, code) ? module : NULL;
}

static bool may_be_module(const struct mapped_file *code)
{
    return code && code->is_executable &&
           ((code->path[0] == '/' && code->inode) || mapping_is_vdso(code));
}

static struct module_site site_of(const struct remote_space *remote,
                                  const struct remote_module *module)
{
    const struct module_info *info = module->info;
    /* Only where a program or the loader starts is the entry point a root. */
    bool can_start =
        info->flags & MODULE_PROGRAM || text_starts_with(text_base_name(info->path), "ld-");
    struct module_site site = { frame_make(info->id, 0) - info->load_bias,
                                can_start ? module->image.header.e_entry : 0,
                                info->id < MAX_PLACEMENTS ? info->id : 0, true };
    if (known_rules_of(remote) && site.slot)
        known_rules_of(remote)->placements[site.slot] = site.placement;
    return site;
}

static bool find_module(struct address_space *space, uintptr_t address, struct module_site *site,
                        struct module_gap *gap)
{
    struct remote_space *remote = (struct remote_space *)space;
    struct module_gap bounds;
    const struct mapped_file *code = mapping_at(remote, address, &bounds);
    const struct remote_module *module = !may_be_module(code) ? NULL
                                         : remote->follows
                                             ? followed_module(remote, code, address)
                                             : module_in_memory(remote, &remote->mappings, address);
    if (module)
        *site = site_of(remote, module);
    else if (gap)
        *gap = may_be_module(code) ? (struct module_gap){ address, address + 1 } : bounds;
    return module != NULL;
}

/* NULL when out of memory. */
static struct table_copy *copy_for(struct remote_space *remote, unsigned id)
{
    struct remote_module *module = remote_space_module_at(remote, id);
    if (module && !module->copy) {
        struct live_modules live = remote_modules(remote->pid);
        struct namer_module opened = { 0 };
        uid_t before = (uid_t)setfsuid(remote->file_user);
        namer_module_open(&opened, module->info, &live);
        setfsuid(before);
        module->copy = table_copy_for(remote->shared, &opened, &module->image, false);
    }
    return module ? module->copy : NULL;
}

static bool find_tables(struct address_space *space, const struct module_site *site,
                        struct cfi_tables *tables)
{
    const struct table_copy *copy =
        copy_for((struct remote_space *)space, placement_id(site->placement));
    *tables = copy ? copy->tables : (struct cfi_tables){ 0 };
    return tables->bytes;
}

static bool find_more_tables(struct address_space *space, const struct module_site *site,
                             unsigned nth, struct cfi_tables *tables)
{
    struct table_copy *copy = copy_for((struct remote_space *)space, placement_id(site->placement));
    return copy && table_copy_section(copy, nth, tables);
}

struct go_table *remote_space_go_table(struct remote_space *remote, unsigned id)
{
    struct table_copy *copy = copy_for(remote, id);
    return copy && copy->file.go.function_count ? &copy->file.go : NULL;
}

/* By now, only code is sure to be what it was. */
static bool read_followed_code(struct remote_space *remote, void *to, uintptr_t from, size_t size)
{
    const struct mapped_file *code = mapping_at(remote, from, &(struct module_gap){ 0 });
    const struct remote_module *module =
        may_be_module(code) ? followed_module(remote, code, from) : NULL;
    if (module && module->copy &&
        elf_image_read_at(&module->copy->file.image, from - module->info->load_bias, to, size))
        return true;
    return code && code->is_executable && remote_read(remote->pid, to, from, size);
}

static bool read_space(struct address_space *space, void *to, uintptr_t from, size_t size)
{
    struct remote_space *remote = (struct remote_space *)space;
    const struct stack_copy *copy = remote->copy;
    if (copy && !stack_copy_holds(copy, from, size))
        copy = &remote->second_copy;
    if (copy && size && stack_copy_holds(copy, from, size)) {
        memcpy(to, copy->bytes + (from - copy->start), size);
        return true;
    }
    if (remote->follows)
        return read_followed_code(remote, to, from, size);
    return (from < remote->stack.start || from >= remote->stack.end) &&
           remote_read(remote->pid, to, from, size);
}

void remote_space_open(struct remote_space *remote, int pid, struct code_index *code)
{
    *remote = (struct remote_space){ .space = { .read = read_space,
                                                .read_code = read_space,
                                                .find_module = find_module,
                                                .find_tables = find_tables,
                                                .find_more_tables = find_more_tables,
                                                .step_by_other_tables = go_walk_step,
                                                .code = code },
                                     .pid = pid,
                                     .file_user = (uid_t)setfsuid((uid_t)-1) };
}

static void keep_program(struct remote_space *remote, const char *path)
{
    const struct dict_entry *entry = dict_intern(&remote->mappings.paths, path, strlen(path));
    remote->program = entry ? entry->key : NULL;
}

void remote_space_follow(struct remote_space *remote, const struct remote_space *parent)
{
    remote->follows = true;
    if (!parent)
        return;
    mappings_copy(&remote->mappings, &parent->mappings);
    if (parent->program)
        keep_program(remote, parent->program);
}

static void drop_module(struct remote_space *remote, struct remote_module *module)
{
    size_t id = (size_t)(module - MODULES(remote)) + 1;
    if (known_rules_of(remote) && id < MAX_PLACEMENTS)
        known_rules_of(remote)->placements[id] = 0;
    remote_module_close(module);
    module->is_gone = true;
}

static void forget_modules(struct remote_space *remote)
{
    for (size_t i = 0; i < MODULE_COUNT(remote); i++)
        remote_module_close(&MODULES(remote)[i]);
    buffer_free(&remote->modules);
    if (remote->space.rules)
        sys_unmap(remote->space.rules, sizeof(struct known_rules));
    remote->space.rules = NULL;
}

static bool has_code_in(const struct remote_module *module, const struct mapped_file *range)
{
    for (size_t i = 0; module->info && i < module->image.segment_count; i++) {
        const Elf64_Phdr *segment = &module->image.segments[i];
        uintptr_t start = module->info->load_bias + segment->p_vaddr;
        if (segment->p_type == PT_LOAD && segment->p_flags & PF_X && start < range->end &&
            range->start < start + segment->p_memsz)
            return true;
    }
    return false;
}

/* An exec maps its program first. A file that is mapped where it was before may have changed. */
void remote_space_map(struct remote_space *remote, const struct mapped_file *code)
{
    for (size_t i = 0; i < MODULE_COUNT(remote); i++)
        if (has_code_in(&MODULES(remote)[i], code))
            drop_module(remote, &MODULES(remote)[i]);
    if (MODULE_COUNT(remote) > MAX_PLACEMENTS / 2)
        forget_modules(remote);
    mappings_add(&remote->mappings, *code);
    if (!remote->program && may_be_module(code))
        keep_program(remote, code->path);
    if (remote->mappings.paths.count >
        SPARE_PATHS + BUFFER_COUNT(&remote->mappings.list, struct mapped_file))
        remote_space_reread(remote);
}

void remote_space_reread(struct remote_space *remote)
{
    if (!mappings_read(&remote->mappings, remote->pid))
        return;
    remote->program = read_program(remote);
    forget_modules(remote);
}

void remote_space_forget(struct remote_space *remote)
{
    forget_modules(remote);
    mappings_free(&remote->mappings);
    remote->program = NULL;
    remote->has_looked = remote->has_met_go = false;
}

bool remote_space_has_lost_library(const struct remote_space *remote)
{
    for (size_t i = 0; i < MODULE_COUNT(remote); i++) {
        const struct remote_module *module = &MODULES(remote)[i];
        /* Those with flags stay, and so does libc. */
        if (module->info && !module->info->flags &&
            !text_starts_with(text_base_name(module->info->path), LIBC_FILE_PREFIX) &&
            !remote_has_loaded(remote->pid, module->info,
                               module->header ? module->header : module->info->load_bias))
            return true;
    }
    return false;
}

struct remote_module *remote_space_module_at(const struct remote_space *remote, unsigned id)
{
    return id && id <= MODULE_COUNT(remote) && MODULES(remote)[id - 1].info
               ? &MODULES(remote)[id - 1]
               : NULL;
}

const struct module_info *remote_space_module(const struct remote_space *remote, unsigned id)
{
    const struct remote_module *module = remote_space_module_at(remote, id);
    return module ? module->info : NULL;
}

struct walk_result remote_space_walk_copy(struct remote_space *remote,
                                          const struct stack_copy *copy, raw_frame *out,
                                          uint32_t capacity, struct frame_notes *notes)
{
    struct address_space *space = &remote->space;
    if (remote->follows && !space->rules && (space->rules = sys_map(sizeof(struct known_rules))))
        space->placements = known_rules_of(remote)->placements;
    remote->copy = copy;
    mapping_at(remote, copy->start, &remote->stack);
    struct walk_result result = walk_space(space, &copy->registers, out, capacity, notes);
    go_walk_past_copy(remote, out, capacity, &result);
    heap_free((void *)remote->second_copy.bytes);
    remote->second_copy = (struct stack_copy){ 0 };
    remote->stack = (struct module_gap){ 0 };
    remote->copy = NULL;
    return result;
}
