#include "elf/debug_file.h"

#include "base/file.h"
#include "base/sys.h"
#include "base/text.h"

#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>

#define DEBUG_ROOT "/usr/lib/debug"
#define CRC32_POLYNOMIAL 0xedb88320U

elf_unpacker *elf_unpack_xz;

static bool has_crc(const struct elf_source *source, uint32_t expected)
{
    uint32_t table[256];
    for (uint32_t byte = 0; byte < COUNT_OF(table); byte++) {
        table[byte] = byte;
        for (int bit = 0; bit < 8; bit++)
            table[byte] = table[byte] >> 1 ^ (table[byte] & 1 ? CRC32_POLYNOMIAL : 0);
    }
    struct elf_cursor cursor = { .source = source, .left = { 0, source->size }, .item_size = 1 };
    const uint8_t *bytes = (const uint8_t *)cursor.piece;
    uint32_t crc = UINT32_MAX;
    while (elf_cursor_next(&cursor))
        for (size_t i = 0; i < cursor.count; i++)
            crc = table[(uint8_t)(crc ^ bytes[i])] ^ crc >> 8;
    return ~crc == expected;
}

struct search {
    const struct elf_debug_query *query;
    elf_debug_taker *take;
    void *context;
    char id[2 * ELF_MAX_BUILD_ID + 1]; /* In hex. */
    struct buffer path;
};

PRINTF_LIKE(2, 3) static bool try_path(struct search *search, const char *format, ...)
{
    buffer_clear(&search->path);
    va_list arguments;
    va_start(arguments, format);
    buffer_vprintf(&search->path, format, arguments);
    va_end(arguments);
    const char *path = buffer_text(&search->path);
    return !search->path.failed && search->take(search->context, path);
}

static bool try_in_folder(struct search *search, const char *folder)
{
    const char *id = search->id, *path = search->query->path, *name = text_base_name(path);
    const char *link = search->query->link;
    return try_path(search, "%s/.build-id/%.2s/%s.debug", folder, id, id + 2) ||
           try_path(search, "%s/%s/debuginfo", folder, id) ||
           try_path(search, "%s/%s.debug", folder, name) ||
           try_path(search, "%s/%s", folder, name) ||
           try_path(search, "%s/%s.debug", folder, path) ||
           try_path(search, "%s/%s", folder, path) ||
           (*link && try_path(search, "%s/%s", folder, link));
}

static bool try_by_id(struct search *search)
{
    const struct elf_debug_query *query = search->query;
    text_from_bytes(search->id, query->id.bytes, query->id.size);
    for (size_t i = 0; i < query->folder_count; i++)
        if (try_in_folder(search, query->folders[i]))
            return true;
    const char *path = query->path, *name = text_base_name(path);
    return try_in_folder(search, DEBUG_ROOT) ||
           (*query->cache && try_path(search, "%s/%s/debuginfo", query->cache, search->id)) ||
           try_path(search, "%s.debug", path) ||
           try_path(search, "%.*s.debug/%s.debug", (int)(name - path), path, name);
}

static bool try_beside(struct search *search, const char *path)
{
    int length = (int)(text_base_name(path) - path);
    const char *link = search->query->link;
    return try_path(search, "%.*s%s", length, path, link) ||
           try_path(search, "%.*s.debug/%s", length, path, link) ||
           try_path(search, DEBUG_ROOT "%.*s%s", length, path, link);
}

/* libfoo.so.1 is often a link to a file in another folder. */
static bool resolve(const char *path, char resolved[PATH_MAX])
{
    long fd = sys_call(SYS_openat, AT_FDCWD, path, O_PATH | O_CLOEXEC);
    if (fd < 0)
        return false;
    char link[DESCRIPTOR_PATH_SIZE];
    descriptor_path(link, fd);
    long length = sys_call(SYS_readlinkat, AT_FDCWD, link, resolved, PATH_MAX - 1);
    sys_call(SYS_close, fd);
    resolved[MAX(length, 0)] = '\0';
    return length > 0;
}

