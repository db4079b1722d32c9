#include "jit/perfmap/listed_code.h"

#include "base/text.h"
#include "elf/cfi.h"
#include "frames/long_name.h"
#include "frames/runtime_root.h"
#include "jit/perfmap/listed_frame.h"
#include "jit/perfmap/listed_name.h"

static bool is_in_module(struct code_listing *listing, const struct listed_code *code)
{
    uintptr_t address = code->start;
    struct address_space *space = listing->owner->space;
    if (!space || (address >= listing->gap.start && address < listing->gap.end))
        return false;
    struct module_site site;
    /* V8 lists bytecode from all over its heap, and asking the loader about each costs the most. */
    if (listed_name_is_javascript(code))
        return space->find_module(space, address, &site, NULL);
    struct module_gap gap = { 0 };
    if (space->find_module(space, address, &site, &gap))
        return true;
    listing->gap = gap;
    return false;
}

static bool is_from_elsewhere(const struct code_listing *listing, uint64_t start, uint64_t length)
{
    struct code_index *index = listing->owner->registry->index;
    unsigned side = code_index_enter(index);
    bool is_foreign = false;
    for (const struct code_blob *blob = code_index_at_or_before(index, start + length - 1);
         !is_foreign && blob && blob->start + blob->length > start;
         blob = blob->start > start ? code_index_at_or_before(index, blob->start - 1) : NULL)
        is_foreign = !text_equal(code_blob_compiler(blob), listing->source);
    code_index_leave(index, side);
    return is_foreign;
}

/* `perf inject` puts the section right after the code, and writers count on that. */
static uintptr_t eh_frame_address(const struct listed_code *code)
{
    return code->start + ((code->length + 7) & ~UINT64_C(7));
}

static bool has_usable_eh_frame(const struct listed_code *code)
{
    struct cfi_tables tables = { code->eh_frame, code->eh_frame_size, eh_frame_address(code),
                                 .has_no_header = true };
    struct cfi_rule rule;
    return code->eh_frame_size && cfi_find_rule(&tables, code->start, &rule) == CFI_FOUND;
}

static void add(struct code_listing *listing, const struct listed_code *code)
{
    if (is_from_elsewhere(listing, code->start, code->length))
        return;
    struct flyrec_code_spec spec = { .start = (const void *)code->start,
                                     .length = code->length,
                                     .guest_name = "",
                                     .compiler = listing->source };
    buffer_clear(&listing->name);
    enum code_language language = listed_name_read(code, &listing->name, &spec);
    long_name_shorten(&listing->name, 0, MAX_NOTE_TEXT);
    spec.name = buffer_text(&listing->name);
    listing->has_python |= language == LANGUAGE_PYTHON;
    listing->has_dotnet |= language == LANGUAGE_DOTNET;
    /* Erlang lists its shared fragments first. After them, the $ alone marks its code. */
    listing->has_erlang |= language == LANGUAGE_ERLANG;
    if (listing->has_erlang && *spec.name == '$')
        language = LANGUAGE_ERLANG;

    struct code_details details = { eh_frame_address(code), UNWIND_BY_FRAME_POINTER };
    if (language == LANGUAGE_RUBY) {
        details.unwind = UNWIND_AS_BLOCK;
    } else if (language == LANGUAGE_ERLANG) {
        details.unwind = runtime_root_is(JIT_CLASS, spec.name) ? UNWIND_AS_ROOT : UNWIND_AS_ERLANG;
    } else if (language == LANGUAGE_OTHER && has_usable_eh_frame(code)) {
        spec.eh_frame = code->eh_frame;
        spec.eh_frame_size = code->eh_frame_size;
    } else if (language != LANGUAGE_V8) {
        spec.frame_size = listed_frame_size(listing->owner, code->start, code->length);
    }
    struct error ignored;
    if (*spec.name)
        code_overlay(listing->owner->registry, &spec, details, &ignored);
}

void listed_code_add(struct code_listing *listing, const struct listed_code *code)
{
    if (!code->name_size || !code->length || code->length > MAX_BLOB_BYTES ||
        code->start > CPU_ADDRESS_LIMIT - code->length)
        return;
    if (!is_in_module(listing, code)) {
        add(listing, code);
    } else if (listed_name_is_v8_stub(code)) {
        v8_copies_update(&listing->copies, listing->owner, code->start);
        struct listed_code copy = *code;
        for (size_t i = 0; i < listing->copies.count; i++) {
            copy.start = code->start + listing->copies.distances[i];
            add(listing, &copy);
        }
    }
}

static uint64_t length_at(const struct code_listing *listing, uint64_t start)
{
    struct code_index *index = listing->owner->registry->index;
    unsigned side = code_index_enter(index);
    const struct code_blob *blob = code_index_find(index, start);
    uint64_t length = blob ? blob->length : 1;
    code_index_leave(index, side);
    return length;
}

void listed_code_move(const struct code_listing *listing, uint64_t from, uint64_t to)
{
    struct error ignored;
    if (to < CPU_ADDRESS_LIMIT && !is_from_elsewhere(listing, from, 1) &&
        !is_from_elsewhere(listing, to, length_at(listing, from)))
        code_move_over(listing->owner->registry, from, to, &ignored);
}
