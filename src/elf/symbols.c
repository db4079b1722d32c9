#include "elf/symbols.h"

#include "base/heap.h"

enum { SCANS_BEFORE_INDEX = 5, MAX_ALIASES = 24, RADIX_BITS = 11, MAX_SYMBOLS = 1 << 24 };

struct elf_span {
    uint32_t start;
    uint32_t size : 31;
    uint32_t local : 1;
    uint32_t name;
};

struct search {
    uint32_t address;
    bool for_label;
    size_t count;
    struct elf_span aliases[MAX_ALIASES]; /* The matches that start last, in the table's order. */
};

_Static_assert(sizeof(struct elf_span) == ELF_INDEX_ENTRY_BYTES, "the header gives its size");

void elf_symbols_init(struct elf_symbols *symbols, const struct elf_image *image,
                      const struct elf_symbol_table *table)
{
    const Elf64_Phdr *first = elf_image_segment(image, PT_LOAD);
    *symbols = (struct elf_symbols){ .source = image->source,
                                     .table = *table,
                                     .base = first ? first->p_vaddr : 0 };
    symbols->table.symbols.size = MIN(table->symbols.size, MAX_SYMBOLS * sizeof(Elf64_Sym));
}

static ALWAYS_INLINE Elf64_Sym symbol_at(const struct elf_cursor *cursor, size_t i)
{
    Elf64_Sym symbol;
    memcpy(&symbol, (const char *)cursor->piece + i * sizeof symbol, sizeof symbol);
    return symbol;
}

/* Hand-written assembly often leaves the type out. */
static ALWAYS_INLINE bool span_of(Elf64_Sym symbol, uint64_t base, struct elf_span *span)
{
    unsigned type = ELF64_ST_TYPE(symbol.st_info);
    bool local = ELF64_ST_BIND(symbol.st_info) == STB_LOCAL;
    bool code = type == STT_FUNC || type == STT_GNU_IFUNC ||
                (type == STT_NOTYPE && (symbol.st_size || !local));
    if (!code || symbol.st_shndx == SHN_UNDEF || symbol.st_shndx == SHN_ABS || !symbol.st_name ||
        symbol.st_value - base > UINT32_MAX || symbol.st_size > INT32_MAX)
        return false;
    *span = (struct elf_span){ (uint32_t)(symbol.st_value - base), (uint32_t)symbol.st_size, local,
                               symbol.st_name };
    return true;
}

static bool matches(const struct search *search, struct elf_span span)
{
    if (search->for_label)
        return span.start == search->address && !span.size;
    return (uint64_t)search->address - span.start < span.size;
}

static void consider(struct search *search, struct elf_span span)
{
    if (!matches(search, span) || (search->count && span.start < search->aliases[0].start))
        return;
    if (search->count && span.start > search->aliases[0].start)
        search->count = 0;
    if (search->count < MAX_ALIASES)
        search->aliases[search->count++] = span;
}

static void search_table(const struct elf_symbols *symbols, struct search *search)
{
    struct elf_cursor cursor = { .source = &symbols->source,
                                 .left = symbols->table.symbols,
                                 .item_size = sizeof(Elf64_Sym) };
    uint64_t address = symbols->base + search->address;
    while (elf_cursor_next(&cursor)) {
        for (size_t i = 0; i < cursor.count; i++) {
            Elf64_Sym symbol = symbol_at(&cursor, i);
            struct elf_span span;
            if (unlikely(address - symbol.st_value <= symbol.st_size) &&
                span_of(symbol, symbols->base, &span))
                consider(search, span);
        }
    }
}

/* How many of the index's spans start at or before the address. */
static size_t count_up_to(const struct elf_symbols *symbols, uint32_t address)
{
    size_t end = 0;
    for (size_t high = symbols->count; end < high;) {
        size_t middle = end + (high - end) / 2;
        if (symbols->index[middle].start <= address)
            end = middle + 1;
        else
            high = middle;
    }
    return end;
}

static void search_index(const struct elf_symbols *symbols, struct search *search)
{
    const struct elf_span *index = symbols->index;
    size_t end = count_up_to(symbols, search->address);
    for (; end && !matches(search, index[end - 1]); end--)
        if (search->address - index[end - 1].start > symbols->longest)
            return;

    size_t first = end;
    while (first && index[first - 1].start == index[end - 1].start)
        first--;
    for (; first < end; first++)
        consider(search, index[first]);
}

