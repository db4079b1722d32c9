/* Another thread may be unloading a library, so all of the loader's memory is read with care. */
#include "tracing/tls.h"

#include "arch/cpu.h"
#include "elf/loaded_symbol.h"
#include "libc/libc.h"

#include <pthread.h>

enum { MAX_LINKS = 16384, MAX_TAGS = 256, MAX_CHAIN = 256, MAX_NAME = 64 };

/* Where a link map has its block's id and its offset. libc states that for debuggers. */
static size_t module_in_link, offset_in_link;

struct tables {
    memory_reader *read;
    uintptr_t symbols, strings, gnu_hash, hash;
};

static void find_tables(struct tables *tables, const struct link_map *link)
{
    Elf64_Dyn entry;
    uintptr_t at = (uintptr_t)link->l_ld;
    for (size_t i = 0; at && i < MAX_TAGS && tables->read(&entry, at, sizeof entry) && entry.d_tag;
         i++, at += sizeof entry) {
        uintptr_t *table = entry.d_tag == DT_SYMTAB     ? &tables->symbols
                           : entry.d_tag == DT_STRTAB   ? &tables->strings
                           : entry.d_tag == DT_GNU_HASH ? &tables->gnu_hash
                           : entry.d_tag == DT_HASH     ? &tables->hash
                                                        : NULL;
        if (table)
            *table = entry.d_un.d_ptr + (entry.d_un.d_ptr < link->l_addr ? link->l_addr : 0);
    }
}

static uint32_t word_at(const struct tables *tables, uintptr_t table, size_t index)
{
    uint32_t word;
    return tables->read(&word, table + index * sizeof word, sizeof word) ? word : 0;
}

static bool matches(const struct tables *tables, uint32_t index, struct tls_search *search)
{
    Elf64_Sym symbol;
    char name[MAX_NAME];
    size_t size = MIN(strlen(search->name) + 1, sizeof name);
    if (!tables->read(&symbol, tables->symbols + index * sizeof symbol, sizeof symbol) ||
        ELF64_ST_TYPE(symbol.st_info) != STT_TLS || symbol.st_shndx == SHN_UNDEF ||
        !tables->read(name, tables->strings + symbol.st_name, size) ||
        memcmp(name, search->name, size) != 0)
        return false;
    search->offset = symbol.st_value;
    return true;
}

static bool is_in_gnu_hash(const struct tables *tables, struct tls_search *search)
{
    uint32_t head[4]; /* Buckets, the first symbol, words of the filter, and its shift. */
    if (!tables->read(head, tables->gnu_hash, sizeof head) || !head[0])
        return false;
    uintptr_t buckets = tables->gnu_hash + sizeof head + head[2] * sizeof(uint64_t);
    uint32_t first = word_at(tables, buckets, elf_gnu_hash(search->name) % head[0]);
    for (uint32_t index = first; first && index - first < MAX_CHAIN; index++) {
        if (matches(tables, index, search))
            return true;
        if (word_at(tables, buckets, (size_t)head[0] + index - head[1]) & 1)
            break;
    }
    return false;
}

static bool is_in_old_hash(const struct tables *tables, struct tls_search *search)
{
    uint32_t hash = 0;
    for (const char *at = search->name; *at; at++) {
        hash = (hash << 4) + (uint8_t)*at;
        hash = (hash ^ (hash >> 24 & 0xf0)) & 0x0fffffff;
    }
    size_t buckets = word_at(tables, tables->hash, 0);
    uint32_t index = buckets ? word_at(tables, tables->hash, 2 + hash % buckets) : 0;
    for (size_t i = 0; index && i < MAX_CHAIN; i++) {
        if (matches(tables, index, search))
            return true;
        index = word_at(tables, tables->hash, 2 + buckets + index);
    }
    return false;
}

