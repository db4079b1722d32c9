#include "symbols/namer.h"

#include "base/error.h"
#include "base/heap.h"
#include "base/text.h"
#include "elf/function_start.h"
#include "elf/stubs.h"
#include "symbols/demangle.h"
#include "symbols/module_cache.h"
#include "symbols/native_image_symbol.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>

#define UNKNOWN "[unknown]"

enum { FIRST_SLOTS = 6 };

struct slot {
    uint16_t id;
    uint64_t fingerprint;
    uint64_t last_use;
    struct cached_module *shared;
    struct namer_module *own; /* At most one of the two is set. */
};

struct namer {
    const struct live_modules *live;
    struct module_cache *cache;
    uint64_t uses;
    size_t slot_count, slot_capacity;
    struct buffer cache_path;
    struct buffer symbol;
    struct buffer method;
    struct buffer sources; /* struct source_name, whose texts are in `symbol`. */
    struct kernel_symbols kernel;
    char text[NAME_MAX + 32]; /* Holds names that must be given even when the heap is exhausted. */
    struct slot *slots;
};

struct namer *namer_new(const struct live_modules *live)
{
    struct namer *namer = heap_alloc(sizeof *namer);
    struct slot *slots = namer ? heap_alloc(FIRST_SLOTS * sizeof *slots) : NULL;
    if (!slots) {
        heap_free(namer);
        return NULL;
    }
    namer->live = live;
    namer->slots = slots;
    namer->slot_capacity = FIRST_SLOTS;
    elf_debug_cache_path(&namer->cache_path);
    return namer;
}

void namer_share(struct namer *namer, struct module_cache *cache)
{
    namer->cache = cache;
}

static bool add_slots(struct namer *namer)
{
    size_t capacity = MIN(2 * namer->slot_capacity, NAMER_MAX_OPEN_MODULES);
    struct slot *slots = capacity > namer->slot_capacity
                             ? heap_resize(namer->slots, capacity * sizeof *slots)
                             : NULL;
    if (slots) {
        namer->slots = slots;
        namer->slot_capacity = capacity;
    }
    return slots;
}

static void close_slot(struct slot *slot)
{
    if (slot->shared)
        module_cache_leave(slot->shared);
    if (slot->own)
        namer_module_close(slot->own);
    heap_free(slot->own);
    slot->shared = NULL;
    slot->own = NULL;
}

static struct namer_module *open_slot(struct namer *namer, struct slot *slot,
                                      const struct module_info *info)
{
    if (slot->shared && !module_cache_use(namer->cache, slot->shared))
        close_slot(slot);
    if (slot->shared)
        return &slot->shared->module;
    if (!slot->own && !(slot->own = heap_alloc(sizeof *slot->own)))
        return NULL;
    namer_module_open(slot->own, info, namer->live);
    if (namer->cache && slot->own->state == MODULE_OPENED)
        slot->shared = module_cache_enter(namer->cache, slot->own);
    if (!slot->shared)
        return slot->own;
    heap_free(slot->own);
    slot->own = NULL;
    return &slot->shared->module;
}

/* The module's slot, or a free one; NULL if all are taken. */
static struct slot *find_slot(struct namer *namer, const struct module_info *info)
{
    for (size_t i = 0; i < namer->slot_count; i++)
        if (namer->slots[i].id == info->id && namer->slots[i].fingerprint == info->fingerprint)
            return &namer->slots[i];
    if (namer->slot_count == namer->slot_capacity && !add_slots(namer))
        return NULL;
    struct slot *slot = &namer->slots[namer->slot_count++];
    *slot = (struct slot){ .id = info->id, .fingerprint = info->fingerprint };
    return slot;
}

static struct slot *reuse_oldest_slot(struct namer *namer, const struct module_info *info)
{
    struct slot *oldest = &namer->slots[0];
    for (size_t i = 1; i < namer->slot_count; i++)
        if (namer->slots[i].last_use < oldest->last_use)
            oldest = &namer->slots[i];
    close_slot(oldest);
    *oldest = (struct slot){ .id = info->id, .fingerprint = info->fingerprint };
    return oldest;
}

/* NULL when out of memory. */
static struct namer_module *use_module(struct namer *namer, const struct module_info *info)
{
    struct slot *slot = find_slot(namer, info);
    if (!slot)
        slot = reuse_oldest_slot(namer, info);
    slot->last_use = ++namer->uses;
    struct namer_module *module = open_slot(namer, slot, info);
    if (module)
        namer_module_read_tables(module, info, buffer_text(&namer->cache_path));
    return module;
}

/* A debug file stands in for .symtab. */
static struct elf_symbols *fullest_symbols(struct namer_module *module)
{
    if (module->debug.symbols.table.symbols.size)
        return &module->debug.symbols;
    return module->symbols.table.symbols.size ? &module->symbols : &module->exports;
}

static bool look_up_in_go(struct namer *namer, struct go_table *table, uint64_t address)
{
    struct go_function function;
    struct go_place places[MAX_GO_PLACES];
    if (!go_table_find(table, address, &function))
        return false;
    size_t count = go_places(table, &function, address, places);
    struct buffer *texts = &namer->symbol;
    buffer_clear(texts);
    for (size_t i = 0; i < count; i++) {
        go_add_name(table, places[i].name, texts);
        buffer_add_byte(texts, '\0');
        go_add_file(table, &function, places[i].file, texts);
        buffer_add_byte(texts, '\0');
    }
    if (texts->failed || !buffer_reserve(&namer->sources, count * sizeof(struct source_name)))
        return false;
    const char *at = (const char *)texts->data;
    buffer_clear(&namer->method);
    for (size_t i = 0; i < count; i++) {
        struct source_name source = { at, at + strlen(at) + 1, places[i].line };
        buffer_add(&namer->sources, &source, sizeof source);
        at = source.file + strlen(source.file) + 1;
        if (i + 1 == count)
            buffer_add_text(&namer->method, source.function);
    }
    return *buffer_text(&namer->method) && !namer->method.failed;
}

