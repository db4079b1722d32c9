/* Changes which functions the loaded objects' imports lead to. */
#include "base/sys.h"
#include "base/text.h"
#include "elf/loaded_symbol.h"
#include "libc/libc.h"
#include <linux/futex.h>

extern void __sanitizer_set_report_path(const char *) // NOLINT: every sanitizer has it.
    __attribute__((weak, visibility("default")));

#pragma weak _DYNAMIC

#ifdef FLYREC_SANITIZE
enum { IS_INSTRUMENTED = true };
#else
enum { IS_INSTRUMENTED = false };
#endif

/* The sanitizer must still see these calls: it tracks threads, and memory that the host will
 * free. */
static bool stays_interposed(const char *name)
{
    return text_starts_with(name, "pthread_") || text_starts_with(name, "dl") ||
           text_starts_with(name, "__cxa_") || text_equal(name, "strdup");
}

static const struct link_map *find_libc(void)
{
    const struct link_map *object = loaded_objects();
    while (object && !loaded_symbol(object, "gnu_get_libc_version", NULL))
        object = object->l_next;
    return object;
}

/* The loader has made most slots read-only, but another profiler may count on one that it has
 * opened again. The futex call adds zero to the slot, which fails only if it is read-only. */
static void set_slot(void **slot, void *function)
{
    uintptr_t page = (uintptr_t)slot & -sys_page_bytes();
    bool is_read_only = sys_call(SYS_futex, slot, FUTEX_WAKE_OP_PRIVATE, 0, 0, slot,
                                 FUTEX_OP(FUTEX_OP_ADD, 0, FUTEX_OP_CMP_LT, 0)) < 0;
    if (is_read_only && sys_call(SYS_mprotect, page, sys_page_bytes(), PROT_READ | PROT_WRITE))
        return;
    /* Has no partner: other threads jump through the slot. It keeps *replaced from coming later. */
    __atomic_store_n(slot, function, __ATOMIC_RELEASE);
    if (is_read_only)
        sys_call(SYS_mprotect, page, sys_page_bytes(), PROT_READ);
}

/* A sanitizer in the host interposes memcpy and its like. It would take what we read of other
 * frames or get from the kernel for the host's bugs, and cannot be entered from a signal handler.
 */
void libc_bypass_sanitizer(void)
{
    const struct link_map *own = __sanitizer_set_report_path ? loaded_object_of(_DYNAMIC) : NULL;
    const struct link_map *libc = own && own->l_name[0] && !IS_INSTRUMENTED ? find_libc() : NULL;
    if (!libc)
        return;
    const Elf64_Rela *imports = loaded_table(own, DT_JMPREL);
    const Elf64_Sym *symbols = loaded_table(own, DT_SYMTAB);
    const char *strings = loaded_table(own, DT_STRTAB);
    for (size_t i = loaded_dynamic_value(own->l_ld, DT_PLTRELSZ) / sizeof *imports; i--;) {
        const char *name = strings + symbols[ELF64_R_SYM(imports[i].r_info)].st_name;
        void *function = stays_interposed(name) ? NULL : loaded_symbol(libc, name, NULL);
        if (function)
            set_slot((void **)(own->l_addr + imports[i].r_offset), function);
    }
}

struct redirection {
    const char *name;
    void *original, *replacement;
    void **replaced; /* If not NULL, any function is replaced, and first stored here. */
};

static bool has_segment(const struct dl_phdr_info *info, const void *address, unsigned flag)
{
    for (const Elf64_Phdr *each = info->dlpi_phdr; each < info->dlpi_phdr + info->dlpi_phnum;
         each++)
        if (each->p_type == PT_LOAD && each->p_flags & flag &&
            (uintptr_t)address - info->dlpi_addr - each->p_vaddr < each->p_memsz)
            return true;
    return false;
}

/* A slot of the PLT that is not bound yet points into its object's own code. */
static void redirect_imports(const struct redirection *redirection, const struct dl_phdr_info *info,
                             const struct link_map *object, const Elf64_Rela *import,
                             const Elf64_Rela *end, bool is_plt)
{
    const Elf64_Sym *symbols = loaded_table(object, DT_SYMTAB);
    const char *strings = loaded_table(object, DT_STRTAB);
    for (; import < end; import++) {
        const Elf64_Sym *symbol = &symbols[ELF64_R_SYM(import->r_info)];
        void **slot = (void **)(object->l_addr + import->r_offset);
        if (symbol->st_shndx != SHN_UNDEF ||
            !text_equal(strings + symbol->st_name, redirection->name) ||
            (uintptr_t)slot % sizeof *slot || !has_segment(info, slot, PF_W))
            continue;
        bool is_unbound = is_plt && has_segment(info, *slot, PF_X);
        if (redirection->replaced)
            *redirection->replaced = is_unbound ? redirection->original : *slot;
        if (redirection->replaced || is_unbound || *slot == redirection->original)
            set_slot(slot, redirection->replacement);
    }
}

static int redirect_object(struct dl_phdr_info *info, UNUSED size_t size, void *redirection)
{
    const struct link_map *object = NULL;
    for (const Elf64_Phdr *each = info->dlpi_phdr; each < info->dlpi_phdr + info->dlpi_phnum;
         each++)
        if (each->p_type == PT_DYNAMIC)
            object = loaded_object_of((const Elf64_Dyn *)(info->dlpi_addr + each->p_vaddr));
    if (!object)
        return 0;
    const Elf64_Rela *calls = loaded_table(object, DT_JMPREL),
                     *data = loaded_table(object, DT_RELA);
    if (calls)
        redirect_imports(redirection, info, object, calls,
                         calls + loaded_dynamic_value(object->l_ld, DT_PLTRELSZ) / sizeof *calls,
                         true);
    if (data)
        redirect_imports(
            redirection, info, object, data + loaded_dynamic_value(object->l_ld, DT_RELACOUNT),
            data + loaded_dynamic_value(object->l_ld, DT_RELASZ) / sizeof *data, false);
    return 0;
}

void libc_redirect(const char *name, void *replacement)
{
    struct redirection redirection = { name, loaded_first_symbol(name), replacement, NULL };
    const struct link_map *libc = find_libc();
    if (libc && redirection.original && redirection.original == loaded_symbol(libc, name, NULL))
        dl_iterate_phdr(redirect_object, &redirection);
}

void libc_redirect_in(uintptr_t load_bias, const char *name, void *replacement, void **replaced)
{
    const Elf64_Ehdr *header = (const Elf64_Ehdr *)load_bias;
    struct dl_phdr_info info = { .dlpi_addr = load_bias,
                                 .dlpi_phdr = (const Elf64_Phdr *)(load_bias + header->e_phoff),
                                 .dlpi_phnum = header->e_phnum };
    redirect_object(
        &info, sizeof info,
        &(struct redirection){ name, loaded_first_symbol(name), replacement, replaced });
}
