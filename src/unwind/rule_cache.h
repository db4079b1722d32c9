/* Unwind rules by address, shared by all threads and written from signal handlers.
 *
 * An entry is two words, stored without a lock: a packed rule, and a seal made of that rule and
 * the raw frame that it is for. A reader rebuilds the frame from the placement slot that the rule
 * names. So one comparison rejects another address, a torn entry and a slot that was reused. */
#pragma once

#include "base/hash.h"
#include "elf/cfi.h"
#include "unwind/modules_table.h"

/* Bits 63-52: placement slot.
 * Bits 51-48: the flags below.
 * Bits 47-36: how many words of the frame lie above the return address.
 * Bits 35-32: how many words below the end of the return address CFI_FP is saved, or 0.
 * Bits 31-0:  the return address's distance from the base register; or, with RULE_RARE, the index
 *             of the full rule. */
typedef uint64_t packed_rule;

#define RULE_FROM_FP (UINT64_C(1) << 48)
#define RULE_RARE (UINT64_C(1) << 49)
#define RULE_UNLOADABLE (UINT64_C(1) << 50)
#define RULE_ROOT (UINT64_C(1) << 51)

enum { RULE_FP_SHIFT = 32, RULE_ABOVE_SHIFT = 36, RULE_SLOT_SHIFT = 52 };
enum { MAX_FP_WORDS = 15, MAX_WORDS_ABOVE = CPU_HAS_LINK_REGISTER ? 4095 : 0 };
enum { RULE_SETS = 4096, RULE_WAYS = 2, MAX_RARE_RULES = 512 };

struct rule_entry {
    /* Relaxed is enough, since the seal shows whether the two words belong together. */
    _Atomic uint64_t rule, seal;
};

/* A zeroed cache is empty. It belongs with one table of placements. */
struct rule_cache {
    _Alignas(64) struct rule_entry sets[RULE_SETS][RULE_WAYS];
    /* The few shapes of rule that do not fit a word. They are added once and never change. */
    struct rare_rule {
        struct cfi_rule rule;
        atomic_bool is_written; /* Publishes `rule`. */
    } rare_rules[MAX_RARE_RULES];
    atomic_uint rare_count;
};

/* This process's, for modules_placements. */
extern struct rule_cache own_rules __attribute__((visibility("hidden")));

SIGNAL_SAFE static ALWAYS_INLINE uintptr_t rule_fp_words(packed_rule rule)
{
    return rule >> RULE_FP_SHIFT & MAX_FP_WORDS;
}

SIGNAL_SAFE static ALWAYS_INLINE uintptr_t rule_bytes_above(packed_rule rule)
{
    return (rule >> RULE_ABOVE_SHIFT & MAX_WORDS_ABOVE) * CFI_WORD;
}

struct cached_rule {
    packed_rule rule;
    placement placement;
};

/* This lies on the chain from one return address to the next, where each cycle counts. It is
 * keyed by address + 1 for that reason: return addresses need no adjusting. Nor do they need
 * mixing: their low bits are as good as random, and few calls are shorter than a set's share. */
SIGNAL_SAFE static ALWAYS_INLINE struct rule_entry *rule_cache_set(struct rule_cache *cache,
                                                                   uintptr_t address)
{
    enum { CODE_BYTES_PER_SET = 4 };
    uintptr_t key = (address + 1) & (uintptr_t)(RULE_SETS - 1) * CODE_BYTES_PER_SET;
    return (struct rule_entry *)((char *)cache->sets +
                                 key * (sizeof cache->sets[0] / CODE_BYTES_PER_SET));
}

SIGNAL_SAFE static ALWAYS_INLINE uint64_t rule_seal(packed_rule rule, raw_frame frame)
{
    return rule * HASH_ODD_A ^ frame;
}

SIGNAL_SAFE static ALWAYS_INLINE bool rule_entry_read(struct rule_entry *entry,
                                                      const _Atomic placement *placements,
                                                      uintptr_t address, struct cached_rule *found)
{
    found->rule = atomic_load_explicit(&entry->rule, memory_order_relaxed);
    /* Pairs with the exchange of a placement in modules_table.c. */
    found->placement =
        atomic_load_explicit(&placements[found->rule >> RULE_SLOT_SHIFT], memory_order_acquire);
    return rule_seal(found->rule, found->placement + address) ==
           atomic_load_explicit(&entry->seal, memory_order_relaxed);
}

/* The address must not be 0, which an empty entry matches. A rule with RULE_UNLOADABLE holds only
 * once its placement is confirmed. */
SIGNAL_SAFE static ALWAYS_INLINE bool rule_cache_find(struct rule_cache *cache,
                                                      const _Atomic placement *placements,
                                                      uintptr_t address, struct cached_rule *found)
{
    struct rule_entry *set = rule_cache_set(cache, address);
    return likely(rule_entry_read(&set[0], placements, address, found)) ||
           rule_entry_read(&set[1], placements, address, found);
}

SIGNAL_SAFE void rule_cache_put(struct rule_cache *cache, uintptr_t address,
                                const struct module_site *site, const struct cfi_rule *rule);

SIGNAL_SAFE void rule_cache_unpack(const struct rule_cache *cache, packed_rule packed,
                                   struct cfi_rule *rule);
