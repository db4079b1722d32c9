/* Follows the link maps that the loader keeps for debuggers. Another thread may be changing or
 * freeing them, so every read is a safe one and the number of steps is bounded. */
#include "unwind/modules_loader.h"

#include "base/clock.h"
#include "base/hash.h"
#include "elf/loaded_symbol.h"
#include "unwind/memory.h"
#include "unwind/module_headers.h"
#include "unwind/modules.h"

#include <link.h>

#include <sys/auxv.h>

enum { MAX_NAMESPACES = 16, MAX_LINKS = 16384, KNOWN_GAPS = 8 };
#define GAP_LIFE_NS (100 * NS_PER_MS)

struct process_facts modules_process;

/* A gap holds until the loader appends to its list, which changes the last link. The time limit
 * covers other namespaces. `seal` hashes all that, and so exposes a torn entry too. */
static struct known_gap {
    _Atomic uint64_t start, end, expiry, seal;
} known_gaps[KNOWN_GAPS];
static atomic_uint gaps_noted;
static _Atomic uintptr_t last_link;

/* A bias says nothing of where a prelinked object lies, but its dynamic section is inside it. */
struct neighbour {
    uintptr_t link, dynamic, bias, name;
};

/* The objects on either side of an address. */
struct survey {
    uintptr_t address;
    struct neighbour below, above;
    uint64_t list_state;
};

static uint64_t seal_gap(struct module_gap gap, uint64_t expiry, uint64_t list_state)
{
    return hash_pair(hash_pair(gap.start, gap.end), hash_pair(expiry, list_state));
}

static NOINLINE bool recall_gap(uintptr_t address, struct module_gap *gap)
{
    for (struct known_gap *known = known_gaps; known < known_gaps + KNOWN_GAPS; known++) {
        *gap = (struct module_gap){ known->start, known->end };
        uint64_t expiry = known->expiry;
        struct link_map link;
        if (address >= gap->start && address < gap->end && clock_monotonic_ns() < expiry &&
            memory_read(&link, last_link, sizeof link) &&
            known->seal == seal_gap(*gap, expiry, hash_bytes(&link, sizeof link)))
            return true;
    }
    return false;
}

static void note_gap(struct module_gap gap, uint64_t list_state)
{
    struct known_gap *known = &known_gaps[gaps_noted++ % KNOWN_GAPS];
    uint64_t expiry = clock_monotonic_ns() + GAP_LIFE_NS;
    known->start = gap.start;
    known->end = gap.end;
    known->expiry = expiry;
    known->seal = seal_gap(gap, expiry, list_state);
}

static void survey_list(struct survey *survey, uintptr_t at, bool is_default_namespace)
{
    struct link_map link;
    for (unsigned i = 0; at && i < MAX_LINKS && memory_read(&link, at, sizeof link); i++) {
        struct neighbour each = { at, (uintptr_t)link.l_ld, link.l_addr, (uintptr_t)link.l_name };
        if (each.dynamic > survey->address && each.dynamic < survey->above.dynamic)
            survey->above = each;
        else if (each.dynamic <= survey->address && each.dynamic > survey->below.dynamic)
            survey->below = each;
        if (!link.l_next && is_default_namespace) {
            last_link = at;
            survey->list_state = hash_bytes(&link, sizeof link);
        }
        at = (uintptr_t)link.l_next;
    }
}

/* From version 2 (glibc 2.35) on, a pointer to the next namespace's r_debug follows each. */
static NOINLINE void survey_namespaces(struct survey *survey)
{
    uintptr_t at = modules_process.rendezvous;
    struct r_debug debug;
    for (unsigned i = 0; at && i < MAX_NAMESPACES && memory_read(&debug, at, sizeof debug); i++) {
        survey_list(survey, (uintptr_t)debug.r_map, i == 0);
        if (debug.r_version < 2 || !memory_read(&at, at + sizeof debug, sizeof at))
            return;
    }
}

/* Enters the object if the address is in its code. Gives the bounds of that, or none. */
static NOINLINE struct module_gap examine(const struct neighbour *neighbour, uintptr_t address)
{
    struct {
        uintptr_t segments, entry;
        uint16_t count;
    } private;
    struct module_gap code = { 0 };
    /* A signal handler's stack has no room for headers or a path. */
    void *scratch =
        neighbour->link && modules_process.segments_in_link &&
                memory_read(&private, neighbour->link + modules_process.segments_in_link,
                            sizeof private)
            ? sys_map(MIN_PAGE_BYTES)
            : NULL;
    if (!scratch)
        return code;
    struct module_headers headers;
    if (module_headers_read(
            memory_read, scratch,
            &(struct loaded_object){ neighbour->bias, private.segments, private.count },
            &headers)) {
        code = (struct module_gap){ headers.bias + headers.layout.code_start,
                                    headers.bias + headers.layout.code_end };
        headers.layout.entry = 0;
        headers.loader_name = neighbour->name;
        if (address >= code.start && address < code.end &&
            module_read_path(memory_read, scratch, neighbour->name))
            modules_add(&headers, scratch, false);
    }
    sys_unmap(scratch, MIN_PAGE_BYTES);
    return code;
}

bool modules_discover(memory_reader *peek, uintptr_t address, struct module_site *site,
                      struct module_gap *gap)
{
    if (modules_find(peek, address, site))
        return true;
    if (recall_gap(address, gap))
        return false;

    struct survey survey = { .address = address, .above.dynamic = UINTPTR_MAX };
    survey_namespaces(&survey);
    struct module_gap above = examine(&survey.above, address);
    if (modules_find(peek, address, site))
        return true;
    struct module_gap below = examine(&survey.below, address);
    if (modules_find(peek, address, site))
        return true;
    uintptr_t page = address & -MIN_PAGE_BYTES;
    *gap =
        (struct module_gap){ !survey.below.link || (below.end && below.end <= address) ? below.end
                                                                                       : page,
                             !survey.above.link      ? UINTPTR_MAX
                             : above.start > address ? above.start
                                                     : page + MIN_PAGE_BYTES };
    note_gap(*gap, survey.list_state);
    return false;
}

bool modules_loader_has_page(uintptr_t page)
{
    /* The start of struct dl_find_object, and room for the rest. */
    struct {
        uint64_t flags;
        uintptr_t start, rest[14];
    } found;
    return modules_process.find_object && modules_process.find_object((void *)page, &found) == 0 &&
           found.start == page;
}

/* A program that was linked with -buildid= has no note, but still exports cgo's runtime. */
static bool program_has_cgo(void)
{
    return loaded_objects() && loaded_symbol(loaded_objects(), "_cgo_topofstack", NULL);
}

bool modules_program_is_go(void)
{
    _Alignas(max_align_t) char scratch[MIN_PAGE_BYTES];
    struct module_headers headers = { 0 };
    struct loaded_object program = { loaded_objects() ? loaded_objects()->l_addr : 0,
                                     getauxval(AT_PHDR), getauxval(AT_PHNUM) };
    return program_has_cgo() || (module_headers_read(memory_peek, scratch, &program, &headers) &&
                                 headers.layout.has_go_note);
}

bool modules_code_is_go(uintptr_t address)
{
    struct module_site site;
    if (!modules_discover(memory_read, address, &site, &(struct module_gap){ 0 }))
        return false;
    return modules_layout(site.placement)->has_go_note ||
           (modules_info(placement_id(site.placement))->flags & MODULE_PROGRAM &&
            program_has_cgo());
}