/* One stable pass of a radix sort. */
static void sort_by_digit(struct elf_span *to, const struct elf_span *from, size_t count,
                          unsigned shift)
{
    uint32_t next[1 << RADIX_BITS] = { 0 };
    for (size_t i = 0; i < count; i++)
        next[(from[i].start >> shift) % COUNT_OF(next)]++;
    for (uint32_t digit = 0, total = 0; digit < COUNT_OF(next); digit++) {
        total += next[digit];
        next[digit] = total - next[digit];
    }
    for (size_t i = 0; i < count; i++)
        to[next[(from[i].start >> shift) % COUNT_OF(next)]++] = from[i];
}

static size_t collect_spans(struct elf_symbols *symbols, struct elf_span *spans)
{
    struct elf_cursor cursor = { .source = &symbols->source,
                                 .left = symbols->table.symbols,
                                 .item_size = sizeof(Elf64_Sym) };
    size_t count = 0;
    while (elf_cursor_next(&cursor)) {
        for (size_t i = 0; i < cursor.count; i++) {
            if (span_of(symbol_at(&cursor, i), symbols->base, &spans[count])) {
                symbols->longest = MAX(symbols->longest, (uint32_t)spans[count].size);
                count++;
            }
        }
    }
    return cursor.left.size ? 0 : count;
}

/* If this fails, look-ups go on scanning. */
static void build_index(struct elf_symbols *symbols)
{
    struct elf_span *spans =
        heap_alloc(symbols->table.symbols.size / sizeof(Elf64_Sym) * sizeof *spans);
    size_t count = spans ? collect_spans(symbols, spans) : 0;
    struct elf_span *sorted = count ? heap_alloc(count * sizeof *sorted) : NULL;
    if (sorted) {
        sort_by_digit(sorted, spans, count, 0);
        sort_by_digit(spans, sorted, count, RADIX_BITS);
        sort_by_digit(sorted, spans, count, 2 * RADIX_BITS);
        symbols->index = sorted;
        symbols->count = count;
    }
    heap_free(spans);
}

/* Lowest for the name that users call: no underscores in front, exported, and short. */
static uint64_t obscurity(const char *name, bool local)
{
    return (uint64_t)strspn(name, "_") << 32 | (uint64_t)local << 31 | strcspn(name, "@");
}

static bool read_name(const struct elf_symbols *symbols, struct elf_span span, struct buffer *name)
{
    return elf_read_string(&symbols->source, symbols->table.strings, span.name, name);
}

static bool read_best_alias(const struct elf_symbols *symbols, const struct search *search,
                            struct buffer *name)
{
    size_t best = 0;
    uint64_t lowest = UINT64_MAX;
    for (size_t i = 0; search->count > 1 && i < search->count; i++) {
        if (!read_name(symbols, search->aliases[i], name))
            continue;
        uint64_t score = obscurity(buffer_text(name), search->aliases[i].local);
        if (score < lowest) {
            lowest = score;
            best = i;
        }
    }
    return search->count && read_name(symbols, search->aliases[best], name);
}

static bool find(struct elf_symbols *symbols, uint64_t address, bool for_label, struct buffer *name)
{
    /* The frames of a module that is linked at a negative address count from its start. */
    address += (int64_t)symbols->base < 0 ? symbols->base : 0;
    if (!symbols->table.symbols.size || address - symbols->base > UINT32_MAX)
        return false;
    if (!symbols->index && symbols->scans++ == SCANS_BEFORE_INDEX)
        build_index(symbols);

    struct search search = { .address = (uint32_t)(address - symbols->base),
                             .for_label = for_label };
    if (symbols->index)
        search_index(symbols, &search);
    else
        search_table(symbols, &search);
    return read_best_alias(symbols, &search, name);
}

bool elf_symbols_covering(struct elf_symbols *symbols, uint64_t address, struct buffer *name)
{
    return find(symbols, address, false, name);
}

bool elf_symbols_label_at(struct elf_symbols *symbols, uint64_t address, struct buffer *name)
{
    return find(symbols, address, true, name);
}

void elf_symbols_back_to_label(struct elf_symbols *symbols, uint64_t *address)
{
    enum { LONGEST_ROUTINE = 512 };
    uint64_t offset = *address - symbols->base;
    if (!symbols->index && symbols->table.symbols.size)
        build_index(symbols);
    size_t end =
        symbols->index && offset <= UINT32_MAX ? count_up_to(symbols, (uint32_t)offset) : 0;
    const struct elf_span *last = end ? &symbols->index[end - 1] : NULL;
    if (last && !last->size && offset - last->start < LONGEST_ROUTINE)
        *address = symbols->base + last->start;
}

void elf_symbols_release(struct elf_symbols *symbols)
{
    heap_free(symbols->index);
    symbols->index = NULL;
    symbols->count = 0;
    symbols->scans = 0;
}
