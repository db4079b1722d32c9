/* Registers the objects that were loaded at start-up, which are never unloaded. dlopen appends to
 * the loader's list, so they are its beginning: up to the last object that one of them needs. */
#include "unwind/modules.h"

#include "arch/registers.h"
#include "base/hash.h"
#include "base/sys.h"
#include "base/text.h"
#include "elf/loaded_symbol.h"
#include "unwind/module_headers.h"
#include "unwind/modules_loader.h"
#include "unwind/own_space.h"

#include <errno.h>
#include <fcntl.h>
#include <gnu/lib-names.h>
#include <limits.h>
#include <link.h>
#include <sys/auxv.h>
#include <ucontext.h>

#pragma weak _r_debug

enum { MAX_NAMED = 1024 };

struct census {
    uint32_t names[MAX_NAMED]; /* Hashes of base names, in the loader's order. */
    size_t name_count;
    size_t index, permanent_count;
    _Alignas(max_align_t) char scratch[MIN_PAGE_BYTES];
};

static unsigned recorder_users;

static uint32_t hash_base_name(const char *path)
{
    const char *name = text_base_name(path);
    return (uint32_t)hash_bytes(name, strlen(name));
}

static int note_name(struct dl_phdr_info *object, size_t size, void *argument)
{
    (void)size;
    struct census *census = argument;
    /* Only the default namespace starts with the nameless program. dlmopen's can all go. */
    if (census->name_count == 0 && !object->dlpi_name[0])
        census->permanent_count = 1;
    census->names[census->name_count++] = hash_base_name(object->dlpi_name);
    return census->name_count == MAX_NAMED;
}

static uintptr_t first_segment(const struct dl_phdr_info *object, uint32_t type)
{
    for (size_t i = 0; i < object->dlpi_phnum; i++) {
        const Elf64_Phdr *segment = &object->dlpi_phdr[i];
        if (segment->p_type == type)
            return object->dlpi_addr + segment->p_vaddr - (type == PT_LOAD ? segment->p_offset : 0);
    }
    return 0;
}

static void keep_needed(struct census *census, const Elf64_Dyn *dynamic, uintptr_t bias)
{
    uintptr_t strings = loaded_dynamic_value(dynamic, DT_STRTAB);
    if (!dynamic || !strings)
        return;
    if (strings < bias) /* The loader cannot relocate a read-only dynamic section. */
        strings += bias;
    for (; dynamic->d_tag != DT_NULL; dynamic++) {
        if (dynamic->d_tag != DT_NEEDED)
            continue;
        const char *needed = (const char *)strings + dynamic->d_un.d_val;
        recorder_users += text_starts_with(needed, "libflyrec.so");
        uint32_t name = hash_base_name(needed);
        size_t at = 0;
        while (at < census->name_count && census->names[at] != name)
            at++;
        if (at < census->name_count)
            census->permanent_count = MAX(census->permanent_count, at + 1);
    }
}

/* After `ld.so ./program` the kernel loaded no interpreter, and its link names the loader. */
static bool find_program_path(char *path)
{
    long size = getauxval(AT_BASE)
                    ? sys_call(SYS_readlinkat, AT_FDCWD, "/proc/self/exe", path, PATH_MAX)
                    : 0;
    if (size <= 0 || size >= PATH_MAX)
        return module_read_path(memory_peek, path,
                                getauxval(AT_BASE) ? getauxval(AT_EXECFN)
                                                   : (uintptr_t)program_invocation_name);
    static const char deleted[] = " (deleted)";
    long kept = size - (long)strlen(deleted);
    path[kept > 0 && memcmp(path + kept, deleted, strlen(deleted)) == 0 ? kept : size] = 0;
    return true;
}

static bool holds(const struct module_headers *headers, uintptr_t address)
{
    return address - headers->bias >= headers->layout.header &&
           address - headers->bias < headers->layout.end;
}

