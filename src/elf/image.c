#include "elf/image.h"

#include "arch/cpu.h"
#include "base/heap.h"
#include "elf/fingerprint.h"

#include <errno.h>

enum { MAX_SEGMENTS = 256, MAX_NOTE_BYTES = 2048 };

static void find_build_id(struct elf_image *image, const Elf64_Phdr *segment)
{
    uint8_t notes[MAX_NOTE_BYTES];
    size_t size = MIN(segment->p_filesz, sizeof notes);
    uint64_t offset = image->source.loaded ? segment->p_vaddr : segment->p_offset;
    if (!elf_read(&image->source, offset, notes, size))
        return;

    size_t alignment = segment->p_align == 8 ? 8 : 4;
    Elf64_Nhdr note;
    for (size_t at = 0; at + sizeof note <= size;) {
        memcpy(&note, notes + at, sizeof note);
        size_t name = at + sizeof note;
        size_t value = ALIGN_UP(name + note.n_namesz, alignment);
        if (value + note.n_descsz > size)
            return;
        if (note.n_type == NT_GNU_BUILD_ID && note.n_namesz == sizeof ELF_NOTE_GNU &&
            memcmp(notes + name, ELF_NOTE_GNU, sizeof ELF_NOTE_GNU) == 0) {
            image->build_id.size = MIN(note.n_descsz, sizeof image->build_id.bytes);
            memcpy(image->build_id.bytes, notes + value, image->build_id.size);
            return;
        }
        at = ALIGN_UP(value + note.n_descsz, alignment);
    }
}

/* A spool may come from the other processor, and its frames need names too. */
static bool is_readable(const Elf64_Ehdr *header)
{
    return header->e_ident[EI_CLASS] == ELFCLASS64 && header->e_ident[EI_DATA] == ELFDATA2LSB &&
           (header->e_machine == EM_X86_64 || header->e_machine == EM_AARCH64);
}

bool elf_is_native(const Elf64_Ehdr *header)
{
    return is_readable(header) && header->e_machine == CPU_ELF_MACHINE;
}

int elf_image_open(struct elf_image *image, const struct elf_source *source)
{
    *image = (struct elf_image){ 0 };
    uint8_t first[ELF_FINGERPRINT_BYTES] = { 0 };
    if (!elf_read(source, 0, first, MIN(source->size, sizeof first)))
        return -ENOEXEC;
    Elf64_Ehdr header;
    memcpy(&header, first, sizeof header);
    if (memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 || !is_readable(&header) ||
        header.e_phentsize != sizeof(Elf64_Phdr) || header.e_phnum > MAX_SEGMENTS)
        return -ENOEXEC;

    size_t size = header.e_phnum * sizeof(Elf64_Phdr);
    Elf64_Phdr *segments = heap_alloc(size);
    if (!segments)
        return -ENOMEM;
    if (!elf_read(source, header.e_phoff, segments, size)) {
        heap_free(segments);
        return -ENOEXEC;
    }
    *image = (struct elf_image){
        .source = *source,
        .header = header,
        .segments = segments,
        .segment_count = header.e_phnum,
        .fingerprint = elf_fingerprint(first),
    };
    for (size_t i = 0; i < image->segment_count && !image->build_id.size; i++)
        if (segments[i].p_type == PT_NOTE)
            find_build_id(image, &segments[i]);
    return 0;
}

void elf_image_close(struct elf_image *image)
{
    heap_free(image->segments);
    *image = (struct elf_image){ 0 };
}

bool elf_build_id_equal(const struct elf_build_id *a, const struct elf_build_id *b)
{
    return a->size == b->size && memcmp(a->bytes, b->bytes, a->size) == 0;
}

const Elf64_Phdr *elf_image_segment(const struct elf_image *image, uint32_t type)
{
    for (size_t i = 0; i < image->segment_count; i++)
        if (image->segments[i].p_type == type)
            return &image->segments[i];
    return NULL;
}

struct elf_range elf_image_range_at(const struct elf_image *image, uint64_t address)
{
    for (size_t i = 0; i < image->segment_count; i++) {
        const Elf64_Phdr *segment = &image->segments[i];
        uint64_t into = address - segment->p_vaddr;
        if (segment->p_type == PT_LOAD && into < segment->p_filesz)
            return (struct elf_range){ image->source.loaded ? address : segment->p_offset + into,
                                       segment->p_filesz - into };
    }
    return (struct elf_range){ 0 };
}

bool elf_image_read_at(const struct elf_image *image, uint64_t address, void *out, size_t size)
{
    struct elf_range range = elf_image_range_at(image, address);
    return size <= range.size && elf_read(&image->source, range.offset, out, size);
}