static void search_from(struct tls_search *search, memory_reader *read, uintptr_t at)
{
    struct link_map link;
    for (size_t i = 0; at && !search->is_found && i < MAX_LINKS && read(&link, at, sizeof link);
         i++) {
        struct tables tables = { .read = read };
        find_tables(&tables, &link);
        search->is_found = tables.gnu_hash ? is_in_gnu_hash(&tables, search)
                                           : tables.hash && is_in_old_hash(&tables, search);
        search->link = at;
        search->dynamic = (uintptr_t)link.l_ld;
        at = (uintptr_t)link.l_next;
    }
}

/* The loader may still move a new library's block beside the thread pointer, as for TLSDESC. */
static void locate(const struct tls_search *search, memory_reader *read, struct tls_place *place)
{
    int64_t block = 0;
    uint64_t module = 0;
    bool is_known = search->is_found && read(&block, search->link + offset_in_link, sizeof block) &&
                    read(&module, search->link + module_in_link, sizeof module);
    place->module = is_known && block <= 0 ? module : 0;
    place->offset = is_known ? (int64_t)search->offset + CPU_TLS_DIRECTION * MAX(block, 0) : 0;
}

SIGNAL_SAFE static bool read_plainly(void *to, uintptr_t from, size_t size)
{
    __builtin_memcpy(to, (const void *)from, size);
    return true;
}

static size_t stated_offset(const char *name)
{
    const uint32_t *description = libc_debugger_symbol(name); /* Bits, count and offset. */
    return description ? description[2] : 0;
}

/* The loader's lock is held meanwhile. */
static int search_all(UNUSED struct dl_phdr_info *object, UNUSED size_t size, void *search)
{
    module_in_link = stated_offset("_thread_db_link_map_l_tls_modid");
    offset_in_link = stated_offset("_thread_db_link_map_l_tls_offset");
    if (module_in_link && offset_in_link)
        search_from(search, read_plainly, (uintptr_t)loaded_objects());
    return 1;
}

void tls_search_begin(struct tls_search *search, struct tls_place *place)
{
    dl_iterate_phdr(search_all, search);
    locate(search, memory_read, place);
}

void tls_search_again(struct tls_search *search, struct tls_place *place)
{
    struct link_map link;
    uintptr_t follower;
    if (!search->link)
        return;
    bool is_loaded =
        memory_read(&link, search->link, sizeof link) && (uintptr_t)link.l_ld == search->dynamic &&
        (!link.l_prev ||
         (memory_read(&follower, (uintptr_t)link.l_prev + offsetof(struct link_map, l_next),
                      sizeof follower) &&
          follower == search->link));
    search->is_found &= is_loaded;
    search_from(search, memory_read, (uintptr_t)(is_loaded ? link.l_next : loaded_objects()));
    locate(search, memory_read, place);
}

uintptr_t tls_address(const struct tls_place *place, struct address_space *space,
                      uintptr_t thread_pointer)
{
    enum { SLOT_BYTES = 16 };
    uintptr_t offset = (uintptr_t)place->offset;
    uint64_t module = place->module;
    if (!module)
        return offset ? thread_pointer + offset : 0;
    /* The thread's vector of blocks, with its length in the slot before the first. */
    uintptr_t vector, length, block;
    bool has_block = space->read(space, &vector, thread_pointer + CPU_TLS_VECTOR, sizeof vector) &&
                     space->read(space, &length, vector - SLOT_BYTES, sizeof length) &&
                     module <= length &&
                     space->read(space, &block, vector + module * SLOT_BYTES, sizeof block) &&
                     block && block != UINTPTR_MAX;
    return has_block ? block + offset : 0;
}

/* The head's second word is the distance from a mutex's link to its lock. */
int64_t tls_robust_list_offset(void)
{
    enum { SEARCHED_WORDS = 128 };
    const intptr_t distance = (intptr_t)offsetof(pthread_mutex_t, __data.__lock) -
                              (intptr_t)offsetof(pthread_mutex_t, __data.__list.__next);
    const intptr_t *words = (const intptr_t *)pthread_self();
    for (size_t i = 1; i < SEARCHED_WORDS; i++)
        if (words[i] == distance)
            return (const char *)&words[i - 1] - (const char *)cpu_thread_pointer();
    return 0;
}