/* The loader's lock is held, so nothing is unloaded while it is read. */
static void add_object(struct census *census, const struct dl_phdr_info *object, bool is_permanent)
{
    uintptr_t header = first_segment(object, PT_LOAD);
    struct module_headers headers;
    struct loaded_object loaded = { object->dlpi_addr, (uintptr_t)object->dlpi_phdr,
                                    object->dlpi_phnum };
    if (!module_headers_read(memory_peek, census->scratch, &loaded, &headers))
        return;
    bool is_program = is_permanent && census->index == 0;
    if (!is_program && !holds(&headers, modules_process.rendezvous))
        headers.layout.entry = 0;

    const char *path = census->scratch;
    if (header == getauxval(AT_SYSINFO_EHDR)) {
        headers.flags = MODULE_VDSO;
        path = object->dlpi_name;
    } else if (is_program) {
        headers.flags = MODULE_PROGRAM;
        if (!find_program_path(census->scratch))
            path = "";
    } else if (!module_read_path(memory_peek, census->scratch, (uintptr_t)object->dlpi_name)) {
        return;
    }
    /* This code is linked so that it stays, also where dlopen brought it in. */
    modules_add(&headers, path, is_permanent || holds(&headers, (uintptr_t)&modules_process));
}

/* A link map's private part has the program headers, the entry point, and the headers' count. */
static void find_segments_in_link(const struct dl_phdr_info *object, const Elf64_Dyn *dynamic)
{
    enum { SEARCHED_WORDS = 128 };
    const uintptr_t *words = (const uintptr_t *)loaded_object_of(dynamic);
    for (size_t i = 0; words && i < SEARCHED_WORDS && !modules_process.segments_in_link; i++)
        if (words[i] == (uintptr_t)object->dlpi_phdr &&
            (uint16_t)words[i + 2] == object->dlpi_phnum)
            modules_process.segments_in_link = i * sizeof *words;
}

static int visit_object(struct dl_phdr_info *object, size_t size, void *argument)
{
    (void)size;
    struct census *census = argument;
    const Elf64_Dyn *dynamic = (const Elf64_Dyn *)first_segment(object, PT_DYNAMIC);
    bool is_permanent = census->index < census->permanent_count;
    /* The symbol _r_debug may be a stale copy in the program, made by a copy relocation. */
    if (!modules_process.rendezvous)
        modules_process.rendezvous = loaded_dynamic_value(dynamic, DT_DEBUG);
    if (!modules_process.rendezvous)
        modules_process.rendezvous = (uintptr_t)&_r_debug;
    if (!modules_process.segments_in_link)
        find_segments_in_link(object, dynamic);
    if (!modules_process.find_object && text_equal(text_base_name(object->dlpi_name), LIBC_SO))
        *(void **)&modules_process.find_object =
            loaded_symbol(loaded_object_of(dynamic), "_dl_find_object", NULL);
    if (is_permanent)
        keep_needed(census, dynamic, object->dlpi_addr);
    add_object(census, object, is_permanent);
    census->index++;
    return 0;
}

/* The trampoline has no public name, but makecontext has the function return to it. */
static uintptr_t find_context_root(void)
{
    uintptr_t stack[32];
    ucontext_t context = { .uc_stack = { .ss_sp = stack, .ss_size = sizeof stack } };
    makecontext(&context, modules_init, 0);
    return registers_return_at_entry(&context);
}

void modules_init(void)
{
    int host_errno = errno;
    modules_process.main_stack_top = getauxval(AT_RANDOM);
    if (sys_tid() == sys_pid())
        modules_process.main_thread_pointer = cpu_thread_pointer();
    own_space.context_root = find_context_root();

    struct census census;
    census.name_count = census.index = census.permanent_count = 0;
    dl_iterate_phdr(note_name, &census);
    dl_iterate_phdr(visit_object, &census);
    errno = host_errno;
}

unsigned modules_count_recorder_users(void)
{
    return recorder_users;
}
