#include "elf/loaded_symbol.h"

#include "base/text.h"

enum { VERSION_IS_HIDDEN = 0x8000 };

const struct link_map *loaded_object_of(const Elf64_Dyn *dynamic)
{
    const struct link_map *object = loaded_objects();
    while (object && object->l_ld != dynamic)
        object = object->l_next;
    return object;
}

/* glibc adds the bias to some of them in place, where the section is writable. */
const void *loaded_table(const struct link_map *object, int64_t tag)
{
    for (const Elf64_Dyn *entry = object->l_ld; entry && entry->d_tag != DT_NULL; entry++) {
        uintptr_t address = entry->d_un.d_ptr;
        if (entry->d_tag == tag)
            return (const void *)(address < object->l_addr ? address + object->l_addr : address);
    }
    return NULL;
}

struct search {
    const struct link_map *object;
    const Elf64_Sym *symbols;
    const char *strings;
    const char *name, *version;
};

static const char *version_name(const struct search *search, unsigned index)
{
    for (const char *at = loaded_table(search->object, DT_VERDEF); at;) {
        const Elf64_Verdef *definition = (const Elf64_Verdef *)at;
        if (definition->vd_ndx == index)
            return search->strings + ((const Elf64_Verdaux *)(at + definition->vd_aux))->vda_name;
        at = definition->vd_next ? at + definition->vd_next : NULL;
    }
    return "";
}

static bool matches(const struct search *search, uint32_t index)
{
    const Elf64_Sym *symbol = &search->symbols[index];
    if (symbol->st_shndx == SHN_UNDEF ||
        !text_equal(search->strings + symbol->st_name, search->name))
        return false;
    const Elf64_Versym *versions = loaded_table(search->object, DT_VERSYM);
    if (!versions || versions[index] <= VER_NDX_GLOBAL)
        return true;
    if (!search->version)
        return !(versions[index] & VERSION_IS_HIDDEN);
    return text_equal(version_name(search, versions[index] & ~VERSION_IS_HIDDEN), search->version);
}

static uint32_t find_by_gnu_hash(const struct search *search, const uint32_t *table)
{
    uint32_t hash = elf_gnu_hash(search->name);
    uint32_t bucket_count = table[0], first_symbol = table[1], bloom_words = table[2];
    const uint32_t *buckets = table + 4 + 2 * (size_t)bloom_words;
    for (uint32_t index = bucket_count ? buckets[hash % bucket_count] : 0; index; index++) {
        uint32_t link = buckets[bucket_count + index - first_symbol];
        if ((link | 1) == (hash | 1) && matches(search, index))
            return index;
        if (link & 1)
            break;
    }
    return 0;
}

/* The older kind of table gives the number of symbols, and few libraries have only that. */
static uint32_t find_among_all(const struct search *search, const uint32_t *table)
{
    for (uint32_t index = 1; table && index < table[1]; index++)
        if (matches(search, index))
            return index;
    return 0;
}

void *loaded_symbol(const struct link_map *object, const char *name, const char *version)
{
    struct search search = { object, loaded_table(object, DT_SYMTAB),
                             loaded_table(object, DT_STRTAB), name, version };
    const uint32_t *gnu_hash = loaded_table(object, DT_GNU_HASH);
    uint32_t index = gnu_hash ? find_by_gnu_hash(&search, gnu_hash)
                              : find_among_all(&search, loaded_table(object, DT_HASH));
    if (!index)
        return NULL;
    uintptr_t address = object->l_addr + search.symbols[index].st_value;
    bool is_resolver = ELF64_ST_TYPE(search.symbols[index].st_info) == STT_GNU_IFUNC;
    return is_resolver ? ((void *(*)(void))address)() : (void *)address;
}

bool loaded_mentions(const struct link_map *object, const char *text)
{
    size_t size = loaded_dynamic_value(object->l_ld, DT_STRSZ);
    return size && memmem(loaded_table(object, DT_STRTAB), size, text, strlen(text));
}

void *loaded_first_symbol(const char *name)
{
    void *found = NULL;
    for (const struct link_map *object = loaded_objects(); object && !found;
         object = object->l_next)
        found = loaded_symbol(object, name, NULL);
    return found;
}
