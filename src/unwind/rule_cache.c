#include "unwind/rule_cache.h"

_Static_assert(MAX_PLACEMENTS == 1 << (64 - RULE_SLOT_SHIFT), "every slot number must be valid");

LARGE_STATIC struct rule_cache own_rules;

/* Stores a distance as words, if there are `most` at most. */
static bool pack_words(int64_t bytes, int64_t most, unsigned shift, packed_rule *packed)
{
    *packed |= (uint64_t)(bytes / CFI_WORD) << shift;
    return bytes >= 0 && bytes <= most * CFI_WORD && bytes % CFI_WORD == 0;
}

static bool pack_common(const struct cfi_rule *rule, packed_rule *packed)
{
    const struct cfi_cfa *cfa = &rule->cfa;
    if (rule->pc.how == CFI_UNDEFINED) {
        *packed = RULE_ROOT;
        return true;
    }
    int64_t distance = (int64_t)cfa->offset + rule->pc.offset;
    int64_t pc_end = (int64_t)rule->pc.offset + CFI_WORD;
    if ((cfa->base != CFI_SP && cfa->base != CFI_FP) || cfa->scale || cfa->indirect ||
        distance < 0 || rule->pc.how != CFI_AT_CFA || rule->sp.how != CFI_SAME ||
        rule->is_signal_frame)
        return false;
    *packed = (uint32_t)distance | (cfa->base == CFI_FP ? RULE_FROM_FP : 0);
    return pack_words(-pc_end, MAX_WORDS_ABOVE, RULE_ABOVE_SHIFT, packed) &&
           (rule->fp.how == CFI_SAME ||
            (rule->fp.how == CFI_AT_CFA && rule->fp.offset < pc_end &&
             pack_words(pc_end - rule->fp.offset, MAX_FP_WORDS, RULE_FP_SHIFT, packed)));
}

static bool pack_rare(struct rule_cache *cache, const struct cfi_rule *rule, packed_rule *packed)
{
    unsigned count = cache->rare_count;
    for (unsigned i = 0; i < MIN(count, MAX_RARE_RULES); i++) {
        *packed = RULE_RARE | i;
        if (cache->rare_rules[i].is_written &&
            memcmp(&cache->rare_rules[i].rule, rule, sizeof *rule) == 0)
            return true;
    }
    if (count >= MAX_RARE_RULES || (count = cache->rare_count++) >= MAX_RARE_RULES)
        return false;
    cache->rare_rules[count].rule = *rule;
    cache->rare_rules[count].is_written = true;
    *packed = RULE_RARE | count;
    return true;
}

static void entry_write(struct rule_entry *entry, uint64_t rule, uint64_t seal)
{
    /* Pairs with the fence in rule_cache_unpack. */
    atomic_store_explicit(&entry->rule, rule, memory_order_release);
    atomic_store_explicit(&entry->seal, seal, memory_order_relaxed);
}

void rule_cache_put(struct rule_cache *cache, uintptr_t address, const struct module_site *site,
                    const struct cfi_rule *rule)
{
    packed_rule packed;
    if (!pack_common(rule, &packed) && !pack_rare(cache, rule, &packed))
        return;
    packed |= (uint64_t)site->slot << RULE_SLOT_SHIFT | (site->is_permanent ? 0 : RULE_UNLOADABLE);
    struct rule_entry *set = rule_cache_set(cache, address);
    entry_write(&set[1], set[0].rule, set[0].seal);
    entry_write(&set[0], packed, rule_seal(packed, site->placement + address));
}

void rule_cache_unpack(const struct rule_cache *cache, packed_rule packed, struct cfi_rule *rule)
{
    if (packed & RULE_RARE) {
        atomic_thread_fence(memory_order_acquire); /* Pairs with the release in entry_write. */
        *rule = cache->rare_rules[(uint32_t)packed].rule;
        return;
    }
    int32_t above = (int32_t)rule_bytes_above(packed);
    int32_t words = (int32_t)rule_fp_words(packed);
    *rule = cfi_rule_at_depth((int32_t)(uint32_t)packed + above);
    rule->pc.offset -= above;
    rule->cfa.base = packed & RULE_FROM_FP ? CFI_FP : CFI_SP;
    if (words)
        rule->fp = (struct cfi_place){ .how = CFI_AT_CFA, .offset = -above - CFI_WORD * words };
    if (packed & RULE_ROOT)
        rule->pc.how = CFI_UNDEFINED;
}