static bool try_by_link(struct search *search)
{
    const char *path = search->query->path;
    char resolved[PATH_MAX] = "";
    return try_beside(search, path) ||
           (resolve(path, resolved) && !text_equal(path, resolved) && try_beside(search, resolved));
}

bool elf_debug_search(const struct elf_debug_query *query, elf_debug_taker *take, void *context)
{
    struct search search = { query, take, context, .id = "" };
    bool found = (query->id.size && try_by_id(&search)) || (*query->link && try_by_link(&search));
    buffer_free(&search.path);
    return found;
}

/* The section holds a file name, padding to four bytes, and the CRC. */
void elf_debug_read_link(struct elf_debug_query *query, const struct elf_image *image,
                         const struct elf_tables *tables)
{
    struct elf_range link = tables->debuglink;
    size_t name_size = link.size - sizeof query->crc;
    if (link.size <= sizeof query->crc || name_size >= sizeof query->link ||
        !elf_read(&image->source, link.offset, query->link, name_size) ||
        !elf_read(&image->source, link.offset + name_size, &query->crc, sizeof query->crc))
        query->link[0] = '\0';
}

/* Without a query, whatever the source holds belongs to the module. */
static bool take_symbols(struct elf_debug_file *debug, const struct elf_source *source,
                         const struct elf_debug_query *query)
{
    struct elf_image image;
    if (elf_image_open(&image, source) < 0)
        return false;
    struct elf_tables tables;
    elf_tables_read(&tables, &image);
    elf_symbols_init(&debug->symbols, &image, &tables.symtab);
    debug->from_native_image = tables.from_native_image;
    bool belongs = tables.symtab.symbols.size &&
                   (!query || (query->id.size ? elf_build_id_equal(&query->id, &image.build_id)
                                              : has_crc(source, query->crc)));
    elf_image_close(&image);
    return belongs;
}

bool elf_debug_open_path(struct elf_debug_file *debug, const struct elf_debug_query *query,
                         const char *path)
{
    if (elf_file_open(&debug->file, path) == 0 && take_symbols(debug, &debug->file.source, query))
        return true;
    elf_debug_close(debug);
    return false;
}

struct opening {
    struct elf_debug_file *debug;
    const struct elf_debug_query *query;
};

static bool open_candidate(void *context, const char *path)
{
    const struct opening *opening = context;
    return elf_debug_open_path(opening->debug, opening->query, path);
}

bool elf_debug_open(struct elf_debug_file *debug, const struct elf_debug_query *query)
{
    return elf_debug_search(query, open_candidate, &(struct opening){ debug, query });
}

bool elf_debug_open_packed(struct elf_debug_file *debug, const struct elf_image *image,
                           const struct elf_tables *tables)
{
    if (!elf_unpack_xz || !tables->debugdata.size)
        return false;
    if (elf_unpack_xz(&image->source, tables->debugdata, &debug->unpacked)) {
        struct elf_source source = elf_source_of_bytes(debug->unpacked.data, debug->unpacked.size);
        if (take_symbols(debug, &source, NULL))
            return true;
    }
    elf_debug_close(debug);
    return false;
}

void elf_debug_close(struct elf_debug_file *debug)
{
    elf_symbols_release(&debug->symbols);
    elf_file_close(&debug->file);
    buffer_free(&debug->unpacked);
    *debug = (struct elf_debug_file){ 0 };
}

void elf_debug_cache_path(struct buffer *path)
{
    static const struct {
        const char *variable, *rest;
    } places[] = {
        { "DEBUGINFOD_CACHE_PATH", "" },
        { "XDG_CACHE_HOME", "/debuginfod_client" },
        { "HOME", "/.cache/debuginfod_client" },
    };
    for (size_t i = 0; i < COUNT_OF(places); i++) {
        const char *value = secure_getenv(places[i].variable);
        if (value && *value) {
            buffer_printf(path, "%s%s", value, places[i].rest);
            return;
        }
    }
}