/* Fills namer->method; or else returns false, with *address moved to its function's start. */
static bool look_up(struct namer *namer, struct namer_module *module, uint64_t *address)
{
    struct buffer *symbol = &namer->symbol;
    struct elf_symbols *symbols = fullest_symbols(module);
    const char *suffix = "";
    buffer_clear(&namer->sources);
    if (look_up_in_go(namer, &module->go, *address))
        return true;
    buffer_clear(&namer->sources);
    if (elf_stub_callee(&module->image, &module->tables, symbols, *address, symbol)) {
        suffix = "@plt";
    } else if (!elf_symbols_covering(symbols, *address, symbol) &&
               (symbols == &module->exports ||
                !elf_symbols_covering(&module->exports, *address, symbol))) {
        if (!elf_function_start(&module->image, *address, address) && symbols != &module->exports)
            elf_symbols_back_to_label(symbols, address);
        if (!elf_symbols_label_at(symbols, *address, symbol))
            return false;
    }
    buffer_add_byte(symbol, '\0');
    if (symbol->failed)
        return false;
    buffer_clear(&namer->method);
    (module->tables.from_native_image ? demangle_native_image : demangle)((char *)symbol->data,
                                                                          &namer->method);
    buffer_add_text(&namer->method, suffix);
    return *buffer_text(&namer->method) && !namer->method.failed;
}

/* A look-up counts only if its files were still the same afterwards. If not, they are opened and
 * identified anew, once. */
static bool look_up_soundly(struct namer *namer, const struct module_info *info, uint64_t *address)
{
    for (int attempt = 0; attempt < 2; attempt++) {
        struct namer_module *module = use_module(namer, info);
        if (!module)
            return false;
        uint64_t start = *address;
        bool found = look_up(namer, module, &start);
        if (namer_module_unchanged(module, info, namer->live)) {
            *address = start;
            return found;
        }
        namer_module_close(module);
    }
    return false;
}

void namer_name(struct namer *namer, const struct module_info *module, uint64_t address,
                struct frame_name *out)
{
    *out = (struct frame_name){ .class_name = UNKNOWN, .method = UNKNOWN };
    if (!module)
        return;
    out->class_name = text_base_name(module->path);
    if (look_up_soundly(namer, module, &address)) {
        out->method = buffer_text(&namer->method);
        out->sources = BUFFER_ITEMS(&namer->sources, struct source_name);
        out->source_count = BUFFER_COUNT(&namer->sources, struct source_name);
        return;
    }
    (void)snprintf(namer->text, sizeof namer->text, "%.*s+0x%" PRIx64, NAME_MAX, out->class_name,
                   address);
    out->method = namer->text;
}

/* Which function is at an address is a secret that the kernel keeps from most users. */
const char *namer_name_in_kernel(struct namer *namer, uint64_t address)
{
    struct module_cache *cache = namer->cache;
    if (cache && !cache->kernel.is_read)
        cache->kernel_rights = cache->rights();
    bool shares = cache && cache->kernel_rights == cache->rights();
    return kernel_symbols_find(shares ? &cache->kernel : &namer->kernel, address);
}

void namer_prepare(struct namer *namer, const struct module_info *module)
{
    struct slot *slot = namer->live ? find_slot(namer, module) : NULL;
    if (slot)
        open_slot(namer, slot, module);
}

void namer_relax(struct namer *namer)
{
    for (size_t i = 0; i < namer->slot_count; i++) {
        struct slot *slot = &namer->slots[i];
        const struct namer_module *module = slot->shared ? &slot->shared->module : slot->own;
        if (module && (module->failure || module->image.source.loaded))
            close_slot(slot);
        else if (slot->own)
            namer_module_release(slot->own);
    }
    buffer_free(&namer->symbol);
    buffer_free(&namer->method);
}

const char *namer_problem(struct namer *namer, const struct module_info *module)
{
    const struct namer_module *opened = use_module(namer, module);
    if (!opened || opened->debug.symbols.table.symbols.size)
        return NULL;
    switch (opened->failure) {
    case 0:
        if (opened->tables.from_go && !opened->go.function_count &&
            !opened->tables.symtab.symbols.size)
            return "has no symbols, and no Go table that flyrec can read: it knows Go 1.18 to 1.26";
        return opened->tables.damaged ? "is damaged: its symbol tables cannot be read" : NULL;
    case -ENOENT:
    case -ENOTDIR:
        return "is missing";
    case -ESTALE:
        return module->build_id_size ? "was replaced since it was loaded: its build id differs"
                                     : "was replaced since it was loaded: its headers differ";
    case -ENOEXEC:
        return "is damaged, or no longer an ELF file";
    default:
        text_copy(namer->text, sizeof namer->text, "cannot be read: ");
        text_append(namer->text, sizeof namer->text, error_describe(-opened->failure));
        return namer->text;
    }
}

void namer_free(struct namer *namer)
{
    if (!namer)
        return;
    for (size_t i = 0; i < namer->slot_count; i++)
        close_slot(&namer->slots[i]);
    heap_free(namer->slots);
    buffer_free(&namer->cache_path);
    buffer_free(&namer->symbol);
    buffer_free(&namer->method);
    buffer_free(&namer->sources);
    kernel_symbols_free(&namer->kernel);
    heap_free(namer);
}
