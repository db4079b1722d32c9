#include "tools/remote/table_cache.h"

#include "base/clock.h"
#include "base/heap.h"
#include "elf/cfi_sections.h"

#define MAX_TABLE_BYTES (256 * MIB)

/* Copies from .eh_frame or its header, whichever is first, to the end of the later one's segment.
 */
static struct cfi_tables copy_tables(const struct elf_image *image)
{
    enum { RELATIVE_INT32 = 0x1b };
    const Elf64_Phdr *segment = elf_image_segment(image, PT_GNU_EH_FRAME);
    struct {
        uint8_t version, encodings[3];
        int32_t distance;
    } header;
    if (!segment || !elf_image_read_at(image, segment->p_vaddr, &header, sizeof header) ||
        header.encodings[0] != RELATIVE_INT32)
        return (struct cfi_tables){ 0 };
    uint64_t frames = segment->p_vaddr + 4 + (uint64_t)header.distance;
    uint64_t low = MIN(frames, segment->p_vaddr);
    uint64_t high = MAX(frames, segment->p_vaddr);
    uint64_t low_size = MIN(elf_image_range_at(image, low).size, high - low);
    uint64_t high_size = MIN(elf_image_range_at(image, high).size, MAX_TABLE_BYTES);
    uint8_t *bytes = high - low < MAX_TABLE_BYTES ? heap_alloc(high - low + high_size) : NULL;
    if (bytes && elf_image_read_at(image, low, bytes, low_size) &&
        elf_image_read_at(image, high, bytes + (high - low), high_size))
        return (struct cfi_tables){ bytes, high - low + high_size, low,
                                    .header_address = segment->p_vaddr };
    heap_free(bytes);
    return (struct cfi_tables){ 0 };
}

static void copy_sections(struct table_copy *copy, const struct elf_image *image)
{
    if (!copy->has_sections)
        cfi_sections_add(image, MAX_TABLE_BYTES, &copy->sections);
    copy->has_sections = true;
}

/* From the file if possible, because reading the process's pages would make them resident. Only a
 * copy from a file is shared, and only with those who have opened that very file. */
struct table_copy *table_copy_for(struct table_cache *cache, struct namer_module *opened,
                                  const struct elf_image *loaded, bool keeps_file)
{
    cache = opened->file.source.read ? cache : NULL;
    uint64_t key =
        hash_pair(hash_pair(opened->file.device, opened->file.inode),
                  hash_pair(timespec_to_ns(opened->file.modified), opened->image.fingerprint));
    struct table_copy *copy = cache ? (struct table_copy *)map_get(&cache->copies, key) : NULL;
    if (!copy && (copy = heap_alloc(sizeof *copy))) {
        copy->tables = copy_tables(opened->failure ? loaded : &opened->image);
        elf_tables_read(&opened->tables, &opened->image);
        keeps_file |= opened->tables.from_go && go_table_open(&opened->go, &opened->image) == 0;
        if (!keeps_file)
            copy_sections(copy, &opened->image);
        copy->users = cache && map_put(&cache->copies, key, (uintptr_t)copy);
    }
    if (copy && keeps_file && !opened->failure && !copy->file.image.source.read)
        copy->file = *opened;
    else
        namer_module_close(opened);
    if (copy)
        copy->users++;
    return copy;
}

bool table_copy_section(struct table_copy *copy, unsigned nth, struct cfi_tables *tables)
{
    copy_sections(copy, &copy->file.image);
    return cfi_sections_get(copy->sections.data, copy->sections.size, nth, tables);
}

void table_copy_leave(struct table_copy *copy)
{
    if (!copy || --copy->users)
        return;
    heap_free((void *)copy->tables.bytes);
    buffer_free(&copy->sections);
    namer_module_close(&copy->file);
    heap_free(copy);
}

void table_cache_relax(struct table_cache *cache)
{
    struct map used = { 0 };
    for (size_t i = 0; i < cache->copies.capacity; i++) {
        struct table_copy *copy = (struct table_copy *)cache->copies.slots[i].value;
        if (copy &&
            (copy->users == 1 || !map_put(&used, cache->copies.slots[i].key, (uintptr_t)copy)))
            table_copy_leave(copy);
    }
    map_free(&cache->copies);
    cache->copies = used;
}
