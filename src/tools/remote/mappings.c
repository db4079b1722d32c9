#include "tools/remote/mappings.h"

#include "base/text.h"
#include "tools/remote/remote_memory.h"

#define ALL(mappings) BUFFER_ITEMS(&(mappings)->list, struct mapped_file)
#define COUNT(mappings) BUFFER_COUNT(&(mappings)->list, struct mapped_file)

/* The first that ends after the address. */
static size_t place_of(const struct mappings *mappings, uintptr_t address)
{
    size_t at = 0;
    for (size_t high = COUNT(mappings); at < high;) {
        size_t middle = at + (high - at) / 2;
        if (ALL(mappings)[middle].end <= address)
            at = middle + 1;
        else
            high = middle;
    }
    return at;
}

void mappings_add(struct mappings *mappings, struct mapped_file added)
{
    const struct dict_entry *path = dict_intern(&mappings->paths, added.path, strlen(added.path));
    if (!path || added.start >= added.end || !buffer_reserve(&mappings->list, 3 * sizeof added))
        return;
    added.path = path->key;
    struct mapped_file *all = ALL(mappings);
    size_t count = COUNT(mappings);
    size_t first = place_of(mappings, added.start);
    size_t end = first;
    while (end < count && all[end].start < added.end)
        end++;

    struct mapped_file pieces[3];
    size_t piece_count = 0;
    if (first < end && all[first].start < added.start) {
        pieces[piece_count] = all[first];
        pieces[piece_count++].end = added.start;
    }
    pieces[piece_count++] = added;
    if (first < end && all[end - 1].end > added.end) {
        pieces[piece_count] = all[end - 1];
        pieces[piece_count].offset += added.end - all[end - 1].start;
        pieces[piece_count++].start = added.end;
    }
    memmove(all + first + piece_count, all + end, (count - end) * sizeof *all);
    memcpy(all + first, pieces, piece_count * sizeof *all);
    mappings->list.size = (first + piece_count + count - end) * sizeof *all;
    all[COUNT(mappings)] = (struct mapped_file){ 0 };
}

static void add_listed(struct mappings *mappings, int tid)
{
    struct mapped_files files = { tid, .with_anonymous = true };
    for (struct mapped_file file; mapped_files_next(&files, &file);)
        mappings_add(mappings, file);
    buffer_free(&files.text);
}

bool mappings_read(struct mappings *mappings, int pid)
{
    struct mappings now = { 0 };
    add_listed(&now, pid);
    if (!now.list.size)
        add_listed(&now, remote_newest_thread(pid));
    bool has_any = now.list.size;
    mappings_free(has_any ? mappings : &now);
    if (has_any)
        *mappings = now;
    return has_any;
}

void mappings_copy(struct mappings *copy, const struct mappings *mappings)
{
    for (size_t i = 0; i < COUNT(mappings); i++)
        mappings_add(copy, ALL(mappings)[i]);
}

const struct mapped_file *mappings_find(const struct mappings *mappings, uintptr_t address,
                                        struct module_gap *bounds)
{
    const struct mapped_file *all = ALL(mappings);
    size_t count = COUNT(mappings);
    size_t at = place_of(mappings, address);
    if (at < count && all[at].start <= address) {
        *bounds = (struct module_gap){ all[at].start, all[at].end };
        return &all[at];
    }
    *bounds =
        (struct module_gap){ at ? all[at - 1].end : 0, at < count ? all[at].start : UINTPTR_MAX };
    return NULL;
}

bool mappings_have_file(const struct mappings *mappings, const char *name_start)
{
    const struct dict_entry *path = mappings->paths.first;
    while (path && !text_starts_with(text_base_name(path->key), name_start))
        path = path->next;
    return path != NULL;
}

void mappings_free(struct mappings *mappings)
{
    buffer_free(&mappings->list);
    dict_free(&mappings->paths);
}
