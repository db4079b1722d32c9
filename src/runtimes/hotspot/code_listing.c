/* Mirrors the JVM's code heaps in the registry, when a Compiler command asks. The JVM runs on
 * meanwhile, so code that comes or goes just then may be missing. */
#include "base/text.h"
#include "jit/own/own_registry.h"
#include "proc/mapped_file.h"
#include "recorder/own_subject.h"
#include "runtimes/hotspot/adapter.h"
#include "runtimes/hotspot/libjvm.h"
#include "runtimes/hotspot/loose_nmethod.h"
#include "unwind/modules_loader.h"

enum { BLOBS_PER_BATCH = 1024 };

struct mirror {
    uintptr_t room;
    struct buffer name, guest_name;
    size_t count;
};

/* Without a recording no stack walk has found libjvm, so look for it here. */
static void discover_libjvm(void)
{
    struct mapped_files files = { 0 };
    for (struct mapped_file file; mapped_files_next(&files, &file);) {
        struct module_site site;
        struct module_gap gap = { 0 };
        if (file.is_executable && strstr(file.path, "/libjvm.so"))
            modules_discover(memory_peek, file.start, &site, &gap);
    }
    buffer_free(&files.text);
}

static const char *set_text(struct buffer *buffer, struct note_text text)
{
    buffer_clear(buffer);
    buffer_add(buffer, text.bytes, text.size);
    return buffer_text(buffer);
}

static bool name_stub(struct mirror *mirror, const struct vm_blob *blob)
{
    char name[64] = "";
    uintptr_t address = vm_get(blob->address, hotspot.blob.name);
    size_t on_page = MIN(sizeof name - 1, MIN_PAGE_BYTES - address % MIN_PAGE_BYTES);
    if (!memory_read(name, address, sizeof name - 1) && !memory_read(name, address, on_page))
        return false;
    return *set_text(&mirror->name, (struct note_text){ name, strlen(name) });
}

static bool list_blob(struct mirror *mirror, const struct vm_blob *blob)
{
    struct flyrec_code_spec spec = { .size = sizeof spec,
                                     .start = (const void *)blob->code,
                                     .length = blob->code_end - blob->code,
                                     .guest_name = "",
                                     .compiler = "" };
    buffer_clear(&mirror->name);
    if (blob->is_nmethod && loose_nmethod_add_name(blob, &mirror->name)) {
        spec.tier = (uint8_t)vm_get(blob->address, hotspot.nmethod.tier);
        spec.guest_name =
            set_text(&mirror->guest_name, loose_nmethod_guest_name(blob, mirror->room));
    } else if (name_stub(mirror, blob)) {
        spec.kind = FLYREC_CODE_STUB;
    } else {
        return false;
    }
    spec.name = buffer_text(&mirror->name);
    if (++mirror->count % BLOBS_PER_BATCH == 0)
        own_subject_keep_up();
    return code_list(&own_registry, &spec, &(struct error){ 0 }) == 0;
}

/* A block starts at each segment whose byte in the map is 0. */
static void list_heap(struct mirror *mirror, uintptr_t heap)
{
    uintptr_t low = vm_get(heap + hotspot.heap.memory.offset, hotspot.heap.low);
    uintptr_t high = vm_get(heap + hotspot.heap.memory.offset, hotspot.heap.high);
    uintptr_t map = vm_get(heap + hotspot.heap.segment_map.offset, hotspot.heap.low);
    uintptr_t map_end = vm_get(heap + hotspot.heap.segment_map.offset, hotspot.heap.high);
    size_t segment = (size_t)1 << vm_get(heap, hotspot.heap.segment_shift);
    uintptr_t listed = low;
    for (uintptr_t block = low; block < high && map < map_end; block += segment, map++) {
        struct vm_blob blob;
        if (block >= listed && !vm_get(map, (struct vm_field){ 0, 1 }) &&
            code_cache_read_block(heap, block, &blob) && blob.code < blob.code_end &&
            list_blob(mirror, &blob)) {
            code_unlist(&own_registry, listed, blob.code);
            listed = blob.code_end;
        }
    }
    code_unlist(&own_registry, listed, high);
}

/* The tables give no names. The JVM puts stubs in a heap of their own, the interpreter among them,
 * and profiled code below all other code. */
static const char *heap_name(uintptr_t start, uintptr_t end, size_t heap_count)
{
    uintptr_t stub = code_cache_call_stub_return();
    uintptr_t high_bound = memory_word(hotspot.statics.code_high);
    if (heap_count == 1)
        return "CodeCache";
    if (stub >= start && stub < end)
        return "non-nmethods";
    return heap_count == 2 || end >= high_bound ? "non-profiled nmethods" : "profiled nmethods";
}

void hotspot_list_code(void)
{
    struct mirror mirror = { 0 };
    if (hotspot_look() == HOTSPOT_NOT_SEEN)
        discover_libjvm();
    if (hotspot_look() != HOTSPOT_WALKABLE || !code_cache_contains(code_cache_call_stub_return()) ||
        !hotspot.nmethod.tier.size || !hotspot.heap.reserved_end.size)
        return;
    mirror.room = loose_nmethod_open_room();
    size_t count = code_cache_heap_count();
    for (size_t i = 0; i < count; i++) {
        uintptr_t heap = code_cache_heap(i);
        uintptr_t start = vm_get(heap + hotspot.heap.memory.offset, hotspot.heap.low);
        uintptr_t end = vm_get(heap + hotspot.heap.memory.offset, hotspot.heap.reserved_end);
        code_declare_heap(&own_registry, heap_name(start, end, count), start, end - start,
                          &(struct error){ 0 });
        list_heap(&mirror, heap);
    }
    loose_nmethod_close_room(mirror.room);
    buffer_free(&mirror.name);
    buffer_free(&mirror.guest_name);
}
