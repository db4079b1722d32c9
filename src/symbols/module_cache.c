#include "symbols/module_cache.h"

#include "base/clock.h"
#include "base/heap.h"

/* Memory belongs to one process, and so does a failure. */
static bool is_shareable(const struct namer_module *module)
{
    return module->state != MODULE_CLOSED && !module->failure && !module->image.source.loaded;
}

/* The vDSO has no file, and is told by its fingerprint. */
static bool is_same(const struct namer_module *a, const struct namer_module *b)
{
    return is_shareable(a) && is_shareable(b) && a->file.device == b->file.device &&
           a->file.inode == b->file.inode && a->file.source.size == b->file.source.size &&
           timespec_to_ns(a->file.modified) == timespec_to_ns(b->file.modified) &&
           a->image.fingerprint == b->image.fingerprint;
}

void module_cache_leave(struct cached_module *entry)
{
    if (--entry->users == 0)
        heap_free(entry);
    else if (entry->users == 1 && entry->module.state != MODULE_CLOSED &&
             !is_shareable(&entry->module))
        namer_module_close(&entry->module);
}

static void evict(struct cached_module **place)
{
    if (!*place)
        return;
    namer_module_close(&(*place)->module);
    module_cache_leave(*place);
    *place = NULL;
}

static uint64_t worth(const struct cached_module *entry)
{
    return entry && entry->module.state != MODULE_CLOSED ? entry->last_use : 0;
}

struct cached_module *module_cache_enter(struct module_cache *cache, struct namer_module *opened)
{
    uint64_t rights = cache->rights();
    struct cached_module **least = cache->entries;
    for (struct cached_module **at = cache->entries; at < cache->entries + MAX_CACHED_MODULES;
         at++) {
        if (*at && (*at)->rights == rights && is_same(&(*at)->module, opened)) {
            namer_module_close(opened);
            (*at)->users++;
            (*at)->last_use = ++cache->uses;
            return *at;
        }
        least = worth(*at) < worth(*least) ? at : least;
    }
    struct cached_module *entry = heap_alloc(sizeof *entry);
    if (!entry)
        return NULL;
    evict(least);
    *entry = (struct cached_module){ *opened, rights, ++cache->uses, .users = 2 };
    *opened = (struct namer_module){ 0 };
    return *least = entry;
}

/* Releases the indexes of the others, starting with the one that was used longest ago. */
static void keep_to_limit(struct module_cache *cache, const struct cached_module *wanted)
{
    for (;;) {
        size_t total = 0;
        struct cached_module *oldest = NULL;
        for (size_t i = 0; i < MAX_CACHED_MODULES; i++) {
            struct cached_module *entry = cache->entries[i];
            size_t bytes = entry ? namer_module_index_bytes(&entry->module) : 0;
            total += bytes;
            if (bytes && entry != wanted && (!oldest || entry->last_use < oldest->last_use))
                oldest = entry;
        }
        if (total <= cache->index_limit || !oldest)
            return;
        namer_module_release(&oldest->module);
    }
}

bool module_cache_use(struct module_cache *cache, struct cached_module *entry)
{
    /* The debug file is yet to be opened, and that must happen with the entry's own rights. */
    if (entry->module.state == MODULE_CLOSED ||
        (entry->module.state == MODULE_OPENED && entry->rights != cache->rights()))
        return false;
    entry->last_use = ++cache->uses;
    keep_to_limit(cache, entry);
    return true;
}

void module_cache_relax(struct module_cache *cache)
{
    for (size_t i = 0; i < MAX_CACHED_MODULES; i++) {
        if (cache->entries[i] && cache->entries[i]->users > 1)
            namer_module_release(&cache->entries[i]->module);
        else
            evict(&cache->entries[i]);
    }
}

void module_cache_free(struct module_cache *cache)
{
    module_cache_relax(cache);
    kernel_symbols_free(&cache->kernel);
}
